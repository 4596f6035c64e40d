// Gives each array of a scheduled module its place in device memory.
#ifndef XLA_GPU_BUFFER_ASSIGNMENT_H_
#define XLA_GPU_BUFFER_ASSIGNMENT_H_

#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "xla/executable/executable.h"
#include "xla/hlo/module.h"

namespace xla {

struct BufferAssignment {
  using Slices = absl::InlinedVector<BufferSlice, 1>;

  // One for each leaf of its shape. An array without bytes has an empty slice.
  const Slices& SlicesOf(const HloInstruction* instruction) const {
    return slices[instruction->unique_id()];
  }

  Signature signature;
  std::vector<Allocation> allocations;
  std::vector<Slices> slices;  // By unique_id.
};

// The module has been through OrderInstructions and InsertCopies.
BufferAssignment AssignBuffers(const HloModule& module);

// Follows the schedule, and fails if any read would find other bytes than it
// should. It shares no analysis with the passes that it checks.
absl::Status CheckBufferAssignment(const HloModule& module,
                                   const BufferAssignment& assignment);

// Each allocation, and the arrays that are defined in it.
std::string BufferAssignmentToString(const HloModule& module,
                                     const BufferAssignment& assignment);

}  // namespace xla

#endif  // XLA_GPU_BUFFER_ASSIGNMENT_H_
