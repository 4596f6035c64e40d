// Steps whose operations the compiler rewrites into others. Those that have
// some error are set up so that the true answer is a whole number, and rounded.
#include <algorithm>
#include <cmath>
#include <vector>

#include "xla/testing/fuzz/steps.h"

namespace xla::fuzz {
namespace {

using enum HloOpcode;
using PrimitiveType::kF32, PrimitiveType::kF64, PrimitiveType::kS32,
    PrimitiveType::kU64;

// Positions in the values of their attributes.
enum class FftType : uint8_t { kFft, kIfft, kRfft, kIrfft };
constexpr int64_t kNoTranspose = 1;
constexpr int64_t kAdjoint = 3;

// Each element of `x`, or each part of one, to the nearest whole number.
Hlo Rounded(Scope& scope, Hlo x) {
  if (!IsComplex(TypeOf(x))) return MakeUnary(kRoundNearestEven, x);
  const auto part = [&](HloOpcode opcode) {
    return Rounded(scope, WithInferredShape(scope.Add(opcode, {x})));
  };
  return WithInferredShape(scope.Add(kComplex, {part(kReal), part(kImag)}));
}

// With elements of at most 1, in a type that linear algebra takes.
Hlo Small(Scope& scope, Hlo x) {
  const bool is_wide = IsComplex(TypeOf(x)) || TypeOf(x) == kF64;
  return scope.Tame(is_wide ? x : scope.Convert(x, kF32), 1);
}

// `matrices` where the row and the column compare so, and else `other`.
Hlo Masked(Scope& scope, ComparisonDirection direction, Hlo matrices,
           double other) {
  const auto iota = [&](int64_t from_last) {
    return MakeIota(scope.computation(), matrices->shape().WithType(kS32),
                    RankOf(matrices) - from_last);
  };
  return MakeSelect(MakeCompare(direction, iota(2), iota(1)), matrices,
                    scope.Splat(matrices->shape(), other));
}

// Its diagonal dominates, so that errors do not grow.
Hlo Triangle(Scope& scope, Hlo matrices, bool is_lower) {
  const auto size = static_cast<double>(DimensionsOf(matrices).back());
  return Masked(scope,
                is_lower ? ComparisonDirection::kGe : ComparisonDirection::kLe,
                Masked(scope, ComparisonDirection::kNe, matrices, 2 * size), 0);
}

// The product of each pair of matrices, over the given one of their last two
// dimensions.
Hlo Multiply(Hlo a, int64_t a_from_last, Hlo b, int64_t b_from_last) {
  const Ints batch = OtherDimensions(RankOf(a) - 2, {});
  return MakeDot(
      a, b,
      {{RankOf(a) - a_from_last}, {RankOf(b) - b_from_last}, batch, batch},
      TypeOf(a));
}

}  // namespace

// A circular convolution with another array, by way of their transforms.
Hlo Fft(Scope& scope, Hlo x) {
  if (RankOf(x) == 0 || CountOf(x) == 0 || CountOf(x) > 400) return nullptr;
  Ints lengths = DimensionsOf(x);
  const int64_t rank = scope.random().OneOf({1, 1, 1, 1, 1, 1, 2, 3});
  lengths.erase(lengths.begin(), lengths.end() - std::min(rank, RankOf(x)));
  x = Small(scope, x);
  const auto transform = [&](FftType type, Hlo operand) {
    const Hlo fft = scope.Add(kFft, {operand});
    fft->Set(Attribute::kFftType, static_cast<int64_t>(type));
    fft->SetInts(Attribute::kFftLength, lengths);
    return WithInferredShape(fft);
  };
  const bool is_real = !IsComplex(TypeOf(x));
  const FftType forward = is_real ? FftType::kRfft : FftType::kFft;
  const Hlo product =
      MakeBinary(kMultiply, transform(forward, x),
                 transform(forward, scope.Operand(x->shape(), 1)));
  return Rounded(
      scope, transform(is_real ? FftType::kIrfft : FftType::kIfft, product));
}

// Multiplies `x` by a triangle, and solves for it again.
Hlo TriangularSolve(Scope& scope, Hlo x) {
  if (RankOf(x) < 2 || CountOf(x) == 0) return nullptr;
  Random& random = scope.random();
  const bool is_left = random.OneIn(2);
  const bool is_lower = random.OneIn(2);
  Ints sizes = DimensionsOf(x);
  const int64_t size = sizes.end()[is_left ? -2 : -1];
  sizes.end()[-1] = sizes.end()[-2] = size;
  if (size * CountOf(x) > 100'000) return nullptr;
  x = Small(scope, x);
  const Hlo a =
      Triangle(scope, scope.Operand(Shape(TypeOf(x), sizes), 1), is_lower);
  // The adjoint of a real matrix is its transpose.
  const int64_t transpose = random.Between(
      kNoTranspose, IsComplex(TypeOf(x)) ? kAdjoint - 1 : kAdjoint);
  const bool is_plain = transpose == kNoTranspose;
  const Hlo solve = scope.Add(
      kTriangularSolve, {a, is_left ? Multiply(a, is_plain ? 1 : 2, x, 2)
                                    : Multiply(x, 1, a, is_plain ? 2 : 1)});
  solve->Set(Attribute::kLeftSide, is_left);
  solve->Set(Attribute::kLower, is_lower);
  solve->Set(Attribute::kTransposeA, transpose);
  return scope.WithBound(Rounded(scope, WithInferredShape(solve)), 1);
}

// Multiplies a triangle by its transpose, and factors that again.
Hlo Cholesky(Scope& scope, Hlo x) {
  if (CountOf(x) == 0) return nullptr;
  Random& random = scope.random();
  const int64_t size = random.Size(40);
  Ints sizes = random.Sizes(random.Below(2), 3);
  sizes.insert(sizes.end(), {size, size});
  x = scope.Convert(scope.Fit(x, Shape(kF32, sizes)),
                    random.OneOf({kF32, kF64}));
  const bool is_lower = random.OneIn(2);
  const Hlo a = Triangle(scope, scope.Tame(x, 1), is_lower);
  const int64_t summed = is_lower ? 1 : 2;
  const Hlo factor = scope.Add(kCholesky, {Multiply(a, summed, a, summed)});
  factor->Set(Attribute::kLower, is_lower);
  // The other triangle is unspecified.
  return Rounded(scope, Masked(scope,
                               is_lower ? ComparisonDirection::kGe
                                        : ComparisonDirection::kLe,
                               factor, 0));
}

// The rows of `x`, or its columns, are cut into groups.
Hlo RaggedDot(Scope& scope, Hlo x) {
  if (RankOf(x) != 2 || CountOf(x) == 0 || CountOf(x) > 3000) return nullptr;
  Random& random = scope.random();
  x = Small(scope, x);
  const int64_t ragged = random.Below(2);
  const int64_t groups = random.Size(5);
  Ints sizes = {x->shape().dimensions(1), random.Size(17)};
  if (ragged == 0) sizes.insert(sizes.begin(), groups);
  const Hlo lengths = scope.Input(random.WholeNumbers(
      Shape(kS32, {groups}), 0, x->shape().dimensions(ragged) / groups));
  const Hlo dot = scope.Add(
      kRaggedDot, {x, scope.Operand(Shape(TypeOf(x), sizes), 9), lengths});
  dot->set_dot_dimension_numbers({{1}, {1 - ragged}});
  dot->SetInts(Attribute::kLhsRaggedDims, {ragged});
  if (ragged == 0) dot->SetInts(Attribute::kRhsGroupDims, {0});
  return WithInferredShape(dot);
}

Hlo RandomBits(Scope& scope, Hlo x) {
  Random& random = scope.random();
  const int64_t algorithm = random.Between(1, 2);  // Threefry or Philox.
  const Shape state(kU64, {algorithm == 2 && random.OneIn(2) ? 3 : 2});
  const Shape bits = x->shape().WithType(random.OneOf(
      {PrimitiveType::kU8, PrimitiveType::kU16, PrimitiveType::kU32, kU64}));
  const Hlo generator = scope.computation()->AddInstruction(
      kRngBitGenerator, Shape::Tuple({state, bits}), {scope.Operand(state)});
  generator->Set(Attribute::kRngAlgorithm, algorithm);
  scope.Offer(MakeGetTupleElement(generator, 0));
  return Combine(scope, x,
                 scope.Convert(MakeGetTupleElement(generator, 1), TypeOf(x)));
}

Hlo Map(Scope& scope, Hlo x) {
  const Hlo y = scope.Operand(x->shape());
  Scope function = scope.Nested("mapped");
  const auto parameter = [&](Hlo array) {
    return function.WithBound(
        function.computation()->AddParameter(Shape::Scalar(TypeOf(x))),
        scope.Bound(array));
  };
  const std::vector<Hlo> scalars = {parameter(x), parameter(y)};
  const Hlo result = Combine(function, scalars[0], scalars[1]);
  function.computation()->set_root(result);
  const Hlo map = scope.Add(kMap, {x, y});
  map->set_dimensions(OtherDimensions(RankOf(x), {}));
  map->SetComputation(Attribute::kToApply, function.computation());
  return scope.WithBound(WithInferredShape(map), function.Bound(result));
}

// An associative scan is a running sum or the like. Any other is a loop.
Hlo Scan(Scope& scope, Hlo x) {
  if (RankOf(x) == 0 || CountOf(x) == 0) return nullptr;
  Random& random = scope.random();
  const int64_t axis = random.Below(RankOf(x));
  const int64_t length = x->shape().dimensions(axis);
  if (length > 300) return nullptr;
  const bool is_associative = length > 8 || random.OneIn(2);
  x = scope.TameForSum(x, length + 1, ExactLimit(TypeOf(x)));
  const Shape slice(TypeOf(x),
                    SizesOf(x->shape(), OtherDimensions(RankOf(x), {{axis}})));
  Scope body = scope.Nested("scanned");
  const Hlo element = body.computation()->AddParameter(slice);
  const Hlo carry = body.computation()->AddParameter(slice);
  const Hlo next =
      is_associative ? MakeBinary(RandomFold(random, TypeOf(x)), element, carry)
                     : body.Convert(Combine(body, element, carry), TypeOf(x));
  body.computation()->set_root(MakeTuple(body.computation(), {next, next}));
  const Hlo scan = scope.Add(kScan, {x, scope.Operand(slice, 1)});
  scan->set_dimensions({axis});
  scan->Set(Attribute::kNumCarries, int64_t{1});
  scan->Set(Attribute::kIsReverse, random.OneIn(3));
  if (is_associative) scan->Set(Attribute::kIsAssociative, true);
  scan->SetComputation(Attribute::kToApply, body.computation());
  return WithInferredShape(scan);
}

}  // namespace xla::fuzz
