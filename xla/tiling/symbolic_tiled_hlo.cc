#include "xla/tiling/symbolic_tiled_hlo.h"

#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/tiling/axis_refinement.h"
#include "xla/tiling/masks.h"
#include "xla/tiling/running_maximum.h"
#include "xla/tiling/symbolic_builder.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;

// A split can uncover another, but seldom twice.
constexpr int kMaxSplitRounds = 3;

std::string VariableName(int variable) {
  return variable < kMaxAxes ? absl::StrCat("d", variable)
                             : absl::StrCat("%", variable - kMaxAxes);
}

std::string AxesToString(AxisSet axes) {
  return absl::StrJoin(axes.ToList(), ", ", [](std::string* out, int axis) {
    out->append(VariableName(axis));
  });
}

std::string Describe(const Node& node) {
  const std::string address = node.address.ToString(VariableName);
  switch (node.kind) {
    case Node::Kind::kLoad:
      return absl::StrCat("load ", node.hlo->name(), "[", address, "]");
    case Node::Kind::kConstant:
      return absl::StrCat("constant ", node.hlo->literal());
    case Node::Kind::kZero:
      return "zero";
    case Node::Kind::kIota:
      return absl::StrCat("iota[", address, "]");
    case Node::Kind::kClamp:
      return absl::StrCat("clamp[", node.clamp.lower, ", ", node.clamp.upper,
                          "]");
    case Node::Kind::kElementwise:
      return absl::StrCat(node.hlo->opcode());
    case Node::Kind::kSelect:
      return "select";
    case Node::Kind::kReduce:
      return absl::StrCat("reduce[", AxesToString(node.reduced), "]");
    case Node::Kind::kScan:
      return absl::StrCat("scan[", AxesToString(node.along), "]");
    case Node::Kind::kSort:
      return absl::StrCat("sort[", AxesToString(node.along), "]");
    case Node::Kind::kResult:
      return absl::StrCat("result[", node.number, "]");
    case Node::Kind::kContract:
      return absl::StrCat("contract[", AxesToString(node.reduced), "]");
    case Node::Kind::kReindex:
      return absl::StrCat("reindex[", AxesToString(node.along), " = ", address,
                          "]");
    case Node::Kind::kCarried:
      return absl::StrCat("carried[", AxesToString(node.along), "] next %",
                          node.next->id, " from");
    case Node::Kind::kFinal:
      return "final";
    case Node::Kind::kStore:
      return absl::StrCat("store output", node.number, "[", address, "]");
  }
}

}  // namespace

bool SymbolicTiledHloInstruction::is_atomic() const {
  if (kind != Kind::kStore || hlo->opcode() != HloOpcode::kScatter)
    return false;
  const HloComputation& combiner = *hlo->to_apply();
  return !hlo->unique_indices() || combiner.root() != combiner.parameter(1);
}

absl::StatusOr<SymbolicTiledHloComputation>
SymbolicTiledHloComputation::Analyze(const FusionView& view) {
  AxisPlan plan;
  XLA_ASSIGN_OR_RETURN(SymbolicTiledHloComputation graph,
                       BuildSymbolicGraph(view, plan));
  auto rebuild = [&]() -> absl::Status {
    XLA_ASSIGN_OR_RETURN(graph, BuildSymbolicGraph(view, plan));
    return absl::OkStatus();
  };
  for (int i = 0; i < kMaxSplitRounds && SplitAxes(graph, plan); ++i) {
    XLA_RETURN_IF_ERROR(rebuild());
  }
  for (auto refine : {UnifyAxes, MergeAdjacentAxes, MergeProductAxes}) {
    if (refine(graph, plan)) XLA_RETURN_IF_ERROR(rebuild());
  }
  FindRunningMaxima(graph);
  FindMargins(graph);
  return graph;
}

bool SymbolicTiledHloComputation::has_reindexing() const {
  return absl::c_any_of(instructions, [](const auto& node) {
    return node->kind == Node::Kind::kReindex;
  });
}

double SymbolicTiledHloComputation::PointCount(AxisSet axes) const {
  double count = 1;
  for (int axis : axes) count *= static_cast<double>(axis_sizes[axis]);
  return count;
}

double SymbolicTiledHloComputation::BytesOf(const Node& access) const {
  return PointCount(access.axes) * ByteWidth(access.type) /
         static_cast<double>(Product(access.access.repeats));
}

const Node* SymbolicTiledHloComputation::LargestLoadUnder(
    const Node& node) const {
  const Node* largest = nullptr;
  for (const Node* operand : node.operands) {
    const Node* load = operand->largest_load;
    if (load && (!largest || BytesOf(*load) > BytesOf(*largest))) {
      largest = load;
    }
  }
  return largest;
}

std::string SymbolicTiledHloComputation::ToString() const {
  std::string text;
  for (int axis : parallel | sequential) {
    absl::StrAppend(&text, "axis d", axis, " < ", axis_sizes[axis],
                    parallel.contains(axis) ? " parallel\n" : " sequential\n");
  }
  for (const auto& node : instructions) {
    absl::StrAppend(&text, "%", node->id, " = ", node->type, "(",
                    AxesToString(node->axes), ") ", Describe(*node));
    for (const Node* operand : node->operands) {
      absl::StrAppend(&text, " %", operand->id);
    }
    if (!node->condition.always()) {
      absl::StrAppend(&text, " if ", node->condition.ToString(VariableName));
    }
    text += node->running ? " running\n" : "\n";
  }
  return text;
}

}  // namespace xla
