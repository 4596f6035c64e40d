// A scatter with one update for each row, such as the gradient of picking each
// row's label, is a select. So is one of a single window at a known place. That
// spares its operand a trip through memory.
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/interpreter/interpreter.h"

namespace xla {
namespace {

// These bound the work of evaluating indices.
constexpr int kDeepestKnown = 8;
constexpr int64_t kMostKnownElements = 1 << 20;

// Its value, if that is arithmetic on constants and iotas.
std::optional<Literal> KnownValue(const HloInstruction& hlo, int depth = 0) {
  if (IsKnownConstant(hlo)) return hlo.literal();
  if (depth > kDeepestKnown || !hlo.shape().is_array() ||
      hlo.shape().element_count() > kMostKnownElements ||
      !(hlo.IsElementwise() || hlo.opcode() == HloOpcode::kIota ||
        hlo.opcode() == HloOpcode::kBroadcast ||
        hlo.opcode() == HloOpcode::kReshape)) {
    return std::nullopt;
  }
  std::vector<Literal> operands;
  for (const HloInstruction* operand : hlo.operands()) {
    std::optional<Literal> known = KnownValue(*operand, depth + 1);
    if (!known) return std::nullopt;
    operands.push_back(*std::move(known));
  }
  absl::StatusOr<Literal> value = EvaluateInstruction(hlo, operands);
  if (!value.ok()) return std::nullopt;
  return *std::move(value);
}

// The one of `sizes` along which `starts` counts 0, 1, 2 and so on.
std::optional<int64_t> CountedDimension(const HloInstruction& starts,
                                        absl::Span<const int64_t> sizes) {
  const std::optional<Literal> known = KnownValue(starts);
  if (!known) return std::nullopt;
  const int64_t count = Product(sizes);
  for (int64_t d = 0; d < std::ssize(sizes); ++d) {
    const int64_t stride = Product(sizes.subspan(d + 1));
    int64_t i = 0;
    while (i < count && known->GetAsInt64(i) == i / stride % sizes[d]) ++i;
    if (i == count) return d;
  }
  return std::nullopt;
}

// One component of every index vector.
HloInstruction* Component(HloInstruction* indices, int64_t dimension,
                          int64_t number) {
  if (dimension == indices->shape().rank() ||
      indices->shape().dimensions(dimension) == 1) {
    return indices;
  }
  if (indices->opcode() == HloOpcode::kConcatenate &&
      indices->concatenate_dimension() == dimension &&
      indices->operand_count() == indices->shape().dimensions(dimension)) {
    return indices->operand(number);
  }
  return SliceEach({indices}, dimension, number, number + 1)[0];
}

// Puts dimension i of `sizes`, the sizes of `array`, along `places[i]` of `to`.
HloInstruction* Spread(HloInstruction* array, absl::Span<const int64_t> sizes,
                       absl::Span<const int64_t> places, const Shape& to) {
  std::vector<int64_t> long_sizes, long_places;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (sizes[i] == 1) continue;
    long_sizes.push_back(sizes[i]);
    long_places.push_back(places[i]);
  }
  return MakeBroadcast(MakeReshape(array, long_sizes), to.dimensions(),
                       long_places);
}

bool IsArithmetic(const HloComputation& function) {
  return absl::c_all_of(function.instructions(), [](const HloInstruction* hlo) {
    return hlo->shape().is_scalar() &&
           (hlo->IsElementwise() || hlo->opcode() == HloOpcode::kParameter ||
            hlo->opcode() == HloOpcode::kConstant);
  });
}

// An array that is in memory anyway is better updated there, unless most of it
// changes.
bool IsWorthRewriting(const HloInstruction& scatter) {
  using enum HloOpcode;
  const HloInstruction& array = *scatter.operand(0);
  const bool is_computed = array.IsElementwise() ||
                           array.opcode() == kConcatenate ||
                           array.opcode() == kPad || array.opcode() == kSlice;
  return array.opcode() == kBroadcast ||
         (is_computed && array.user_count() == 1) ||
         2 * scatter.operand(2)->shape().element_count() >=
             array.shape().element_count();
}

// The start of a scatter's only window, if that is known and within `room`.
std::optional<int64_t> KnownStart(const HloInstruction& start, int64_t room) {
  if (start.shape().element_count() != 1) return std::nullopt;
  const std::optional<Literal> known = KnownValue(start);
  if (!known || known->GetAsInt64(0) < 0 || known->GetAsInt64(0) > room) {
    return std::nullopt;
  }
  return known->GetAsInt64(0);
}

}  // namespace

void MakeScatterDense(HloInstruction* scatter) {
  HloInstruction* array = scatter->operand(0);
  if (scatter->operand_count() != 3 || !IsArithmetic(*scatter->to_apply()) ||
      !IsWorthRewriting(*scatter)) {
    return;
  }
  const Shape& shape = array->shape();
  HloInstruction* indices = scatter->operand(1);
  HloInstruction* updates = scatter->operand(2);
  const ScatterDimensionNumbers numbers = scatter->scatter_dimension_numbers();
  const int64_t vector_at = numbers.index_vector_dim;
  const std::vector<int64_t> of_indices =
      OtherDimensions(updates->shape().rank(), {numbers.update_window_dims});
  const std::vector<int64_t> sizes = SizesOf(updates->shape(), of_indices);

  // The dimension of the array that each dimension of the indices runs along.
  std::vector<int64_t> rows(sizes.size(), -1);
  for (size_t i = 0; i < numbers.input_batching_dims.size(); ++i) {
    const int64_t d = numbers.scatter_indices_batching_dims[i];
    rows[d - (d > vector_at)] = numbers.input_batching_dims[i];
  }
  std::vector<std::pair<int64_t, HloInstruction*>> starts;
  const std::vector<int64_t>& started = numbers.scatter_dims_to_operand_dims;
  for (int64_t i = 0; i < std::ssize(started); ++i) {
    HloInstruction* start = Component(indices, vector_at, i);
    const std::optional<int64_t> counted = CountedDimension(*start, sizes);
    if (counted && rows[*counted] < 0 &&
        sizes[*counted] == shape.dimensions(started[i])) {
      rows[*counted] = started[i];
    } else {
      starts.emplace_back(started[i], start);
    }
  }
  std::vector<int64_t> places(updates->shape().rank());
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i] < 0 && sizes[i] > 1) return;
    places[of_indices[i]] = rows[i];
  }
  // Where it is placed, a window is one element thick or is padded to its known
  // place. Elsewhere it is whole.
  PaddingConfig padding(updates->shape().rank());
  const std::vector<int64_t> windowed = OtherDimensions(
      shape.rank(),
      {numbers.inserted_window_dims, numbers.input_batching_dims});
  for (size_t i = 0; i < windowed.size(); ++i) {
    const int64_t d = numbers.update_window_dims[i];
    const int64_t thickness = updates->shape().dimensions(d);
    const int64_t room = shape.dimensions(windowed[i]) - thickness;
    places[d] = windowed[i];
    if (!absl::c_linear_search(started, windowed[i])) {
      if (room > 0) return;
    } else if (thickness > 1) {
      const auto start = absl::c_find_if(starts, [&](const auto& candidate) {
        return candidate.first == windowed[i];
      });
      const std::optional<int64_t> known =
          start == starts.end() ? std::nullopt
                                : KnownStart(*start->second, room);
      if (!known) return;
      padding[d] = {*known, room - *known};
      starts.erase(start);
    }
  }
  for (const int64_t d : numbers.inserted_window_dims) {
    if (!absl::c_linear_search(started, d) && shape.dimensions(d) > 1) return;
  }

  HloComputation* computation = scatter->parent();
  const bool is_padded = padding != PaddingConfig(padding.size());
  const auto place = [&](HloInstruction* window) {
    if (is_padded) {
      const Shape scalar = Shape::Scalar(window->shape().element_type());
      window = MakePad(window, MakeZeros(computation, scalar), padding);
    }
    return Spread(window, window->shape().dimensions(), places, shape);
  };
  HloInstruction* result =
      ApplyToArrays(*scatter->to_apply(), {array, place(updates)});
  if (is_padded) {
    const Shape mask = updates->shape().WithType(PrimitiveType::kPred);
    result = MakeSelect(place(MakeSplat(computation, mask, 1)), result, array);
  }
  for (const auto& [d, start] : starts) {
    // A start that this wraps was out of range, and stays so.
    const PrimitiveType type =
        BitWidth(start->shape().element_type()) > 32 ||
                shape.dimensions(d) > MaxInteger(PrimitiveType::kS32)
            ? PrimitiveType::kS64
            : PrimitiveType::kS32;
    HloInstruction* is_hit = MakeCompare(
        ComparisonDirection::kEq,
        MakeIota(computation, shape.WithType(type), d),
        Spread(start->shape().element_type() == type ? start
                                                     : MakeConvert(start, type),
               sizes, rows, shape));
    result = MakeSelect(is_hit, result, array);
  }
  computation->ReplaceInstruction(scatter, result);
}

}  // namespace xla
