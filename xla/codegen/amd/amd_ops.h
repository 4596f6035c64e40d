#ifndef XLA_CODEGEN_AMD_AMD_OPS_H_
#define XLA_CODEGEN_AMD_AMD_OPS_H_

#include "xla/codegen/lowering/target_ops.h"

namespace xla {

const TargetOps& AmdOps();

}  // namespace xla

#endif  // XLA_CODEGEN_AMD_AMD_OPS_H_
