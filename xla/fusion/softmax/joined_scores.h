// Takes apart a softmax over concatenated scores, such as a cache's and a new
// token's, or attention's and a sink's. Each piece then has a maximum and sums
// of its own, over axes of its own.
#ifndef XLA_FUSION_SOFTMAX_JOINED_SCORES_H_
#define XLA_FUSION_SOFTMAX_JOINED_SCORES_H_

#include <cstdint>

#include "xla/hlo/module.h"

namespace xla {

// Only where the softmax feeds a dot. Says whether the module changed; it then
// needs simplifying.
bool SeparateJoinedScores(HloModule& module);

// Does the same to `scores`, as if their last `tail` along `dimension` had been
// joined on.
void SeparateTail(HloInstruction* scores, int64_t dimension, int64_t tail);

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_JOINED_SCORES_H_
