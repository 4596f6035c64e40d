// First each window finds the position of the element that it selects. Then
// each element looks among the windows that cover it for those that chose it.
#include <cstdint>
#include <vector>

#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/hlo/builder.h"
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/expanders/functions.h"

namespace xla::expanders {
namespace {

// The most taps of a window, or windows over an element, to write out in turn.
constexpr int64_t kMaxUnrolled = 32;

// The position of padding, which is never selected.
constexpr int64_t kNowhere = -1;

// All indices into an array of `sizes`, in row-major order.
std::vector<Ints> Indices(const Ints& sizes) {
  std::vector<Ints> all(Product(sizes), Ints(sizes.size()));
  for (int64_t i = 0; i < std::ssize(all); ++i) {
    for (int64_t d = std::ssize(sizes) - 1, rest = i; d >= 0; --d) {
      all[i][d] = rest % sizes[d];
      rest /= sizes[d];
    }
  }
  return all;
}

// One of two candidates, each a value and its position.
Exprs Choose(const HloComputation& select, const Exprs& earlier,
             const Exprs& later) {
  const Expr prefers = Map(select, {earlier[0], later[0]})[0];
  return WhereEach((later[1] < 0) | ((earlier[1] >= 0) & prefers), earlier,
                   later);
}

Expr SelectInTurn(const HloInstruction& hlo, Expr positions, const Ints& taps) {
  const Window& window = hlo.window();
  const Ints windows = Expr(hlo.operand(1)).sizes();
  PaddingConfig padding;
  for (const WindowDimension& w : window) {
    padding.push_back({w.padding_low, w.padding_high, w.base_dilation - 1});
  }
  const Exprs padded = {Pad(hlo.operand(0), 0, padding),
                        Pad(positions, kNowhere, padding)};
  Exprs best;
  for (const Ints& tap : Indices(taps)) {
    Ints starts, limits, strides;
    for (size_t d = 0; d < window.size(); ++d) {
      starts.push_back(tap[d] * window[d].window_dilation);
      limits.push_back(starts[d] + (windows[d] - 1) * window[d].stride + 1);
      strides.push_back(window[d].stride);
    }
    const Exprs next = Each(padded, [&](Expr x) {
      return MakeSlice(x.hlo(), starts, limits, strides);
    });
    best = best.empty() ? next : Choose(*hlo.select(), best, next);
  }
  return best[1];
}

// The same choice, provided that `select` orders the window's elements.
Expr SelectInParallel(const HloInstruction& hlo, Expr positions) {
  const Expr x = hlo.operand(0);
  return ReduceWindow(
      {x, positions},
      {Full(x, x.type(), {}, 0), Full(x, positions.type(), {}, kNowhere)},
      hlo.window(), Expr(hlo.operand(1)).sizes(),
      [&](const Exprs& a, const Exprs& b) {
        const Expr in_order = a[1] < b[1];
        const Exprs earlier = WhereEach(in_order, a, b);
        return Choose(*hlo.select(), earlier, WhereEach(in_order, b, a));
      })[1];
}

// For each element of an array of `sizes`, what `per_window` holds for the
// window that lies `back` before the last to start at or before the element.
Expr Spread(Expr per_window, Term outside, const Window& window,
            const Ints& back, const Ints& sizes) {
  Ints strides, dilated, dilations;
  PaddingConfig padding;
  for (size_t d = 0; d < window.size(); ++d) {
    const WindowDimension& w = window[d];
    strides.push_back(w.stride);
    dilations.push_back(w.base_dilation);
    dilated.push_back((sizes[d] - 1) * w.base_dilation + 1);
    const int64_t low = back[d] * w.stride - w.padding_low;
    padding.push_back(
        {low, dilated[d] - low - per_window.sizes()[d] * w.stride});
  }
  return MakeSlice(Pad(per_window.Repeat(strides), outside, padding).hlo(),
                   Ints(sizes.size()), dilated, dilations);
}

}  // namespace

Expansion ExpandSelectAndScatter(HloInstruction* hlo) {
  XLA_RETURN_IF_ERROR(CheckElementwise(*hlo->select()));
  XLA_RETURN_IF_ERROR(CheckElementwise(*hlo->scatter()));
  const Expr x = hlo->operand(0);
  const Expr source = hlo->operand(1);
  Expr result = Expr(hlo->operand(2)).BroadcastTo(x.sizes());
  if (source.element_count() == 0) return result;

  const Window& window = hlo->window();
  Ints taps, covers;
  for (const WindowDimension& w : window) {
    taps.push_back(w.size);
    covers.push_back(CeilDiv((w.size - 1) * w.window_dilation + 1, w.stride));
  }
  const Expr positions = Iota(x, IndexType(x.element_count()), x.sizes());
  const Expr selected = Product(taps) <= kMaxUnrolled
                            ? SelectInTurn(*hlo, positions, taps)
                            : SelectInParallel(*hlo, positions);

  if (Product(covers) > kMaxUnrolled) {
    const Exprs flat = Each({result, selected, source}, [](Expr array) {
      return array.Reshape({array.element_count()});
    });
    return ScatterRows(flat[0], flat[1], flat[2], *hlo->scatter())
        .Reshape(x.sizes());
  }
  const std::vector<Ints> backs = Indices(covers);
  for (auto back = backs.rbegin(); back != backs.rend(); ++back) {
    const Expr chosen = Spread(selected, kNowhere, window, *back, x.sizes());
    const Expr value = Spread(source, 0, window, *back, x.sizes());
    const Expr combined = Map(*hlo->scatter(), {result, value})[0];
    result = Where(Equal(chosen, positions), combined, result);
  }
  return result;
}

}  // namespace xla::expanders
