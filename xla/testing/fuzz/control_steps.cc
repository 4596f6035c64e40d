// Steps that run other computations, which are random too.
#include <algorithm>
#include <vector>

#include "xla/passes/rewrite.h"
#include "xla/testing/fuzz/steps.h"

namespace xla::fuzz {
namespace {

using enum HloOpcode;
using PrimitiveType::kPred, PrimitiveType::kS32;

constexpr int kMostDepth = 2;

// `x` and perhaps more arrays of the pool, or the same one again.
std::vector<Hlo> Bundle(Scope& scope, Hlo x) {
  std::vector<Hlo> arrays = {x};
  while (arrays.size() < 3 && scope.random().OneIn(2)) {
    arrays.push_back(
        scope.pool()[scope.random().Below(std::ssize(scope.pool()))]);
  }
  return arrays;
}

// Takes the tuple `passed` as the parameter, and offers its arrays.
std::vector<Hlo> Receive(Scope& inner, const Scope& outer, Hlo passed) {
  const std::vector<Hlo> arrays =
      SplitIntoLeaves(inner.computation()->AddParameter(passed->shape()));
  for (size_t i = arrays.size(); i-- > 0;) {
    inner.Offer(inner.WithBound(
        arrays[i], std::max(outer.Bound(passed->operands()[i]), 1.0)));
  }
  return arrays;
}

// An array of this shape, which depends on the newest one if that is easy.
Hlo Produce(Scope& scope, const Shape& shape, double bound) {
  const Hlo last = scope.pool().back();
  const PrimitiveType type = shape.element_type();
  Hlo result = last;
  if (last->shape().dimensions() != shape.dimensions()) {
    result = scope.Operand(shape);
    if (CountOf(last) > 0 && shape.element_count() > 0) {
      result =
          Combine(scope, result, scope.Convert(scope.Fit(last, shape), type));
    }
  }
  return scope.Tame(scope.Convert(result, type), bound);
}

}  // namespace

Hlo While(Scope& scope, Hlo x) {
  if (scope.depth() >= kMostDepth) return nullptr;
  Random& random = scope.random();
  const Shape counter = Shape::Scalar(kS32);
  std::vector<Hlo> state = Bundle(scope, x);
  // A start that is not a constant leaves the loop uncounted.
  state.push_back(scope.Input(random.WholeNumbers(counter, 0, 1)));
  const Hlo init = MakeTuple(scope.computation(), state);

  HloComputation* condition = scope.module()->AddComputation("condition");
  condition->set_root(MakeCompare(
      ComparisonDirection::kLt,
      SplitIntoLeaves(condition->AddParameter(init->shape())).back(),
      MakeScalar(condition, kS32, random.OneOf({1, 2, 3, 3}))));

  Scope body = scope.Nested("body");
  std::vector<Hlo> next = Receive(body, scope, init);
  for (size_t i = 0; i + 1 < next.size(); ++i) {
    if (i > 0 && random.OneIn(2)) continue;
    Grow(body, random.Between(i == 0 ? 1 : 0, 2));
    next[i] = Produce(body, next[i]->shape(), body.Bound(next[i]));
  }
  next.back() = MakeBinary(kAdd, next.back(), body.Splat(counter, 1));
  body.computation()->set_root(MakeTuple(body.computation(), next));

  const Hlo loop = scope.Add(kWhile, {init});
  loop->SetComputation(Attribute::kCondition, condition);
  loop->SetComputation(Attribute::kBody, body.computation());
  return loop;
}

Hlo Conditional(Scope& scope, Hlo x) {
  if (scope.depth() >= kMostDepth) return nullptr;
  Random& random = scope.random();
  const bool is_binary = random.OneIn(2);
  const int64_t count = is_binary ? 2 : random.Between(1, 3);
  std::vector<Hlo> operands = {is_binary
                                   ? scope.Operand(Shape::Scalar(kPred))
                                   : scope.Indices(Shape::Scalar(kS32), count)};
  std::vector<HloComputation*> branches;
  for (int64_t i = 0; i < count; ++i) {
    operands.push_back(MakeTuple(scope.computation(), Bundle(scope, x)));
    Scope branch = scope.Nested("branch");
    Receive(branch, scope, operands.back());
    Grow(branch, random.Between(0, 2));
    branch.computation()->set_root(Produce(branch, x->shape(), kAnything));
    branches.push_back(branch.computation());
  }
  const Hlo conditional =
      scope.computation()->AddInstruction(kConditional, x->shape(), operands);
  if (is_binary) {
    conditional->SetComputation(Attribute::kTrueComputation, branches[0]);
    conditional->SetComputation(Attribute::kFalseComputation, branches[1]);
  } else {
    conditional->Set(Attribute::kBranchComputations, branches);
  }
  return conditional;
}

Hlo Call(Scope& scope, Hlo x) {
  if (scope.depth() >= kMostDepth) return nullptr;
  const Hlo passed = MakeTuple(scope.computation(), Bundle(scope, x));
  Scope callee = scope.Nested("callee");
  Receive(callee, scope, passed);
  Grow(callee, scope.random().Between(0, 2));
  const Hlo result = callee.pool().back();
  callee.computation()->set_root(result);
  const Hlo call = scope.Add(kCall, {passed});
  call->SetComputation(Attribute::kToApply, callee.computation());
  return scope.WithBound(WithInferredShape(call), callee.Bound(result));
}

Hlo Barrier(Scope& scope, Hlo x) {
  return scope.WithBound(scope.Add(kOptimizationBarrier, {x}), scope.Bound(x));
}

}  // namespace xla::fuzz
