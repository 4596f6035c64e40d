#include "xla/tiling/axis_refinement.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"

namespace xla {
namespace {

using Graph = SymbolicTiledHloComputation;
using Node = SymbolicTiledHloInstruction;

// An innermost axis whose size this does not divide spoils vectors.
constexpr int64_t kVectorMultiple = 8;
// Sizes that fill the tiles of a product without help from another axis.
constexpr int64_t kRowMultiple = 128;
constexpr int64_t kDepthMultiple = 16;
constexpr int64_t kKeysPerTile = 64;

// Gives new axes their numbers, and says what each old axis is in their terms.
class Renumbering {
 public:
  explicit Renumbering(AxisPlan& plan)
      : plan_(plan), old_axes_(plan.sizes.size()) {}

  SymbolicExpr NewAxis(int64_t size) {
    sizes_.push_back(size);
    return SymbolicExpr::Variable(static_cast<int>(sizes_.size()) - 1,
                                  {0, size - 1});
  }
  SymbolicExpr& operator[](int old_axis) { return old_axes_[old_axis]; }

  void Commit() {
    for (auto& [owner, index] : plan_.loops) {
      for (SymbolicExpr& expr : index) {
        expr = JoinDigits(expr.Substitute(
            [&](const auto& axis) { return old_axes_[axis.variable]; }));
      }
    }
    for (SymbolicExpr& axis : plan_.row_axes) {
      axis = axis.Substitute(
          [&](const auto& old) { return old_axes_[old.variable]; });
    }
    plan_.sizes = sizes_;
  }

 private:
  AxisPlan& plan_;
  SymbolicIndex old_axes_;
  std::vector<int64_t> sizes_;
};

// The columns of products that are then reduced, as attention's keys are.
AxisSet KeyAxes(const Graph& graph) {
  AxisSet keys;
  for (const auto& node : graph.instructions) {
    if (node->kind == Node::Kind::kContract) keys |= node->axes;
  }
  return keys & graph.sequential;
}

// Each chain lists axes from the innermost out, and becomes one axis.
bool MergeChains(const std::vector<AxisList>& chains, AxisPlan& plan) {
  if (chains.empty()) return false;
  Renumbering axes(plan);
  for (int axis = 0; axis < std::ssize(plan.sizes); ++axis) {
    const auto chain = absl::c_find_if(chains, [&](const AxisList& members) {
      return absl::c_linear_search(members, axis);
    });
    if (chain == chains.end()) {
      axes[axis] = axes.NewAxis(plan.sizes[axis]);
    } else if (chain->front() == axis) {
      int64_t size = 1;
      for (int member : *chain) size *= plan.sizes[member];
      SymbolicExpr rest = axes.NewAxis(size);
      for (int member : *chain) {
        axes[member] = Mod(rest, plan.sizes[member]);
        rest = FloorDiv(rest, plan.sizes[member]);
      }
    }
  }
  axes.Commit();
  return true;
}

void ForEachExpr(const Node& node,
                 absl::FunctionRef<void(const SymbolicExpr&)> visit) {
  visit(node.address);
  for (const SymbolicExpr& constraint : node.condition.constraints()) {
    visit(constraint);
  }
}

// Whether the node sees only outer * size + inner, and neither axis alone.
bool SeesAsOne(const Node& node, int outer, int inner, int64_t size) {
  bool as_one = true;
  auto check = [&](const SymbolicExpr& sum) {
    as_one &= sum.Coefficient(outer) == sum.Coefficient(inner) * size;
  };
  ForEachExpr(node, [&](const SymbolicExpr& expr) {
    check(expr);
    expr.ForEachAtom([&](const SymbolicExpr::Atom& atom) {
      if (atom.dividend) check(*atom.dividend);
    });
  });
  return as_one;
}

bool ShouldMerge(const Graph& graph, int outer, int inner,
                 double largest_access) {
  const int64_t size = graph.axis_sizes[inner];
  if (graph.parallel.contains(outer) != graph.parallel.contains(inner) ||
      graph.ordered.contains(outer) || graph.ordered.contains(inner)) {
    return false;
  }
  return absl::c_all_of(graph.instructions, [&](const auto& node) {
    auto separates = [&](AxisSet axes) {
      return axes.contains(outer) != axes.contains(inner);
    };
    if (separates(node->reduced) || separates(node->along)) return false;
    // A reduction must not come to depend on more, and be repeated.
    if (!node->reduced.empty() || node->kind == Node::Kind::kStore) {
      if (separates(node->axes)) return false;
    }
    if (SeesAsOne(*node, outer, inner, size)) return true;
    // To mend an awkward axis, a small read may pay for a division.
    return size % kVectorMultiple != 0 && graph.sequential.empty() &&
           node->kind != Node::Kind::kStore &&
           (!node->is_access() || graph.BytesOf(*node) * 4 < largest_access);
  });
}

// The classes of axes that are being made one.
class Unifier {
 public:
  Unifier(const Graph& graph, const AxisPlan& plan)
      : leaders_(plan.sizes.size()), conflicts_(plan.sizes.size()) {
    absl::c_iota(leaders_, 0);
    for (AxisSet live : plan.live_together) {
      for (int axis : live) conflicts_[axis] |= live;
    }
    for (const Node* store : graph.stores) stored_ |= store->axes;
    for (const auto& node : graph.instructions) {
      if (node->kind == Node::Kind::kContract) contracted_ |= node->reduced;
    }
  }

  bool IsStored(int axis) const { return ClassOf(axis).overlaps(stored_); }
  int leader(int axis) const { return leaders_[axis]; }

  bool Unify(int a, int b) {
    const AxisSet first = ClassOf(a);
    const AxisSet both = first | ClassOf(b);
    // A product's depth is no axis for a block to write along.
    if (both.overlaps(stored_) && both.overlaps(contracted_)) return false;
    for (int axis : ClassOf(b)) {
      if (conflicts_[axis].overlaps(first)) return false;
    }
    for (int axis : both) leaders_[axis] = *both.begin();
    return true;
  }

 private:
  AxisSet ClassOf(int axis) const {
    AxisSet members;
    for (int other = 0; other < std::ssize(leaders_); ++other) {
      if (leaders_[other] == leaders_[axis]) members |= AxisSet::Of(other);
    }
    return members;
  }

  std::vector<int> leaders_;
  std::vector<AxisSet> conflicts_;
  AxisSet stored_;
  AxisSet contracted_;
};

}  // namespace

bool SplitAxes(const Graph& graph, AxisPlan& plan) {
  std::vector<int64_t> cuts(plan.sizes.size(), 1);
  int room = kMaxAxes - graph.axis_count();
  const AxisSet keys = KeyAxes(graph);
  auto consider = [&](const SymbolicExpr::Atom& division) {
    if (division.is_variable()) return;
    for (const auto& [atom, coefficient] : division.dividend->terms()) {
      const int axis = atom.variable;
      if (axis < 0 || axis >= kMaxAxes || cuts[axis] > 1 || room == 0) continue;
      const int64_t cut = division.divisor / coefficient;
      // A tile of keys may span several small pages.
      if (keys.contains(axis) && cut < kKeysPerTile) continue;
      if (!(graph.whole | graph.ordered).contains(axis) &&
          division.divisor % coefficient == 0 && cut > 1 &&
          cut < plan.sizes[axis] && plan.sizes[axis] % cut == 0) {
        cuts[axis] = cut;
        --room;
      }
    }
  };
  for (const auto& node : graph.instructions) {
    ForEachExpr(*node, [&](const auto& expr) { expr.ForEachAtom(consider); });
  }
  if (room == kMaxAxes - graph.axis_count()) return false;

  Renumbering axes(plan);
  for (int axis = 0; axis < graph.axis_count(); ++axis) {
    axes[axis] = axes.NewAxis(plan.sizes[axis] / cuts[axis]) * cuts[axis];
    if (cuts[axis] > 1) axes[axis] += axes.NewAxis(cuts[axis]);
  }
  axes.Commit();
  return true;
}

bool UnifyAxes(const Graph& graph, AxisPlan& plan) {
  if (graph.sequential.empty()) return false;
  Node::List loads;
  for (const auto& node : graph.instructions) {
    if (node->kind == Node::Kind::kLoad) loads.push_back(node.get());
  }
  AxisSet unaddressed = graph.sequential - graph.whole - graph.ordered;
  for (const auto& node : graph.instructions) {
    if (node->is_access()) unaddressed = unaddressed - node->axes;
  }
  Unifier unifier(graph, plan);
  bool changed = false;
  auto unify_alike = [&](const Node& x, const Node& y, bool with_stored) {
    for (int a : (x.axes - y.axes) & graph.sequential) {
      for (int b : y.axes - x.axes) {
        if (plan.sizes[a] == plan.sizes[b] &&
            x.access.strides[a] == y.access.strides[b] &&
            unifier.IsStored(b) == with_stored) {
          changed |= unifier.Unify(a, b);
        }
      }
    }
  };
  // Joining two reductions costs no parallelism, so that comes first.
  for (bool with_stored : {false, true}) {
    for (const Node* x : loads) {
      for (const Node* y : loads) {
        if (x->hlo == y->hlo) unify_alike(*x, *y, with_stored);
      }
      // A reduction that loads nothing along an axis goes with any of its size.
      for (int a : unaddressed) {
        for (int b : x->axes) {
          if (plan.sizes[a] == plan.sizes[b] &&
              unifier.IsStored(b) == with_stored && unifier.Unify(a, b)) {
            changed = true;
            unaddressed = unaddressed - AxisSet::Of(a);
            break;
          }
        }
      }
    }
  }
  if (!changed) return false;

  Renumbering axes(plan);
  for (int axis = 0; axis < graph.axis_count(); ++axis) {
    const int leader = unifier.leader(axis);
    axes[axis] = leader == axis ? axes.NewAxis(plan.sizes[axis]) : axes[leader];
  }
  axes.Commit();
  return true;
}

bool MergeAdjacentAxes(const Graph& graph, AxisPlan& plan) {
  double largest_access = 0;
  for (const auto& node : graph.instructions) {
    if (!node->is_access()) continue;
    largest_access = std::max(largest_access, graph.BytesOf(*node));
  }
  std::vector<int> outer_of(plan.sizes.size(), -1);
  AxisSet inners, outers;
  for (const auto& node : graph.instructions) {
    if (!node->is_access()) continue;
    const AxisList order = node->access.Order(AxisSet::In(node->address));
    for (size_t i = 0; i + 1 < order.size(); ++i) {
      const int inner = order[i], outer = order[i + 1];
      if (inners.contains(inner) || outers.contains(outer) ||
          node->access.strides[outer] !=
              node->access.strides[inner] * plan.sizes[inner] ||
          !ShouldMerge(graph, outer, inner, largest_access)) {
        continue;
      }
      outer_of[inner] = outer;
      inners |= AxisSet::Of(inner);
      outers |= AxisSet::Of(outer);
    }
  }
  std::vector<AxisList> chains;
  for (int innermost : inners - outers) {
    AxisList& chain = chains.emplace_back();
    for (int axis = innermost; axis >= 0; axis = outer_of[axis]) {
      chain.push_back(axis);
    }
  }
  return MergeChains(chains, plan);
}

bool MergeProductAxes(const Graph& graph, AxisPlan& plan) {
  std::vector<AxisList> chains;
  AxisSet taken;
  const bool has_keys = !KeyAxes(graph).empty();
  auto merge = [&](AxisSet axes, const Node* by, int64_t multiple,
                   bool is_packed = false) {
    if (axes.size() < 2 || axes.overlaps(taken | graph.whole | graph.ordered) ||
        by == nullptr)
      return;
    const AxisList order = by->access.Order(axes);
    // Masks stay simple if a softmax's rows are one of its axes.
    auto is_long = [&](int axis) { return plan.sizes[axis] >= multiple; };
    if (plan.sizes[order[0]] % multiple == 0 ||
        (has_keys && !is_packed && absl::c_any_of(order, is_long))) {
      return;
    }
    for (const auto& node : graph.instructions) {
      for (AxisSet loop : {node->reduced, node->kind == Node::Kind::kStore
                                              ? AxisSet::In(node->address)
                                              : AxisSet()}) {
        if (loop.overlaps(axes) && !loop.contains(axes)) return;
      }
      // One of them may be a batch axis of another product.
      if (node->kind != Node::Kind::kContract) continue;
      const AxisSet shared = node->operands[0]->axes & node->operands[1]->axes;
      if (shared.overlaps(axes) && !shared.contains(axes)) return;
    }
    chains.push_back(order);
    taken |= axes;
  };
  for (const auto& node : graph.instructions) {
    if (node->kind != Node::Kind::kContract) continue;
    const Node& lhs = *node->operands[0];
    const Node& rhs = *node->operands[1];
    const AxisSet rows = lhs.axes - rhs.axes - node->reduced;
    const AxisSet columns = rhs.axes - lhs.axes - node->reduced;
    // Packed weights split the depth, and are best read along all of it.
    for (const auto& [packed, other] :
         {std::pair(&lhs, &rhs), std::pair(&rhs, &lhs)}) {
      if (packed->largest_load &&
          !packed->largest_load->axes.contains(node->reduced)) {
        merge(node->reduced, other->largest_load, kDepthMultiple,
              /*is_packed=*/true);
      }
    }
    if (rows.empty() || columns.empty()) continue;
    merge(rows & graph.parallel, graph.stores[0], kRowMultiple);
    merge(columns & graph.parallel, graph.stores[0], kRowMultiple);
    merge(node->reduced, lhs.largest_load, kDepthMultiple);
  }
  return MergeChains(chains, plan);
}

}  // namespace xla
