// Offers a softmax and the products around it to fusion all at once.
//
// No single step towards such a kernel pays: to copy the first product into one
// of its readers only repeats it. So each reduction of the scores starts as a
// kernel that computes them afresh, and ordinary fusion goes on from there.
#ifndef XLA_FUSION_SOFTMAX_CHAINS_H_
#define XLA_FUSION_SOFTMAX_CHAINS_H_

#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "absl/types/span.h"
#include "xla/fusion/group.h"
#include "xla/hlo/computation.h"
#include "xla/options/compile_options.h"

namespace xla {

class SoftmaxChains {
 public:
  // Keeps the chains that beat their products in kernels of their own.
  SoftmaxChains(HloComputation& computation, GroupPlanner& planner);

  // Whether it computes a chain's scores, or reduces them.
  bool Contains(const HloInstruction& hlo) const;
  // The kernel that `root` starts as. Any other roots are needed no sooner.
  Group FirstGroup(HloInstruction* root) const;

  // Gives the reason for each other chain, if `groups` store its scores.
  void Report(absl::Span<const Group> groups,
              const CompileOptions& options) const;

 private:
  struct Refusal {
    const HloInstruction* exp;
    std::vector<HloInstruction*> scores;
    std::string reason;
  };

  std::optional<Group> PartsWith(HloInstruction* root) const;

  absl::flat_hash_set<const HloInstruction*> scores_;
  std::vector<Refusal> refusals_;
};

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_CHAINS_H_
