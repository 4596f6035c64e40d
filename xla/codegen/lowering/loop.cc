// Loops, and the pipeline that runs their stages ahead.
#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

using mlir::Value;

// Trip i reads slot i of each ring, and refills the slot that trip i - 1 read.
// One barrier a trip therefore does two jobs: it shows everyone the new slot,
// and it tells them that the old one is free. A stage that goes through
// registers issues its loads before the body and uses them after it.
class KernelLowering::Pipeline {
 public:
  Pipeline(KernelLowering& kernel, tile::LoopOp loop)
      : kernel_(kernel),
        loop_(loop),
        trips_(kernel.TileCount(loop.getAxes())),
        ahead_(std::min<int64_t>(loop.getStages() - 1, trips_)),
        slots_(std::min<int64_t>(loop.getStages(), trips_)) {
    for (tile::StageOp stage : loop.getOps<tile::StageOp>()) {
      const SharedLayout layout = tile::SharedLayoutOf(stage);
      const mlir::Type element = stage.getType().getElementType();
      const int64_t bytes = layout.element_count() * ByteWidth(element);
      rings_.push_back(
          {stage,
           {layout, element, kernel.AllocateShared(slots_ * bytes)},
           bytes});
      if (stage.getIsAsync()) copies_ = kernel.target_.shared_memory_ops();
    }
  }

  void Fill() {
    if (rings_.empty()) return;
    kernel_.AwaitSharedReaders();
    for (int64_t trip = 0; trip < ahead_; ++trip) {
      StartCopies(trip);
      if (copies_) copies_->CommitCopies(kernel_.b_);
      StartLoads(trip);
      FinishLoads(trip, trip);
    }
  }

  void BeforeBody(const SymbolicExpr& trip) {
    if (rings_.empty()) return;
    Builder& b = kernel_.b_;
    if (copies_) copies_->WaitForCopies(b, static_cast<int>(ahead_) - 1);
    kernel_.target_.Barrier(b);
    if (copies_) {
      Predicate exists;
      exists.RequireNonNegative(trips_ - 1 - ahead_ - trip);
      kernel_.If(exists, [&] {
        StartCopies(trip + ahead_);
        return nullptr;
      });
      copies_->CommitCopies(b);
    }
    if (trips_ > ahead_) {
      // To load the last tile again is cheaper than a branch round the body.
      const Value next = kernel_.index_.Emit(trip + ahead_, 32);
      loading_ = kernel_.index_.Variable(
          b.create<LLVM::SMinOp>(next, IntConstant(b, trips_ - 1)),
          {0, trips_ - 1});
      StartLoads(loading_);
      kernel_.target_.PinLoads(b);
    }
    for (const Ring& ring : rings_) {
      kernel_.staged_[ring.stage->getResult(0)] = SlotOf(ring, trip);
    }
  }

  void AfterBody(const SymbolicExpr& trip) {
    if (trips_ > ahead_) FinishLoads(loading_, trip + ahead_);
  }

 private:
  struct Ring {
    tile::StageOp stage;
    SharedTile first;
    int64_t slot_bytes;
  };

  SharedTile SlotOf(const Ring& ring, const SymbolicExpr& trip) const {
    SharedTile slot = ring.first;
    slot.offset += Mod(trip, slots_) * ring.slot_bytes;
    return slot;
  }

  static bool IsEarlyLoad(mlir::Operation& op) {
    auto load = llvm::dyn_cast<tile::LoadOp>(op);
    return load && llvm::none_of(load.getSymbols(), [&](Value symbol) {
             return symbol.getParentBlock() == op.getBlock();
           });
  }

  // Lowers, for `trip`, the operations that `filter` picks in each producer of
  // one kind, and then gives `finish` what the producer yields.
  void Produce(bool is_async, const SymbolicExpr& trip,
               llvm::function_ref<bool(mlir::Operation&, Value yielded)> filter,
               llvm::function_ref<void(const Ring&, Value yielded)> finish) {
    for (Ring& ring : rings_) {
      if (ring.stage.getIsAsync() != is_async) continue;
      kernel_.SelectTile(loop_.getAxes(), trip);
      mlir::Block& producer = ring.stage.getProducer().front();
      const Value yielded = producer.back().getOperand(0);
      for (mlir::Operation& op : producer.without_terminator()) {
        if (filter(op, yielded)) kernel_.Lower(op);
      }
      finish(ring, yielded);
    }
  }

  void StartCopies(const SymbolicExpr& trip) {
    Produce(
        /*is_async=*/true, trip,
        [](mlir::Operation& op, Value load) {
          return &op != load.getDefiningOp();
        },
        [&](const Ring& ring, Value load) {
          kernel_.StartCopy(load.getDefiningOp<tile::LoadOp>(),
                            SlotOf(ring, trip));
        });
  }

  void StartLoads(const SymbolicExpr& trip) {
    Produce(
        /*is_async=*/false, trip,
        [](mlir::Operation& op, Value) { return IsEarlyLoad(op); },
        [](const Ring&, Value) {});
  }

  void FinishLoads(const SymbolicExpr& trip, const SymbolicExpr& slot) {
    Produce(
        /*is_async=*/false, trip,
        [](mlir::Operation& op, Value) { return !IsEarlyLoad(op); },
        [&](const Ring& ring, Value tile) {
          kernel_.WriteShared(SlotOf(ring, slot), tile::LayoutOf(tile),
                              kernel_.RegistersOf(tile));
        });
  }

  KernelLowering& kernel_;
  tile::LoopOp loop_;
  const int64_t trips_;
  const int64_t ahead_;
  const int64_t slots_;
  std::vector<Ring> rings_;
  const SharedMemoryOps* copies_ = nullptr;  // Null if no stage is a copy.
  SymbolicExpr loading_;  // The trip whose loads are in flight.
};

void KernelLowering::LowerLoop(tile::LoopOp op) {
  const SymbolicIndex old_origins = origins_;
  const int64_t old_top = shared_top_;
  const int64_t trips = TileCount(op.getAxes());
  mlir::Block& body = op.getBody().front();

  auto flatten = [&](mlir::ValueRange tiles) {
    Values scalars;
    for (Value tile : tiles) scalars.append(RegistersOf(tile));
    return scalars;
  };
  auto define = [&](mlir::ValueRange tiles, mlir::ValueRange scalars) {
    for (Value tile : tiles) {
      const int count = tile::LayoutOf(tile).register_count();
      Define(tile, scalars.take_front(count));
      scalars = scalars.drop_front(count);
    }
  };
  Pipeline pipeline(*this, op);
  auto run_trip = [&](const SymbolicExpr& trip, mlir::ValueRange carried) {
    define(body.getArguments(), carried);
    pipeline.BeforeBody(trip);
    SelectTile(op.getAxes(), trip);
    LowerBlock(body);
    pipeline.AfterBody(trip);
    return flatten(body.back().getOperands());
  };

  pipeline.Fill();
  const Values initial = flatten(op.getInitial());
  if (trips == 1) {
    define(op.getTotals(), run_trip(0, initial));
  } else {
    const Values bounds = {IntConstant(b_, 0), IntConstant(b_, trips),
                           IntConstant(b_, 1)};
    auto loop =
        b_.create<mlir::scf::ForOp>(bounds[0], bounds[1], bounds[2], initial);
    const mlir::OpBuilder::InsertionGuard guard(b_);
    const IndexBuilder::Scope scope(index_);
    b_.setInsertionPointToStart(loop.getBody());
    // The trip before may have ended with a read.
    may_be_reading_shared_ = true;
    const Values next =
        run_trip(index_.Variable(loop.getInductionVar(), {0, trips - 1}),
                 loop.getRegionIterArgs());
    if (!next.empty()) b_.create<mlir::scf::YieldOp>(next);
    define(op.getTotals(), loop.getResults());
  }
  origins_ = old_origins;
  shared_top_ = old_top;
}

}  // namespace xla
