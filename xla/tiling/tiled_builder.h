// Lays a symbolic graph out in loops and layouts.
#ifndef XLA_TILING_TILED_BUILDER_H_
#define XLA_TILING_TILED_BUILDER_H_

#include "xla/tiling/tiled_hlo.h"

namespace xla {

// Fills in the body of a computation that has only its schedule so far.
void BuildTiledGraph(TiledHloComputation& tiled);

}  // namespace xla

#endif  // XLA_TILING_TILED_BUILDER_H_
