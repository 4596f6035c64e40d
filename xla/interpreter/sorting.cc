// Operations that order rows. Equal elements always keep their order.
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"
#include "xla/interpreter/scalar_operation.h"

namespace xla::interpreter {

Literal Sort(const HloInstruction& instruction, Values operands,
             ScalarFunction comparator) {
  const Shape& shape = operands[0].shape();
  const int64_t dimension = instruction.sort_dimension();
  const int64_t length = shape.dimensions(dimension);
  const int64_t stride = View::Of(shape).strides[dimension];
  const std::vector<int64_t> others =
      OtherDimensions(shape.rank(), {{dimension}});
  const View rows = View::Of(shape).Along(others);

  std::vector<Element> arguments(2 * operands.size());
  const auto precedes = [&](int64_t a, int64_t b) {
    for (size_t k = 0; k < operands.size(); ++k) {
      arguments[2 * k] = ReadElement(operands[k], a);
      arguments[2 * k + 1] = ReadElement(operands[k], b);
    }
    return comparator(arguments)[0] != 0;
  };
  std::vector<Literal> results(operands.begin(), operands.end());
  std::vector<int64_t> order(length);
  ForEachIndex(SizesOf(shape, others), [&](Ints row, int64_t) {
    const int64_t start = rows.PositionOf(row);
    for (int64_t i = 0; i < length; ++i) order[i] = start + i * stride;
    absl::c_stable_sort(order, precedes);
    for (size_t k = 0; k < operands.size(); ++k) {
      for (int64_t i = 0; i < length; ++i)
        WriteElement(results[k], start + i * stride,
                     ReadElement(operands[k], order[i]));
    }
  });
  return TupleIfMany(std::move(results));
}

Literal TopK(const HloInstruction& instruction, const Literal& operand) {
  const int64_t length = operand.shape().dimensions().back();
  const int64_t k = instruction.shape().tuple_shapes(0).dimensions().back();
  Literal values(instruction.shape().tuple_shapes(0));
  Literal indices(instruction.shape().tuple_shapes(1));
  std::vector<std::pair<uint64_t, int64_t>> ranked(length);
  for (int64_t row = 0; row * k < values.element_count(); ++row) {
    for (int64_t i = 0; i < length; ++i) {
      const uint64_t key = TotalOrderKey(operand.element_type(),
                                         operand.GetBits(row * length + i));
      ranked[i] = {instruction.largest() ? ~key : key, i};
    }
    absl::c_partial_sort(ranked, ranked.begin() + k);
    for (int64_t i = 0; i < k; ++i) {
      values.SetBits(row * k + i,
                     operand.GetBits(row * length + ranked[i].second));
      indices.SetFromInt64(row * k + i, ranked[i].second);
    }
  }
  return Literal::Tuple({values, indices});
}

}  // namespace xla::interpreter
