// Bounded dynamic dimensions. A dynamic value is simply an array of its
// run-time size, so an operation on one is an ordinary operation of that size.
#ifndef XLA_INTERPRETER_DYNAMIC_SHAPES_H_
#define XLA_INTERPRETER_DYNAMIC_SHAPES_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/literal.h"
#include "xla/interpreter/operations.h"

namespace xla::interpreter {

// Whether `value` has the shape, but may be shorter in its dynamic dimensions.
bool Fits(const Shape& value, const Shape& declared);

// The same value, with no dimension of its shape marked as dynamic.
Literal Unmarked(const Literal& value);

// The custom calls PadToStatic and SliceToDynamic turn a dynamic array into one
// of its bounds and an s32[] for each dimension, and back.
bool IsPaddingCall(const HloInstruction& instruction);
absl::Status CheckPaddingCall(const HloInstruction& instruction);
Literal PaddingCall(const HloInstruction& instruction, Values operands);

// Whether an operation on arrays has just the sizes that are written.
bool IsStatic(const HloInstruction& instruction, Values operands);

// Runs any other. `run_static` is given a copy of the instruction that has the
// run-time sizes. Fails if those do not suit the operation.
absl::StatusOr<Literal> RunDynamic(
    const HloInstruction& instruction, std::vector<Literal> operands,
    absl::FunctionRef<Literal(const HloInstruction&, std::vector<Literal>)>
        run_static);

}  // namespace xla::interpreter

#endif  // XLA_INTERPRETER_DYNAMIC_SHAPES_H_
