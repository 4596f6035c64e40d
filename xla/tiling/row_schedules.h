// Schedules for kernels that re-index rows or run a recurrence. Their tiles are
// set by what a block must hold, and several axes stand for one row.
#ifndef XLA_TILING_ROW_SCHEDULES_H_
#define XLA_TILING_ROW_SCHEDULES_H_

#include <vector>

#include "xla/target/device_description.h"
#include "xla/tiling/schedule.h"
#include "xla/tiling/symbolic_tiled_hlo.h"

namespace xla {

// Empty for any other kernel.
std::vector<Schedule> ProposeRowSchedules(
    const SymbolicTiledHloComputation& graph, const DeviceDescription& device);

}  // namespace xla

#endif  // XLA_TILING_ROW_SCHEDULES_H_
