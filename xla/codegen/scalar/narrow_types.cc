#include "xla/codegen/scalar/narrow_types.h"

#include <cmath>
#include <cstdint>

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "xla/codegen/scalar/elementwise.h"
#include "xla/codegen/scalar/operations.h"

namespace xla {
namespace {

namespace arith = mlir::arith;
using enum arith::CmpIPredicate;
using enum FloatFormat::Specials;
using enum PrimitiveType;
using mlir::Value;

// The fields of a format that has a sign.
uint64_t SignBit(const FloatFormat& format) {
  return uint64_t{1} << (format.exponent_bits + format.mantissa_bits);
}
uint64_t ExponentField(const FloatFormat& format) {
  return SignBit(format) - (uint64_t{1} << format.mantissa_bits);
}
uint64_t QuietNan(const FloatFormat& format) {
  return ExponentField(format) | uint64_t{1} << (format.mantissa_bits - 1);
}

Value ShiftLeft(ArithBuilder& b, Value x, int amount) {
  return b.Op<arith::ShLIOp>(x, b.Int(x, amount));
}

// f8e8m0fnu is the exponent field of an f32, but has no zero and no infinity.
Value DecodePowerOfTwo(ArithBuilder& b, Value x) {
  const Value field = b.Cast<arith::ExtUIOp>(x, b.types().getI32Type());
  const Value is_end = b.Or(b.Compare(eq, field, b.Int(field, 0)),
                            b.Compare(eq, field, b.Int(field, 255)));
  const Value bits = ShiftLeft(b, field, 23);
  return b.Cast<arith::BitcastOp>(
      b.Select(is_end, b.Or(bits, b.Int(bits, 1 << 22)), bits),
      b.types().getF32Type());
}

Value EncodePowerOfTwo(ArithBuilder& b, Value x, const FloatFormat& wide) {
  using enum arith::CmpFPredicate;
  const Value bits = b.Bits(x);
  const Value half = b.Int(bits, uint64_t{1} << (wide.mantissa_bits - 1));
  Value field = b.Add(b.ShiftRight(b.Add(bits, half), wide.mantissa_bits),
                      b.Int(bits, 127 - wide.bias));
  const Value nan = b.Int(bits, 255);
  field = b.Select(b.Compare(OLT, x, b.Float(x, 0x1.8p-127)), b.Int(bits, 0),
                   b.Op<arith::MinUIOp>(field, nan));
  return b.Cast<arith::TruncIOp>(
      b.Select(b.Compare(OGT, x, b.Float(x, 0)), field, nan),
      b.types().getI8Type());
}

// The exponent and mantissa fields of the nearest number, had the exponent no
// upper limit. `size` is the bits of `x` without the sign.
Value RoundSize(ArithBuilder& b, Value x, Value size, const FloatFormat& wide,
                const FloatFormat& format) {
  const int dropped = wide.mantissa_bits - format.mantissa_bits;
  const uint64_t rebias = static_cast<uint64_t>(wide.bias - format.bias)
                          << wide.mantissa_bits;
  const uint64_t under_half = (uint64_t{1} << (dropped - 1)) - 1;
  const Value odd = b.And(b.ShiftRight(size, dropped), b.Int(size, 1));
  const Value normal = b.ShiftRight(
      b.Add(b.Add(size, odd), b.Int(size, under_half - rebias)), dropped);

  // The last place of this sum is worth the least subnormal, so adding rounds.
  const Value anchor = b.Float(x, std::ldexp(1.0, 1 - format.bias + dropped));
  const Value sum = b.Op<arith::AddFOp>(b.Op<mlir::math::AbsFOp>(x), anchor);
  const Value subnormal = b.Op<arith::SubIOp>(b.Bits(sum), b.Bits(anchor));
  const uint64_t least_normal = rebias + (uint64_t{1} << wide.mantissa_bits);
  return b.Select(b.Compare(ult, size, b.Int(size, least_normal)), subnormal,
                  normal);
}

Value EmitOnNarrowIntegers(ArithBuilder& b, const HloInstruction& instruction,
                           mlir::ValueRange operands, PrimitiveType type) {
  using enum HloOpcode;
  const HloOpcode opcode = instruction.opcode();
  const int bits = BitWidth(type);
  const bool reads_bits = opcode == kClz || opcode == kPopulationCount ||
                          opcode == kShiftRightLogical;
  const bool is_signed =
      opcode == kShiftRightArithmetic || (IsSignedInteger(type) && !reads_bits);
  llvm::SmallVector<Value> wide;
  for (const Value operand : operands) {
    wide.push_back(ExtendInteger(b, operand, bits, is_signed));
  }
  Value result = opcode == kMulhi ? b.ShiftRight(b.Mul(wide[0], wide[1]), bits)
                                  : EmitIntegerOperation(b, instruction, wide);
  if (!result || opcode == kCompare) return result;
  if (opcode == kClz) result = b.Add(result, b.Int(result, bits - 8));
  return WrapInteger(b, result, bits);
}

}  // namespace

bool IsNarrow(PrimitiveType type) {
  return IsFloat(type) ? BitWidth(type) < 16
                       : IsInteger(type) && BitWidth(type) < 8;
}

Value ExtendInteger(ArithBuilder& b, Value x, int bits, bool is_signed) {
  return b.ShiftRight(ShiftLeft(b, x, 8 - bits), 8 - bits, is_signed);
}

Value WrapInteger(ArithBuilder& b, Value x, int bits) {
  return b.And(x, b.Int(x, (1 << bits) - 1));
}

bool DecodesToF16(PrimitiveType type) {
  return FormatOf(type).bias <= FormatOf(kF16).bias;
}

// The fields are moved into those of the wide type, subnormals included, and a
// multiplication then corrects the bias.
Value DecodeNarrowFloat(ArithBuilder& b, Value x, PrimitiveType from,
                        PrimitiveType to) {
  if (from == kF8E8M0FNU) return DecodePowerOfTwo(b, x);
  const FloatFormat& format = FormatOf(from);
  const FloatFormat& wide = FormatOf(to);
  const mlir::Type type = ElementType(b.types(), to);
  const auto as_float = [&](Value v) {
    return b.Cast<arith::BitcastOp>(v, type);
  };
  x = b.Cast<arith::ExtUIOp>(x, b.types().getIntegerType(BitWidth(to)));
  const Value top = ShiftLeft(b, x, BitWidth(to) - BitWidth(from));
  if (from == kF8E5M2 && to == kF16) return as_float(top);

  const Value size = b.And(x, b.Int(x, SignBit(format) - 1));
  const Value moved =
      b.Or(b.And(top, b.Int(x, SignBit(wide))),
           ShiftLeft(b, size, wide.mantissa_bits - format.mantissa_bits));
  Value finite = as_float(moved);
  finite = b.Op<arith::MulFOp>(
      finite, b.Float(finite, std::ldexp(1.0, wide.bias - format.bias)));
  const auto unless = [&](Value is_special, uint64_t more_bits) {
    return b.Select(is_special, as_float(b.Or(moved, b.Int(x, more_bits))),
                    finite);
  };
  switch (format.specials) {
    case kIeee:
      return unless(b.Compare(uge, size, b.Int(x, ExponentField(format))),
                    ExponentField(wide));
    case kNanIsAllOnes:
      return unless(b.Compare(eq, size, b.Int(x, SignBit(format) - 1)),
                    QuietNan(wide));
    case kNanIsNegativeZero:
      return unless(b.Compare(eq, x, b.Int(x, SignBit(format))),
                    QuietNan(wide));
    case kNone:
      return finite;
  }
}

Value EncodeNarrowFloat(ArithBuilder& b, Value x, PrimitiveType from,
                        PrimitiveType to) {
  const FloatFormat& wide = FormatOf(from);
  if (to == kF8E8M0FNU) return EncodePowerOfTwo(b, x, wide);
  const FloatFormat& format = FormatOf(to);
  const Value bits = b.Bits(x);
  const auto constant = [&](uint64_t value) { return b.Int(bits, value); };
  const Value size =
      RoundSize(b, x, b.And(bits, constant(SignBit(wide) - 1)), wide, format);
  const Value sign_bit = constant(SignBit(format));
  const Value sign =
      b.And(b.ShiftRight(bits, BitWidth(from) - BitWidth(to)), sign_bit);
  const auto at_most = [&](uint64_t limit) {
    return b.Or(sign, b.Op<arith::MinUIOp>(size, constant(limit)));
  };
  const auto is_nan = [&] {
    return b.Compare(arith::CmpFPredicate::UNO, x, x);
  };
  Value result;
  switch (format.specials) {
    case kIeee:
      result = b.Select(is_nan(), b.Or(sign, constant(QuietNan(format))),
                        at_most(ExponentField(format)));
      break;
    case kNanIsAllOnes:
      result = at_most(SignBit(format) - 1);
      break;
    case kNanIsNegativeZero:
      result = b.Select(b.Compare(eq, size, constant(0)), size,
                        at_most(SignBit(format)));
      break;
    case kNone:
      result = b.Select(is_nan(), b.Op<arith::XOrIOp>(sign, sign_bit),
                        at_most(SignBit(format) - 1));
      break;
  }
  return b.Cast<arith::TruncIOp>(result, b.types().getI8Type());
}

Value EmitNarrowOperation(ArithBuilder& b, const HloInstruction& instruction,
                          mlir::ValueRange operands) {
  const PrimitiveType type = instruction.operand(0)->shape().element_type();
  if (IsInteger(type)) {
    return EmitOnNarrowIntegers(b, instruction, operands, type);
  }
  // An underflow to zero would be NaN in the one type with the range of f32.
  const PrimitiveType working = type == kF8E8M0FNU ? kF64 : kF32;
  llvm::SmallVector<Value> wide;
  for (const Value operand : operands) {
    const Value x = DecodeNarrowFloat(b, operand, type, kF32);
    wide.push_back(
        working == kF32 ? x : b.Cast<arith::ExtFOp>(x, b.types().getF64Type()));
  }
  const Value result = EmitFloatOperation(b, instruction, wide);
  if (!result || instruction.shape().element_type() != type) return result;
  return EncodeNarrowFloat(b, result, working, type);
}

}  // namespace xla
