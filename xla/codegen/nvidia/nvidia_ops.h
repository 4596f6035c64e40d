#ifndef XLA_CODEGEN_NVIDIA_NVIDIA_OPS_H_
#define XLA_CODEGEN_NVIDIA_NVIDIA_OPS_H_

#include "xla/codegen/lowering/target_ops.h"

namespace xla {

const TargetOps& NvidiaOps();

}  // namespace xla

#endif  // XLA_CODEGEN_NVIDIA_NVIDIA_OPS_H_
