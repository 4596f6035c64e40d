// Which kernels a call of the vendor's library may replace.
#ifndef XLA_GPU_LIBRARY_PRODUCT_H_
#define XLA_GPU_LIBRARY_PRODUCT_H_

#include <optional>

#include "xla/executable/executable.h"
#include "xla/hlo/instruction.h"
#include "xla/target/device_description.h"

namespace xla {

// The call that does what `fusion` does, if that is one large, compute-bound
// product and nothing else. Slices, transposes and broadcasts that strides can
// express do not count, nor does widening an operand or rounding the sum.
std::optional<LibraryProduct> LibraryAlternative(
    const HloInstruction& fusion, const DeviceDescription& device);

// Marks a fusion whose own kernel is fast enough. It keeps its alternative,
// which then runs only on request.
void PreferOwnKernel(HloInstruction& fusion);

}  // namespace xla

#endif  // XLA_GPU_LIBRARY_PRODUCT_H_
