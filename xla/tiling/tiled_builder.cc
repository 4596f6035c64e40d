#include "xla/tiling/tiled_builder.h"

#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/tiling/layout_choice.h"

namespace xla {

// Works back from the stores. A value is computed once for each layout that is
// asked of it, in the outermost loop that steps through all of its axes.
class TiledGraphBuilder {
 public:
  explicit TiledGraphBuilder(TiledHloComputation& tiled)
      : tiled_(tiled),
        graph_(tiled.symbolic()),
        shape_(tiled.shape()),
        layouts_(tiled),
        built_(graph_.instructions.size()) {
    for (int axis : graph_.sequential) {
      if (tiled.TileCount(AxisSet::Of(axis)) > 1) looped_ |= AxisSet::Of(axis);
    }
  }

  void Build() {
    Scope block = OpenScope(nullptr, {});
    std::vector<AxisSet> done;
    for (const Node* first : graph_.stores) {
      const AxisSet axes = first->axes & looped_;
      if (absl::c_linear_search(done, axes)) continue;
      done.push_back(axes);
      Scope scope = axes.empty() ? block : OpenScope(&block, axes);
      for (const Node* store : graph_.stores) {
        if ((store->axes & looped_) != axes) continue;
        Compute(scope, *store, layouts_.OfStore(*store));
      }
      if (!axes.empty())
        Add(block, {.kind = Kind::kLoop, .body = scope.region});
    }
  }

 private:
  using Node = SymbolicTiledHloInstruction;
  using Tile = TiledHloInstruction;
  using Kind = Tile::Kind;

  struct Scope {
    const Scope* parent;
    TiledRegion* region;
  };

  // A node's tiles in one region. A reduction's results come first, in order.
  struct Built {
    const TiledRegion* region;
    const Tile* tile;
  };

  Scope OpenScope(const Scope* parent, AxisSet axes) {
    TiledRegion& region = tiled_.regions_.emplace_back();
    region.axes = axes;
    return {parent, &region};
  }

  static const Scope& HomeOf(const Node& node, const Scope& scope) {
    const Scope* home = &scope;
    while (home->parent && !home->region->axes.overlaps(node.axes)) {
      home = home->parent;
    }
    return *home;
  }

  const Tile* Add(const Scope& scope, Tile tile) {
    tile.id = static_cast<int>(tiled_.instructions_.size());
    tiled_.instructions_.push_back(std::make_unique<Tile>(std::move(tile)));
    return scope.region->instructions.emplace_back(
        tiled_.instructions_.back().get());
  }

  const Tile* Cast(const Scope& scope, const Tile* tile, PrimitiveType type) {
    if (tile->type == type) return tile;
    return Add(scope, {.kind = Kind::kCast,
                       .type = type,
                       .layout = tile->layout,
                       .operands = {tile}});
  }

  const Tile* Zero(const Scope& scope, PrimitiveType type,
                   const TileLayout& layout) {
    return Add(scope, {.kind = Kind::kZero, .type = type, .layout = layout});
  }

  const Tile* Result(const Scope& scope, const Tile* tuple, int64_t number,
                     PrimitiveType type, const TileLayout& layout) {
    return Add(scope, {.kind = Kind::kResult,
                       .type = type,
                       .layout = layout,
                       .operands = {tuple},
                       .number = number});
  }

  // The node's tile in the projection of `user_layout` on to its axes.
  const Tile* Get(const Scope& user_scope, const Node& node,
                  const TileLayout& user_layout) {
    const Scope& scope = HomeOf(node, user_scope);
    const TileLayout layout = user_layout.Project(shape_.Bits(node.axes));
    if (const Tile* known = Find(scope, node, layout)) return known;
    const std::optional<TileLayout> detour = layouts_.Detour(node, layout);
    if (!detour) return Remember(scope, node, Compute(scope, node, layout));

    const Tile* before = Find(scope, node, *detour);
    if (!before) before = Remember(scope, node, Compute(scope, node, *detour));
    return Remember(scope, node,
                    Add(scope, {.kind = Kind::kConvertLayout,
                                .type = node.type,
                                .layout = layout,
                                .operands = {before}}));
  }

  const Tile* Find(const Scope& scope, const Node& node,
                   const TileLayout& layout) const {
    for (const auto& [region, tile] : built_[node.id]) {
      if (region == scope.region && tile->layout == layout) return tile;
    }
    return nullptr;
  }

  const Tile* Remember(const Scope& scope, const Node& node, const Tile* tile) {
    built_[node.id].push_back({scope.region, tile});
    return tile;
  }

  const Tile* Compute(const Scope& scope, const Node& node,
                      const TileLayout& layout) {
    if (node.kind == Node::Kind::kResult) {
      return ResultOf(scope, *node.operands[0], node.number);
    }
    if (node.kind == Node::Kind::kContract) return ResultOf(scope, node, 0);
    Tile::List operands;
    for (const Node::List& list : {node.operands, node.clamps}) {
      for (const Node* operand : list) {
        operands.push_back(Get(scope, *operand, layout));
      }
    }
    return Add(scope, {.kind = Kind::kSymbolic,
                       .symbolic = &node,
                       .type = node.type,
                       .layout = layout,
                       .operands = operands});
  }

  const Tile* FindResult(const Scope& scope, const Node& reduction,
                         int64_t number) const {
    for (const auto& [region, tile] : built_[reduction.id]) {
      if (region == scope.region && number-- == 0) return tile;
    }
    return nullptr;
  }

  const Tile* ResultOf(const Scope& scope, const Node& reduction,
                       int64_t number) {
    if (!FindResult(scope, reduction, 0)) {
      reduction.is_reduction() ? Reduce(scope, reduction)
                               : ScanOrSort(scope, reduction);
    }
    return FindResult(scope, reduction, number);
  }

  void ScanOrSort(const Scope& scope, const Node& node) {
    const TileLayout& layout = layouts_.OfReduction(node);
    const bool is_sort = node.kind == Node::Kind::kSort;
    Tile::List rows;
    if (is_sort) {
      for (const Node* operand : node.operands) {
        rows.push_back(Get(scope, *operand, layout));
      }
    } else {
      rows = Terms(scope, node);
    }
    Tile::List operands = rows;
    if (!is_sort) {
      for (const Tile* init : Identities(scope, node)) operands.push_back(init);
    }
    const Tile* done = Add(scope, {.kind = is_sort ? Kind::kSort : Kind::kScan,
                                   .symbolic = &node,
                                   .type = node.type,
                                   .layout = layout,
                                   .operands = operands});
    Finish(scope, node, Results(scope, done, rows, layout));
  }

  // A product on the matrix unit has a loop even for one trip, to stage in.
  AxisSet LoopAxesOf(const Node& reduction) const {
    return layouts_.MatrixAxesOf(reduction) ? reduction.reduced
                                            : reduction.reduced & looped_;
  }

  // Reductions of equal depth do not need each other, so those with the same
  // loop share it, and with it their loads.
  Node::List SiblingsOf(const Scope& scope, const Node& reduction) const {
    if (LoopAxesOf(reduction).empty()) return {&reduction};
    auto key = [&](const Node& node) {
      return std::tuple(node.depth, node.axes, LoopAxesOf(node),
                        layouts_.MatrixAxesOf(node).has_value());
    };
    Node::List siblings;
    for (const auto& node : graph_.instructions) {
      if (node->is_reduction() && key(*node) == key(reduction) &&
          !FindResult(scope, *node, 0)) {
        siblings.push_back(node.get());
      }
    }
    return siblings;
  }

  void Reduce(const Scope& scope, const Node& first) {
    const AxisSet axes = LoopAxesOf(first);
    if (axes.empty()) {
      Tile::List totals = ReduceTile(scope, first, Terms(scope, first));
      if (first.kind == Node::Kind::kReduce) {
        totals = Combine(scope, first, Identities(scope, first), totals,
                         totals[0]->layout);
      }
      Finish(scope, first, totals);
      return;
    }
    const Node::List siblings = SiblingsOf(scope, first);
    const Scope loop = OpenScope(&scope, axes);
    Tile::List initial;
    std::vector<Tile::List> carried;
    for (const Node* reduction : siblings) {
      carried.emplace_back();
      for (const Tile* identity : Identities(scope, *reduction)) {
        carried.back().push_back(
            Add(loop, {.kind = Kind::kCarried,
                       .type = identity->type,
                       .layout = layouts_.OfReduction(*reduction),
                       .number = std::ssize(initial)}));
        initial.push_back(identity);
      }
    }
    for (size_t i = 0; i < siblings.size(); ++i) {
      for (const Tile* next : Accumulate(loop, *siblings[i], carried[i])) {
        loop.region->yields.push_back(next);
      }
    }
    const Tile* results = Add(
        scope, {.kind = Kind::kLoop, .operands = initial, .body = loop.region});
    for (size_t i = 0; i < siblings.size(); ++i) {
      Tile::List totals;
      for (const Tile* total : carried[i]) {
        totals.push_back(
            Result(scope, results, total->number, total->type, total->layout));
      }
      if (!layouts_.MatrixAxesOf(*siblings[i])) {
        totals = ReduceTile(scope, *siblings[i], totals);
      }
      Finish(scope, *siblings[i], totals);
    }
  }

  Tile::List Identities(const Scope& scope, const Node& reduction) {
    const TileLayout scalar = layouts_.OfReduction(reduction).Project(0);
    if (reduction.kind == Node::Kind::kContract) {
      return {Zero(scope, AccumulatorType(reduction), scalar)};
    }
    Tile::List identities;
    const size_t count = reduction.operands.size() / 2;
    for (size_t i = 0; i < count; ++i) {
      identities.push_back(Get(scope, *reduction.operands[count + i], scalar));
    }
    return identities;
  }

  // What one trip adds to a reduction that is not on the matrix unit.
  Tile::List Terms(const Scope& scope, const Node& reduction) {
    const TileLayout& layout = layouts_.OfReduction(reduction);
    const Tile::List identities = Identities(scope, reduction);
    Tile::List terms;
    if (reduction.kind == Node::Kind::kContract) {
      const PrimitiveType type = AccumulatorType(reduction);
      Tile::List factors;
      for (const Node* factor : reduction.operands) {
        factors.push_back(Cast(scope, Get(scope, *factor, layout), type));
      }
      terms.push_back(Add(scope, {.kind = Kind::kMultiply,
                                  .type = type,
                                  .layout = layout,
                                  .operands = factors}));
    } else {
      for (size_t i = 0; i < identities.size(); ++i) {
        terms.push_back(Get(scope, *reduction.operands[i], layout));
      }
    }
    for (size_t i = 0; i < terms.size(); ++i) {
      terms[i] = MaskTail(scope, reduction, layout, terms[i], identities[i]);
    }
    return terms;
  }

  const Tile* MaskTail(const Scope& scope, const Node& reduction,
                       const TileLayout& layout, const Tile* value,
                       const Tile* identity) {
    if (tiled_.WithTails(reduction.reduced | reduction.along).empty())
      return value;
    return Add(scope, {.kind = Kind::kMaskTail,
                       .symbolic = &reduction,
                       .type = value->type,
                       .layout = layout,
                       .operands = {value, identity}});
  }

  Tile::List Accumulate(const Scope& loop, const Node& reduction,
                        const Tile::List& carried) {
    if (layouts_.MatrixAxesOf(reduction)) {
      return {MultiplyOnMatrixUnit(loop, reduction, carried[0])};
    }
    const Tile::List terms = Terms(loop, reduction);
    return Combine(loop, reduction, carried, terms, carried[0]->layout);
  }

  Tile::List Combine(const Scope& scope, const Node& reduction,
                     Tile::List operands, const Tile::List& terms,
                     const TileLayout& layout) {
    operands.insert(operands.end(), terms.begin(), terms.end());
    const Tile* combined = Add(scope, {.kind = Kind::kCombine,
                                       .symbolic = &reduction,
                                       .type = terms[0]->type,
                                       .layout = layout,
                                       .operands = operands});
    return Results(scope, combined, terms, layout);
  }

  Tile::List ReduceTile(const Scope& scope, const Node& reduction,
                        const Tile::List& terms) {
    const TileLayout& layout = layouts_.OfReduction(reduction);
    const Tile* reduced = Add(scope, {.kind = Kind::kReduce,
                                      .symbolic = &reduction,
                                      .type = terms[0]->type,
                                      .layout = layout,
                                      .operands = terms});
    return Results(scope, reduced, terms,
                   layout.Project(shape_.Bits(reduction.axes)));
  }

  // The results of `tuple`, which have the types of `like`.
  Tile::List Results(const Scope& scope, const Tile* tuple,
                     const Tile::List& like, const TileLayout& layout) {
    Tile::List results;
    for (const Tile* tile : like) {
      results.push_back(
          Result(scope, tuple, std::ssize(results), tile->type, layout));
    }
    return results;
  }

  void Finish(const Scope& scope, const Node& reduction, Tile::List totals) {
    if (reduction.kind == Node::Kind::kContract) {
      totals[0] = Cast(scope, totals[0], reduction.type);
    }
    for (const Tile* total : totals) Remember(scope, reduction, total);
  }

  const Tile* MultiplyOnMatrixUnit(const Scope& loop, const Node& product,
                                   const Tile* accumulator) {
    const MatrixAxes axes = *layouts_.MatrixAxesOf(product);
    const bool swapped = !product.operands[0]->axes.contains(axes.row);
    const Tile* rows = Stage(loop, product, swapped ? 1 : 0, axes.row);
    const Tile* columns = Stage(loop, product, swapped ? 0 : 1, axes.column);
    return Add(loop, {.kind = Kind::kDot,
                      .symbolic = &product,
                      .type = accumulator->type,
                      .layout = accumulator->layout,
                      .operands = {rows, columns, accumulator},
                      .matrix_axes = axes});
  }

  const Tile* Stage(const Scope& loop, const Node& product, int operand,
                    int kept_axis) {
    const Node& node = *product.operands[operand];
    const MatrixAxes axes = *layouts_.MatrixAxesOf(product);
    const PrimitiveType type = node.type == product.operands[1 - operand]->type
                                   ? node.type
                                   : PrimitiveType::kF32;
    const TileLayout read_layout =
        OperandLayout(*MatrixInstructionFor(product, tiled_.device()), shape_,
                      axes, kept_axis, layouts_.OfReduction(product));
    for (const Tile* known : loop.region->instructions) {
      if (known->kind == Kind::kStage && known->symbolic == &node &&
          known->type == type && *known->read_layout == read_layout) {
        return known;
      }
    }

    const Scope stage = OpenScope(&loop, loop.region->axes);
    const TileLayout layout = layouts_.OfStage(node, kept_axis, axes.depth);
    const Tile* value = Cast(stage, Get(stage, node, layout), type);
    // A load gives zero past the ends of its axes by itself.
    const bool is_load = node.kind == Node::Kind::kLoad &&
                         node.axes.contains(AxisSet::Of(axes.depth));
    if (!is_load) {
      value = MaskTail(stage, product, layout, value,
                       Zero(stage, type, layout.Project(0)));
    }
    stage.region->yields = {value};
    const bool is_async =
        tiled_.device().has_async_copies() && is_load &&
        value->kind == Kind::kSymbolic &&
        node.access.VectorSize(shape_, layout) * ByteWidth(type) >= 4;
    return Add(loop, {.kind = Kind::kStage,
                      .symbolic = &node,
                      .type = type,
                      .layout = layout,
                      .body = stage.region,
                      .read_layout = std::make_unique<TileLayout>(read_layout),
                      .is_async = is_async});
  }

  TiledHloComputation& tiled_;
  const SymbolicTiledHloComputation& graph_;
  const TileShape& shape_;
  const LayoutChoice layouts_;
  AxisSet looped_;
  std::vector<absl::InlinedVector<Built, 2>> built_;
};

void BuildTiledGraph(TiledHloComputation& tiled) {
  TiledGraphBuilder(tiled).Build();
}

}  // namespace xla
