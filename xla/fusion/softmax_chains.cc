#include "xla/fusion/softmax_chains.h"

#include <cstdint>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "xla/base/status.h"
#include "xla/fusion/softmax/neighbours.h"
#include "xla/passes/rewrite.h"
#include "xla/tiling/softmax_weight.h"

namespace xla {
namespace {

using Set = absl::flat_hash_set<const HloInstruction*>;

constexpr size_t kMostMembers = 192;
constexpr int kDeepestMask = 6;
constexpr int64_t kLargeScoreBytes = int64_t{1} << 28;
constexpr double kMostSlowdown = 2;

// Arithmetic on broadcasts alone, such as a mask, is larger than its inputs.
bool IsMadeOfBroadcasts(const HloInstruction& hlo, int depth = 0) {
  if (hlo.opcode() == HloOpcode::kIota) return true;
  if (hlo.opcode() == HloOpcode::kBroadcast) return depth > 0;
  return hlo.IsElementwise() && depth < kDeepestMask &&
         absl::c_all_of(
             hlo.operands(),
             [&](const HloInstruction* operand) {
               return IsMadeOfBroadcasts(*operand, depth + 1);
             });
}

// The shift of a weight that the online softmax has made.
bool IsRunningMaximum(const HloInstruction& hlo) {
  return hlo.opcode() == HloOpcode::kClamp &&
         IsReduceBy(*hlo.operand(1), HloOpcode::kMaximum);
}

// What `root` needs of `scores`, with its masks and its running maximum.
Set Beneath(const HloInstruction* root, const Set& scores) {
  Set found;
  for (std::vector<const HloInstruction*> left = {root}; !left.empty();) {
    const HloInstruction* hlo = left.back();
    left.pop_back();
    if (!found.insert(hlo).second) continue;
    const bool is_outside = IsDot(hlo) && hlo != root;
    for (const HloInstruction* operand : hlo->operands()) {
      if (IsRunningMaximum(*operand)) {
        found.insert({operand, operand->operand(1)});
      } else if (scores.contains(operand) ||
                 (!is_outside &&
                  (IsAlwaysFused(*operand) || IsMadeOfBroadcasts(*operand)))) {
        left.push_back(operand);
      }
    }
  }
  return found;
}

// The exponentials that come from one product, and all of about their size that
// lies around them.
struct Chain {
  void Add(HloInstruction* exp) {
    exponentials.push_back(exp);
    const int64_t count = exp->shape().element_count();
    auto is_alike = [&](const HloInstruction& hlo) {
      return (IsPointwise(hlo) || IsDot(&hlo)) &&
             2 * hlo.shape().element_count() > count &&
             hlo.shape().element_count() < 2 * count;
    };
    Arrays left = Downstream({exp}, [&](const HloInstruction& hlo) {
      return !IsDot(&hlo) && is_alike(hlo);
    });
    for (HloInstruction* sink : ReductionsOf(left)) {
      if (!absl::c_linear_search(sinks, sink)) sinks.push_back(sink);
    }
    while (!left.empty() && scores.size() < kMostMembers) {
      HloInstruction* hlo = left.back();
      left.pop_back();
      if (absl::c_linear_search(scores, hlo)) continue;
      scores.push_back(hlo);
      if (IsDot(hlo)) {
        products.push_back(hlo);
        continue;
      }
      for (HloInstruction* operand : hlo->operands()) {
        if (is_alike(*operand) && !IsMadeOfBroadcasts(*operand, /*depth=*/1)) {
          left.push_back(operand);
        }
      }
    }
  }

  bool IsSoftmaxBeforeProduct() const {
    return absl::c_any_of(sinks, IsDot) && !absl::c_all_of(sinks, IsDot) &&
           (!products.empty() || IsSoftmaxWeight(*exponentials[0]));
  }

  Arrays exponentials;
  Arrays scores;    // From the first products to the operands of the sinks.
  Arrays products;  // Those among them.
  Arrays sinks;
};

std::vector<Chain> FindChains(HloComputation& computation) {
  std::vector<Chain> chains;
  absl::flat_hash_map<const HloInstruction*, size_t> by_product;
  for (HloInstruction* hlo : computation.PostOrder()) {
    if (hlo->opcode() != HloOpcode::kExp) continue;
    Chain alone;
    alone.Add(hlo);
    if (alone.sinks.empty()) continue;
    size_t number = chains.size();
    for (const HloInstruction* product : alone.products) {
      if (const auto known = by_product.find(product);
          known != by_product.end()) {
        number = known->second;
      }
    }
    for (const HloInstruction* product : alone.products) {
      by_product.emplace(product, number);
    }
    if (number == chains.size()) {
      chains.push_back(std::move(alone));
    } else {
      chains[number].Add(hlo);
    }
  }
  std::erase_if(chains, [](const Chain& chain) {
    return !chain.IsSoftmaxBeforeProduct();
  });
  return chains;
}

// The error says why the chain is better left apart. Apart, the softmax reads
// the scores and writes the weights at least once.
absl::Status Judge(const Chain& chain, GroupPlanner& planner) {
  const Set scores(chain.scores.begin(), chain.scores.end());
  double fused = 0, apart = 0;
  auto add = [&](double& seconds, HloInstruction* root,
                 const Set& allowed) -> absl::Status {
    const auto& plan = planner.Plan(Group::Gather({root}, allowed));
    XLA_RETURN_IF_ERROR(plan.status());
    seconds += plan->cost.seconds;
    return absl::OkStatus();
  };
  XLA_RETURN_IF_ERROR(add(apart, chain.exponentials[0], {}));
  for (HloInstruction* product : chain.products) {
    XLA_RETURN_IF_ERROR(add(apart, product, {}));
  }
  for (HloInstruction* sink : chain.sinks) {
    if (!IsDot(sink)) continue;
    XLA_RETURN_IF_ERROR(add(apart, sink, {}));
    XLA_RETURN_IF_ERROR(add(fused, sink, Beneath(sink, scores)));
  }
  // Memory that grows with the square of the length is worth some time.
  const bool is_large =
      chain.exponentials[0]->shape().byte_size() > kLargeScoreBytes;
  if (fused <= apart * (is_large ? kMostSlowdown : 1)) return absl::OkStatus();
  return Unimplemented(absl::StrFormat(
      "the cost model gives %.1f us for recomputing the scores in tiles, and "
      "%.1f us for storing them",
      fused * 1e6, apart * 1e6));
}

}  // namespace

SoftmaxChains::SoftmaxChains(HloComputation& computation,
                             GroupPlanner& planner) {
  for (Chain& chain : FindChains(computation)) {
    if (const absl::Status verdict = Judge(chain, planner); verdict.ok()) {
      scores_.insert(chain.scores.begin(), chain.scores.end());
    } else {
      refusals_.push_back({chain.exponentials[0], std::move(chain.scores),
                           std::string(verdict.message())});
    }
  }
}

bool SoftmaxChains::Contains(const HloInstruction& hlo) const {
  if (scores_.contains(&hlo)) return true;
  return (IsDot(&hlo) || hlo.opcode() == HloOpcode::kReduce) &&
         absl::c_any_of(hlo.operands(), [&](const HloInstruction* operand) {
           return scores_.contains(operand);
         });
}

// The partial results of split rows, which nothing needs before their barrier.
std::optional<Group> SoftmaxChains::PartsWith(HloInstruction* root) const {
  if (!Contains(*root)) return std::nullopt;
  const auto users = root->users();
  const auto* tuple = absl::c_find_if(users, [](const auto* user) {
    return user->opcode() == HloOpcode::kTuple && user->user_count() == 1 &&
           user->users()[0]->opcode() == HloOpcode::kOptimizationBarrier;
  });
  if (tuple == users.end()) return std::nullopt;
  Arrays roots((*tuple)->operands().begin(), (*tuple)->operands().end());
  absl::c_stable_partition(roots, IsDot);
  Set allowed;
  for (const HloInstruction* part : roots) {
    if (!NeedsKernel(*part) || !Contains(*part) ||
        absl::c_count(roots, part) > 1)
      return std::nullopt;
    allowed.merge(Beneath(part, scores_));
  }
  Group group = Group::Gather(roots, allowed);
  for (const HloInstruction* user :
       Downstream(roots, [&](const auto& hlo) { return &hlo != *tuple; })) {
    if (!absl::c_linear_search(group.members, user)) return std::nullopt;
  }
  return group;
}

Group SoftmaxChains::FirstGroup(HloInstruction* root) const {
  if (std::optional<Group> parts = PartsWith(root)) return *std::move(parts);
  if (Contains(*root)) return Group::Gather({root}, Beneath(root, scores_));

  // The multiply that normalizes a product takes the row's other sums with it.
  if (root->opcode() == HloOpcode::kMultiply && IsDot(root->operand(0)) &&
      root->operand(0)->user_count() == 1 && Contains(*root->operand(0))) {
    Set allowed = Beneath(root->operand(0), scores_);
    Arrays maxima;
    for (HloInstruction* member :
         Group::Gather({root->operand(0)}, allowed).members) {
      if (IsRunningMaximum(*member)) maxima.push_back(member->operand(1));
    }
    for (const HloInstruction* hlo :
         Downstream(maxima, [](const HloInstruction& hlo) {
           return IsPointwise(hlo) || IsReduceBy(hlo, HloOpcode::kAdd);
         })) {
      allowed.insert(hlo);
    }
    return Group::Gather({root}, allowed);
  }
  return Group::Gather({root}, {});
}

void SoftmaxChains::Report(absl::Span<const Group> groups,
                           const CompileOptions& options) const {
  if (refusals_.empty()) return;
  Set stored;
  for (const Group& group : groups)
    stored.insert(group.roots.begin(), group.roots.end());
  for (const auto& [exp, scores, reason] : refusals_) {
    if (absl::c_any_of(scores,
                       [&](auto* hlo) { return stored.contains(hlo); })) {
      options.Note(RemarkKind::kNotFused, *exp,
                   absl::StrCat("This softmax is not fused with its products: ",
                                reason, "."));
    }
  }
}

}  // namespace xla
