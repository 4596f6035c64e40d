#include "xla/tiling/matrix_unit.h"

#include "xla/base/math.h"

namespace xla {
namespace {

using Bit = MatrixInstruction::Bit;

TileLayout Place(const MatrixInstruction::Fragment& fragment,
                 const TileShape& shape, MatrixAxes axes,
                 const Columns& depth_order = {}) {
  auto place = [&](Bit bit) -> TilePoint {
    if (bit.axis == nullptr) return 0;
    return bit.axis == &MatrixAxes::depth
               ? depth_order[bit.index]
               : shape.Bit(axes.*bit.axis, bit.index);
  };
  TileLayout layout;
  for (Bit bit : fragment.registers) layout.registers.push_back(place(bit));
  for (Bit bit : fragment.lanes) layout.lanes.push_back(place(bit));
  return layout;
}

}  // namespace

TileLayout AccumulatorLayout(const MatrixInstruction& instruction,
                             const TileShape& shape, MatrixAxes axes, int warps,
                             bool whole_rows) {
  TileLayout layout = Place(instruction.result, shape, axes);
  int row = Log2Floor(instruction.rows);
  int column = Log2Floor(instruction.columns);
  int rows_of_warp = shape.BitCount(axes.row);
  int columns_of_warp = shape.BitCount(axes.column);
  // A square share reads the least from shared memory for what it computes.
  for (int i = 0; i < Log2Floor(warps); ++i) {
    const bool rows_left = row < shape.BitCount(axes.row);
    const bool columns_left = column < shape.BitCount(axes.column);
    if (rows_left &&
        (whole_rows || rows_of_warp >= columns_of_warp || !columns_left)) {
      layout.warps.push_back(shape.Bit(axes.row, row++));
      --rows_of_warp;
    } else if (columns_left) {
      layout.warps.push_back(shape.Bit(axes.column, column++));
      --columns_of_warp;
    } else {
      layout.warps.push_back(0);
    }
  }
  while (column < shape.BitCount(axes.column)) {
    layout.registers.push_back(shape.Bit(axes.column, column++));
  }
  while (row < shape.BitCount(axes.row)) {
    layout.registers.push_back(shape.Bit(axes.row, row++));
  }
  return layout;
}

TileLayout OperandLayout(const MatrixInstruction& instruction,
                         const TileShape& shape, MatrixAxes axes, int kept,
                         const TileLayout& accumulator,
                         const Columns& depth_order) {
  TileLayout layout =
      Place(kept == axes.row ? instruction.lhs : instruction.rhs, shape, axes,
            depth_order);
  const TileLayout rest =
      accumulator.Project(shape.Bits(kept) & ~layout.bits());
  layout.registers.insert(layout.registers.end(), rest.registers.begin(),
                          rest.registers.end());
  layout.warps = rest.warps;
  return layout;
}

Columns PlainDepthOrder(const TileShape& shape, MatrixAxes axes) {
  Columns order;
  for (int i = 0; i < shape.BitCount(axes.depth); ++i) {
    order.push_back(shape.Bit(axes.depth, i));
  }
  return order;
}

std::optional<Columns> DepthOrderOf(const TileLayout& lhs,
                                    const MatrixInstruction& instruction,
                                    const TileShape& shape, MatrixAxes axes,
                                    const TileLayout& accumulator) {
  Columns order(shape.BitCount(axes.depth));
  TilePoint left = shape.Bits(axes.depth);
  for (size_t i = 0; i < lhs.lanes.size(); ++i) {
    const Bit bit = instruction.lhs.lanes[i];
    if (bit.axis != &MatrixAxes::depth) continue;
    if ((lhs.lanes[i] & left) == 0) return std::nullopt;
    order[bit.index] = lhs.lanes[i];
    left &= ~lhs.lanes[i];
  }
  for (TilePoint& bit : order) {
    if (bit != 0) continue;
    bit = left & -left;
    left &= ~bit;
  }
  const TileLayout wanted =
      OperandLayout(instruction, shape, axes, axes.row, accumulator, order);
  if (!lhs.SameThreads(wanted)) return std::nullopt;
  return order;
}

}  // namespace xla
