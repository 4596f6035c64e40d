#include "xla/hlo/shape_rules.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/types/span.h"

namespace xla::shape_rules {
namespace {

const Shape* FindSubshape(const Shape& shape, const ShapeIndex& index) {
  const Shape* part = &shape;
  for (int64_t i : index) {
    if (!part->is_tuple() || i < 0 || i >= part->tuple_size()) return nullptr;
    part = &part->tuple_shapes(i);
  }
  return part;
}

}  // namespace

const Shape& ShapeOf(const HloInstruction& instruction, int64_t operand) {
  return instruction.operand(operand)->shape();
}

Shape ElementOf(const HloInstruction& instruction, int64_t operand) {
  return Shape::Scalar(ShapeOf(instruction, operand).element_type());
}

std::vector<int64_t> Joined(std::vector<int64_t> first, Dimensions second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

std::vector<Shape> OperandShapes(const HloInstruction& instruction) {
  std::vector<Shape> shapes;
  shapes.reserve(instruction.operand_count());
  for (const HloInstruction* operand : instruction.operands())
    shapes.push_back(operand->shape());
  return shapes;
}

bool Compatible(const Shape& a, const Shape& b) {
  return a.element_type() == b.element_type() &&
         a.dimensions() == b.dimensions() &&
         absl::c_equal(a.tuple_shapes(), b.tuple_shapes(), Compatible);
}

std::string Braced(absl::Span<const int64_t> values) {
  return absl::StrCat("{", absl::StrJoin(values, ","), "}");
}

std::string Describe(const HloInstruction& instruction, int64_t operand) {
  const HloInstruction& value = *instruction.operand(operand);
  return absl::StrCat("operand ", operand, " (%", value.name(), ") is ",
                      value.shape());
}

absl::Status CheckDimensions(std::string_view what,
                             absl::Span<const int64_t> dimensions,
                             int64_t rank) {
  for (int64_t i = 0; i < std::ssize(dimensions); ++i) {
    const int64_t dimension = dimensions[i];
    XLA_REQUIRE(dimension >= 0 && dimension < rank, what, " ",
                Braced(dimensions), ": ", dimension,
                " is out of range for rank ", rank);
    XLA_REQUIRE(!absl::c_linear_search(dimensions.first(i), dimension), what,
                " ", Braced(dimensions), ": ", dimension, " appears twice");
  }
  return absl::OkStatus();
}

absl::Status CheckOneDimension(const HloInstruction& instruction) {
  XLA_REQUIRE(instruction.dimensions().size() == 1,
              "dimensions must have one entry");
  return CheckDimensions("dimensions", instruction.dimensions(),
                         ShapeOf(instruction, 0).rank());
}

absl::Status CheckOperandIs(const HloInstruction& instruction, int64_t operand,
                            const Shape& expected) {
  XLA_REQUIRE(Compatible(ShapeOf(instruction, operand), expected),
              Describe(instruction, operand), ", but must be ", expected);
  return absl::OkStatus();
}

absl::Status CheckSameSizes(const HloInstruction& instruction, int64_t operand,
                            int64_t other) {
  XLA_REQUIRE(instruction.operand(operand)->shape().dimensions() ==
                  instruction.operand(other)->shape().dimensions(),
              "the dimensions differ: ", Describe(instruction, other), ", and ",
              Describe(instruction, operand));
  return absl::OkStatus();
}

absl::Status CheckSignature(const HloComputation& callee,
                            absl::Span<const Shape> parameters,
                            const Shape& result) {
  XLA_REQUIRE(callee.parameter_count() == std::ssize(parameters), "%",
              callee.name(), " takes ", callee.parameter_count(),
              " parameters, but is given ", parameters.size());
  for (int64_t i = 0; i < callee.parameter_count(); ++i) {
    const Shape& shape = callee.parameter(i)->shape();
    XLA_REQUIRE(Compatible(shape, parameters[i]), "parameter ", i, " of %",
                callee.name(), " is ", shape, ", but is given ", parameters[i]);
  }
  XLA_REQUIRE(Compatible(callee.root()->shape(), result), "%", callee.name(),
              " returns ", callee.root()->shape(), ", but must return ",
              result);
  return absl::OkStatus();
}

absl::Status CheckAliases(absl::Span<const OutputAlias> aliases,
                          const Shape& result,
                          absl::Span<const Shape> operands) {
  std::set<ShapeIndex> outputs;
  std::set<std::pair<int64_t, ShapeIndex>> inputs;
  for (const OutputAlias& alias : aliases) {
    const int64_t number = alias.operand_number;
    const std::string subject = absl::StrCat(
        "the alias of output ", Braced(alias.output_index), " with input ",
        number, " at ", Braced(alias.operand_index));
    const Shape* output = FindSubshape(result, alias.output_index);
    const Shape* input =
        number >= 0 && number < std::ssize(operands)
            ? FindSubshape(operands[number], alias.operand_index)
            : nullptr;
    XLA_REQUIRE(output != nullptr, subject, " names no output");
    XLA_REQUIRE(input != nullptr, subject, " names no input");
    XLA_REQUIRE(output->byte_size() == input->byte_size(), subject, " joins ",
                *output, " and ", *input, ", which differ in size");
    XLA_REQUIRE(outputs.insert(alias.output_index).second, subject,
                " is that output's second");
    XLA_REQUIRE(inputs.emplace(number, alias.operand_index).second, subject,
                " is that input's second");
  }
  return absl::OkStatus();
}

absl::StatusOr<int64_t> PaddedSize(int64_t size, int64_t low, int64_t high,
                                   int64_t interior) {
  // Low enough that sums of such terms cannot overflow, here or later.
  constexpr int64_t kLimit = int64_t{1} << 58;
  const int64_t gaps = std::max<int64_t>(size - 1, 0);
  XLA_REQUIRE(std::max({size, low, high}) <= kLimit &&
                  std::min(low, high) >= -kLimit &&
                  interior <= kLimit / std::max<int64_t>(gaps, 1),
              "the padded or dilated size is too large to address");
  return low + size + gaps * interior + high;
}

Shape TupleIfMany(std::vector<Shape> shapes) {
  return shapes.size() == 1 ? std::move(shapes[0])
                            : Shape::Tuple(std::move(shapes));
}

}  // namespace xla::shape_rules
