// Schedules for kernels whose time goes into products.
#ifndef XLA_TILING_PRODUCT_SCHEDULES_H_
#define XLA_TILING_PRODUCT_SCHEDULES_H_

#include <vector>

#include "xla/target/device_description.h"
#include "xla/tiling/schedule.h"
#include "xla/tiling/symbolic_tiled_hlo.h"

namespace xla {

struct ProductSchedules {
  std::vector<Schedule> schedules;
  // Whether schedules of other kinds are not worth trying.
  bool suffice = false;
};

ProductSchedules ProposeForProducts(const SymbolicTiledHloComputation& graph,
                                    const DeviceDescription& device);

}  // namespace xla

#endif  // XLA_TILING_PRODUCT_SCHEDULES_H_
