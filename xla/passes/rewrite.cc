#include "xla/passes/rewrite.h"

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "xla/hlo/builder.h"

namespace xla {
namespace {

bool HasDynamicLeaf(const Shape& shape) {
  return shape.is_dynamic() ||
         absl::c_any_of(shape.tuple_shapes(), HasDynamicLeaf);
}

HloInstruction* StandIn(const HloInstruction& old,
                        HloInstruction* replacement) {
  if (!ChangesABitcast(old, *replacement)) return replacement;
  return replacement->parent()->AddInstruction(HloOpcode::kCopy, old.shape(),
                                               {replacement});
}

void AppendLeaves(HloInstruction* instruction,
                  std::vector<HloInstruction*>& leaves) {
  if (!instruction->shape().is_tuple()) return leaves.push_back(instruction);
  for (int64_t i = 0; i < instruction->shape().tuple_size(); ++i) {
    AppendLeaves(instruction->opcode() == HloOpcode::kTuple
                     ? instruction->operand(i)
                     : MakeGetTupleElement(instruction, i),
                 leaves);
  }
}

HloInstruction* TakeLeaves(HloComputation* computation, const Shape& shape,
                           absl::Span<HloInstruction* const>& leaves) {
  if (!shape.is_tuple()) {
    HloInstruction* leaf = leaves.front();
    leaves.remove_prefix(1);
    return leaf;
  }
  std::vector<HloInstruction*> elements;
  for (const Shape& element : shape.tuple_shapes()) {
    elements.push_back(TakeLeaves(computation, element, leaves));
  }
  return MakeTuple(computation, elements);
}

}  // namespace

bool IsKnownConstant(const HloInstruction& instruction) {
  return instruction.opcode() == HloOpcode::kConstant &&
         !instruction.is_elided_constant();
}

HloInstruction* SplatScalar(HloInstruction* instruction) {
  if (instruction->opcode() == HloOpcode::kBroadcast) {
    instruction = instruction->operand(0);
  }
  return IsKnownConstant(*instruction) && instruction->shape().is_scalar()
             ? instruction
             : nullptr;
}

bool ActsElementwise(const HloInstruction& instruction) {
  return instruction.IsElementwise() ||
         (instruction.opcode() == HloOpcode::kBitcastConvert &&
          instruction.shape().rank() == instruction.operand(0)->shape().rank());
}

bool TouchesDynamicShape(const HloInstruction& instruction) {
  // A get-tuple-element need not pay for its operand's other elements.
  return HasDynamicLeaf(instruction.shape()) ||
         absl::c_any_of(instruction.operands(), [](const HloInstruction* x) {
           return x->shape().is_dynamic();
         });
}

bool ChangesABitcast(const HloInstruction& old,
                     const HloInstruction& replacement) {
  return !old.shape().SameLayout(replacement.shape()) &&
         absl::c_any_of(old.users(), [](const HloInstruction* user) {
           return user->opcode() == HloOpcode::kBitcast;
         });
}

void Replace(HloInstruction* old, HloInstruction* replacement) {
  old->parent()->ReplaceInstruction(old, StandIn(*old, replacement));
}

HloInstruction* InlineComputation(const HloComputation& callee,
                                  HloComputation* caller,
                                  absl::Span<HloInstruction* const> arguments,
                                  std::vector<HloInstruction*>* added) {
  absl::flat_hash_map<const HloInstruction*, HloInstruction*> clones;
  for (const HloInstruction* original : callee.PostOrder()) {
    if (original->opcode() == HloOpcode::kParameter) {
      clones[original] =
          StandIn(*original, arguments[original->parameter_number()]);
      continue;
    }
    HloInstruction::List operands;
    for (const HloInstruction* operand : original->operands()) {
      operands.push_back(clones.at(operand));
    }
    HloInstruction* clone = caller->AddClone(*original, operands);
    for (const HloInstruction* before : original->control_predecessors()) {
      clone->AddControlPredecessor(clones.at(before));
    }
    clones[original] = clone;
    if (added != nullptr) added->push_back(clone);
  }
  return clones.at(callee.root());
}

HloInstruction* ApplyToArrays(const HloComputation& function,
                              absl::Span<HloInstruction* const> arrays) {
  HloComputation* computation = arrays[0]->parent();
  const absl::Span<const int64_t> sizes = arrays[0]->shape().dimensions();
  absl::flat_hash_map<const HloInstruction*, HloInstruction*> lifted;
  for (const HloInstruction* step : function.PostOrder()) {
    HloInstruction::List operands;
    for (const HloInstruction* operand : step->operands()) {
      operands.push_back(lifted.at(operand));
    }
    HloInstruction*& result = lifted[step];
    if (step->opcode() == HloOpcode::kParameter) {
      result = arrays[step->parameter_number()];
    } else if (step->opcode() == HloOpcode::kConstant) {
      result = MakeBroadcast(computation->AddClone(*step, {}), sizes);
    } else if (step->opcode() == HloOpcode::kTuple) {
      result = MakeTuple(computation, operands);
    } else if (step->opcode() == HloOpcode::kGetTupleElement) {
      result = operands[0]->operand(step->tuple_index());
    } else if (!ActsElementwise(*step)) {
      result = operands[0];  // It only moves its one element.
    } else {
      result = computation->AddClone(
          *step, Shape(step->shape().element_type(), sizes), operands);
    }
  }
  return lifted.at(function.root());
}

std::vector<HloInstruction*> SplitIntoLeaves(HloInstruction* instruction) {
  std::vector<HloInstruction*> leaves;
  AppendLeaves(instruction, leaves);
  return leaves;
}

HloInstruction* JoinLeaves(HloComputation* computation, const Shape& shape,
                           absl::Span<HloInstruction* const> leaves) {
  return TakeLeaves(computation, shape, leaves);
}

HloInstruction* MakeConstantTree(HloComputation* computation,
                                 const Literal& literal) {
  std::vector<HloInstruction*> leaves;
  for (const Literal& leaf : literal.Leaves()) {
    leaves.push_back(MakeConstant(computation, leaf));
  }
  return JoinLeaves(computation, literal.shape(), leaves);
}

HloInstruction* MakeZeros(HloComputation* computation, const Shape& shape) {
  HloInstruction* zero =
      MakeConstant(computation, Literal(Shape::Scalar(shape.element_type())));
  return shape.is_scalar() ? zero : MakeBroadcast(zero, shape.dimensions());
}

std::optional<HloOpcode> OnlyOperation(const HloComputation& function) {
  const HloInstruction& root = *function.root();
  if (!absl::c_is_permutation(root.operands(), function.parameters())) {
    return std::nullopt;
  }
  return root.opcode();
}

HloInstruction* SliceAlong(HloInstruction* array, int64_t dimension,
                           int64_t start, int64_t limit) {
  const absl::Span<const int64_t> sizes = array->shape().dimensions();
  std::vector<int64_t> starts(sizes.size()), limits(sizes.begin(), sizes.end());
  starts[dimension] = start;
  limits[dimension] = limit;
  return MakeSlice(array, starts, limits);
}

HloInstruction* As(PrimitiveType type, HloInstruction* hlo) {
  return hlo->shape().element_type() == type ? hlo : MakeConvert(hlo, type);
}

bool RemoveDeadInstructions(HloComputation& computation) {
  const int64_t count = computation.instruction_count();
  const std::vector<HloInstruction*> order = computation.PostOrder();
  for (auto it = order.rbegin(); it != order.rend(); ++it) {
    HloInstruction* instruction = *it;
    if (instruction->users().empty() && !instruction->is_root() &&
        instruction->opcode() != HloOpcode::kParameter &&
        !instruction->HasSideEffect()) {
      computation.RemoveInstruction(instruction);
    }
  }
  return computation.instruction_count() != count;
}

}  // namespace xla
