// Rules for operations that cut arrays apart or put them together.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/hlo/builder.h"
#include "xla/passes/algsimp/rules.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

// The same bounds, with each limit just past the last element taken.
SliceBounds TightBounds(const HloInstruction* slice) {
  SliceBounds bounds = slice->slice_bounds();
  for (int64_t i = 0; i < slice->shape().rank(); ++i) {
    const int64_t size = slice->shape().dimensions(i);
    if (size == 1) bounds.strides[i] = 1;
    bounds.limits[i] = bounds.starts[i] + (size - 1) * bounds.strides[i] + 1;
  }
  return bounds;
}

HloInstruction* Slice(HloInstruction* operand, const SliceBounds& bounds) {
  return MakeSlice(operand, bounds.starts, bounds.limits, bounds.strides);
}

HloInstruction* SliceOfSlice(SliceBounds outer, const HloInstruction* slice) {
  const SliceBounds inner = TightBounds(slice);
  for (size_t i = 0; i < outer.starts.size(); ++i) {
    outer.starts[i] = inner.starts[i] + outer.starts[i] * inner.strides[i];
    outer.limits[i] =
        inner.starts[i] + (outer.limits[i] - 1) * inner.strides[i] + 1;
    outer.strides[i] *= inner.strides[i];
  }
  return Slice(slice->operand(0), outer);
}

// Applies if the slice lies within one part.
HloInstruction* SliceOfConcatenate(SliceBounds bounds,
                                   const HloInstruction* concatenate) {
  const int64_t axis = concatenate->concatenate_dimension();
  for (HloInstruction* part : concatenate->operands()) {
    const int64_t size = part->shape().dimensions(axis);
    if (bounds.starts[axis] < size) {
      return bounds.limits[axis] <= size ? Slice(part, bounds) : nullptr;
    }
    bounds.starts[axis] -= size;
    bounds.limits[axis] -= size;
  }
  return nullptr;
}

// Applies if the slice takes none of the padding.
HloInstruction* SliceOfPad(SliceBounds bounds, const HloInstruction* pad) {
  for (int64_t i = 0; i < pad->shape().rank(); ++i) {
    const PaddingDimension& padding = pad->padding_config()[i];
    bounds.starts[i] -= padding.edge_padding_low;
    bounds.limits[i] -= padding.edge_padding_low;
    if (padding.interior_padding != 0 || bounds.starts[i] < 0 ||
        bounds.limits[i] > pad->operand(0)->shape().dimensions(i)) {
      return nullptr;
    }
  }
  return Slice(pad->operand(0), bounds);
}

HloInstruction* SimplifySlice(const HloInstruction* slice) {
  HloInstruction* operand = slice->operand(0);
  if (slice->shape() == operand->shape()) return operand;
  switch (operand->opcode()) {
    case HloOpcode::kSlice:
      return SliceOfSlice(TightBounds(slice), operand);
    case HloOpcode::kConcatenate:
      return SliceOfConcatenate(TightBounds(slice), operand);
    case HloOpcode::kPad:
      return SliceOfPad(TightBounds(slice), operand);
    default:
      return nullptr;
  }
}

bool SameScalar(const HloInstruction* a, const HloInstruction* b) {
  return a == b || (IsKnownConstant(*a) && IsKnownConstant(*b) &&
                    a->literal() == b->literal());
}

// What a crop removed does not come back, so only pads that grow can merge.
bool OnlyGrowsEdges(const HloInstruction* pad) {
  return absl::c_all_of(pad->padding_config(), [](const PaddingDimension& d) {
    return d.edge_padding_low >= 0 && d.edge_padding_high >= 0 &&
           d.interior_padding == 0;
  });
}

HloInstruction* SimplifyPad(const HloInstruction* pad) {
  HloInstruction* operand = pad->operand(0);
  HloInstruction* value = pad->operand(1);
  if (OnlyGrowsEdges(pad) && pad->shape() == operand->shape()) return operand;
  if (operand->opcode() == HloOpcode::kBroadcast &&
      SameScalar(operand->operand(0), value)) {
    return MakeBroadcast(value, pad->shape().dimensions());
  }
  if (operand->opcode() != HloOpcode::kPad || !OnlyGrowsEdges(pad) ||
      !OnlyGrowsEdges(operand) || !SameScalar(operand->operand(1), value)) {
    return nullptr;
  }
  PaddingConfig padding = pad->padding_config();
  for (size_t i = 0; i < padding.size(); ++i) {
    const PaddingDimension& inner = operand->padding_config()[i];
    padding[i].edge_padding_low += inner.edge_padding_low;
    padding[i].edge_padding_high += inner.edge_padding_high;
  }
  return MakePad(operand->operand(0), value, padding);
}

HloInstruction* SimplifyDynamicSlice(const HloInstruction* slice) {
  HloInstruction* operand = slice->operand(0);
  const Shape& shape = slice->shape();
  if (shape == operand->shape()) return operand;
  if (slice->operand_count() != shape.rank() + 1) return nullptr;
  std::vector<int64_t> starts;
  std::vector<int64_t> limits;
  for (int64_t i = 0; i < shape.rank(); ++i) {
    const HloInstruction* index = slice->operand(i + 1);
    const int64_t last = operand->shape().dimensions(i) - shape.dimensions(i);
    int64_t start = 0;
    if (last > 0) {
      if (!IsKnownConstant(*index)) return nullptr;
      start = index->literal().GetAsInt64(0);
      if (start < 0 && IsUnsignedInteger(index->shape().element_type())) {
        start = last;
      }
    }
    starts.push_back(std::clamp<int64_t>(start, 0, last));
    limits.push_back(starts.back() + shape.dimensions(i));
  }
  return MakeSlice(operand, starts, limits);
}

}  // namespace

HloInstruction* SimplifySlicing(HloInstruction* instruction) {
  switch (instruction->opcode()) {
    case HloOpcode::kSlice:
      return SimplifySlice(instruction);
    case HloOpcode::kPad:
      return SimplifyPad(instruction);
    case HloOpcode::kConcatenate:
      return instruction->operand_count() == 1 ? instruction->operand(0)
                                               : nullptr;
    case HloOpcode::kDynamicSlice:
      return SimplifyDynamicSlice(instruction);
    case HloOpcode::kDynamicUpdateSlice:
      return instruction->shape() == instruction->operand(1)->shape()
                 ? instruction->operand(1)
                 : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace xla
