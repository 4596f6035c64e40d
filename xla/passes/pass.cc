#include "xla/passes/pass.h"

#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/str_join.h"
#include "xla/base/status.h"

namespace xla {
namespace {

// Real programs settle in three or four.
constexpr int kMaxRounds = 12;

// Without a header, the root's layout is the caller's, and a pass may replace
// the root.
void PinResultLayout(HloModule& module) {
  if (!module.entry()->root()->shape().is_row_major()) {
    module.set_entry_computation_layout(module.entry_computation_layout());
  }
}

// A pass appends what it adds. This moves each addition before its users.
void RepairSchedule(HloModule& module) {
  for (HloComputation* computation : module.computations()) {
    computation->SetInstructionOrder(computation->PostOrder());
  }
}

}  // namespace

absl::StatusOr<HloPass> FindPass(absl::Span<const HloPass> registry,
                                 std::string_view name) {
  std::vector<std::string_view> names;
  for (const HloPass& pass : registry) {
    if (pass.name == name) return pass;
    names.push_back(pass.name);
  }
  absl::c_sort(names);
  return InvalidArgument("unknown pass '", name, "'; the passes are ",
                         absl::StrJoin(names, ", "));
}

absl::StatusOr<bool> RunPasses(absl::Span<const HloPass> passes,
                               HloModule& module) {
  bool any_changed = false;
  for (const HloPass& pass : passes) {
    PinResultLayout(module);
    XLA_ASSIGN_OR_RETURN(const bool changed, pass.run(module));
    if (changed && module.is_scheduled()) RepairSchedule(module);
    any_changed |= changed;
  }
  return any_changed;
}

HloPass Repeated(std::string_view name, std::string_view description,
                 std::vector<HloPass> passes) {
  return {
      name, description,
      [passes = std::move(passes)](HloModule& module) -> absl::StatusOr<bool> {
        for (int round = 0; round < kMaxRounds; ++round) {
          XLA_ASSIGN_OR_RETURN(const bool changed, RunPasses(passes, module));
          if (!changed) return round > 0;
        }
        return true;
      }};
}

}  // namespace xla
