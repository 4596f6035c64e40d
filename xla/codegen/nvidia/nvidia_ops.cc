// NVIDIA's instructions, from sm_80 on.
#include "xla/codegen/nvidia/nvidia_ops.h"

#include <limits>
#include <string>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"

namespace xla {
namespace {

namespace NVVM = mlir::NVVM;  // NOLINT(readability-identifier-naming)
using mlir::Type;
using mlir::Value;

Type StructOf(Type element, int count) {
  return LLVM::LLVMStructType::getLiteral(
      element.getContext(), llvm::SmallVector<Type>(count, element));
}

Values FieldsOf(Builder& b, Value structure, int count) {
  Values fields;
  for (int i = 0; i < count; ++i) {
    fields.push_back(b.create<LLVM::ExtractValueOp>(structure, i));
  }
  return fields;
}

class Nvidia : public TargetOps, public SharedMemoryOps {
 public:
  Value ThreadId(Builder& b) const override {
    return b.create<NVVM::ThreadIdXOp>(b.getI32Type());
  }

  Value BlockId(Builder& b) const override {
    return b.create<NVVM::BlockIdXOp>(b.getI32Type());
  }

  void Barrier(Builder& b) const override { b.create<NVVM::Barrier0Op>(); }

  // ptxas issues loads early by itself.
  void PinLoads(Builder&) const override {}

  Value ShuffleXor(Builder& b, Value word, int lane_mask) const override {
    const Values operands = {IntConstant(b, -1), word,
                             IntConstant(b, lane_mask), IntConstant(b, 31)};
    return CallIntrinsic(b, "llvm.nvvm.shfl.sync.bfly.i32", word.getType(),
                         operands);
  }

  llvm::StringRef device_scope() const override { return "device"; }

  Value MatrixOperand(Builder& b, Value word, Type type) const override {
    if (type.isBF16()) return word;
    if (type.isF16()) {
      return b.create<LLVM::BitcastOp>(mlir::VectorType::get(2, type), word);
    }
    // The unit would cut the low bits off, which makes every sum too small.
    const Value rounded =
        CallIntrinsic(b, "llvm.nvvm.f2tf32.rna", b.getI32Type(),
                      {b.create<LLVM::BitcastOp>(type, word)});
    // The largest floats, a common mask, must not round up to infinity.
    const Value size =
        b.create<LLVM::FAbsOp>(b.create<LLVM::BitcastOp>(type, rounded));
    const Value is_infinite = b.create<LLVM::FCmpOp>(
        LLVM::FCmpPredicate::oeq, size,
        b.create<LLVM::ConstantOp>(
            type, b.getF32FloatAttr(std::numeric_limits<float>::infinity())));
    return b.create<LLVM::SelectOp>(is_infinite, word, rounded);
  }

  Values MultiplyAdd(Builder& b, Type type, mlir::ValueRange lhs,
                     mlir::ValueRange rhs,
                     mlir::ValueRange sums) const override {
    Values operands = lhs;
    llvm::append_range(operands, rhs);
    llvm::append_range(operands, sums);
    const char* name = type.isF32()   ? "llvm.nvvm.mma.m16n8k8.row.col.tf32"
                       : type.isF16() ? "llvm.nvvm.mma.m16n8k16.row.col.f32.f32"
                                      : "llvm.nvvm.mma.m16n8k16.row.col.bf16";
    return FieldsOf(
        b, CallIntrinsic(b, name, StructOf(b.getF32Type(), 4), operands), 4);
  }

  const SharedMemoryOps* shared_memory_ops() const override { return this; }

  void StartCopy(Builder& b, Value shared, Value global, int bytes,
                 Value valid) const override {
    // Only 16-byte copies can bypass the first-level cache.
    std::string name =
        absl::StrCat("llvm.nvvm.cp.async.", bytes == 16 ? "cg" : "ca",
                     ".shared.global.", bytes);
    Values operands = {shared, global};
    if (valid) {
      name += ".s";
      const Value all = IntConstant(b, bytes);
      operands.push_back(
          b.create<LLVM::SelectOp>(valid, all, IntConstant(b, 0)));
    }
    b.create<LLVM::CallIntrinsicOp>(b.getStringAttr(name), operands);
  }

  void CommitCopies(Builder& b) const override {
    b.create<NVVM::CpAsyncCommitGroupOp>();
  }

  void WaitForCopies(Builder& b, int groups_left) const override {
    b.create<NVVM::CpAsyncWaitGroupOp>(groups_left);
  }

  Values LoadMatrices(Builder& b, Value row, int count,
                      bool transposed) const override {
    const Type word = b.getI32Type();
    const Value loaded = b.create<NVVM::LdMatrixOp>(
        count == 1 ? word : StructOf(word, count), row, count,
        transposed ? NVVM::MMALayout::col : NVVM::MMALayout::row);
    return count == 1 ? Values{loaded} : FieldsOf(b, loaded, count);
  }
};

}  // namespace

const TargetOps& NvidiaOps() {
  static const absl::NoDestructor<Nvidia> ops;
  return *ops;
}

}  // namespace xla
