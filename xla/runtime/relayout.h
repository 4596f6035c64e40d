// Moves an array's elements between logical row-major order and a layout, and
// between its run-time sizes and its bounds.
#ifndef XLA_RUNTIME_RELAYOUT_H_
#define XLA_RUNTIME_RELAYOUT_H_

#include <cstdint>

#include "absl/types/span.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"

namespace xla {

// The result's bytes are the array as `shape`'s layout stores it.
Literal ToPhysicalOrder(const Literal& logical, const Shape& shape);

// The inverse.
Literal ToLogicalOrder(const Literal& physical, const Shape& shape);

// Whether `value` has the shape, but may be shorter in its dynamic dimensions.
bool FitsBounds(const Shape& value, const Shape& bounds);

// Cuts each dimension to its new size, or fills it up with zeros.
Literal Resize(const Literal& array, absl::Span<const int64_t> sizes);

}  // namespace xla

#endif  // XLA_RUNTIME_RELAYOUT_H_
