// Removes bounded dynamic dimensions. See docs/dynamic_shapes.md.
#ifndef XLA_PASSES_DYNAMIC_DYNAMIC_PADDER_H_
#define XLA_PASSES_DYNAMIC_DYNAMIC_PADDER_H_

#include "absl/status/statusor.h"
#include "xla/hlo/module.h"

namespace xla {

// Gives every array the size of its bounds, and computes its run-time sizes as
// scalars beside it. Says whether there was anything to do.
//
// A dynamic array among the entry's parameters and results becomes a tuple: the
// padded array, then an s32[] for each dynamic dimension. Only in
// entry_computation_layout does that array keep its `<=`.
absl::StatusOr<bool> PadDynamicShapes(HloModule& module);

// The same shape, with no dimension marked as dynamic.
Shape AtBounds(const Shape& shape);

}  // namespace xla

#endif  // XLA_PASSES_DYNAMIC_DYNAMIC_PADDER_H_
