// What the GPU path can compile.
#ifndef XLA_GPU_SUPPORT_H_
#define XLA_GPU_SUPPORT_H_

#include "absl/status/status.h"
#include "xla/hlo/module.h"

namespace xla {

// Runs on an inlined and simplified module. The error names the first operation
// or type that no kernel or thunk can do, and its place.
absl::Status CheckGpuSupport(const HloModule& module);

}  // namespace xla

#endif  // XLA_GPU_SUPPORT_H_
