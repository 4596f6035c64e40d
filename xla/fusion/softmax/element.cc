#include "xla/fusion/softmax/element.h"

#include <cstdint>
#include <optional>

#include "absl/algorithm/container.h"
#include "xla/fusion/softmax/neighbours.h"
#include "xla/hlo/builder.h"
#include "xla/indexing/operand_indexing.h"
#include "xla/passes/rewrite.h"

namespace xla {

Element Element::Operand(int64_t i) const {
  return {hlo->operand(i), OperandIndexing(*hlo, i, index).index};
}

AxisSet Element::VariablesOf(absl::Span<const int64_t> dimensions) const {
  AxisSet variables;
  for (int64_t i : dimensions) variables |= AxisSet::In(index[i]);
  return variables;
}

// Simplification has moved broadcasts past any arithmetic on them alone.
bool Element::IsConstantAlong(AxisSet variables) const {
  auto varies = [&](const SymbolicExpr& expr) {
    return AxisSet::In(expr).overlaps(variables);
  };
  Element source = *this;
  while (absl::c_any_of(source.index, varies)) {
    if (!OnlyMoves(*source.hlo)) return false;
    source = source.Operand(0);
  }
  return true;
}

SymbolicIndex FreeIndex(absl::Span<const int64_t> sizes, int first) {
  SymbolicIndex index;
  for (int64_t size : sizes) {
    index.push_back(SymbolicExpr::Variable(first++, {0, size - 1}));
  }
  return index;
}

std::optional<double> SplatValueOf(HloInstruction* hlo) {
  const HloInstruction* scalar = SplatScalar(hlo);
  if (!scalar || !IsFloat(scalar->shape().element_type())) return std::nullopt;
  return scalar->literal().GetAsDouble(0);
}

bool HoldsWeights(PrimitiveType type) {
  return IsFloat(type) && BitWidth(type) >= 16;
}

HloInstruction* Times(HloInstruction* a_or_null, HloInstruction* b_or_null) {
  if (!a_or_null || !b_or_null) return a_or_null ? a_or_null : b_or_null;
  return MakeBinary(HloOpcode::kMultiply, a_or_null, b_or_null);
}

HloInstruction* SplatLike(const HloInstruction* like, double value) {
  return MakeSplat(like->parent(), like->shape(), value);
}

HloInstruction* Redo(const HloInstruction& original,
                     absl::Span<HloInstruction* const> operands) {
  return original.parent()->AddClone(
      original,
      original.shape().WithType(operands.back()->shape().element_type()),
      operands);
}

}  // namespace xla
