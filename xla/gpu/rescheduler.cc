#include "xla/gpu/rescheduler.h"

#include <cmath>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/hlo/structure.h"
#include "xla/tiling/overwrite.h"
#include "xla/tiling/tiled_hlo.h"

namespace xla {
namespace {

constexpr int kAsItIs = -1;

// Products on the matrix unit and scans may bring tensor maps, scratch memory
// or an order of blocks.
bool IsPlain(const TiledRegion& region) {
  return absl::c_all_of(region.instructions, [](const auto* tile) {
    using enum TiledHloInstruction::Kind;
    return tile->kind != kStage && tile->kind != kDot && tile->kind != kScan &&
           (!tile->body || IsPlain(*tile->body));
  });
}

}  // namespace

const Rescheduler::Fit* Rescheduler::Keep(
    const HloInstruction& fusion, absl::Span<const SharedBuffer> shared) {
  return Find(fusion, shared, kAsItIs);
}

const Rescheduler::Fit* Rescheduler::Choose(
    const HloInstruction& fusion, absl::Span<const SharedBuffer> shared,
    int warps) {
  return Find(fusion, shared, warps);
}

const SymbolicTiledHloComputation* Rescheduler::GraphOf(
    const HloInstruction& fusion) {
  const auto& graph = KernelOf(fusion).graph;
  return graph ? &*graph : nullptr;
}

Rescheduler::Kernel& Rescheduler::KernelOf(const HloInstruction& fusion) {
  Kernel*& kernel = kernel_of_[&fusion];
  if (kernel) return *kernel;
  const HloComputation& body = *fusion.fused_computation();
  const auto [entry, is_new] = kernels_.try_emplace(Fingerprint(body));
  kernel = &entry->second;
  if (is_new) {
    auto graph = SymbolicTiledHloComputation::Analyze(FusionView::Of(body));
    if (graph.ok()) kernel->graph = *std::move(graph);
  }
  return *kernel;
}

const Rescheduler::Fit* Rescheduler::Find(const HloInstruction& fusion,
                                          absl::Span<const SharedBuffer> shared,
                                          int warps) {
  Kernel& kernel = KernelOf(fusion);
  if (!kernel.graph) return nullptr;
  const SymbolicTiledHloComputation& graph = *kernel.graph;
  std::vector<int> pairs;
  for (const auto [output, operand] : shared) {
    pairs.insert(pairs.end(), {output, operand});
  }
  const auto [entry, is_new] =
      kernel.fits.try_emplace({fusion.backend_config(), pairs, warps});
  std::optional<Fit>& best = entry->second;
  if (!is_new) return best ? &*best : nullptr;

  std::vector<Schedule> schedules;
  if (warps != kAsItIs) schedules = ProposeSchedules(graph, device_);
  if (auto own = Schedule::Parse(fusion.backend_config()); own.ok()) {
    schedules.push_back(*std::move(own));
  }
  for (Schedule& schedule : schedules) {
    if (warps > 0) schedule.warps = warps;
    const auto tiled = TiledHloComputation::Bind(graph, schedule, device_);
    if (!tiled.ok() || !absl::c_all_of(shared, [&](SharedBuffer buffer) {
          return MayOverwrite(*tiled, buffer.operand, buffer.output);
        })) {
      continue;
    }
    const Cost cost = EstimateCost(*tiled);
    if (std::isfinite(cost.seconds) &&
        (!best || cost.seconds < best->cost.seconds)) {
      best = {schedule, cost, tiled->blocks(), IsPlain(tiled->body())};
    }
  }
  return best ? &*best : nullptr;
}

}  // namespace xla
