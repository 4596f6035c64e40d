// Better axes for a kernel, found by looking at the graph that the present ones
// give. Each function changes `plan` and says whether it did; if so, the graph
// must be built again. They run in this order.
#ifndef XLA_TILING_AXIS_REFINEMENT_H_
#define XLA_TILING_AXIS_REFINEMENT_H_

#include "xla/tiling/symbolic_builder.h"
#include "xla/tiling/symbolic_tiled_hlo.h"

namespace xla {

// Cuts an axis in two where a reshape does, which removes divisions.
bool SplitAxes(const SymbolicTiledHloComputation& graph, AxisPlan& plan);

// Lets a reduction use another loop's axis if both step through one array
// alike, so that they share its loads.
bool UnifyAxes(const SymbolicTiledHloComputation& graph, AxisPlan& plan);

// Joins axes that lie one after the other in memory. Fewer, longer axes waste
// fewer lanes and allow longer vectors.
bool MergeAdjacentAxes(const SymbolicTiledHloComputation& graph,
                       AxisPlan& plan);

// Joins the axes that make up the rows, the columns or the depth of a product,
// such as a convolution's pixels, unless one of them fills a tile alone.
bool MergeProductAxes(const SymbolicTiledHloComputation& graph, AxisPlan& plan);

}  // namespace xla

#endif  // XLA_TILING_AXIS_REFINEMENT_H_
