// Walks a fusion from its roots, and carries indices down to the loads.
#ifndef XLA_TILING_SYMBOLIC_BUILDER_H_
#define XLA_TILING_SYMBOLIC_BUILDER_H_

#include <cstdint>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "xla/tiling/symbolic_tiled_hlo.h"

namespace xla {

// How the loops of a fusion are made of axes. At first each dimension of the
// root, and each reduced dimension, is an axis of its own.
struct AxisPlan {
  std::vector<int64_t> sizes;
  // The inner point of each reduction, and under null the root's index.
  std::vector<std::pair<const HloInstruction*, SymbolicIndex>> loops;
  // From the last build: sets of axes that are in use side by side.
  std::vector<AxisSet> live_together;
};

// Adds to `plan` the loops that it lacks.
absl::StatusOr<SymbolicTiledHloComputation> BuildSymbolicGraph(
    const FusionView& view, AxisPlan& plan);

}  // namespace xla

#endif  // XLA_TILING_SYMBOLIC_BUILDER_H_
