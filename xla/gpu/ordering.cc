#include "xla/gpu/ordering.h"

#include <algorithm>
#include <cstdint>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "xla/gpu/dataflow.h"
#include "xla/passes/passes.h"

namespace xla {
namespace {

std::vector<HloInstruction*> DepthFirstOrder(const HloComputation& scope) {
  std::vector<HloInstruction*> starts = scope.instructions();
  starts.insert(starts.begin(), scope.root());
  return OperandsFirst(starts);
}

enum class Strategy : uint8_t {
  kDepthFirst,  // But run at once whatever frees as much as it takes.
  kGreedy,      // Always run what frees the most.
};

struct Order {
  std::vector<HloInstruction*> instructions;
  int64_t peak_bytes = 0;
};

// A list scheduler. Steps are numbered in depth-first order.
class Orderer {
 public:
  Orderer(const Dataflow& dataflow, const Dataflow::Scope& scope);

  Order Run(Strategy strategy) &&;

 private:
  // Lowest first: whether the step would force a copy, a cost, the step.
  using Priority = std::tuple<bool, int64_t, int>;

  struct Step {
    HloInstruction* instruction = nullptr;
    std::vector<int> successors;
    Dataflow::Values reads;  // Without repeats.
    Dataflow::Values holds;  // Those whose overwriting waits for this step.
    int missing_predecessors = 0;
    int64_t takes = 0;         // Temporary bytes.
    int64_t frees = 0;         // If it ran now.
    int64_t copied_bytes = 0;  // If it ran now.
    bool done = false;
    Priority priority = {false, 0, -1};
  };

  struct Array {
    int64_t temp_bytes = 0;
    std::vector<int> readers;
    int unfinished_readers = 0;
    std::vector<int> writers;  // Of another value, to the same memory.
    int holders = 0;
  };

  void AddEdges(int step);
  void AddArrays(int step, const absl::flat_hash_set<ValueId>& results);
  void AddDeliveries(const Dataflow::Scope& scope);
  void Finish(int step);
  void CreditLastReader(const Array& array);
  void Requeue(int step);

  const Dataflow* dataflow_;
  Strategy strategy_ = Strategy::kDepthFirst;
  std::vector<Step> steps_;
  absl::flat_hash_map<const HloInstruction*, int> step_of_;
  absl::flat_hash_map<ValueId, Array> arrays_;
  std::set<Priority> ready_;
};

Orderer::Orderer(const Dataflow& dataflow, const Dataflow::Scope& scope)
    : dataflow_(&dataflow) {
  for (HloInstruction* instruction : DepthFirstOrder(*scope.computation)) {
    step_of_[instruction] = static_cast<int>(steps_.size());
    steps_.emplace_back().instruction = instruction;
  }
  const Dataflow::Values& root = dataflow.ValuesOf(scope.computation->root());
  const absl::flat_hash_set<ValueId> results(root.begin(), root.end());
  for (int step = 0; step < std::ssize(steps_); ++step) {
    AddEdges(step);
    AddArrays(step, results);
  }
  AddDeliveries(scope);
  for (const Step& step : steps_) {
    for (const ValueId id : dataflow.DefinedBy(step.instruction)) {
      const Array& array = arrays_.at(id);
      if (array.readers.size() == 1) {
        steps_[array.readers[0]].frees += array.temp_bytes;
      } else if (array.readers.empty()) {
        steps_[step_of_.at(step.instruction)].frees += array.temp_bytes;
      }
      if (array.holders == 0) continue;
      for (const int writer : array.writers) {
        steps_[writer].copied_bytes += dataflow.value(id).bytes;
      }
    }
  }
}

void Orderer::AddEdges(int step) {
  const HloInstruction* instruction = steps_[step].instruction;
  for (const auto predecessors :
       {instruction->operands(), instruction->control_predecessors()}) {
    for (const HloInstruction* predecessor : predecessors) {
      steps_[step_of_.at(predecessor)].successors.push_back(step);
      ++steps_[step].missing_predecessors;
    }
  }
}

void Orderer::AddArrays(int step, const absl::flat_hash_set<ValueId>& results) {
  Step& self = steps_[step];
  for (const ValueId id : dataflow_->DefinedBy(self.instruction)) {
    const bool is_temp = !dataflow_->IsGiven(id) && !results.contains(id);
    const int64_t bytes = is_temp ? dataflow_->value(id).bytes : 0;
    arrays_[id].temp_bytes = bytes;
    self.takes += bytes;
  }
  for (const Overwrite& overwrite :
       dataflow_->OverwrittenBy(self.instruction)) {
    arrays_.at(overwrite.value).writers.push_back(step);
  }
  for (const ValueId id : dataflow_->ReadBy(self.instruction)) {
    Array& array = arrays_.at(id);
    if (!array.readers.empty() && array.readers.back() == step) continue;
    array.readers.push_back(step);
    ++array.unfinished_readers;
    self.reads.push_back(id);
    if (!array.writers.empty() && array.writers.back() == step) continue;
    ++array.holders;
    self.holds.push_back(id);
  }
}

// A result can be written straight over the parameter that it replaces, once
// all others have read that.
void Orderer::AddDeliveries(const Dataflow::Scope& scope) {
  for (const Delivery& delivery : scope.deliveries) {
    const ValueId head = dataflow_->value(delivery.value).head;
    if (!delivery.replaces || dataflow_->IsGiven(head)) continue;
    const int writer = step_of_.at(dataflow_->value(head).definition);
    Array& array = arrays_.at(*delivery.replaces);
    if (absl::c_linear_search(array.writers, writer)) continue;
    array.writers.push_back(writer);
    Dataflow::Values& holds = steps_[writer].holds;
    if (const auto own = absl::c_find(holds, *delivery.replaces);
        own != holds.end()) {
      holds.erase(own);
      --array.holders;
    }
  }
}

void Orderer::Requeue(int step) {
  Step& self = steps_[step];
  if (self.done || self.missing_predecessors > 0) return;
  ready_.erase(self.priority);
  const int64_t growth = self.takes - self.frees;
  if (self.copied_bytes > 0) {
    self.priority = {true, self.copied_bytes, step};
  } else if (strategy_ == Strategy::kGreedy) {
    self.priority = {false, growth, step};
  } else {
    self.priority = {false, growth > 0, step};
  }
  ready_.insert(self.priority);
}

void Orderer::CreditLastReader(const Array& array) {
  const int last = *absl::c_find_if(
      array.readers, [&](int reader) { return !steps_[reader].done; });
  steps_[last].frees += array.temp_bytes;
  Requeue(last);
}

void Orderer::Finish(int step) {
  Step& self = steps_[step];
  self.done = true;
  for (const ValueId id : self.reads) {
    Array& array = arrays_.at(id);
    if (--array.unfinished_readers == 1) CreditLastReader(array);
  }
  for (const ValueId id : self.holds) {
    Array& array = arrays_.at(id);
    if (--array.holders > 0) continue;
    for (const int writer : array.writers) {
      steps_[writer].copied_bytes -= dataflow_->value(id).bytes;
      Requeue(writer);
    }
  }
  for (const int successor : self.successors) {
    --steps_[successor].missing_predecessors;
    Requeue(successor);
  }
}

Order Orderer::Run(Strategy strategy) && {
  strategy_ = strategy;
  for (int step = 0; step < std::ssize(steps_); ++step) Requeue(step);
  Order order;
  int64_t live_bytes = 0;
  while (!ready_.empty()) {
    const int step = std::get<int>(ready_.extract(ready_.begin()).value());
    order.instructions.push_back(steps_[step].instruction);
    live_bytes += steps_[step].takes;
    order.peak_bytes = std::max(order.peak_bytes, live_bytes);
    live_bytes -= steps_[step].frees;
    Finish(step);
  }
  return order;
}

}  // namespace

std::vector<HloInstruction*> OperandsFirst(
    absl::Span<HloInstruction* const> starts) {
  std::vector<HloInstruction*> order;
  absl::flat_hash_set<const HloInstruction*> seen;
  std::vector<std::pair<HloInstruction*, int64_t>> stack;
  for (HloInstruction* start : starts) {
    if (seen.insert(start).second) stack.emplace_back(start, 0);
    while (!stack.empty()) {
      HloInstruction* top = stack.back().first;
      const int64_t next = stack.back().second++;
      if (next == top->operand_count()) {
        order.push_back(top);
        stack.pop_back();
      } else if (seen.insert(top->operand(next)).second) {
        stack.emplace_back(top->operand(next), 0);
      }
    }
  }
  return order;
}

void OrderInstructions(HloModule& module) {
  FlattenCallGraph(module);
  EliminateDeadCode(module);
  // A schedule lists every computation, fused ones too, in a runnable order.
  for (HloComputation* computation : module.computations()) {
    computation->SetInstructionOrder(computation->PostOrder());
  }
  const Dataflow dataflow(module);
  for (const Dataflow::Scope& scope : dataflow.scopes()) {
    Orderer orderer(dataflow, scope);
    const Order greedy = Orderer(orderer).Run(Strategy::kGreedy);
    const Order deep = std::move(orderer).Run(Strategy::kDepthFirst);
    scope.computation->SetInstructionOrder(greedy.peak_bytes < deep.peak_bytes
                                               ? greedy.instructions
                                               : deep.instructions);
  }
  module.set_is_scheduled(true);
}

}  // namespace xla
