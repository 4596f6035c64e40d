// Groups instructions into kernels, greedily by the time that it saves.
#ifndef XLA_FUSION_FUSION_H_
#define XLA_FUSION_FUSION_H_

#include "absl/status/status.h"
#include "xla/hlo/module.h"
#include "xla/options/compile_options.h"
#include "xla/target/device_description.h"

namespace xla {

// Takes a row-major module without calls. Afterwards all work is done by
// fusions, each of which is one kernel and has its Schedule as backend_config.
// A reshape between kernels becomes a bitcast.
//
// A fusion whose root is a dynamic-update-slice or a scatter writes over that
// root's first operand, which is a parameter that nothing else in it uses.
absl::Status FuseInstructions(HloModule& module,
                              const DeviceDescription& device,
                              const CompileOptions& options);

}  // namespace xla

#endif  // XLA_FUSION_FUSION_H_
