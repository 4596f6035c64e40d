// Rewrites what kernels cannot do to elements of the given types.
#ifndef XLA_GPU_TYPE_EXPANSION_H_
#define XLA_GPU_TYPE_EXPANSION_H_

#include "xla/hlo/module.h"

namespace xla {

// A bitcast-convert between widths becomes shifts. The operands of a dot or a
// convolution are rounded as its algorithm says, and widened if they are
// narrower than the matrix unit's types.
bool ExpandTypes(HloModule& module);

}  // namespace xla

#endif  // XLA_GPU_TYPE_EXPANSION_H_
