// The shapes of operations that pick or rearrange elements.
#include <cstdint>
#include <iterator>
#include <limits>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/hlo/shape_rules.h"

namespace xla::shape_rules {
namespace {

const Shape& Input(const HloInstruction& instruction) {
  return instruction.operand(0)->shape();
}

absl::Status CheckOnePerDimension(std::string_view what, size_t count,
                                  const HloInstruction& instruction) {
  XLA_REQUIRE(std::cmp_equal(count, Input(instruction).rank()), what, " has ",
              count, " entries, but ", Describe(instruction, 0));
  return absl::OkStatus();
}

absl::Status CheckFitsInput(std::string_view what, Dimensions sizes,
                            const HloInstruction& instruction) {
  XLA_RETURN_IF_ERROR(CheckOnePerDimension(what, sizes.size(), instruction));
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    XLA_REQUIRE(sizes[i] >= 0 && sizes[i] <= Input(instruction).dimensions(i),
                what, " ", Braced(sizes), " does not fit in dimension ", i,
                ": ", Describe(instruction, 0));
  }
  return absl::OkStatus();
}

absl::Status CheckStartIndices(const HloInstruction& instruction,
                               int64_t first) {
  const int64_t rank = Input(instruction).rank();
  XLA_REQUIRE(instruction.operand_count() == first + rank, "it needs ", rank,
              " scalar start indices, since ", Describe(instruction, 0),
              ", but has ", instruction.operand_count() - first);
  for (int64_t i = first; i < instruction.operand_count(); ++i) {
    const Shape& index = instruction.operand(i)->shape();
    XLA_REQUIRE(index.is_scalar() && IsInteger(index.element_type()),
                Describe(instruction, i),
                ", but a start index is an integer scalar");
    XLA_RETURN_IF_ERROR(
        CheckOperandIs(instruction, i, instruction.operand(first)->shape()));
  }
  return absl::OkStatus();
}

// Gather and scatter pair an operand with an array of slices in the same way,
// under different names.
struct SliceMapping {
  struct Field {
    Field(const HloInstruction& instruction, Attribute attribute)
        : name(InfoOf(attribute).name),
          values(instruction.GetInts(attribute)) {}
    std::string_view name;
    Dimensions values;
  };
  Field window;  // Of the array of slices.
  Field collapsed;
  Field index_map;
  Field operand_batching;
  Field indices_batching;
  int64_t indices_operand;
};

absl::Status CheckDisjoint(const SliceMapping::Field& a,
                           const SliceMapping::Field& b) {
  for (int64_t dimension : a.values) {
    XLA_REQUIRE(!absl::c_linear_search(b.values, dimension), "dimension ",
                dimension, " is in both ", a.name, " and ", b.name);
  }
  return absl::OkStatus();
}

absl::Status CheckBatching(const HloInstruction& instruction,
                           const SliceMapping& mapping) {
  const Shape& indices = instruction.operand(mapping.indices_operand)->shape();
  const auto& [name, dimensions] = mapping.indices_batching;
  XLA_RETURN_IF_ERROR(CheckDimensions(name, dimensions, indices.rank()));
  XLA_REQUIRE(!absl::c_linear_search(
                  dimensions, instruction.GetInt(Attribute::kIndexVectorDim)),
              name, " holds index_vector_dim");
  const std::vector<int64_t> operand_sizes =
      SizesOf(Input(instruction), mapping.operand_batching.values);
  XLA_REQUIRE(operand_sizes == SizesOf(indices, dimensions),
              mapping.operand_batching.name, " has the sizes ",
              Braced(operand_sizes), ", but ", name, " has ",
              Braced(SizesOf(indices, dimensions)));
  return absl::OkStatus();
}

// Gives the sizes of the indices but for the index vector.
absl::StatusOr<std::vector<int64_t>> CheckMapping(
    const HloInstruction& instruction, const SliceMapping& mapping) {
  const int64_t rank = Input(instruction).rank();
  const Shape& indices = instruction.operand(mapping.indices_operand)->shape();
  const int64_t vector_dimension =
      instruction.GetInt(Attribute::kIndexVectorDim);
  XLA_REQUIRE(IsInteger(indices.element_type()),
              Describe(instruction, mapping.indices_operand),
              ", but indices are integers");
  XLA_REQUIRE(vector_dimension >= 0 && vector_dimension <= indices.rank(),
              "index_vector_dim ", vector_dimension, " is out of range: ",
              Describe(instruction, mapping.indices_operand));
  const int64_t vector_size = vector_dimension < indices.rank()
                                  ? indices.dimensions(vector_dimension)
                                  : 1;
  XLA_REQUIRE(std::ssize(mapping.index_map.values) == vector_size,
              mapping.index_map.name, " has ", mapping.index_map.values.size(),
              " entries, but an index vector has ", vector_size);

  std::vector<int64_t> batch =
      SizesOf(indices, OtherDimensions(indices.rank(), {{vector_dimension}}));
  const auto& [window_name, window] = mapping.window;
  XLA_RETURN_IF_ERROR(CheckDimensions(window_name, window,
                                      std::ssize(batch) + std::ssize(window)));
  for (const auto* field :
       {&mapping.collapsed, &mapping.index_map, &mapping.operand_batching}) {
    XLA_RETURN_IF_ERROR(CheckDimensions(field->name, field->values, rank));
  }
  for (const auto* field : {&mapping.window, &mapping.collapsed}) {
    XLA_REQUIRE(absl::c_is_sorted(field->values), field->name, " ",
                Braced(field->values), " must ascend");
  }
  XLA_RETURN_IF_ERROR(
      CheckDisjoint(mapping.operand_batching, mapping.collapsed));
  XLA_RETURN_IF_ERROR(
      CheckDisjoint(mapping.operand_batching, mapping.index_map));
  XLA_RETURN_IF_ERROR(CheckOnePerDimension(
      absl::StrCat(window_name, " with ", mapping.collapsed.name, " and ",
                   mapping.operand_batching.name),
      window.size() + mapping.collapsed.values.size() +
          mapping.operand_batching.values.size(),
      instruction));
  XLA_RETURN_IF_ERROR(CheckBatching(instruction, mapping));
  return batch;
}

}  // namespace

absl::StatusOr<Shape> Bitcast(const HloInstruction& instruction) {
  XLA_REQUIRE(Input(instruction).byte_size() == instruction.shape().byte_size(),
              Describe(instruction, 0), ", which differs in size from ",
              instruction.shape());
  return instruction.shape();
}

absl::StatusOr<Shape> BitcastConvert(const HloInstruction& instruction) {
  const Shape& input = Input(instruction);
  const PrimitiveType from = input.element_type();
  const PrimitiveType to = instruction.shape().element_type();
  XLA_REQUIRE(from == to ||
                  (IsComplex(from) == IsComplex(to) &&
                   from != PrimitiveType::kPred && to != PrimitiveType::kPred),
              "the bits of ", from, " cannot be read as ", to);
  DimensionVector sizes(input.dimensions().begin(), input.dimensions().end());
  if (BitWidth(from) > BitWidth(to))
    sizes.push_back(BitWidth(from) / BitWidth(to));
  if (BitWidth(from) < BitWidth(to)) {
    const int ratio = BitWidth(to) / BitWidth(from);
    XLA_REQUIRE(!sizes.empty() && sizes.back() == ratio,
                Describe(instruction, 0), ", but its last dimension must be ",
                ratio, " to make ", to);
    sizes.pop_back();
  }
  return Shape(to, sizes);
}

absl::StatusOr<Shape> Broadcast(const HloInstruction& instruction) {
  const Shape& result = instruction.shape();
  XLA_RETURN_IF_ERROR(CheckOnePerDimension(
      "dimensions", instruction.dimensions().size(), instruction));
  XLA_RETURN_IF_ERROR(
      CheckDimensions("dimensions", instruction.dimensions(), result.rank()));
  const std::vector<int64_t> sizes = SizesOf(result, instruction.dimensions());
  XLA_REQUIRE(Input(instruction).dimensions() == sizes,
              Describe(instruction, 0), ", but dimensions ",
              Braced(instruction.dimensions()),
              " of the result have the sizes ", Braced(sizes));
  return Shape(Input(instruction).element_type(), result.dimensions());
}

absl::StatusOr<Shape> Concatenate(const HloInstruction& instruction) {
  const Shape& first = Input(instruction);
  XLA_RETURN_IF_ERROR(CheckOneDimension(instruction));
  const int64_t dimension = instruction.concatenate_dimension();
  DimensionVector sizes(first.dimensions().begin(), first.dimensions().end());
  int64_t total = 0;
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    const Shape& shape = instruction.operand(i)->shape();
    if (shape.rank() == first.rank())
      sizes[dimension] = shape.dimensions(dimension);
    XLA_REQUIRE(Compatible(shape, Shape(first.element_type(), sizes)),
                "operands may differ only in dimension ", dimension, ", but ",
                Describe(instruction, 0), " and ", Describe(instruction, i));
    XLA_ASSIGN_OR_RETURN(total, PaddedSize(total, 0, sizes[dimension], 0));
  }
  sizes[dimension] = total;
  return Shape(first.element_type(), sizes);
}

absl::StatusOr<Shape> DynamicReshape(const HloInstruction& instruction) {
  const Shape& result = instruction.shape();
  XLA_REQUIRE(instruction.operand_count() == 1 + result.rank(), "it needs ",
              result.rank(), " sizes to make ", result, ", but has ",
              instruction.operand_count() - 1);
  for (int64_t i = 1; i < instruction.operand_count(); ++i) {
    XLA_RETURN_IF_ERROR(
        CheckOperandIs(instruction, i, Shape::Scalar(PrimitiveType::kS32)));
  }
  return Reshape(instruction);
}

absl::StatusOr<Shape> DynamicSlice(const HloInstruction& instruction) {
  XLA_RETURN_IF_ERROR(CheckStartIndices(instruction, 1));
  XLA_RETURN_IF_ERROR(CheckFitsInput(
      "dynamic_slice_sizes", instruction.dynamic_slice_sizes(), instruction));
  return Shape(Input(instruction).element_type(),
               instruction.dynamic_slice_sizes());
}

absl::StatusOr<Shape> DynamicUpdateSlice(const HloInstruction& instruction) {
  XLA_REQUIRE(instruction.operand_count() >= 2, "it has no update");
  XLA_RETURN_IF_ERROR(CheckStartIndices(instruction, 2));
  const Shape& update = instruction.operand(1)->shape();
  XLA_RETURN_IF_ERROR(CheckOperandIs(
      instruction, 1, update.WithType(Input(instruction).element_type())));
  XLA_RETURN_IF_ERROR(
      CheckFitsInput("the update's size", update.dimensions(), instruction));
  return Input(instruction);
}

absl::StatusOr<Shape> Gather(const HloInstruction& instruction) {
  const SliceMapping mapping = {
      {instruction, Attribute::kOffsetDims},
      {instruction, Attribute::kCollapsedSliceDims},
      {instruction, Attribute::kStartIndexMap},
      {instruction, Attribute::kOperandBatchingDims},
      {instruction, Attribute::kStartIndicesBatchingDims},
      /*indices_operand=*/1};
  XLA_ASSIGN_OR_RETURN(std::vector<int64_t> sizes,
                       CheckMapping(instruction, mapping));
  const Dimensions slice_sizes = instruction.gather_slice_sizes();
  XLA_RETURN_IF_ERROR(CheckFitsInput("slice_sizes", slice_sizes, instruction));
  for (const auto* field : {&mapping.collapsed, &mapping.operand_batching}) {
    for (int64_t dimension : field->values) {
      XLA_REQUIRE(slice_sizes[dimension] <= 1, "dimension ", dimension,
                  " is in ", field->name, ", but its slice size is ",
                  slice_sizes[dimension]);
    }
  }
  const std::vector<int64_t> kept = OtherDimensions(
      Input(instruction).rank(),
      {mapping.collapsed.values, mapping.operand_batching.values});
  for (int64_t i = 0; i < std::ssize(kept); ++i)
    sizes.insert(sizes.begin() + mapping.window.values[i],
                 slice_sizes[kept[i]]);
  XLA_REQUIRE(
      !absl::c_linear_search(slice_sizes, 0) || absl::c_linear_search(sizes, 0),
      "the slices are empty, but the result is not");
  return Shape(Input(instruction).element_type(), sizes);
}

absl::StatusOr<Shape> Scatter(const HloInstruction& instruction) {
  const int64_t count = instruction.operand_count() / 2;
  XLA_REQUIRE(count > 0 && instruction.operand_count() % 2 == 1,
              "it takes some arrays, the indices and as many updates, but has ",
              instruction.operand_count(), " operands");
  const SliceMapping mapping = {
      {instruction, Attribute::kUpdateWindowDims},
      {instruction, Attribute::kInsertedWindowDims},
      {instruction, Attribute::kScatterDimsToOperandDims},
      {instruction, Attribute::kInputBatchingDims},
      {instruction, Attribute::kScatterIndicesBatchingDims},
      /*indices_operand=*/count};
  XLA_ASSIGN_OR_RETURN(const std::vector<int64_t> batch,
                       CheckMapping(instruction, mapping));

  const Shape& updates = instruction.operand(count + 1)->shape();
  const Dimensions window = mapping.window.values;
  XLA_REQUIRE(
      updates.rank() == std::ssize(batch) + std::ssize(window) &&
          SizesOf(updates, OtherDimensions(updates.rank(), {window})) == batch,
      Describe(instruction, count + 1), ", but must have the sizes ",
      Braced(batch), " of the indices around update_window_dims ",
      Braced(window));
  const std::vector<int64_t> kept = OtherDimensions(
      Input(instruction).rank(),
      {mapping.collapsed.values, mapping.operand_batching.values});
  for (int64_t i = 0; i < std::ssize(kept); ++i) {
    XLA_REQUIRE(
        updates.dimensions(window[i]) <= Input(instruction).dimensions(kept[i]),
        "an update window does not fit in dimension ", kept[i], ": ",
        Describe(instruction, 0), ", and ", Describe(instruction, count + 1));
  }
  std::vector<Shape> results;
  for (int64_t i = 0; i < count; ++i) {
    results.push_back(instruction.operand(i)->shape());
    XLA_RETURN_IF_ERROR(CheckSameSizes(instruction, i, 0));
    XLA_RETURN_IF_ERROR(
        CheckOperandIs(instruction, count + 1 + i,
                       updates.WithType(results[i].element_type())));
  }
  XLA_RETURN_IF_ERROR(CheckReducer(instruction, count));
  return TupleIfMany(std::move(results));
}

absl::StatusOr<Shape> GetDimensionSize(const HloInstruction& instruction) {
  XLA_RETURN_IF_ERROR(CheckOneDimension(instruction));
  XLA_REQUIRE(Input(instruction).dimensions(instruction.dimensions(0)) <=
                  std::numeric_limits<int32_t>::max(),
              "the size does not fit in s32: ", Describe(instruction, 0));
  return Shape::Scalar(PrimitiveType::kS32);
}

absl::StatusOr<Shape> SetDimensionSize(const HloInstruction& instruction) {
  XLA_ASSIGN_OR_RETURN(const Shape size, GetDimensionSize(instruction));
  XLA_RETURN_IF_ERROR(CheckOperandIs(instruction, 1, size));
  Shape result = Input(instruction);
  result.set_dynamic_dimension(instruction.dimensions(0));
  return result;
}

absl::StatusOr<Shape> Pad(const HloInstruction& instruction) {
  const Shape& input = Input(instruction);
  XLA_RETURN_IF_ERROR(
      CheckOperandIs(instruction, 1, Shape::Scalar(input.element_type())));
  XLA_RETURN_IF_ERROR(CheckOnePerDimension(
      "padding", instruction.padding_config().size(), instruction));
  DimensionVector sizes(input.rank());
  for (int64_t i = 0; i < input.rank(); ++i) {
    const auto& [low, high, interior] = instruction.padding_config()[i];
    XLA_REQUIRE(interior >= 0, "the interior padding of dimension ", i,
                " is negative");
    XLA_ASSIGN_OR_RETURN(sizes[i],
                         PaddedSize(input.dimensions(i), low, high, interior));
    XLA_REQUIRE(sizes[i] >= 0, "the padding leaves dimension ", i,
                " with the size ", sizes[i]);
  }
  return Shape(input.element_type(), sizes);
}

absl::StatusOr<Shape> Reshape(const HloInstruction& instruction) {
  const Shape& result = instruction.shape();
  XLA_REQUIRE(Input(instruction).element_count() == result.element_count(),
              Describe(instruction, 0), ", with ",
              Input(instruction).element_count(), " elements, but ", result,
              " has ", result.element_count());
  return Shape(Input(instruction).element_type(), result.dimensions());
}

absl::StatusOr<Shape> Reverse(const HloInstruction& instruction) {
  XLA_RETURN_IF_ERROR(CheckDimensions("dimensions", instruction.dimensions(),
                                      Input(instruction).rank()));
  return Input(instruction);
}

absl::StatusOr<Shape> Slice(const HloInstruction& instruction) {
  const Shape& input = Input(instruction);
  const auto& [starts, limits, strides] = instruction.slice_bounds();
  for (const auto* list : {&starts, &limits, &strides})
    XLA_RETURN_IF_ERROR(
        CheckOnePerDimension("slice", list->size(), instruction));
  DimensionVector sizes;
  for (int64_t i = 0; i < input.rank(); ++i) {
    XLA_REQUIRE(starts[i] >= 0 && starts[i] <= limits[i] &&
                    limits[i] <= input.dimensions(i),
                "[", starts[i], ":", limits[i],
                "] is not a range in dimension ", i, ": ",
                Describe(instruction, 0));
    XLA_REQUIRE(strides[i] > 0, "the stride of dimension ", i, " is ",
                strides[i], ", but must be positive");
    sizes.push_back(CeilDiv(limits[i] - starts[i], strides[i]));
  }
  return Shape(input.element_type(), sizes);
}

absl::StatusOr<Shape> Transpose(const HloInstruction& instruction) {
  const Shape& input = Input(instruction);
  XLA_RETURN_IF_ERROR(CheckOnePerDimension(
      "dimensions", instruction.dimensions().size(), instruction));
  XLA_RETURN_IF_ERROR(
      CheckDimensions("dimensions", instruction.dimensions(), input.rank()));
  return Shape(input.element_type(), SizesOf(input, instruction.dimensions()));
}

}  // namespace xla::shape_rules
