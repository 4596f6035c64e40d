// Reductions and sorts in tiles, and the loops that reductions share.
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/tiling/running_maximum.h"
#include "xla/tiling/tiled_builder.h"

namespace xla {

using Node = SymbolicTiledHloInstruction;
using Tile = TiledHloInstruction;

const Tile* TiledGraphBuilder::FindResult(const Scope& scope,
                                          const Node& reduction,
                                          int64_t number) const {
  for (const auto& [region, tile] : built_[reduction.id]) {
    if (region == scope.region && number-- == 0) return tile;
  }
  return nullptr;
}

const Tile* TiledGraphBuilder::ResultOf(const Scope& scope,
                                        const Node& reduction, int64_t number) {
  if (!FindResult(scope, reduction, 0)) {
    if (reduction.kind == Node::Kind::kScan) {
      Scan(scope, reduction);
    } else if (reduction.kind == Node::Kind::kSort) {
      Sort(scope, reduction);
    } else if (reduction.reduced.overlaps(looped_)) {
      ReduceInLoop(scope, reduction);
    } else {
      ReduceAtOnce(scope, reduction);
    }
  }
  return FindResult(scope, reduction, number);
}

void TiledGraphBuilder::Sort(const Scope& scope, const Node& sort) {
  const TileLayout& layout = layouts_.OfReduction(sort);
  Tile::List rows;
  for (const Node* operand : sort.operands) {
    rows.push_back(Get(scope, *operand, layout));
  }
  const Tile* sorted = Add(scope, {.kind = Kind::kSort,
                                   .symbolic = &sort,
                                   .type = sort.type,
                                   .layout = layout,
                                   .operands = rows});
  Finish(scope, sort, Results(scope, sorted, rows, layout));
}

// Reductions of one pass do not need each other, so those with the same loop
// share it, and with it their loads. So do a running maximum, which comes
// first, and the sums that follow it.
Node::List TiledGraphBuilder::SiblingsOf(const Scope& scope,
                                         const Node& reduction) const {
  // One may need another through a recurrence, which their passes do not show.
  if (!graph_.stepped.empty() && !reduction.running) return {&reduction};
  auto key = [&](const Node& node) {
    return node.running ? std::tuple(node.running, 0, node.axes & looped_,
                                     node.reduced & looped_, false)
                        : std::tuple(node.running, passes_[node.id], node.axes,
                                     node.reduced & looped_,
                                     layouts_.MatrixAxesOf(node).has_value());
  };
  Node::List siblings;
  for (const auto& node : graph_.instructions) {
    if (node.get() == reduction.running ||
        (node->is_reduction() && key(*node) == key(reduction) &&
         !FindResult(scope, *node, 0))) {
      siblings.push_back(node.get());
    }
  }
  return siblings;
}

// Whether the stores over the axes of the reductions' loop can be done in it,
// which spares them a pass. It must run each trip, and only once.
bool TiledGraphBuilder::MayStoreInLoop(const Scope& scope,
                                       const Node::List& reductions) const {
  const Node& first = *reductions[0];
  const AxisSet axes = first.reduced & looped_;
  return !scope.parent && !first.running && !layouts_.MatrixAxesOf(first) &&
         (graph_.ordered | graph_.stepped).empty() &&
         absl::c_all_of(unbuilt_stores_,
                        [&](const Node* store) {
                          return (store->axes & looped_) != axes ||
                                 passes_[store->id] < passes_[first.id];
                        }) &&
         FindIdleTrips(reductions, *axes.begin()).terms.empty();
}

void TiledGraphBuilder::ReduceAtOnce(const Scope& scope,
                                     const Node& reduction) {
  const TileLayout& layout = layouts_.OfReduction(reduction);
  if (layouts_.MatrixAxesOf(reduction)) {
    const Tile* zero = Zero(scope, AccumulatorType(reduction), layout);
    return Finish(scope, reduction,
                  {MultiplyOnMatrixUnit(scope, reduction, zero)});
  }
  const TileLayout reduced = layout.Project(shape_.Bits(reduction.axes));
  Tile::List totals =
      ReduceTile(scope, reduction, Terms(scope, reduction), layout, reduced);
  if (reduction.kind == Node::Kind::kReduce) {
    totals = Combine(scope, reduction, Identities(scope, reduction), totals,
                     reduced);
  }
  Finish(scope, reduction, totals);
}

void TiledGraphBuilder::ReduceInLoop(const Scope& scope, const Node& first) {
  const Node::List siblings = SiblingsOf(scope, first);
  Scope body = OpenLoop(scope, first.reduced & looped_);
  body.running = first.running;
  Tile loop = {.kind = Kind::kLoop, .body = body.region};
  std::vector<Tile::List> carried;
  for (const Node* reduction : siblings) {
    carried.emplace_back();
    for (const Tile* identity : Identities(scope, *reduction)) {
      carried.back().push_back(
          Add(body, {.kind = Kind::kCarried,
                     .type = identity->type,
                     .layout = CarriedLayout(*reduction),
                     .number = std::ssize(loop.operands)}));
      loop.operands.push_back(identity);
    }
  }
  const Tile* rescaling = nullptr;
  for (size_t i = 0; i < siblings.size(); ++i) {
    Tile::List so_far = carried[i];
    if (body.running && i > 0) {
      if (!rescaling) rescaling = Rescaling(body, carried[0][0]);
      const TileLayout& layout = so_far[0]->layout;
      const Tile* factor =
          Convert(body, rescaling, layout.Project(rescaling->layout.bits()));
      so_far[0] = Multiply(body, so_far[0], Cast(body, factor, so_far[0]->type),
                           layout);
    }
    for (const Tile* next : Accumulate(body, *siblings[i], so_far)) {
      body.region->yields.push_back(next);
      if (siblings[i] == body.running) Remember(body, *body.running, next);
    }
  }
  if (MayStoreInLoop(scope, siblings)) BuildStores(body);
  SkipIdleTrips(scope, siblings, carried, loop);
  const Tile* results = CloseLoop(body, std::move(loop));
  for (size_t i = 0; i < siblings.size(); ++i) {
    Tile::List last;
    for (const Tile* total : carried[i]) {
      last.push_back(
          Result(scope, results, total->number, total->type, total->layout));
    }
    Finish(scope, *siblings[i], Totals(scope, *siblings[i], last));
  }
}

// A running maximum is complete after every trip. The sums that follow it keep
// few registers, as each is rescaled.
TileLayout TiledGraphBuilder::CarriedLayout(const Node& reduction) const {
  const TileLayout& layout = layouts_.OfReduction(reduction);
  const TilePoint reduced = shape_.Bits(reduction.reduced);
  if (!reduction.running || reduction.kind == Node::Kind::kContract) {
    return layout;
  }
  return layout.Project(reduction.running == &reduction
                            ? ~reduced
                            : ~(reduced & BitsOf(layout.registers)));
}

Tile::List TiledGraphBuilder::Identities(const Scope& scope,
                                         const Node& reduction) {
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
Tile::List TiledGraphBuilder::Terms(const Scope& scope, const Node& reduction) {
  const TileLayout& layout = layouts_.OfReduction(reduction);
  const Tile::List identities = Identities(scope, reduction);
  Tile::List terms;
  if (reduction.kind == Node::Kind::kContract) {
    const PrimitiveType type = AccumulatorType(reduction);
    Tile::List factors;
    for (const Node* factor : reduction.operands) {
      factors.push_back(Cast(scope, Get(scope, *factor, layout), type));
    }
    terms.push_back(Multiply(scope, factors[0], factors[1], layout));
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

Tile::List TiledGraphBuilder::Accumulate(const Scope& loop,
                                         const Node& reduction,
                                         const Tile::List& carried) {
  if (layouts_.MatrixAxesOf(reduction)) {
    return {MultiplyOnMatrixUnit(loop, reduction, carried[0])};
  }
  const TileLayout& layout = layouts_.OfReduction(reduction);
  Tile::List terms = Terms(loop, reduction);
  if (carried[0]->layout != layout) {
    terms = ReduceTile(loop, reduction, terms, layout, carried[0]->layout);
  }
  return Combine(loop, reduction, carried, terms, carried[0]->layout);
}

const Tile* TiledGraphBuilder::FusedWeight(const Scope& scope, const Node& node,
                                           const TileLayout& layout) {
  constexpr int kLeastScoresPerShift = 8;
  constexpr double kLargestScale = 1e9;
  const std::optional<Weight> weight = Weight::Of(node);
  if (!weight || node.type != PrimitiveType::kF32 ||
      weight->k > kLargestScale ||
      layout.register_count() <
          kLeastScoresPerShift *
              layout.Project(shape_.Bits(weight->shift->axes))
                  .register_count()) {
    return nullptr;
  }
  return Add(scope, {.kind = Kind::kWeight,
                     .type = node.type,
                     .layout = layout,
                     .operands = {Get(scope, *weight->score, layout),
                                  Get(scope, *weight->shift, layout)},
                     .constant = weight->k});
}

// The loop's softmax weight, with the old maximum as its score.
const Tile* TiledGraphBuilder::Rescaling(const Scope& loop,
                                         const Tile* old_maximum) {
  const Node& weight = **absl::c_find_if(graph_.instructions, [&](auto& node) {
    return node->running == loop.running && Weight::Of(*node);
  });
  const Node& shift = *Weight::Of(weight)->shift;
  const TileLayout& layout = old_maximum->layout;
  auto get = [&](const Node* node) { return Get(loop, *node, layout); };
  const Tile* old_shift =
      Apply(loop, shift, layout,
            {get(shift.operands[0]), old_maximum, get(shift.operands[2])});
  const Node& exponent = *weight.operands[0];
  const bool is_scaled = exponent.is(HloOpcode::kMultiply);
  const Tile* value = Apply(loop, is_scaled ? *exponent.operands[0] : exponent,
                            layout, {old_shift, get(&shift)});
  if (is_scaled) {
    value = Apply(loop, exponent, layout, {value, get(exponent.operands[1])});
  }
  return Apply(loop, weight, layout, {value});
}

Tile::List TiledGraphBuilder::Combine(const Scope& scope, const Node& reduction,
                                      Tile::List operands,
                                      const Tile::List& terms,
                                      const TileLayout& layout) {
  operands.insert(operands.end(), terms.begin(), terms.end());
  const Tile* combined = Add(scope, {.kind = Kind::kCombine,
                                     .symbolic = &reduction,
                                     .type = terms[0]->type,
                                     .layout = layout,
                                     .operands = operands});
  return Results(scope, combined, terms, layout);
}

Tile::List TiledGraphBuilder::ReduceTile(const Scope& scope,
                                         const Node& reduction,
                                         const Tile::List& terms,
                                         const TileLayout& from,
                                         const TileLayout& to) {
  const Tile* reduced = Add(scope, {.kind = Kind::kReduce,
                                    .symbolic = &reduction,
                                    .type = terms[0]->type,
                                    .layout = from,
                                    .operands = terms,
                                    .reduced = from.bits() & ~to.bits()});
  return Results(scope, reduced, terms, to);
}

Tile::List TiledGraphBuilder::Totals(const Scope& scope, const Node& reduction,
                                     const Tile::List& carried) {
  const TileLayout& layout = carried[0]->layout;
  const TileLayout reduced = layout.Project(shape_.Bits(reduction.axes));
  if (layout == reduced) return carried;
  return ReduceTile(scope, reduction, carried, layout, reduced);
}

void TiledGraphBuilder::Finish(const Scope& scope, const Node& reduction,
                               Tile::List totals) {
  if (reduction.kind == Node::Kind::kContract) {
    totals[0] = Cast(scope, totals[0], reduction.type);
  }
  for (const Tile* total : totals) Remember(scope, reduction, total);
}

}  // namespace xla
