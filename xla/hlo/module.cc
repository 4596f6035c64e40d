#include "xla/hlo/module.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"

namespace xla {
namespace {

struct SplitName {
  std::string_view stem;
  uint64_t suffix;
};

// "add.12" is {"add", 12}. A suffix too long to count on from is no suffix.
SplitName Split(std::string_view name) {
  constexpr size_t kMaxDigits = 18;
  uint64_t suffix = 0;
  uint64_t scale = 1;
  for (size_t digits = 0; digits <= kMaxDigits && digits < name.size();
       ++digits) {
    const size_t place = name.size() - 1 - digits;
    if (name[place] == '.' && digits > 0)
      return {name.substr(0, place), suffix};
    if (!absl::ascii_isdigit(name[place])) break;
    suffix += scale * (name[place] - '0');
    scale *= 10;
  }
  return {name, 0};
}

std::vector<HloComputation*> DirectCallees(const HloComputation& computation) {
  std::vector<HloComputation*> callees;
  for (const HloInstruction* instruction : computation.instructions()) {
    absl::c_copy(instruction->called_computations(),
                 std::back_inserter(callees));
  }
  return callees;
}

}  // namespace

std::vector<HloComputation*> CalleesFirst(
    const std::vector<HloComputation*>& roots) {
  struct Frame {
    HloComputation* computation;
    std::vector<HloComputation*> callees;
    size_t next = 0;
  };
  std::vector<HloComputation*> order;
  absl::flat_hash_set<const HloComputation*> seen;
  std::vector<Frame> stack = {{nullptr, roots}};
  while (true) {
    Frame& top = stack.back();
    if (top.next < top.callees.size()) {
      HloComputation* callee = top.callees[top.next++];
      if (seen.insert(callee).second)
        stack.push_back({callee, DirectCallees(*callee)});
      continue;
    }
    if (top.computation == nullptr) return order;
    order.push_back(top.computation);
    stack.pop_back();
  }
}

std::unique_ptr<HloModule> HloModule::Clone() const {
  auto clone = std::make_unique<HloModule>(name());
  clone->header_ = header_;
  clone->has_elided_constants_ = has_elided_constants_;
  const std::vector<HloComputation*> originals = PostOrder();
  const std::vector<HloComputation*> clones =
      clone->CloneAll(originals, /*keep_names=*/true);
  clone->entry_ = clones[absl::c_find(originals, entry_) - originals.begin()];
  clone->next_suffix_ = next_suffix_;
  return clone;
}

ProgramShape HloModule::entry_computation_layout() const {
  if (header_.entry_computation_layout)
    return *header_.entry_computation_layout;
  ProgramShape layout = {{}, entry_->root()->shape()};
  for (const HloInstruction* parameter : entry_->parameters())
    layout.parameters.push_back(parameter->shape());
  return layout;
}

std::vector<HloComputation*> HloModule::computations() const {
  std::vector<HloComputation*> all;
  all.reserve(computations_.size());
  for (const auto& computation : computations_)
    all.push_back(computation.get());
  return all;
}

std::vector<HloComputation*> HloModule::PostOrder() const {
  return CalleesFirst(computations());
}

HloComputation* HloModule::AddComputation(std::string_view base_name) {
  return AddNamedComputation(UniqueName(base_name));
}

HloComputation* HloModule::AddNamedComputation(std::string name) {
  ReserveName(name);
  return computations_.emplace_back(new HloComputation(this, std::move(name)))
      .get();
}

HloComputation* HloModule::CloneComputation(const HloComputation& original) {
  std::vector<HloComputation*> originals;
  if (original.parent() != this) {
    originals = CalleesFirst(DirectCallees(original));
    has_elided_constants_ |= original.parent()->has_elided_constants_;
  }
  originals.push_back(original.root()->parent());
  return CloneAll(originals, /*keep_names=*/false).back();
}

std::vector<HloComputation*> HloModule::CloneAll(
    const std::vector<HloComputation*>& originals, bool keep_names) {
  std::vector<HloComputation*> clones;
  absl::flat_hash_map<const HloComputation*, HloComputation*> clone_of;
  for (const HloComputation* original : originals) {
    HloComputation* clone = keep_names ? AddNamedComputation(original->name())
                                       : AddComputation(original->name());
    std::vector<HloInstruction*> by_slot(original->slots_.size());
    const auto mapped = [&](absl::Span<HloInstruction* const> instructions) {
      std::vector<HloInstruction*> result;
      for (const HloInstruction* instruction : instructions)
        result.push_back(by_slot[instruction->slot_]);
      return result;
    };
    for (const HloInstruction* instruction : original->PostOrder()) {
      HloInstruction* copy =
          clone->AddClone(*instruction, mapped(instruction->operands()));
      by_slot[instruction->slot_] = copy;
      if (keep_names) copy->name_ = instruction->name_;
      for (HloInstruction* before : mapped(instruction->control_predecessors()))
        copy->AddControlPredecessor(before);
      const std::vector<HloComputation*> callees =
          instruction->called_computations();
      for (int64_t i = 0; i < std::ssize(callees); ++i) {
        const auto found = clone_of.find(callees[i]);
        if (found != clone_of.end())
          copy->set_called_computation(i, found->second);
      }
    }
    clone->set_parameters(mapped(original->parameters()));
    clone->set_root(by_slot[original->root()->slot_]);
    clone->set_execution_thread(original->execution_thread());
    clone_of[original] = clone;
    clones.push_back(clone);
  }
  return clones;
}

bool HloModule::RemoveUnusedComputations() {
  const std::vector<HloComputation*> reached = CalleesFirst({entry_});
  const absl::flat_hash_set<const HloComputation*> used(reached.begin(),
                                                        reached.end());
  return std::erase_if(computations_, [&](const auto& computation) {
           return !used.contains(computation.get());
         }) > 0;
}

std::string HloModule::UniqueName(std::string_view base) {
  return absl::StrCat(Split(base).stem, ".", next_suffix_++);
}

void HloModule::ReserveName(std::string_view name) {
  next_suffix_ = std::max(next_suffix_, Split(name).suffix + 1);
}

}  // namespace xla
