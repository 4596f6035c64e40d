#include "xla/passes/passes.h"
#include "xla/passes/rewrite.h"

namespace xla {

bool EliminateDeadCode(HloModule& module) {
  bool changed = false;
  for (HloComputation* computation : module.computations()) {
    changed |= RemoveDeadInstructions(*computation);
  }
  return module.RemoveUnusedComputations() || changed;
}

}  // namespace xla
