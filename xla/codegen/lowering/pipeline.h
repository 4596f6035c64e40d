// Runs the stages of a loop ahead of its body.
//
// Trip i reads slot i of each ring, and refills the slot that trip i - 1 read.
// One barrier a trip therefore does two jobs: it shows everyone the new slot,
// and it tells them that the old one is free. A stage that goes through
// registers issues its loads before the body and uses them after it.
//
// If warp groups are still multiplying trip i - 1 by then, trip i refills the
// slot before that one. See box_copies.h for the rings that TMA fills.
#ifndef XLA_CODEGEN_LOWERING_PIPELINE_H_
#define XLA_CODEGEN_LOWERING_PIPELINE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "xla/codegen/lowering/box_copies.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

// Trips count from 0 here, which is the loop's tile number `first`. There are
// `count` of them, perhaps none.
class KernelLowering::Pipeline {
 public:
  Pipeline(KernelLowering& kernel, tile::LoopOp loop, SymbolicExpr first,
           SymbolicExpr count);

  void Fill();
  // Also selects the trip's tile.
  void BeforeBody(const SymbolicExpr& trip);
  void AfterBody(const SymbolicExpr& trip);
  // Ends what still runs after the last trip, and gives the finished totals.
  Values Drain(Values totals);

 private:
  SharedTile SlotOf(const Ring& ring, const SymbolicExpr& trip) const;
  // The tile of a trip that exists.
  SymbolicExpr TileOf(const SymbolicExpr& trip);
  // The tile of any trip, or if it is past the end, the last one.
  SymbolicExpr NearestTile(const SymbolicExpr& trip);
  // Lowers, at `tile`, the operations that `filter` picks in each producer of
  // one kind, and then gives `finish` what the producer yields.
  void Produce(
      bool is_async, const SymbolicExpr& tile,
      llvm::function_ref<bool(mlir::Operation&, mlir::Value yielded)> filter,
      llvm::function_ref<void(const Ring&, mlir::Value yielded)> finish);
  void StartCopies(const SymbolicExpr& trip);
  void StartLoads(const SymbolicExpr& trip);
  void FinishLoads(const SymbolicExpr& trip);

  KernelLowering& kernel_;
  tile::LoopOp loop_;
  const SymbolicExpr first_;
  const SymbolicExpr count_;
  const int64_t tiles_;
  llvm::SmallVector<tile::DotOp> overlapping_;
  const int lag_;  // The trips whose products may still run: 0 or 1.
  const int64_t ahead_;
  const int64_t slots_;
  std::vector<Ring> rings_;
  const SharedMemoryOps* copies_ = nullptr;  // Null if no stage needs them.
  std::optional<BoxCopies> boxes_;
  bool needs_fence_ = false;  // Threads write what warp groups read.
  SymbolicExpr loading_;      // The tile whose loads are in flight.
};

}  // namespace xla

#endif  // XLA_CODEGEN_LOWERING_PIPELINE_H_
