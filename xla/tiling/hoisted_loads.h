// Small loads that the loop of a product makes once, for all of its trips.
//
// The scales of grouped weights lie along the groups, so each trip would take
// one element from each sector, and wait for it. Instead the block copies them
// to a table in shared memory, which has a row for each element of the tile.
#ifndef XLA_TILING_HOISTED_LOADS_H_
#define XLA_TILING_HOISTED_LOADS_H_

#include <cstdint>

#include "xla/tiling/tiled_hlo.h"

namespace xla {

// 0 unless `tile`, which is in `region`, is a load that gets a table.
int64_t HoistedBytes(const TiledHloComputation& tiled,
                     const TiledRegion& region,
                     const TiledHloInstruction& tile);

}  // namespace xla

#endif  // XLA_TILING_HOISTED_LOADS_H_
