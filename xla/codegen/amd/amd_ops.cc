// AMD's instructions.
#include "xla/codegen/amd/amd_ops.h"

#include "absl/base/no_destructor.h"
#include "mlir/Dialect/LLVMIR/ROCDLDialect.h"

namespace xla {
namespace {

namespace ROCDL = mlir::ROCDL;  // NOLINT(readability-identifier-naming)
using mlir::Type;
using mlir::Value;

class Amd : public TargetOps {
 public:
  Value ThreadId(Builder& b) const override {
    return b.create<ROCDL::ThreadIdXOp>(b.getI32Type());
  }

  Value BlockId(Builder& b) const override {
    return b.create<ROCDL::BlockIdXOp>(b.getI32Type());
  }

  void Barrier(Builder& b) const override { b.create<ROCDL::BarrierOp>(); }

  void PinLoads(Builder& b) const override {
    b.create<ROCDL::SchedBarrier>(/*mask=*/0);
  }

  Value ShuffleXor(Builder& b, Value word, int lane_mask) const override {
    const Type type = word.getType();
    if (lane_mask < 32) {
      // The pattern holds masks to AND, OR and XOR the lane with, 5 bits each.
      return b.create<ROCDL::DsSwizzleOp>(
          type, word, IntConstant(b, lane_mask << 10 | 0x1f));
    }
    // Only this one crosses the halves of a wave. It counts lanes in bytes.
    const Value thread = ThreadId(b);
    const Value lane = b.create<LLVM::AndOp>(thread, IntConstant(b, 63));
    const Value other = b.create<LLVM::XOrOp>(lane, IntConstant(b, lane_mask));
    return b.create<ROCDL::DsBpermuteOp>(
        type, b.create<LLVM::ShlOp>(other, IntConstant(b, 2)), word);
  }

  llvm::StringRef device_scope() const override { return "agent"; }

  Value MatrixOperand(Builder&, Value word, Type) const override {
    return word;
  }

  Values MultiplyAdd(Builder& b, Type type, mlir::ValueRange lhs,
                     mlir::ValueRange rhs,
                     mlir::ValueRange sums) const override {
    const char* name = type.isF32()   ? "llvm.amdgcn.mfma.f32.16x16x4f32"
                       : type.isF16() ? "llvm.amdgcn.mfma.f32.16x16x16f16"
                                      : "llvm.amdgcn.mfma.f32.16x16x16bf16.1k";
    const size_t words = type.isF32() ? 1 : 2;
    const Type operand_type =
        type.isF32()
            ? type
            : mlir::VectorType::get(4, type.isF16() ? type : b.getI16Type());
    const Type sum_type = mlir::VectorType::get(4, b.getF32Type());
    auto join = [&](Type joined, mlir::ValueRange parts) -> Value {
      return b.create<LLVM::BitcastOp>(joined, Pack(b, parts));
    };
    const Value no_broadcast = IntConstant(b, 0);
    Value sum = join(sum_type, sums);
    for (size_t i = 0; i < lhs.size(); i += words) {
      // A lane's results run along the first operand, so that is the columns.
      sum = CallIntrinsic(b, name, sum_type,
                          {join(operand_type, rhs.slice(i, words)),
                           join(operand_type, lhs.slice(i, words)), sum,
                           no_broadcast, no_broadcast, no_broadcast});
    }
    return Unpack(b, sum, b.getF32Type(), 4);
  }

  const SharedMemoryOps* shared_memory_ops() const override { return nullptr; }
};

}  // namespace

const TargetOps& AmdOps() {
  static const absl::NoDestructor<Amd> ops;
  return *ops;
}

}  // namespace xla
