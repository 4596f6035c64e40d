// The shapes of operations that compute new elements.
#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/base/status.h"
#include "xla/hlo/shape_rules.h"

namespace xla::shape_rules {
namespace {

bool IsDefinedOn(HloOpcode opcode, PrimitiveType type) {
  using enum HloOpcode;
  switch (opcode) {
    case kAdd:
    case kClamp:
    case kCompare:
    case kConvert:
    case kMaximum:
    case kMinimum:
    case kMultiply:
    case kSelect:
      return true;
    case kAbs:
    case kDivide:
    case kNegate:
    case kPower:
    case kSign:
    case kSubtract:
      return type != PrimitiveType::kPred;
    case kAnd:
    case kNot:
    case kOr:
    case kXor:
      return IsInteger(type) || type == PrimitiveType::kPred;
    case kClz:
    case kMulhi:
    case kPopulationCount:
    case kShiftLeft:
    case kShiftRightArithmetic:
    case kShiftRightLogical:
      return IsInteger(type);
    case kRemainder:
      return IsInteger(type) || IsFloat(type);
    case kCeil:
    case kErf:
    case kFloor:
    case kIsFinite:
    case kReducePrecision:
    case kRoundNearestAfz:
    case kRoundNearestEven:
    case kStochasticConvert:
      return IsFloat(type);
    case kComplex:
      return type == PrimitiveType::kF32 || type == PrimitiveType::kF64;
    default:
      return IsFloat(type) || IsComplex(type);
  }
}

absl::Status CheckElementwiseOperands(const HloInstruction& instruction,
                                      const Shape& data) {
  const HloOpcode opcode = instruction.opcode();
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    const Shape& shape = ShapeOf(instruction, i);
    const bool is_predicate = opcode == HloOpcode::kSelect && i == 0;
    const bool may_be_scalar = is_predicate || opcode == HloOpcode::kClamp;
    PrimitiveType type =
        is_predicate ? PrimitiveType::kPred : data.element_type();
    if (opcode == HloOpcode::kStochasticConvert && i == 1) {
      XLA_REQUIRE(IsUnsignedInteger(shape.element_type()) &&
                      BitWidth(shape.element_type()) == BitWidth(type),
                  Describe(instruction, 1),
                  ", but must be unsigned and as wide as ", type);
      type = shape.element_type();
    }
    if (may_be_scalar && shape == Shape::Scalar(type)) continue;
    XLA_RETURN_IF_ERROR(CheckOperandIs(instruction, i, data.WithType(type)));
  }
  return absl::OkStatus();
}

absl::Status CheckComparison(const HloInstruction& instruction,
                             PrimitiveType type) {
  const ComparisonType comparison = instruction.comparison_type();
  bool suits =
      comparison == (IsSignedInteger(type) ? ComparisonType::kSigned
                                           : ComparisonType::kUnsigned);
  if (IsFloat(type) || IsComplex(type))
    suits = comparison == ComparisonType::kFloat ||
            (comparison == ComparisonType::kTotalOrder && IsFloat(type));
  XLA_REQUIRE(
      suits, "type=",
      InfoOf(Attribute::kComparisonType).values[static_cast<int>(comparison)],
      " does not suit ", type);
  return absl::OkStatus();
}

// How many places the window takes in each dimension of an array of `sizes`.
absl::StatusOr<std::vector<int64_t>> WindowPlaces(const Window& window,
                                                  Dimensions sizes) {
  XLA_REQUIRE(window.size() == sizes.size(), "the window has ", window.size(),
              " dimensions, but needs ", sizes.size());
  std::vector<int64_t> places;
  for (int64_t i = 0; i < std::ssize(window); ++i) {
    const WindowDimension& w = window[i];
    XLA_REQUIRE(
        std::min({w.size, w.stride, w.window_dilation, w.base_dilation}) > 0,
        "the window's size, stride and dilations must be positive, but are not "
        "in dimension ",
        i);
    XLA_ASSIGN_OR_RETURN(const int64_t base,
                         PaddedSize(sizes[i], w.padding_low, w.padding_high,
                                    w.base_dilation - 1));
    XLA_ASSIGN_OR_RETURN(const int64_t extent,
                         PaddedSize(w.size, 0, 0, w.window_dilation - 1));
    places.push_back(base < extent ? 0 : (base - extent) / w.stride + 1);
  }
  return places;
}

absl::Status CheckGroups(const HloInstruction& convolution) {
  const ConvolutionDimensionNumbers& n =
      convolution.convolution_dimension_numbers();
  const int64_t feature_groups = convolution.feature_group_count();
  const int64_t batch_groups = convolution.batch_group_count();
  const int64_t batch =
      ShapeOf(convolution, 0).dimensions(n.input_batch_dimension);
  const int64_t features =
      ShapeOf(convolution, 0).dimensions(n.input_feature_dimension);
  const int64_t kernel_inputs =
      ShapeOf(convolution, 1).dimensions(n.kernel_input_feature_dimension);
  const int64_t kernel_outputs =
      ShapeOf(convolution, 1).dimensions(n.kernel_output_feature_dimension);
  XLA_REQUIRE(feature_groups > 0 && batch_groups > 0,
              "feature_group_count and batch_group_count must be positive");
  XLA_REQUIRE(
      feature_groups == 1 || batch_groups == 1,
      "feature_group_count and batch_group_count cannot both be over 1");
  XLA_REQUIRE(features % feature_groups == 0 &&
                  features / feature_groups == kernel_inputs,
              "the input has ", features, " features, but the kernel takes ",
              kernel_inputs, " in each of ", feature_groups, " groups");
  XLA_REQUIRE(batch % batch_groups == 0, "a batch of ", batch,
              " does not divide into ", batch_groups, " groups");
  XLA_REQUIRE(kernel_outputs % (feature_groups * batch_groups) == 0,
              "the kernel's ", kernel_outputs,
              " output features do not divide into ",
              feature_groups * batch_groups, " groups");
  return absl::OkStatus();
}

// Checks the arrays, initial values and reducer, and gives a result of `sizes`
// for each array.
absl::StatusOr<Shape> Reduction(const HloInstruction& instruction,
                                Dimensions sizes) {
  const int64_t count = instruction.operand_count() / 2;
  XLA_REQUIRE(instruction.operand_count() % 2 == 0,
              "it takes an initial value for each array, but has ",
              instruction.operand_count(), " operands");
  std::vector<Shape> results;
  for (int64_t i = 0; i < count; ++i) {
    XLA_RETURN_IF_ERROR(CheckSameSizes(instruction, i, 0));
    XLA_RETURN_IF_ERROR(
        CheckOperandIs(instruction, count + i, ElementOf(instruction, i)));
    results.emplace_back(ShapeOf(instruction, i).element_type(), sizes);
  }
  XLA_RETURN_IF_ERROR(CheckReducer(instruction, count));
  return TupleIfMany(std::move(results));
}

}  // namespace

absl::Status CheckReducer(const HloInstruction& instruction, int64_t count) {
  std::vector<Shape> parameters;
  parameters.reserve(2 * count);
  for (int64_t i = 0; i < 2 * count; ++i)
    parameters.push_back(ElementOf(instruction, i % count));
  return CheckSignature(
      *instruction.to_apply(), parameters,
      TupleIfMany({parameters.begin(), parameters.begin() + count}));
}

absl::StatusOr<Shape> Elementwise(const HloInstruction& instruction) {
  using enum HloOpcode;
  const Shape& data =
      ShapeOf(instruction, instruction.operand_count() == 3 ? 1 : 0);
  const PrimitiveType type = data.element_type();
  XLA_RETURN_IF_ERROR(CheckElementwiseOperands(instruction, data));
  XLA_REQUIRE(IsDefinedOn(instruction.opcode(), type), "it is not defined on ",
              type);
  switch (instruction.opcode()) {
    case kAbs:
    case kImag:
    case kReal:
      return data.WithType(ComponentType(type));
    case kCompare:
      XLA_RETURN_IF_ERROR(CheckComparison(instruction, type));
      return data.WithType(PrimitiveType::kPred);
    case kComplex:
      return data.WithType(type == PrimitiveType::kF32 ? PrimitiveType::kC64
                                                       : PrimitiveType::kC128);
    case kStochasticConvert:
      XLA_REQUIRE(IsInteger(instruction.shape().element_type()) ||
                      IsFloat(instruction.shape().element_type()),
                  "it cannot round to ", instruction.shape().element_type());
      [[fallthrough]];
    case kConvert:
      return data.WithType(instruction.shape().element_type());
    case kIsFinite:
      return data.WithType(PrimitiveType::kPred);
    case kReducePrecision:
      XLA_REQUIRE(instruction.exponent_bits() >= 1,
                  "exponent_bits must be at least 1");
      XLA_REQUIRE(instruction.mantissa_bits() >= 0,
                  "mantissa_bits cannot be negative");
      return data;
    default:
      return data;
  }
}

absl::StatusOr<Shape> Convolution(const HloInstruction& instruction) {
  if (instruction.Has(Attribute::kSparsityConfig))
    return Unimplemented("sparsity_config is not yet supported");
  const Shape& input = ShapeOf(instruction, 0);
  const Shape& kernel = ShapeOf(instruction, 1);
  const ConvolutionDimensionNumbers& n =
      instruction.convolution_dimension_numbers();
  const int64_t rank = input.rank();
  for (const std::vector<int64_t>& labels :
       {Joined({n.input_batch_dimension, n.input_feature_dimension},
               n.input_spatial_dimensions),
        Joined({n.kernel_input_feature_dimension,
                n.kernel_output_feature_dimension},
               n.kernel_spatial_dimensions),
        Joined({n.output_batch_dimension, n.output_feature_dimension},
               n.output_spatial_dimensions)}) {
    XLA_REQUIRE(std::ssize(labels) == rank && kernel.rank() == rank &&
                    IsPermutation(labels),
                "each part of dim_labels must name every dimension once: ",
                Describe(instruction, 0), ", and ", Describe(instruction, 1));
  }
  XLA_RETURN_IF_ERROR(CheckGroups(instruction));
  XLA_ASSIGN_OR_RETURN(
      const std::vector<int64_t> places,
      WindowPlaces(instruction.window(),
                   SizesOf(input, n.input_spatial_dimensions)));

  DimensionVector sizes(rank);
  sizes[n.output_batch_dimension] = input.dimensions(n.input_batch_dimension) /
                                    instruction.batch_group_count();
  sizes[n.output_feature_dimension] =
      kernel.dimensions(n.kernel_output_feature_dimension);
  for (int64_t i = 0; i < std::ssize(places); ++i) {
    const int64_t kernel_size =
        kernel.dimensions(n.kernel_spatial_dimensions[i]);
    XLA_REQUIRE(instruction.window()[i].size == kernel_size,
                "in spatial dimension ", i, " the window's size is ",
                instruction.window()[i].size, ", but the kernel's is ",
                kernel_size);
    sizes[n.output_spatial_dimensions[i]] = places[i];
  }
  XLA_ASSIGN_OR_RETURN(const PrimitiveType type, ProductType(instruction));
  return Shape(type, sizes);
}

absl::StatusOr<Shape> Map(const HloInstruction& instruction) {
  const Shape& first = ShapeOf(instruction, 0);
  const Dimensions dimensions = instruction.dimensions();
  XLA_REQUIRE(
      dimensions.empty() || dimensions == OtherDimensions(first.rank(), {}),
      "dimensions ", Braced(dimensions),
      " must list all of the operand's, in order");
  std::vector<Shape> parameters;
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    XLA_RETURN_IF_ERROR(CheckSameSizes(instruction, i, 0));
    parameters.push_back(ElementOf(instruction, i));
  }
  const HloComputation& callee = *instruction.to_apply();
  const Shape& element = callee.root()->shape();
  XLA_REQUIRE(element.is_scalar(), "%", callee.name(), " returns ", element,
              ", but must return a scalar");
  XLA_RETURN_IF_ERROR(CheckSignature(callee, parameters, element));
  return first.WithType(element.element_type());
}

absl::StatusOr<Shape> Reduce(const HloInstruction& instruction) {
  const Shape& input = ShapeOf(instruction, 0);
  XLA_RETURN_IF_ERROR(
      CheckDimensions("dimensions", instruction.dimensions(), input.rank()));
  return Reduction(instruction,
                   SizesOf(input, OtherDimensions(input.rank(),
                                                  {instruction.dimensions()})));
}

absl::StatusOr<Shape> ReduceWindow(const HloInstruction& instruction) {
  XLA_ASSIGN_OR_RETURN(
      const std::vector<int64_t> places,
      WindowPlaces(instruction.window(), ShapeOf(instruction, 0).dimensions()));
  return Reduction(instruction, places);
}

// to_apply takes a slice of each input and then the carries, and gives a slice
// of each output and then the carries.
absl::StatusOr<Shape> Scan(const HloInstruction& instruction) {
  const int64_t carries = instruction.GetInt(Attribute::kNumCarries);
  XLA_REQUIRE(carries >= 0 && carries < instruction.operand_count(),
              "num_carries is ", carries, ", but it has ",
              instruction.operand_count(), " operands and needs an input");
  XLA_RETURN_IF_ERROR(CheckOneDimension(instruction));
  const int64_t dimension = instruction.dimensions(0);
  const int64_t length = ShapeOf(instruction, 0).dimensions(dimension);
  std::vector<Shape> parameters = OperandShapes(instruction);
  for (int64_t i = 0; i < instruction.operand_count() - carries; ++i) {
    const Shape& input = ShapeOf(instruction, i);
    XLA_REQUIRE(
        dimension < input.rank() && input.dimensions(dimension) == length,
        Describe(instruction, i), ", but its dimension ", dimension,
        " must have the size ", length);
    parameters[i] =
        Shape(input.element_type(),
              SizesOf(input, OtherDimensions(input.rank(), {{dimension}})));
  }

  const HloComputation& callee = *instruction.to_apply();
  const Shape& root = callee.root()->shape();
  std::vector<Shape> results =
      root.is_tuple() ? root.tuple_shapes() : std::vector<Shape>{root};
  const int64_t outputs = std::ssize(results) - carries;
  XLA_REQUIRE(outputs >= 0, "%", callee.name(), " returns ", root,
              ", which has no room for ", carries, " carries");
  std::copy(parameters.end() - carries, parameters.end(),
            results.begin() + outputs);
  XLA_RETURN_IF_ERROR(
      CheckSignature(callee, parameters,
                     root.is_tuple() ? Shape::Tuple(results) : results[0]));
  for (int64_t i = 0; i < outputs; ++i) {
    XLA_REQUIRE(results[i].is_array() && results[i].rank() >= dimension, "%",
                callee.name(), " returns ", results[i],
                ", which cannot be stacked along dimension ", dimension);
    std::vector<int64_t> sizes = Joined({}, results[i].dimensions());
    sizes.insert(sizes.begin() + dimension, length);
    results[i] = Shape(results[i].element_type(), sizes);
  }
  return root.is_tuple() ? Shape::Tuple(std::move(results)) : results[0];
}

absl::StatusOr<Shape> SelectAndScatter(const HloInstruction& instruction) {
  const Shape& input = ShapeOf(instruction, 0);
  const Shape element = ElementOf(instruction, 0);
  XLA_ASSIGN_OR_RETURN(const std::vector<int64_t> places,
                       WindowPlaces(instruction.window(), input.dimensions()));
  XLA_RETURN_IF_ERROR(
      CheckOperandIs(instruction, 1, Shape(input.element_type(), places)));
  XLA_RETURN_IF_ERROR(CheckOperandIs(instruction, 2, element));
  XLA_RETURN_IF_ERROR(CheckSignature(*instruction.select(), {element, element},
                                     Shape::Scalar(PrimitiveType::kPred)));
  XLA_RETURN_IF_ERROR(
      CheckSignature(*instruction.scatter(), {element, element}, element));
  return input;
}

absl::StatusOr<Shape> Sort(const HloInstruction& instruction) {
  XLA_RETURN_IF_ERROR(CheckOneDimension(instruction));
  std::vector<Shape> parameters;
  std::vector<Shape> results;
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    XLA_RETURN_IF_ERROR(CheckSameSizes(instruction, i, 0));
    parameters.insert(parameters.end(), 2, ElementOf(instruction, i));
    results.push_back(ShapeOf(instruction, i));
  }
  XLA_RETURN_IF_ERROR(CheckSignature(*instruction.to_apply(), parameters,
                                     Shape::Scalar(PrimitiveType::kPred)));
  return TupleIfMany(std::move(results));
}

absl::StatusOr<Shape> TopK(const HloInstruction& instruction) {
  const Shape& input = ShapeOf(instruction, 0);
  XLA_REQUIRE(input.rank() > 0 && !IsComplex(input.element_type()),
              Describe(instruction, 0), ", but must have rows of real numbers");
  DimensionVector sizes(input.dimensions().begin(), input.dimensions().end());
  XLA_REQUIRE(instruction.k() >= 0 && instruction.k() <= sizes.back(), "k is ",
              instruction.k(), ", but a row has ", sizes.back(), " elements");
  XLA_REQUIRE(sizes.back() <= std::numeric_limits<int32_t>::max(),
              "a row is too long for s32 indices");
  sizes.back() = instruction.k();
  return Shape::Tuple(
      {Shape(input.element_type(), sizes), Shape(PrimitiveType::kS32, sizes)});
}

}  // namespace xla::shape_rules
