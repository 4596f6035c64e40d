#include "xla/tiling/product_schedules.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/tiling/tiled_hlo.h"
#include "xla/tiling/warp_group.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;

// The least side of a tile on the matrix unit.
constexpr int64_t kMatrixSide = 16;
// A product within a loop takes a depth of up to this in one tile.
constexpr int64_t kWholeDepth = 256;
// The second product of a chain takes up to this many columns in one tile. With
// more, each tile of them repeats the first product.
constexpr int64_t kWholeColumns = 512;

// A smaller tile gains more from sharing a core than from a producer.
constexpr int64_t kLeastAreaForProducer = int64_t{64} * 128;
// Where the search for the best band starts.
constexpr int kUsualBand = 8;

struct MatrixTile {
  int64_t rows;
  int64_t columns;
  int warps;
};
constexpr MatrixTile kMatrixTiles[] = {
    {128, 256, 8}, {256, 128, 8}, {128, 128, 4}, {128, 128, 8}, {128, 64, 4},
    {64, 128, 4},  {64, 64, 4},   {32, 64, 4},   {64, 32, 4},   {32, 32, 4}};
// Of the first product of a chain. Its columns are the trips of the loop.
constexpr MatrixTile kChainTiles[] = {
    {128, 128, 8}, {128, 64, 8}, {128, 32, 8}, {128, 64, 4}, {64, 128, 4},
    {64, 64, 4},   {64, 32, 4},  {64, 16, 4},  {64, 64, 8},  {64, 32, 8},
    {32, 64, 4},   {32, 32, 4},  {16, 128, 4}, {16, 64, 4},  {16, 32, 2}};
constexpr MatrixTile kPlainChainTiles[] = {{1, 64, 4}, {1, 32, 4}, {1, 16, 4},
                                           {4, 16, 4}, {4, 16, 8}, {8, 8, 8},
                                           {16, 4, 8}, {2, 4, 8}};

// The axes that only the one operand has.
AxisSet FreeAxes(const Node& product, int operand) {
  return product.operands[operand]->axes - product.operands[1 - operand]->axes -
         product.reduced;
}

class ProductProposer {
 public:
  ProductProposer(const SymbolicTiledHloComputation& graph,
                  const DeviceDescription& device)
      : graph_(graph), device_(device) {
    for (const auto& node : graph.instructions) {
      if (node->kind == Node::Kind::kContract && !node->reduced.empty()) {
        products_.push_back(node.get());
      }
    }
  }

  ProductSchedules Propose() && {
    if (!graph_.whole.empty()) return {};
    for (const Node* product : products_) {
      if (ProposeForChain(*product)) break;
    }
    for (auto product = products_.rbegin();
         !proposed_.suffice && product != products_.rend(); ++product) {
      if (!SuitsMatrixUnit(**product)) continue;
      ProposeForMatrixUnit(**product);
      break;
    }
    return std::move(proposed_);
  }

 private:
  bool SuitsMatrixUnit(const Node& product) const {
    return MatrixInstructionFor(product, device_) &&
           !FreeAxes(product, 0).empty() && !FreeAxes(product, 1).empty();
  }

  // The axis of `axes` that fills a tile best, and of those the contiguous one.
  int MatrixAxis(AxisSet axes, const Node* access, int64_t enough) const {
    const AxisList order = access ? access->access.Order(axes) : axes.ToList();
    return *absl::c_max_element(order, [&](int a, int b) {
      return std::min(graph_.axis_sizes[a], enough) <
             std::min(graph_.axis_sizes[b], enough);
    });
  }

  int DepthAxis(const Node& product) const {
    return MatrixAxis(product.reduced, graph_.LargestLoadUnder(product),
                      kMatrixSide);
  }

  int64_t TileFor(int axis, int64_t limit, int64_t least) const {
    return std::max(least,
                    std::min(limit, PowerOfTwoCeil(graph_.axis_sizes[axis])));
  }

  int64_t DepthTile(const Node& product, int64_t limit) const {
    return TileFor(DepthAxis(product), limit,
                   SuitsMatrixUnit(product)
                       ? MatrixInstructionFor(product, device_)->depth
                       : 1);
  }

  // Whether it runs within the loop of another reduction.
  bool IsNested(const Node& product) const {
    return product.axes.overlaps(graph_.sequential);
  }

  void Add(const std::vector<int64_t>& tiles, int64_t warps, int vector,
           std::initializer_list<int> async_stages) {
    for (int stages : async_stages) {
      Schedule schedule = {.tiles = tiles,
                           .warps = static_cast<int>(warps),
                           .vector = vector,
                           .stages = device_.has_async_copies() ? stages : 2};
      if (!absl::c_linear_search(proposed_.schedules, schedule)) {
        proposed_.schedules.push_back(std::move(schedule));
      }
    }
  }

  int StoredVector() const {
    return kVectorBytes / ByteWidth(graph_.stores[0]->type);
  }

  // Gives Hopper's warp groups each schedule from `first` on whose rows suit
  // them, as a further schedule or in its place.
  void UseWarpGroups(size_t first, int row, int column, bool in_place) {
    if (!device_.has_warp_groups()) return;
    std::vector<Schedule>& all = proposed_.schedules;
    for (size_t i = first, end = all.size(); i < end; ++i) {
      if (all[i].tiles[row] < kGroupRows || all[i].warps < kGroupWarps)
        continue;
      if (!in_place) all.push_back(all[i]);
      Schedule& schedule = in_place ? all[i] : all.back();
      schedule.warp_groups = 1;
      schedule.producer =
          schedule.tiles[row] * schedule.tiles[column] >= kLeastAreaForProducer;
    }
  }

  void ProposeForMatrixUnit(const Node& last) {
    const size_t first = proposed_.schedules.size();
    const int row = MatrixAxis(FreeAxes(last, 0), graph_.stores[0], 128);
    const int column = MatrixAxis(FreeAxes(last, 1), graph_.stores[0], 128);
    // It waits for memory, and longer trips keep more loads in flight.
    const bool is_thin = std::min(graph_.axis_sizes[row],
                                  graph_.axis_sizes[column]) <= 2 * kMatrixSide;
    for (const MatrixTile& tile : kMatrixTiles) {
      for (int64_t depth_bytes : {64, 128, 256}) {
        if (depth_bytes == 256 && !is_thin) continue;
        std::vector<int64_t> tiles(graph_.axis_count(), 1);
        for (const Node* product : products_) {
          if (!SuitsMatrixUnit(*product)) continue;
          const int depth = DepthAxis(*product);
          const bool is_whole = IsNested(*product) && depth_bytes >= 128 &&
                                graph_.axis_sizes[depth] <= kWholeDepth;
          tiles[depth] = DepthTile(
              *product,
              is_whole
                  ? kWholeDepth
                  : depth_bytes /
                        ByteWidth(
                            MatrixInstructionFor(*product, device_)->lhs_type));
        }
        tiles[row] = TileFor(row, tile.rows, kMatrixSide);
        tiles[column] = TileFor(column, tile.columns, kMatrixSide);
        Add(tiles,
            std::min<int64_t>(tile.warps, tiles[row] * tiles[column] /
                                              kMatrixSide / kMatrixSide),
            StoredVector(), {3, 4});
      }
    }
    for (Schedule& schedule :
         absl::MakeSpan(proposed_.schedules).subspan(first)) {
      if (graph_.axis_sizes[row] > kUsualBand * schedule.tiles[row] &&
          graph_.axis_sizes[column] > kUsualBand * schedule.tiles[column]) {
        schedule.band = kUsualBand;
      }
    }
    // Other types may have to pass through registers to suit a group.
    UseWarpGroups(
        first, row, column,
        ByteWidth(MatrixInstructionFor(last, device_)->lhs_type) == 2);
    proposed_.suffice = absl::c_count_if(graph_.instructions,
                                         [](const auto& node) {
                                           return node->is_reduction();
                                         }) == 1 &&
                        std::min(graph_.axis_sizes[row],
                                 graph_.axis_sizes[column]) >= kMatrixSide;
  }

  // A chain starts with a product whose columns are then reduced, as
  // attention's scores are. Says whether `first` is one.
  bool ProposeForChain(const Node& first) {
    const bool lhs_is_looped = FreeAxes(first, 0).overlaps(graph_.sequential);
    const AxisSet keys =
        FreeAxes(first, lhs_is_looped ? 0 : 1) & graph_.sequential;
    const AxisSet rows = FreeAxes(first, lhs_is_looped ? 1 : 0);
    if (keys.empty() || rows.overlaps(graph_.sequential)) return false;
    const int key = MatrixAxis(keys, graph_.LargestLoadUnder(first), 128);
    std::optional<int> row;
    if (!rows.empty()) row = MatrixAxis(rows, graph_.stores[0], 128);

    if (SuitsMatrixUnit(first)) {
      for (const MatrixTile& tile : kChainTiles) {
        for (int64_t depth : {kWholeDepth, int64_t{64}}) {
          const auto tiles = ChainTiles(row, key, tile, depth, kMatrixSide);
          Add(tiles,
              std::min<int64_t>(
                  tile.warps,
                  tiles[*row] * tiles[key] / kMatrixSide / (kMatrixSide / 2)),
              StoredVector(), {2, 3});
        }
      }
      UseWarpGroups(0, *row, key, /*in_place=*/false);
      proposed_.suffice = graph_.axis_sizes[*row] >= kMatrixSide &&
                          graph_.axis_sizes[key] >= kMatrixSide;
      if (proposed_.suffice) return true;
    }
    for (const MatrixTile& tile : kPlainChainTiles) {
      Add(ChainTiles(row, key, tile, kWholeDepth, 1), tile.warps,
          kVectorBytes / ByteWidth(first.operands[0]->type), {2});
    }
    return true;
  }

  std::vector<int64_t> ChainTiles(std::optional<int> row, int key,
                                  MatrixTile tile, int64_t whole_depth,
                                  int64_t least) const {
    std::vector<int64_t> tiles(graph_.axis_count(), 1);
    // A short reduction on the side, such as a search for a segment, is whole.
    AxisSet aside = graph_.sequential;
    for (const Node* product : products_) {
      aside = aside - product->axes - product->reduced;
    }
    for (int axis : aside) tiles[axis] = TileFor(axis, 8, 1);

    int64_t least_keys = least;
    for (const Node* product : products_) {
      if (!product->reduced.contains(key)) {
        // Another pass over the keys may have an axis of its own.
        const AxisSet other = product->axes & graph_.sequential;
        if (!other.empty() && !other.contains(key)) {
          const int axis =
              MatrixAxis(other, graph_.LargestLoadUnder(*product), 128);
          tiles[axis] = TileFor(axis, tile.columns, least);
        }
        const int depth = DepthAxis(*product);
        tiles[depth] = DepthTile(
            *product,
            graph_.axis_sizes[depth] <= whole_depth ? whole_depth : 64);
        continue;
      }
      const AxisSet columns =
          FreeAxes(*product, product->operands[0]->is_chained ? 1 : 0);
      if (columns.empty()) continue;
      const int column = MatrixAxis(columns, graph_.stores[0], 128);
      tiles[column] = TileFor(column, kWholeColumns, least);
      if (least > 1 && SuitsMatrixUnit(*product)) {
        least_keys = std::max(least_keys,
                              MatrixInstructionFor(*product, device_)->depth);
      }
    }
    if (row) tiles[*row] = TileFor(*row, tile.rows, least);
    tiles[key] = TileFor(key, tile.columns, least_keys);
    return tiles;
  }

  const SymbolicTiledHloComputation& graph_;
  const DeviceDescription& device_;
  Node::List products_;
  ProductSchedules proposed_;
};

}  // namespace

ProductSchedules ProposeForProducts(const SymbolicTiledHloComputation& graph,
                                    const DeviceDescription& device) {
  return ProductProposer(graph, device).Propose();
}

}  // namespace xla
