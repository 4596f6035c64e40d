#include "xla/interpreter/array.h"

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "xla/interpreter/element.h"

namespace xla::interpreter {
namespace {

using TapVisitor = absl::FunctionRef<void(int64_t, int64_t)>;

// The positions cover the dimensions before `dimension`.
void VisitTaps(const Window& window, Ints place, Ints sizes, size_t dimension,
               int64_t array_position, int64_t window_position,
               TapVisitor visit) {
  if (dimension == window.size()) return visit(array_position, window_position);
  const WindowDimension& w = window[dimension];
  for (int64_t tap = 0; tap < w.size; ++tap) {
    const int64_t dilated =
        place[dimension] * w.stride + tap * w.window_dilation - w.padding_low;
    if (dilated < 0 || dilated % w.base_dilation != 0) continue;
    const int64_t index = dilated / w.base_dilation;
    if (index >= sizes[dimension]) break;
    VisitTaps(
        window, place, sizes, dimension + 1,
        array_position * sizes[dimension] + index,
        window_position * w.size + (w.window_reversal ? w.size - 1 - tap : tap),
        visit);
  }
}

}  // namespace

void ForEachIndex(Ints sizes, absl::FunctionRef<void(Ints, int64_t)> visit) {
  if (absl::c_linear_search(sizes, 0)) return;
  DimensionVector index(sizes.size());
  for (int64_t position = 0;; ++position) {
    visit(index, position);
    int64_t dimension = std::ssize(sizes) - 1;
    for (; dimension >= 0 && ++index[dimension] == sizes[dimension];
         --dimension)
      index[dimension] = 0;
    if (dimension < 0) return;
  }
}

View View::Of(const Shape& shape) {
  View view = {0, DimensionVector(shape.rank(), 1)};
  for (int64_t i = shape.rank() - 1; i > 0; --i)
    view.strides[i - 1] = view.strides[i] * shape.dimensions(i);
  return view;
}

int64_t View::PositionOf(Ints index) const {
  int64_t position = offset;
  for (size_t i = 0; i < index.size(); ++i) position += index[i] * strides[i];
  return position;
}

View View::Along(Ints dimensions) const {
  View view = {offset, {}};
  for (int64_t dimension : dimensions)
    view.strides.push_back(strides[dimension]);
  return view;
}

void CopyBlock(Ints sizes, const Literal& from, const View& source, Literal& to,
               const View& destination) {
  const int width = ByteWidth(from.element_type());
  const uint8_t* in = from.bytes().data();
  uint8_t* out = to.mutable_bytes().data();
  ForEachIndex(sizes, [&](Ints index, int64_t) {
    std::memcpy(out + destination.PositionOf(index) * width,
                in + source.PositionOf(index) * width, width);
  });
}

Literal ReadBlock(Ints sizes, const Literal& from, const View& source) {
  Literal block(Shape(from.element_type(), sizes));
  CopyBlock(sizes, from, source, block, View::Of(block.shape()));
  return block;
}

Literal Transposed(const Literal& array, Ints permutation) {
  if (absl::c_is_sorted(permutation)) return array;
  return ReadBlock(SizesOf(array.shape(), permutation), array,
                   View::Of(array.shape()).Along(permutation));
}

Literal Untransposed(const Literal& array, Ints permutation) {
  DimensionVector inverse(permutation.size());
  for (int64_t i = 0; i < std::ssize(permutation); ++i)
    inverse[permutation[i]] = i;
  return Transposed(array, inverse);
}

Literal Filled(Ints sizes, const Literal& scalar) {
  return ReadBlock(sizes, scalar, {0, DimensionVector(sizes.size())});
}

Literal Resized(const Literal& array, Ints sizes) {
  if (array.shape().dimensions() == sizes) return array;
  Literal result(Shape(array.element_type(), sizes));
  DimensionVector common;
  for (int64_t i = 0; i < array.shape().rank(); ++i)
    common.push_back(std::min(sizes[i], array.shape().dimensions(i)));
  CopyBlock(common, array, View::Of(array.shape()), result,
            View::Of(result.shape()));
  return result;
}

Literal Converted(const Literal& array, PrimitiveType type) {
  if (array.element_type() == type) return array;
  Literal result(array.shape().WithType(type));
  for (int64_t i = 0, count = array.element_count(); i < count; ++i) {
    WriteElement(result, i,
                 Convert(array.element_type(), type, ReadElement(array, i)));
  }
  return result;
}

std::vector<int64_t> Concatenated(std::initializer_list<Ints> lists) {
  std::vector<int64_t> all;
  for (Ints list : lists) all.insert(all.end(), list.begin(), list.end());
  return all;
}

Literal TupleIfMany(std::vector<Literal> arrays) {
  return arrays.size() == 1 ? std::move(arrays[0])
                            : Literal::Tuple(std::move(arrays));
}

void ForEachTap(const Window& window, Ints place, Ints sizes,
                TapVisitor visit) {
  VisitTaps(window, place, sizes, 0, 0, 0, visit);
}

}  // namespace xla::interpreter
