#include "xla/tiling/block_order.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <vector>

#include "absl/algorithm/container.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;
using PerAxis = std::array<double, kMaxAxes>;

// A load, as the blocks share it out.
struct Read {
  AxisSet axes;
  double tiles;
  double bytes_of_tile;
};

// None unless the kernel has a product.
std::vector<Read> SharedReads(const TiledHloComputation& tiled) {
  const SymbolicTiledHloComputation& graph = tiled.symbolic();
  std::vector<Read> reads;
  if (absl::c_none_of(graph.instructions, [](const auto& node) {
        return node->kind == Node::Kind::kContract;
      })) {
    return reads;
  }
  for (const auto& node : graph.instructions) {
    if (node->kind != Node::Kind::kLoad) continue;
    const AxisSet axes = node->axes & graph.parallel;
    const auto tiles = static_cast<double>(tiled.TileCount(axes));
    const double bytes =
        std::min<double>(graph.BytesOf(*node),
                         static_cast<double>(node->hlo->shape().byte_size()));
    reads.push_back({axes, tiles, bytes / tiles});
  }
  return reads;
}

double TilesOn(const TiledHloComputation& tiled, int axis) {
  return static_cast<double>(tiled.TileCount(AxisSet::Of(axis)));
}

// How many tiles of each axis a run of `blocks` blocks covers.
PerAxis Extents(const TiledHloComputation& tiled, const AxisList& order,
                double blocks) {
  PerAxis extents;
  extents.fill(1);
  auto grow = [&](int axis, double limit) {
    const double factor = std::clamp(limit / extents[axis], 1.0, blocks);
    extents[axis] *= factor;
    blocks = std::max(1.0, blocks / factor);
  };
  if (const int band = tiled.schedule().band; band > 0 && order.size() > 1) {
    const int next = order[order.size() - 2];
    grow(order.back(), std::min<double>(band, TilesOn(tiled, order.back())));
    grow(next, TilesOn(tiled, next));
  }
  for (auto axis = order.rbegin(); axis != order.rend(); ++axis) {
    grow(*axis, TilesOn(tiled, *axis));
  }
  return extents;
}

double TilesWithin(const Read& read, const PerAxis& extents) {
  double tiles = 1;
  for (int axis : read.axes) tiles *= extents[axis];
  return tiles;
}

}  // namespace

AxisList BlockOrder(const TiledHloComputation& tiled) {
  const SymbolicTiledHloComputation& graph = tiled.symbolic();
  AxisList order = graph.stores[0]->access.Order(graph.parallel);
  absl::c_reverse(order);
  const std::vector<Read> reads = SharedReads(tiled);
  if (reads.empty()) return order;
  PerAxis new_bytes = {};
  for (const Read& read : reads) {
    for (int axis : read.axes) new_bytes[axis] += read.bytes_of_tile;
  }
  for (int axis : order) {
    if (TilesOn(tiled, axis) > 1) continue;
    new_bytes[axis] = std::numeric_limits<double>::infinity();
  }
  absl::c_stable_sort(
      order, [&](int a, int b) { return new_bytes[a] > new_bytes[b]; });
  return order;
}

double RefetchedBytes(const TiledHloComputation& tiled, int64_t wave) {
  const auto blocks = static_cast<double>(tiled.blocks());
  if (tiled.blocks() <= wave) return 0;
  const std::vector<Read> reads = SharedReads(tiled);
  if (reads.empty()) return 0;
  const AxisList order = BlockOrder(tiled);
  auto fits = [&](double run) {
    const PerAxis extents = Extents(tiled, order, run);
    double bytes = 0;
    for (const Read& read : reads) {
      bytes += read.bytes_of_tile * TilesWithin(read, extents);
    }
    return 2 * bytes <= static_cast<double>(tiled.device().l2_bytes);
  };
  // The blocks of a wave move in step, so they share however much they read.
  // Longer runs share what the cache can hold.
  auto run = static_cast<double>(wave);
  while (run < blocks && fits(2 * run)) run *= 2;
  const PerAxis extents = Extents(tiled, order, run);
  const bool is_cached = fits(run);
  double bytes = 0;
  for (const Read& read : reads) {
    const double tiles = TilesWithin(read, extents);
    if (is_cached && tiles + 1 > read.tiles) continue;
    bytes +=
        read.bytes_of_tile * std::max(0.0, tiles * blocks / run - read.tiles);
  }
  return bytes;
}

}  // namespace xla
