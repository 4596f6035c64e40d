// Steps that work on each element by itself.
#include <algorithm>
#include <cmath>
#include <utility>

#include "xla/testing/fuzz/steps.h"

namespace xla::fuzz {
namespace {

using enum HloOpcode;
using PrimitiveType::kF32, PrimitiveType::kF64, PrimitiveType::kF8E8M0FNU,
    PrimitiveType::kPred, PrimitiveType::kS32;

Hlo Apply(Scope& scope, HloOpcode opcode, absl::Span<const Hlo> operands) {
  return WithInferredShape(scope.Add(opcode, operands));
}

Hlo Compare(Scope& scope, Hlo x, Hlo y) {
  // The first two directions are all that complex numbers have.
  return MakeCompare(static_cast<ComparisonDirection>(
                         scope.random().Below(IsComplex(TypeOf(x)) ? 2 : 6)),
                     x, y);
}

Hlo ExactArithmetic(Scope& scope, HloOpcode opcode, Hlo x, Hlo y) {
  const double limit = ExactLimit(TypeOf(x));
  if (opcode != kMultiply) {
    x = scope.Tame(x, limit / 2);
    y = scope.Tame(y, limit / 2);
    return scope.WithBound(MakeBinary(opcode, x, y),
                           scope.Bound(x) + scope.Bound(y));
  }
  const double terms = IsComplex(TypeOf(x)) ? 2 : 1;
  x = scope.Tame(x, std::sqrt(limit / terms));
  y = scope.Tame(y, limit / terms / std::max(scope.Bound(x), 1.0));
  return scope.WithBound(MakeBinary(opcode, x, y),
                         terms * scope.Bound(x) * scope.Bound(y));
}

}  // namespace

Hlo Unary(Scope& scope, Hlo x) {
  Random& random = scope.random();
  const PrimitiveType type = TypeOf(x);
  if (type == kF8E8M0FNU) return nullptr;
  if (type == kPred) return MakeUnary(kNot, x);
  if (IsInteger(type)) {
    const HloOpcode opcode =
        IsSignedInteger(type) && random.OneIn(3)
            ? random.OneOf({kAbs, kSign})
            : random.OneOf({kNot, kNegate, kClz, kPopulationCount});
    return MakeUnary(opcode, x);
  }
  if (random.OneIn(12) && IsFloat(type)) {
    const Hlo rounded = scope.Add(kReducePrecision, {x});
    rounded->Set(Attribute::kExponentBits, random.Between(2, 8));
    rounded->Set(Attribute::kMantissaBits, random.Between(1, 10));
    return rounded;
  }
  const HloOpcode opcode =
      IsComplex(type)
          ? random.OneOf({kNegate, kReal, kImag})
          : random.OneOf({kNegate, kAbs, kSign, kFloor, kCeil, kRoundNearestAfz,
                          kRoundNearestEven, kIsFinite});
  return scope.WithBound(Apply(scope, opcode, {x}), scope.Bound(x));
}

Hlo Combine(Scope& scope, Hlo x, Hlo y) {
  Random& random = scope.random();
  const PrimitiveType type = TypeOf(x);
  if (random.OneIn(2)) std::swap(x, y);
  if (random.OneIn(12) || type == kF8E8M0FNU) return Compare(scope, x, y);
  if (type == kPred) return MakeBinary(random.OneOf({kAnd, kOr, kXor}), x, y);
  if (IsInteger(type) && random.OneIn(3)) {
    return MakeBinary(
        random.OneOf({kAnd, kOr, kXor, kXor, kDivide, kRemainder, kShiftLeft,
                      kShiftRightArithmetic, kShiftRightLogical}),
        x, y);
  }
  const double larger = std::max(scope.Bound(x), scope.Bound(y));
  if (!IsComplex(type) && random.OneIn(4)) {
    return scope.WithBound(MakeBinary(random.OneOf({kMaximum, kMinimum}), x, y),
                           larger);
  }
  if ((type == kF32 || type == kF64) && random.OneIn(30)) {
    return scope.WithBound(Apply(scope, kComplex, {x, y}), larger);
  }
  if (IsFloat(type) && !random.is_exact()) {
    return MakeBinary(random.OneOf({kAdd, kSubtract, kMultiply, kDivide}), x,
                      y);
  }
  const HloOpcode opcode = random.OneOf({kAdd, kSubtract, kMultiply});
  return IsInteger(type) ? MakeBinary(opcode, x, y)
                         : ExactArithmetic(scope, opcode, x, y);
}

Hlo Binary(Scope& scope, Hlo x) {
  return Combine(scope, x, scope.Operand(x->shape()));
}

Hlo Select(Scope& scope, Hlo x) {
  Random& random = scope.random();
  const Shape& shape = x->shape();
  const Hlo other = scope.Operand(shape);
  const double bound = std::max(scope.Bound(x), scope.Bound(other));
  if (!IsComplex(TypeOf(x)) && TypeOf(x) != kPred && random.OneIn(5)) {
    const Hlo high = scope.Operand(Shape::Scalar(TypeOf(x)));
    return scope.WithBound(MakeClamp(other, x, high),
                           std::max(bound, scope.Bound(high)));
  }
  Hlo mask = nullptr;
  if (RankOf(x) > 0 && random.OneIn(3)) {
    const auto iota = [&] {
      return MakeIota(scope.computation(), shape.WithType(kS32),
                      random.Below(RankOf(x)));
    };
    mask = Compare(scope, iota(), iota());
  } else if (random.OneIn(2)) {
    mask = Compare(scope, x, scope.Operand(shape));
  } else {
    mask = scope.Operand(shape.WithType(kPred));
  }
  return scope.WithBound(MakeSelect(mask, x, other), bound);
}

Hlo Convert(Scope& scope, Hlo x) {
  Random& random = scope.random();
  if ((TypeOf(x) == kF32 || TypeOf(x) == PrimitiveType::kF16) &&
      random.OneIn(8)) {
    const Shape bits = x->shape().WithType(
        TypeOf(x) == kF32 ? PrimitiveType::kU32 : PrimitiveType::kU16);
    return scope.computation()->AddInstruction(
        kStochasticConvert,
        x->shape().WithType(random.OneOf({kS32, PrimitiveType::kS8})),
        {x, scope.Operand(bits)});
  }
  return scope.Convert(x, random.Type());
}

Hlo BitcastConvert(Scope& scope, Hlo x) {
  const PrimitiveType type = scope.random().Type();
  for (const PrimitiveType side : {TypeOf(x), type}) {
    if (side == kPred || IsComplex(side)) return nullptr;
  }
  x = scope.Canonical(x);
  const int from = BitWidth(TypeOf(x));
  const int to = BitWidth(type);
  Ints sizes = DimensionsOf(x);
  if (from > to) {
    sizes.push_back(from / to);
  } else if (from < to) {
    if (sizes.empty() || sizes.back() % (to / from) != 0) return nullptr;
    sizes.back() /= to / from;
    Ints split = sizes;
    split.push_back(to / from);
    x = MakeReshape(x, split);
  }
  return scope.computation()->AddInstruction(kBitcastConvert,
                                             Shape(type, sizes), {x});
}

// The argument is one of a few whole numbers, and for none of them is the value
// that is rounded down within many ulps of a whole number.
Hlo Transcendental(Scope& scope, Hlo x) {
  Random& random = scope.random();
  const PrimitiveType type = TypeOf(x);
  x = scope.Tame(scope.Convert(x, type == kF64 ? kF64 : kF32), 4);
  const Shape& shape = x->shape();
  const Hlo y =
      random.OneIn(4)
          ? MakeBinary(kDivide, x, scope.Splat(shape, 3))
          : MakeUnary(random.OneOf({kExp, kExp, kTanh, kLogistic, kErf, kSqrt,
                                    kLog1p, kExpm1, kCbrt, kSin, kCos}),
                      x);
  const Hlo scaled = MakeBinary(kMultiply, y, scope.Splat(shape, 4));
  return scope.Convert(
      MakeUnary(kFloor, MakeBinary(kAdd, scaled, scope.Splat(shape, 0.25))),
      type);
}

}  // namespace xla::fuzz
