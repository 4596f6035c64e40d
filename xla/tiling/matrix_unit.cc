#include "xla/tiling/matrix_unit.h"

#include "absl/base/no_destructor.h"
#include "xla/base/math.h"

namespace xla {
namespace {

using Bit = MatrixInstruction::Bit;

constexpr Bit M(int index) { return {&MatrixAxes::row, index}; }
constexpr Bit N(int index) { return {&MatrixAxes::column, index}; }
constexpr Bit K(int index) { return {&MatrixAxes::depth, index}; }

struct Instructions {
  // From the PTX ISA's fragment tables for mma.m16n8k16 and mma.m16n8k8.
  MatrixInstruction mma_16_bit = {
      .rows = 16,
      .columns = 8,
      .depth = 16,
      .relative_speed = 1,
      .rounds_operands = false,
      .lhs = {{K(0), M(3), K(3)}, {K(1), K(2), M(0), M(1), M(2)}},
      .rhs = {{K(0), K(3)}, {K(1), K(2), N(0), N(1), N(2)}},
      .result = {{N(0), M(3)}, {N(1), N(2), M(0), M(1), M(2)}}};
  MatrixInstruction mma_tf32 = {
      .rows = 16,
      .columns = 8,
      .depth = 8,
      .relative_speed = 0.5,
      .rounds_operands = true,
      .lhs = {{M(3), K(2)}, {K(0), K(1), M(0), M(1), M(2)}},
      .rhs = {{K(2)}, {K(0), K(1), N(0), N(1), N(2)}},
      .result = mma_16_bit.result};

  // MFMA 16x16, with its operands swapped so that registers run along columns.
  // A sum may be taken in any order, so a step is several instructions that
  // share out the depth in a way that lets each lane read 16 bytes at once.
  MatrixInstruction mfma_16_bit = {
      .rows = 16,
      .columns = 16,
      .depth = 32,
      .relative_speed = 1,
      .rounds_operands = false,
      .lhs = {{K(0), K(1), K(2)}, {M(0), M(1), M(2), M(3), K(3), K(4)}},
      .rhs = {{K(0), K(1), K(2)}, {N(0), N(1), N(2), N(3), K(3), K(4)}},
      .result = {{N(0), N(1)}, {M(0), M(1), M(2), M(3), N(2), N(3)}}};
  MatrixInstruction mfma_f32 = {
      .rows = 16,
      .columns = 16,
      .depth = 16,
      .relative_speed = 0.125,
      .rounds_operands = false,
      .lhs = {{K(0), K(1)}, {M(0), M(1), M(2), M(3), K(2), K(3)}},
      .rhs = {{K(0), K(1)}, {N(0), N(1), N(2), N(3), K(2), K(3)}},
      .result = mfma_16_bit.result};
};

TileLayout Place(const MatrixInstruction::Fragment& fragment,
                 const TileShape& shape, MatrixAxes axes,
                 const Columns& depth_order = {}) {
  auto place = [&](Bit bit) {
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

const MatrixInstruction* FindMatrixInstruction(const DeviceDescription& device,
                                               PrimitiveType type) {
  static const absl::NoDestructor<Instructions> all;
  const bool is_16_bit =
      type == PrimitiveType::kF16 || type == PrimitiveType::kBF16;
  if (!is_16_bit && type != PrimitiveType::kF32) return nullptr;
  switch (device.matrix_unit) {
    case MatrixUnit::kMmaSync:
      return is_16_bit ? &all->mma_16_bit : &all->mma_tf32;
    case MatrixUnit::kMfma:
      return is_16_bit ? &all->mfma_16_bit : &all->mfma_f32;
    case MatrixUnit::kNone:
      return nullptr;
  }
}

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
