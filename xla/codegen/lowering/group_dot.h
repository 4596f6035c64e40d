// What the rest of the lowering must know about products on warp groups.
#ifndef XLA_CODEGEN_LOWERING_GROUP_DOT_H_
#define XLA_CODEGEN_LOWERING_GROUP_DOT_H_

#include "llvm/ADT/SmallVector.h"
#include "xla/codegen/tile/tile.h"

namespace xla {

// A product on warp groups that reads the stage, or null.
tile::DotOp GroupReaderOf(tile::StageOp stage);

// The loop's products, if one trip's may still run while the next trip starts
// its own. That keeps the matrix unit busy, and costs a slot of each ring.
llvm::SmallVector<tile::DotOp> OverlappingProducts(tile::LoopOp loop,
                                                   int64_t trips);

}  // namespace xla

#endif  // XLA_CODEGEN_LOWERING_GROUP_DOT_H_
