// Loops whose trips are not known beforehand, as the computations of fusions.
#ifndef XLA_FUSION_OPEN_LOOPS_H_
#define XLA_FUSION_OPEN_LOOPS_H_

#include <cstdint>
#include <vector>

#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"

namespace xla {

struct LoopAsFusion {
  HloComputation* fused;
  std::vector<HloInstruction*> operands;
  // The element of the loop's state that each of its results is.
  std::vector<int64_t> elements;
};

// The loop must be IsStraightLine, and stays as it is. In the copy the body
// also evaluates the condition, and leaves it as the last element of the state.
LoopAsFusion AddFusedCopyOf(const HloInstruction& loop);

}  // namespace xla

#endif  // XLA_FUSION_OPEN_LOOPS_H_
