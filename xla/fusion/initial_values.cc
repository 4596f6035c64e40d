// A kernel starts every lane from a reduction's initial values, and pads with
// them. These rewrites make that harmless.
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/hlo/module.h"
#include "xla/indexing/operand_indexing.h"
#include "xla/interpreter/interpreter.h"

namespace xla {
namespace {

HloInstruction* StartFromIdentity(HloInstruction* reduce, HloOpcode operation) {
  HloComputation* computation = reduce->parent();
  HloInstruction* init = reduce->operand(1);
  const PrimitiveType type = reduce->shape().element_type();
  const PrimitiveType wide = SummedType(type);
  const double identity = operation == HloOpcode::kMultiply ? 1 : 0;
  const bool is_identity = init->opcode() == HloOpcode::kConstant &&
                           init->literal().GetAsDouble(0) == identity;
  if (is_identity && wide == type) return reduce;

  auto convert = [](HloInstruction* hlo, PrimitiveType to) {
    return hlo->shape().element_type() == to ? hlo : MakeConvert(hlo, to);
  };
  // Minus zero is the one float that adding changes nothing with.
  const double start = is_identity     ? init->literal().GetAsDouble(0)
                       : identity == 0 ? -0.0
                                       : identity;
  HloInstruction* inner =
      computation->AddClone(*reduce, reduce->shape().WithType(wide),
                            {convert(reduce->operand(0), wide),
                             MakeScalar(computation, wide, start)});
  inner->SetComputation(Attribute::kToApply,
                        MakeReducer(computation->parent(), operation, wide));
  HloInstruction* total =
      is_identity ? inner
                  : MakeBinary(operation,
                               MakeBroadcast(convert(init, wide),
                                             reduce->shape().dimensions()),
                               inner);
  computation->ReplaceInstruction(reduce, convert(total, type));
  return inner;
}

// Whether the initial values are constants that the reducer, given them twice,
// gives back.
bool HasIdempotentStart(const HloInstruction& reduce) {
  Arrays twice;
  for (int i = 0; i < 2; ++i) {
    absl::c_copy(InitialValuesOf(reduce), std::back_inserter(twice));
  }
  std::vector<Literal> values;
  for (const HloInstruction* init : twice) {
    if (!IsKnownConstant(*init)) return false;
    values.push_back(init->literal());
  }
  HloInstruction* call = reduce.parent()->AddInstruction(
      HloOpcode::kCall, reduce.to_apply()->root()->shape(), twice);
  call->SetComputation(Attribute::kToApply, reduce.to_apply());
  const absl::StatusOr<Literal> combined = EvaluateInstruction(*call, values);
  reduce.parent()->RemoveInstruction(call);
  values.resize(values.size() / 2);
  return combined.ok() && combined->Leaves() == values;
}

// `then` where `condition` holds.
Arrays SelectEach(HloInstruction* condition, const Arrays& then,
                  const Arrays& otherwise) {
  Arrays selected;
  for (size_t i = 0; i < then.size(); ++i) {
    selected.push_back(MakeSelect(condition, then[i], otherwise[i]));
  }
  return selected;
}

// Takes one more operand, which says whether the others hold anything.
HloComputation* SkipAbsent(const HloComputation& original) {
  HloComputation* reducer = original.parent()->AddComputation("skip_absent");
  const int64_t count = original.parameter_count() / 2;
  Arrays sides[2], both;
  HloInstruction* is_present[2];
  for (int side = 0; side < 2; ++side) {
    for (const HloInstruction* like : original.parameters().first(count)) {
      both.push_back(reducer->AddParameter(like->shape()));
      sides[side].push_back(both.back());
    }
    is_present[side] =
        reducer->AddParameter(Shape::Scalar(PrimitiveType::kPred));
  }
  const Arrays combined =
      SplitIntoLeaves(InlineComputation(original, reducer, both));
  Arrays results = SelectEach(
      is_present[0], SelectEach(is_present[1], combined, sides[0]), sides[1]);
  results.push_back(MakeBinary(HloOpcode::kOr, is_present[0], is_present[1]));
  reducer->set_root(MakeTuple(reducer, results));
  RemoveDeadInstructions(*reducer);
  return reducer;
}

// For a reducer with no known identity, "absent" is one.
HloInstruction* StartFromAbsent(HloInstruction* reduce) {
  HloComputation* computation = reduce->parent();
  const auto initial = InitialValuesOf(*reduce);
  const Shape flags =
      reduce->operand(0)->shape().WithType(PrimitiveType::kPred);
  Arrays operands(reduce->operands().begin(),
                  reduce->operands().begin() + initial.size());
  operands.push_back(MakeSplat(computation, flags, 1));
  for (const HloInstruction* init : initial) {
    operands.push_back(MakeZeros(computation, init->shape()));
  }
  operands.push_back(MakeScalar(computation, PrimitiveType::kPred, 0));
  std::vector<Shape> shapes = reduce->shape().Leaves();
  shapes.push_back(shapes[0].WithType(PrimitiveType::kPred));
  HloInstruction* inner =
      computation->AddClone(*reduce, Shape::Tuple(shapes), operands);
  inner->SetComputation(Attribute::kToApply, SkipAbsent(*reduce->to_apply()));

  const Arrays totals = SplitIntoLeaves(inner);
  const Arrays starts = Each(initial, [&](HloInstruction* init) {
    return MakeBroadcast(init, shapes[0].dimensions());
  });
  Arrays both = starts;
  both.insert(both.end(), totals.begin(), totals.end() - 1);
  const Arrays combined =
      SplitIntoLeaves(ApplyToArrays(*reduce->to_apply(), both));
  ReplaceWithArrays(reduce, SelectEach(totals.back(), combined, starts));
  return inner;
}

}  // namespace

HloInstruction* ApplyInitialValuesOnce(HloInstruction* reduce) {
  switch (
      const HloOpcode operation =
          OnlyOperation(*reduce->to_apply()).value_or(HloOpcode::kParameter)) {
    case HloOpcode::kAdd:
    case HloOpcode::kMultiply:
    case HloOpcode::kXor:
      return StartFromIdentity(reduce, operation);
    case HloOpcode::kAnd:
    case HloOpcode::kMaximum:
    case HloOpcode::kMinimum:
    case HloOpcode::kOr:
      return reduce;
    default:
      // A scan's reducer need not commute, so a repeat may matter all the same.
      return !AsCumulation(*reduce) && HasIdempotentStart(*reduce)
                 ? reduce
                 : StartFromAbsent(reduce);
  }
}

}  // namespace xla
