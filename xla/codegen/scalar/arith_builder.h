// Short ways to write arith operations on scalars or tensors.
#ifndef XLA_CODEGEN_SCALAR_ARITH_BUILDER_H_
#define XLA_CODEGEN_SCALAR_ARITH_BUILDER_H_

#include <cstdint>

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"
#include "mlir/IR/TypeUtilities.h"

namespace xla {

// `element`, or a tensor of it if `like` is a tensor.
inline mlir::Type TypeLike(mlir::Value like, mlir::Type element) {
  if (!like) return element;
  auto tensor = mlir::dyn_cast<mlir::RankedTensorType>(like.getType());
  return tensor ? tensor.clone(element) : element;
}

inline int ElementBits(mlir::Value value) {
  return static_cast<int>(
      mlir::getElementTypeOrSelf(value).getIntOrFloatBitWidth());
}

class ArithBuilder {
 public:
  explicit ArithBuilder(mlir::ImplicitLocOpBuilder& b) : b_(b) {}

  // Nothing is folded here: MLIR's folders differ from the device at the edges.
  template <typename Operation, typename... Args>
  mlir::Value Op(Args... args) {
    return b_.create<Operation>(args...);
  }

  // An operation whose result has the type of its operands.
  mlir::Value OpNamed(llvm::StringRef name, mlir::ValueRange operands) {
    const mlir::OperationState state(b_.getLoc(), name, operands,
                                     operands.front().getType());
    return static_cast<mlir::OpBuilder&>(b_).create(state)->getResult(0);
  }

  template <typename Operation>
  mlir::Value Cast(mlir::Value value, mlir::Type element) {
    return Op<Operation>(TypeLike(value, element), value);
  }

  mlir::Value Splat(mlir::Value like, mlir::TypedAttr scalar) {
    if (auto tensor = mlir::dyn_cast<mlir::RankedTensorType>(
            TypeLike(like, scalar.getType()))) {
      scalar = mlir::DenseElementsAttr::get(tensor, mlir::Attribute(scalar));
    }
    return Op<mlir::arith::ConstantOp>(scalar);
  }

  // These two have the type of `like`. An integer keeps its low bits.
  mlir::Value Int(mlir::Value like, uint64_t bits) {
    const llvm::APInt value = llvm::APInt(64, bits).trunc(ElementBits(like));
    return Splat(like,
                 b_.getIntegerAttr(mlir::getElementTypeOrSelf(like), value));
  }
  mlir::Value Float(mlir::Value like, double value) {
    return Splat(like,
                 b_.getFloatAttr(mlir::getElementTypeOrSelf(like), value));
  }

  mlir::Value Compare(mlir::arith::CmpIPredicate predicate, mlir::Value x,
                      mlir::Value y) {
    return Op<mlir::arith::CmpIOp>(predicate, x, y);
  }
  mlir::Value Compare(mlir::arith::CmpFPredicate predicate, mlir::Value x,
                      mlir::Value y) {
    return Op<mlir::arith::CmpFOp>(predicate, x, y);
  }
  mlir::Value Select(mlir::Value condition, mlir::Value x, mlir::Value y) {
    return Op<mlir::arith::SelectOp>(condition, x, y);
  }
  mlir::Value And(mlir::Value x, mlir::Value y) {
    return Op<mlir::arith::AndIOp>(x, y);
  }
  mlir::Value Or(mlir::Value x, mlir::Value y) {
    return Op<mlir::arith::OrIOp>(x, y);
  }
  mlir::Value Add(mlir::Value x, mlir::Value y) {
    return Op<mlir::arith::AddIOp>(x, y);
  }
  mlir::Value Mul(mlir::Value x, mlir::Value y) {
    return Op<mlir::arith::MulIOp>(x, y);
  }
  mlir::Value ShiftRight(mlir::Value x, int amount, bool is_signed = false) {
    return is_signed ? Op<mlir::arith::ShRSIOp>(x, Int(x, amount))
                     : Op<mlir::arith::ShRUIOp>(x, Int(x, amount));
  }
  // A float's bits as an integer.
  mlir::Value Bits(mlir::Value x) {
    return Cast<mlir::arith::BitcastOp>(x, b_.getIntegerType(ElementBits(x)));
  }

  mlir::Builder& types() { return b_; }

 private:
  mlir::ImplicitLocOpBuilder& b_;
};

}  // namespace xla

#endif  // XLA_CODEGEN_SCALAR_ARITH_BUILDER_H_
