// Sums of products. They run in doubles or in wrapping 64-bit integers, on
// operands that are first transposed so that the inner loop is contiguous.
#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/types/span.h"
#include "xla/base/math.h"
#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"

namespace xla::interpreter {
namespace {

PrimitiveType WorkingType(const HloInstruction& instruction) {
  std::vector<PrimitiveType> types = {instruction.shape().element_type()};
  for (const HloInstruction* operand : instruction.operands())
    types.push_back(operand->shape().element_type());
  if (absl::c_any_of(types, IsComplex)) return PrimitiveType::kC128;
  return absl::c_any_of(types, IsFloat) ? PrimitiveType::kF64
                                        : PrimitiveType::kS64;
}

// Calls `function` with a zero of the C++ type that computes in `type`.
template <typename Function>
void WithZeroOf(PrimitiveType type, Function function) {
  if (IsComplex(type)) return function(Complex());
  if (IsFloat(type)) return function(0.0);
  function(uint64_t{0});
}

// An operand in the working type, rounded as the algorithm says. One that
// splits an f32 into several terms aims at all of its precision.
Literal Factor(const HloInstruction& instruction, Literal operand) {
  const std::string_view algorithm = instruction.algorithm();
  if (IsFloat(operand.element_type())) {
    if (algorithm == "dot_f16_f16_f16" || algorithm == "dot_f16_f16_f32") {
      operand = Converted(operand, PrimitiveType::kF16);
    } else if (algorithm == "dot_bf16_bf16_bf16" ||
               algorithm == "dot_bf16_bf16_f32") {
      operand = Converted(operand, PrimitiveType::kBF16);
    } else if (absl::StrContains(algorithm, "_f32")) {
      operand = Converted(operand, PrimitiveType::kF32);
    }
    if (algorithm == "dot_tf32_tf32_f32") {
      for (uint32_t& bits : operand.mutable_data<uint32_t>())
        bits = ReducePrecision(PrimitiveType::kF32, bits, 8, 10);
    }
  }
  return Converted(operand, WorkingType(instruction));
}

// Adds the product of a vector and a matrix to `sums`.
template <typename T>
void AddProduct(const T* vector, const T* matrix, int64_t rows, int64_t columns,
                int64_t row_stride, T* sums) {
  for (int64_t row = 0; row < rows; ++row) {
    const T factor = vector[row];
    for (int64_t column = 0; column < columns; ++column)
      sums[column] += factor * matrix[row * row_stride + column];
  }
}

struct ProductSizes {
  int64_t batch, m, k, n;
};

// [batch, m, k] times [batch, k, n].
template <typename T>
void Multiply(const ProductSizes& sizes, const Literal& lhs, const Literal& rhs,
              Literal& result) {
  const auto [batch, m, k, n] = sizes;
  const T* left = lhs.data<T>().data();
  const T* right = rhs.data<T>().data();
  T* out = result.mutable_data<T>().data();
  for (int64_t row = 0; row < batch * m; ++row)
    AddProduct(left + row * k, right + row / m * k * n, k, n, n, out + row * n);
}

// The input and the result are [batch, spatial..., feature], and the kernel is
// [spatial..., input feature, output feature].
template <typename T>
void Convolve(const HloInstruction& instruction, const Literal& input,
              const Literal& kernel, Literal& result) {
  const Window& window = instruction.window();
  const Ints input_sizes = input.shape().dimensions().subspan(1, window.size());
  const int64_t pixels = Product(input_sizes);
  const int64_t batch = result.shape().dimensions(0);
  const int64_t features = input.shape().dimensions().back();
  const int64_t outputs = result.shape().dimensions().back();
  const int64_t feature_groups = instruction.feature_group_count();
  const int64_t batch_groups = instruction.batch_group_count();
  const int64_t groups = feature_groups * batch_groups;
  const int64_t group_features = features / feature_groups;
  const int64_t group_outputs = outputs / groups;
  const T* in = input.data<T>().data();
  const T* weights = kernel.data<T>().data();
  T* out = result.mutable_data<T>().data();

  ForEachIndex(
      result.shape().dimensions().first(window.size() + 1),
      [&](Ints index, int64_t position) {
        ForEachTap(
            window, index.subspan(1), input_sizes,
            [&](int64_t pixel, int64_t tap) {
              // A group of outputs reads its own features, or its own part of
              // the batch.
              for (int64_t group = 0; group < groups; ++group) {
                const int64_t image =
                    (batch_groups > 1 ? group * batch : 0) + index[0];
                const int64_t first_feature =
                    feature_groups > 1 ? group * group_features : 0;
                const int64_t first_output = group * group_outputs;
                AddProduct(
                    in + (image * pixels + pixel) * features + first_feature,
                    weights + tap * group_features * outputs + first_output,
                    group_features, group_outputs, outputs,
                    out + position * outputs + first_output);
              }
            });
      });
}

// The operands of a dot as [batch, m, k] and [group, batch, k, n].
struct Matrices {
  Matrices(const HloInstruction& instruction, const Literal& lhs,
           const Literal& rhs) {
    const auto [lhs_contracting, rhs_contracting, lhs_batch, rhs_batch] =
        instruction.dot_dimension_numbers();
    const Ints group = instruction.GetInts(Attribute::kRhsGroupDims);
    const std::vector<int64_t> lhs_free =
        OtherDimensions(lhs.shape().rank(), {lhs_batch, lhs_contracting});
    const std::vector<int64_t> rhs_free = OtherDimensions(
        rhs.shape().rank(), {group, rhs_batch, rhs_contracting});
    sizes = {Product(SizesOf(lhs.shape(), lhs_batch)),
             Product(SizesOf(lhs.shape(), lhs_free)),
             Product(SizesOf(lhs.shape(), lhs_contracting)),
             Product(SizesOf(rhs.shape(), rhs_free))};
    lhs_order = Concatenated({lhs_batch, lhs_free, lhs_contracting});
    left = Factor(instruction, Transposed(lhs, lhs_order));
    right = Factor(instruction,
                   Transposed(rhs, Concatenated({group, rhs_batch,
                                                 rhs_contracting, rhs_free})));
  }

  ProductSizes sizes;
  std::vector<int64_t> lhs_order;
  Literal left;
  Literal right;
};

// The group of each of `length` places, for each row of group sizes. It is -1
// past the last group.
std::vector<int64_t> GroupsOfPlaces(const Literal& group_sizes,
                                    int64_t length) {
  const Ints shape = group_sizes.shape().dimensions();
  std::vector<int64_t> groups;
  for (int64_t row = 0; row < Product(shape.first(shape.size() - 1)); ++row) {
    const int64_t end = (row + 1) * length;
    for (int64_t group = 0; group < shape.back(); ++group) {
      const double size = std::clamp<double>(
          group_sizes.GetAsDouble(row * shape.back() + group), 0,
          static_cast<double>(end - std::ssize(groups)));
      groups.insert(groups.end(), static_cast<size_t>(size), group);
    }
    groups.resize(end, -1);
  }
  return groups;
}

// Each element of lhs lies in a group, which picks a matrix of rhs or, if the
// ragged dimension is contracted, one of the result.
template <typename T>
void MultiplyRagged(const HloInstruction& instruction, const Matrices& matrices,
                    const Literal& group_sizes, Literal& result) {
  const auto [batch, m, k, n] = matrices.sizes;
  const Ints sizes = matrices.left.shape().dimensions();
  const int64_t ragged =
      absl::c_find(matrices.lhs_order,
                   instruction.GetInts(Attribute::kLhsRaggedDims)[0]) -
      matrices.lhs_order.begin();
  const int64_t first_free =
      std::ssize(instruction.GetInts(Attribute::kLhsBatchDims));
  const int64_t first_contracting =
      std::ssize(sizes) -
      std::ssize(instruction.GetInts(Attribute::kLhsContractingDims));
  const bool is_contracted = ragged >= first_contracting;
  const std::vector<int64_t> groups =
      GroupsOfPlaces(group_sizes, sizes[ragged]);
  const T* left = matrices.left.data<T>().data();
  const T* right = matrices.right.data<T>().data();
  T* out = result.mutable_data<T>().data();

  ForEachIndex(sizes, [&](Ints index, int64_t position) {
    int64_t row = 0;
    for (int64_t i = 0; i < ragged && group_sizes.shape().rank() > 1; ++i) {
      if (!is_contracted || i < first_free || i >= first_contracting)
        row = row * sizes[i] + index[i];
    }
    const int64_t group = groups[row * sizes[ragged] + index[ragged]];
    if (group < 0) return;
    const int64_t matrix =
        (is_contracted ? 0 : group * batch) + position / (m * k);
    const int64_t out_row =
        (is_contracted ? group * batch * m : 0) + position / k;
    AddProduct(left + position, right + (matrix * k + position % k) * n, 1, n,
               n, out + out_row * n);
  });
}

// Each element of `scale` multiplies a block of `operand`.
Literal Scaled(const Literal& operand, const Literal& scale) {
  const Shape& shape = operand.shape();
  Literal result = Converted(operand, PrimitiveType::kF64);
  const absl::Span<double> values = result.mutable_data<double>();
  ForEachIndex(shape.dimensions(), [&](Ints index, int64_t position) {
    int64_t block = 0;
    for (int64_t i = 0; i < scale.shape().rank(); ++i) {
      const int64_t blocks = scale.shape().dimensions(i);
      block = block * blocks + index[i] / (shape.dimensions(i) / blocks);
    }
    values[position] *= scale.GetAsDouble(block);
  });
  return result;
}

}  // namespace

Literal Dot(const HloInstruction& instruction, const Literal& lhs,
            const Literal& rhs) {
  const Matrices matrices(instruction, lhs, rhs);
  Literal result(instruction.shape().WithType(WorkingType(instruction)));
  WithZeroOf(result.element_type(), [&]<typename T>(T) {
    Multiply<T>(matrices.sizes, matrices.left, matrices.right, result);
  });
  return Converted(result, instruction.shape().element_type());
}

Literal RaggedDot(const HloInstruction& instruction, Values operands) {
  // Grouping a batch changes none of its products.
  if (absl::c_linear_search(instruction.GetInts(Attribute::kLhsBatchDims),
                            instruction.GetInts(Attribute::kLhsRaggedDims)[0]))
    return Dot(instruction, operands[0], operands[1]);
  const Matrices matrices(instruction, operands[0], operands[1]);
  Literal result(instruction.shape().WithType(WorkingType(instruction)));
  WithZeroOf(result.element_type(), [&]<typename T>(T) {
    MultiplyRagged<T>(instruction, matrices, operands[2], result);
  });
  return Converted(result, instruction.shape().element_type());
}

Literal ScaledDot(const HloInstruction& instruction, Values operands) {
  return Dot(instruction, Scaled(operands[0], operands[2]),
             Scaled(operands[1], operands[3]));
}

Literal Convolution(const HloInstruction& instruction, const Literal& input,
                    const Literal& kernel) {
  const ConvolutionDimensionNumbers& n =
      instruction.convolution_dimension_numbers();
  const auto input_order = Concatenated({{n.input_batch_dimension},
                                         n.input_spatial_dimensions,
                                         {n.input_feature_dimension}});
  const auto kernel_order = Concatenated(
      {n.kernel_spatial_dimensions,
       {n.kernel_input_feature_dimension, n.kernel_output_feature_dimension}});
  const auto output_order = Concatenated({{n.output_batch_dimension},
                                          n.output_spatial_dimensions,
                                          {n.output_feature_dimension}});
  const PrimitiveType type = WorkingType(instruction);
  Literal result(Shape(type, SizesOf(instruction.shape(), output_order)));
  WithZeroOf(type, [&]<typename T>(T) {
    Convolve<T>(instruction,
                Factor(instruction, Transposed(input, input_order)),
                Factor(instruction, Transposed(kernel, kernel_order)), result);
  });
  return Untransposed(Converted(result, instruction.shape().element_type()),
                      output_order);
}

}  // namespace xla::interpreter
