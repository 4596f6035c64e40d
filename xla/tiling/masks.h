// What the masks of a softmax say about whole tiles: where a select has nothing
// to choose, and which trips of a loop add nothing to its reductions.
#ifndef XLA_TILING_MASKS_H_
#define XLA_TILING_MASKS_H_

#include <cstdint>
#include <vector>

#include "absl/types/span.h"
#include "xla/tiling/symbolic_tiled_hlo.h"

namespace xla {

// Fills `margins`, if the graph has a softmax weight. A loaded integer in a
// margin is clamped so that no sum can wrap, and the margin is right only while
// each such clamp is strictly within its bounds.
void FindMargins(SymbolicTiledHloComputation& graph);

// That a pred has the value `wanted`.
struct MaskTerm {
  bool operator==(const MaskTerm&) const = default;

  const SymbolicTiledHloInstruction* pred;
  bool wanted;
};

// Terms that all hold exactly where `term` does.
std::vector<MaskTerm> Conjuncts(MaskTerm term);

// The index of the operand of a select that is a float constant, or 0.
int FillOperand(const SymbolicTiledHloInstruction& select);

struct IdleTrips {
  // Where any of them fails, no reduction changes,
  std::vector<MaskTerm> terms;
  // as long as each of these values, a maximum's final one, is above its limit.
  struct Guard {
    bool operator==(const Guard&) const = default;

    const SymbolicTiledHloInstruction* node;
    double limit;
  };
  std::vector<Guard> guards;
};

// For `reductions` that share a loop. Only terms that vary along `axis` count.
IdleTrips FindIdleTrips(
    absl::Span<const SymbolicTiledHloInstruction* const> reductions, int axis);

}  // namespace xla

#endif  // XLA_TILING_MASKS_H_
