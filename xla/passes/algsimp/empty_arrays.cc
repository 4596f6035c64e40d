// Rules that keep arrays without elements away from every computing operation.
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/hlo/builder.h"
#include "xla/passes/algsimp/rules.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

bool IsEmptyArray(const Shape& shape) {
  return shape.is_array() && shape.element_count() == 0;
}

bool IsEmpty(const HloInstruction* instruction) {
  return IsEmptyArray(instruction->shape());
}

bool ComputesNothing(const HloInstruction* instruction) {
  const OpcodeKind kind = InfoOf(instruction->opcode()).kind;
  if (kind != OpcodeKind::kElementwise && kind != OpcodeKind::kMovement &&
      kind != OpcodeKind::kCompute) {
    return false;
  }
  const Shape& shape = instruction->shape();
  return shape.is_tuple() ? absl::c_all_of(shape.tuple_shapes(), IsEmptyArray)
                          : IsEmptyArray(shape);
}

HloInstruction* BroadcastInits(const HloInstruction* reduce) {
  const std::vector<Shape> shapes = reduce->shape().Leaves();
  std::vector<HloInstruction*> results;
  results.reserve(shapes.size());
  for (int64_t i = 0; i < std::ssize(shapes); ++i) {
    results.push_back(MakeBroadcast(reduce->operand(std::ssize(shapes) + i),
                                    shapes[i].dimensions()));
  }
  return JoinLeaves(reduce->parent(), reduce->shape(), results);
}

HloInstruction* AppendUnitDimension(HloInstruction* array) {
  DimensionVector sizes(array->shape().dimensions().begin(),
                        array->shape().dimensions().end());
  sizes.push_back(1);
  return MakeReshape(array, sizes);
}

void AppendTo(HloInstruction* instruction, Attribute list, int64_t value) {
  const absl::Span<const int64_t> old = instruction->GetInts(list);
  std::vector<int64_t> values(old.begin(), old.end());
  values.push_back(value);
  instruction->SetInts(list, values);
}

// A gather or scatter may have index vectors of no length. These zeros take
// their place, and index a unit dimension that is appended to the operand.
HloInstruction* ZeroIndices(const HloInstruction* user,
                            const HloInstruction* indices) {
  DimensionVector sizes(indices->shape().dimensions().begin(),
                        indices->shape().dimensions().end());
  sizes[user->GetInt(Attribute::kIndexVectorDim)] = 1;
  return MakeZeros(user->parent(), Shape(PrimitiveType::kS32, sizes));
}

HloInstruction* SimplifyGather(const HloInstruction* gather) {
  HloInstruction* operand = gather->operand(0);
  if (IsEmpty(operand)) return MakeZeros(gather->parent(), gather->shape());
  HloInstruction* result = gather->parent()->AddClone(
      *gather,
      {AppendUnitDimension(operand), ZeroIndices(gather, gather->operand(1))});
  AppendTo(result, Attribute::kCollapsedSliceDims, operand->shape().rank());
  AppendTo(result, Attribute::kStartIndexMap, operand->shape().rank());
  AppendTo(result, Attribute::kSliceSizes, 1);
  return result;
}

HloInstruction* SimplifyScatter(const HloInstruction* scatter) {
  const int64_t count = scatter->operand_count() / 2;
  if (IsEmpty(scatter->operands().back())) {
    return JoinLeaves(scatter->parent(), scatter->shape(),
                      scatter->operands().first(count));
  }
  if (count != 1) return nullptr;
  HloInstruction* operand = AppendUnitDimension(scatter->operand(0));
  HloInstruction* result = scatter->parent()->AddClone(
      *scatter, operand->shape(),
      {operand, ZeroIndices(scatter, scatter->operand(1)),
       scatter->operand(2)});
  AppendTo(result, Attribute::kInsertedWindowDims, scatter->shape().rank());
  AppendTo(result, Attribute::kScatterDimsToOperandDims,
           scatter->shape().rank());
  return MakeReshape(result, scatter->shape().dimensions());
}

}  // namespace

HloInstruction* SimplifyEmptyArrays(HloInstruction* instruction) {
  HloComputation* computation = instruction->parent();
  const Shape& shape = instruction->shape();
  if (ComputesNothing(instruction)) {
    return MakeConstantTree(computation, Literal(shape));
  }
  if (absl::c_none_of(instruction->operands(), IsEmpty)) return nullptr;
  switch (instruction->opcode()) {
    case HloOpcode::kConcatenate: {
      std::vector<HloInstruction*> parts;
      absl::c_remove_copy_if(instruction->operands(), std::back_inserter(parts),
                             IsEmpty);
      return MakeConcatenate(parts, instruction->concatenate_dimension());
    }
    case HloOpcode::kPad:
      return MakeBroadcast(instruction->operand(1), shape.dimensions());
    case HloOpcode::kDynamicUpdateSlice:
      return IsEmpty(instruction->operand(1)) ? instruction->operand(0)
                                              : nullptr;
    case HloOpcode::kReduce:
    case HloOpcode::kReduceWindow:
      return BroadcastInits(instruction);
    case HloOpcode::kDot:
    case HloOpcode::kConvolution:
      return MakeZeros(computation, shape);
    case HloOpcode::kGather:
      return SimplifyGather(instruction);
    case HloOpcode::kScatter:
      return SimplifyScatter(instruction);
    default:
      return nullptr;
  }
}

}  // namespace xla
