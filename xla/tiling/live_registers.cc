#include "xla/tiling/live_registers.h"

#include <bit>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"

namespace xla {
namespace {

// These work on whole tiles, whatever is past the end.
bool NeedsWholeTiles(const TiledRegion& region) {
  return absl::c_any_of(region.instructions, [](const auto* tile) {
    using enum TiledHloInstruction::Kind;
    return tile->kind == kDot || tile->kind == kSort || tile->kind == kScan ||
           tile->kind == kReindex ||
           (tile->body && NeedsWholeTiles(*tile->body));
  });
}

}  // namespace

LiveRegisters::LiveRegisters(const TiledHloComputation& tiled) : tiled_(tiled) {
  for (int axis = 0; axis < tiled.shape().axis_count(); ++axis) {
    if (tiled.symbolic().axis_sizes[axis] < tiled.shape().size(axis)) {
      overshot_ |= AxisSet::Of(axis);
    }
  }
  if (!overshot_.empty() && NeedsWholeTiles(tiled.body())) overshot_ = {};
}

int LiveRegisters::Elements(const TiledHloInstruction& tile) const {
  int count = tile.layout.register_count();
  for (int axis : overshot_) {
    const int64_t held =
        tiled_.shape().Coordinate(BitsOf(tile.layout.registers), axis);
    int live = 1;
    for (int64_t place = held; place != 0; place = (place - 1) & held) {
      live += place < tiled_.symbolic().axis_sizes[axis];
    }
    count = (count >> std::popcount(static_cast<uint64_t>(held))) * live;
  }
  return count;
}

int LiveRegisters::Words(const TiledHloInstruction& tile) const {
  return static_cast<int>(CeilDiv(Elements(tile) * ByteWidth(tile.type), 4));
}

}  // namespace xla
