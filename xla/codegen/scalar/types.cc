// Element types, constants and conversions.
#include <cmath>
#include <cstdint>

#include "absl/log/check.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "xla/base/status.h"
#include "xla/codegen/scalar/arith_builder.h"
#include "xla/codegen/scalar/elementwise.h"

namespace xla {
namespace {

namespace arith = mlir::arith;
using enum PrimitiveType;
using mlir::Value;

bool IsSupported(PrimitiveType type) {
  return type == kPred || (IsInteger(type) && BitWidth(type) >= 8) ||
         (IsFloat(type) && BitWidth(type) >= 16);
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

Value Convert(ArithBuilder& b, Value x, PrimitiveType from, PrimitiveType to) {
  if (from == to) return x;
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
      return b.getIntegerType(BitWidth(type));
  }
}

mlir::TypedAttr ScalarAttr(mlir::Builder& b, const Literal& literal,
                           int64_t element) {
  const PrimitiveType primitive = literal.element_type();
  const mlir::Type type = ElementType(b, primitive);
  if (primitive == kPred) return b.getBoolAttr(literal.GetBits(element) != 0);
  const llvm::APInt bits(BitWidth(primitive), literal.GetBits(element));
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
