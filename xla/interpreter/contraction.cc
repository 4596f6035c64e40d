// Sums of products. They run in double or in wrapping 64-bit integers, on
// operands that are first transposed so that the inner loop is contiguous.
#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "xla/base/math.h"
#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"

namespace xla::interpreter {
namespace {

PrimitiveType WorkingType(const HloInstruction& instruction) {
  const auto is_float = [](const HloInstruction* value) {
    return IsFloat(value->shape().element_type());
  };
  const bool has_float = is_float(&instruction) ||
                         is_float(instruction.operand(0)) ||
                         is_float(instruction.operand(1));
  return has_float ? PrimitiveType::kF64 : PrimitiveType::kS64;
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

}  // namespace

Literal Dot(const HloInstruction& instruction, const Literal& lhs,
            const Literal& rhs) {
  const auto [lhs_contracting, rhs_contracting, lhs_batch, rhs_batch] =
      instruction.dot_dimension_numbers();
  const std::vector<int64_t> lhs_free =
      OtherDimensions(lhs.shape().rank(), {lhs_batch, lhs_contracting});
  const std::vector<int64_t> rhs_free =
      OtherDimensions(rhs.shape().rank(), {rhs_batch, rhs_contracting});
  const ProductSizes sizes = {Product(SizesOf(lhs.shape(), lhs_batch)),
                              Product(SizesOf(lhs.shape(), lhs_free)),
                              Product(SizesOf(lhs.shape(), lhs_contracting)),
                              Product(SizesOf(rhs.shape(), rhs_free))};
  const PrimitiveType type = WorkingType(instruction);
  const Literal left = Converted(
      Transposed(lhs, Concatenated({lhs_batch, lhs_free, lhs_contracting})),
      type);
  const Literal right = Converted(
      Transposed(rhs, Concatenated({rhs_batch, rhs_contracting, rhs_free})),
      type);
  Literal result(instruction.shape().WithType(type));
  (IsFloat(type) ? Multiply<double> : Multiply<uint64_t>)(sizes, left, right,
                                                          result);
  return Converted(result, instruction.shape().element_type());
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
  (IsFloat(type)
       ? Convolve<double>
       : Convolve<uint64_t>)(instruction,
                             Converted(Transposed(input, input_order), type),
                             Converted(Transposed(kernel, kernel_order), type),
                             result);
  return Untransposed(Converted(result, instruction.shape().element_type()),
                      output_order);
}

}  // namespace xla::interpreter
