// Whether a kernel may write an output over one of its inputs.
#ifndef XLA_TILING_OVERWRITE_H_
#define XLA_TILING_OVERWRITE_H_

#include <cstdint>

#include "xla/tiling/tiled_hlo.h"

namespace xla {

// True if each element of `parameter` is provably read only by the block that
// writes it as `output`, and before that block does so. The emitter does its
// part: such a store goes last in its region, and waits at a barrier unless
// each thread has read only what it writes.
bool MayOverwrite(const TiledHloComputation& tiled, int64_t parameter,
                  int64_t output);

// Whether `parameter` is read only at the address at which `output` is written.
bool ReadsElementForElement(const SymbolicTiledHloComputation& graph,
                            int64_t parameter, int64_t output);

}  // namespace xla

#endif  // XLA_TILING_OVERWRITE_H_
