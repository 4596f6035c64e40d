// Finds the sums that need not wait for a softmax's maximum.
//
// Take a weight w = exp(k * (x - clamp(m))), where m is a maximum over some
// axes, and a sum over the same axes whose terms are w times something that
// does not depend on m. Both can run in one loop, on the maximum so far. When
// that moves from m to m', the sum so far is multiplied by exp(k * (m - m')),
// which is w itself with the old maximum as x. The clamp keeps that finite.
#ifndef XLA_TILING_RUNNING_MAXIMUM_H_
#define XLA_TILING_RUNNING_MAXIMUM_H_

#include <optional>

#include "xla/tiling/symbolic_tiled_hlo.h"

namespace xla {

// Sets `running` and `is_chained` on every node.
void FindRunningMaxima(SymbolicTiledHloComputation& graph);

// The parts of a softmax weight, exp(k * (score - shift)).
struct Weight {
  static std::optional<Weight> Of(const SymbolicTiledHloInstruction& node);

  const SymbolicTiledHloInstruction* score;
  const SymbolicTiledHloInstruction* shift;
  double k;  // Positive.
};

// The value of a float constant or of a zero.
std::optional<double> FloatConstantOf(const SymbolicTiledHloInstruction& node);

// Whether it is a product, or a reduce that just applies `opcode`.
bool ReducesBy(const SymbolicTiledHloInstruction& node, HloOpcode opcode);

}  // namespace xla

#endif  // XLA_TILING_RUNNING_MAXIMUM_H_
