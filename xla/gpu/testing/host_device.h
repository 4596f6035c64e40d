// Stands in for fusion, the kernels and the runtime, so that tests can run
// thunks on real buffers with nothing but the interpreter.
#ifndef XLA_GPU_TESTING_HOST_DEVICE_H_
#define XLA_GPU_TESTING_HOST_DEVICE_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/gpu/buffer_assignment.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/module.h"

namespace xla {

// Wraps each instruction that needs a kernel in a fusion of its own.
void FuseEachInstruction(HloModule& module);

// Takes and returns arrays, as the signature lists them. It fails if a launch
// breaks the rules on aliasing, or if read-only memory changes.
absl::StatusOr<std::vector<Literal>> RunThunksOnHost(
    const HloModule& module, const BufferAssignment& assignment,
    absl::Span<const Literal> arguments);

}  // namespace xla

#endif  // XLA_GPU_TESTING_HOST_DEVICE_H_
