// The three batch normalizations. They run in double, and are rounded once.
#include <cmath>
#include <cstdint>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"

namespace xla::interpreter {
namespace {

// All the elements of one feature.
using Row = absl::Span<double>;

// What training and the gradient give for each feature, beside its row.
struct Summary {
  double first = 0;
  double second = 0;
};

// The mean and the variance.
Summary Moments(Row x) {
  const auto count = static_cast<double>(x.size());
  double sum = 0;
  for (double value : x) sum += value;
  const double mean = sum / count;
  double squares = 0;
  for (double value : x) squares += (value - mean) * (value - mean);
  return {mean, squares / count};
}

void Standardize(Row x, double mean, double deviation) {
  for (double& value : x) value = (value - mean) / deviation;
}

// Replaces the standardized `x` with its gradient, and gives those of the scale
// and the offset.
Summary Backpropagate(Row x, Row dy, double gain) {
  const auto count = static_cast<double>(x.size());
  double d_scale = 0;
  double d_offset = 0;
  for (size_t i = 0; i < x.size(); ++i) {
    d_scale += dy[i] * x[i];
    d_offset += dy[i];
  }
  for (size_t i = 0; i < x.size(); ++i)
    x[i] = gain * (dy[i] - (d_offset + x[i] * d_scale) / count);
  return {d_scale, d_offset};
}

}  // namespace

Literal BatchNorm(const HloInstruction& instruction, Values operands) {
  const HloOpcode opcode = instruction.opcode();
  const double epsilon =
      std::get<double>(*instruction.Find(Attribute::kEpsilon));
  const int64_t feature = instruction.GetInt(Attribute::kFeatureIndex);
  const Shape& shape = operands[0].shape();
  const std::vector<int64_t> order =
      Concatenated({{feature}, OtherDimensions(shape.rank(), {{feature}})});
  const auto by_feature = [&](const Literal& array) {
    return Converted(Transposed(array, order), PrimitiveType::kF64);
  };
  Literal rows = by_feature(operands[0]);
  Literal gradients;
  if (opcode == HloOpcode::kBatchNormGrad) gradients = by_feature(operands[4]);
  const int64_t length = View::Of(rows.shape()).strides[0];
  Literal firsts(operands[1].shape());
  Literal seconds(operands[1].shape());

  for (int64_t f = 0; f < shape.dimensions(feature); ++f) {
    const auto operand = [&](int i) { return operands[i].GetAsDouble(f); };
    const Row x = rows.mutable_data<double>().subspan(f * length, length);
    Summary summary;
    if (opcode == HloOpcode::kBatchNormGrad) {
      const double deviation = std::sqrt(operand(3) + epsilon);
      Standardize(x, operand(2), deviation);
      summary = Backpropagate(
          x, gradients.mutable_data<double>().subspan(f * length, length),
          operand(1) / deviation);
    } else {
      summary = opcode == HloOpcode::kBatchNormTraining
                    ? Moments(x)
                    : Summary{operand(3), operand(4)};
      Standardize(x, summary.first, std::sqrt(summary.second + epsilon));
      for (double& value : x) value = value * operand(1) + operand(2);
    }
    firsts.SetFromDouble(f, summary.first);
    seconds.SetFromDouble(f, summary.second);
  }
  Literal result = Untransposed(Converted(rows, shape.element_type()), order);
  if (opcode == HloOpcode::kBatchNormInference) return result;
  return Literal::Tuple({result, firsts, seconds});
}

}  // namespace xla::interpreter
