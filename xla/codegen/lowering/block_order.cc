// Which tile a block computes.
#include <cstdint>
#include <utility>

#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

void KernelLowering::SelectBlock(const SymbolicExpr& block) {
  const llvm::ArrayRef<int32_t> axes = kernel_.getParallel();
  const int64_t band = kernel_.getBand();
  if (band == 0 || axes.size() < 2 || band >= TileCount(axes.back())) {
    return SelectTile(axes, block);
  }
  const int fastest = axes.back();
  const int next = axes[axes.size() - 2];
  const int64_t length = TileCount(next);
  const int64_t plane = length * TileCount(fastest);
  SelectTile(axes.drop_back(2), FloorDiv(block, plane));
  const SymbolicExpr number = Mod(block, plane);
  const SymbolicExpr start = FloorDiv(number, band * length) * band;
  const SymbolicExpr within = Mod(number, band * length);
  SymbolicExpr across = start + Mod(within, band);
  SymbolicExpr along = FloorDiv(within, band);
  if (const int64_t narrow = TileCount(fastest) % band; narrow != 0) {
    Predicate is_last;
    is_last.RequireNonNegative(number - (plane - narrow * length));
    auto choose = [&](int axis, const SymbolicExpr& last,
                      const SymbolicExpr& other) {
      const Values parts = {index_.Emit(is_last), index_.Emit(last, 32),
                            index_.Emit(other, 32)};
      return index_.Variable(
          b_.create<LLVM::SelectOp>(parts[0], parts[1], parts[2]),
          {0, TileCount(axis) - 1});
    };
    across = choose(fastest, start + Mod(within, narrow), across);
    along = choose(next, FloorDiv(within, narrow), along);
  }
  origins_[fastest] = across * shape_.size(fastest);
  origins_[next] = along * shape_.size(next);
}

}  // namespace xla
