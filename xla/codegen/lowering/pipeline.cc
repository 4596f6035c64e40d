#include "xla/codegen/lowering/pipeline.h"

#include <algorithm>
#include <cstdint>
#include <utility>

namespace xla {

using mlir::Value;

namespace {

bool IsEarlyLoad(mlir::Operation& op) {
  auto load = llvm::dyn_cast<tile::LoadOp>(op);
  return load && llvm::none_of(load.getSymbols(), [&](Value symbol) {
           return symbol.getParentBlock() == op.getBlock();
         });
}

}  // namespace

KernelLowering::Pipeline::Pipeline(KernelLowering& kernel, tile::LoopOp loop,
                                   SymbolicExpr first, SymbolicExpr count)
    : kernel_(kernel),
      loop_(loop),
      first_(std::move(first)),
      count_(std::move(count)),
      tiles_(kernel.TileCount(loop.getAxes())),
      ahead_(std::min<int64_t>(loop.getStages() - 1, tiles_)),
      slots_(std::min<int64_t>(loop.getStages(), tiles_)) {
  for (tile::StageOp stage : loop.getBody().getOps<tile::StageOp>()) {
    if (!stage.getRunsAhead()) continue;
    const SharedLayout layout = tile::SharedLayoutOf(stage);
    const mlir::Type element = stage.getType().getElementType();
    const int64_t bytes = layout.element_count() * ByteWidth(element);
    rings_.push_back({stage,
                      {layout, element, kernel.AllocateShared(slots_ * bytes)},
                      bytes});
    if (stage.getIsAsync()) copies_ = kernel.target_.shared_memory_ops();
  }
}

void KernelLowering::Pipeline::Fill() {
  if (!rings_.empty()) {
    kernel_.AwaitSharedReaders();
    for (int64_t trip = 0; trip < ahead_; ++trip) {
      StartCopies(trip);
      StartLoads(trip);
      FinishLoads(trip);
    }
  }
  if (kernel_.unpublished_ == Unpublished::kCopies && copies_) {
    // The first trips' copies are newer, and may stay in flight.
    copies_->WaitForCopies(kernel_.b_, static_cast<int>(ahead_));
    kernel_.unpublished_ = Unpublished::kWrites;
  }
  kernel_.PublishStages();
}

void KernelLowering::Pipeline::BeforeBody(const SymbolicExpr& trip) {
  if (!rings_.empty()) {
    Builder& b = kernel_.b_;
    if (copies_) copies_->WaitForCopies(b, static_cast<int>(ahead_) - 1);
    kernel_.target_.Barrier(b);
    kernel_.may_be_reading_shared_ = false;
    StartCopies(trip + ahead_);
    if (tiles_ > ahead_) {
      StartLoads(trip + ahead_);
      kernel_.target_.PinLoads(b);
    }
    for (const Ring& ring : rings_) {
      kernel_.staged_[ring.stage->getResult(0)] = SlotOf(ring, trip);
    }
  }
  kernel_.SelectTile(loop_.getAxes(), TileOf(trip));
}

void KernelLowering::Pipeline::AfterBody(const SymbolicExpr& trip) {
  if (tiles_ > ahead_) FinishLoads(trip + ahead_);
}

KernelLowering::SharedTile KernelLowering::Pipeline::SlotOf(
    const Ring& ring, const SymbolicExpr& trip) const {
  SharedTile slot = ring.first;
  slot.offset += Mod(trip, slots_) * ring.slot_bytes;
  return slot;
}

SymbolicExpr KernelLowering::Pipeline::TileOf(const SymbolicExpr& trip) {
  if (first_ == 0) return trip;
  return kernel_.index_.Variable(kernel_.index_.Emit(first_ + trip, 32),
                                 {0, tiles_ - 1});
}

SymbolicExpr KernelLowering::Pipeline::NearestTile(const SymbolicExpr& trip) {
  SymbolicExpr tile = first_ + trip;
  if (tile.range().upper < tiles_) return tile;
  Builder& b = kernel_.b_;
  const Value number = kernel_.index_.Emit(tile, 32);
  return kernel_.index_.Variable(
      b.create<LLVM::SMinOp>(number, IntConstant(b, tiles_ - 1)),
      {0, tiles_ - 1});
}

void KernelLowering::Pipeline::Produce(
    bool is_async, const SymbolicExpr& tile,
    llvm::function_ref<bool(mlir::Operation&, Value)> filter,
    llvm::function_ref<void(const Ring&, Value)> finish) {
  for (Ring& ring : rings_) {
    if (ring.stage.getIsAsync() != is_async) continue;
    kernel_.SelectTile(loop_.getAxes(), tile);
    mlir::Block& producer = ring.stage.getProducer().front();
    const Value yielded = producer.back().getOperand(0);
    for (mlir::Operation& op : producer.without_terminator()) {
      if (filter(op, yielded)) kernel_.Lower(op);
    }
    finish(ring, yielded);
  }
}

void KernelLowering::Pipeline::StartCopies(const SymbolicExpr& trip) {
  if (!copies_) return;
  Predicate exists;
  exists.RequireNonNegative(count_ - 1 - trip);
  kernel_.If(exists, [&] {
    Produce(
        /*is_async=*/true, TileOf(trip),
        [](mlir::Operation& op, Value load) {
          return &op != load.getDefiningOp();
        },
        [&](const Ring& ring, Value load) {
          kernel_.StartCopy(load.getDefiningOp<tile::LoadOp>(),
                            SlotOf(ring, trip));
        });
    return nullptr;
  });
  copies_->CommitCopies(kernel_.b_);
}

// To load a tile in vain is cheaper than a branch round the body.
void KernelLowering::Pipeline::StartLoads(const SymbolicExpr& trip) {
  loading_ = NearestTile(trip);
  Produce(
      /*is_async=*/false, loading_,
      [](mlir::Operation& op, Value) { return IsEarlyLoad(op); },
      [](const Ring&, Value) {});
}

void KernelLowering::Pipeline::FinishLoads(const SymbolicExpr& trip) {
  Produce(
      /*is_async=*/false, loading_,
      [](mlir::Operation& op, Value) { return !IsEarlyLoad(op); },
      [&](const Ring& ring, Value tile) {
        kernel_.WriteShared(SlotOf(ring, trip), tile::LayoutOf(tile),
                            kernel_.RegistersOf(tile));
      });
}

// Its memory stays taken until the end of the loop or the kernel around it.
void KernelLowering::LowerStage(tile::StageOp op) {
  mlir::Block& producer = op.getProducer().front();
  const Value yielded = producer.back().getOperand(0);
  for (mlir::Operation& step : producer.without_terminator()) {
    if (!op.getIsAsync() || &step != yielded.getDefiningOp()) Lower(step);
  }
  const SharedLayout layout = tile::SharedLayoutOf(op);
  const mlir::Type element = op.getType().getElementType();
  const SharedTile to = {
      layout, element,
      AllocateShared(layout.element_count() * ByteWidth(element))};
  staged_[op] = to;
  AwaitSharedReaders();
  if (op.getIsAsync()) {
    StartCopy(yielded.getDefiningOp<tile::LoadOp>(), to);
    target_.shared_memory_ops()->CommitCopies(b_);
  } else {
    WriteShared(to, tile::LayoutOf(yielded), RegistersOf(yielded));
  }
  unpublished_ = std::max(unpublished_, op.getIsAsync() ? Unpublished::kCopies
                                                        : Unpublished::kWrites);
}

void KernelLowering::PublishStages() {
  if (unpublished_ == Unpublished::kCopies) {
    target_.shared_memory_ops()->WaitForCopies(b_, 0);
  }
  if (unpublished_ != Unpublished::kNothing) target_.Barrier(b_);
  unpublished_ = Unpublished::kNothing;
}

}  // namespace xla
