// Lets kernels write their outputs over operands that nothing reads later.
#ifndef XLA_GPU_BUFFER_SHARING_H_
#define XLA_GPU_BUFFER_SHARING_H_

#include "xla/hlo/module.h"
#include "xla/target/device_description.h"

namespace xla {

// Runs between OrderInstructions and InsertCopies, and sets the fusions'
// output_operand_aliasing. Says whether it set any.
bool ShareBuffers(HloModule& module, const DeviceDescription& device);

}  // namespace xla

#endif  // XLA_GPU_BUFFER_SHARING_H_
