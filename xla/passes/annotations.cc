// Removes what only advises a partitioner or a scheduler.
#include <functional>

#include "absl/algorithm/container.h"
#include "xla/passes/passes.h"
#include "xla/passes/rewrite.h"

namespace xla {

bool RemoveShardingAnnotations(HloModule& module) {
  bool changed = false;
  for (HloComputation* computation : module.computations()) {
    for (HloInstruction* instruction : computation->PostOrder()) {
      if (!instruction->IsShardingAnnotation()) continue;
      Replace(instruction, instruction->operand(0));
      changed = true;
    }
  }
  return changed;
}

bool RemoveControlDependencies(HloModule& module) {
  bool changed = false;
  for (HloComputation* computation : module.computations()) {
    const std::vector<HloInstruction*> all = computation->instructions();
    if (absl::c_none_of(all,
                        std::mem_fn(&HloInstruction::HasControlDependencies)) ||
        absl::c_any_of(all, std::mem_fn(&HloInstruction::HasSideEffect))) {
      continue;
    }
    for (HloInstruction* instruction : all) {
      instruction->DropControlDependencies();
    }
    changed = true;
  }
  return changed;
}

}  // namespace xla
