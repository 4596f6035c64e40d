// Loads that are made for all trips of a loop at once; see hoisted_loads.h.
#include <bit>
#include <cstdint>

#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

using mlir::Value;

namespace {

int64_t RowLength(int64_t trips) { return trips | 1; }

}  // namespace

// Neighbouring threads take neighbouring trips, which are neighbours in memory.
void KernelLowering::HoistLoads(tile::LoopOp loop) {
  const int64_t trips = TileCount(loop.getAxes());
  for (tile::LoadOp load : loop.getBody().getOps<tile::LoadOp>()) {
    if (!load.getIsHoisted()) continue;
    const TilePoint bits = tile::LayoutOf(load).bits();
    const int64_t rows = int64_t{1} << std::popcount(bits);
    const mlir::Type element = load.getType().getElementType();
    const int bytes = ByteWidth(element);
    const int64_t start = AllocateShared(rows * RowLength(trips) * bytes);
    staged_[load] = {.layout = {}, .element = element, .offset = start};
    AwaitSharedReaders();
    for (int64_t first = 0; first < rows * trips; first += threads_) {
      const SymbolicExpr entry = thread_ + first;
      const SymbolicExpr row = FloorDiv(entry, trips), trip = Mod(entry, trips);
      Point point = {.axes = origins_, .symbols = {}};
      point.axes[loop.getAxes()[0]] = trip;
      SymbolicExpr rest = row;
      for (int axis = 0; axis < shape_.axis_count(); ++axis) {
        const int64_t size = shape_.Coordinate(bits, axis) + 1;
        point.axes[axis] += Mod(rest, size);
        rest = FloorDiv(rest, size);
      }
      Predicate exists;
      exists.RequireNonNegative(rows * trips - 1 - entry);
      Predicate is_valid = point.Evaluate(load.getConditionAttr());
      is_valid.Require(exists);
      const Value pointer = GlobalAddress(load.getBuffer(), element,
                                          point.Evaluate(load.getAddress()));
      const mlir::Type packed = PackedType(element, 1);
      const Value value = If(
          is_valid,
          [&] { return b_.create<LLVM::LoadOp>(packed, pointer, bytes); },
          packed);
      If(exists, [&] {
        const SymbolicExpr place = row * RowLength(trips) + trip;
        b_.create<LLVM::StoreOp>(
            value, SharedPointer(index_.Emit(place * bytes + start, 32)),
            bytes);
        return nullptr;
      });
    }
    target_.Barrier(b_);
  }
}

void KernelLowering::ReadHoisted(tile::LoadOp op) {
  const auto axes = op->getParentOfType<tile::LoopOp>().getAxes();
  const SharedTile& table = staged_.at(op);
  const TileLayout layout = tile::LayoutOf(op);
  const int bytes = ByteWidth(table.element);
  Values registers;
  for (int i = 0; i < layout.register_count(); ++i) {
    const Point point = PointOf(layout, Apply(layout.registers, i), {});
    SymbolicExpr place = origins_[axes[0]];
    int64_t stride = RowLength(TileCount(axes));
    for (int axis = 0; axis < shape_.axis_count(); ++axis) {
      place += (point.axes[axis] - origins_[axis]) * stride;
      stride *= shape_.Coordinate(layout.bits(), axis) + 1;
    }
    const SymbolicExpr offset = table.offset + place * bytes;
    const Value pointer =
        SharedPointer({index_.Emit(offset - offset.constant(), 32),
                       IntConstant(b_, offset.constant())});
    const Value packed =
        b_.create<LLVM::LoadOp>(PackedType(table.element, 1), pointer, bytes);
    registers.push_back(Unpack(b_, packed, table.element, 1)[0]);
  }
  may_be_reading_shared_ = true;
  Define(op, std::move(registers));
}

}  // namespace xla
