// Registers that lie wholly past the end of an axis are proved dead, so a row
// of 5120 takes five eighths of a tile of 8192.
#ifndef XLA_TILING_LIVE_REGISTERS_H_
#define XLA_TILING_LIVE_REGISTERS_H_

#include "xla/tiling/tiled_hlo.h"

namespace xla {

class LiveRegisters {
 public:
  explicit LiveRegisters(const TiledHloComputation& tiled);

  // How many elements of the tile a thread computes.
  int Elements(const TiledHloInstruction& tile) const;
  // The 32-bit registers that they take.
  int Words(const TiledHloInstruction& tile) const;

 private:
  const TiledHloComputation& tiled_;
  AxisSet overshot_;  // Shorter than their one tile.
};

}  // namespace xla

#endif  // XLA_TILING_LIVE_REGISTERS_H_
