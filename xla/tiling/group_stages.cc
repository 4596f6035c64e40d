#include "xla/tiling/group_stages.h"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "absl/algorithm/container.h"
#include "xla/tiling/warp_group.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;
using Tile = TiledHloInstruction;

// With the producer's group, a block has at most 32 warps.
constexpr int kMostConsumerWarps = 16;

// Whether one thread can work out where its box lies.
bool NeedsOneThread(const Tile& stage) {
  return stage.box &&
         absl::c_all_of(stage.body->instructions, [&](const Tile* tile) {
           return tile == stage.body->yields[0] ||
                  (tile->kind == Tile::Kind::kSymbolic &&
                   tile->layout.bits() == 0);
         });
}

int64_t MostGroupColumns(const TiledRegion& region, const TileShape& shape) {
  int64_t most = 0;
  for (const Tile* tile : region.instructions) {
    if (tile->body) most = std::max(most, MostGroupColumns(*tile->body, shape));
    if (!tile->in_groups) continue;
    most = std::max(most, GroupColumns(tile->layout, shape, tile->matrix_axes));
  }
  return most;
}

}  // namespace

GroupStage GroupStage::Plan(const TiledHloComputation& tiled,
                            const Node& operand, PrimitiveType type,
                            const TileLayout& usual,
                            const TileLayout& accumulator, MatrixAxes axes,
                            int kept_axis, const Columns& depth_order) {
  const TileShape& shape = tiled.shape();
  const int bytes = ByteWidth(type);
  const TilePoint first = usual.VectorSize(shape, kept_axis, 2) +
                                      usual.VectorSize(shape, axes.depth, 2) >
                                  2
                              ? usual.registers[0]
                              : usual.lanes[0];
  const bool runs_along_kept = (first & shape.Bits(kept_axis)) != 0;
  Columns kept;
  for (int i = 0; i < shape.BitCount(kept_axis); ++i) {
    kept.push_back(shape.Bit(kept_axis, i));
  }

  // Only 16-bit operands can be read across their lines.
  const bool is_transposed = runs_along_kept && bytes == 2;
  const int64_t extent = kept_axis == axes.row
                             ? kGroupRows
                             : GroupColumns(accumulator, shape, axes);
  GroupStage stage = {
      .written = usual,
      .shared = std::make_unique<SharedLayout>(
          is_transposed ? GroupSharedLayout(kept, depth_order, bytes, extent)
                        : GroupSharedLayout(depth_order, kept, bytes,
                                            shape.size(axes.depth))),
      .needs_registers = runs_along_kept != is_transposed ||
                         type == PrimitiveType::kF32 ||
                         depth_order != PlainDepthOrder(shape, axes)};
  if (runs_along_kept && !is_transposed && !operand.is_chained) {
    stage.written = TransposingLayout(shape, tiled.threads(), kept_axis,
                                      depth_order, bytes);
  }
  if (!stage.needs_registers && operand.kind == Node::Kind::kLoad &&
      operand.type == type) {
    stage.box = ProveBox(operand, tiled.symbolic(), shape,
                         is_transposed ? kept_axis : axes.depth,
                         is_transposed ? axes.depth : kept_axis);
  }
  return stage;
}

bool HasProducer(const TiledHloComputation& tiled, const Tile& loop) {
  if (!tiled.schedule().producer || loop.kind != Tile::Kind::kLoop ||
      tiled.schedule().warps > kMostConsumerWarps ||
      !absl::c_linear_search(tiled.body().instructions, &loop)) {
    return false;
  }
  bool has_rings = false;
  for (const Tile* tile : loop.body->instructions) {
    if (!tile->runs_ahead) continue;
    if (!NeedsOneThread(*tile)) return false;
    has_rings = true;
  }
  return has_rings &&
         RegistersForColumns(MostGroupColumns(tiled.body(), tiled.shape())) <=
             RegisterSplit::For(tiled.schedule().warps).at_launch;
}

bool HasProducer(const TiledHloComputation& tiled) {
  return absl::c_any_of(tiled.body().instructions, [&](const Tile* tile) {
    return HasProducer(tiled, *tile);
  });
}

}  // namespace xla
