// The layouts that matrix instructions fix.
#ifndef XLA_TILING_MATRIX_UNIT_H_
#define XLA_TILING_MATRIX_UNIT_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "xla/hlo/primitive_type.h"
#include "xla/target/device_description.h"
#include "xla/tiling/tile_layout.h"

namespace xla {

// result[row, column] is the sum over depth of
// lhs[row, depth] * rhs[column, depth].
struct MatrixAxes {
  bool operator==(const MatrixAxes&) const = default;

  int row;
  int column;
  int depth;
};

// What one warp multiplies in one step, accumulating in f32. A thread's
// neighbouring results lie along the column axis.
struct MatrixInstruction {
  struct Bit {
    int MatrixAxes::* axis;
    int index;
  };
  struct Fragment {
    std::vector<Bit> registers;
    std::vector<Bit> lanes;
  };

  int64_t rows;
  int64_t columns;
  int64_t depth;
  // The speed as a share of the device's f16 matrix peak.
  double relative_speed;
  // Whether the operands lose precision, as f32 does in TF32.
  bool rounds_operands;
  Fragment lhs;
  Fragment rhs;
  Fragment result;
};

// Null if the device's matrix unit does not take this operand type.
const MatrixInstruction* FindMatrixInstruction(const DeviceDescription& device,
                                               PrimitiveType type);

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
