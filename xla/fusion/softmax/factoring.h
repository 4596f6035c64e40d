// Takes the terms of a sum apart: one softmax weight, what else varies along
// the sum, and what does not and can be applied to the total.
#ifndef XLA_FUSION_SOFTMAX_FACTORING_H_
#define XLA_FUSION_SOFTMAX_FACTORING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "xla/fusion/softmax/element.h"
#include "xla/fusion/softmax/recognition.h"

namespace xla {

// An exponential, as `weight` times what is constant along its rows.
struct SplitExponential {
  Exponential exponential;
  HloInstruction* weight;
  HloInstruction* row_factor;
};

// A dot or a reduce, whose operand `operand` is `varying` times `constant`.
struct FactoredSum {
  // Takes an array with the dimensions of the exponential to the operand's.
  HloInstruction* Move(HloInstruction* array) const;

  HloInstruction* sum;
  int64_t operand;
  const SplitExponential* source = nullptr;
  HloInstruction* varying = nullptr;
  HloInstruction* constant = nullptr;
  std::vector<const HloInstruction*> moves = {};
  // Whether some terms are zero whatever `constant` is.
  bool is_masked = false;
  // Whether `varying` has a factor besides its weight and its masks.
  bool has_factor = false;
  // Whether the weight passes through f16, which has no range to spare.
  bool is_cramped = false;
  // The index of x, in which variable i runs along the sum's ith dimension.
  SymbolicIndex score_index = {};
};

// Fails unless the sum runs along the rows, and `varying` needs nothing of
// `after_maximum` but a weight. What it adds is dead until it is used.
std::optional<FactoredSum> Factor(
    HloInstruction* sum, absl::Span<const SplitExponential> exponentials,
    const absl::flat_hash_set<const HloInstruction*>& after_maximum);

// The dimensions of an operand that a dot or a reduce sums over.
std::vector<int64_t> SummedDimensions(const HloInstruction& sum,
                                      int64_t operand);

// Takes an array like an operand of `sum`, which is constant along the sum, to
// the dimensions of its result.
HloInstruction* AtResult(const HloInstruction& sum, int64_t operand,
                         HloInstruction* array);

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_FACTORING_H_
