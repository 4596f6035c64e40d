#include "xla/codegen/scalar/elementwise.h"

#include <cstdint>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "xla/base/status.h"
#include "xla/codegen/scalar/arith_builder.h"
#include "xla/codegen/scalar/narrow_types.h"
#include "xla/codegen/scalar/operations.h"

namespace xla {
namespace {

using mlir::Value;
using Values = llvm::SmallVector<Value>;

// Null if the instruction is not one that EmitElementwise takes.
Value EmitOperation(mlir::ImplicitLocOpBuilder& builder,
                    const HloInstruction& instruction,
                    mlir::ValueRange operands) {
  if (operands.empty() || !instruction.shape().is_array()) return nullptr;
  ArithBuilder b(builder);
  const PrimitiveType from = instruction.operand(0)->shape().element_type();
  const PrimitiveType to = instruction.shape().element_type();
  switch (instruction.opcode()) {
    case HloOpcode::kBitcastConvert:
      if (BitWidth(from) != BitWidth(to)) return nullptr;
      return b.Cast<mlir::arith::BitcastOp>(operands[0],
                                            ElementType(builder, to));
    case HloOpcode::kConvert:
      return EmitConvert(builder, operands[0], from, to);
    case HloOpcode::kCopy:
    case HloOpcode::kReal:
      return operands[0];
    case HloOpcode::kSelect:
      return b.Select(operands[0], operands[1], operands[2]);
    case HloOpcode::kStochasticConvert:
      return EmitStochasticConvert(b, instruction, operands[0], operands[1]);
    default:
      if (IsNarrow(from)) return EmitNarrowOperation(b, instruction, operands);
      return IsFloat(from) ? EmitFloatOperation(b, instruction, operands)
                           : EmitIntegerOperation(b, instruction, operands);
  }
}

int64_t CountLeaves(absl::Span<const Shape> shapes) {
  int64_t count = 0;
  for (const Shape& shape : shapes) count += shape.leaf_count();
  return count;
}

// Any instruction of a scalar computation but a parameter. `operands` has their
// leaves end to end. Constants take the shape of `like`, which may be null.
absl::StatusOr<Values> EmitScalarInstruction(mlir::ImplicitLocOpBuilder& b,
                                             const HloInstruction& instruction,
                                             Values operands, Value like);

absl::StatusOr<Values> Inline(mlir::ImplicitLocOpBuilder& b,
                              const HloComputation& computation,
                              mlir::ValueRange arguments, Value like) {
  absl::flat_hash_map<const HloInstruction*, Values> leaves;
  for (const HloInstruction* parameter : computation.parameters()) {
    const auto count = static_cast<size_t>(parameter->shape().leaf_count());
    if (count > arguments.size()) {
      return Internal("too few arguments for ", computation.name());
    }
    leaves[parameter] = llvm::to_vector(arguments.take_front(count));
    arguments = arguments.drop_front(count);
  }
  for (const HloInstruction* instruction : computation.PostOrder()) {
    if (instruction->opcode() == HloOpcode::kParameter) continue;
    Values operands;
    for (const HloInstruction* operand : instruction->operands()) {
      operands.append(leaves.at(operand));
    }
    XLA_ASSIGN_OR_RETURN(
        leaves[instruction],
        EmitScalarInstruction(b, *instruction, std::move(operands), like));
  }
  return leaves.at(computation.root());
}

absl::StatusOr<Values> EmitScalarInstruction(mlir::ImplicitLocOpBuilder& b,
                                             const HloInstruction& instruction,
                                             Values operands, Value like) {
  using enum HloOpcode;
  XLA_RETURN_IF_ERROR(CheckElementTypes(instruction));
  for (const Shape& leaf : instruction.shape().Leaves()) {
    if (leaf.element_count() == 1) continue;
    return ErrorAt(instruction,
                   Unimplemented("an array inside a scalar computation is not "
                                 "supported on the GPU yet"));
  }
  switch (instruction.opcode()) {
    case kBroadcast:
    case kCopy:
    case kOptimizationBarrier:
    case kReshape:
    case kReverse:
    case kSlice:
    case kTranspose:
    case kTuple:
      return operands;
    case kBitcast:
      return Values{ArithBuilder(b).Cast<mlir::arith::BitcastOp>(
          operands[0], ElementType(b, instruction.shape().element_type()))};
    case kCall:
    case kMap:
      return Inline(b, *instruction.to_apply(), operands, like);
    case kFusion:
      return Inline(b, *instruction.fused_computation(), operands, like);
    case kGetTupleElement: {
      const absl::Span<const Shape> elements =
          instruction.operand(0)->shape().tuple_shapes();
      return Values(llvm::ArrayRef(operands).slice(
          CountLeaves(elements.first(instruction.tuple_index())),
          instruction.shape().leaf_count()));
    }
    case kConstant: {
      Values values;
      for (const Literal& leaf : instruction.literal().Leaves()) {
        values.push_back(ArithBuilder(b).Splat(like, ScalarAttr(b, leaf, 0)));
      }
      return values;
    }
    default: {
      XLA_ASSIGN_OR_RETURN(const Value value,
                           EmitElementwise(b, instruction, operands));
      return Values{value};
    }
  }
}

}  // namespace

absl::StatusOr<Value> EmitElementwise(mlir::ImplicitLocOpBuilder& b,
                                      const HloInstruction& instruction,
                                      mlir::ValueRange operands) {
  XLA_RETURN_IF_ERROR(CheckElementTypes(instruction));
  if (const Value value = EmitOperation(b, instruction, operands)) return value;
  return ErrorAt(instruction, Unimplemented("this operation is not supported "
                                            "in this place on the GPU yet"));
}

absl::StatusOr<Values> EmitScalarComputation(mlir::ImplicitLocOpBuilder& b,
                                             const HloComputation& computation,
                                             mlir::ValueRange arguments) {
  return Inline(b, computation, arguments,
                arguments.empty() ? Value() : arguments.front());
}

}  // namespace xla
