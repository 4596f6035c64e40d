// Atomic updates of device memory. Atomics on one address wait for each other,
// so the updates that meet within a warp are combined first.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

namespace arith = mlir::arith;
using mlir::Type;
using mlir::Value;
using tile::LayoutOf;

namespace {

// The address of an update that is masked, or is part of another by now.
constexpr int64_t kNowhere = -1;

// The hardware's operation that does what `combiner` does, if there is one.
std::optional<LLVM::AtomicBinOp> MatchAtomic(mlir::Block& combiner) {
  using Match = std::optional<LLVM::AtomicBinOp>;
  using enum LLVM::AtomicBinOp;
  const Value result = combiner.back().getOperand(0);
  if (result == combiner.getArgument(1)) return xchg;
  mlir::Operation* op = result.getDefiningOp();
  if (!op || op->getNumOperands() != 2 ||
      !std::is_permutation(combiner.args_begin(), combiner.args_end(),
                           op->operand_begin())) {
    return std::nullopt;
  }
  return llvm::TypeSwitch<mlir::Operation*, Match>(op)
      .Case([](arith::AddFOp) { return fadd; })
      .Case([](arith::AddIOp) { return add; })
      .Case([](arith::AndIOp) { return _and; })
      .Case([](arith::OrIOp) { return _or; })
      .Case([](arith::XOrIOp) { return _xor; })
      .Case([](arith::MaxSIOp) { return max; })
      .Case([](arith::MinSIOp) { return min; })
      .Case([](arith::MaxUIOp) { return umax; })
      .Case([](arith::MinUIOp) { return umin; })
      .Default([](mlir::Operation*) { return std::nullopt; });
}

// The bits of the points that only loaded values keep apart.
TilePoint BitsThatMayMeet(tile::StoreOp op, const TileShape& shape) {
  if (!op.getIsAssociative()) return 0;
  TilePoint bits = 0;
  for (const Value symbol : op.getSymbols()) bits |= LayoutOf(symbol).bits();
  for (int axis = 0; axis < shape.axis_count(); ++axis) {
    if (op.getAddress().isFunctionOfDim(axis)) bits &= ~shape.Bits(axis);
  }
  return bits;
}

}  // namespace

void KernelLowering::LowerAtomicStore(tile::StoreOp op) {
  const TileLayout layout = LayoutOf(op.getValue());
  const TilePoint may_meet = BitsThatMayMeet(op, shape_);
  const auto point_of = [&](int number) {
    return PointOf(layout, Apply(layout.registers, number), op.getSymbols());
  };
  Values values = RegistersOf(op.getValue());
  SymbolicIndex addresses;
  std::vector<Predicate> conditions;
  for (int i = 0; i < layout.register_count(); ++i) {
    const Point point = point_of(i);
    addresses.push_back(point.Evaluate(op.getAddress()));
    conditions.push_back(point.Evaluate(op.getConditionAttr()));
    conditions.back().Require(IsOwner(layout));
  }
  if ((may_meet & ~BitsOf(layout.warps)) != 0) {
    int64_t last = 0;
    for (const SymbolicExpr& address : addresses) {
      last = std::max(last, address.range().upper);
    }
    const unsigned bits = last > std::numeric_limits<int32_t>::max() ? 64 : 32;
    Values places;
    for (const auto& [address, condition] : llvm::zip(addresses, conditions)) {
      places.push_back(index_.Emit(address, bits));
      if (const Value is_due = index_.Emit(condition)) {
        places.back() = b_.create<LLVM::SelectOp>(
            is_due, places.back(), IntConstant(b_, kNowhere, bits));
      }
    }
    MergeUpdates(op.getCombiner(), layout, may_meet, places, values);
    for (int i = 0; i < layout.register_count(); ++i) {
      addresses[i] = index_.Variable(places[i], {kNowhere, last});
      conditions[i] = {};
      conditions[i].RequireNonNegative(addresses[i]);
    }
  }
  for (int i = 0; i < layout.register_count(); ++i) {
    const Value pointer =
        GlobalAddress(op.getBuffer(), values[i].getType(), addresses[i]);
    If(conditions[i], [&] {
      UpdateAtomically(op.getCombiner(), pointer, values[i]);
      return nullptr;
    });
  }
}

// For each bit in turn, an update takes over its partner's if both go to one
// place. That leaves one atomic for a warp's equal indices, and few for a run.
void KernelLowering::MergeUpdates(mlir::Region& combiner,
                                  const TileLayout& layout, TilePoint may_meet,
                                  Values& places, Values& values) {
  const Value nowhere =
      IntConstant(b_, kNowhere, places[0].getType().getIntOrFloatBitWidth());
  const auto take_over = [&](int i, Value place, Value value) -> Value {
    const Value meet =
        b_.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::eq, places[i], place);
    values[i] = b_.create<arith::SelectOp>(
        meet, Inline(combiner, {values[i], value})[0], values[i]);
    return meet;
  };
  int merged = 0;  // Bits of the register's number.
  for (size_t bit = 0; bit < layout.registers.size(); ++bit) {
    if ((layout.registers[bit] & may_meet) == 0) continue;
    merged |= 1 << bit;
    for (int i = 0; i < layout.register_count(); ++i) {
      if ((i & merged) != 0) continue;
      const int partner = i | 1 << bit;
      places[partner] = b_.create<LLVM::SelectOp>(
          take_over(i, places[partner], values[partner]), nowhere,
          places[partner]);
    }
  }
  for (size_t bit = 0; bit < layout.lanes.size(); ++bit) {
    if ((layout.lanes[bit] & may_meet) == 0) continue;
    const Value yields = ThreadHas(layout, layout.lanes[bit]);
    for (int i = 0; i < layout.register_count(); ++i) {
      const Value place = Shuffle(places[i], 1 << bit);
      const Value meet = take_over(i, place, Shuffle(values[i], 1 << bit));
      places[i] = b_.create<LLVM::SelectOp>(
          b_.create<LLVM::AndOp>(meet, yields), nowhere, places[i]);
    }
  }
}

void KernelLowering::UpdateAtomically(mlir::Region& combiner, Value pointer,
                                      Value value) {
  constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;
  const Type element = value.getType();
  const unsigned bits = ByteWidth(element) * 8;
  auto as = [&](Type type, Value v) {
    return b_.createOrFold<LLVM::BitcastOp>(type, v);
  };
  const auto operation = MatchAtomic(combiner.front());
  if (operation == LLVM::AtomicBinOp::xchg) {
    b_.create<LLVM::StoreOp>(as(b_.getIntegerType(bits), value), pointer,
                             ByteWidth(element), /*isVolatile=*/false,
                             /*isNonTemporal=*/false,
                             /*isInvariantGroup=*/false, kRelaxed,
                             target_.device_scope());
    return;
  }
  // Before sm_90, LLVM makes a loop of the sum of bf16.
  const bool adds_halves = operation == LLVM::AtomicBinOp::fadd && bits == 16 &&
                           device_.vendor == Vendor::kNvidia;
  if (operation && (bits >= 32 || adds_halves)) {
    b_.create<LLVM::AtomicRMWOp>(*operation, pointer, value, kRelaxed,
                                 target_.device_scope());
    return;
  }

  // Memory swaps whole words, of which a narrow element is a field.
  const unsigned word_bits = std::max(bits, 32U);
  const Type word = b_.getIntegerType(word_bits);
  Value shift = IntConstant(b_, 0, word_bits);
  if (bits < 32) {
    const Value address = b_.create<LLVM::PtrToIntOp>(word, pointer);
    const Value byte = b_.create<LLVM::AndOp>(address, IntConstant(b_, 3));
    shift = b_.create<LLVM::ShlOp>(byte, IntConstant(b_, 3));
    const Value back = b_.create<LLVM::SubOp>(IntConstant(b_, 0), byte);
    pointer = b_.create<LLVM::GEPOp>(pointer.getType(), b_.getI8Type(), pointer,
                                     mlir::ValueRange(back));
  }
  // A swap that fails tells what the word is. An update that changes nothing,
  // as most do of a maximum, needs none.
  auto seen = b_.create<LLVM::LoadOp>(word, pointer, word_bits / 8);
  seen.setOrdering(kRelaxed);
  seen.setSyncscope(target_.device_scope());
  const mlir::OpBuilder::InsertionGuard guard(b_);
  auto loop = b_.create<mlir::scf::WhileOp>(word, seen.getResult());
  const Value guess =
      b_.createBlock(&loop.getBefore(), {}, word, b_.getLoc())->getArgument(0);
  const Value old =
      CastInteger(b_, b_.create<LLVM::LShrOp>(guess, shift), bits);
  const Value combined = Inline(combiner, {as(element, old), value})[0];
  Value change = b_.create<LLVM::XOrOp>(old, as(old.getType(), combined));
  if (bits < 32) change = b_.create<LLVM::ZExtOp>(word, change);
  const Value updated =
      b_.create<LLVM::XOrOp>(guess, b_.create<LLVM::ShlOp>(change, shift));
  auto attempt = b_.create<mlir::scf::IfOp>(
      word, b_.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, updated, guess),
      /*withElseRegion=*/true);
  b_.setInsertionPointToStart(attempt.thenBlock());
  const Value swap = b_.create<LLVM::AtomicCmpXchgOp>(
      pointer, guess, updated, kRelaxed, kRelaxed, target_.device_scope());
  b_.create<mlir::scf::YieldOp>(
      b_.create<LLVM::ExtractValueOp>(swap, 0).getResult());
  b_.setInsertionPointToStart(attempt.elseBlock());
  b_.create<mlir::scf::YieldOp>(guess);
  b_.setInsertionPointAfter(attempt);
  const Value found = attempt.getResult(0);
  b_.create<mlir::scf::ConditionOp>(
      b_.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, found, guess), found);
  b_.create<mlir::scf::YieldOp>(
      b_.createBlock(&loop.getAfter(), {}, word, b_.getLoc())->getArguments());
}

}  // namespace xla
