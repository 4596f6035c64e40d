#include <cstddef>

#include "absl/container/flat_hash_set.h"
#include "xla/hlo/structure.h"
#include "xla/passes/passes.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

// Keeps its hash, which for a large constant is dear.
struct Entry {
  bool operator==(const Entry& other) const {
    return hash == other.hash && Identical(*instruction, *other.instruction);
  }
  template <typename State>
  friend State AbslHashValue(State state, const Entry& entry) {
    return State::combine(std::move(state), entry.hash);
  }

  HloInstruction* instruction;
  size_t hash;
};

bool CanMerge(const HloInstruction& instruction) {
  return instruction.opcode() != HloOpcode::kParameter &&
         !instruction.is_elided_constant() &&
         !instruction.HasControlDependencies() && !instruction.HasSideEffect();
}

}  // namespace

bool EliminateCommonSubexpressions(HloModule& module) {
  bool changed = false;
  for (HloComputation* computation : module.PostOrder()) {
    absl::flat_hash_set<Entry> seen;
    std::vector<HloInstruction*> merged;
    for (HloInstruction* instruction : computation->PostOrder()) {
      if (!CanMerge(*instruction)) continue;
      const auto [first, is_new] =
          seen.insert({instruction, StructuralHash(*instruction)});
      if (is_new) continue;
      instruction->ReplaceAllUsesWith(first->instruction);
      merged.push_back(instruction);
    }
    // Last first, which is the cheap end of each list of users.
    for (auto it = merged.rbegin(); it != merged.rend(); ++it) {
      computation->RemoveInstruction(*it);
    }
    changed |= !merged.empty();
  }
  return changed;
}

}  // namespace xla
