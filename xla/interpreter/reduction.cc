// Operations that fold elements together. Each takes its initial value once,
// and then the elements in row-major order; padding takes no part.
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
    ForEachTap(instruction.window(), place, sizes,
               [&](int64_t candidate, int64_t) {
                 if (selected < 0 || select({input.GetBits(selected),
                                             input.GetBits(candidate)})[0] == 0)
                   selected = candidate;
               });
    if (selected < 0) return;
    accumulator.Start({&result, 1}, selected);
    accumulator.Add({&source, 1}, position);
    accumulator.Store({&result, 1}, selected);
  });
  return Converted(result, input.element_type());
}

}  // namespace xla::interpreter
