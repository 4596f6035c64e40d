// Takes several steps of a `scan` at once, so that a kernel can fetch and write
// whole sectors of arrays in which the steps lie side by side.
#ifndef XLA_FUSION_SCAN_CHUNKS_H_
#define XLA_FUSION_SCAN_CHUNKS_H_

#include "xla/hlo/instruction.h"

namespace xla {

// Returns `scan`, or adds one whose inputs and outputs have each run of steps
// along their second dimension.
HloInstruction* InChunksIfNeeded(HloInstruction* scan);

}  // namespace xla

#endif  // XLA_FUSION_SCAN_CHUNKS_H_
