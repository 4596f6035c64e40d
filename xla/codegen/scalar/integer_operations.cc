#include <cstdint>

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "xla/codegen/scalar/operations.h"

namespace xla {
namespace {

namespace arith = mlir::arith;
namespace math = mlir::math;
using enum arith::CmpIPredicate;
using mlir::Value;

constexpr uint64_t kAllOnes = ~uint64_t{0};

// x / 0 is -1 and x % 0 is x. The lowest value over -1 wraps, with remainder 0.
Value Divide(ArithBuilder& b, Value x, Value y, bool is_signed,
             bool remainder) {
  const Value all_ones = b.Int(x, kAllOnes);
  const Value by_zero = b.Compare(eq, y, b.Int(x, 0));
  Value undefined = by_zero;
  if (is_signed) {
    const Value lowest =
        b.Compare(eq, x, b.Int(x, uint64_t{1} << (ElementBits(x) - 1)));
    undefined = b.Or(by_zero, b.And(lowest, b.Compare(eq, y, all_ones)));
  }
  // Dividing by 1 instead gives the right answers for the overflow.
  y = b.Select(undefined, b.Int(x, 1), y);
  if (remainder) {
    return b.Select(
        by_zero, x,
        is_signed ? b.Op<arith::RemSIOp>(x, y) : b.Op<arith::RemUIOp>(x, y));
  }
  return b.Select(
      by_zero, all_ones,
      is_signed ? b.Op<arith::DivSIOp>(x, y) : b.Op<arith::DivUIOp>(x, y));
}

// The amount is unsigned, and may be the width or more.
Value Shift(ArithBuilder& b, HloOpcode opcode, Value x, Value amount) {
  const Value most = b.Int(x, ElementBits(x) - 1);
  const Value clamped = b.Op<arith::MinUIOp>(amount, most);
  if (opcode == HloOpcode::kShiftRightArithmetic) {
    return b.Op<arith::ShRSIOp>(x, clamped);
  }
  const Value shifted = opcode == HloOpcode::kShiftLeft
                            ? b.Op<arith::ShLIOp>(x, clamped)
                            : b.Op<arith::ShRUIOp>(x, clamped);
  const Value in_range = b.Compare(ule, amount, most);
  return b.Select(in_range, shifted, b.Int(x, 0));
}

// By squaring, and wrapping. A negative exponent gives 0, unless the base is 1
// or -1.
Value Power(ArithBuilder& b, Value base, Value exponent, bool is_signed) {
  const Value zero = b.Int(base, 0);
  const Value one = b.Int(base, 1);
  Value result = one;
  Value square = base;
  for (int bit = 0; bit < ElementBits(base); ++bit) {
    const Value is_set =
        b.Compare(ne, b.And(exponent, b.Int(base, uint64_t{1} << bit)), zero);
    result = b.Select(is_set, b.Mul(result, square), result);
    square = b.Mul(square, square);
  }
  if (!is_signed) return result;
  const Value negative = b.Compare(slt, exponent, zero);
  const Value not_unit = b.Compare(ne, b.Op<math::AbsIOp>(base), one);
  return b.Select(b.And(negative, not_unit), zero, result);
}

// The high half of the product, by long multiplication in half words.
Value MultiplyHigh(ArithBuilder& b, Value x, Value y, bool is_signed) {
  const int half = ElementBits(x) / 2;
  const Value mask = b.Int(x, (uint64_t{1} << half) - 1);
  const auto high = [&](Value v) { return b.ShiftRight(v, half, is_signed); };
  const Value x0 = b.And(x, mask);
  const Value y0 = b.And(y, mask);
  const Value x1 = high(x);
  const Value y1 = high(y);
  const Value carry = b.ShiftRight(b.Mul(x0, y0), half);
  const Value first = b.Add(b.Mul(x1, y0), carry);
  const Value first_low = b.And(first, mask);
  const Value second = b.Add(b.Mul(x0, y1), first_low);
  const Value first_high = high(first);
  const Value top = b.Add(b.Mul(x1, y1), first_high);
  return b.Add(top, high(second));
}

Value Maximum(ArithBuilder& b, Value x, Value y, bool is_signed) {
  return is_signed ? b.Op<arith::MaxSIOp>(x, y) : b.Op<arith::MaxUIOp>(x, y);
}

Value Minimum(ArithBuilder& b, Value x, Value y, bool is_signed) {
  return is_signed ? b.Op<arith::MinSIOp>(x, y) : b.Op<arith::MinUIOp>(x, y);
}

}  // namespace

Value EmitIntegerCompare(ArithBuilder& b, ComparisonDirection direction,
                         bool is_signed, Value x, Value y) {
  switch (direction) {
    case ComparisonDirection::kEq:
      return b.Compare(eq, x, y);
    case ComparisonDirection::kNe:
      return b.Compare(ne, x, y);
    case ComparisonDirection::kGe:
      return b.Compare(is_signed ? sge : uge, x, y);
    case ComparisonDirection::kGt:
      return b.Compare(is_signed ? sgt : ugt, x, y);
    case ComparisonDirection::kLe:
      return b.Compare(is_signed ? sle : ule, x, y);
    case ComparisonDirection::kLt:
      return b.Compare(is_signed ? slt : ult, x, y);
  }
  return nullptr;
}

Value EmitIntegerOperation(ArithBuilder& b, const HloInstruction& instruction,
                           mlir::ValueRange operands) {
  using enum HloOpcode;
  const PrimitiveType type = instruction.operand(0)->shape().element_type();
  const bool is_signed = IsSignedInteger(type);
  const Value x = operands.front();
  const Value y = operands.back();
  switch (instruction.opcode()) {
    case kAbs:
      return is_signed ? b.Op<math::AbsIOp>(x) : x;
    case kAdd:
      return type == PrimitiveType::kPred ? b.Or(x, y) : b.Add(x, y);
    case kAnd:
      return b.And(x, y);
    case kClamp:
      return Minimum(b, Maximum(b, x, operands[1], is_signed), y, is_signed);
    case kClz:
      return b.Op<math::CountLeadingZerosOp>(x);
    case kCompare:
      return EmitIntegerCompare(b, instruction.comparison_direction(),
                                is_signed, x, y);
    case kDivide:
      return Divide(b, x, y, is_signed, /*remainder=*/false);
    case kImag:
      return b.Int(x, 0);
    case kMaximum:
      return Maximum(b, x, y, is_signed);
    case kMinimum:
      return Minimum(b, x, y, is_signed);
    case kMulhi:
      return MultiplyHigh(b, x, y, is_signed);
    case kMultiply:
      return b.Mul(x, y);
    case kNegate:
      return b.Op<arith::SubIOp>(b.Int(x, 0), x);
    case kNot:
      return b.Op<arith::XOrIOp>(x, b.Int(x, kAllOnes));
    case kOr:
      return b.Or(x, y);
    case kPopulationCount:
      return b.Op<math::CtPopOp>(x);
    case kPower:
      return Power(b, x, y, is_signed);
    case kRemainder:
      return Divide(b, x, y, is_signed, /*remainder=*/true);
    case kShiftLeft:
    case kShiftRightArithmetic:
    case kShiftRightLogical:
      return Shift(b, instruction.opcode(), x, y);
    case kSign: {
      const Value capped = Minimum(b, x, b.Int(x, 1), is_signed);
      return is_signed ? Maximum(b, capped, b.Int(x, kAllOnes), true) : capped;
    }
    case kSubtract:
      return b.Op<arith::SubIOp>(x, y);
    case kXor:
      return b.Op<arith::XOrIOp>(x, y);
    default:
      return nullptr;
  }
}

}  // namespace xla
