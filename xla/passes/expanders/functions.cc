#include "xla/passes/expanders/functions.h"

#include <utility>

#include "xla/base/status.h"
#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"

namespace xla::expanders {
namespace {

Expr TupleIfMany(const Exprs& values) {
  return values.size() == 1 ? values[0] : Tuple(values);
}

// Adds an operation with a result of `sizes` for each of `arrays`.
HloInstruction* AddVariadic(HloOpcode opcode, const Exprs& arrays,
                            const Exprs& more_operands, const Ints& sizes,
                            HloComputation* function) {
  std::vector<Shape> shapes;
  for (const Expr x : arrays) shapes.emplace_back(x.type(), sizes);
  HloInstruction* hlo = arrays[0].hlo()->parent()->AddInstruction(
      opcode, shapes.size() == 1 ? shapes[0] : Shape::Tuple(shapes),
      ToInstructions(Chain(arrays, more_operands)));
  hlo->SetComputation(Attribute::kToApply, function);
  return hlo;
}

// Whether ApplyToArrays may take it for its operand.
bool MovesNothing(const HloInstruction& step) {
  switch (step.opcode()) {
    case HloOpcode::kCopy:
    case HloOpcode::kOptimizationBarrier:
      return true;
    case HloOpcode::kBroadcast:
    case HloOpcode::kReshape:
      return step.operand(0)->shape().element_count() == 1;
    default:
      return false;
  }
}

}  // namespace

Exprs Chain(Exprs first, const Exprs& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

Exprs Part(const Exprs& all, int64_t begin, int64_t end) {
  return {all.begin() + begin, all.begin() + end};
}

Exprs Each(const Exprs& all, absl::FunctionRef<Expr(Expr)> function) {
  Exprs results;
  for (const Expr x : all) results.push_back(function(x));
  return results;
}

Exprs WhereEach(Expr condition, const Exprs& on_true, const Exprs& on_false) {
  Exprs results;
  for (size_t i = 0; i < on_true.size(); ++i) {
    results.push_back(Where(condition, on_true[i], on_false[i]));
  }
  return results;
}

HloComputation* MakeFunction(Expr near, std::string_view name,
                             const std::vector<Shape>& parameters,
                             Function body) {
  HloComputation* function =
      near.hlo()->parent()->parent()->AddComputation(name);
  for (const Shape& shape : parameters) function->AddParameter(shape);
  function->set_root(TupleIfMany(body(ToExprs(function->parameters()))).hlo());
  return function;
}

Expr Call(const HloComputation& function, const Exprs& arguments) {
  return InlineComputation(function, arguments[0].hlo()->parent(),
                           ToInstructions(arguments));
}

absl::Status CheckElementwise(const HloComputation& function) {
  for (const HloInstruction* step : function.instructions()) {
    const HloOpcode opcode = step->opcode();
    if (ActsElementwise(*step) || MovesNothing(*step) ||
        opcode == HloOpcode::kTuple || opcode == HloOpcode::kGetTupleElement ||
        (opcode == HloOpcode::kParameter && step->shape().is_array()) ||
        (opcode == HloOpcode::kConstant && step->shape().is_scalar())) {
      continue;
    }
    return Unimplemented("a function that holds ", step->shape(), " ", opcode,
                         " is not supported on GPUs yet");
  }
  return absl::OkStatus();
}

Exprs Map(const HloComputation& function, const Exprs& arguments) {
  return ToExprs(
      SplitIntoLeaves(ApplyToArrays(function, ToInstructions(arguments))));
}

Exprs While(const Exprs& state, Predicate condition, Function body) {
  const Expr start = Tuple(state);
  const Shape& shape = start.hlo()->shape();
  HloInstruction* loop = start.hlo()->parent()->AddInstruction(
      HloOpcode::kWhile, shape, {start.hlo()});
  loop->SetComputation(
      Attribute::kCondition,
      MakeFunction(start, "condition", {shape}, [&](const Exprs& p) -> Exprs {
        return {condition(Untuple(p[0]))};
      }));
  loop->SetComputation(
      Attribute::kBody,
      MakeFunction(start, "body", {shape}, [&](const Exprs& p) -> Exprs {
        return {Tuple(body(Untuple(p[0])))};
      }));
  return Untuple(loop);
}

Exprs For(int64_t trips, const Exprs& state,
          absl::FunctionRef<Exprs(Expr, const Exprs&)> body) {
  const int64_t end = std::ssize(state) + 1;
  const Exprs last = While(
      Chain({Full(state[0], IndexType(trips), {}, 0)}, state),
      [&](const Exprs& s) { return s[0] < trips; },
      [&](const Exprs& s) {
        const Exprs next = body(s[0], Part(s, 1, end));
        return Chain({s[0] + 1}, next);
      });
  return Part(last, 1, end);
}

Exprs ReduceWindow(const Exprs& arrays, const Exprs& identities,
                   const Window& window, const Ints& sizes, Combiner combine) {
  const int64_t count = std::ssize(arrays);
  std::vector<Shape> scalars;
  for (const Expr x : Chain(arrays, arrays)) {
    scalars.push_back(Shape::Scalar(x.type()));
  }
  HloInstruction* hlo = AddVariadic(
      HloOpcode::kReduceWindow, arrays, identities, sizes,
      MakeFunction(arrays[0], "combine", scalars, [&](const Exprs& p) {
        return combine(Part(p, 0, count), Part(p, count, 2 * count));
      }));
  hlo->Set(Attribute::kWindow, window);
  return ToExprs(SplitIntoLeaves(hlo));
}

Exprs Cumulative(const Exprs& arrays, const Exprs& identities,
                 int64_t dimension, Combiner combine) {
  const int64_t length = arrays[0].size(dimension);
  Window window(arrays[0].rank());
  window[dimension] = {.size = length, .padding_low = length - 1};
  return ReduceWindow(arrays, identities, window, arrays[0].sizes(), combine);
}

Expr CumulativeSum(Expr x, int64_t dimension) {
  return Cumulative(
      {x}, {Full(x, x.type(), {}, 0)}, dimension,
      [](const Exprs& a, const Exprs& b) -> Exprs { return {a[0] + b[0]}; })[0];
}

Exprs SortByKey(const Exprs& vectors) {
  std::vector<Shape> scalars;
  for (const Expr x : vectors) {
    scalars.insert(scalars.end(), 2, Shape::Scalar(x.type()));
  }
  HloInstruction* sort = AddVariadic(
      HloOpcode::kSort, vectors, {}, vectors[0].sizes(),
      MakeFunction(vectors[0], "less", scalars,
                   [](const Exprs& p) -> Exprs { return {p[0] < p[1]}; }));
  sort->set_dimensions({0});
  sort->Set(Attribute::kIsStable, true);
  return ToExprs(SplitIntoLeaves(sort));
}

}  // namespace xla::expanders
