// From translated LLVM IR to what the code generator is given.
#ifndef XLA_CODEGEN_BACKEND_OPTIMIZER_H_
#define XLA_CODEGEN_BACKEND_OPTIMIZER_H_

#include "absl/status/status.h"
#include "xla/codegen/backend/vendor_backend.h"
#include "xla/target/device_description.h"

namespace xla {

// Links the math functions that `module` calls, inlines everything into its
// kernels, which are marked already, and runs a short list of passes.
absl::Status Optimize(llvm::Module& module, llvm::TargetMachine& machine,
                      const VendorBackend& vendor,
                      const DeviceDescription& device);

}  // namespace xla

#endif  // XLA_CODEGEN_BACKEND_OPTIMIZER_H_
