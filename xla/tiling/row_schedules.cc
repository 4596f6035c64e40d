#include "xla/tiling/row_schedules.h"

#include <algorithm>
#include <cstdint>
#include <utility>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;
using Tiles = std::vector<int64_t>;

constexpr int64_t kMostThreads = 1024;
constexpr int64_t kLongestReduction = 4096;

struct Choices {
  std::vector<int64_t> block_elements;
  std::vector<int64_t> thread_elements;
  std::vector<int64_t> steps_ahead;
};

class RowProposer {
 public:
  RowProposer(const SymbolicTiledHloComputation& graph,
              const DeviceDescription& device)
      : graph_(graph), device_(device) {
    const Node* main = graph.stores[0];
    for (const auto& node : graph.instructions) {
      if (node->is_access() &&
          graph.PointCount(node->axes) > graph.PointCount(main->axes)) {
        main = node.get();
      }
    }
    for (const auto& node : graph.instructions) {
      if (node->is_access() &&
          graph.PointCount(node->axes) * 4 >= graph.PointCount(main->axes)) {
        vector_ =
            std::max<int64_t>(vector_, kVectorBytes / ByteWidth(node->type));
      }
    }
    vector_ = std::min<int64_t>(vector_, 8);
    order_ = main->access.Order(graph.parallel);
  }

  std::vector<Schedule> Propose(const Choices& choices) && {
    for (bool reduces_at_once : {true, false}) {
      for (int64_t elements : choices.block_elements) {
        const Tiles tiles = Grow(Least(reduces_at_once), elements);
        for (int64_t each : choices.thread_elements) {
          for (int64_t ahead : choices.steps_ahead) {
            Add(tiles, each, std::min(vector_, each), ahead);
            // Registers may be better spent on the state than on a vector.
            if (!graph_.stepped.empty()) Add(tiles, each, 1, ahead);
            // A thread fetches its own chunk of steps.
            if (!graph_.stepped.empty() && graph_.has_reindexing())
              Add(tiles, each, each, ahead);
          }
        }
      }
    }
    return std::move(schedules_);
  }

 private:
  int64_t Whole(int axis) const {
    return PowerOfTwoCeil(graph_.axis_sizes[axis]);
  }

  // The elements of the largest value.
  double Elements(const Tiles& tiles) const {
    double most = 1;
    for (const auto& node : graph_.instructions) {
      double count = 1;
      for (int axis : node->axes | node->reduced) {
        count *= static_cast<double>(tiles[axis]);
      }
      most = std::max(most, count);
    }
    return most;
  }

  Tiles Least(bool reduces_at_once) const {
    Tiles tiles(graph_.axis_count(), 1);
    for (int axis : graph_.sequential - graph_.stepped) {
      if (graph_.whole.contains(axis)) {
        tiles[axis] = Whole(axis);
      } else if (reduces_at_once) {
        tiles[axis] = std::min(Whole(axis), kLongestReduction);
      }
    }
    return tiles;
  }

  Tiles Grow(Tiles tiles, int64_t elements) const {
    const double limit =
        std::max(static_cast<double>(elements), Elements(tiles));
    for (int axis : order_) {
      while (tiles[axis] < Whole(axis) && Elements(tiles) <= limit) {
        tiles[axis] *= 2;
      }
      if (Elements(tiles) > limit) tiles[axis] /= 2;
    }
    return tiles;
  }

  void Add(Tiles tiles, int64_t each, int64_t vector, int64_t ahead) {
    const auto threads = static_cast<int64_t>(
        std::clamp<double>(Elements(tiles) / static_cast<double>(each),
                           device_.warp_size, kMostThreads));
    for (int axis : graph_.stepped) tiles[axis] = std::min(ahead, Whole(axis));
    Schedule schedule = {.tiles = std::move(tiles),
                         .warps = static_cast<int>(threads / device_.warp_size),
                         .vector = static_cast<int>(vector)};
    if (!absl::c_linear_search(schedules_, schedule)) {
      schedules_.push_back(std::move(schedule));
    }
  }

  const SymbolicTiledHloComputation& graph_;
  const DeviceDescription& device_;
  AxisList order_;
  int64_t vector_ = 1;
  std::vector<Schedule> schedules_;
};

}  // namespace

std::vector<Schedule> ProposeRowSchedules(
    const SymbolicTiledHloComputation& graph, const DeviceDescription& device) {
  if (!graph.stepped.empty()) {
    return RowProposer(graph, device)
        .Propose({.block_elements = {64, 256, 1024, 2048},
                  .thread_elements = {1, 4, 16},
                  .steps_ahead = {1, 4, 16}});
  }
  if (!graph.has_reindexing()) return {};
  return RowProposer(graph, device)
      .Propose({.block_elements = {512, 4096},
                .thread_elements = {4, 16, 32, 64},
                .steps_ahead = {1}});
}

}  // namespace xla
