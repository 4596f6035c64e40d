// A bitonic sort in shared memory.
//
// Level s merges sorted runs of 2^s. Its first step compares each element with
// its mirror image in the merged run, and the rest halve the distance. Every
// step then puts the lesser element first, so what lies past the end of the
// axis counts as infinite simply by never moving.
//
// If only the first few places are kept, runs stop growing at that length. The
// row is then folded in half again and again: each run meets the mirror image
// of one from the other half, and only the lesser elements are sorted again.
#include <algorithm>
#include <cstdint>
#include <limits>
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

  const SharedLayout order = RowsInOrder(layout, along);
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

  const auto unit = static_cast<int64_t>(order.Offset(along & -along));
  const int64_t row_size = unit * shape_.size(axis);
  const int64_t rows = order.element_count() / std::max<int64_t>(row_size, 1);
  const int64_t kept = std::min<int64_t>(op.getKept(), shape_.size(axis));
  const bool folds = kept < shape_.size(axis);
  // The elements that shared memory serves at once.
  const int64_t banks = 128 / std::max(4, ByteWidth(arrays[0].element));
  auto number = [&](int64_t value) { return IntConstant(b_, value); };
  auto is_less = [&](Value a, Value b) -> Value {
    return b_.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::slt, a, b);
  };

  // Only the first 2^-`folded` of each row is in play.
  auto step = [&](Value distance, Value mirror, Value folded) {
    const int64_t most = order.element_count() / 2;
    const Value pairs = b_.create<LLVM::LShrOp>(number(most), folded);
    const Value rounds = b_.create<LLVM::UDivOp>(
        b_.create<LLVM::AddOp>(pairs, number(threads_ - 1)), number(threads_));
    const Value under = b_.create<LLVM::SubOp>(distance, number(1));
    // Over a short distance, the first elements of the pairs cover half of the
    // banks twice. So half of the lanes start with their second element.
    const Value is_turned = b_.create<LLVM::AndOp>(
        is_less(distance, number(banks)),
        is_less(index_.Emit(Mod(thread_, banks), 32), number(banks / 2)));
    const Value turn = b_.create<LLVM::SelectOp>(is_turned, mirror, number(0));
    For(rounds, [&](Value round) {
      const SymbolicExpr pair =
          index_.Variable(round, {0, CeilDiv(most, threads_) - 1}) * threads_ +
          thread_;
      // The pair's number, with a zero put in at the bit of the distance.
      const Value count = index_.Emit(pair, 32);
      Value first =
          b_.create<LLVM::SubOp>(b_.create<LLVM::AddOp>(count, count),
                                 b_.create<LLVM::AndOp>(count, under));
      if (folds && rows > 1) {
        const Value place = b_.create<LLVM::AndOp>(
            first, b_.create<LLVM::LShrOp>(number(row_size - 1), folded));
        const Value row = b_.create<LLVM::SubOp>(first, place);
        first =
            b_.create<LLVM::AddOp>(b_.create<LLVM::ShlOp>(row, folded), place);
      }
      const SymbolicExpr second =
          index_.Variable(b_.create<LLVM::XOrOp>(first, mirror),
                          {0, std::numeric_limits<int32_t>::max()});
      Predicate exists;
      exists.RequireNonNegative(
          (folds ? index_.Variable(pairs, {0, most}) : most) - 1 - pair);
      exists.RequireNonNegative(kernel_.getSizes()[axis] - 1 -
                                Mod(FloorDiv(second, unit), shape_.size(axis)));
      If(exists, [&] {
        const Value one = b_.create<LLVM::XOrOp>(first, turn);
        CompareAndSwap(op, arrays, one, b_.create<LLVM::XOrOp>(one, mirror),
                       is_turned);
        return nullptr;
      });
    });
    target_.Barrier(b_);
  };
  // Sorts runs that are bitonic, from the distance `half` down.
  auto merge = [&](Value half, Value mirror, Value steps, Value folded) {
    For(steps, [&](Value halvings) {
      const Value distance = b_.create<LLVM::LShrOp>(half, halvings);
      step(distance,
           b_.create<LLVM::SelectOp>(is_less(distance, half), distance, mirror),
           folded);
    });
  };
  const int levels = Log2Floor(kept);
  if (levels > 0) {
    For(number(levels), [&](Value level) {
      const Value half = b_.create<LLVM::ShlOp>(number(unit), level);
      const Value run = b_.create<LLVM::AddOp>(half, half);
      merge(half, b_.create<LLVM::SubOp>(run, number(unit)),
            b_.create<LLVM::AddOp>(level, number(1)), number(0));
    });
  }
  if (folds) {
    For(number(shape_.BitCount(axis) - levels), [&](Value folded) {
      const Value half = b_.create<LLVM::LShrOp>(number(row_size / 2), folded);
      step(half, b_.create<LLVM::AddOp>(half, number((kept - 1) * unit)),
           folded);
      if (levels == 0) return;
      const Value half_run = number(kept / 2 * unit);
      merge(half_run, half_run, number(levels),
            b_.create<LLVM::AddOp>(folded, number(1)));
    });
  }

  for (auto [result, array] : llvm::zip(op.getSorted(), arrays)) {
    Define(result, ReadShared(array, layout));
  }
  shared_top_ = old_top;
}

void KernelLowering::CompareAndSwap(tile::SortOp op,
                                    llvm::ArrayRef<SharedTile> arrays,
                                    Value first, Value second,
                                    Value is_turned) {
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
  // A turned pair also swaps on a tie, which only a sort that is unstable has.
  auto branch = b_.create<mlir::scf::IfOp>(
      b_.create<LLVM::XOrOp>(must_swap, is_turned), false);
  const mlir::OpBuilder::InsertionGuard guard(b_);
  b_.setInsertionPointToStart(branch.thenBlock());
  for (size_t i = 0; i < pointers.size(); ++i) {
    b_.create<LLVM::StoreOp>(packed[i ^ 1], pointers[i],
                             ByteWidth(arrays[i / 2].element));
  }
}

}  // namespace xla
