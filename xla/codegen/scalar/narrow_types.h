// Integers under 8 bits and floats under 16. Kernels hold one in the low bits
// of an i8, and compute in a wider type.
#ifndef XLA_CODEGEN_SCALAR_NARROW_TYPES_H_
#define XLA_CODEGEN_SCALAR_NARROW_TYPES_H_

#include "xla/codegen/scalar/arith_builder.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/primitive_type.h"

namespace xla {

bool IsNarrow(PrimitiveType type);

// These two are between i8 and i8. The first ignores the bits above `bits`, and
// the second clears them.
mlir::Value ExtendInteger(ArithBuilder& b, mlir::Value x, int bits,
                          bool is_signed);
mlir::Value WrapInteger(ArithBuilder& b, mlir::Value x, int bits);

// Whether DecodeNarrowFloat can give f16 directly.
bool DecodesToF16(PrimitiveType type);

// Exact. `to` is f32, or f16 if DecodesToF16.
mlir::Value DecodeNarrowFloat(ArithBuilder& b, mlir::Value x,
                              PrimitiveType from, PrimitiveType to);

// As EncodeFloat does. `from` is f32 or f64.
mlir::Value EncodeNarrowFloat(ArithBuilder& b, mlir::Value x,
                              PrimitiveType from, PrimitiveType to);

// As EmitIntegerOperation and EmitFloatOperation.
mlir::Value EmitNarrowOperation(ArithBuilder& b,
                                const HloInstruction& instruction,
                                mlir::ValueRange operands);

}  // namespace xla

#endif  // XLA_CODEGEN_SCALAR_NARROW_TYPES_H_
