// Rules for dots, reductions and maps that are elementwise in truth.
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/hlo/builder.h"
#include "xla/passes/algsimp/rules.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

using Dimensions = absl::Span<const int64_t>;

// Spreads one side of a dot over the result, where its free dimensions start at
// `first_free`.
HloInstruction* SpreadOperand(HloInstruction* operand, Dimensions batch,
                              Dimensions contracting, int64_t first_free,
                              const Shape& result) {
  const std::vector<int64_t> kept =
      OtherDimensions(operand->shape().rank(), {contracting});
  std::vector<int64_t> places;
  for (const int64_t dimension : kept) {
    const auto found = absl::c_find(batch, dimension);
    places.push_back(found != batch.end() ? found - batch.begin()
                                          : first_free++);
  }
  return MakeBroadcast(
      MakeConvert(MakeReshape(operand, SizesOf(operand->shape(), kept)),
                  result.element_type()),
      result.dimensions(), places);
}

bool LosesNothingAs(const HloInstruction* operand, PrimitiveType type) {
  const PrimitiveType own = operand->shape().element_type();
  return own == type || (IsInteger(own) && IsInteger(type)) ||
         (IsFloat(own) && IsFloat(type) && BitWidth(type) >= 32 &&
          BitWidth(own) < BitWidth(type));
}

HloInstruction* SimplifyDot(const HloInstruction* dot) {
  HloInstruction* lhs = dot->operand(0);
  HloInstruction* rhs = dot->operand(1);
  const Shape& shape = dot->shape();
  const DotDimensionNumbers numbers = dot->dot_dimension_numbers();
  if (Product(SizesOf(lhs->shape(), numbers.lhs_contracting_dimensions)) != 1 ||
      !dot->algorithm().empty() || !LosesNothingAs(lhs, shape.element_type()) ||
      !LosesNothingAs(rhs, shape.element_type())) {
    return nullptr;
  }
  const int64_t first_rhs_free =
      lhs->shape().rank() - std::ssize(numbers.lhs_contracting_dimensions);
  lhs = SpreadOperand(lhs, numbers.lhs_batch_dimensions,
                      numbers.lhs_contracting_dimensions,
                      std::ssize(numbers.lhs_batch_dimensions), shape);
  rhs =
      SpreadOperand(rhs, numbers.rhs_batch_dimensions,
                    numbers.rhs_contracting_dimensions, first_rhs_free, shape);
  return MakeBinary(shape.element_type() == PrimitiveType::kPred
                        ? HloOpcode::kAnd
                        : HloOpcode::kMultiply,
                    lhs, rhs);
}

bool IsScalarArithmetic(const HloComputation& function) {
  return absl::c_all_of(function.instructions(),
                        [](const HloInstruction* instruction) {
                          const HloOpcode opcode = instruction->opcode();
                          if (opcode == HloOpcode::kTuple)
                            return instruction->is_root();
                          return instruction->shape().is_scalar() &&
                                 (opcode == HloOpcode::kParameter ||
                                  opcode == HloOpcode::kConstant ||
                                  ActsElementwise(*instruction));
                        });
}

// A reduction of one element applies its function once.
HloInstruction* SimplifyReduce(const HloInstruction* reduce) {
  const Shape& input = reduce->operand(0)->shape();
  if (Product(SizesOf(input, reduce->dimensions())) != 1 ||
      !IsScalarArithmetic(*reduce->to_apply())) {
    return nullptr;
  }
  const std::vector<int64_t> sizes =
      SizesOf(input, OtherDimensions(input.rank(), {reduce->dimensions()}));
  const int64_t count = reduce->operand_count() / 2;
  std::vector<HloInstruction*> arrays;
  for (HloInstruction* init : reduce->operands().subspan(count)) {
    arrays.push_back(MakeBroadcast(init, sizes));
  }
  for (HloInstruction* operand : reduce->operands().first(count)) {
    arrays.push_back(MakeReshape(operand, sizes));
  }
  return ApplyToArrays(*reduce->to_apply(), arrays);
}

}  // namespace

HloInstruction* SimplifyReduction(HloInstruction* instruction) {
  switch (instruction->opcode()) {
    case HloOpcode::kDot:
      return SimplifyDot(instruction);
    case HloOpcode::kReduce:
      return SimplifyReduce(instruction);
    case HloOpcode::kMap:
      return IsScalarArithmetic(*instruction->to_apply())
                 ? ApplyToArrays(*instruction->to_apply(),
                                 instruction->operands())
                 : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace xla
