// Moves an array's elements between logical row-major order and a layout.
#ifndef XLA_RUNTIME_RELAYOUT_H_
#define XLA_RUNTIME_RELAYOUT_H_

#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"

namespace xla {

// The result's bytes are the array as `shape`'s layout stores it.
Literal ToPhysicalOrder(const Literal& logical, const Shape& shape);

// The inverse.
Literal ToLogicalOrder(const Literal& physical, const Shape& shape);

}  // namespace xla

#endif  // XLA_RUNTIME_RELAYOUT_H_
