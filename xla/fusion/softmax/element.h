// One element of an array, as a function of some variables. Following it
// through transposes and broadcasts shows what a value varies with, however it
// is spelt.
#ifndef XLA_FUSION_SOFTMAX_ELEMENT_H_
#define XLA_FUSION_SOFTMAX_ELEMENT_H_

#include <cstdint>
#include <optional>

#include "absl/types/span.h"
#include "xla/hlo/instruction.h"
#include "xla/indexing/indexing_map.h"
#include "xla/tiling/axis.h"

namespace xla {

struct Element {
  // Of an operation that is elementwise or only moves.
  Element Operand(int64_t i) const;
  AxisSet VariablesOf(absl::Span<const int64_t> dimensions) const;
  bool IsConstantAlong(AxisSet variables) const;

  HloInstruction* hlo;
  SymbolicIndex index;
};

// An index with a new variable for each size, numbered from `first`.
SymbolicIndex FreeIndex(absl::Span<const int64_t> sizes, int first = 0);

// The value of a float constant that fills the array.
std::optional<double> SplatValueOf(HloInstruction* hlo);

// A float type with infinities, and enough bits for a softmax's weights.
bool HoldsWeights(PrimitiveType type);

// Null stands for one.
HloInstruction* Times(HloInstruction* a_or_null, HloInstruction* b_or_null);

HloInstruction* SplatLike(const HloInstruction* like, double value);
// What `original` does, to operands that may have another type.
HloInstruction* Redo(const HloInstruction& original,
                     absl::Span<HloInstruction* const> operands);

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_ELEMENT_H_
