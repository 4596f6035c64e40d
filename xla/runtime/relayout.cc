#include "xla/runtime/relayout.h"

#include <algorithm>
#include <cstdint>
#include <cstring>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/hlo/element_conversion.h"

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

// Packed elements fill each byte from its lowest bit. Pack and Unpack keep the
// literal's size: only its first `shape.byte_size()` bytes are device memory.
bool IsPacked(const Shape& shape) {
  return shape.byte_size() < shape.element_count();
}

Literal Pack(const Literal& unpacked) {
  const int bits = BitWidth(unpacked.element_type());
  Literal packed(unpacked.shape());
  uint8_t* to = packed.mutable_bytes().data();
  int64_t position = 0;
  for (const uint8_t element : unpacked.bytes()) {
    to[position / 8] |= LowBits(element, bits) << position % 8;
    position += bits;
  }
  return packed;
}

Literal Unpack(const Literal& packed) {
  const int bits = BitWidth(packed.element_type());
  Literal unpacked(packed.shape());
  const uint8_t* from = packed.bytes().data();
  int64_t position = 0;
  for (uint8_t& element : unpacked.mutable_bytes()) {
    element = LowBits(from[position / 8] >> position % 8, bits);
    position += bits;
  }
  return unpacked;
}

}  // namespace

Literal ToPhysicalOrder(const Literal& logical, const Shape& shape) {
  const Literal ordered = Reorder(logical, shape, /*to_physical=*/true);
  return IsPacked(shape) ? Pack(ordered) : ordered;
}

Literal ToLogicalOrder(const Literal& physical, const Shape& shape) {
  return Reorder(IsPacked(shape) ? Unpack(physical) : physical, shape,
                 /*to_physical=*/false);
}

bool FitsBounds(const Shape& value, const Shape& bounds) {
  if (value.element_type() != bounds.element_type() ||
      value.rank() != bounds.rank())
    return false;
  for (int64_t i = 0; i < value.rank(); ++i) {
    const int64_t size = value.dimensions(i);
    const int64_t bound = bounds.dimensions(i);
    if (size > bound || size < (bounds.is_dynamic_dimension(i) ? 0 : bound))
      return false;
  }
  return absl::c_equal(value.tuple_shapes(), bounds.tuple_shapes(), FitsBounds);
}

Literal Resize(const Literal& array, absl::Span<const int64_t> sizes) {
  const Shape& from = array.shape();
  const Shape to(from.element_type(), sizes);
  if (from.dimensions() == sizes) return array.Reinterpret(to);
  DimensionVector common(sizes.size());
  for (int64_t d = 0; d < to.rank(); ++d)
    common[d] = std::min(sizes[d], from.dimensions(d));

  Literal result(to);
  const int64_t width = ByteWidth(to.element_type());
  uint8_t* const out = result.mutable_bytes().data();
  for (int64_t i = 0, count = Product(common); i < count; i += common.back()) {
    int64_t source = 0;
    int64_t destination = 0;
    for (int64_t d = 0, rest = count; d < to.rank(); ++d) {
      rest /= common[d];
      source = source * from.dimensions(d) + i / rest % common[d];
      destination = destination * sizes[d] + i / rest % common[d];
    }
    std::memcpy(out + destination * width,
                array.bytes().data() + source * width, common.back() * width);
  }
  return result;
}

}  // namespace xla
