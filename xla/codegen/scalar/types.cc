// Element types, constants and conversions.
#include <cmath>
#include <cstdint>

#include "absl/log/check.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "xla/base/status.h"
#include "xla/codegen/scalar/arith_builder.h"
#include "xla/codegen/scalar/elementwise.h"
#include "xla/codegen/scalar/narrow_types.h"
#include "xla/codegen/scalar/operations.h"

namespace xla {
namespace {

namespace arith = mlir::arith;
using enum PrimitiveType;
using mlir::Value;

bool IsSupported(PrimitiveType type) {
  return type == kPred || IsFloat(type) ||
         (IsInteger(type) && BitWidth(type) > 1);
}

absl::Status CheckShape(const Shape& shape) {
  for (const Shape& element : shape.tuple_shapes()) {
    XLA_RETURN_IF_ERROR(CheckShape(element));
  }
  if (shape.is_tuple() || IsSupported(shape.element_type())) {
    return absl::OkStatus();
  }
  return Unimplemented("the type ", shape.element_type(),
                       " is not supported on the GPU yet");
}

// The type to compute in that holds every value of a float type.
PrimitiveType Exact(PrimitiveType type) { return type == kF64 ? kF64 : kF32; }

// Truncates and saturates, and NaN gives 0. `x` is f32 or f64, in which both
// bounds are exact.
Value FloatToInteger(ArithBuilder& b, Value x, PrimitiveType to) {
  using enum arith::CmpFPredicate;
  const bool is_signed = IsSignedInteger(to);
  const Value low = b.Float(x, static_cast<double>(MinInteger(to)));
  const Value high =
      b.Float(x, std::ldexp(1.0, BitWidth(to) - (is_signed ? 1 : 0)));
  const Value above_low = b.Compare(OGT, x, low);
  const Value below_high = b.Compare(OLT, x, high);
  const Value safe = b.Select(b.And(above_low, below_high), x, b.Float(x, 0));
  const mlir::Type type = ElementType(b.types(), to);
  Value result = is_signed ? b.Cast<arith::FPToSIOp>(safe, type)
                           : b.Cast<arith::FPToUIOp>(safe, type);
  if (is_signed) {
    const Value too_low = b.Compare(OLE, x, low);
    result = b.Select(too_low, b.Int(result, MinInteger(to)), result);
  }
  const Value too_high = b.Compare(OGE, x, high);
  return b.Select(too_high, b.Int(result, MaxInteger(to)), result);
}

Value Convert(ArithBuilder& b, Value x, PrimitiveType from, PrimitiveType to);

Value ConvertFromNarrow(ArithBuilder& b, Value x, PrimitiveType from,
                        PrimitiveType to) {
  if (IsInteger(from)) {
    const bool is_signed = IsSignedInteger(from);
    return Convert(b, ExtendInteger(b, x, BitWidth(from), is_signed),
                   is_signed ? kS8 : kU8, to);
  }
  const PrimitiveType wide = to == kF16 && DecodesToF16(from) ? kF16 : kF32;
  return Convert(b, DecodeNarrowFloat(b, x, from, wide), wide, to);
}

Value ConvertToNarrow(ArithBuilder& b, Value x, PrimitiveType from,
                      PrimitiveType to) {
  if (IsInteger(to)) {
    x = IsFloat(from) ? FloatToInteger(b, Convert(b, x, from, Exact(from)), to)
                      : Convert(b, x, from, kU8);
    return WrapInteger(b, x, BitWidth(to));
  }
  // An integer that f32 rounds is too large for all but f8e8m0fnu. There only
  // the top two bits count, and no carry reaches them if the third is clear.
  if (to == kF8E8M0FNU && IsInteger(from) && BitWidth(from) >= 32) {
    x = b.Op<arith::XOrIOp>(x, b.And(x, b.ShiftRight(x, 2)));
  }
  return EncodeNarrowFloat(b, Convert(b, x, from, Exact(from)), Exact(from),
                           to);
}

Value Convert(ArithBuilder& b, Value x, PrimitiveType from, PrimitiveType to) {
  if (from == to) return x;
  if (IsNarrow(from)) return ConvertFromNarrow(b, x, from, to);
  if (IsNarrow(to)) return ConvertToNarrow(b, x, from, to);
  if (to == kPred) {
    return IsFloat(from)
               ? b.Compare(arith::CmpFPredicate::UNE, x, b.Float(x, 0))
               : b.Compare(arith::CmpIPredicate::ne, x, b.Int(x, 0));
  }
  const mlir::Type type = ElementType(b.types(), to);
  const bool widens = BitWidth(to) > BitWidth(from);
  const bool narrows = BitWidth(to) < BitWidth(from);
  if (IsFloat(from) && IsFloat(to)) {
    if (widens) return b.Cast<arith::ExtFOp>(x, type);
    if (narrows) return b.Cast<arith::TruncFOp>(x, type);
  }
  const auto is_half = [](PrimitiveType t) { return t == kF16 || t == kBF16; };
  if (is_half(from) || is_half(to)) {
    return Convert(b, Convert(b, x, from, kF32), kF32, to);
  }
  if (IsFloat(from)) return FloatToInteger(b, x, to);
  if (IsFloat(to)) {
    return IsSignedInteger(from) ? b.Cast<arith::SIToFPOp>(x, type)
                                 : b.Cast<arith::UIToFPOp>(x, type);
  }
  if (narrows) return b.Cast<arith::TruncIOp>(x, type);
  if (!widens) return x;
  return IsSignedInteger(from) ? b.Cast<arith::ExtSIOp>(x, type)
                               : b.Cast<arith::ExtUIOp>(x, type);
}

}  // namespace

Value EmitStochasticConvert(ArithBuilder& b, const HloInstruction& instruction,
                            Value x, Value random) {
  using enum arith::CmpFPredicate;
  const PrimitiveType from = instruction.operand(0)->shape().element_type();
  const PrimitiveType bits = instruction.operand(1)->shape().element_type();
  const PrimitiveType to = instruction.shape().element_type();
  const PrimitiveType wide = Exact(to == kF64 ? to : from);
  x = Convert(b, x, from, wide);
  const Value size = b.Op<mlir::math::AbsFOp>(x);

  // The two values of the result's type that enclose `size`.
  Value below;
  Value above;
  if (IsFloat(to)) {
    const auto decode = [&](Value code) {
      const mlir::Type type = ElementType(b.types(), to);
      return Convert(b, b.Cast<arith::BitcastOp>(code, type), to, wide);
    };
    Value code = b.Bits(Convert(b, size, wide, to));
    code = b.Select(b.Compare(OGT, decode(code), size),
                    b.Add(code, b.Int(code, -1)), code);
    below = decode(code);
    above = decode(b.Add(code, b.Int(code, 1)));
  } else {
    below = b.Op<mlir::math::FloorOp>(size);
    above = b.Op<arith::AddFOp>(below, b.Float(x, 1));
  }

  const Value step = b.Op<arith::SubFOp>(above, below);
  const Value fraction =
      b.Op<arith::DivFOp>(b.Op<arith::SubFOp>(size, below), step);
  const Value scale = b.Float(x, std::ldexp(1.0, BitWidth(bits)));
  const Value odds =
      Convert(b, b.Op<arith::MulFOp>(fraction, scale), wide, bits);
  const Value rounded = b.Op<mlir::math::CopySignOp>(
      b.Select(b.Compare(arith::CmpIPredicate::ult, random, odds), above,
               below),
      x);
  const Value is_between =
      b.And(b.And(b.Compare(OLT, below, size), b.Compare(OLT, size, above)),
            b.Compare(OLT, above, b.Float(x, HUGE_VAL)));
  return Convert(b, b.Select(is_between, rounded, x), wide, to);
}

absl::Status CheckElementTypes(const HloInstruction& instruction) {
  absl::Status status = CheckShape(instruction.shape());
  for (const HloInstruction* operand : instruction.operands()) {
    status.Update(CheckShape(operand->shape()));
  }
  return ErrorAt(instruction, status);
}

mlir::Type ElementType(mlir::Builder& b, PrimitiveType type) {
  CHECK(IsSupported(type)) << PrimitiveTypeName(type);
  switch (type) {
    case kF16:
      return b.getF16Type();
    case kBF16:
      return b.getBF16Type();
    case kF32:
      return b.getF32Type();
    case kF64:
      return b.getF64Type();
    default:
      return b.getIntegerType(IsNarrow(type) ? 8 : BitWidth(type));
  }
}

mlir::TypedAttr ScalarAttr(mlir::Builder& b, const Literal& literal,
                           int64_t element) {
  const PrimitiveType primitive = literal.element_type();
  const mlir::Type type = ElementType(b, primitive);
  if (primitive == kPred) return b.getBoolAttr(literal.GetBits(element) != 0);
  const llvm::APInt bits(type.getIntOrFloatBitWidth(),
                         literal.GetBits(element));
  if (auto real = mlir::dyn_cast<mlir::FloatType>(type)) {
    return b.getFloatAttr(type, llvm::APFloat(real.getFloatSemantics(), bits));
  }
  return b.getIntegerAttr(type, bits);
}

Value EmitConvert(mlir::ImplicitLocOpBuilder& b, Value value,
                  PrimitiveType from, PrimitiveType to) {
  ArithBuilder builder(b);
  return Convert(builder, value, from, to);
}

}  // namespace xla
