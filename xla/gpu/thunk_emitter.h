// Turns a scheduled module into the steps that the runtime takes.
#ifndef XLA_GPU_THUNK_EMITTER_H_
#define XLA_GPU_THUNK_EMITTER_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "xla/executable/executable.h"
#include "xla/gpu/buffer_assignment.h"
#include "xla/hlo/module.h"

namespace xla {

// The fusions that need a kernel, in the order of their thunks. The condition
// of a counted loop never runs, so its fusions are not among them.
std::vector<const HloInstruction*> LaunchedFusions(const HloModule& module);

// Gives the kernel and the grid of the launched fusion with this number.
using LaunchFactory = absl::FunctionRef<LaunchThunk(int)>;

absl::StatusOr<ThunkSequence> EmitThunks(const HloModule& module,
                                         const BufferAssignment& assignment,
                                         LaunchFactory make_launch);

}  // namespace xla

#endif  // XLA_GPU_THUNK_EMITTER_H_
