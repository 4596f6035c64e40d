#include "xla/passes/dynamic/padded.h"

#include <cstdint>
#include <limits>
#include <utility>

#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"

namespace xla::dynamic {
namespace {

std::pair<HloInstruction*, HloInstruction*> Meet(Int a, Int b) {
  const bool follow_b = a.hlo() == nullptr ||
                        (b.hlo() != nullptr && a.hlo()->shape().is_scalar());
  const HloInstruction* widest = follow_b ? b.hlo() : a.hlo();
  HloInstruction* lhs = a.Like(widest);
  return {lhs, b.Like(widest)};
}

Int Apply(HloOpcode opcode, Int a, Int b) {
  const auto [lhs, rhs] = Meet(a, b);
  return MakeBinary(opcode, lhs, rhs);
}

}  // namespace

HloInstruction* Int::Like(const HloInstruction* other) const {
  HloInstruction* value = hlo_ != nullptr
                              ? hlo_
                              : MakeScalar(other->parent(), PrimitiveType::kS32,
                                           static_cast<double>(value_));
  if (value->shape().rank() == other->shape().rank()) return value;
  return MakeBroadcast(value, other->shape().dimensions());
}

Int operator+(Int a, Int b) { return Apply(HloOpcode::kAdd, a, b); }
Int operator-(Int a, Int b) { return Apply(HloOpcode::kSubtract, a, b); }
Int operator*(Int a, Int b) { return Apply(HloOpcode::kMultiply, a, b); }
Int operator/(Int a, Int b) { return Apply(HloOpcode::kDivide, a, b); }
Int operator%(Int a, Int b) { return Apply(HloOpcode::kRemainder, a, b); }
Int Min(Int a, Int b) { return Apply(HloOpcode::kMinimum, a, b); }
Int Max(Int a, Int b) { return Apply(HloOpcode::kMaximum, a, b); }

HloInstruction* Less(Int a, Int b) {
  const auto [lhs, rhs] = Meet(a, b);
  return MakeCompare(ComparisonDirection::kLt, lhs, rhs);
}

Int ToInt(HloInstruction* integers) {
  using Limits = std::numeric_limits<int32_t>;
  const Shape& shape = integers->shape();
  HloComputation* computation = integers->parent();
  if (MaxInteger(shape.element_type()) > Limits::max()) {
    integers = MakeBinary(HloOpcode::kMinimum, integers,
                          MakeSplat(computation, shape, Limits::max()));
  }
  if (MinInteger(shape.element_type()) < Limits::min()) {
    integers = MakeBinary(HloOpcode::kMaximum, integers,
                          MakeSplat(computation, shape, Limits::min()));
  }
  return MakeConvert(integers, PrimitiveType::kS32);
}

Int Position(const HloInstruction* array, int64_t dimension) {
  return MakeIota(array->parent(),
                  Shape(PrimitiveType::kS32, array->shape().dimensions()),
                  dimension);
}

Int SizeOf(const Padded& array, int64_t dimension) {
  if (array.sizes[dimension] != nullptr) return array.sizes[dimension];
  return MakeScalar(
      array.data->parent(), PrimitiveType::kS32,
      static_cast<double>(array.data->shape().dimensions(dimension)));
}

Int ClampSize(Int size, int64_t bound) { return Min(Max(size, kZero), bound); }

HloInstruction* Agree(HloInstruction* a, HloInstruction* b) {
  if (a == nullptr || a == b) return b;
  return b == nullptr ? a : Min(a, b).hlo();
}

Sizes Agree(absl::Span<const Padded> arrays) {
  Sizes sizes;
  for (const Padded& array : arrays) {
    if (array.sizes.empty()) continue;
    sizes.resize(array.sizes.size());
    for (size_t i = 0; i < sizes.size(); ++i)
      sizes[i] = Agree(sizes[i], array.sizes[i]);
  }
  return sizes;
}

HloInstruction* And(HloInstruction* a, HloInstruction* b) {
  if (a == nullptr || b == nullptr) return a == nullptr ? b : a;
  return MakeBinary(HloOpcode::kAnd, a, b);
}

HloInstruction* InRange(const Padded& array,
                        absl::Span<const int64_t> dimensions) {
  HloInstruction* in_range = nullptr;
  for (int64_t i : dimensions) {
    if (array.sizes[i] != nullptr)
      in_range = And(in_range, Less(Position(array.data, i), array.sizes[i]));
  }
  return in_range;
}

HloInstruction* Mask(const Padded& array, absl::Span<const int64_t> dimensions,
                     HloInstruction* fill) {
  HloInstruction* in_range = InRange(array, dimensions);
  if (in_range == nullptr) return array.data;
  const Shape& shape = array.data->shape();
  return MakeSelect(in_range, array.data,
                    fill != nullptr ? MakeBroadcast(fill, shape.dimensions())
                                    : MakeZeros(array.data->parent(), shape));
}

}  // namespace xla::dynamic
