// A bitonic sort in shared memory.
//
// Level s merges sorted runs of 2^s. Its first step compares each element with
// its mirror image in the merged run, and the rest halve the distance. Every
// step then puts the lesser element first, so what lies past the end of the
// axis counts as infinite simply by never moving.
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "mlir/Dialect/SCF/IR/SCF.h"
#include "xla/base/math.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

using mlir::Value;

void KernelLowering::LowerSort(tile::SortOp op) {
  const TileLayout layout = tile::LayoutOf(op.getResult(0));
  const int axis = static_cast<int>(op.getAxis());
  const TilePoint along = shape_.Bits(axis);
  std::vector<Values> operands;
  for (Value value : op.getValues()) operands.push_back(RegistersOf(value));
  if (op.getIsStable()) {
    Values& positions = operands.emplace_back();
    for (int i = 0; i < layout.register_count(); ++i) {
      positions.push_back(index_.Emit(
          PointOf(layout, Apply(layout.registers, i), {}).axes[axis], 32));
    }
  }

  // Rows lie side by side if lanes run across them, and else end to end.
  const TilePoint others = layout.bits() & ~along;
  const TilePoint below = (layout.lanes[0] & others) != 0 ? others : 0;
  SharedLayout order;
  for (TilePoint bits : {below, along, others & ~below}) {
    for (; bits != 0; bits &= bits - 1) {
      order.offsets.push_back(uint64_t{1} << order.bits.size());
      order.bits.push_back(bits & -bits);
    }
  }
  const int64_t old_top = shared_top_;
  AwaitSharedReaders();
  std::vector<SharedTile> arrays;
  for (const Values& registers : operands) {
    const mlir::Type element = registers[0].getType();
    arrays.push_back(
        {order, element,
         AllocateShared(order.element_count() * ByteWidth(element))});
    WriteShared(arrays.back(), layout, registers);
  }
  target_.Barrier(b_);

  const int64_t pairs = order.element_count() / 2;
  const int64_t unit = int64_t{1} << std::popcount(below);
  auto step = [&](Value distance, Value mirror) {
    const Value under = b_.create<LLVM::SubOp>(distance, IntConstant(b_, 1));
    For(IntConstant(b_, CeilDiv(pairs, threads_)), [&](Value round) {
      const SymbolicExpr pair =
          index_.Variable(round, {0, CeilDiv(pairs, threads_) - 1}) * threads_ +
          thread_;
      // The pair's number, with a zero put in at the bit of the distance.
      const Value number = index_.Emit(pair, 32);
      const Value twice = b_.create<LLVM::AddOp>(number, number);
      const Value first =
          b_.create<LLVM::SubOp>(twice, b_.create<LLVM::AndOp>(number, under));
      const Value second = b_.create<LLVM::XOrOp>(first, mirror);
      const SymbolicExpr place =
          index_.Variable(second, {0, 2 * RoundUp(pairs, threads_) - 1});
      Predicate exists;
      exists.RequireNonNegative(pairs - 1 - pair);
      exists.RequireNonNegative(kernel_.getSizes()[axis] - 1 -
                                Mod(FloorDiv(place, unit), shape_.size(axis)));
      If(exists, [&] {
        CompareAndSwap(op, arrays, first, second);
        return nullptr;
      });
    });
    target_.Barrier(b_);
  };
  For(IntConstant(b_, shape_.BitCount(axis)), [&](Value level) {
    const Value half = b_.create<LLVM::ShlOp>(IntConstant(b_, unit), level);
    const Value run = b_.create<LLVM::AddOp>(half, half);
    const Value mirror = b_.create<LLVM::SubOp>(run, IntConstant(b_, unit));
    For(b_.create<LLVM::AddOp>(level, IntConstant(b_, 1)), [&](Value halvings) {
      const Value distance = b_.create<LLVM::LShrOp>(half, halvings);
      const Value is_first =
          b_.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::eq, distance, half);
      step(distance, b_.create<LLVM::SelectOp>(is_first, mirror, distance));
    });
  });

  for (auto [result, array] : llvm::zip(op.getSorted(), arrays)) {
    Define(result, ReadShared(array, layout));
  }
  shared_top_ = old_top;
}

void KernelLowering::CompareAndSwap(tile::SortOp op,
                                    llvm::ArrayRef<SharedTile> arrays,
                                    Value first, Value second) {
  Values pointers, packed, pairs, swapped;
  for (const SharedTile& array : arrays) {
    const int bytes = ByteWidth(array.element);
    for (Value place : {first, second}) {
      const Value offset =
          b_.create<LLVM::MulOp>(place, IntConstant(b_, bytes));
      pointers.push_back(
          SharedPointer({offset, index_.Emit(array.offset, 32)}));
      packed.push_back(b_.create<LLVM::LoadOp>(PackedType(array.element, 1),
                                               pointers.back(), bytes));
      pairs.push_back(Unpack(b_, packed.back(), array.element, 1)[0]);
    }
    swapped.append({pairs.back(), pairs[pairs.size() - 2]});
  }
  auto goes_before = [&](mlir::ValueRange elements) {
    return Inline(op.getComparator(),
                  elements.take_front(2 * op.getNumResults()))[0];
  };
  Value must_swap = goes_before(swapped);
  if (op.getIsStable()) {
    // If the second started out earlier, it needs only a tie.
    const Value is_tie_or_less =
        b_.create<LLVM::XOrOp>(goes_before(pairs), IntConstant(b_, 1, 1));
    const Value was_earlier = b_.create<LLVM::ICmpOp>(
        LLVM::ICmpPredicate::slt, pairs.back(), swapped.back());
    must_swap = b_.create<LLVM::OrOp>(
        must_swap, b_.create<LLVM::AndOp>(is_tie_or_less, was_earlier));
  }
  auto branch = b_.create<mlir::scf::IfOp>(must_swap, false);
  const mlir::OpBuilder::InsertionGuard guard(b_);
  b_.setInsertionPointToStart(branch.thenBlock());
  for (size_t i = 0; i < pointers.size(); ++i) {
    b_.create<LLVM::StoreOp>(packed[i ^ 1], pointers[i],
                             ByteWidth(arrays[i / 2].element));
  }
}

}  // namespace xla
