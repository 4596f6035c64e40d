// The layouts that matrix instructions fix.
#ifndef XLA_TILING_MATRIX_UNIT_H_
#define XLA_TILING_MATRIX_UNIT_H_

#include <optional>

#include "xla/tiling/matrix_instructions.h"
#include "xla/tiling/tile_layout.h"

namespace xla {

// Tiles the instruction's result over the warps, then over registers. With
// `whole_rows`, warps share out the columns only when the rows run out.
TileLayout AccumulatorLayout(const MatrixInstruction& instruction,
                             const TileShape& shape, MatrixAxes axes, int warps,
                             bool whole_rows = false);

// The operand tile of one step in depth. Its first registers are those of one
// instruction, and the rest follow the accumulator's on the `kept` axis.
//
// A sum may be taken in any order. `depth_order` has the bits of the depth axis
// that play an instruction's depth bits, and then those that count the steps.
TileLayout OperandLayout(const MatrixInstruction& instruction,
                         const TileShape& shape, MatrixAxes axes, int kept,
                         const TileLayout& accumulator,
                         const Columns& depth_order);

Columns PlainDepthOrder(const TileShape& shape, MatrixAxes axes);

// The order, if any, in which each thread already holds its part of the left
// operand. That lets one product's result feed the next from registers.
std::optional<Columns> DepthOrderOf(const TileLayout& lhs,
                                    const MatrixInstruction& instruction,
                                    const TileShape& shape, MatrixAxes axes,
                                    const TileLayout& accumulator);

}  // namespace xla

#endif  // XLA_TILING_MATRIX_UNIT_H_
