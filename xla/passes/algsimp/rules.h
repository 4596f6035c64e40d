// The rules of the algebraic simplifier, a file to a family.
//
// A rule returns an instruction with the same value, bit for bit, or returns
// null having added nothing. The operands that it sees are already simplified,
// and what it adds is simplified next, so it need only make one step.
#ifndef XLA_PASSES_ALGSIMP_RULES_H_
#define XLA_PASSES_ALGSIMP_RULES_H_

#include "absl/types/span.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"

namespace xla {

// Tried first, so no other rule meets an array without elements.
HloInstruction* SimplifyEmptyArrays(HloInstruction* instruction);

// tuple, get-tuple-element.
HloInstruction* SimplifyTuple(HloInstruction* instruction);
// constant, iota, copy, conditional.
HloInstruction* SimplifyStructure(HloInstruction* instruction);
// broadcast, and whatever can happen before one.
HloInstruction* SimplifyBroadcasts(HloInstruction* instruction);
// reshape, transpose, reverse.
HloInstruction* SimplifyRearrangement(HloInstruction* instruction);
// slice, pad, concatenate, dynamic-slice, dynamic-update-slice.
HloInstruction* SimplifySlicing(HloInstruction* instruction);
// Identities of elementwise operations.
HloInstruction* SimplifyArithmetic(HloInstruction* instruction);
// dot, reduce, map.
HloInstruction* SimplifyReduction(HloInstruction* instruction);

}  // namespace xla

#endif  // XLA_PASSES_ALGSIMP_RULES_H_
