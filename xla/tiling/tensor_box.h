// The proof that the tiles of a load are boxes of a tensor, which TMA can copy.
#ifndef XLA_TILING_TENSOR_BOX_H_
#define XLA_TILING_TENSOR_BOX_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "xla/indexing/symbolic_expr.h"
#include "xla/tiling/symbolic_tiled_hlo.h"
#include "xla/tiling/tile_layout.h"

namespace xla {

// The load's address is `offset` plus each coordinate times its stride. A point
// past the end of an axis is past the end of a dimension, so it reads as zero.
struct TensorBox {
  struct Dimension {
    int64_t size;
    int64_t stride;  // In elements.
    int64_t tile;
    SymbolicExpr coordinate;
  };

  int64_t offset = 0;
  std::vector<Dimension> dimensions;  // From the shortest stride up.
};

// Null unless the tile is a box that is contiguous on the axis `along`, and
// steps through `across`.
std::unique_ptr<TensorBox> ProveBox(const SymbolicTiledHloInstruction& load,
                                    const SymbolicTiledHloComputation& graph,
                                    const TileShape& shape, int along,
                                    int across);

}  // namespace xla

#endif  // XLA_TILING_TENSOR_BOX_H_
