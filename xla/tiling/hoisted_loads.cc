#include "xla/tiling/hoisted_loads.h"

#include <bit>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;
using Tile = TiledHloInstruction;

constexpr int64_t kLargestTable = 32 << 10;

}  // namespace

int64_t HoistedBytes(const TiledHloComputation& tiled,
                     const TiledRegion& region, const Tile& tile) {
  if (tile.kind != Tile::Kind::kSymbolic || region.axes.size() != 1) return 0;
  const Node& load = *tile.symbolic;
  const int axis = *region.axes.begin();
  if (load.kind != Node::Kind::kLoad || !load.clamps.empty() ||
      load.type == PrimitiveType::kPred || tiled.shape().size(axis) > 1 ||
      load.access.strides[axis] != 1 || tile.layout.bits() == 0 ||
      absl::c_none_of(region.instructions,
                      [](const Tile* other) { return other->runs_ahead; })) {
    return 0;
  }
  // Rows of an odd length start in different banks. Each table starts in the
  // first.
  const int64_t bytes =
      ((tiled.TileCount(region.axes) | 1) * ByteWidth(load.type))
      << std::popcount(tile.layout.bits());
  return bytes <= kLargestTable ? RoundUp(bytes, 128) : 0;
}

}  // namespace xla
