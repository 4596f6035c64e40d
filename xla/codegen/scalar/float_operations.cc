#include <cstdint>
#include <limits>

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "xla/codegen/scalar/operations.h"

namespace xla {
namespace {

namespace arith = mlir::arith;
namespace math = mlir::math;
using enum arith::CmpFPredicate;
using mlir::Value;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// A signed integer that orders -NaN < -inf < ... < -0 < 0 < ... < inf < NaN.
Value TotalOrderKey(ArithBuilder& b, Value x) {
  const Value bits = b.Bits(x);
  const Value sign = b.ShiftRight(bits, ElementBits(x) - 1, /*is_signed=*/true);
  return b.Op<arith::XOrIOp>(bits, b.ShiftRight(sign, 1));
}

Value Compare(ArithBuilder& b, const HloInstruction& compare, Value x,
              Value y) {
  const ComparisonDirection direction = compare.comparison_direction();
  if (compare.comparison_type() == ComparisonType::kTotalOrder) {
    x = TotalOrderKey(b, x);
    y = TotalOrderKey(b, y);
    return EmitIntegerCompare(b, direction, /*is_signed=*/true, x, y);
  }
  switch (direction) {
    case ComparisonDirection::kEq:
      return b.Compare(OEQ, x, y);
    case ComparisonDirection::kNe:
      return b.Compare(UNE, x, y);
    case ComparisonDirection::kGe:
      return b.Compare(OGE, x, y);
    case ComparisonDirection::kGt:
      return b.Compare(OGT, x, y);
    case ComparisonDirection::kLe:
      return b.Compare(OLE, x, y);
    case ComparisonDirection::kLt:
      return b.Compare(OLT, x, y);
  }
  return nullptr;
}

// 1 / (1 + e^-x), in at least f32, as e^-x soon overflows f16.
Value Logistic(ArithBuilder& b, Value x) {
  if (ElementBits(x) < 32) {
    return b.Cast<arith::TruncFOp>(
        Logistic(b, b.Cast<arith::ExtFOp>(x, b.types().getF32Type())),
        mlir::getElementTypeOrSelf(x));
  }
  const Value one = b.Float(x, 1);
  const Value power = b.Op<math::ExpOp>(b.Op<arith::NegFOp>(x));
  return b.Op<arith::DivFOp>(one, b.Op<arith::AddFOp>(one, power));
}

// Zeros and NaN are their own sign.
Value Sign(ArithBuilder& b, Value x) {
  const Value nonzero = b.Compare(ONE, x, b.Float(x, 0));
  return b.Select(nonzero, b.Op<math::CopySignOp>(b.Float(x, 1), x), x);
}

// Rounds to nearest even. What the narrower exponent cannot hold as a normal
// number becomes an infinity or a zero. A narrow float comes widened.
Value ReducePrecision(ArithBuilder& b, const HloInstruction& hlo, Value x) {
  const PrimitiveType type = hlo.shape().element_type();
  const PrimitiveType wide =
      ElementBits(x) == 64 ? PrimitiveType::kF64 : PrimitiveType::kF32;
  const FloatFormat& format = FormatOf(BitWidth(type) < 16 ? wide : type);
  Value bits = b.Bits(x);
  if (hlo.mantissa_bits() < FormatOf(type).mantissa_bits) {
    const int dropped =
        format.mantissa_bits - static_cast<int>(hlo.mantissa_bits());
    const uint64_t unit = uint64_t{1} << dropped;
    const Value shifted = b.ShiftRight(bits, dropped);
    const Value odd = b.And(shifted, b.Int(bits, 1));
    bits = b.Add(bits, b.Add(odd, b.Int(bits, unit / 2 - 1)));
    bits = b.And(bits, b.Int(bits, ~(unit - 1)));
  }
  if (hlo.exponent_bits() < FormatOf(type).exponent_bits) {
    const auto exponent_field = [&](uint64_t value) {
      return b.Int(bits, value << format.mantissa_bits);
    };
    const uint64_t new_bias = (uint64_t{1} << (hlo.exponent_bits() - 1)) - 1;
    const Value infinity =
        exponent_field((uint64_t{1} << format.exponent_bits) - 1);
    const Value exponent = b.And(bits, infinity);
    const Value zero =
        b.And(bits, b.Int(bits, uint64_t{1} << (ElementBits(x) - 1)));
    const Value overflows = b.Compare(arith::CmpIPredicate::ugt, exponent,
                                      exponent_field(format.bias + new_bias));
    const Value underflows = b.Compare(arith::CmpIPredicate::ule, exponent,
                                       exponent_field(format.bias - new_bias));
    bits = b.Select(overflows, b.Or(zero, infinity), bits);
    bits = b.Select(underflows, zero, bits);
  }
  const Value is_nan = b.Compare(UNO, x, x);
  return b.Select(is_nan, x, b.Op<arith::BitcastOp>(x.getType(), bits));
}

// The operation of arith or math with the same meaning, or "".
llvm::StringRef SameOperation(HloOpcode opcode) {
  using enum HloOpcode;
  // clang-format off
  switch (opcode) {
    case kAbs: return math::AbsFOp::getOperationName();
    case kAcos: return math::AcosOp::getOperationName();
    case kAcosh: return math::AcoshOp::getOperationName();
    case kAdd: return arith::AddFOp::getOperationName();
    case kAsin: return math::AsinOp::getOperationName();
    case kAsinh: return math::AsinhOp::getOperationName();
    case kAtan2: return math::Atan2Op::getOperationName();
    case kAtanh: return math::AtanhOp::getOperationName();
    case kCbrt: return math::CbrtOp::getOperationName();
    case kCeil: return math::CeilOp::getOperationName();
    case kCos: return math::CosOp::getOperationName();
    case kCosh: return math::CoshOp::getOperationName();
    case kDivide: return arith::DivFOp::getOperationName();
    case kErf: return math::ErfOp::getOperationName();
    case kExp: return math::ExpOp::getOperationName();
    case kExpm1: return math::ExpM1Op::getOperationName();
    case kFloor: return math::FloorOp::getOperationName();
    case kLog: return math::LogOp::getOperationName();
    case kLog1p: return math::Log1pOp::getOperationName();
    case kMaximum: return arith::MaximumFOp::getOperationName();
    case kMinimum: return arith::MinimumFOp::getOperationName();
    case kMultiply: return arith::MulFOp::getOperationName();
    case kNegate: return arith::NegFOp::getOperationName();
    case kPower: return math::PowFOp::getOperationName();
    case kRemainder: return arith::RemFOp::getOperationName();
    case kRoundNearestAfz: return math::RoundOp::getOperationName();
    case kRoundNearestEven: return math::RoundEvenOp::getOperationName();
    case kRsqrt: return math::RsqrtOp::getOperationName();
    case kSin: return math::SinOp::getOperationName();
    case kSinh: return math::SinhOp::getOperationName();
    case kSqrt: return math::SqrtOp::getOperationName();
    case kSubtract: return arith::SubFOp::getOperationName();
    case kTan: return math::TanOp::getOperationName();
    case kTanh: return math::TanhOp::getOperationName();
    default: return "";
  }
  // clang-format on
}

}  // namespace

Value EmitFloatOperation(ArithBuilder& b, const HloInstruction& instruction,
                         mlir::ValueRange operands) {
  const llvm::StringRef same = SameOperation(instruction.opcode());
  if (!same.empty()) return b.OpNamed(same, operands);
  const Value x = operands.front();
  switch (instruction.opcode()) {
    case HloOpcode::kClamp:
      return b.Op<arith::MinimumFOp>(b.Op<arith::MaximumFOp>(x, operands[1]),
                                     operands[2]);
    case HloOpcode::kCompare:
      return Compare(b, instruction, x, operands[1]);
    case HloOpcode::kImag:
      return b.Float(x, 0);
    case HloOpcode::kIsFinite: {
      const Value size = b.Op<math::AbsFOp>(x);
      return b.Compare(OLT, size, b.Float(x, kInfinity));
    }
    case HloOpcode::kLogistic:
      return Logistic(b, x);
    case HloOpcode::kReducePrecision:
      return ReducePrecision(b, instruction, x);
    case HloOpcode::kSign:
      return Sign(b, x);
    default:
      return nullptr;
  }
}

}  // namespace xla
