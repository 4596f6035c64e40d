#include "xla/codegen/tile/tile.h"

#include <bit>
#include <cstdint>

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/IR/DialectImplementation.h"
#include "xla/codegen/tile/dialect.cc.inc"

#define GET_ATTRDEF_CLASSES
#include "xla/codegen/tile/attributes.cc.inc"
#define GET_OP_CLASSES
#include "xla/codegen/tile/ops.cc.inc"

namespace xla::tile {
namespace {

// Gives each layout a short name, which keeps printed kernels readable.
struct LayoutAliases : mlir::OpAsmDialectInterface {
  using OpAsmDialectInterface::OpAsmDialectInterface;

  AliasResult getAlias(mlir::Attribute attribute,
                       llvm::raw_ostream& os) const override {
    if (!llvm::isa<LayoutAttr, SharedAttr>(attribute)) {
      return AliasResult::NoAlias;
    }
    os << (llvm::isa<LayoutAttr>(attribute) ? "layout" : "shared");
    return AliasResult::FinalAlias;
  }
};

mlir::DenseI64ArrayAttr ToAttr(mlir::MLIRContext* context,
                               const Columns& columns) {
  return mlir::DenseI64ArrayAttr::get(
      context, llvm::SmallVector<int64_t>(columns.begin(), columns.end()));
}

Columns FromAttr(llvm::ArrayRef<int64_t> columns) {
  return Columns(columns.begin(), columns.end());
}

mlir::RankedTensorType TensorOver(const TileShape& shape, TilePoint bits,
                                  mlir::Type element,
                                  mlir::Attribute encoding) {
  llvm::SmallVector<int64_t> sizes;
  for (int axis = 0; axis < shape.axis_count(); ++axis) {
    sizes.push_back(int64_t{1} << std::popcount(bits & shape.Bits(axis)));
  }
  return mlir::RankedTensorType::get(sizes, element, encoding);
}

template <typename Attr>
Attr EncodingOf(mlir::Value tile) {
  return llvm::cast<Attr>(
      llvm::cast<mlir::RankedTensorType>(tile.getType()).getEncoding());
}

}  // namespace

void TileDialect::initialize() {
  addAttributes<
#define GET_ATTRDEF_LIST
#include "xla/codegen/tile/attributes.cc.inc"
      >();
  addOperations<
#define GET_OP_LIST
#include "xla/codegen/tile/ops.cc.inc"
      >();
  addInterfaces<LayoutAliases>();
}

mlir::RankedTensorType TileType(const TileShape& shape,
                                const TileLayout& layout, mlir::Type element) {
  mlir::MLIRContext* context = element.getContext();
  return TensorOver(shape, layout.bits(), element,
                    LayoutAttr::get(context, ToAttr(context, layout.registers),
                                    ToAttr(context, layout.lanes),
                                    ToAttr(context, layout.warps)));
}

mlir::RankedTensorType TileType(const TileShape& shape,
                                const SharedLayout& layout,
                                mlir::Type element) {
  mlir::MLIRContext* context = element.getContext();
  return TensorOver(shape, BitsOf(layout.bits), element,
                    SharedAttr::get(context, ToAttr(context, layout.bits),
                                    ToAttr(context, layout.offsets)));
}

TileLayout LayoutOf(mlir::Value tile) {
  const auto layout = EncodingOf<LayoutAttr>(tile);
  return {.registers = FromAttr(layout.getRegisters()),
          .lanes = FromAttr(layout.getLanes()),
          .warps = FromAttr(layout.getWarps())};
}

SharedLayout SharedLayoutOf(mlir::Value tile) {
  const auto layout = EncodingOf<SharedAttr>(tile);
  return {.bits = FromAttr(layout.getBits()),
          .offsets = FromAttr(layout.getOffsets())};
}

mlir::AffineExpr ToAffine(const SymbolicExpr& expr, mlir::MLIRContext* context,
                          llvm::function_ref<mlir::AffineExpr(int)> variable) {
  mlir::AffineExpr sum = mlir::getAffineConstantExpr(0, context);
  for (const auto& [atom, coefficient] : expr.terms()) {
    mlir::AffineExpr factor = atom.is_variable()
                                  ? variable(atom.variable)
                                  : ToAffine(*atom.dividend, context, variable);
    if (atom.kind == SymbolicExpr::Atom::Kind::kMod) {
      factor = factor % atom.divisor;
    } else if (atom.kind == SymbolicExpr::Atom::Kind::kFloorDiv) {
      factor = factor.floorDiv(atom.divisor);
    }
    sum = sum + factor * coefficient;
  }
  return sum + expr.constant();
}

SymbolicExpr FromAffine(mlir::AffineExpr expr,
                        absl::Span<const SymbolicExpr> dimensions,
                        absl::Span<const SymbolicExpr> symbols) {
  if (auto constant = llvm::dyn_cast<mlir::AffineConstantExpr>(expr)) {
    return constant.getValue();
  }
  if (auto dimension = llvm::dyn_cast<mlir::AffineDimExpr>(expr)) {
    return dimensions[dimension.getPosition()];
  }
  if (auto symbol = llvm::dyn_cast<mlir::AffineSymbolExpr>(expr)) {
    return symbols[symbol.getPosition()];
  }
  const auto binary = llvm::cast<mlir::AffineBinaryOpExpr>(expr);
  const SymbolicExpr lhs = FromAffine(binary.getLHS(), dimensions, symbols);
  const SymbolicExpr rhs = FromAffine(binary.getRHS(), dimensions, symbols);
  switch (expr.getKind()) {
    case mlir::AffineExprKind::Add:
      return lhs + rhs;
    case mlir::AffineExprKind::Mul:
      return lhs * rhs.constant();
    case mlir::AffineExprKind::Mod:
      return Mod(lhs, rhs.constant());
    case mlir::AffineExprKind::FloorDiv:
      return FloorDiv(lhs, rhs.constant());
    default:
      return FloorDiv(lhs + rhs - 1, rhs.constant());
  }
}

}  // namespace xla::tile
