// Tells the user of products whose operands the matrix unit rounds.
#ifndef XLA_GPU_ROUNDING_REMARKS_H_
#define XLA_GPU_ROUNDING_REMARKS_H_

#include "xla/hlo/module.h"
#include "xla/options/remarks.h"
#include "xla/target/device_description.h"

namespace xla {

// It depends on the schedules, so they must be final.
void NoteRoundedProducts(const HloModule& module,
                         const DeviceDescription& device, Remarks& remarks);

}  // namespace xla

#endif  // XLA_GPU_ROUNDING_REMARKS_H_
