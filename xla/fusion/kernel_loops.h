// Runs `while` loops inside kernels, where that saves time.
#ifndef XLA_FUSION_KERNEL_LOOPS_H_
#define XLA_FUSION_KERNEL_LOOPS_H_

#include "xla/fusion/group.h"
#include "xla/hlo/computation.h"
#include "xla/options/compile_options.h"

namespace xla {

// Replaces each such loop with a `scan`, which fuses like any instruction.
void MoveLoopsIntoKernels(HloComputation& computation, GroupPlanner& planner,
                          const CompileOptions& options);

}  // namespace xla

#endif  // XLA_FUSION_KERNEL_LOOPS_H_
