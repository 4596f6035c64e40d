// The meaning of HLO's elementwise operations, in MLIR's arith and math.
//
// Everything here works alike on scalars and on ranked tensors of one shape. No
// input gives poison or undefined behaviour, as masked lanes hold junk.
#ifndef XLA_CODEGEN_SCALAR_ELEMENTWISE_H_
#define XLA_CODEGEN_SCALAR_ELEMENTWISE_H_

#include <cstdint>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "llvm/ADT/SmallVector.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/primitive_type.h"

namespace xla {

// Fails, naming the instruction, if its result or an operand has a type that
// kernels cannot hold. ElementType, ScalarAttr and EmitConvert take no such
// type.
absl::Status CheckElementTypes(const HloInstruction& instruction);

// pred is i1, and integers are signless. An integer under 8 bits or a float
// under 16 is an i8, with its bits as in a Literal.
mlir::Type ElementType(mlir::Builder& b, PrimitiveType type);

// `element` counts in row-major order.
mlir::TypedAttr ScalarAttr(mlir::Builder& b, const Literal& literal,
                           int64_t element);

mlir::Value EmitConvert(mlir::ImplicitLocOpBuilder& b, mlir::Value value,
                        PrimitiveType from, PrimitiveType to);

// Also takes copy, and bitcast-convert between types of one width.
absl::StatusOr<mlir::Value> EmitElementwise(mlir::ImplicitLocOpBuilder& b,
                                            const HloInstruction& instruction,
                                            mlir::ValueRange operands);

// Inlines a computation on scalars, such as a reducer. Tuples are flattened, in
// `arguments` and in the result.
absl::StatusOr<llvm::SmallVector<mlir::Value>> EmitScalarComputation(
    mlir::ImplicitLocOpBuilder& b, const HloComputation& computation,
    mlir::ValueRange arguments);

}  // namespace xla

#endif  // XLA_CODEGEN_SCALAR_ELEMENTWISE_H_
