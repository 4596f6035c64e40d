// Decisions that a whole block takes alike: which trips of a loop to run, and
// whether a tile needs its mask.
#include <cstdint>
#include <utility>
#include <vector>

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "xla/base/math.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

namespace scf = mlir::scf;
using mlir::Value;

// The points of the present tiles. Its variables are the axes and then the
// symbols.
struct KernelLowering::Box {
  std::vector<SymbolicExpr> Constraints(mlir::IntegerSetAttr condition) const {
    std::vector<SymbolicExpr> constraints;
    if (!condition) return constraints;
    for (mlir::AffineExpr each : condition.getValue().getConstraints()) {
      constraints.push_back(tile::FromAffine(each, axes, symbols));
    }
    return constraints;
  }

  // A bound on `expr` over the box, from above or from below.
  SymbolicExpr Bound(const SymbolicExpr& expr, bool above) const {
    SymbolicExpr bound = expr.constant();
    for (const auto& [atom, coefficient] : expr.terms()) {
      const bool high = above == (coefficient > 0);
      SymbolicExpr factor = high ? atom.range.upper : atom.range.lower;
      if (atom.is_variable()) {
        factor = (high ? highest : lowest)[atom.variable];
      } else if (atom.kind == SymbolicExpr::Atom::Kind::kFloorDiv) {
        factor = FloorDiv(Bound(*atom.dividend, high), atom.divisor);
      }
      bound += factor * coefficient;
    }
    return bound;
  }

  SymbolicIndex axes;
  SymbolicIndex symbols;
  SymbolicIndex lowest;
  SymbolicIndex highest;
  // That no symbol is at a bound, where its clamp may have changed it.
  Predicate is_exact;
};

KernelLowering::Box KernelLowering::PresentBox(mlir::ValueRange symbols) {
  Box box;
  for (int axis = 0; axis < shape_.axis_count(); ++axis) {
    const int64_t last = shape_.size(axis) - 1;
    box.axes.push_back(SymbolicExpr::Variable(
        axis, {0, TileCount(axis) * shape_.size(axis) - 1}));
    box.lowest.push_back(origins_[axis]);
    box.highest.push_back(origins_[axis] + last);
  }
  for (Value symbol : symbols) {
    auto clamp = symbol.getDefiningOp<tile::ClampOp>();
    const Interval range = {clamp.getLower(), clamp.getUpper()};
    const SymbolicExpr value = index_.Variable(RegistersOf(symbol)[0], range);
    box.symbols.push_back(
        SymbolicExpr::Variable(static_cast<int>(box.lowest.size()), range));
    box.lowest.push_back(value);
    box.highest.push_back(value);
    box.is_exact.RequireWithin(value, {range.lower + 1, range.upper - 1});
  }
  return box;
}

void KernelLowering::LowerShortcut(tile::ShortcutOp op) {
  const Box box = PresentBox(op.getSymbols());
  Predicate is_sure = box.is_exact;
  for (const SymbolicExpr& constraint :
       box.Constraints(op.getConditionAttr())) {
    is_sure.RequireNonNegative(box.Bound(constraint, /*above=*/false));
  }
  const Values value = RegistersOf(op.getValue());
  if (is_sure.always()) return Define(op, value);
  auto branch = b_.create<scf::IfOp>(mlir::ValueRange(value).getTypes(),
                                     index_.Emit(is_sure), true);
  Define(op, branch.getResults());
  const mlir::OpBuilder::InsertionGuard guard(b_);
  const IndexBuilder::Scope scope(index_);
  b_.setInsertionPointToStart(branch.thenBlock());
  b_.create<scf::YieldOp>(value);
  b_.setInsertionPointToStart(branch.elseBlock());
  const bool was_reading = may_be_reading_shared_;
  mlir::Block& otherwise = op.getOtherwise().front();
  LowerBlock(otherwise);
  may_be_reading_shared_ |= was_reading;
  b_.create<scf::YieldOp>(Flatten(otherwise.back().getOperands()));
}

void KernelLowering::LowerWindow(tile::WindowOp op) {
  Box box = PresentBox(op.getSymbols());
  for (int axis : op.getAxes()) {
    box.lowest[axis] = 0;
    box.highest[axis] = kernel_.getSizes()[axis] - 1;
  }
  // These count tiles of the slowest axis.
  const int slowest = op.getAxes()[0];
  const int64_t tile = shape_.size(slowest);
  const Value zero = IntConstant(b_, 0, 64);
  const Value tiles = IntConstant(b_, TileCount(slowest), 64);
  Value first = zero;
  Value end = tiles;
  for (const SymbolicExpr& constraint :
       box.Constraints(op.getConditionAttr())) {
    const int64_t slope = constraint.Coefficient(slowest);
    const SymbolicExpr rest =
        box.Bound(constraint - box.axes[slowest] * slope, /*above=*/true);
    if (slope > 0) {
      // The first tile whose last point reaches -rest / slope.
      const SymbolicExpr from = FloorDiv(slope - 1 - rest, slope * tile);
      first = b_.create<LLVM::SMaxOp>(first, index_.Emit(from, 64));
    } else if (slope < 0) {
      const SymbolicExpr to = FloorDiv(rest, -slope * tile) + 1;
      end = b_.create<LLVM::SMinOp>(end, index_.Emit(to, 64));
    }
  }
  first = b_.create<LLVM::SMinOp>(first, tiles);
  end = b_.create<LLVM::SMaxOp>(end, first);
  if (const Value is_exact = index_.Emit(box.is_exact)) {
    first = b_.create<LLVM::SelectOp>(is_exact, first, zero);
    end = b_.create<LLVM::SelectOp>(is_exact, end, tiles);
  }
  const Value trips_each =
      IntConstant(b_, TileCount(op.getAxes().drop_front()));
  for (Value* bound : {&first, &end}) {
    *bound = b_.create<LLVM::MulOp>(CastInteger(b_, *bound, 32), trips_each);
  }
  if (op.getProbe().front().back().getNumOperands() > 0) {
    first = Probe(op, first, end, 1);
    end = Probe(op, end, first, -1);
  }
  Define(op.getFirst(), {first});
  Define(op.getEnd(), {end});
}

Value KernelLowering::Probe(tile::WindowOp op, Value trip, Value stop,
                            int step) {
  const SymbolicIndex old_origins = origins_;
  const int64_t last = TileCount(op.getAxes()) - 1;
  const mlir::Type type = trip.getType();
  auto search = b_.create<scf::WhileOp>(type, trip);
  const mlir::OpBuilder::InsertionGuard guard(b_);
  const IndexBuilder::Scope scope(index_);
  trip = b_.createBlock(&search.getBefore(), {}, type, b_.getLoc())
             ->getArgument(0);
  // At `stop` any tile will do, as the answer is not used.
  Value tried =
      b_.create<LLVM::AddOp>(trip, IntConstant(b_, std::min(step, 0)));
  tried = b_.create<LLVM::UMinOp>(tried, IntConstant(b_, last));
  SelectTile(op.getAxes(), index_.Variable(tried, {0, last}));
  may_be_reading_shared_ = true;
  const Value found = AnyInBlock(YieldsAny(op.getProbe().front()));
  const Value has_more =
      b_.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, trip, stop);
  b_.create<scf::ConditionOp>(
      b_.create<LLVM::SelectOp>(found, IntConstant(b_, 0, 1), has_more), trip);
  trip =
      b_.createBlock(&search.getAfter(), {}, type, b_.getLoc())->getArgument(0);
  b_.create<scf::YieldOp>(
      Value(b_.create<LLVM::AddOp>(trip, IntConstant(b_, step))));
  origins_ = old_origins;
  return search.getResult(0);
}

Value KernelLowering::IsInDoubt(tile::LoopOp op, const Values& totals) {
  mlir::Block& doubt = op.getDoubt().front();
  DefineAll(doubt.getArguments(), totals);
  const llvm::ArrayRef<int32_t> axes = *op.getDoubtAxes();
  if (axes.empty()) return AnyInBlock(YieldsAny(doubt));

  const SymbolicIndex old_origins = origins_;
  const Values bounds = {IntConstant(b_, 0), IntConstant(b_, TileCount(axes)),
                         IntConstant(b_, 1), IntConstant(b_, 0, 1)};
  auto loop = b_.create<scf::ForOp>(bounds[0], bounds[1], bounds[2], bounds[3]);
  {
    const mlir::OpBuilder::InsertionGuard guard(b_);
    const IndexBuilder::Scope scope(index_);
    b_.setInsertionPointToStart(loop.getBody());
    SelectTile(axes, index_.Variable(loop.getInductionVar(),
                                     {0, TileCount(axes) - 1}));
    b_.create<scf::YieldOp>(Value(
        b_.create<LLVM::OrOp>(loop.getRegionIterArg(0), YieldsAny(doubt))));
  }
  origins_ = old_origins;
  return AnyInBlock(loop.getResult(0));
}

Value KernelLowering::YieldsAny(mlir::Block& block) {
  const int64_t old_top = shared_top_;
  LowerBlock(block);
  shared_top_ = old_top;
  Value any = IntConstant(b_, 0, 1);
  for (Value holds : Flatten(block.back().getOperands())) {
    any = b_.create<LLVM::OrOp>(any, holds);
  }
  return any;
}

Value KernelLowering::AnyInBlock(Value holds) {
  const mlir::Type word = b_.getI32Type();
  Value any = b_.create<LLVM::ZExtOp>(word, holds);
  for (int mask = 1; mask < device_.warp_size; mask *= 2) {
    any = b_.create<LLVM::OrOp>(any, target_.ShuffleXor(b_, any, mask));
  }
  const int warps = threads_ / device_.warp_size;
  if (warps > 1) {
    const int64_t old_top = shared_top_;
    const int64_t flags = AllocateShared(int64_t{4} * warps);
    shared_top_ = old_top;
    Predicate is_first_lane;
    is_first_lane.RequireWithin(Mod(thread_, device_.warp_size), {0, 0});
    AwaitSharedReaders();
    If(is_first_lane, [&] {
      const SymbolicExpr own = FloorDiv(thread_, device_.warp_size) * 4 + flags;
      b_.create<LLVM::StoreOp>(any, SharedPointer(index_.Emit(own, 32)), 4);
      return nullptr;
    });
    target_.Barrier(b_);
    const int count = std::min(warps, kVectorBytes / 4);
    for (int64_t warp = 0; warp < warps; warp += count) {
      const Value some = b_.create<LLVM::LoadOp>(
          PackedType(word, count),
          SharedPointer(IntConstant(b_, flags + 4 * warp)), 4 * count);
      for (Value flag : Unpack(b_, some, word, count)) {
        any = b_.create<LLVM::OrOp>(any, flag);
      }
    }
    may_be_reading_shared_ = true;
  }
  return b_.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, any,
                                 IntConstant(b_, 0));
}

}  // namespace xla
