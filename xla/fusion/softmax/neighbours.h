// Walks from a softmax to the instructions around it.
#ifndef XLA_FUSION_SOFTMAX_NEIGHBOURS_H_
#define XLA_FUSION_SOFTMAX_NEIGHBOURS_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "xla/hlo/instruction.h"

namespace xla {

inline bool IsDot(const HloInstruction* hlo) {
  return hlo->opcode() == HloOpcode::kDot;
}
// Each element of its result is one element of its only operand.
bool OnlyMoves(const HloInstruction& hlo);
// Elementwise, or it moves, pads or joins its operands.
bool IsPointwise(const HloInstruction& hlo);
// Whether it is a reduce of one array, by just `opcode`.
bool IsReduceBy(const HloInstruction& hlo, HloOpcode opcode);

// `from`, and then nearest first, what is reached through users that `passes`
// accepts. It stops at more than any kernel holds.
std::vector<HloInstruction*> Downstream(
    absl::Span<HloInstruction* const> from,
    absl::FunctionRef<bool(const HloInstruction&)> passes);

// The same through all that is pointwise or a reduce: up to any dot.
std::vector<HloInstruction*> AfterMaximum(
    absl::Span<HloInstruction* const> from);

// The dots and the reduces that use any of `region`, each once.
std::vector<HloInstruction*> ReductionsOf(
    absl::Span<HloInstruction* const> region);

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_NEIGHBOURS_H_
