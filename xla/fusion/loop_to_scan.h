// Says what a counted loop reads, carries and writes, by making it a `scan`.
#ifndef XLA_FUSION_LOOP_TO_SCAN_H_
#define XLA_FUSION_LOOP_TO_SCAN_H_

#include <optional>
#include <vector>

#include "xla/hlo/instruction.h"

namespace xla {

struct LoopAsScan {
  HloInstruction* scan;
  // The slices, transposes and reversals that make its inputs.
  std::vector<HloInstruction*> feeders;
  // What stands for each element of the loop's result, or null if it is unused.
  std::vector<HloInstruction*> results;
};

// Adds the scan beside the loop, which IsStraightLine and stays as it is. The
// windows that the body reads from unchanging arrays, one after another, become
// inputs. Those that it writes in that way become outputs, and the arrays'
// first contents are read only where no window covers them. All other state is
// carried.
std::optional<LoopAsScan> AddScanFor(HloInstruction& loop, int64_t trips);

}  // namespace xla

#endif  // XLA_FUSION_LOOP_TO_SCAN_H_
