// The rings of one loop that TMA fills.
//
// Each slot has an mbarrier, `full`, that ends a phase when a trip's boxes have
// all landed. One thread starts the copies. If it is among the consumers, their
// barrier tells it that a slot is free. A producer learns that from a second
// mbarrier, `empty`, at which each warp arrives when it has read the slot, so
// the consumers never wait for one another.
//
// The mbarriers last for one run of the loop, whose trips count from 0.
#ifndef XLA_CODEGEN_LOWERING_BOX_COPIES_H_
#define XLA_CODEGEN_LOWERING_BOX_COPIES_H_

#include <cstdint>
#include <vector>

#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

class KernelLowering::BoxCopies {
 public:
  BoxCopies(KernelLowering& kernel, tile::LoopOp loop, int64_t slots,
            std::vector<Ring> rings);

  tile::LoopOp loop() const { return loop_; }

  // For the consumers. A barrier must follow Open.
  void Open();
  void StartInFirstWarp(const SymbolicExpr& trip, const SymbolicExpr& tile);
  void AwaitFull(const SymbolicExpr& trip);
  // Does nothing if the trip is negative.
  void Release(const SymbolicExpr& trip);
  void Close();

  // For the producer.
  void StartWhenEmpty(const SymbolicExpr& trip, const SymbolicExpr& tile);

 private:
  mlir::Value Mbarrier(const SymbolicExpr& number);
  mlir::Value ThreadIsBelow(int64_t limit);
  // Computes, in every thread, the loaded values that the coordinates need.
  void LowerSymbols(const SymbolicExpr& tile);
  void Start(const SymbolicExpr& trip);

  KernelLowering& kernel_;
  mutable tile::LoopOp loop_;
  const int64_t slots_;
  const int64_t mbarrier_count_;  // The `full` ones come first.
  const int64_t mbarriers_;       // Their offset.
  std::vector<Ring> rings_;
  Values tensor_maps_;  // One for each ring.
};

}  // namespace xla

#endif  // XLA_CODEGEN_LOWERING_BOX_COPIES_H_
