// The order in which a kernel's blocks start.
//
// Blocks that run at the same time share what they read through the
// second-level cache. That matters where they read the same data, as the blocks
// of a product or of attention do.
#ifndef XLA_TILING_BLOCK_ORDER_H_
#define XLA_TILING_BLOCK_ORDER_H_

#include <cstdint>

#include "xla/tiling/tiled_hlo.h"

namespace xla {

// The parallel axes, the one that varies fastest last. With a product, that is
// the axis along which the least new data is read. Otherwise neighbouring
// blocks write neighbouring memory.
AxisList BlockOrder(const TiledHloComputation& tiled);

// What a kernel with a product reads from memory again because the cache has
// lost it, when `wave` blocks run at a time.
double RefetchedBytes(const TiledHloComputation& tiled, int64_t wave);

}  // namespace xla

#endif  // XLA_TILING_BLOCK_ORDER_H_
