// Chooses the order in which instructions run.
#ifndef XLA_GPU_ORDERING_H_
#define XLA_GPU_ORDERING_H_

#include "xla/hlo/module.h"

namespace xla {

// Schedules the module. It first avoids copies, by running the readers of an
// array before what would overwrite it, and then seeks a low peak of memory.
void OrderInstructions(HloModule& module);

}  // namespace xla

#endif  // XLA_GPU_ORDERING_H_
