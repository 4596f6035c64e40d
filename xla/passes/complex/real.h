// Arithmetic notation for building elementwise HLO on f32 or f64 arrays.
#ifndef XLA_PASSES_COMPLEX_REAL_H_
#define XLA_PASSES_COMPLEX_REAL_H_

#include "xla/hlo/builder.h"
#include "xla/hlo/instruction.h"

namespace xla {

// An array of pred.
struct Mask {
  Mask operator&&(Mask y) const {
    return {MakeBinary(HloOpcode::kAnd, hlo, y.hlo)};
  }
  Mask operator||(Mask y) const {
    return {MakeBinary(HloOpcode::kOr, hlo, y.hlo)};
  }
  Mask operator!() const { return {MakeUnary(HloOpcode::kNot, hlo)}; }

  HloInstruction* hlo;
};

// An array of floats. The right operand of an operator may be a number.
struct Real {
  // An array of this one's shape.
  Real Like(double value) const {
    return {MakeSplat(hlo->parent(), hlo->shape(), value)};
  }
  Real Like(Real value) const { return value; }
  bool is_f32() const {
    return hlo->shape().element_type() == PrimitiveType::kF32;
  }

  Real Apply(HloOpcode opcode) const { return {MakeUnary(opcode, hlo)}; }
  Real Apply(HloOpcode opcode, auto y) const {
    return {MakeBinary(opcode, hlo, Like(y).hlo)};
  }
  Mask Compare(ComparisonDirection direction, auto y) const {
    return {MakeCompare(direction, hlo, Like(y).hlo)};
  }

  Real operator-() const { return Apply(HloOpcode::kNegate); }
  Real operator+(auto y) const { return Apply(HloOpcode::kAdd, y); }
  Real operator-(auto y) const { return Apply(HloOpcode::kSubtract, y); }
  Real operator*(auto y) const { return Apply(HloOpcode::kMultiply, y); }
  Real operator/(auto y) const { return Apply(HloOpcode::kDivide, y); }
  Mask operator<(auto y) const { return Compare(ComparisonDirection::kLt, y); }
  Mask operator>(auto y) const { return Compare(ComparisonDirection::kGt, y); }
  Mask Is(auto y) const { return Compare(ComparisonDirection::kEq, y); }

  HloInstruction* hlo;
};

inline Real Select(Mask mask, Real on_true, Real on_false) {
  return {MakeSelect(mask.hlo, on_true.hlo, on_false.hlo)};
}
inline Real Select(Mask mask, double on_true, Real on_false) {
  return Select(mask, on_false.Like(on_true), on_false);
}

}  // namespace xla

#endif  // XLA_PASSES_COMPLEX_REAL_H_
