// Operations that pick or rearrange elements.
#include <algorithm>
#include <cstdint>
#include <iterator>
#include <limits>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "xla/hlo/element_conversion.h"
#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"

namespace xla::interpreter {
namespace {

int64_t ReadIndex(const Literal& indices, int64_t i) {
  const int64_t index = indices.GetAsInt64(i);
  return index < 0 && IsUnsignedInteger(indices.element_type())
             ? std::numeric_limits<int64_t>::max()
             : index;
}

DimensionVector ReadIndices(Values scalars) {
  DimensionVector indices;
  for (const Literal& scalar : scalars) indices.push_back(ReadIndex(scalar, 0));
  return indices;
}

// The nearest start at which a block of `sizes` lies inside `array`.
DimensionVector Clamped(DimensionVector start, Ints sizes, const Shape& array) {
  for (int64_t i = 0; i < array.rank(); ++i)
    start[i] = std::clamp<int64_t>(start[i], 0, array.dimensions(i) - sizes[i]);
  return start;
}

// The dimensions from the outermost in memory to the innermost.
DimensionVector MajorToMinor(const Shape& shape) {
  DimensionVector order = shape.minor_to_major();
  absl::c_reverse(order);
  return order;
}

// How the indices of a gather or a scatter point into its operand.
struct IndexLayout {
  int64_t vector_dimension;
  Ints vector_to_operand;
  Ints indices_batching;
  Ints operand_batching;
};

// Visits each index vector: its place among them, and the operand's index at
// which its slice starts.
void ForEachStart(
    const Literal& indices, const IndexLayout& layout, int64_t operand_rank,
    absl::FunctionRef<void(Ints place, const DimensionVector& start)> visit) {
  const std::vector<int64_t> batch =
      OtherDimensions(indices.shape().rank(), {{layout.vector_dimension}});
  const View whole = View::Of(indices.shape());
  DimensionVector index(indices.shape().rank());
  DimensionVector start(operand_rank);
  ForEachIndex(SizesOf(indices.shape(), batch), [&](Ints place, int64_t) {
    for (size_t i = 0; i < batch.size(); ++i) index[batch[i]] = place[i];
    for (int64_t i = 0; i < std::ssize(layout.vector_to_operand); ++i) {
      if (layout.vector_dimension < std::ssize(index))
        index[layout.vector_dimension] = i;
      start[layout.vector_to_operand[i]] =
          ReadIndex(indices, whole.PositionOf(index));
    }
    for (size_t i = 0; i < layout.operand_batching.size(); ++i)
      start[layout.operand_batching[i]] = index[layout.indices_batching[i]];
    visit(place, start);
  });
}

// The same bits under another shape, with no gaps between narrow elements.
Literal Repacked(const Literal& operand, const Shape& shape) {
  const auto width = [](PrimitiveType type) {
    return type == PrimitiveType::kPred ? 8 : BitWidth(type);
  };
  const int from = width(operand.element_type());
  const int to = width(shape.element_type());
  if (from == to || std::min(from, to) >= 8) return operand.Reinterpret(shape);
  // The first of the narrow elements is the lowest part of the wide one.
  Literal result(shape);
  const int narrow = std::min(from, to);
  const int64_t bits =
      std::min(operand.element_count() * from, result.element_count() * to);
  for (int64_t bit = 0; bit < bits; bit += narrow) {
    const uint64_t part =
        LowBits(operand.GetBits(bit / from) >> bit % from, narrow);
    result.SetBits(bit / to, result.GetBits(bit / to) | part << bit % to);
  }
  return result;
}

}  // namespace

Literal Bitcast(const HloInstruction& instruction, const Literal& operand) {
  const Shape& shape = instruction.shape();
  const Literal in_memory =
      Transposed(operand, MajorToMinor(instruction.operand(0)->shape()));
  const DimensionVector order = MajorToMinor(shape);
  return Untransposed(
      Repacked(in_memory, Shape(shape.element_type(), SizesOf(shape, order))),
      order);
}

Literal BitcastConvert(const HloInstruction& instruction,
                       const Literal& operand) {
  return Repacked(operand, instruction.shape());
}

Literal Broadcast(const HloInstruction& instruction, const Literal& operand) {
  const View whole = View::Of(operand.shape());
  View source = {0, DimensionVector(instruction.shape().rank())};
  for (int64_t i = 0; i < operand.shape().rank(); ++i)
    source.strides[instruction.dimensions(i)] = whole.strides[i];
  return ReadBlock(instruction.shape().dimensions(), operand, source);
}

Literal Concatenate(const HloInstruction& instruction, Values operands) {
  const int64_t dimension = instruction.concatenate_dimension();
  Literal result(instruction.shape());
  View destination = View::Of(result.shape());
  for (const Literal& operand : operands) {
    CopyBlock(operand.shape().dimensions(), operand, View::Of(operand.shape()),
              result, destination);
    destination.offset +=
        operand.shape().dimensions(dimension) * destination.strides[dimension];
  }
  return result;
}

Literal DynamicSlice(const HloInstruction& instruction, Values operands) {
  const Shape& shape = operands[0].shape();
  const Ints sizes = instruction.dynamic_slice_sizes();
  return ReadBlock(sizes, operands[0],
                   View::Of(shape).From(Clamped(
                       ReadIndices(operands.subspan(1)), sizes, shape)));
}

Literal DynamicUpdateSlice(std::vector<Literal> operands) {
  Literal result = std::move(operands[0]);
  const Literal& update = operands[1];
  const Ints sizes = update.shape().dimensions();
  const DimensionVector start =
      Clamped(ReadIndices(Values(operands).subspan(2)), sizes, result.shape());
  CopyBlock(sizes, update, View::Of(update.shape()), result,
            View::Of(result.shape()).From(start));
  return result;
}

Literal Gather(const HloInstruction& instruction, const Literal& operand,
               const Literal& indices) {
  const GatherDimensionNumbers numbers = instruction.gather_dimension_numbers();
  const Shape& shape = operand.shape();
  const std::vector<int64_t> kept = OtherDimensions(
      shape.rank(),
      {numbers.collapsed_slice_dims, numbers.operand_batching_dims});
  Literal result(instruction.shape());
  const std::vector<int64_t> sizes =
      SizesOf(result.shape(), numbers.offset_dims);
  const View places =
      View::Of(result.shape())
          .Along(OtherDimensions(result.shape().rank(), {numbers.offset_dims}));
  View source = View::Of(shape).Along(kept);
  View destination = View::Of(result.shape()).Along(numbers.offset_dims);

  const IndexLayout layout = {numbers.index_vector_dim, numbers.start_index_map,
                              numbers.start_indices_batching_dims,
                              numbers.operand_batching_dims};
  ForEachStart(indices, layout, shape.rank(),
               [&](Ints place, const DimensionVector& start) {
                 source.offset = View::Of(shape).PositionOf(
                     Clamped(start, instruction.gather_slice_sizes(), shape));
                 destination.offset = places.PositionOf(place);
                 CopyBlock(sizes, operand, source, result, destination);
               });
  return result;
}

Literal Pad(const HloInstruction& instruction, const Literal& operand,
            const Literal& value) {
  const Shape& shape = instruction.shape();
  const PaddingConfig& padding = instruction.padding_config();
  Literal result = Filled(shape.dimensions(), value);
  ForEachIndex(operand.shape().dimensions(), [&](Ints index, int64_t position) {
    int64_t target = 0;
    for (int64_t i = 0; i < shape.rank(); ++i) {
      const int64_t padded = padding[i].edge_padding_low +
                             index[i] * (padding[i].interior_padding + 1);
      if (padded < 0 || padded >= shape.dimensions(i)) return;
      target = target * shape.dimensions(i) + padded;
    }
    CopyBlock({}, operand, {position, {}}, result, {target, {}});
  });
  return result;
}

Literal Reverse(const HloInstruction& instruction, const Literal& operand) {
  View source = View::Of(operand.shape());
  for (int64_t i : instruction.dimensions()) {
    source.offset += (operand.shape().dimensions(i) - 1) * source.strides[i];
    source.strides[i] = -source.strides[i];
  }
  return ReadBlock(operand.shape().dimensions(), operand, source);
}

Literal Scatter(const HloInstruction& instruction, Values operands,
                ScalarFunction combiner) {
  const ScatterDimensionNumbers numbers =
      instruction.scatter_dimension_numbers();
  const size_t count = operands.size() / 2;
  const Values updates = operands.subspan(count + 1);
  const Shape& shape = operands[0].shape();
  const Shape& updates_shape = updates[0].shape();
  const std::vector<int64_t> kept = OtherDimensions(
      shape.rank(),
      {numbers.inserted_window_dims, numbers.input_batching_dims});
  const std::vector<int64_t> window =
      SizesOf(updates_shape, numbers.update_window_dims);
  DimensionVector extent(shape.rank(), 1);
  for (size_t i = 0; i < kept.size(); ++i) extent[kept[i]] = window[i];
  const View places = View::Of(updates_shape)
                          .Along(OtherDimensions(updates_shape.rank(),
                                                 {numbers.update_window_dims}));
  View source = View::Of(updates_shape).Along(numbers.update_window_dims);
  View destination = View::Of(shape).Along(kept);

  std::vector<Literal> results(operands.begin(), operands.begin() + count);
  if (combiner.is_float_sum())
    results[0] = Converted(results[0], PrimitiveType::kF64);
  Accumulator accumulator(combiner, count);
  const IndexLayout layout = {
      numbers.index_vector_dim, numbers.scatter_dims_to_operand_dims,
      numbers.scatter_indices_batching_dims, numbers.input_batching_dims};
  ForEachStart(
      operands[count], layout, shape.rank(),
      [&](Ints place, const DimensionVector& start) {
        // A window that is partly outside is dropped whole.
        for (int64_t i = 0; i < shape.rank(); ++i) {
          if (start[i] < 0 || start[i] > shape.dimensions(i) - extent[i])
            return;
        }
        source.offset = places.PositionOf(place);
        destination.offset = View::Of(shape).PositionOf(start);
        ForEachIndex(window, [&](Ints index, int64_t) {
          const int64_t target = destination.PositionOf(index);
          accumulator.Start(results, target);
          accumulator.Add(updates, source.PositionOf(index));
          accumulator.Store(absl::MakeSpan(results), target);
        });
      });
  results[0] = Converted(results[0], shape.element_type());
  return TupleIfMany(std::move(results));
}

Literal Slice(const HloInstruction& instruction, const Literal& operand) {
  const Ints sizes = instruction.shape().dimensions();
  View source = View::Of(operand.shape()).From(instruction.slice_starts());
  for (size_t i = 0; i < sizes.size(); ++i) {
    // A stride that is never taken may be large enough to overflow.
    if (sizes[i] > 1) source.strides[i] *= instruction.slice_strides()[i];
  }
  return ReadBlock(sizes, operand, source);
}

}  // namespace xla::interpreter
