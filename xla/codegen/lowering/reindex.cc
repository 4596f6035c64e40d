// Reading a row at other places: from the thread's own registers if the layouts
// allow, and else from shared memory.
#include <algorithm>
#include <cstdint>
#include <map>
#include <utility>

#include "xla/base/math.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {
namespace {

constexpr int kBankBytes = 4;
constexpr int kRowOfBanksBytes = 128;

// For each distance, the bits of a place that the bit so far above is XORed in.
using Swizzle = std::map<int, int64_t>;

// Swizzles within each row, so that lanes which hold runs of a row, or read
// such runs nearby, use different banks.
Swizzle SpreadLanes(const TileLayout& layout, int row_bits, int element_bytes,
                    SharedLayout& order) {
  const int bank_end = Log2Floor(kRowOfBanksBytes / element_bytes);
  int bank = Log2Floor(std::max(1, kBankBytes / element_bytes));
  const TilePoint lanes =
      BitsOf(absl::MakeSpan(layout.lanes).first(bank_end - bank));
  Swizzle swizzle;
  for (int bit = bank_end; bit < row_bits; ++bit) {
    if ((order.bits[bit] & lanes) == 0) continue;
    while ((order.bits[bank] & lanes) != 0) ++bank;
    order.offsets[bit] ^= uint64_t{1} << bank;
    swizzle[bit - bank] |= int64_t{1} << bank;
    ++bank;
  }
  return swizzle;
}

}  // namespace

void KernelLowering::LowerReindex(tile::ReindexOp op) {
  const Values row = RegistersOf(op.getValue());
  Values registers;
  for (int32_t number : op.getRegisters()) registers.push_back(row[number]);
  if (!registers.empty()) return Define(op, std::move(registers));

  const int axis = static_cast<int>(op.getAxis());
  const TileLayout from = tile::LayoutOf(op.getValue());
  const TileLayout to = tile::LayoutOf(op);
  const mlir::Type element = row[0].getType();
  const int bytes = ByteWidth(element);
  SharedLayout order = RowsInOrder(from, shape_.Bits(axis));
  const auto step = static_cast<int64_t>(order.Offset(shape_.Bit(axis, 0)));
  const Swizzle swizzle =
      step == 1 ? SpreadLanes(from, shape_.BitCount(axis), bytes, order)
                : Swizzle();
  const int64_t old_top = shared_top_;
  const SharedTile rows = {order, element,
                           AllocateShared(order.element_count() * bytes)};
  AwaitSharedReaders();
  WriteShared(rows, from, row);
  target_.Barrier(b_);

  const TilePoint beside = from.bits() & ~shape_.Bits(axis);
  const TileLayout which_row = to.Project(beside);
  for (int i = 0; i < to.register_count(); ++i) {
    const TilePoint point = Apply(to.registers, i);
    // A point past the end of an axis may name any place.
    const mlir::Value place = index_.Emit(
        Mod(PointOf(to, point, op.getSymbols()).Evaluate(op.getPlace()),
            shape_.size(axis)),
        32);
    mlir::Value swizzled = place;
    for (const auto& [shift, banks] : swizzle) {
      const mlir::Value high =
          b_.create<LLVM::LShrOp>(place, IntConstant(b_, shift));
      swizzled = b_.create<LLVM::XOrOp>(
          swizzled, b_.create<LLVM::AndOp>(high, IntConstant(b_, banks)));
    }
    SharedTile column = rows;
    column.offset +=
        index_.Variable(swizzled, {0, shape_.size(axis) - 1}) * (step * bytes);
    const mlir::Value packed = b_.create<LLVM::LoadOp>(
        PackedType(element, 1),
        SharedAddress(column, which_row.lanes, which_row.warps, point & beside),
        bytes);
    registers.push_back(Unpack(b_, packed, element, 1)[0]);
  }
  may_be_reading_shared_ = true;
  shared_top_ = old_top;
  Define(op, std::move(registers));
}

}  // namespace xla
