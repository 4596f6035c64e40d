// The elementwise operations whose meaning depends on the kind of operand. The
// first two return null for an operation that is not defined on their kind.
#ifndef XLA_CODEGEN_SCALAR_OPERATIONS_H_
#define XLA_CODEGEN_SCALAR_OPERATIONS_H_

#include "xla/codegen/scalar/arith_builder.h"
#include "xla/hlo/instruction.h"

namespace xla {

// On integers and pred.
mlir::Value EmitIntegerOperation(ArithBuilder& b,
                                 const HloInstruction& instruction,
                                 mlir::ValueRange operands);

mlir::Value EmitFloatOperation(ArithBuilder& b,
                               const HloInstruction& instruction,
                               mlir::ValueRange operands);

// Rounds the size of `x` up as often as the part that would be lost says.
mlir::Value EmitStochasticConvert(ArithBuilder& b,
                                  const HloInstruction& instruction,
                                  mlir::Value x, mlir::Value random);

mlir::Value EmitIntegerCompare(ArithBuilder& b, ComparisonDirection direction,
                               bool is_signed, mlir::Value x, mlir::Value y);

}  // namespace xla

#endif  // XLA_CODEGEN_SCALAR_OPERATIONS_H_
