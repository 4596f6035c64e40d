#include "xla/gpu/copy_insertion.h"

#include <cstdint>
#include <limits>
#include <map>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "xla/gpu/dataflow.h"
#include "xla/hlo/builder.h"
#include "xla/passes/passes.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

HloInstruction* CopyOf(HloInstruction* source) {
  HloInstruction* copy = MakeCopy(source);
  copy->CopyOriginFrom(*source);
  return copy;
}

// Copies the leaves of an operand that `instruction` must not overwrite.
// `reads_left` counts the reads of each value from this instruction on.
void ProtectOperands(const Dataflow& dataflow, HloInstruction* instruction,
                     const std::vector<int>& reads_left) {
  absl::flat_hash_map<ValueId, int> reads_by_copies;
  std::map<int, std::vector<HloInstruction*>> leaves_of_operand;
  for (const Overwrite& overwrite : dataflow.OverwrittenBy(instruction)) {
    const bool is_writable = !dataflow.IsGiven(overwrite.value) ||
                             dataflow.value(overwrite.value).is_replaced;
    int& copies = reads_by_copies[overwrite.value];
    if (is_writable && reads_left[overwrite.value] - copies == 1) continue;
    std::vector<HloInstruction*>& leaves = leaves_of_operand[overwrite.operand];
    if (leaves.empty()) {
      leaves = SplitIntoLeaves(instruction->operand(overwrite.operand));
    }
    leaves[overwrite.leaf] = CopyOf(leaves[overwrite.leaf]);
    ++copies;
  }
  for (const auto& [index, leaves] : leaves_of_operand) {
    instruction->ReplaceOperand(
        index, JoinLeaves(instruction->parent(),
                          instruction->operand(index)->shape(), leaves));
  }
}

void CopyBeforeOverwrites(const Dataflow& dataflow, HloComputation& computation,
                          std::vector<int>& reads_left) {
  const std::vector<HloInstruction*> old_order = computation.instructions();
  for (const HloInstruction* instruction : old_order) {
    for (const ValueId id : dataflow.ReadBy(instruction)) ++reads_left[id];
  }
  for (const ValueId id : dataflow.ValuesOf(computation.root())) {
    ++reads_left[id];
  }

  std::vector<int64_t> added_counts;
  for (HloInstruction* instruction : old_order) {
    const int64_t count = computation.instruction_count();
    const Dataflow::Values reads = dataflow.ReadBy(instruction);
    ProtectOperands(dataflow, instruction, reads_left);
    for (const ValueId id : reads) --reads_left[id];
    added_counts.push_back(computation.instruction_count() - count);
  }

  // New instructions were appended. Each goes just before its user.
  const std::vector<HloInstruction*> all = computation.instructions();
  auto added = all.begin() + std::ssize(old_order);
  std::vector<HloInstruction*> order;
  for (size_t i = 0; i < old_order.size(); ++i) {
    order.insert(order.end(), added, added + added_counts[i]);
    added += added_counts[i];
    order.push_back(old_order[i]);
  }
  computation.SetInstructionOrder(order);
}

// The deliveries that cannot be computed straight into their buffers.
std::vector<Delivery> IndirectDeliveries(const Dataflow& dataflow,
                                         const Dataflow::Scope& scope) {
  // Of each chain, by its head.
  absl::flat_hash_map<ValueId, int> first_write;
  absl::flat_hash_map<ValueId, int> last_read;
  int position = 0;
  for (const HloInstruction* instruction : scope.computation->instructions()) {
    ++position;
    for (const ValueId id : dataflow.ReadBy(instruction)) {
      last_read[dataflow.value(id).head] = position;
    }
    for (const ValueId id : dataflow.DefinedBy(instruction)) {
      first_write.try_emplace(dataflow.value(id).head, position);
    }
  }
  for (const Delivery& delivery : scope.deliveries) {
    last_read[dataflow.value(delivery.value).head] =
        std::numeric_limits<int>::max();
  }

  std::vector<Delivery> indirect;
  absl::flat_hash_set<ValueId> placed;
  for (const Delivery& delivery : scope.deliveries) {
    const ValueId head = dataflow.value(delivery.value).head;
    if (head == delivery.replaces) continue;
    const bool buffer_is_free =
        !delivery.replaces ||
        last_read[*delivery.replaces] < first_write.at(head);
    if (dataflow.IsGiven(head) || !buffer_is_free ||
        !placed.insert(head).second) {
      indirect.push_back(delivery);
    }
  }
  return indirect;
}

// The copies at the end of a computation happen as if at once: one may read the
// buffer that another writes, as when a loop swaps two arrays.
void CopyToDestinations(const Dataflow& dataflow,
                        const Dataflow::Scope& scope) {
  const std::vector<Delivery> moves = IndirectDeliveries(dataflow, scope);
  if (moves.empty()) return;
  const int count = static_cast<int>(moves.size());
  absl::flat_hash_map<ValueId, int> move_into;
  for (int i = 0; i < count; ++i) {
    if (const auto parameter = moves[i].replaces) move_into[*parameter] = i;
  }
  // Move i must run before move `blocked[i]`, which overwrites its source.
  std::vector<int> blocked(count, -1);
  std::vector<int> blockers(count);
  for (int i = 0; i < count; ++i) {
    const auto found = move_into.find(dataflow.value(moves[i].value).head);
    if (found == move_into.end()) continue;
    blocked[i] = found->second;
    ++blockers[found->second];
  }

  HloComputation* computation = scope.computation;
  std::vector<HloInstruction*> leaves = SplitIntoLeaves(computation->root());
  std::vector<bool> done(count);
  const auto copy = [&](int i) {
    leaves[moves[i].leaf] = CopyOf(leaves[moves[i].leaf]);
    if (blocked[i] >= 0) --blockers[blocked[i]];
    return std::exchange(blocked[i], -1);
  };
  const auto run_from = [&](int i) {
    for (; i >= 0 && !done[i] && blockers[i] == 0; i = copy(i)) done[i] = true;
  };
  for (int i = 0; i < count; ++i) run_from(i);
  // Only cycles are left. Setting one source aside opens each.
  for (int i = 0; i < count; ++i) {
    if (done[i]) continue;
    run_from(copy(i));
    run_from(i);
  }
  computation->set_root(
      JoinLeaves(computation, computation->root()->shape(), leaves));
}

}  // namespace

bool InsertCopies(HloModule& module) {
  const int64_t first_id = module.instruction_id_bound();
  FlattenCallGraph(module);
  {
    const Dataflow dataflow(module);
    std::vector<int> reads_left(dataflow.value_count());
    for (const Dataflow::Scope& scope : dataflow.scopes()) {
      scope.computation->SetInstructionOrder(scope.computation->PostOrder());
      CopyBeforeOverwrites(dataflow, *scope.computation, reads_left);
    }
  }
  const Dataflow dataflow(module);
  for (const Dataflow::Scope& scope : dataflow.scopes()) {
    CopyToDestinations(dataflow, scope);
    RemoveDeadInstructions(*scope.computation);
  }
  return module.instruction_id_bound() != first_id;
}

}  // namespace xla
