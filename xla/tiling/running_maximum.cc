#include "xla/tiling/running_maximum.h"

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/tiling/softmax_weight.h"

namespace xla {
namespace {

using Graph = SymbolicTiledHloComputation;
using Node = SymbolicTiledHloInstruction;
using Kind = Node::Kind;

// How a value depends on the maximum.
enum class Dependence : uint8_t { kNone, kLinearInWeight, kOther };

// The maximum that `weight` is shifted by, or null.
const Node* MaximumOf(const Weight& weight) {
  const Node& shift = *weight.shift;
  if (!shift.is(HloOpcode::kClamp) || !FloatConstantOf(*shift.operands[0]) ||
      !FloatConstantOf(*shift.operands[2]) ||
      shift.operands[1]->kind != Kind::kResult) {
    return nullptr;
  }
  const Node* maximum = shift.operands[1]->operands[0];
  return ReducesBy(*maximum, HloOpcode::kMaximum) &&
                 maximum->operands[0] == weight.score
             ? maximum
             : nullptr;
}

class Finder {
 public:
  Finder(Graph& graph, const Node& weight, const Node& maximum)
      : graph_(graph), weight_(weight), maximum_(maximum) {}

  void Run() {
    for (const auto& node : graph_.instructions) {
      dependences_.push_back(DependenceOf(*node));
      if (ReducesBy(*node, HloOpcode::kAdd) && !node->running &&
          node->reduced == maximum_.reduced && IsLinear(*node)) {
        Mark(*node);
      }
    }
  }

 private:
  Dependence Known(const Node* node) const { return dependences_[node->id]; }

  Dependence DependenceOf(const Node& node) const {
    if (&node == &weight_) return Dependence::kLinearInWeight;
    auto is_free = [&](const Node* n) { return Known(n) == Dependence::kNone; };
    if (&node != &maximum_ && absl::c_all_of(node.operands, is_free) &&
        absl::c_all_of(node.clamps, is_free)) {
      return Dependence::kNone;
    }
    return !node.is_reduction() && IsLinear(node) ? Dependence::kLinearInWeight
                                                  : Dependence::kOther;
  }

  // Whether to scale the weight is to scale the node.
  bool IsLinear(const Node& node) const {
    auto linear = [&](int i) {
      return Known(node.operands[i]) == Dependence::kLinearInWeight;
    };
    auto free = [&](int i) {
      return Known(node.operands[i]) == Dependence::kNone;
    };
    auto zero = [&](int i) { return FloatConstantOf(*node.operands[i]) == 0; };
    auto either = [&](int a, int b) {
      return (linear(a) && zero(b)) || (zero(a) && linear(b));
    };
    if (!IsFloat(node.type)) return false;
    if (node.kind == Kind::kContract || node.is(HloOpcode::kMultiply)) {
      return (linear(0) && free(1)) || (free(0) && linear(1));
    }
    if (node.kind == Kind::kReduce) return linear(0) && zero(1);
    if (node.kind == Kind::kSelect) return node.clamps.empty() && either(0, 1);
    if (node.is(HloOpcode::kSelect)) return free(0) && either(1, 2);
    if (node.is(HloOpcode::kDivide)) return linear(0) && free(1);
    return (node.is(HloOpcode::kConvert) || node.is(HloOpcode::kNegate)) &&
           linear(0);
  }

  void Mark(const Node& node) {
    if (Known(&node) == Dependence::kNone || node.running) return;
    graph_.instructions[node.id]->running = &maximum_;
    for (const Node* operand : node.operands) Mark(*operand);
  }

  Graph& graph_;
  const Node& weight_;
  const Node& maximum_;
  std::vector<Dependence> dependences_;
};

}  // namespace

std::optional<double> FloatConstantOf(const Node& node) {
  if (!IsFloat(node.type)) return std::nullopt;
  if (node.kind == Kind::kZero) return 0;
  if (node.kind != Kind::kConstant) return std::nullopt;
  return node.hlo->literal().GetAsDouble(0);
}

bool ReducesBy(const Node& node, HloOpcode opcode) {
  if (node.kind == Kind::kContract) return opcode == HloOpcode::kAdd;
  if (node.kind != Kind::kReduce) return false;
  const HloComputation& reducer = *node.hlo->to_apply();
  const HloInstruction& root = *reducer.root();
  return root.opcode() == opcode && reducer.instruction_count() == 3 &&
         root.operand(0) != root.operand(1);
}

std::optional<Weight> Weight::Of(const Node& node) {
  if (node.kind != Kind::kElementwise || !IsSoftmaxWeight(*node.hlo)) {
    return std::nullopt;
  }
  const Node* exponent = node.operands[0];
  double k = 1;
  if (exponent->is(HloOpcode::kMultiply)) {
    k = FloatConstantOf(*exponent->operands[1]).value_or(0);
    exponent = exponent->operands[0];
  }
  if (!(k > 0) || !exponent->is(HloOpcode::kSubtract)) return std::nullopt;
  return Weight{exponent->operands[0], exponent->operands[1], k};
}

void FindRunningMaxima(Graph& graph) {
  for (const auto& node : graph.instructions) {
    const std::optional<Weight> weight = Weight::Of(*node);
    const Node* maximum = weight ? MaximumOf(*weight) : nullptr;
    if (maximum && !maximum->running) Finder(graph, *node, *maximum).Run();
  }
  for (const auto& node : graph.instructions) {
    auto is_chained = [](const Node* beneath) { return beneath->is_chained; };
    node->is_chained = node->kind == Kind::kContract || node->running ||
                       absl::c_any_of(node->operands, is_chained) ||
                       absl::c_any_of(node->clamps, is_chained);
  }
}

}  // namespace xla
