#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/interpreter/interpreter.h"
#include "xla/passes/passes.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

// In operations on elements.
constexpr double kMaxWorkPerInstruction = 1 << 18;
constexpr double kMaxWorkPerPass = 1 << 24;

int64_t ElementCount(const Shape& shape) {
  int64_t count = 0;
  for (const Shape& leaf : shape.Leaves()) count += leaf.element_count();
  return count;
}

bool IsPureFunction(const HloInstruction& instruction) {
  const OpcodeKind kind = InfoOf(instruction.opcode()).kind;
  return kind == OpcodeKind::kElementwise || kind == OpcodeKind::kMovement ||
         kind == OpcodeKind::kCompute;
}

// The constant that an operand is or broadcasts, or null.
const HloInstruction* SourceConstant(const HloInstruction* operand) {
  if (operand->opcode() == HloOpcode::kBroadcast) operand = operand->operand(0);
  return IsKnownConstant(*operand) ? operand : nullptr;
}

// Folding never makes more elements than it was given, so a broadcast stays a
// broadcast, and an iota an iota.
bool IsFoldable(const HloInstruction& instruction) {
  if (!IsPureFunction(instruction) || instruction.operands().empty() ||
      instruction.opcode() == HloOpcode::kBroadcast ||
      instruction.opcode() == HloOpcode::kBitcast ||
      instruction.opcode() == HloOpcode::kCopy) {
    return false;
  }
  int64_t stored = 0;
  for (const HloInstruction* operand : instruction.operands()) {
    const HloInstruction* constant = SourceConstant(operand);
    if (constant == nullptr) return false;
    stored += ElementCount(constant->shape());
  }
  return ElementCount(instruction.shape()) <= stored &&
         !instruction.HasControlDependencies() &&
         !TouchesDynamicShape(instruction);
}

// A rough upper bound, or nothing if a callee does more than scalar arithmetic.
std::optional<double> Work(const HloInstruction& instruction) {
  const auto results = static_cast<double>(ElementCount(instruction.shape()));
  double inputs = 0;
  for (const HloInstruction* operand : instruction.operands()) {
    inputs += static_cast<double>(ElementCount(operand->shape()));
  }
  double work = results + inputs;
  if (InfoOf(instruction.opcode()).kind == OpcodeKind::kCompute &&
      instruction.opcode() != HloOpcode::kReduce) {
    double window = 1;
    for (const WindowDimension& dimension : instruction.window()) {
      window *= static_cast<double>(dimension.size);
    }
    work += results * (inputs + window);
  }
  for (const HloComputation* callee : instruction.called_computations()) {
    for (const HloInstruction* step : callee->instructions()) {
      if (!ActsElementwise(*step) &&
          InfoOf(step->opcode()).kind != OpcodeKind::kStructure) {
        return std::nullopt;
      }
    }
    work *= static_cast<double>(callee->instruction_count());
  }
  return work;
}

std::optional<Literal> ValueOf(const HloInstruction& instruction) {
  std::vector<Literal> operands;
  for (const HloInstruction* operand : instruction.operands()) {
    absl::StatusOr<Literal> value = SourceConstant(operand)->literal();
    if (operand->opcode() == HloOpcode::kBroadcast) {
      value = EvaluateInstruction(*operand, {*value});
    }
    if (!value.ok()) return std::nullopt;
    operands.push_back(*std::move(value));
  }
  absl::StatusOr<Literal> result = EvaluateInstruction(instruction, operands);
  if (!result.ok()) return std::nullopt;
  return *std::move(result);
}

}  // namespace

bool FoldConstants(HloModule& module) {
  bool changed = false;
  double budget = kMaxWorkPerPass;
  for (HloComputation* computation : module.PostOrder()) {
    for (HloInstruction* instruction : computation->PostOrder()) {
      if (instruction->is_removed() || !IsFoldable(*instruction)) continue;
      const std::optional<double> work = Work(*instruction);
      if (!work || *work > kMaxWorkPerInstruction || *work > budget) continue;
      budget -= *work;
      if (const std::optional<Literal> value = ValueOf(*instruction)) {
        Replace(instruction, MakeConstantTree(computation, *value));
        changed = true;
      }
    }
  }
  return changed;
}

}  // namespace xla
