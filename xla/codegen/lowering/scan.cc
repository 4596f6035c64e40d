// Running totals, in linear work. The sweep up joins the halves of ever longer
// runs, one bit of the axis at a time. The sweep down then gives each run the
// total of all that comes before it.
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

using mlir::Value;

void KernelLowering::LowerScan(tile::ScanOp op) {
  using Tiles = std::vector<Values>;  // The registers of each operand.
  const int axis = static_cast<int>(op.getAxis());
  const size_t count = op.getValues().size() / 2;
  const bool is_reversed = op.getIsReversed();

  // `before` is what the scan meets first.
  auto combine = [&](const Tiles& before, const Tiles& after) {
    Tiles totals(count);
    for (size_t i = 0; i < before[0].size(); ++i) {
      Values pairs;
      for (const Tiles* side :
           {is_reversed ? &after : &before, is_reversed ? &before : &after}) {
        for (const Values& registers : *side) pairs.push_back(registers[i]);
      }
      for (auto [total, scalar] :
           llvm::zip(totals, Inline(op.getCombiner(), pairs))) {
        total.push_back(scalar);
      }
    }
    return totals;
  };

  Tiles inputs;
  for (Value input : op.getValues().take_front(count)) {
    inputs.push_back(RegistersOf(input));
  }
  std::vector<TileLayout> layouts = {tile::LayoutOf(op.getResult(0))};
  std::vector<Tiles> first_halves;
  Tiles totals = inputs;
  for (int i = 0; i < shape_.BitCount(axis); ++i) {
    Tiles first, second;
    for (const Values& registers : totals) {
      auto [low, high] = Halves(registers, layouts[i], shape_.Bit(axis, i));
      first.push_back(is_reversed ? high : low);
      second.push_back(is_reversed ? low : high);
    }
    totals = combine(first, second);
    first_halves.push_back(std::move(first));
    layouts.push_back(layouts[i].Project(~shape_.Bit(axis, i)));
  }

  Tiles before;
  for (Value initial : op.getValues().drop_front(count)) {
    before.push_back(
        Rename(RegistersOf(initial), tile::LayoutOf(initial), layouts.back()));
  }
  if (op.getNumResults() > count) {
    for (auto [result, registers] :
         llvm::zip(op.getTotals().drop_front(count), combine(before, totals))) {
      Define(result, Rename(registers, layouts.back(), tile::LayoutOf(result)));
    }
  }
  for (int i = shape_.BitCount(axis) - 1; i >= 0; --i) {
    const TilePoint bit = shape_.Bit(axis, i);
    const TileLayout& layout = layouts[i];
    Tiles low = before;
    Tiles high = combine(before, first_halves[i]);
    if (is_reversed) std::swap(low, high);
    for (size_t operand = 0; operand < count; ++operand) {
      before[operand].clear();
      for (int r = 0; r < layout.register_count(); ++r) {
        const TilePoint point = Apply(layout.registers, r);
        const int run = layouts[i + 1].RegisterOf(point);
        const Value if_set = high[operand][run];
        const Value if_clear = low[operand][run];
        before[operand].push_back(
            absl::c_linear_search(layout.registers, bit)
                ? (point & bit ? if_set : if_clear)
                : b_.create<mlir::LLVM::SelectOp>(ThreadHas(layout, bit),
                                                  if_set, if_clear));
      }
    }
  }
  for (auto [result, registers] :
       llvm::zip(op.getTotals(), combine(before, inputs))) {
    Define(result, std::move(registers));
  }
}

std::pair<Values, Values> KernelLowering::Halves(const Values& registers,
                                                 const TileLayout& layout,
                                                 TilePoint bit) {
  std::pair<Values, Values> halves;
  if (const auto* lane = absl::c_find(layout.lanes, bit);
      lane != layout.lanes.end()) {
    const Value is_high = ThreadHas(layout, bit);
    for (Value own : registers) {
      const Value other = Shuffle(own, 1 << (lane - layout.lanes.begin()));
      halves.first.push_back(
          b_.create<mlir::LLVM::SelectOp>(is_high, other, own));
      halves.second.push_back(
          b_.create<mlir::LLVM::SelectOp>(is_high, own, other));
    }
    return halves;
  }
  // As the last register bit, it cuts the list of registers in two.
  TileLayout held = layout.Project(~bit);
  held.registers.push_back(bit);
  const Values both = ConvertLayout(registers, layout, held);
  const auto* middle = both.begin() + both.size() / 2;
  return {Values(both.begin(), middle), Values(middle, both.end())};
}

}  // namespace xla
