#include "xla/tiling/tensor_box.h"

#include <cstdint>
#include <memory>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/executable/tensor_map.h"

namespace xla {
namespace {

using Term = SymbolicExpr::Term;

// Coordinates are signed words, and a last tile may stick out.
constexpr int64_t kMostSize = int64_t{1} << 30;

}  // namespace

std::unique_ptr<TensorBox> ProveBox(const SymbolicTiledHloInstruction& load,
                                    const SymbolicTiledHloComputation& graph,
                                    const TileShape& shape, int along,
                                    int across) {
  const SymbolicExpr& address = load.address;
  const int64_t unit = TensorMap::kAlignment / ByteWidth(load.type);
  if (!load.condition.always() || address.Coefficient(along) != 1 ||
      address.Coefficient(across) == 0 || address.constant() < 0 ||
      address.constant() % unit != 0 ||
      shape.size(across) > TensorMap::kMaxBox ||
      absl::c_any_of(load.clamps,
                     [&](auto* clamp) { return shape.Bits(clamp->axes); })) {
    return nullptr;
  }
  auto is_tiled = [&](const Term& term) {
    return term.atom.variable == along || term.atom.variable == across;
  };
  std::vector<Term> terms(address.terms().begin(), address.terms().end());
  absl::c_stable_sort(terms, [&](const Term& a, const Term& b) {
    return std::tuple(a.coefficient, !is_tiled(a)) <
           std::tuple(b.coefficient, !is_tiled(b));
  });

  TensorBox box = {.offset = address.constant(), .dimensions = {}};
  int64_t last_element = box.offset;
  bool has_tail = false;  // Of the last dimension, which then must not grow.
  for (const Term& term : terms) {
    const auto& [atom, stride] = term;
    const SymbolicExpr coordinate(Term{atom, 1});
    if (stride < 0 || atom.range.lower < 0 || atom.range.upper >= kMostSize ||
        (atom.variable != along && stride % unit != 0) ||
        (!is_tiled(term) && shape.Bits(AxisSet::In(coordinate)) != 0)) {
      return nullptr;
    }
    last_element += stride * atom.range.upper;
    if (!box.dimensions.empty()) {
      // What is the same all over the tile just moves the box.
      TensorBox::Dimension& last = box.dimensions.back();
      const int64_t steps = stride / last.stride;
      if (!is_tiled(term) && !has_tail && stride % last.stride == 0 &&
          last.size + steps * atom.range.upper <= kMostSize) {
        last.size += steps * atom.range.upper;
        last.coordinate += coordinate * steps;
        continue;
      }
      if (stride < last.size * last.stride) return nullptr;
    }
    const bool tiled = is_tiled(term);
    const int64_t size =
        tiled ? graph.axis_sizes[atom.variable] : atom.range.upper + 1;
    const int64_t tile = tiled ? shape.size(atom.variable) : 1;
    last_element += stride * (size - 1 - atom.range.upper);
    box.dimensions.push_back({size, stride, tile, coordinate});
    has_tail = size % tile != 0;
  }
  if (box.dimensions.size() > TensorMap::kMaxRank ||
      last_element >= load.hlo->shape().element_count()) {
    return nullptr;
  }
  return std::make_unique<TensorBox>(std::move(box));
}

}  // namespace xla
