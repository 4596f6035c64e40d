// Operations that fold elements together. Each takes its initial value once,
// and then the elements in row-major order; padding takes no part.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"

namespace xla::interpreter {

Literal Reduce(const HloInstruction& instruction, Values operands,
               ScalarFunction reducer) {
  const Values inputs = operands.first(operands.size() / 2);
  const Shape& shape = inputs[0].shape();
  const std::vector<int64_t> kept =
      OtherDimensions(shape.rank(), {instruction.dimensions()});
  const std::vector<int64_t> reduced = OtherDimensions(shape.rank(), {kept});
  const std::vector<int64_t> reduced_sizes = SizesOf(shape, reduced);
  const View starts = View::Of(shape).Along(kept);
  View block = View::Of(shape).Along(reduced);

  std::vector<Literal> results = Literal(instruction.shape()).Leaves();
  Accumulator accumulator(reducer, inputs.size());
  ForEachIndex(SizesOf(shape, kept), [&](Ints place, int64_t position) {
    block.offset = starts.PositionOf(place);
    accumulator.Start(operands.last(inputs.size()), 0);
    ForEachIndex(reduced_sizes, [&](Ints index, int64_t) {
      accumulator.Add(inputs, block.PositionOf(index));
    });
    accumulator.Store(absl::MakeSpan(results), position);
  });
  return TupleIfMany(std::move(results));
}

Literal ReduceWindow(const HloInstruction& instruction, Values operands,
                     ScalarFunction reducer) {
  const Values inputs = operands.first(operands.size() / 2);
  std::vector<Literal> results = Literal(instruction.shape()).Leaves();
  Accumulator accumulator(reducer, inputs.size());
  ForEachIndex(
      results[0].shape().dimensions(), [&](Ints place, int64_t position) {
        accumulator.Start(operands.last(inputs.size()), 0);
        ForEachTap(instruction.window(), place, inputs[0].shape().dimensions(),
                   [&](int64_t element, int64_t) {
                     accumulator.Add(inputs, element);
                   });
        accumulator.Store(absl::MakeSpan(results), position);
      });
  return TupleIfMany(std::move(results));
}

Literal SelectAndScatter(const HloInstruction& instruction, Values operands,
                         ScalarFunction select, ScalarFunction scatter) {
  const Literal& input = operands[0];
  const Literal& source = operands[1];
  const Ints sizes = input.shape().dimensions();
  Literal result =
      Filled(sizes, scatter.is_float_sum()
                        ? Converted(operands[2], PrimitiveType::kF64)
                        : operands[2]);
  Accumulator accumulator(scatter, 1);
  ForEachIndex(source.shape().dimensions(), [&](Ints place, int64_t position) {
    int64_t selected = -1;
    ForEachTap(
        instruction.window(), place, sizes, [&](int64_t candidate, int64_t) {
          if (selected < 0 || select({ReadElement(input, selected),
                                      ReadElement(input, candidate)})[0] == 0)
            selected = candidate;
        });
    if (selected < 0) return;
    accumulator.Start({&result, 1}, selected);
    accumulator.Add({&source, 1}, position);
    accumulator.Store({&result, 1}, selected);
  });
  return Converted(result, input.element_type());
}

Literal Scan(const HloInstruction& instruction, Values operands,
             const Runner& run) {
  const int64_t carry_count = instruction.GetInt(Attribute::kNumCarries);
  const int64_t dimension = instruction.dimensions(0);
  const Values inputs = operands.first(operands.size() - carry_count);
  int64_t length = inputs[0].shape().dimensions(dimension);
  for (const Literal& input : inputs)
    length = std::min(length, input.shape().dimensions(dimension));
  const auto slice_of = [&](const Shape& shape, int64_t place) {
    View view = View::Of(shape);
    view.offset = place * view.strides[dimension];
    return view.Along(OtherDimensions(shape.rank(), {{dimension}}));
  };

  // The outputs take their sizes from the first step, if there is one.
  std::vector<Shape> outputs = instruction.shape().Leaves();
  outputs.resize(outputs.size() - carry_count);
  std::vector<Literal> results;
  for (const Shape& output : outputs) {
    std::vector<int64_t> sizes = Concatenated({output.dimensions()});
    sizes[dimension] = 0;
    results.emplace_back(Shape(output.element_type(), sizes));
  }
  std::vector<Literal> carries(inputs.end(), operands.end());
  for (int64_t step = 0; step < length; ++step) {
    const int64_t place =
        instruction.GetBool(Attribute::kIsReverse) ? length - 1 - step : step;
    std::vector<Literal> arguments;
    for (const Literal& input : inputs) {
      const Shape& shape = input.shape();
      arguments.push_back(ReadBlock(
          SizesOf(shape, OtherDimensions(shape.rank(), {{dimension}})), input,
          slice_of(shape, place)));
    }
    arguments.insert(arguments.end(), carries.begin(), carries.end());
    const std::vector<Literal> values =
        run(*instruction.to_apply(), std::move(arguments)).Leaves();
    carries.assign(values.end() - carry_count, values.end());
    for (size_t i = 0; i < results.size(); ++i) {
      const Shape& slice = values[i].shape();
      if (step == 0) {
        std::vector<int64_t> sizes = Concatenated({slice.dimensions()});
        sizes.insert(sizes.begin() + dimension, length);
        results[i] = Literal(Shape(slice.element_type(), sizes));
      }
      const Shape& whole = results[i].shape();
      const Literal value =
          Resized(values[i],
                  SizesOf(whole, OtherDimensions(whole.rank(), {{dimension}})));
      CopyBlock(value.shape().dimensions(), value, View::Of(value.shape()),
                results[i], slice_of(whole, place));
    }
  }
  results.insert(results.end(), carries.begin(), carries.end());
  return Literal::FromLeaves(instruction.shape(), results);
}

}  // namespace xla::interpreter
