// Rewrites the sums over a softmax's rows so that one loop can take them and
// the maximum together.
//
// An exponential exp(k * x + r) is w * W, where m is the row's maximum,
// w = exp(k * (x - m)) and W = exp(k * m + r). W, and any other factor that is
// constant along the row such as 1 / sum, is applied after the sum. What is
// left is linear in w, which is what xla/tiling/running_maximum.h looks for.
//
// If there are too few rows to fill the device, each part of a row gets a
// maximum and sums of its own, and the same identity merges them.
#ifndef XLA_FUSION_SOFTMAX_ONLINE_SOFTMAX_H_
#define XLA_FUSION_SOFTMAX_ONLINE_SOFTMAX_H_

#include "absl/status/statusor.h"
#include "xla/hlo/module.h"
#include "xla/options/compile_options.h"
#include "xla/target/device_description.h"

namespace xla {

// Only for softmaxes that feed a dot, and only if excess precision is allowed.
// The module must be simplified, and is left so. Says whether it changed.
absl::StatusOr<bool> MakeSoftmaxesOnline(HloModule& module,
                                         const DeviceDescription& device,
                                         const CompileOptions& options);

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_ONLINE_SOFTMAX_H_
