#include "xla/runtime/relayout.h"

#include <cstdint>
#include <cstring>

namespace xla {
namespace {

Literal Reorder(const Literal& source, const Shape& shape, bool to_physical) {
  if (shape.is_row_major()) return source;
  const int64_t width = ByteWidth(shape.element_type());
  DimensionVector strides(shape.rank());  // In the layout, in bytes.
  int64_t size = width;
  for (int64_t dimension : shape.minor_to_major()) {
    strides[dimension] = size;
    size *= shape.dimensions(dimension);
  }

  Literal result(shape);
  const uint8_t* from = source.bytes().data();
  uint8_t* to = result.mutable_bytes().data();
  DimensionVector index(shape.rank());
  int64_t physical = 0;
  for (int64_t logical = 0; logical < size; logical += width) {
    std::memcpy(to + (to_physical ? physical : logical),
                from + (to_physical ? logical : physical), width);
    for (int64_t d = shape.rank() - 1; d >= 0; --d) {
      physical += strides[d];
      if (++index[d] < shape.dimensions(d)) break;
      physical -= index[d] * strides[d];
      index[d] = 0;
    }
  }
  return result;
}

}  // namespace

Literal ToPhysicalOrder(const Literal& logical, const Shape& shape) {
  return Reorder(logical, shape, /*to_physical=*/true);
}

Literal ToLogicalOrder(const Literal& physical, const Shape& shape) {
  return Reorder(physical, shape, /*to_physical=*/false);
}

}  // namespace xla
