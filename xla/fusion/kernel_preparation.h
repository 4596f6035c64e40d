// Rewrites that give each instruction a form that suits one kernel.
#ifndef XLA_FUSION_KERNEL_PREPARATION_H_
#define XLA_FUSION_KERNEL_PREPARATION_H_

#include "xla/fusion/softmax_chains.h"
#include "xla/hlo/computation.h"
#include "xla/options/compile_options.h"
#include "xla/target/device_description.h"

namespace xla {

// - A sum or a product of 16-bit floats accumulates in f32.
// - A kernel uses a reduction's initial value many times, so a value that would
//   then count twice is applied afterwards.
// - A reduce or a dot with too few results to fill the device takes two steps,
//   unless it is in one of `chains`.
// - A sort whose rows outgrow a tile is made of short ones, and so is a scan of
//   a few long rows.
// - A topk, or a sort of which only one end is read, keeps the best of pieces.
// - A convolution over a dilated input is made of dense ones.
// - A scatter of one update to each row, or of one known window, is a select.
// - A scatter over half or more of an array that is still read is a
//   concatenation.
// - A concatenation of more arrays than a kernel takes is done in parts.
void PrepareForKernels(HloComputation& computation, const SoftmaxChains& chains,
                       const DeviceDescription& device,
                       const CompileOptions& options);

}  // namespace xla

#endif  // XLA_FUSION_KERNEL_PREPARATION_H_
