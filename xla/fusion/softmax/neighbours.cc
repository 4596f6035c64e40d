#include "xla/fusion/softmax/neighbours.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_set.h"
#include "xla/passes/rewrite.h"

namespace xla {

bool OnlyMoves(const HloInstruction& hlo) {
  switch (hlo.opcode()) {
    case HloOpcode::kBroadcast:
    case HloOpcode::kReshape:
    case HloOpcode::kReverse:
    case HloOpcode::kSlice:
    case HloOpcode::kTranspose:
      return true;
    default:
      return false;
  }
}

bool IsPointwise(const HloInstruction& hlo) {
  return hlo.shape().is_array() && (hlo.IsElementwise() || OnlyMoves(hlo) ||
                                    hlo.opcode() == HloOpcode::kPad ||
                                    hlo.opcode() == HloOpcode::kConcatenate);
}

bool IsReduceBy(const HloInstruction& hlo, HloOpcode opcode) {
  return hlo.opcode() == HloOpcode::kReduce &&
         OnlyOperation(*hlo.to_apply()) == opcode;
}

std::vector<HloInstruction*> Downstream(
    absl::Span<HloInstruction* const> from,
    absl::FunctionRef<bool(const HloInstruction&)> passes) {
  constexpr size_t kMost = 512;
  std::vector<HloInstruction*> found(from.begin(), from.end());
  absl::flat_hash_set<const HloInstruction*> seen(from.begin(), from.end());
  for (size_t i = 0; i < found.size() && found.size() < kMost; ++i) {
    for (HloInstruction* user : found[i]->users()) {
      if (passes(*user) && seen.insert(user).second) found.push_back(user);
    }
  }
  return found;
}

std::vector<HloInstruction*> AfterMaximum(
    absl::Span<HloInstruction* const> from) {
  return Downstream(from, [](const HloInstruction& hlo) {
    return IsPointwise(hlo) || hlo.opcode() == HloOpcode::kReduce;
  });
}

std::vector<HloInstruction*> ReductionsOf(
    absl::Span<HloInstruction* const> region) {
  std::vector<HloInstruction*> found;
  for (const HloInstruction* member : region) {
    for (HloInstruction* user : member->users()) {
      if ((user->opcode() == HloOpcode::kDot ||
           user->opcode() == HloOpcode::kReduce) &&
          !absl::c_linear_search(found, user)) {
        found.push_back(user);
      }
    }
  }
  return found;
}

}  // namespace xla
