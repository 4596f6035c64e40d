// Loops over tiles.
#include <cstdint>

#include "llvm/Support/SaveAndRestore.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "xla/codegen/lowering/kernel_lowering.h"
#include "xla/codegen/lowering/pipeline.h"

namespace xla {

using mlir::Value;

Values KernelLowering::Flatten(mlir::ValueRange tiles) const {
  Values scalars;
  for (Value tile : tiles) scalars.append(RegistersOf(tile));
  return scalars;
}

void KernelLowering::DefineAll(mlir::ValueRange tiles,
                               mlir::ValueRange scalars) {
  for (Value tile : tiles) {
    const int count = tile::LayoutOf(tile).register_count();
    Define(tile, scalars.take_front(count));
    scalars = scalars.drop_front(count);
  }
}

Values KernelLowering::RunTrips(tile::LoopOp op, const SymbolicExpr& first,
                                const SymbolicExpr& count) {
  const SymbolicIndex old_origins = origins_;
  const int64_t old_top = shared_top_;
  Pipeline pipeline(*this, op, first, count);
  pipeline.Fill();
  HoistLoads(op);
  const Values bounds = {IntConstant(b_, 0), index_.Emit(count, 32),
                         IntConstant(b_, 1)};
  auto loop = b_.create<mlir::scf::ForOp>(bounds[0], bounds[1], bounds[2],
                                          Flatten(op.getInitial()));
  {
    const IndexBuilder::Scope scope(index_);
    b_.setInsertionPointToStart(loop.getBody());
    // The trip before may have ended with a read.
    may_be_reading_shared_ = true;
    const SymbolicExpr trip = index_.Variable(loop.getInductionVar(),
                                              {0, TileCount(op.getAxes()) - 1});
    mlir::Block& body = op.getBody().front();
    DefineAll(body.getArguments(), loop.getRegionIterArgs());
    pipeline.BeforeBody(trip);
    LowerBlock(body);
    pipeline.AfterBody(trip);
    const Values next = Flatten(body.back().getOperands());
    if (!next.empty()) b_.create<mlir::scf::YieldOp>(next);
  }
  b_.setInsertionPointAfter(loop);
  const Values totals = pipeline.Drain(loop.getResults());
  // The rings' memory is free now, and may have been written for no trip.
  may_be_reading_shared_ = true;
  origins_ = old_origins;
  shared_top_ = old_top;
  return totals;
}

void KernelLowering::LowerLoop(tile::LoopOp op) {
  const llvm::SaveAndRestore reversal(
      reversed_axis_, op.getIsReversed() ? op.getAxes()[0] : -1);
  if (op.getGovernor() >= 0) return LowerGovernedLoop(op);
  if (op.getUnroll() > 1) return LowerUnrolledLoop(op);
  const int64_t trips = TileCount(op.getAxes());
  if (op.getWindow().empty()) {
    return DefineAll(op.getTotals(), RunTrips(op, 0, trips));
  }
  auto run = [&](Value first, Value end) {
    return RunTrips(
        op, index_.Variable(first, {0, trips}),
        index_.Variable(b_.create<LLVM::SubOp>(end, first), {0, trips}));
  };
  const Values window = Flatten(op.getWindow());
  if (op.getDoubt().empty()) {
    return DefineAll(op.getTotals(), run(window[0], window[1]));
  }

  // A loop round the loop, so that its code is there only once.
  const Values all = {IntConstant(b_, 0), IntConstant(b_, trips)};
  const Values initial = Flatten(op.getInitial());
  const auto types = llvm::to_vector(mlir::ValueRange(initial).getTypes());
  auto passes = b_.create<mlir::scf::WhileOp>(types, window);
  DefineAll(op.getTotals(), passes.getResults());
  const mlir::OpBuilder::InsertionGuard guard(b_);
  const IndexBuilder::Scope scope(index_);
  const mlir::ValueRange bounds =
      b_.createBlock(&passes.getBefore(), {}, mlir::ValueRange(all).getTypes(),
                     {b_.getLoc(), b_.getLoc()})
          ->getArguments();
  may_be_reading_shared_ = true;
  const Values totals = run(bounds[0], bounds[1]);
  const Value has_skipped = b_.create<LLVM::ICmpOp>(
      LLVM::ICmpPredicate::ne, b_.create<LLVM::SubOp>(bounds[1], bounds[0]),
      all[1]);
  b_.create<mlir::scf::ConditionOp>(
      b_.create<LLVM::AndOp>(has_skipped, IsInDoubt(op, totals)), totals);
  b_.createBlock(&passes.getAfter(), {}, types,
                 llvm::SmallVector<mlir::Location>(types.size(), b_.getLoc()));
  b_.create<mlir::scf::YieldOp>(all);
}

}  // namespace xla
