// Steps that fold or order the elements along some dimensions.
#include <algorithm>
#include <cmath>
#include <vector>

#include "xla/testing/fuzz/steps.h"

namespace xla::fuzz {
namespace {

using enum HloOpcode;
using PrimitiveType::kBF16, PrimitiveType::kF16, PrimitiveType::kF32,
    PrimitiveType::kF8E8M0FNU, PrimitiveType::kPred, PrimitiveType::kS32,
    PrimitiveType::kS8;

// Keeps the greater value and, of two equal ones, the lesser index.
HloComputation* MakeArgmax(HloModule* module, PrimitiveType type) {
  using enum ComparisonDirection;
  HloComputation* function = module->AddComputation("argmax");
  const Hlo a = function->AddParameter(Shape::Scalar(type));
  const Hlo i = function->AddParameter(Shape::Scalar(kS32));
  const Hlo b = function->AddParameter(Shape::Scalar(type));
  const Hlo j = function->AddParameter(Shape::Scalar(kS32));
  const Hlo first = MakeBinary(
      kOr, MakeCompare(kGt, a, b),
      MakeBinary(kAnd, MakeCompare(kEq, a, b), MakeCompare(kLt, i, j)));
  function->set_root(
      MakeTuple(function, {MakeSelect(first, a, b), MakeSelect(first, i, j)}));
  return function;
}

// Compares the first pair of scalars, and ignores the others.
HloComputation* MakeComparator(HloModule* module, ComparisonDirection direction,
                               absl::Span<const Hlo> arrays) {
  HloComputation* function = module->AddComputation("compare");
  for (const Hlo array : arrays) {
    function->AddParameter(Shape::Scalar(TypeOf(array)));
    function->AddParameter(Shape::Scalar(TypeOf(array)));
  }
  function->set_root(
      MakeCompare(direction, function->parameter(0), function->parameter(1)));
  return function;
}

// A reduce or a reduce-window of `x`, without its dimensions or window.
struct Fold {
  Hlo Finish(Scope& scope) const {
    WithInferredShape(hlo);
    return hlo->shape().is_tuple() ? hlo : scope.WithBound(hlo, bound);
  }

  Hlo hlo;
  double bound = kAnything;
};

Fold MakeFold(Scope& scope, HloOpcode opcode, absl::Span<const Hlo> operands,
              HloComputation* function) {
  const Hlo hlo = scope.Add(opcode, operands);
  hlo->SetComputation(Attribute::kToApply, function);
  return {hlo};
}

Fold VariadicFold(Scope& scope, HloOpcode opcode, Hlo x, int64_t terms) {
  Random& random = scope.random();
  if (IsComplex(TypeOf(x)) || TypeOf(x) == kPred) x = scope.Convert(x, kF32);
  x = scope.TameForSum(x, terms, ExactLimit(TypeOf(x)));
  const PrimitiveType type = TypeOf(x);
  const Shape integers = x->shape().WithType(kS32);
  const Hlo second =
      RankOf(x) > 0 && random.OneIn(2)
          ? MakeIota(scope.computation(), integers, random.Below(RankOf(x)))
          : scope.Operand(integers);
  const Hlo zero = scope.Splat(Shape::Scalar(type), 0);
  return MakeFold(
      scope, opcode, {x, second, zero, scope.Splat(Shape::Scalar(kS32), 0)},
      random.OneIn(2)
          ? MakeArgmax(scope.module(), type)
          : MakePairFold(scope.module(), kAdd, type, kMaximum, kS32));
}

Fold SimpleFold(Scope& scope, HloOpcode opcode, Hlo x, int64_t terms) {
  Random& random = scope.random();
  const HloOpcode fold = RandomFold(random, TypeOf(x));
  ++terms;  // The initial value.
  if (fold == kAdd) {
    // These types are summed in f32, and rounded once.
    const bool is_widened =
        opcode == kReduce && (TypeOf(x) == kF16 || TypeOf(x) == kBF16);
    x = scope.TameForSum(x, terms, is_widened ? 60'000 : ExactLimit(TypeOf(x)));
  } else if (fold == kMultiply) {
    // A product of many even numbers would be zero.
    x = MakeBinary(kOr, x, scope.Splat(x->shape(), 1));
  }
  const Shape scalar = Shape::Scalar(TypeOf(x));
  Hlo init = nullptr;
  if (random.OneIn(3) || TypeOf(x) == kF8E8M0FNU) {
    init = scope.Operand(scalar, fold == kAdd ? 1 : kAnything);
  } else if (fold == kMaximum || fold == kMinimum) {
    init = scope.Splat(
        scalar,
        std::copysign(
            IsFloat(TypeOf(x)) && BitWidth(TypeOf(x)) < 16 ? 4 : kAnything,
            fold == kMaximum ? -1 : 1));
  } else {
    init = scope.Splat(scalar, fold == kMultiply || fold == kAnd ? 1 : 0);
  }
  Fold result = MakeFold(scope, opcode, {x, init},
                         MakeReducer(scope.module(), fold, TypeOf(x)));
  result.bound = std::max(scope.Bound(x), scope.Bound(init));
  if (fold == kAdd) result.bound *= static_cast<double>(terms) * 1.01;
  return result;
}

Fold AnyFold(Scope& scope, HloOpcode opcode, Hlo x, int64_t terms) {
  return scope.random().OneIn(5) ? VariadicFold(scope, opcode, x, terms)
                                 : SimpleFold(scope, opcode, x, terms);
}

Ints ReducedDimensions(Random& random, Hlo x) {
  if (RankOf(x) == 0 || random.OneIn(2)) return random.Subset(RankOf(x));
  return {random.OneIn(2) ? RankOf(x) - 1 : random.Below(RankOf(x))};
}

int64_t CountAlong(Hlo x, const Ints& dimensions) {
  return Shape(kPred, SizesOf(x->shape(), dimensions)).element_count();
}

int64_t TapsOf(const Window& window) {
  int64_t taps = 1;
  for (const WindowDimension& dimension : window) taps *= dimension.size;
  return taps;
}

Window RandomWindows(Random& random, Hlo x) {
  Window window(RankOf(x));
  for (const int64_t i : random.Permutation(RankOf(x))) {
    if (TapsOf(window) > 1 && random.OneIn(2)) continue;
    window[i] =
        RandomWindow(random, x->shape().dimensions(i), 16 / TapsOf(window));
  }
  return window;
}

Hlo Ordered(Scope& scope, Hlo x) {
  return scope.Canonical(IsComplex(TypeOf(x)) ? scope.Convert(x, kF32) : x);
}

}  // namespace

HloOpcode RandomFold(Random& random, PrimitiveType type) {
  if (type == kPred) return random.OneOf({kAnd, kOr, kXor});
  if (type == kF8E8M0FNU) return kMaximum;
  if (IsComplex(type) || random.OneIn(2)) return kAdd;
  if (IsFloat(type)) return random.OneOf({kMaximum, kMinimum});
  return random.OneOf({kMaximum, kMinimum, kMultiply, kAnd, kOr, kXor});
}

HloComputation* MakePairFold(HloModule* module, HloOpcode first_opcode,
                             PrimitiveType first_type, HloOpcode second_opcode,
                             PrimitiveType second_type) {
  HloComputation* function = module->AddComputation("pair");
  for (const PrimitiveType type :
       {first_type, second_type, first_type, second_type}) {
    function->AddParameter(Shape::Scalar(type));
  }
  const absl::Span<const Hlo> p = function->parameters();
  function->set_root(
      MakeTuple(function, {MakeBinary(first_opcode, p[0], p[2]),
                           MakeBinary(second_opcode, p[1], p[3])}));
  return function;
}

WindowDimension RandomWindow(Random& random, int64_t size, int64_t most_taps) {
  WindowDimension window = {
      .size = random.Size(most_taps),
      .stride = random.OneOf({1, 1, 1, 2, 2, 3}),
      .padding_low = random.OneOf({0, 0, 0, 1, 1, 2, 3, -1}),
      .padding_high = random.OneOf({0, 0, 0, 1, 1, 2, 3, -1}),
      .window_dilation = random.OneOf({1, 1, 1, 1, 2, 3}),
      .base_dilation = random.OneOf({1, 1, 1, 1, 2, 3}),
  };
  const int64_t reach = (window.size - 1) * window.window_dilation + 1;
  const int64_t base = size == 0 ? 0 : (size - 1) * window.base_dilation + 1;
  window.padding_high =
      std::max(window.padding_high, reach - base - window.padding_low);
  return window;
}

Hlo Reduce(Scope& scope, Hlo x) {
  const Ints dimensions = ReducedDimensions(scope.random(), x);
  const Fold fold = AnyFold(scope, kReduce, x, CountAlong(x, dimensions));
  fold.hlo->set_dimensions(dimensions);
  return fold.Finish(scope);
}

// Combines `x` with its own reductions, as a softmax does.
Hlo Normalize(Scope& scope, Hlo x) {
  Random& random = scope.random();
  Ints dimensions = ReducedDimensions(random, x);
  for (int rounds = random.OneOf({1, 2, 2}); rounds > 0; --rounds) {
    const Fold fold = SimpleFold(scope, kReduce, x, CountAlong(x, dimensions));
    fold.hlo->set_dimensions(dimensions);
    const Hlo reduced = fold.Finish(scope);
    scope.Offer(reduced);
    x = Combine(scope, scope.Convert(x, TypeOf(reduced)),
                MakeBroadcast(reduced, DimensionsOf(x),
                              OtherDimensions(RankOf(x), {dimensions})));
    if (random.OneIn(6)) dimensions = ReducedDimensions(random, x);
  }
  return x;
}

Hlo ReduceWindow(Scope& scope, Hlo x) {
  if (RankOf(x) == 0) return nullptr;
  const Window window = RandomWindows(scope.random(), x);
  const Fold fold = AnyFold(scope, kReduceWindow, x, TapsOf(window));
  fold.hlo->Set(Attribute::kWindow, window);
  return fold.Finish(scope);
}

// A window over all that comes before each element, or after it.
Hlo Cumulate(Scope& scope, Hlo x) {
  if (RankOf(x) == 0 || CountOf(x) == 0) return nullptr;
  Random& random = scope.random();
  const int64_t axis = random.Below(RankOf(x));
  const int64_t size = x->shape().dimensions(axis);
  if (size * CountOf(x) > 400'000) return nullptr;  // The interpreter's work.
  Window window(RankOf(x));
  window[axis].size = size;
  (random.OneIn(3) ? window[axis].padding_high : window[axis].padding_low) =
      size - 1;
  const Fold fold = AnyFold(scope, kReduceWindow, x, size);
  fold.hlo->Set(Attribute::kWindow, window);
  return fold.Finish(scope);
}

Hlo SelectAndScatter(Scope& scope, Hlo x) {
  if (RankOf(x) == 0 || CountOf(x) == 0) return nullptr;
  Random& random = scope.random();
  Window window = RandomWindows(random, x);
  Ints sizes = DimensionsOf(x);
  for (int64_t i = 0; i < RankOf(x); ++i) {
    WindowDimension& w = window[i];
    w.base_dilation = w.window_dilation = 1;
    w.padding_low = std::max<int64_t>(w.padding_low, 0);
    w.padding_high = std::max({std::min(w.padding_high, w.size), int64_t{0},
                               w.size - sizes[i] - w.padding_low});
    sizes[i] =
        (sizes[i] + w.padding_low + w.padding_high - w.size) / w.stride + 1;
  }
  x = Ordered(scope, TypeOf(x) == kPred ? scope.Convert(x, kS8) : x);
  if (Rounds(TypeOf(x)) && ExactLimit(TypeOf(x)) < 256)
    x = scope.Convert(x, kF32);
  const Hlo hlo = scope.Add(kSelectAndScatter,
                            {x, scope.Operand(Shape(TypeOf(x), sizes), 9),
                             scope.Splat(Shape::Scalar(TypeOf(x)), 0)});
  hlo->Set(Attribute::kWindow, window);
  hlo->SetComputation(Attribute::kSelect,
                      MakeComparator(scope.module(),
                                     random.OneOf({ComparisonDirection::kGe,
                                                   ComparisonDirection::kLe}),
                                     {x}));
  hlo->SetComputation(Attribute::kScatter,
                      MakeReducer(scope.module(), kAdd, TypeOf(x)));
  return scope.WithBound(WithInferredShape(hlo),
                         9 * static_cast<double>(TapsOf(window)));
}

Hlo Sort(Scope& scope, Hlo x) {
  if (RankOf(x) == 0) return nullptr;
  Random& random = scope.random();
  std::vector<Hlo> arrays = {Ordered(scope, x)};
  while (arrays.size() < 3 && random.OneIn(2)) {
    arrays.push_back(scope.Operand(x->shape().WithType(random.Type())));
  }
  const Hlo sort = scope.Add(kSort, arrays);
  sort->set_dimensions({random.Below(RankOf(x))});
  // Only a stable sort says where the companions of equal keys go.
  sort->Set(Attribute::kIsStable, arrays.size() > 1 || random.OneIn(2));
  sort->SetComputation(Attribute::kToApply,
                       MakeComparator(scope.module(),
                                      random.OneOf({ComparisonDirection::kLt,
                                                    ComparisonDirection::kGt}),
                                      arrays));
  return Fold{sort, scope.Bound(arrays[0])}.Finish(scope);
}

Hlo TopK(Scope& scope, Hlo x) {
  if (RankOf(x) == 0 || CountOf(x) == 0 || TypeOf(x) == kPred) return nullptr;
  const Hlo topk = scope.Add(kTopK, {Ordered(scope, x)});
  topk->Set(Attribute::kK, scope.random().Size(DimensionsOf(x).back()));
  topk->Set(Attribute::kLargest, !scope.random().OneIn(3));
  return WithInferredShape(topk);
}

}  // namespace xla::fuzz
