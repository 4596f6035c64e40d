#include "xla/tiling/reindex_layout.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/tiling/held_rows.h"
#include "xla/tiling/shared_layout.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;

// More than any thread has register bits.
constexpr size_t kLookAhead = 8;

// BitMoves for one tile shape: an affine map from a point of the result to the
// point of the row that it reads.
class PointMap {
 public:
  static std::optional<PointMap> Of(const SymbolicTiledHloComputation& graph,
                                    const Node& reindex,
                                    const TileShape& shape) {
    if (reindex.kind != Node::Kind::kReindex || !reindex.bit_moves) {
      return std::nullopt;
    }
    for (int axis : AxisSet::In(reindex.address)) {
      if (shape.size(axis) < graph.axis_sizes[axis]) return std::nullopt;
    }
    const int along = *reindex.along.begin();
    PointMap map;
    map.kept_ = shape.Bits(reindex.operands[0]->axes - reindex.along);
    map.origin_ = shape.Bit(along, 0) * reindex.bit_moves->flipped;
    map.pinned_ = shape.Bits(along);
    for (const auto& [axis, from, to] : reindex.bit_moves->moves) {
      map.moves_.emplace_back(shape.Bit(axis, from), shape.Bit(along, to));
      // The terms of a butterfly that is spelled as a product stay together.
      if (graph.axis_sizes[axis] <= kLargestRadix &&
          graph.axis_sizes[axis] < graph.axis_sizes[along]) {
        continue;
      }
      map.pinned_ &= ~shape.Bit(along, to);
    }
    map.pinned_ |= map.origin_;
    return map;
  }

  // What the first point of the result reads.
  TilePoint origin() const { return origin_; }
  // The row's bits that must pick registers, as those do that are fixed or
  // flipped.
  TilePoint pinned() const { return pinned_; }

  TilePoint ToRow(TilePoint bits) const {
    TilePoint moved = bits & kept_;
    for (const auto& [from, to] : moves_) moved |= (bits & from) != 0 ? to : 0;
    return moved;
  }
  TilePoint ToResult(TilePoint bits) const {
    TilePoint moved = bits & kept_;
    for (const auto& [from, to] : moves_) moved |= (bits & to) != 0 ? from : 0;
    return moved;
  }

 private:
  TilePoint kept_ = 0;
  TilePoint origin_ = 0;
  TilePoint pinned_ = 0;
  absl::InlinedVector<std::pair<TilePoint, TilePoint>, 16> moves_;
};

void AppendBits(TilePoint bits, Columns& columns) {
  for (bits &= ~BitsOf(columns); bits != 0; bits &= bits - 1) {
    columns.push_back(bits & -bits);
  }
}

// Trades register bits, the last first, for the `wanted` bits of threads.
TileLayout WithRegisters(TileLayout layout, TilePoint wanted) {
  auto spare = layout.registers.rbegin();
  for (Columns* columns : {&layout.lanes, &layout.warps}) {
    for (TilePoint& bit : *columns) {
      if ((bit & wanted) == 0) continue;
      while ((*spare & wanted) != 0) ++spare;
      std::swap(bit, *spare);
    }
  }
  absl::c_sort(layout.registers);
  return layout;
}

}  // namespace

ReindexPlanner::ReindexPlanner(const SymbolicTiledHloComputation& graph,
                               const TileShape& shape)
    : graph_(graph), shape_(shape), upcoming_(graph.instructions.size()) {
  for (size_t id = upcoming_.size(); id-- > 0;) {
    const Node& node = *graph.instructions[id];
    const std::optional<PointMap> map = PointMap::Of(graph, node, shape);
    if (node.kind == Node::Kind::kReindex && !map) continue;
    for (const Node* operand : node.operands) {
      Columns& bits = upcoming_[operand->id];
      if (map) AppendBits(map->pinned(), bits);
      for (TilePoint bit : upcoming_[id]) {
        if (bits.size() >= kLookAhead) break;
        AppendBits(map ? map->ToRow(bit) : bit, bits);
      }
    }
  }
}

ReindexLayouts ReindexPlanner::Plan(const Node& reindex, TileLayout row) const {
  const Node& operand = *reindex.operands[0];
  const int room = static_cast<int>(row.registers.size());
  // All that read one row agree on its layout, so it is converted once.
  TilePoint wanted = 0;
  for (size_t id = operand.id; id < upcoming_.size(); ++id) {
    const Node& other = *graph_.instructions[id];
    if (other.operands.empty() || other.operands[0] != &operand) continue;
    const std::optional<PointMap> map = PointMap::Of(graph_, other, shape_);
    if (map && std::popcount(wanted | map->pinned()) <= room) {
      wanted |= map->pinned();
    }
  }
  if ((wanted & ~BitsOf(row.registers)) != 0) {
    // A large tile is converted in rounds, for which some registers must stay.
    const int64_t bytes = int64_t{ByteWidth(operand.type)}
                          << std::popcount(row.bits());
    const int staying = std::clamp(
        Log2Floor(bytes) - Log2Floor(kConversionBufferBytes), 0, room);
    Columns choices(row.registers.begin(), row.registers.begin() + staying);
    choices.insert(choices.end(), upcoming_[operand.id].begin(),
                   upcoming_[operand.id].end());
    for (TilePoint bit : choices) {
      if (std::popcount(wanted) < room) wanted |= bit & row.bits();
    }
    row = WithRegisters(std::move(row), wanted);
  }

  const std::optional<PointMap> map = PointMap::Of(graph_, reindex, shape_);
  if (!map || (map->pinned() & ~wanted) != 0) return {row, std::nullopt};
  TileLayout result = {.registers = {}, .lanes = row.lanes, .warps = row.warps};
  for (TilePoint& bit : result.lanes) bit = map->ToResult(bit);
  for (TilePoint& bit : result.warps) bit = map->ToResult(bit);
  AppendBits(shape_.Bits(reindex.axes) & ~result.bits(), result.registers);
  // What spreads a few elements over a long axis needs more threads.
  if (std::ssize(result.registers) > room + 1) return {row, std::nullopt};
  return {row, result};
}

std::vector<int32_t> RenamedRegisters(const SymbolicTiledHloComputation& graph,
                                      const Node& reindex,
                                      const TileShape& shape,
                                      const TileLayout& row,
                                      const TileLayout& result) {
  const std::optional<PointMap> map = PointMap::Of(graph, reindex, shape);
  auto reads = [&](TilePoint bit, TilePoint held) {
    return map->ToRow(bit) == held;
  };
  if (!map || (map->pinned() & ~BitsOf(row.registers)) != 0 ||
      !absl::c_equal(result.lanes, row.lanes, reads) ||
      !absl::c_equal(result.warps, row.warps, reads)) {
    return {};
  }
  std::vector<int32_t> registers(result.register_count());
  for (int i = 0; i < result.register_count(); ++i) {
    registers[i] =
        row.RegisterOf(map->ToRow(Apply(result.registers, i)) ^ map->origin());
  }
  return registers;
}

bool IsKnownForEachRegister(const SymbolicTiledHloComputation& graph,
                            const Node& node, const TileShape& shape,
                            const TileLayout& layout) {
  if (node.kind != Node::Kind::kSelect || !node.clamps.empty()) return false;
  for (const SymbolicExpr& constraint : node.condition.constraints()) {
    if (!graph.whole.contains(AxisSet::In(constraint))) return false;
  }
  auto holds = [&](TilePoint point) {
    return node.condition.Evaluate(
        [&](int axis) { return shape.Coordinate(point, axis); });
  };
  const TilePoint threads = BitsOf(layout.lanes) | BitsOf(layout.warps);
  for (const TilePoint held : {TilePoint{0}, BitsOf(layout.registers)}) {
    for (TilePoint bits = threads; bits != 0; bits &= bits - 1) {
      if (holds(held | bits) != holds(held)) return false;
    }
  }
  return true;
}

}  // namespace xla
