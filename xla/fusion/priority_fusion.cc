// Every instruction starts as a kernel of its own. Then the producer whose
// fusion saves the most time is merged into its readers, until none saves any.
// At first a producer is copied into each reader. What is left may then join
// its first reader, which writes it out for the others.
#include "xla/fusion/priority_fusion.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <queue>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_set.h"
#include "xla/base/status.h"
#include "xla/tiling/fusion_view.h"

namespace xla {
namespace {

// These bound the time that it takes to plan and to compile a kernel.
constexpr size_t kMaxMembers = 256;
constexpr size_t kMaxArguments = 64;
constexpr size_t kMaxCopies = 24;

// The array whose memory `hlo` is, or is part of.
const HloInstruction* StorageOf(const HloInstruction* hlo) {
  while (IsView(*hlo) || IsKernelResult(*hlo)) hlo = hlo->operand(0);
  return hlo;
}

class Fuser {
 public:
  Fuser(HloComputation& computation, GroupPlanner& planner)
      : computation_(computation), planner_(planner) {}

  absl::StatusOr<std::vector<Group>> Run() && {
    XLA_RETURN_IF_ERROR(MakeKernels());
    MergeGreedily(&Fuser::CopyIntoReaders);
    MergeGreedily(&Fuser::JoinFirstReader);
    std::vector<Group> groups;
    for (Kernel& kernel : kernels_) {
      if (kernel.is_alive) groups.push_back(std::move(kernel.group));
    }
    return groups;
  }

 private:
  // Kernels are numbered in an order in which they could run. Merging into a
  // reader keeps that so, and therefore never makes a cycle.
  using KernelId = int64_t;

  struct Kernel {
    Group group;
    double seconds = 0;
    bool is_alive = true;
  };

  // An array, or a variadic reduction's tuple.
  struct Value {
    KernelId producer = -1;
    absl::btree_set<KernelId> readers;
    // Users that need it in memory whatever is fused, such as a loop or an
    // update in place, each as the first kernel that can come after it.
    absl::btree_multiset<KernelId> pins;
  };

  struct Merge {
    double seconds_saved = 0;
    std::vector<std::pair<KernelId, Kernel>> readers;
    bool removes_producer = false;
  };
  using Strategy = Merge (Fuser::*)(KernelId);

  Value& ValueOf(const HloInstruction* hlo) { return values_[StorageOf(hlo)]; }

  absl::Status MakeKernels() {
    const std::vector<HloInstruction*> order = computation_.PostOrder();
    absl::flat_hash_set<const HloInstruction*> stored = {
        StorageOf(computation_.root())};
    for (const HloInstruction* hlo : order) {
      for (const HloInstruction* operand : PinnedOperands(*hlo)) {
        stored.insert(StorageOf(operand));
      }
    }
    for (HloInstruction* hlo : order) {
      const KernelId id = std::ssize(kernels_);
      for (const HloInstruction* operand : PinnedOperands(*hlo)) {
        ValueOf(operand).pins.insert(id);
      }
      if (!NeedsKernel(*hlo) ||
          (IsAlwaysFused(*hlo) && !stored.contains(hlo))) {
        continue;
      }
      Group group = Group::Gather({hlo}, {});
      const absl::StatusOr<ScheduleChoice>& plan = planner_.Plan(group);
      XLA_RETURN_IF_ERROR(ErrorAt(*hlo, plan.status()));
      kernels_.emplace_back();
      Install(id, {.group = std::move(group), .seconds = plan->cost.seconds});
    }
    ValueOf(computation_.root()).pins.insert(std::ssize(kernels_));
    return absl::OkStatus();
  }

  static absl::Span<HloInstruction* const> PinnedOperands(
      const HloInstruction& hlo) {
    if (UpdatesInPlace(hlo)) return hlo.operands().first(1);
    if (NeedsKernel(hlo) || IsView(hlo) || IsKernelResult(hlo)) return {};
    return hlo.operands();
  }

  void Uninstall(KernelId id) {
    for (const HloInstruction* input : kernels_[id].group.inputs) {
      ValueOf(input).readers.erase(id);
    }
  }

  void Install(KernelId id, Kernel kernel) {
    Uninstall(id);
    for (const HloInstruction* input : kernel.group.inputs) {
      ValueOf(input).readers.insert(id);
    }
    for (const HloInstruction* root : kernel.group.roots) {
      ValueOf(root).producer = id;
    }
    kernels_[id] = std::move(kernel);
  }

  absl::btree_set<KernelId> ReadersOf(const Group& group) {
    absl::btree_set<KernelId> readers;
    for (const HloInstruction* root : group.roots) {
      readers.insert(ValueOf(root).readers.begin(),
                     ValueOf(root).readers.end());
    }
    return readers;
  }

  std::optional<Kernel> Fuse(const Group& producer, const Group& reader,
                             std::vector<HloInstruction*> roots) {
    absl::flat_hash_set<const HloInstruction*> allowed(producer.members.begin(),
                                                       producer.members.end());
    allowed.insert(reader.members.begin(), reader.members.end());
    Group group = Group::Gather(std::move(roots), allowed);
    if (group.members.size() > kMaxMembers ||
        group.inputs.size() + group.roots.size() > kMaxArguments) {
      return std::nullopt;
    }
    // The target of an update may be a broadcast of what has been fused away.
    if (absl::c_any_of(group.inputs, [&](const HloInstruction* input) {
          const KernelId source = ValueOf(input).producer;
          return source >= 0 && !kernels_[source].is_alive;
        })) {
      return std::nullopt;
    }
    // A kernel that read what it updates would need a copy of the whole array.
    if (const HloInstruction* target = group.target();
        target &&
        absl::c_any_of(group.inputs, [&](const HloInstruction* input) {
          return StorageOf(input) == StorageOf(target);
        })) {
      return std::nullopt;
    }
    const absl::StatusOr<ScheduleChoice>& plan = planner_.Plan(group);
    if (!plan.ok()) return std::nullopt;
    return Kernel{.group = std::move(group), .seconds = plan->cost.seconds};
  }

  Merge CopyIntoReaders(KernelId id) {
    const Kernel& producer = kernels_[id];
    const Value& value = ValueOf(producer.group.roots[0]);
    if (value.readers.size() > kMaxCopies) return {};
    Merge all = {.seconds_saved = producer.seconds,
                 .readers = {},
                 .removes_producer = value.pins.empty()};
    Merge some;
    for (KernelId reader_id : absl::btree_set<KernelId>(value.readers)) {
      const Kernel& reader = kernels_[reader_id];
      const std::optional<Kernel> fused =
          Fuse(producer.group, reader.group, reader.group.roots);
      if (!fused) {
        all.removes_producer = false;
        continue;
      }
      const double saved = reader.seconds - fused->seconds;
      all.seconds_saved += saved;
      all.readers.emplace_back(reader_id, *fused);
      // A copy of an update would keep the array from before it alive.
      if (saved > 0 && !producer.group.target()) {
        some.seconds_saved += saved;
        some.readers.emplace_back(reader_id, *fused);
      }
    }
    return all.removes_producer && all.seconds_saved >= some.seconds_saved
               ? std::move(all)
               : std::move(some);
  }

  Merge JoinFirstReader(KernelId id) {
    const Kernel& producer = kernels_[id];
    const absl::btree_set<KernelId> readers = ReadersOf(producer.group);
    if (readers.empty()) return {};
    const KernelId first = *readers.begin();
    const Kernel& reader = kernels_[first];
    std::vector<HloInstruction*> roots = reader.group.roots;
    for (HloInstruction* root : producer.group.roots) {
      const Value& value = ValueOf(root);
      if (!value.pins.empty() && *value.pins.begin() <= first) return {};
      if (!value.pins.empty() ||
          value.readers.size() > value.readers.count(first)) {
        roots.push_back(root);
      }
    }
    if (roots.size() > 1 && absl::c_any_of(roots, [](const HloInstruction* r) {
          return r->shape().is_tuple() || UpdatesInPlace(*r);
        })) {
      return {};
    }
    std::optional<Kernel> fused =
        Fuse(producer.group, reader.group, std::move(roots));
    if (!fused) return {};
    return {.seconds_saved = producer.seconds + reader.seconds - fused->seconds,
            .readers = {{first, *std::move(fused)}},
            .removes_producer = true};
  }

  // A merge changes what its neighbours would save. They keep their place in
  // the queue, and are priced again only when they reach its front.
  void MergeGreedily(Strategy strategy) {
    std::priority_queue<std::pair<double, KernelId>> queue;
    std::vector<bool> is_queued(kernels_.size());
    auto enqueue = [&](KernelId id, double seconds_saved) {
      if (id < 0 || is_queued[id] || !kernels_[id].is_alive) return;
      is_queued[id] = true;
      queue.emplace(seconds_saved, id);
    };
    constexpr double kUnknown = std::numeric_limits<double>::infinity();
    for (KernelId id = 0; id < std::ssize(kernels_); ++id)
      enqueue(id, kUnknown);
    while (!queue.empty()) {
      const KernelId id = queue.top().second;
      queue.pop();
      is_queued[id] = false;
      Merge merge = (this->*strategy)(id);
      if (merge.seconds_saved <= 0 || merge.readers.empty()) continue;
      if (!queue.empty() && merge.seconds_saved < queue.top().first) {
        enqueue(id, merge.seconds_saved);
        continue;
      }
      if (merge.removes_producer) Remove(id);
      for (auto& [reader, fused] : merge.readers) {
        Install(reader, std::move(fused));
        enqueue(reader, 0);
        for (const HloInstruction* input : kernels_[reader].group.inputs) {
          enqueue(ValueOf(input).producer, 0);
        }
      }
    }
  }

  void Remove(KernelId id) {
    Uninstall(id);
    kernels_[id].is_alive = false;
    if (const HloInstruction* target = kernels_[id].group.target()) {
      auto& pins = ValueOf(target).pins;
      pins.erase(pins.find(id));
    }
  }

  HloComputation& computation_;
  GroupPlanner& planner_;
  std::vector<Kernel> kernels_;
  absl::node_hash_map<const HloInstruction*, Value> values_;
};

}  // namespace

absl::StatusOr<std::vector<Group>> ChooseGroups(HloComputation& computation,
                                                GroupPlanner& planner) {
  return Fuser(computation, planner).Run();
}

}  // namespace xla
