// Steps that sum products: dots and convolutions.
#include <algorithm>
#include <cmath>
#include <string_view>
#include <utility>
#include <vector>

#include "xla/testing/fuzz/steps.h"

namespace xla::fuzz {
namespace {

using enum HloOpcode;
using PrimitiveType::kBF16, PrimitiveType::kF16, PrimitiveType::kF32,
    PrimitiveType::kF8E4M3FN, PrimitiveType::kF8E8M0FNU, PrimitiveType::kPred,
    PrimitiveType::kS32, PrimitiveType::kS8;

// The most multiplications in one step, and in one that starts a program.
constexpr int64_t kSmallWork = 100'000;
constexpr int64_t kLargeWork = 600'000;

int64_t Product(const Ints& sizes) {
  return Shape(kPred, sizes).element_count();
}

// Operands are exact in bf16, and so in TF32. Sums are exact in f32 and within
// the range of f16, so a narrower result is rounded once.
double OperandBound(int64_t terms) {
  return std::clamp(
      std::sqrt(30'000 / static_cast<double>(std::max<int64_t>(terms, 1))), 1.0,
      100.0);
}

PrimitiveType ResultType(Random& random, PrimitiveType type) {
  if (IsFloat(type) && BitWidth(type) < 32) {
    return BitWidth(type) < 16 || random.OneIn(2) ? kF32 : type;
  }
  return IsInteger(type) && BitWidth(type) < 32 && !random.OneIn(4) ? kS32
                                                                    : type;
}

Hlo Multipliable(Scope& scope, Hlo x) {
  return TypeOf(x) == kPred || TypeOf(x) == kF8E8M0FNU
             ? scope.Convert(x, scope.random().OneOf({kF32, kBF16, kS8}))
             : x;
}

Hlo Finish(Scope& scope, Hlo product, int64_t terms) {
  if (scope.random().OneIn(6)) {
    const auto highest = static_cast<int64_t>(Precision::kHighest);
    product->SetInts(Attribute::kOperandPrecision, {highest, highest});
  } else if (product->opcode() == kDot && TypeOf(product->operand(0)) == kF32 &&
             scope.random().OneIn(4)) {
    const auto names = InfoOf(Attribute::kDotAlgorithm).values;
    const auto name = std::ranges::find(
        names,
        scope.random().OneOf<std::string_view>(
            {"dot_bf16_bf16_f32", "dot_bf16_bf16_f32_x3",
             "dot_bf16_bf16_f32_x6", "dot_f16_f16_f32", "dot_tf32_tf32_f32",
             "dot_tf32_tf32_f32_x3", "dot_f32_f32_f32"}));
    product->Set(Attribute::kDotAlgorithm, int64_t{name - names.begin()});
  }
  scope.WithBound(WithInferredShape(product),
                  2 * static_cast<double>(terms) *
                      scope.Bound(product->operand(0)) *
                      scope.Bound(product->operand(1)));
  // A dot that sums nothing may become a product, and that may be -0.
  return scope.random().is_exact() ? product : scope.Canonical(product);
}

// Multiplies `x` by a new operand that has the `free` sizes of its own.
Hlo DotWith(Scope& scope, Hlo x, const Ints& batch, const Ints& contracting,
            const Ints& free) {
  Random& random = scope.random();
  Ints sizes = SizesOf(x->shape(), batch);
  const Ints summed = SizesOf(x->shape(), contracting);
  sizes.insert(sizes.end(), summed.begin(), summed.end());
  sizes.insert(sizes.end(), free.begin(), free.end());
  const Ints places = random.Permutation(std::ssize(sizes));
  Ints placed(sizes.size());
  for (size_t i = 0; i < sizes.size(); ++i) placed[places[i]] = sizes[i];
  const auto split = places.begin() + std::ssize(batch);
  DotDimensionNumbers numbers = {
      .lhs_contracting_dimensions = contracting,
      .rhs_contracting_dimensions = Ints(split, split + std::ssize(summed)),
      .lhs_batch_dimensions = batch,
      .rhs_batch_dimensions = Ints(places.begin(), split),
  };

  const double bound = OperandBound(Product(summed));
  Hlo lhs = scope.Tame(x, bound);
  Hlo rhs = scope.Operand(Shape(TypeOf(x), placed), bound);
  if (random.OneIn(3)) {
    std::swap(lhs, rhs);
    std::swap(numbers.lhs_batch_dimensions, numbers.rhs_batch_dimensions);
    std::swap(numbers.lhs_contracting_dimensions,
              numbers.rhs_contracting_dimensions);
  }
  return Finish(scope,
                MakeDot(lhs, rhs, numbers, ResultType(random, TypeOf(x))),
                Product(summed));
}

int64_t RandomDivisor(Random& random, int64_t size) {
  int64_t divisor = random.OneIn(3) ? size : random.Size(size);
  while (size % divisor != 0) --divisor;
  return divisor;
}

// `order` lists the batch, feature and spatial dimensions of `x`.
Hlo Convolve(Scope& scope, Hlo x, const Ints& order, int64_t most_work,
             int64_t wanted_features) {
  Random& random = scope.random();
  const Ints input = SizesOf(x->shape(), order);
  int64_t feature_groups = 1;
  int64_t batch_groups = 1;
  if (random.OneIn(4)) {
    feature_groups = RandomDivisor(random, input[1]);
  } else if (random.OneIn(6)) {
    batch_groups = RandomDivisor(random, input[0]);
  }

  Window window;
  Ints kernel = {0, input[1] / feature_groups};
  int64_t terms = kernel[1];
  int64_t positions = input[0] / batch_groups;
  for (size_t i = 2; i < input.size(); ++i) {
    WindowDimension& w = window.emplace_back(
        RandomWindow(random, input[i], input.size() > 3 ? 3 : 7));
    w.window_reversal = random.OneIn(6);
    kernel.push_back(w.size);
    terms *= w.size;
    positions *= ((input[i] - 1) * w.base_dilation + w.padding_low +
                  w.padding_high - (w.size - 1) * w.window_dilation) /
                     w.stride +
                 1;
  }
  const int64_t groups = feature_groups * batch_groups;
  const int64_t room = most_work / (terms * positions * groups);
  if (room == 0) return nullptr;
  kernel[0] = groups * std::clamp<int64_t>(wanted_features / groups, 1, room);

  const Ints places = random.Permutation(RankOf(x));
  const Ints output = random.OneIn(2) ? order : random.Permutation(RankOf(x));
  Ints placed(kernel.size());
  for (size_t i = 0; i < kernel.size(); ++i) placed[places[i]] = kernel[i];
  const auto spatial = [](const Ints& all) {
    return Ints(all.begin() + 2, all.end());
  };
  const double bound = OperandBound(terms);
  const Hlo convolution = scope.Add(
      kConvolution,
      {scope.Tame(x, bound), scope.Operand(Shape(TypeOf(x), placed), bound)});
  convolution->set_shape(Shape::Scalar(ResultType(random, TypeOf(x))));
  if (!window.empty()) convolution->Set(Attribute::kWindow, window);
  convolution->Set(Attribute::kDimLabels,
                   ConvolutionDimensionNumbers{
                       order[0], order[1], spatial(order), places[1], places[0],
                       spatial(places), output[0], output[1], spatial(output)});
  convolution->Set(Attribute::kFeatureGroupCount, feature_groups);
  convolution->Set(Attribute::kBatchGroupCount, batch_groups);
  return Finish(scope, convolution, terms);
}

PrimitiveType MatrixType(Random& random) {
  return random.OneOf({kBF16, kBF16, kF16, kF32, kF32, kS8, kF8E4M3FN});
}

// Near a multiple of 16, and at most one over `most`.
int64_t MatrixSize(Random& random, int64_t most) {
  return 16 * random.Between(1, std::max<int64_t>(most / 16, 1)) +
         random.OneOf({0, 0, 0, 0, -8, -4, -2, -1, 1});
}

}  // namespace

Hlo Dot(Scope& scope, Hlo x) {
  Random& random = scope.random();
  Ints batch;
  Ints contracting;
  for (const int64_t i : random.Permutation(RankOf(x))) {
    if (random.OneIn(contracting.empty() ? 1 : 5) && !random.OneIn(12)) {
      contracting.push_back(i);
    } else if (random.OneIn(4)) {
      batch.push_back(i);
    }
  }
  const int64_t room = kSmallWork / std::max<int64_t>(CountOf(x), 1500);
  return DotWith(scope, Multipliable(scope, x), batch, contracting,
                 random.Sizes(random.OneOf({0, 1, 1, 1, 2}), room));
}

Hlo Convolution(Scope& scope, Hlo x) {
  if (RankOf(x) < 2 || RankOf(x) > 5 || CountOf(x) == 0) return nullptr;
  Random& random = scope.random();
  return Convolve(scope, Multipliable(scope, x), random.Permutation(RankOf(x)),
                  kSmallWork, random.Size(20));
}

Hlo LargeDot(Scope& scope) {
  Random& random = scope.random();
  const int64_t batch = random.OneOf({1, 1, 1, 2, 3});
  const int64_t rows = MatrixSize(random, 80 / batch);
  const int64_t columns = MatrixSize(random, 80);
  const int64_t depth = MatrixSize(
      random, std::min<int64_t>(kLargeWork / (batch * rows * columns), 320));
  const bool is_transposed = random.OneIn(3);
  Ints sizes = {rows, depth};
  if (is_transposed) std::swap(sizes[0], sizes[1]);
  if (batch > 1) sizes.insert(sizes.begin(), batch);
  const Hlo x =
      scope.Operand(Shape(MatrixType(random), sizes), OperandBound(depth));
  // The first dimension is a batch, more rows, or a second one to sum over.
  Ints batched;
  Ints contracting = {RankOf(x) - (is_transposed ? 2 : 1)};
  if (batch > 1 && !random.OneIn(3)) {
    (random.OneIn(3) ? contracting : batched).push_back(0);
  }
  return DotWith(scope, x, batched, contracting, {columns});
}

Hlo LargeConvolution(Scope& scope) {
  Random& random = scope.random();
  Ints input = {random.Size(3), MatrixSize(random, 48)};
  for (const int64_t size : random.Sizes(random.OneOf({1, 2, 2, 3}), 48)) {
    input.push_back(size);
  }
  Ints order = random.Permutation(std::ssize(input));
  if (random.OneIn(2)) {  // Features last.
    std::ranges::sort(order);
    std::rotate(order.begin() + 1, order.end() - 1, order.end());
  }
  Ints sizes(input.size());
  for (size_t i = 0; i < input.size(); ++i) sizes[order[i]] = input[i];
  const Hlo x = scope.Operand(Shape(MatrixType(random), sizes), 4);
  const Hlo result =
      Convolve(scope, x, order, kLargeWork, MatrixSize(random, 48));
  return result != nullptr ? result : x;
}

}  // namespace xla::fuzz
