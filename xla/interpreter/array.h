// Walks over row-major arrays.
#ifndef XLA_INTERPRETER_ARRAY_H_
#define XLA_INTERPRETER_ARRAY_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "xla/hlo/dimension_numbers.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"

namespace xla::interpreter {

using Ints = absl::Span<const int64_t>;

// Visits each index of an array of `sizes` in row-major order, with its
// position in that order.
void ForEachIndex(Ints sizes,
                  absl::FunctionRef<void(Ints index, int64_t position)> visit);

// Places the elements of a block within an array.
struct View {
  // The whole array, in its own order.
  static View Of(const Shape& shape);

  int64_t PositionOf(Ints index) const;
  // The block that starts at `index`.
  View From(Ints index) const { return {PositionOf(index), strides}; }
  // The block that has only these dimensions, in this order.
  View Along(Ints dimensions) const;

  int64_t offset = 0;
  DimensionVector strides;
};

void CopyBlock(Ints sizes, const Literal& from, const View& source, Literal& to,
               const View& destination);

// The block as an array of its own.
Literal ReadBlock(Ints sizes, const Literal& from, const View& source);

// Dimension i of the result is dimension `permutation[i]` of `array`.
Literal Transposed(const Literal& array, Ints permutation);
// Undoes that.
Literal Untransposed(const Literal& array, Ints permutation);

Literal Filled(Ints sizes, const Literal& scalar);
// Cut, or filled with zeros, at the end of each dimension.
Literal Resized(const Literal& array, Ints sizes);
Literal Converted(const Literal& array, PrimitiveType type);

std::vector<int64_t> Concatenated(std::initializer_list<Ints> lists);

// One array as itself, and several as a tuple.
Literal TupleIfMany(std::vector<Literal> arrays);

// Where a window at `place` meets an array of `sizes`: visits, in the window's
// row-major order, all but padding and the holes of a dilated array.
void ForEachTap(
    const Window& window, Ints place, Ints sizes,
    absl::FunctionRef<void(int64_t array_position, int64_t window_position)>
        visit);

}  // namespace xla::interpreter

#endif  // XLA_INTERPRETER_ARRAY_H_
