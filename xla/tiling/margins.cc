// Turns comparisons of positions, such as i - j < 1024, into expressions over
// the axes, whose extremes over a tile are then known without evaluating it.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "xla/tiling/masks.h"
#include "xla/tiling/running_maximum.h"

namespace xla {
namespace {

using Graph = SymbolicTiledHloComputation;
using Node = SymbolicTiledHloInstruction;
using Kind = Node::Kind;

// Several of these, and a position, still add up within 32 bits.
constexpr Interval kLoadedRange = {-(1 << 28), 1 << 28};
// Products of two numbers within this do not overflow.
constexpr Interval kWidestRange = {-(int64_t{1} << 31), (int64_t{1} << 31) - 1};

class MarginFinder {
 public:
  explicit MarginFinder(Graph& graph) : graph_(graph) {}

  void Visit(const Node& compare) {
    using enum ComparisonDirection;
    const ComparisonDirection direction = compare.hlo->comparison_direction();
    if (direction == kEq || direction == kNe ||
        !IsInteger(compare.operands[0]->type)) {
      return;
    }
    const std::optional<SymbolicExpr> a = ExprOf(*compare.operands[0]);
    const std::optional<SymbolicExpr> b = ExprOf(*compare.operands[1]);
    if (!a || !b) return;
    const bool is_greater = direction == kGe || direction == kGt;
    const bool is_strict = direction == kGt || direction == kLt;
    Node margin = {.kind = Kind::kIota,
                   .type = PrimitiveType::kS64,
                   .address = (is_greater ? *a - *b : *b - *a) - is_strict,
                   .axes = compare.axes};
    // A clamp that cancels out between the sides can still make one wrap.
    for (const Node* operand : compare.operands) {
      ExprOf(*operand)->ForEachAtom([&](const SymbolicExpr::Atom& atom) {
        if (atom.variable < kMaxAxes) return;
        const Node* clamp = graph_.instructions[atom.variable - kMaxAxes].get();
        if (!absl::c_linear_search(margin.clamps, clamp)) {
          margin.clamps.push_back(clamp);
        }
      });
    }
    graph_.margins[&compare] = Add(std::move(margin));
  }

 private:
  const Node* Add(Node node) {
    node.id = static_cast<int>(graph_.instructions.size());
    return graph_.instructions
        .emplace_back(std::make_unique<Node>(std::move(node)))
        .get();
  }

  std::optional<SymbolicExpr> ExprOf(const Node& node) {
    if (const auto known = exprs_.find(&node); known != exprs_.end()) {
      return known->second;
    }
    std::optional<SymbolicExpr> expr = Arithmetic(node);
    if (expr && !Fits(*expr, node.type)) expr.reset();
    if (!expr && IsSignedInteger(node.type) && BitWidth(node.type) >= 32) {
      const Node* clamp = Add({.kind = Kind::kClamp,
                               .type = PrimitiveType::kS32,
                               .operands = {&node},
                               .clamp = kLoadedRange,
                               .axes = node.axes,
                               .is_chained = node.is_chained});
      expr = SymbolicExpr::Variable(clamp->variable(), kLoadedRange);
    }
    return exprs_[&node] = expr;
  }

  static bool Fits(const SymbolicExpr& expr, PrimitiveType type) {
    const Interval range = expr.range();
    return kWidestRange.Contains(range) &&
           (range.lower >= 0 || IsSignedInteger(type)) &&
           (BitWidth(type) >= 32 ||
            (range.lower >= MinInteger(type) &&
             std::cmp_less_equal(range.upper, MaxInteger(type))));
  }

  std::optional<SymbolicExpr> Arithmetic(const Node& node) {
    if (!IsInteger(node.type)) return std::nullopt;
    if (node.kind == Kind::kZero) return 0;
    if (node.kind == Kind::kConstant) return node.hlo->literal().GetAsInt64(0);
    if (node.kind == Kind::kIota && node.clamps.empty()) return node.address;
    if (node.is(HloOpcode::kConvert)) return ExprOf(*node.operands[0]);
    const bool is_sum = node.is(HloOpcode::kAdd);
    const bool is_product = node.is(HloOpcode::kMultiply);
    if (!is_sum && !is_product && !node.is(HloOpcode::kSubtract)) {
      return std::nullopt;
    }
    const std::optional<SymbolicExpr> a = ExprOf(*node.operands[0]);
    const std::optional<SymbolicExpr> b = ExprOf(*node.operands[1]);
    if (!a || !b) return std::nullopt;
    if (!is_product) return is_sum ? *a + *b : *a - *b;
    if (a->is_constant()) return *b * a->constant();
    if (b->is_constant()) return *a * b->constant();
    return std::nullopt;
  }

  Graph& graph_;
  absl::flat_hash_map<const Node*, std::optional<SymbolicExpr>> exprs_;
};

}  // namespace

void FindMargins(Graph& graph) {
  if (absl::c_none_of(graph.instructions,
                      [](const auto& node) { return !!Weight::Of(*node); })) {
    return;
  }
  MarginFinder finder(graph);
  for (size_t i = 0, count = graph.instructions.size(); i < count; ++i) {
    const Node& node = *graph.instructions[i];
    if (node.is(HloOpcode::kCompare)) finder.Visit(node);
  }
}

}  // namespace xla
