// Hopper's asynchronous instructions. Each is inline PTX: MLIR's wgmma takes no
// operand from registers, and its other operations cannot be predicated.
//
// An mbarrier, and any other place in shared memory, is given by a pointer. An
// instruction with a `predicate` runs only in the threads where that holds.
#ifndef XLA_CODEGEN_NVIDIA_HOPPER_OPS_H_
#define XLA_CODEGEN_NVIDIA_HOPPER_OPS_H_

#include <cstdint>

#include "xla/codegen/lowering/target_ops.h"
#include "xla/hlo/primitive_type.h"

namespace xla::hopper {

// The number of the thread's warp, in a form that the assembler knows to be the
// same in all lanes.
mlir::Value UniformWarp(Builder& b, mlir::Value thread);
// An i1 that holds in one lane of the warp.
mlir::Value Elect(Builder& b);
// Lets TMA and wgmma see what this thread has written to shared memory.
void FenceSharedMemory(Builder& b);

// wgmma.

// How an operand lies in shared memory, as the upper bits of its descriptor.
// The lower ones are its address over 16.
int64_t DescriptorBits(int64_t span_bytes, int64_t bytes_between_spans);

struct GroupProduct {
  PrimitiveType lhs;
  PrimitiveType rhs;
  int64_t columns = 0;
  // Whether an operand's lines run along its rows or columns, not the depth.
  bool lhs_is_transposed = false;
  bool rhs_is_transposed = false;
};

// Comes between the code that sets `registers` and the products that use them.
Values BeginProducts(Builder& b, mlir::ValueRange registers);
// `lhs` is a descriptor, or four words. With no `sums`, it starts from zero.
Values StartProduct(Builder& b, const GroupProduct& product,
                    mlir::ValueRange lhs, mlir::Value rhs,
                    mlir::ValueRange sums);
// Closes a batch of products.
void CommitProducts(Builder& b);
// Gives `sums` back in a form that may be read.
Values WaitForProducts(Builder& b, int batches_left, mlir::ValueRange sums);

// Follows the wait for products that a loop has left running. The assembler
// would move a conversion of their sums up to the start of the basic block,
// find it before the wait, and have every product in the kernel wait at once.
// `natural` is an i32 that is never negative, unknown to the assembler.
void EndBasicBlock(Builder& b, mlir::Value natural);

// mbarriers and TMA.

inline constexpr int64_t kMbarrierBytes = 8;

void InitializeMbarrier(Builder& b, mlir::Value predicate, mlir::Value mbarrier,
                        mlir::Value arrivals);
// Frees its memory for other uses.
void InvalidateMbarrier(Builder& b, mlir::Value predicate,
                        mlir::Value mbarrier);
void Arrive(Builder& b, mlir::Value predicate, mlir::Value mbarrier);
// The phase then also waits for copies of `bytes`.
void ArriveExpecting(Builder& b, mlir::Value predicate, mlir::Value mbarrier,
                     int64_t bytes);
// A new mbarrier counts as having ended a phase of parity 1.
void AwaitPhase(Builder& b, mlir::Value mbarrier, mlir::Value parity);

// Appends a parameter for a tensor map, and gives a pointer to it.
mlir::Value AddTensorMap(LLVM::LLVMFuncOp kernel);
void StartBoxCopy(Builder& b, mlir::Value predicate, mlir::Value shared,
                  mlir::Value tensor_map, mlir::ValueRange coordinates,
                  mlir::Value mbarrier);

// Warps with different jobs.

// A barrier, numbered from 1, for some of the block's warps.
void NamedBarrier(Builder& b, int name, int threads);
// Turns each barrier of the whole block within `op` into a named one.
void NameBarriers(mlir::Operation* op, int name, int threads);
void SetRegistersAtLaunch(LLVM::LLVMFuncOp kernel, int count);
// All warps of a group must run these alike.
void LowerRegisters(Builder& b, int count);
void RaiseRegisters(Builder& b, int count);

}  // namespace xla::hopper

#endif  // XLA_CODEGEN_NVIDIA_HOPPER_OPS_H_
