#include "xla/gpu/operand_narrowing.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "xla/base/math.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/widening.h"
#include "xla/passes/rewrite.h"
#include "xla/tiling/tiled_hlo.h"

namespace xla {
namespace {

using enum PrimitiveType;

// The most instructions that are looked through.
constexpr int kMaxDepth = 12;
// So many products of signed bytes always sum within s32.
constexpr int64_t kMostByteTerms = (int64_t{1} << 31) / 128 / 128 - 1;

PrimitiveType TypeOf(const HloInstruction* hlo) {
  return hlo->shape().element_type();
}

// A multiplication or a division by a broadcast of `array`.
struct Scale {
  HloOpcode opcode;
  HloInstruction* array;
  std::vector<int64_t> dimensions;
};

// An array as narrower values, and what scales them.
struct Factored {
  // Fails if a scale varies along a dimension that has no `place`.
  bool MoveScales(absl::FunctionRef<std::optional<int64_t>(int64_t)> place) {
    for (Scale& scale : scales) {
      for (int64_t& dimension : scale.dimensions) {
        const std::optional<int64_t> moved = place(dimension);
        if (!moved) return false;
        dimension = *moved;
      }
    }
    return true;
  }

  HloInstruction* values;
  std::vector<Scale> scales = {};
};

std::optional<int64_t> IndexOf(absl::Span<const int64_t> list, int64_t item) {
  const auto* found = absl::c_find(list, item);
  if (found == list.end()) return std::nullopt;
  return found - list.begin();
}

// Where `movement` puts a dimension of its operand that it leaves whole.
std::optional<int64_t> PlaceAfter(const HloInstruction& movement,
                                  int64_t dimension) {
  const auto from = movement.operand(0)->shape().dimensions();
  const auto to = movement.shape().dimensions();
  switch (movement.opcode()) {
    case HloOpcode::kBroadcast:
      return movement.dimensions(dimension);
    case HloOpcode::kTranspose:
      return IndexOf(movement.dimensions(), dimension);
    case HloOpcode::kDynamicSlice:
    case HloOpcode::kSlice:
      if (from[dimension] == to[dimension]) return dimension;
      return std::nullopt;
    case HloOpcode::kReshape:
      for (int64_t i = 0; i < std::ssize(to); ++i) {
        if (to[i] == from[dimension] &&
            Product(to.first(i)) == Product(from.first(dimension))) {
          return i;
        }
      }
      return std::nullopt;
    default:
      return std::nullopt;
  }
}

// Gives `hlo` itself if there is nothing narrower. It may add instructions that
// end up unused.
Factored Factor(HloInstruction* hlo, bool with_scales, int depth = 0) {
  if (depth == kMaxDepth) return {hlo};
  auto operand = [&](int i) {
    return Factor(hlo->operand(i), with_scales, depth + 1);
  };
  const PrimitiveType type = TypeOf(hlo);
  switch (hlo->opcode()) {
    case HloOpcode::kConvert: {
      Factored inner = operand(0);
      const bool is_kept =
          inner.scales.empty() || (IsFloat(type) && BitWidth(type) >= 16);
      if (is_kept && HoldsExactly(type, TypeOf(inner.values))) return inner;
      return {HoldsExactly(type, TypeOf(hlo->operand(0))) ? hlo->operand(0)
                                                          : hlo};
    }
    case HloOpcode::kDivide:
    case HloOpcode::kMultiply: {
      if (!with_scales || !IsFloat(type) || BitWidth(type) < 16) return {hlo};
      const bool is_first = hlo->opcode() == HloOpcode::kMultiply &&
                            hlo->operand(0)->opcode() == HloOpcode::kBroadcast;
      const HloInstruction* scale = hlo->operand(is_first ? 0 : 1);
      if (scale->opcode() != HloOpcode::kBroadcast) return {hlo};
      Factored inner = operand(is_first ? 1 : 0);
      if (BitWidth(TypeOf(inner.values)) > 8) return {hlo};
      inner.scales.push_back(
          {hlo->opcode(),
           scale->operand(0),
           {scale->dimensions().begin(), scale->dimensions().end()}});
      return inner;
    }
    case HloOpcode::kBroadcast:
    case HloOpcode::kDynamicSlice:
    case HloOpcode::kGather:
    case HloOpcode::kReshape:
    case HloOpcode::kReverse:
    case HloOpcode::kSlice:
    case HloOpcode::kTranspose: {
      Factored inner = operand(0);
      if (inner.values == hlo->operand(0) ||
          !inner.MoveScales([&](int64_t i) { return PlaceAfter(*hlo, i); })) {
        return {hlo};
      }
      HloInstruction::List operands(hlo->operands().begin(),
                                    hlo->operands().end());
      operands[0] = inner.values;
      inner.values = hlo->parent()->AddClone(
          *hlo, hlo->shape().WithType(TypeOf(inner.values)), operands);
      return inner;
    }
    default:
      return {hlo};
  }
}

// The result's dimension that a dimension of operand `side` becomes.
std::optional<int64_t> PlaceInResult(const HloInstruction& product, int side,
                                     int64_t dimension) {
  if (product.opcode() == HloOpcode::kConvolution) {
    const auto& numbers = product.convolution_dimension_numbers();
    if (side == 0 || dimension != numbers.kernel_output_feature_dimension) {
      return std::nullopt;
    }
    return numbers.output_feature_dimension;
  }
  const DotDimensionNumbers numbers = product.dot_dimension_numbers();
  const auto& batch =
      side == 0 ? numbers.lhs_batch_dimensions : numbers.rhs_batch_dimensions;
  if (const auto place = IndexOf(batch, dimension)) return place;
  const std::vector<int64_t> free =
      OtherDimensions(product.operand(side)->shape().rank(),
                      {batch, side == 0 ? numbers.lhs_contracting_dimensions
                                        : numbers.rhs_contracting_dimensions});
  const std::optional<int64_t> place = IndexOf(free, dimension);
  if (!place) return std::nullopt;
  return *place + (side == 0 ? std::ssize(batch)
                             : product.shape().rank() - std::ssize(free));
}

int64_t TermsOfEachSum(const HloInstruction& product) {
  const Shape& rhs = product.operand(1)->shape();
  const std::vector<int64_t> summed =
      product.opcode() == HloOpcode::kDot
          ? product.dot_dimension_numbers().rhs_contracting_dimensions
          : OtherDimensions(rhs.rank(),
                            {{product.convolution_dimension_numbers()
                                  .kernel_output_feature_dimension}});
  return Product(SizesOf(rhs, summed));
}

// Whether each element of one operand goes into only one sum.
bool MultipliesAVector(const HloInstruction& product) {
  if (product.opcode() != HloOpcode::kDot) return false;
  const DotDimensionNumbers numbers = product.dot_dimension_numbers();
  const int64_t vector =
      TermsOfEachSum(product) * Product(SizesOf(product.operand(0)->shape(),
                                                numbers.lhs_batch_dimensions));
  return absl::c_any_of(product.operands(), [&](const HloInstruction* x) {
    return x->shape().element_count() == vector;
  });
}

// The converts are spelled out so that fusion can weigh them: each block of a
// large product would repeat them.
void ConvertForMatrixUnit(HloInstruction& product,
                          const HloInstruction::List& unscaled,
                          const DeviceDescription& device) {
  const MatrixInstruction* instruction = MatrixInstructionFor(product, device);
  if (!instruction || MultipliesAVector(product)) return;
  HloInstruction::List operands;
  for (int side : {0, 1}) {
    const PrimitiveType type =
        side == 0 ? instruction->lhs_type : instruction->rhs_type;
    operands.push_back(TypeOf(unscaled[side]) == type
                           ? unscaled[side]
                           : As(type, product.operand(side)));
  }
  product.set_operands(operands);
}

bool Narrow(HloInstruction* product, const DeviceDescription& device,
            const CompileOptions& options) {
  const PrimitiveType type = TypeOf(product);
  const bool with_scales = options.allow_excess_precision && IsFloat(type) &&
                           product->algorithm().empty();
  HloInstruction::List operands, unscaled;
  std::vector<Scale> scales;
  for (int side : {0, 1}) {
    HloInstruction* operand = product->operand(side);
    // These decide the type in which the product sums.
    if (TypeOf(operand) == kF64 ? type != kF64
                                : IsFloat(TypeOf(operand)) && !IsFloat(type)) {
      return false;
    }
    Factored factored = Factor(operand, with_scales);
    if (!factored.MoveScales(
            [&](int64_t i) { return PlaceInResult(*product, side, i); })) {
      factored = Factor(operand, /*with_scales=*/false);
    }
    operands.push_back(factored.values);
    unscaled.push_back(factored.scales.empty() ? operand : factored.values);
    absl::c_move(factored.scales, std::back_inserter(scales));
  }

  const PrimitiveType wide = type == kF64 ? kF64 : kF32;
  PrimitiveType sum = scales.empty() ? type : wide;
  if (IsFloat(type) && HoldsExactly(kS8, TypeOf(operands[0])) &&
      HoldsExactly(kS8, TypeOf(operands[1])) &&
      TermsOfEachSum(*product) <= kMostByteTerms) {
    sum = kS32;
  }

  HloComputation* computation = product->parent();
  HloInstruction* result =
      computation->AddClone(*product, product->shape().WithType(sum), operands);
  ConvertForMatrixUnit(*result, unscaled, device);
  if (sum == type && result->operands() == product->operands()) return false;
  for (const Scale& scale : scales) {
    result = MakeBinary(
        scale.opcode, As(wide, result),
        MakeBroadcast(As(wide, scale.array), result->shape().dimensions(),
                      scale.dimensions));
  }
  if (!scales.empty()) {
    options.Note(RemarkKind::kRewrite, *product,
                 "It multiplies quantized values as they are stored, and their "
                 "scales are applied to the sums.");
  }
  computation->ReplaceInstruction(product, As(type, result));
  return true;
}

}  // namespace

bool NarrowProductOperands(HloModule& module, const DeviceDescription& device,
                           const CompileOptions& options) {
  bool changed = false;
  for (HloComputation* computation : module.computations()) {
    bool has_products = false;
    for (HloInstruction* hlo : computation->PostOrder()) {
      if (hlo->opcode() != HloOpcode::kDot &&
          hlo->opcode() != HloOpcode::kConvolution) {
        continue;
      }
      has_products = true;
      changed |= Narrow(hlo, device, options);
    }
    if (has_products) RemoveDeadInstructions(*computation);
  }
  return changed;
}

}  // namespace xla
