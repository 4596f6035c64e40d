// How an operand reaches the shared memory from which warp groups read it.
#ifndef XLA_TILING_GROUP_STAGES_H_
#define XLA_TILING_GROUP_STAGES_H_

#include <memory>

#include "xla/tiling/shared_layout.h"
#include "xla/tiling/tensor_box.h"
#include "xla/tiling/tiled_hlo.h"

namespace xla {

struct GroupStage {
  // `usual` is the layout in which the operand would be computed for a warp's
  // own instruction. It is multiplied as `type`.
  static GroupStage Plan(const TiledHloComputation& tiled,
                         const SymbolicTiledHloInstruction& operand,
                         PrimitiveType type, const TileLayout& usual,
                         const TileLayout& accumulator, MatrixAxes axes,
                         int kept_axis, const Columns& depth_order);

  TileLayout written = {};
  std::unique_ptr<SharedLayout> shared = nullptr;
  // Whether even a plain load must be reordered or rounded on its way.
  bool needs_registers = false;
  std::unique_ptr<TensorBox> box = nullptr;  // Set if TMA could copy it.
};

// Whether `loop`, in the kernel's own region, leaves its stages to a producer.
bool HasProducer(const TiledHloComputation& tiled,
                 const TiledHloInstruction& loop);
// Whether any does.
bool HasProducer(const TiledHloComputation& tiled);

}  // namespace xla

#endif  // XLA_TILING_GROUP_STAGES_H_
