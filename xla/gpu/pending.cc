// Refuses to make kernels until fusion and the emitter are in the tree. Then
// this file goes, and :pipeline depends on //xla/fusion.
#include "xla/base/status.h"
#include "xla/codegen/kernel_compiler.h"
#include "xla/hlo/module.h"

namespace xla {

absl::Status FuseInstructions(HloModule&, const DeviceDescription&) {
  return Unimplemented("this build has no fusion");
}

absl::StatusOr<CompiledKernels> CompileKernels(
    absl::Span<const HloInstruction* const>, const DeviceDescription&,
    const KernelCompilerOptions&) {
  return Unimplemented("this build has no emitter");
}

absl::StatusOr<std::string> DumpKernels(absl::Span<const HloInstruction* const>,
                                        const DeviceDescription&, KernelStage) {
  return Unimplemented("this build has no emitter");
}

}  // namespace xla
