// The tile dialect; tile.td describes its operations.
#ifndef XLA_CODEGEN_TILE_TILE_H_
#define XLA_CODEGEN_TILE_TILE_H_

#include "mlir/Bytecode/BytecodeOpInterface.h"
#include "mlir/Dialect/LLVMIR/LLVMTypes.h"
#include "mlir/IR/Builders.h"
#include "mlir/IR/Dialect.h"
#include "mlir/IR/IntegerSet.h"
#include "mlir/IR/OpImplementation.h"
#include "mlir/Interfaces/InferTypeOpInterface.h"
#include "xla/codegen/tile/dialect.h.inc"
#include "xla/indexing/symbolic_expr.h"
#include "xla/tiling/shared_layout.h"
#include "xla/tiling/tile_layout.h"

#define GET_ATTRDEF_CLASSES
#include "xla/codegen/tile/attributes.h.inc"
#define GET_OP_CLASSES
#include "xla/codegen/tile/ops.h.inc"

namespace xla::tile {

mlir::RankedTensorType TileType(const TileShape& shape,
                                const TileLayout& layout, mlir::Type element);
mlir::RankedTensorType TileType(const TileShape& shape,
                                const SharedLayout& layout, mlir::Type element);
TileLayout LayoutOf(mlir::Value tile);
SharedLayout SharedLayoutOf(mlir::Value tile);

// A variable becomes what `variable` says, and the reverse.
mlir::AffineExpr ToAffine(const SymbolicExpr& expr, mlir::MLIRContext* context,
                          llvm::function_ref<mlir::AffineExpr(int)> variable);
SymbolicExpr FromAffine(mlir::AffineExpr expr,
                        absl::Span<const SymbolicExpr> dimensions,
                        absl::Span<const SymbolicExpr> symbols);

}  // namespace xla::tile

#endif  // XLA_CODEGEN_TILE_TILE_H_
