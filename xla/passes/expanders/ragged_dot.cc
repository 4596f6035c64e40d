// Each group's rows are cut into tiles of one size. The number of tiles has a
// bound that does not depend on the groups' sizes, so they make one batched
// product, with at most about twice the rows.
#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/hlo/builder.h"
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/expanders/functions.h"
#include "xla/passes/rewrite.h"

namespace xla::expanders {
namespace {

constexpr int64_t kMaxRowTile = 128;
// The most elements of partial sums that exist at once, unless one tile has
// more.
constexpr int64_t kMaxPartialSums = 1 << 22;

// For `positions[p]` and ascending `ends[b, x, g]`: the group of each position
// in each [b, x]. It is the number of groups if all of them end before it.
Expr GroupOf(Expr positions, Expr ends) {
  const Expr is_past = ends.Unsqueeze(2) <= positions.Unsqueeze(1);
  return Sum(is_past.As(ends.type()), {3});
}

// The tiles of [b, x] independent runs of `rows` rows. Rows past the last group
// belong to none, and groups are cut short at the last row.
class Tiling {
 public:
  // `sizes` is s64[b, x, g].
  Tiling(Expr sizes, int64_t rows, int64_t tile)
      : rows_(rows),
        tile_(tile),
        groups_(sizes.size(2)),
        count_((rows + groups_ * (tile - 1)) / tile) {
    ends_ = Min(CumulativeSum(sizes, 2), rows)
                .As(IndexType((count_ + 1) * tile + rows));
    const Expr lengths = ends_ - Pad(ends_, 0, 2, 1, -1);
    tile_ends_ = CumulativeSum((lengths + (tile - 1)) / tile, 2);
    const Expr padding = tile_ends_ * tile - ends_;
    shifts_ = Pad(padding, 0, 2, 1, -1);
    group_ = GroupOf(Iota(ends_, ends_.type(), {count_}), tile_ends_);
  }

  // [b, x, t]: each tile's group. Tiles that are left over have `groups`.
  Expr group() const { return group_; }

  // [b, x, t, tile]: the row at each place of each tile. It may be past the end
  // of the tile's group.
  Expr Rows() const {
    const Expr shift = Take(shifts_, group_, 2).Unsqueeze(-1);
    return Iota(ends_, ends_.type(), {count_, tile_}) - shift;
  }

  // Whether each of those rows is in the tile's group.
  Expr InGroup(Expr rows) const {
    return rows < Take(ends_, group_, 2).Unsqueeze(-1);
  }

  // [b, x, t, tile, n] back to [b, x, rows, n], with zero for rows in no group.
  Expr Untile(Expr tiles) const {
    const Expr row = Iota(ends_, ends_.type(), {rows_});
    const Expr group = GroupOf(row, ends_);
    const Expr place = row + Take(shifts_, group, 2);
    const Expr values = Take(tiles.Group({{0}, {1}, {2, 3}, {4}}), place, 2);
    return Where((group < groups_).Unsqueeze(-1), values, 0);
  }

 private:
  int64_t rows_, tile_, groups_, count_;
  // For each group: where its rows end, where its tiles end, and how far the
  // padding of earlier groups moves its rows.
  Expr ends_, tile_ends_, shifts_;
  Expr group_;
};

class RaggedDot {
 public:
  explicit RaggedDot(HloInstruction* hlo)
      : hlo_(hlo),
        lhs_(hlo->operand(0)),
        rhs_(hlo->operand(1)),
        numbers_(hlo->dot_dimension_numbers()),
        ragged_(hlo->GetInts(Attribute::kLhsRaggedDims)[0]),
        group_(ToInts(hlo->GetInts(Attribute::kRhsGroupDims))),
        lhs_free_(OtherDimensions(lhs_.rank(),
                                  {numbers_.lhs_batch_dimensions,
                                   numbers_.lhs_contracting_dimensions})),
        rhs_free_(OtherDimensions(
            rhs_.rank(), {numbers_.rhs_batch_dimensions,
                          numbers_.rhs_contracting_dimensions, group_})) {}

  Expr Expand() const {
    const Expr result = hlo_;
    if (absl::c_linear_search(numbers_.lhs_batch_dimensions, ragged_)) {
      return DotLike(*hlo_, lhs_, rhs_, numbers_, result.type());
    }
    if (lhs_.element_count() == 0 ||
        hlo_->operand(2)->shape().element_count() == 0) {
      return MakeZeros(hlo_->parent(), hlo_->shape());
    }
    return (absl::c_linear_search(lhs_free_, ragged_) ? RaggedRows()
                                                      : RaggedSum())
        .Reshape(result.sizes());
  }

 private:
  // [b, x, m, k] by [b, g, k, n] is [b, x, m, n].
  Expr RaggedRows() const {
    const auto [outer, rows] = SplitAtRagged(lhs_free_, lhs_free_);
    const Expr lhs = lhs_.Group({numbers_.lhs_batch_dimensions, outer, rows,
                                 numbers_.lhs_contracting_dimensions});
    const Expr rhs =
        rhs_.Group({numbers_.rhs_batch_dimensions, group_,
                    numbers_.rhs_contracting_dimensions, rhs_free_});
    const int64_t m = lhs.size(2);
    const int64_t tile =
        std::min(kMaxRowTile, PowerOfTwoCeil(CeilDiv(m, 2 * rhs.size(1))));
    const Tiling tiling(GroupSizes(lhs), m, tile);
    const Expr weights = Take(rhs, tiling.group(), 1);
    return tiling.Untile(DotLike(*hlo_, Take(lhs, tiling.Rows(), 2), weights,
                                 {{4}, {3}, {0, 1, 2}, {0, 1, 2}},
                                 Expr(hlo_).type()));
  }

  // [b, x, k, m] by [b, x, k, n] is [g, b, m, n]: the sum of each group's
  // tiles.
  Expr RaggedSum() const {
    const Ints& summed = numbers_.lhs_contracting_dimensions;
    const auto [lhs_outer, lhs_rows] = SplitAtRagged(summed, summed);
    const auto [rhs_outer, rhs_rows] =
        SplitAtRagged(numbers_.rhs_contracting_dimensions, summed);
    const Expr lhs = lhs_.Group(
        {numbers_.lhs_batch_dimensions, lhs_outer, lhs_rows, lhs_free_});
    const Expr rhs = rhs_.Group(
        {numbers_.rhs_batch_dimensions, rhs_outer, rhs_rows, rhs_free_});
    const Expr sizes = GroupSizes(lhs);
    const int64_t b = lhs.size(0), k = lhs.size(2), g = sizes.size(2);
    const Tiling tiling(sizes, k, CeilDiv(k, g));

    // A list of all tiles, with rows counted through all the runs.
    const PrimitiveType index =
        IndexType(std::max(2 * lhs.element_count(), (g + 1) * b));
    const Expr rows = tiling.Rows();
    const Expr first_row = Iota(rows, index, {b, lhs.size(1), 1, 1}) * k;
    const Expr inside = tiling.InGroup(rows);
    const Expr places = Where(inside, rows.As(index) + first_row, -1);
    const Expr group = tiling.group().As(index);
    const Expr batch = Iota(group, index, {b, 1, 1});
    const Expr slot = group * b + batch;
    const Expr targets = Where(group < g, slot, -1);
    return SumTiles(lhs.Group({{0, 1, 2}, {3}}), rhs.Group({{0, 1, 2}, {3}}),
                    places.Group({{0, 1, 2}, {3}}), targets.Group({{0, 1, 2}}),
                    g * b)
        .As(Expr(hlo_).type());
  }

  // Adds the product of the rows `places[t, ...]` of both sides to the result
  // `targets[t]`, for a few tiles t at a time. In both, -1 stands for none.
  Expr SumTiles(Expr lhs, Expr rhs, Expr places, Expr targets,
                int64_t results) const {
    const PrimitiveType type = WorkingType(Expr(hlo_).type());
    const HloComputation& add = *MakeReducer(
        hlo_->parent()->parent(),
        type == PrimitiveType::kPred ? HloOpcode::kOr : HloOpcode::kAdd, type);
    const int64_t tiles = targets.size(0), each = lhs.size(1) * rhs.size(1);
    const int64_t trips =
        CeilDiv(tiles, std::max<int64_t>(kMaxPartialSums / each, 1));
    const int64_t width = CeilDiv(tiles, trips);
    const Exprs lists = Each({places, targets}, [&](Expr x) {
      Ints sizes = x.sizes();
      sizes[0] = width;
      return Pad(x, -1, 0, 0, trips * width - tiles)
          .Reshape(Join({{trips}, sizes}));
    });
    const Exprs start =
        Chain({Full(lhs, type, {results, each}, 0), lhs, rhs}, lists);
    return For(trips, start, [&](Expr trip, const Exprs& state) {
      const Expr rows = state[3].At(0, trip).Squeeze(0);
      const Expr is_row = (rows >= 0).Unsqueeze(-1);
      const Exprs sides = Each(Part(state, 1, 3), [&](Expr x) {
        return Where(is_row, Take(x, rows), 0);
      });
      const Expr partial =
          DotLike(*hlo_, sides[0], sides[1], {{1}, {1}, {0}, {0}}, type)
              .Group({{0}, {1, 2}});
      const Expr sums =
          ScatterRows(state[0], state[4].At(0, trip).Squeeze(0), partial, add);
      return Chain({sums}, Part(state, 1, 5));
    })[0];
  }

  // `dimensions`, split at the place that the ragged one has in `of_lhs`.
  std::array<Ints, 2> SplitAtRagged(const Ints& dimensions,
                                    const Ints& of_lhs) const {
    const auto at =
        dimensions.begin() + (absl::c_find(of_lhs, ragged_) - of_lhs.begin());
    return {Ints(dimensions.begin(), at), Ints(at, dimensions.end())};
  }

  // As s64[b, x, g], counting the rows of `lhs[b, x, rows, ...]`, into which
  // the dimensions after the ragged one are merged.
  Expr GroupSizes(Expr lhs) const {
    Expr sizes = Expr(hlo_->operand(2)).As(PrimitiveType::kS64);
    const Ints all = {lhs.size(0), lhs.size(1), sizes.size(-1)};
    sizes = sizes.rank() == 1 ? sizes.BroadcastTo(all) : sizes.Reshape(all);
    const int64_t length = lhs_.size(ragged_);
    return Min(Max(sizes, 0), length) * (lhs.size(2) / length);
  }

  HloInstruction* hlo_;
  Expr lhs_, rhs_;
  DotDimensionNumbers numbers_;
  int64_t ragged_;
  Ints group_;  // The dimension of rhs, if any, that has a matrix for each
                // group.
  Ints lhs_free_, rhs_free_;
};

}  // namespace

Expansion ExpandRaggedDot(HloInstruction* hlo) {
  return RaggedDot(hlo).Expand();
}

}  // namespace xla::expanders
