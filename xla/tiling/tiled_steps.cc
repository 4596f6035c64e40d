// State that passes from trip to trip of a loop over an ordered axis: that of a
// recurrence, and the total so far of a scan that is longer than its tile.
//
// The loop is a store's or a reduction's. The state joins whichever it is
// needed in, when that closes.
#include <algorithm>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/status.h"
#include "xla/indexing/operand_indexing.h"
#include "xla/tiling/tiled_builder.h"

namespace xla {

using Node = SymbolicTiledHloInstruction;
using Tile = TiledHloInstruction;

TiledGraphBuilder::State& TiledGraphBuilder::AddState(
    const Scope& loop, const Node& node, const Tile* initial,
    const TileLayout& layout) {
  const bool is_reversed = node.kind == Node::Kind::kScan
                               ? AsCumulation(*node.hlo)->is_reversed
                               : node.number != 0;
  std::vector<State>& states = states_[loop.region];
  if (!loop.is_loop || loop.running || loop.region->axes != node.along ||
      (!states.empty() && states[0].is_reversed != is_reversed)) {
    status_ = InvalidArgument("no loop of the schedule takes the steps of ",
                              node.hlo->name(), " in order");
  }
  Add(loop, {.kind = Kind::kCarried, .type = initial->type, .layout = layout});
  return states.emplace_back(State{.node = &node,
                                   .carried = tiled_.instructions_.back().get(),
                                   .initial = initial,
                                   .is_reversed = is_reversed});
}

const Tile* TiledGraphBuilder::Carry(const Scope& loop, const Node& carried) {
  const TileLayout& layout = layouts_.OfReduction(carried);
  const Tile* initial = Get(loop, *carried.operands[0], layout);
  return AddState(loop, carried, initial, layout).carried;
}

const Tile* TiledGraphBuilder::FinalState(const Scope& scope,
                                          const Node& final) {
  if (const Tile* known = FindResult(scope, final, 0)) return known;
  const Node& carried = *final.operands[0];
  const Scope body = OpenLoop(scope, final.reduced);
  Get(body, carried, layouts_.OfReduction(carried));
  CloseLoop(body, {.kind = Kind::kLoop, .body = body.region});
  return FindResult(scope, final, 0);
}

void TiledGraphBuilder::Scan(const Scope& scope, const Node& scan) {
  const TileLayout& layout = layouts_.OfReduction(scan);
  const TileLayout of_totals = layout.Project(~shape_.Bits(scan.along));
  const bool is_looped = scan.along.overlaps(looped_);
  const Tile::List terms = Terms(scope, scan);
  Tile::List operands = terms;
  for (const Tile* identity : Identities(scope, scan)) {
    operands.push_back(is_looped
                           ? AddState(scope, scan, identity, of_totals).carried
                           : identity);
  }
  const Tile* done = Add(scope, {.kind = Kind::kScan,
                                 .symbolic = &scan,
                                 .type = scan.type,
                                 .layout = layout,
                                 .operands = operands,
                                 .number = is_looped});
  Finish(scope, scan, Results(scope, done, terms, layout));
  if (!is_looped) return;
  int64_t number = std::ssize(terms);
  for (State& state :
       absl::MakeSpan(states_[scope.region]).last(terms.size())) {
    state.next = Result(scope, done, number++, state.carried->type, of_totals);
  }
}

const Tile* TiledGraphBuilder::CloseLoop(const Scope& body, Tile loop) {
  const AxisSet axes = body.region->axes;
  Node::List finals;
  // The list grows as the next values ask for more of the state.
  for (size_t i = 0; i < states_[body.region].size(); ++i) {
    State state = states_[body.region][i];
    const TileLayout& layout = state.carried->layout;
    if (!state.next) {
      state.next = Get(body, *state.node->next, layout);
      // No second loop should have to run for a recurrence's final values.
      for (const auto& node : graph_.instructions) {
        if (node->kind != Node::Kind::kFinal || node->reduced != axes ||
            node->reduced != state.node->along ||
            node->operands[0]->hlo->parent() != state.node->hlo->parent() ||
            absl::c_linear_search(finals, node.get())) {
          continue;
        }
        finals.push_back(node.get());
        for (const Node* carried : node->operands) {
          Get(body, *carried, layouts_.OfReduction(*carried));
        }
      }
    }
    if (state.next->layout != layout) {
      state.next = Add(body, {.kind = Kind::kCast,
                              .type = state.next->type,
                              .layout = layout,
                              .operands = {state.next}});
    }
    state.carried->number = std::ssize(loop.operands);
    loop.operands.push_back(state.initial);
    loop.is_reversed = state.is_reversed;
    body.region->yields.push_back(state.next);
    if (loop.window) status_ = InvalidArgument("a scan cannot skip trips");
  }
  auto carried_tile = [&](const Node* carried) {
    return Find(body, *carried, layouts_.OfReduction(*carried));
  };
  if (!finals.empty() && finals[0]->operands.size() > 1) {
    loop.governor =
        static_cast<int>(carried_tile(finals[0]->operands[1])->number);
  } else if (axes.size() == 1 && graph_.stepped.contains(axes)) {
    loop.unroll = static_cast<int>(std::min(
        tiled_.schedule().tiles[*axes.begin()], tiled_.TileCount(axes)));
  }
  const Scope& scope = *body.parent;
  const Tile* results = Add(scope, std::move(loop));
  for (const Node* final : finals) {
    const Tile* last = carried_tile(final->operands[0]);
    Remember(scope, *final,
             Result(scope, results, last->number, last->type, last->layout));
  }
  return results;
}

}  // namespace xla
