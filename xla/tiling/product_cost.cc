// What stages and the matrix unit cost.
#include <algorithm>
#include <bit>
#include <cstdint>

#include "xla/base/math.h"
#include "xla/tiling/estimator.h"

namespace xla {
namespace {

// The assembler reads a wide operand in pieces, as it gets to them.
constexpr int kMostOperandRegisters = 16;

}  // namespace

int64_t Estimator::StageBytes(const Tile& stage) const {
  const int64_t slots = std::min<int64_t>(tiled_.schedule().stages,
                                          tiled_.TileCount(stage.body->axes));
  return (slots * ByteWidth(stage.type)) << std::popcount(stage.layout.bits());
}

Estimator::Footprint Estimator::AddStage(const Tile& stage, double runs) {
  // A product's two operands are in flight together.
  const int ahead =
      stage.is_async && stage.runs_ahead ? tiled_.schedule().stages - 1 : 1;
  const Footprint footprint = AddRegion(*stage.body, runs, 2.0 * ahead);
  barriers_ += stage.runs_ahead ? runs / 2 : 2 * runs;
  if (stage.is_async) return {};
  AddSharedTraffic(stage.layout, stage.type, runs);
  return footprint;
}

int Estimator::AddDot(const Tile& dot, double runs) {
  const MatrixInstruction& instruction = *dot.instruction;
  const int axis = dot.matrix_axes.depth;
  const auto depth = static_cast<double>(std::min(
      shape_.size(axis), RoundUp(graph_.axis_sizes[axis], instruction.depth)));
  int registers = 0;
  for (const Tile* operand : {dot.operands[0], dot.operands[1]}) {
    if (operand->kind != Tile::Kind::kStage) {
      registers += RegistersOf(operand->layout, operand->type);
      continue;
    }
    AddSharedTraffic(*operand->read_layout, operand->type,
                     runs * depth / static_cast<double>(instruction.depth));
    // The next step's operands are read during this one.
    registers += 2 * std::min(RegistersOf(*operand->read_layout, operand->type),
                              kMostOperandRegisters);
  }
  matrix_flops_ += 2 * runs * depth * dot.layout.register_count() *
                   tiled_.threads().count() / instruction.relative_speed;
  return registers;
}

}  // namespace xla
