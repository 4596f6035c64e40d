// Masks in tiles: tails, selects that most tiles need not make, and trips that
// a loop need not run.
#include <memory>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/tiling/tiled_builder.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;
using Tile = TiledHloInstruction;

// A branch pays for itself from about this many selects.
constexpr int kLeastShortcutRegisters = 16;

}  // namespace

const Tile* TiledGraphBuilder::MaskTail(const Scope& scope,
                                        const Node& reduction,
                                        const TileLayout& layout,
                                        const Tile* value,
                                        const Tile* identity) {
  const AxisSet tails = tiled_.WithTails(reduction.reduced | reduction.along);
  if (tails.empty()) return value;
  Tile masked = {.kind = Kind::kMaskTail,
                 .symbolic = &reduction,
                 .type = value->type,
                 .layout = layout,
                 .operands = {value, identity}};
  // A branch would keep loads from overlapping, but not after a product.
  if (!reduction.running || !looped_.contains(tails) ||
      value->layout != layout ||
      layout.register_count() < kLeastShortcutRegisters) {
    return Add(scope, std::move(masked));
  }
  const Scope slow = OpenScope(&scope, {});
  slow.region->yields = {Add(slow, std::move(masked))};
  return AddConditional(scope,
                        {.kind = Kind::kShortcut,
                         .type = value->type,
                         .layout = layout,
                         .operands = {value},
                         .body = slow.region},
                        {.inside = tails}, layout);
}

bool TiledGraphBuilder::AddMargin(MaskTerm term, AxisSet varying,
                                  TileCondition& condition) const {
  const auto found = graph_.margins.find(term.pred);
  if (found == graph_.margins.end()) return false;
  const Node& margin = *found->second;
  if (absl::c_any_of(margin.clamps, [&](const Node* clamp) {
        return shape_.Bits(clamp->axes) != 0 || clamp->axes.overlaps(varying);
      })) {
    return false;
  }
  condition.predicate.RequireNonNegative(term.wanted ? margin.address
                                                     : -1 - margin.address);
  for (const Node* clamp : margin.clamps) {
    if (!absl::c_linear_search(condition.clamps, clamp)) {
      condition.clamps.push_back(clamp);
    }
  }
  return true;
}

const Tile* TiledGraphBuilder::AddConditional(const Scope& scope, Tile tile,
                                              TileCondition condition,
                                              const TileLayout& layout) {
  for (const Node* clamp : condition.clamps) {
    tile.operands.push_back(Get(scope, *clamp, layout));
  }
  tile.condition = std::make_unique<TileCondition>(std::move(condition));
  return Add(scope, std::move(tile));
}

const Tile* TiledGraphBuilder::SelectWithShortcut(const Scope& scope,
                                                  const Node& select,
                                                  const TileLayout& layout) {
  if (graph_.margins.empty() || !select.is_chained ||
      layout.register_count() < kLeastShortcutRegisters) {
    return nullptr;
  }
  const int fill = FillOperand(select);
  if (fill == 0 || select.operands[3 - fill]->axes != select.axes) {
    return nullptr;
  }
  TileCondition condition;
  for (const MaskTerm term : Conjuncts({select.operands[0], fill == 2})) {
    if (!AddMargin(term, {}, condition)) return nullptr;
  }
  Tile::List operands(3);
  for (const int i : {1, 2})
    operands[i] = Get(scope, *select.operands[i], layout);
  const Scope slow = OpenScope(&scope, select.axes & graph_.sequential);
  operands[0] = Get(slow, *select.operands[0], layout);
  slow.region->yields = {Apply(slow, select, layout, operands)};
  return AddConditional(scope,
                        {.kind = Kind::kShortcut,
                         .type = select.type,
                         .layout = layout,
                         .operands = {operands[3 - fill]},
                         .body = slow.region},
                        std::move(condition), layout);
}

void TiledGraphBuilder::SkipIdleTrips(const Scope& scope,
                                      const Node::List& reductions,
                                      const std::vector<Tile::List>& carried,
                                      Tile& loop) {
  const AxisSet axes = loop.body->axes;
  const int slowest = *axes.begin();
  const IdleTrips idle = FindIdleTrips(reductions, slowest);
  if (idle.terms.empty()) return;
  auto at_most = [&](const Scope& in, const Node& node, const Tile* value,
                     double limit) {
    if (!IsFloat(value->type)) value = Cast(in, value, PrimitiveType::kF32);
    return Add(in, {.kind = Kind::kAtMost,
                    .symbolic = &node,
                    .layout = value->layout,
                    .operands = {value},
                    .constant = limit});
  };

  // A margin gives its trips outright. Other terms are tried from both ends.
  TileCondition condition;
  std::vector<MaskTerm> probed;
  AxisSet probed_axes;
  for (const MaskTerm term : idle.terms) {
    if (AddMargin(term, axes, condition) &&
        graph_.margins.at(term.pred)->address.Coefficient(slowest) != 0) {
      continue;
    }
    probed.push_back(term);
    probed_axes |= term.pred->axes;
  }
  const Scope probe = OpenScope(&scope, axes);
  for (const MaskTerm term : probed) {
    const TileLayout layout = layouts_.OfTest(*probed[0].pred, probed_axes);
    const Tile* holds = Get(probe, *term.pred, layout);
    if (!term.wanted) holds = at_most(probe, *term.pred, holds, 0);
    Tile::List& all = probe.region->yields;
    all = {all.empty() ? holds : Multiply(probe, all[0], holds, layout)};
  }
  loop.window = AddConditional(
      scope, {.kind = Kind::kWindow, .body = probe.region},
      std::move(condition), layouts_.OfReduction(*reductions[0]));
  if (idle.guards.empty()) return;

  AxisSet guarded;
  for (const IdleTrips::Guard& guard : idle.guards) guarded |= guard.node->axes;
  const Scope doubt = OpenScope(&scope, guarded & axes);
  for (const auto& [node, limit] : idle.guards) {
    const Tile* value;
    if (const auto* own = absl::c_find(reductions, node);
        own != reductions.end()) {
      const Tile& last = *carried[own - reductions.begin()][0];
      value = Totals(doubt, *node,
                     {Add(doubt, {.kind = Kind::kCarried,
                                  .type = last.type,
                                  .layout = last.layout,
                                  .number = last.number})})[0];
    } else if (node->kind == Node::Kind::kReduce) {
      value = ResultOf(HomeOf(doubt, node->axes), *node, 0);
    } else {
      value = Get(doubt, *node, layouts_.OfTest(*node, node->axes));
    }
    doubt.region->yields.push_back(at_most(doubt, *node, value, limit));
  }
  loop.doubt = doubt.region;
}

}  // namespace xla
