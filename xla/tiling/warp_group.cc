#include "xla/tiling/warp_group.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"

namespace xla {
namespace {

constexpr int64_t kMostColumns = 256;
constexpr int kMostSpanBytes = 128;
// A core's registers, over the threads of one group.
constexpr int kRegistersForGroups = 512;

}  // namespace

std::optional<TileLayout> GroupAccumulatorLayout(
    const MatrixInstruction& instruction, const TileShape& shape,
    MatrixAxes axes, int warps) {
  const bool is_signed_bytes = instruction.lhs_type == PrimitiveType::kS8 &&
                               instruction.rhs_type == PrimitiveType::kS8;
  if (instruction.sum_type != PrimitiveType::kF32 && !is_signed_bytes) {
    return std::nullopt;
  }
  const int64_t groups = warps / kGroupWarps;
  const int64_t down = std::min(groups, shape.size(axes.row) / kGroupRows);
  if (down == 0) return std::nullopt;
  const int64_t columns = shape.size(axes.column) / (groups / down);
  if (columns < kLeastGroupColumns ||
      RegistersForColumns(std::min(columns, kMostColumns)) * groups >
          kRegistersForGroups) {
    return std::nullopt;
  }
  TileLayout layout =
      AccumulatorLayout(instruction, shape, axes,
                        static_cast<int>(down) * kGroupWarps,
                        /*whole_rows=*/true)
          .Project(shape.Bits(axes.row) | shape.LowBits(axes.column, columns));
  // The columns of one instruction are neighbours.
  for (int i = Log2Floor(columns); i < shape.BitCount(axes.column); ++i) {
    layout.warps.push_back(shape.Bit(axes.column, i));
  }
  return layout;
}

int64_t GroupColumns(const TileLayout& accumulator, const TileShape& shape,
                     MatrixAxes axes) {
  const TilePoint bits = shape.Bits(axes.column) & ~BitsOf(accumulator.warps);
  return std::min(kMostColumns, int64_t{1} << std::popcount(bits));
}

SharedLayout GroupSharedLayout(const Columns& along, const Columns& across,
                               int element_bytes, int64_t most_elements) {
  const int piece = Log2Floor(kVectorBytes / element_bytes);
  const int widest = Log2Floor(kMostSpanBytes / element_bytes);
  const int span = std::min(
      {widest, Log2Floor(most_elements), static_cast<int>(along.size())});
  SharedLayout layout;
  layout.bits.assign(along.begin(), along.begin() + span);
  layout.bits.insert(layout.bits.end(), across.begin(), across.end());
  layout.bits.insert(layout.bits.end(), along.begin() + span, along.end());
  for (size_t i = 0; i < layout.bits.size(); ++i) {
    layout.offsets.push_back(uint64_t{1} << i);
  }
  for (int i = piece; i < span; ++i) {
    layout.offsets[widest + i - piece] ^= uint64_t{1} << i;
  }
  return layout;
}

int64_t SpanOf(const SharedLayout& layout, const TileShape& shape) {
  const TilePoint along = shape.Bits(shape.AxisOf(layout.bits[0]));
  const auto* end = absl::c_find_if(
      layout.bits, [&](TilePoint bit) { return (bit & along) == 0; });
  return int64_t{1} << (end - layout.bits.begin());
}

// Eight lanes write together. They differ in two bits of the depth and in the
// line's third bit, which the swizzle sends to the three bits of the piece.
TileLayout TransposingLayout(const TileShape& shape, ThreadShape threads,
                             int kept_axis, const Columns& depth_order,
                             int element_bytes) {
  constexpr int kReadBits = 2;
  const int piece = Log2Floor(kVectorBytes / element_bytes);
  const int phase = std::min(piece + 2, static_cast<int>(depth_order.size()));
  TileLayout layout;
  Columns rest(depth_order.begin() + piece, depth_order.begin() + phase);
  for (int i = 0; i < shape.BitCount(kept_axis); ++i) {
    (i < kReadBits ? layout.registers : rest)
        .push_back(shape.Bit(kept_axis, i));
  }
  layout.registers.insert(layout.registers.end(), depth_order.begin(),
                          depth_order.begin() + piece);
  rest.insert(rest.end(), depth_order.begin() + phase, depth_order.end());
  const size_t lanes = Log2Floor(threads.lanes);
  const size_t all = Log2Floor(threads.count());
  rest.resize(std::max(rest.size(), all));
  layout.lanes.assign(rest.begin(), rest.begin() + lanes);
  layout.warps.assign(rest.begin() + lanes, rest.begin() + all);
  layout.registers.insert(layout.registers.end(), rest.begin() + all,
                          rest.end());
  return layout;
}

RegisterSplit RegisterSplit::For(int consumer_warps) {
  constexpr int kProducer = 40;
  constexpr int kStep = 8;
  const int groups = consumer_warps / kGroupWarps;
  // Two blocks with one group of consumers share a core.
  const int budget = kRegistersForGroups / (groups == 1 ? 2 : 1);
  const int at_launch = budget / (groups + 1) / kStep * kStep;
  return {.at_launch = at_launch,
          .producer = kProducer,
          .consumer =
              (at_launch * (groups + 1) - kProducer) / groups / kStep * kStep};
}

}  // namespace xla
