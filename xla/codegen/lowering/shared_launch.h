// Makes one kernel of several, each of which keeps a range of the blocks.
#ifndef XLA_CODEGEN_LOWERING_SHARED_LAUNCH_H_
#define XLA_CODEGEN_LOWERING_SHARED_LAUNCH_H_

#include <cstdint>

#include "xla/codegen/lowering/target_ops.h"

namespace xla {

struct LoweredPart {
  LLVM::LLVMFuncOp function;
  int64_t first_block;
};

// The parts have the same arguments and threads, and their blocks ascend. One
// function takes their place, and the name of the first.
void ShareLaunch(llvm::ArrayRef<LoweredPart> parts, const TargetOps& target);

}  // namespace xla

#endif  // XLA_CODEGEN_LOWERING_SHARED_LAUNCH_H_
