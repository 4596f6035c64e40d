// Gives a product the narrowest operands that the matrix unit can take.
//
// Programs widen quantized arrays, scale them, and multiply the results. A
// convert that loses nothing is dropped, or goes only as far as the unit needs.
// A scale that is the same all along the sum is applied to the result
// in its place, if that uncovers an operand of at most 8 bits and the options
// allow a rounding to be dropped.
#ifndef XLA_GPU_OPERAND_NARROWING_H_
#define XLA_GPU_OPERAND_NARROWING_H_

#include "xla/hlo/module.h"
#include "xla/options/compile_options.h"
#include "xla/target/device_description.h"

namespace xla {

// Says whether anything changed.
bool NarrowProductOperands(HloModule& module, const DeviceDescription& device,
                           const CompileOptions& options);

}  // namespace xla

#endif  // XLA_GPU_OPERAND_NARROWING_H_
