#include "xla/fusion/kernel_preparation.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/fusion/long_rows.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/module.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

constexpr size_t kMaxConcatenated = 48;
// A block should read at least this much to pay for a second kernel.
constexpr int64_t kBytesPerBlock = 32 << 10;
constexpr int64_t kBlocksPerCore = 4;
constexpr int64_t kLeastSplit = 4;

// The reducer's operation, if applying a value twice differs from once.
std::optional<HloOpcode> AccumulatingOperation(const HloInstruction& reduce) {
  const HloComputation& reducer = *reduce.to_apply();
  const HloInstruction& root = *reducer.root();
  const bool accumulates = root.opcode() == HloOpcode::kAdd ||
                           root.opcode() == HloOpcode::kMultiply ||
                           root.opcode() == HloOpcode::kXor;
  if (!accumulates ||
      !absl::c_is_permutation(root.operands(), reducer.parameters())) {
    return std::nullopt;
  }
  return root.opcode();
}

// Returns the reduction that takes the place of `reduce`.
HloInstruction* StartFromIdentity(HloInstruction* reduce) {
  const std::optional<HloOpcode> operation = AccumulatingOperation(*reduce);
  if (!operation) return reduce;
  HloComputation* computation = reduce->parent();
  HloInstruction* init = reduce->operand(1);
  const PrimitiveType type = reduce->shape().element_type();
  const PrimitiveType wide =
      IsFloat(type) && BitWidth(type) < 32 ? PrimitiveType::kF32 : type;
  const double identity = operation == HloOpcode::kMultiply ? 1 : 0;
  const bool is_identity = init->opcode() == HloOpcode::kConstant &&
                           init->literal().GetAsDouble(0) == identity;
  if (is_identity && wide == type) return reduce;

  auto convert = [](HloInstruction* hlo, PrimitiveType to) {
    return hlo->shape().element_type() == to ? hlo : MakeConvert(hlo, to);
  };
  // Minus zero is the one float that adding changes nothing with.
  const double start = is_identity     ? init->literal().GetAsDouble(0)
                       : identity == 0 ? -0.0
                                       : identity;
  HloInstruction* inner =
      computation->AddClone(*reduce, reduce->shape().WithType(wide),
                            {convert(reduce->operand(0), wide),
                             MakeScalar(computation, wide, start)});
  inner->SetComputation(Attribute::kToApply,
                        MakeReducer(computation->parent(), *operation, wide));
  HloInstruction* total =
      is_identity ? inner
                  : MakeBinary(*operation,
                               MakeBroadcast(convert(init, wide),
                                             reduce->shape().dimensions()),
                               inner);
  computation->ReplaceInstruction(reduce, convert(total, type));
  return inner;
}

// How many parts to cut a reduction into, so that there are enough blocks.
int64_t WantedParts(const HloInstruction& reduce,
                    const DeviceDescription& device) {
  const Shape& input = reduce.operand(0)->shape();
  const int64_t results =
      input.element_count() / Product(SizesOf(input, reduce.dimensions()));
  // Results that lie side by side share a block, or loads would not coalesce.
  int64_t side_by_side = 1;
  for (int64_t i = input.rank() - 1;
       i >= 0 && !absl::c_linear_search(reduce.dimensions(), i); --i) {
    side_by_side *= input.dimensions(i);
  }
  const int64_t blocks = CeilDiv(results, std::min<int64_t>(side_by_side, 32));
  if (blocks >= device.cores) return 1;
  return std::min(kBlocksPerCore * device.cores,
                  input.byte_size() / kBytesPerBlock) /
         blocks;
}

void SplitLongReduction(HloInstruction* reduce,
                        const DeviceDescription& device) {
  if (reduce->dimensions().empty()) return;
  const Shape& input = reduce->operand(0)->shape();
  const absl::Span<const int64_t> reduced = reduce->dimensions();
  const int64_t cut = *absl::c_max_element(reduced, [&](int64_t a, int64_t b) {
    return input.dimensions(a) < input.dimensions(b);
  });
  const int64_t size = input.dimensions(cut);
  const int64_t wanted = std::min(size, WantedParts(*reduce, device));
  if (wanted < kLeastSplit) return;
  // Whole vectors, and if possible no padding.
  const int64_t step = cut == input.rank() - 1 ? 8 : 1;
  const int64_t shortest = RoundUp(CeilDiv(size, wanted), step);
  int64_t length = shortest;
  while (length < 2 * shortest && size % length != 0) length += step;
  if (size % length != 0) length = shortest;
  const int64_t parts = CeilDiv(size, length);

  std::vector<int64_t> sizes(input.dimensions().begin(),
                             input.dimensions().end());
  sizes[cut] = length;
  sizes.insert(sizes.begin() + cut, parts);
  std::vector<int64_t> inner;
  for (int64_t i : reduced) inner.push_back(i < cut ? i : i + 1);
  const std::vector<int64_t> kept = OtherDimensions(std::ssize(sizes), {inner});

  HloComputation* computation = reduce->parent();
  const int64_t count = reduce->operand_count() / 2;
  std::vector<HloInstruction*> operands(reduce->operands().begin(),
                                        reduce->operands().end());
  std::vector<Shape> partial_shapes;
  for (int64_t i = 0; i < count; ++i) {
    if (parts * length > size) {
      PaddingConfig padding(input.rank());
      padding[cut].edge_padding_high = parts * length - size;
      operands[i] = MakePad(operands[i], operands[count + i], padding);
    }
    operands[i] = MakeReshape(operands[i], sizes);
    partial_shapes.emplace_back(operands[i]->shape().element_type(),
                                SizesOf(operands[i]->shape(), kept));
  }
  HloInstruction* partial = computation->AddClone(
      *reduce, count == 1 ? partial_shapes[0] : Shape::Tuple(partial_shapes),
      operands);
  partial->set_dimensions(inner);
  for (int64_t i = 0; i < count; ++i) {
    operands[i] = count == 1 ? partial : MakeGetTupleElement(partial, i);
  }
  HloInstruction* total = computation->AddClone(*reduce, operands);
  total->set_dimensions({absl::c_find(kept, cut) - kept.begin()});
  computation->ReplaceInstruction(reduce, total);
}

void SplitWideConcatenation(HloInstruction* concatenate) {
  while (concatenate->operands().size() > kMaxConcatenated) {
    std::vector<HloInstruction*> parts;
    for (size_t i = 0; i < concatenate->operands().size();
         i += kMaxConcatenated) {
      parts.push_back(
          MakeConcatenate(concatenate->operands().subspan(i, kMaxConcatenated),
                          concatenate->concatenate_dimension()));
      parts.back()->CopyOriginFrom(*concatenate);
    }
    concatenate->set_operands(parts);
  }
}

}  // namespace

void PrepareForKernels(HloComputation& computation,
                       const DeviceDescription& device) {
  for (HloInstruction* hlo : computation.PostOrder()) {
    if (hlo->opcode() == HloOpcode::kConcatenate) {
      SplitWideConcatenation(hlo);
    } else if (hlo->opcode() == HloOpcode::kReduceWindow) {
      SplitLongScan(StartFromIdentity(hlo));
    } else if (hlo->opcode() == HloOpcode::kSort) {
      SplitLongSort(hlo);
    } else if (hlo->opcode() == HloOpcode::kTopK) {
      ExpandTopK(hlo);
    } else if (hlo->opcode() == HloOpcode::kReduce &&
               hlo->operand(0)->shape().element_count() > 0) {
      SplitLongReduction(StartFromIdentity(hlo), device);
    }
  }
  // A tuple that is taken apart again would keep its arrays from fusing.
  for (HloInstruction* hlo : computation.PostOrder()) {
    if (hlo->opcode() == HloOpcode::kGetTupleElement &&
        hlo->operand(0)->opcode() == HloOpcode::kTuple) {
      hlo->ReplaceAllUsesWith(hlo->operand(0)->operand(hlo->tuple_index()));
    }
  }
  RemoveDeadInstructions(computation);
}

}  // namespace xla
