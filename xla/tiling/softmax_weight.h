// The mark on the exponential of a softmax that feeds a product.
//
// It grants what excess precision allows there: the weights may be rounded
// against a maximum that is still rising, tiny ones may be flushed to zero, and
// a block of zero weights may be skipped whatever they would multiply.
#ifndef XLA_TILING_SOFTMAX_WEIGHT_H_
#define XLA_TILING_SOFTMAX_WEIGHT_H_

#include "xla/hlo/instruction.h"

namespace xla {

inline constexpr char kSoftmaxWeightConfig[] = R"({"softmax_weight":true})";

inline bool IsSoftmaxWeight(const HloInstruction& hlo) {
  return hlo.opcode() == HloOpcode::kExp &&
         hlo.backend_config() == kSoftmaxWeightConfig;
}

}  // namespace xla

#endif  // XLA_TILING_SOFTMAX_WEIGHT_H_
