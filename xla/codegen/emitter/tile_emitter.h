// Spells out a tiled graph in the tile dialect. It makes no decisions.
#ifndef XLA_CODEGEN_EMITTER_TILE_EMITTER_H_
#define XLA_CODEGEN_EMITTER_TILE_EMITTER_H_

#include <string_view>

#include "absl/status/status.h"
#include "mlir/IR/BuiltinOps.h"
#include "xla/tiling/kernel_part.h"
#include "xla/tiling/tiled_hlo.h"

namespace xla {

// `tiled` is the graph of that part of `fusion`.
absl::Status EmitTiles(mlir::ModuleOp module, const TiledHloComputation& tiled,
                       std::string_view name, const HloInstruction& fusion,
                       const KernelPart& part);

}  // namespace xla

#endif  // XLA_CODEGEN_EMITTER_TILE_EMITTER_H_
