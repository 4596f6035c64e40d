// The rules that give an instruction's shape from its operands and attributes.
#ifndef XLA_HLO_SHAPE_INFERENCE_H_
#define XLA_HLO_SHAPE_INFERENCE_H_

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/opcode.h"
#include "xla/hlo/shape.h"

namespace xla {

// Checks the number of operands, and that the required attributes are there.
absl::Status CheckAgainstOpcodeTable(const HloInstruction& instruction);

// Checks the operands, attributes and callees of an instruction that passes the
// check above, and gives the shape that it must have. What they leave open,
// such as the type of a convert, is taken from the shape that it has. A failure
// states the cause, but not the instruction.
absl::StatusOr<Shape> InferShape(const HloInstruction& instruction);

// Whether something is always left open.
bool NeedsDeclaredShape(HloOpcode opcode);

}  // namespace xla

#endif  // XLA_HLO_SHAPE_INFERENCE_H_
