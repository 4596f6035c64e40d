// The instructions in which the vendors differ.
#ifndef XLA_CODEGEN_LOWERING_TARGET_OPS_H_
#define XLA_CODEGEN_LOWERING_TARGET_OPS_H_

#include <cstdint>

#include "llvm/ADT/SmallVector.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/ImplicitLocOpBuilder.h"

namespace xla {

struct MatrixInstruction;

namespace LLVM = mlir::LLVM;  // NOLINT(readability-identifier-naming)
using Builder = mlir::ImplicitLocOpBuilder;
using Values = llvm::SmallVector<mlir::Value>;

inline mlir::Value IntConstant(Builder& b, int64_t value, unsigned bits = 32) {
  return b.create<mlir::LLVM::ConstantOp>(
      b.getIntegerType(bits),
      llvm::APInt(bits, value, /*isSigned=*/true, /*implicitTrunc=*/true));
}

inline mlir::Value CallIntrinsic(Builder& b, llvm::StringRef name,
                                 mlir::Type result, mlir::ValueRange operands) {
  return b
      .create<mlir::LLVM::CallIntrinsicOp>(result, b.getStringAttr(name),
                                           operands)
      .getResult(0);
}

// Scalars as one integer, or as a vector of i32 past 4 bytes, and back again.
mlir::Type PackedType(mlir::Type element, int64_t count);
mlir::Value Pack(Builder& b, mlir::ValueRange scalars);
Values Unpack(Builder& b, mlir::Value packed, mlir::Type element,
              int64_t count);

inline int ByteWidth(mlir::Type type) {
  return static_cast<int>(type.getIntOrFloatBitWidth() + 7) / 8;
}

// What devices with `has_async_copies` and `has_matrix_loads` can do besides.
class SharedMemoryOps {
 public:
  virtual ~SharedMemoryOps() = default;

  // Writes zeros unless `valid`, which may be null.
  virtual void StartCopy(Builder& b, mlir::Value shared, mlir::Value global,
                         int bytes, mlir::Value valid) const = 0;
  // Closes a group of copies.
  virtual void CommitCopies(Builder& b) const = 0;
  virtual void WaitForCopies(Builder& b, int groups_left) const = 0;
  // Gives an i32 for each matrix.
  virtual Values LoadMatrices(Builder& b, mlir::Value row, int count,
                              bool transposed) const = 0;
};

class TargetOps {
 public:
  virtual ~TargetOps() = default;

  virtual mlir::Value ThreadId(Builder& b) const = 0;
  virtual mlir::Value BlockId(Builder& b) const = 0;
  virtual void Barrier(Builder& b) const = 0;
  // Keeps loads and their uses apart: nothing is moved across it.
  virtual void PinLoads(Builder& b) const = 0;
  // The i32 `word` of the lane whose number differs in `lane_mask`.
  virtual mlir::Value ShuffleXor(Builder& b, mlir::Value word,
                                 int lane_mask) const = 0;
  // LLVM's name for the scope of all threads on the device.
  virtual llvm::StringRef device_scope() const = 0;

  // On the bits of an f32. The matrix unit would cut the low ones off, which
  // makes every sum too small. The largest floats, a common mask, stay finite.
  virtual mlir::Value RoundToTf32(Builder& b, mlir::Value word) const = 0;
  // One step. Operands other than f64 are packed into i32.
  virtual Values MultiplyAdd(Builder& b, const MatrixInstruction& instruction,
                             mlir::ValueRange lhs, mlir::ValueRange rhs,
                             mlir::ValueRange sums) const = 0;

  // Null if the vendor has none.
  virtual const SharedMemoryOps* shared_memory_ops() const = 0;
};

}  // namespace xla

#endif  // XLA_CODEGEN_LOWERING_TARGET_OPS_H_
