// Reading a row at other places: from the thread's own registers if the layouts
// allow, and else from shared memory.
#include <cstdint>
#include <utility>

#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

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
  const SharedLayout order = RowsInOrder(from, shape_.Bits(axis));
  const int64_t old_top = shared_top_;
  const SharedTile rows = {order, element,
                           AllocateShared(order.element_count() * bytes)};
  AwaitSharedReaders();
  WriteShared(rows, from, row);
  target_.Barrier(b_);

  const TilePoint beside = from.bits() & ~shape_.Bits(axis);
  const TileLayout which_row = to.Project(beside);
  const auto step = static_cast<int64_t>(order.Offset(shape_.Bit(axis, 0)));
  for (int i = 0; i < to.register_count(); ++i) {
    const TilePoint point = Apply(to.registers, i);
    const SymbolicExpr place =
        PointOf(to, point, op.getSymbols()).Evaluate(op.getPlace());
    SharedTile column = rows;
    // A point past the end of an axis may name any place.
    column.offset += Mod(place, shape_.size(axis)) * (step * bytes);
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
