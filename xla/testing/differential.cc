#include "xla/testing/differential.h"

#include <algorithm>
#include <memory>
#include <random>
#include <vector>

#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/gpu/pipeline.h"
#include "xla/interpreter/comparison.h"
#include "xla/runtime/host_run.h"
#include "xla/runtime/platform.h"
#include "xla/tiling/schedule_search.h"
#include "xla/tiling/warp_group.h"

namespace xla {
namespace {

constexpr int kAttempts = 20;
// Larger tiles find nothing new, and take long to compile.
constexpr int kMostRegisters = 160;
// Tiny tiles make every block repeat a whole reduction, which takes minutes to
// simulate. The chosen schedules of test modules are estimated at microseconds.
constexpr double kMostSeconds = 1e-3;

// Small products would not get warp groups or bands by themselves.
void DrawProductFields(const SymbolicTiledHloComputation& graph,
                       const DeviceDescription& device, std::mt19937& random,
                       Schedule& schedule) {
  if (std::ranges::none_of(graph.instructions, [](const auto& node) {
        return node->kind == SymbolicTiledHloInstruction::Kind::kContract;
      })) {
    return;
  }
  schedule.band = static_cast<int>(random() % 4);
  if (!device.has_warp_groups() || random() % 3 == 0) return;
  schedule.warp_groups = 1;
  schedule.producer = static_cast<int>(random() % 2);
  schedule.warps = std::max(schedule.warps, kGroupWarps);
  for (int axis : graph.parallel) {
    int64_t& tile = schedule.tiles[axis];
    if (tile >= kLeastGroupColumns) tile = std::max(tile, kGroupRows);
  }
}

Schedule DrawSchedule(const SymbolicTiledHloComputation& graph,
                      const DeviceDescription& device, std::mt19937& random) {
  const std::vector<Schedule> proposals = ProposeSchedules(graph, device);
  Schedule schedule = proposals[random() % proposals.size()];
  schedule.stages = 2 + static_cast<int>(random() % 3);
  if (random() % 2 == 0) return schedule;
  schedule.warps = 1 << random() % 4;
  schedule.vector = 1 << random() % 5;
  for (int axis = 0; axis < graph.axis_count(); ++axis) {
    if (random() % 2 == 0) continue;
    const int most = Log2Floor(PowerOfTwoCeil(graph.axis_sizes[axis]));
    schedule.tiles[axis] = int64_t{1} << random() % (std::min(most, 7) + 1);
  }
  return schedule;
}

absl::Status Reschedule(HloInstruction& fusion, const DeviceDescription& device,
                        std::mt19937& random) {
  XLA_ASSIGN_OR_RETURN(const auto graph,
                       SymbolicTiledHloComputation::Analyze(
                           FusionView::Of(*fusion.fused_computation())));
  for (int attempt = 0; attempt < kAttempts; ++attempt) {
    Schedule schedule = DrawSchedule(graph, device, random);
    DrawProductFields(graph, device, random, schedule);
    const auto tiled = TiledHloComputation::Bind(graph, schedule, device);
    if (!tiled.ok()) continue;
    const Cost cost = EstimateCost(*tiled);
    if (cost.seconds <= kMostSeconds && cost.registers <= kMostRegisters) {
      fusion.set_backend_config(schedule.ToString());
      break;
    }
  }
  return absl::OkStatus();
}

}  // namespace

std::vector<HloInstruction*> FusionsOf(const HloModule& module) {
  std::vector<HloInstruction*> fusions;
  for (const HloComputation* computation : module.computations()) {
    for (HloInstruction* hlo : computation->instructions()) {
      if (hlo->opcode() == HloOpcode::kFusion) fusions.push_back(hlo);
    }
  }
  return fusions;
}

absl::StatusOr<std::unique_ptr<HloModule>> RunPassesForTest(
    const HloModule& module, const DeviceDescription& device,
    std::optional<uint32_t> schedule_seed) {
  std::unique_ptr<HloModule> copy = module.Clone();
  XLA_RETURN_IF_ERROR(OptimizeModule(*copy, device));
  if (schedule_seed) {
    std::mt19937 random(*schedule_seed);
    for (HloInstruction* fusion : FusionsOf(*copy)) {
      XLA_RETURN_IF_ERROR(Reschedule(*fusion, device, random));
    }
  }
  XLA_RETURN_IF_ERROR(ScheduleModule(*copy, device));
  return copy;
}

absl::StatusOr<Executable> CompileForTest(
    const HloModule& module, std::string_view target,
    std::optional<uint32_t> schedule_seed) {
  XLA_ASSIGN_OR_RETURN(const DeviceDescription* device, FindDevice(target));
  XLA_ASSIGN_OR_RETURN(const std::unique_ptr<HloModule> scheduled,
                       RunPassesForTest(module, *device, schedule_seed));
  return BuildExecutable(*scheduled, *device);
}

absl::StatusOr<Executable> CompileWithSchedulesOf(const HloModule& model,
                                                  const HloModule& module,
                                                  std::string_view target) {
  XLA_ASSIGN_OR_RETURN(const DeviceDescription* device, FindDevice(target));
  const std::unique_ptr<HloModule> chosen = model.Clone();
  const std::unique_ptr<HloModule> forced = module.Clone();
  XLA_RETURN_IF_ERROR(OptimizeModule(*chosen, *device));
  XLA_RETURN_IF_ERROR(OptimizeModule(*forced, *device));
  const std::vector<HloInstruction*> from = FusionsOf(*chosen);
  const std::vector<HloInstruction*> to = FusionsOf(*forced);
  if (from.size() != to.size()) {
    return InvalidArgument("the model has ", from.size(),
                           " kernels, and the module ", to.size());
  }
  for (size_t i = 0; i < from.size(); ++i) {
    to[i]->set_backend_config(std::string(from[i]->backend_config()));
  }
  XLA_RETURN_IF_ERROR(ScheduleModule(*forced, *device));
  return BuildExecutable(*forced, *device);
}

absl::StatusOr<SimulatedRun> Simulate(const Executable& executable,
                                      absl::Span<const Literal> arguments) {
  XLA_ASSIGN_OR_RETURN(const std::unique_ptr<Device> device,
                       OpenSimulator(executable.target));
  SimulatedRun run = {};
  XLA_RETURN_IF_ERROR(device->ReadCounters(&run.counters));
  XLA_ASSIGN_OR_RETURN(run.results,
                       RunExecutable(*device, executable, arguments));
  XLA_RETURN_IF_ERROR(device->ReadCounters(&run.counters));
  return run;
}

absl::Status CheckResults(absl::Span<const Literal> actual,
                          const Literal& expected, double tolerance) {
  std::vector<Literal> leaves = expected.Leaves();
  std::erase_if(leaves, [](const Literal& x) { return x.shape().is_token(); });
  if (actual.size() != leaves.size()) {
    return Internal(actual.size(), " results, expected ", leaves.size());
  }
  for (size_t i = 0; i < leaves.size(); ++i) {
    const LiteralComparison comparison =
        CompareLiterals(actual[i], leaves[i], tolerance);
    if (!comparison.matches()) {
      return Internal("result ", i, ": ", comparison.mismatch);
    }
  }
  return absl::OkStatus();
}

}  // namespace xla
