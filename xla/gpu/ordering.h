// Chooses the order in which instructions run.
#ifndef XLA_GPU_ORDERING_H_
#define XLA_GPU_ORDERING_H_

#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/module.h"

namespace xla {

// `starts` in their order, each after its operands, and each operand finished
// before the next is started.
std::vector<HloInstruction*> OperandsFirst(
    absl::Span<HloInstruction* const> starts);

// Schedules the module. It first avoids copies, by running the readers of an
// array before what would overwrite it, and then seeks a low peak of memory.
void OrderInstructions(HloModule& module);

}  // namespace xla

#endif  // XLA_GPU_ORDERING_H_
