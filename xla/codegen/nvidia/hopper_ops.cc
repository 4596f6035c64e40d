#include "xla/codegen/nvidia/hopper_ops.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "mlir/Dialect/LLVMIR/NVVMDialect.h"
#include "xla/base/math.h"
#include "xla/executable/tensor_map.h"

namespace xla::hopper {
namespace {

using mlir::Type;
using mlir::Value;

// One statement of inline PTX. Results come first; each method gives the names
// by which the text refers to what it adds.
class Assembly {
 public:
  explicit Assembly(Builder& b) : b_(b) {}

  std::string Results(Type type, size_t count) {
    std::vector<std::string> names;
    for (size_t i = 0; i < count; ++i) {
      results_.push_back(type);
      names.push_back(Add(absl::StrCat("=", ClassOf(type))));
    }
    return absl::StrJoin(names, ",");
  }

  // Results that start as `values`.
  std::string Updated(mlir::ValueRange values) {
    std::vector<std::string> names;
    for (Value value : values) names.push_back(Results(value.getType(), 1));
    for (size_t i = 0; i < values.size(); ++i) {
      operands_.push_back(values[i]);
      Add(absl::StrCat(i));
    }
    return absl::StrJoin(names, ",");
  }

  std::string Read(mlir::ValueRange values) {
    std::vector<std::string> names;
    for (Value value : values) {
      if (auto pointer =
              llvm::dyn_cast<LLVM::LLVMPointerType>(value.getType())) {
        value = b_.create<LLVM::PtrToIntOp>(
            b_.getIntegerType(pointer.getAddressSpace() == 0 ? 64 : 32), value);
      }
      operands_.push_back(value);
      names.push_back(Add(std::string(ClassOf(value.getType()))));
    }
    return absl::StrJoin(names, ",");
  }

  Values Emit(const std::string& text) {
    constraints_.emplace_back("~{memory}");
    llvm::SmallVector<Type, 1> type;
    if (results_.size() == 1) type = {results_[0]};
    if (results_.size() > 1) {
      type = {LLVM::LLVMStructType::getLiteral(b_.getContext(), results_)};
    }
    const mlir::NamedAttribute attributes[] = {
        b_.getNamedAttr("asm_string", b_.getStringAttr(text)),
        b_.getNamedAttr("constraints",
                        b_.getStringAttr(absl::StrJoin(constraints_, ","))),
        b_.getNamedAttr("has_side_effects", b_.getUnitAttr())};
    auto call = b_.create<LLVM::InlineAsmOp>(type, operands_, attributes);
    if (results_.size() < 2) return call->getResults();
    Values fields;
    for (size_t i = 0; i < results_.size(); ++i) {
      fields.push_back(b_.create<LLVM::ExtractValueOp>(call.getRes(), i));
    }
    return fields;
  }

 private:
  static std::string_view ClassOf(Type type) {
    if (type.isF32()) return "f";
    return type.isInteger(1) ? "b" : type.isInteger(64) ? "l" : "r";
  }

  std::string Add(std::string constraint) {
    constraints_.push_back(std::move(constraint));
    return absl::StrCat("$", constraints_.size() - 1);
  }

  Builder& b_;
  llvm::SmallVector<Type> results_;
  Values operands_;
  std::vector<std::string> constraints_;
};

// `text` refers to the operands as $0, $1, ...
void Emit(Builder& b, const std::string& text, mlir::ValueRange operands = {}) {
  Assembly assembly(b);
  assembly.Read(operands);
  assembly.Emit(text);
}

// The registers pass through, so that no use of them moves across.
Values EmitAround(Builder& b, const std::string& text,
                  mlir::ValueRange registers) {
  Assembly assembly(b);
  assembly.Updated(registers);
  return assembly.Emit(text);
}

std::string_view PtxName(PrimitiveType type) {
  switch (type) {
    case PrimitiveType::kF32:
      return "tf32";
    case PrimitiveType::kF8E4M3FN:
      return "e4m3";
    case PrimitiveType::kF8E5M2:
      return "e5m2";
    default:
      return PrimitiveTypeName(type);
  }
}

}  // namespace

Value UniformWarp(Builder& b, Value thread) {
  const Values operands = {IntConstant(b, -1),
                           b.create<LLVM::LShrOp>(thread, IntConstant(b, 5)),
                           IntConstant(b, 0), IntConstant(b, 31)};
  return CallIntrinsic(b, "llvm.nvvm.shfl.sync.idx.i32", thread.getType(),
                       operands);
}

Value Elect(Builder& b) {
  Assembly assembly(b);
  assembly.Results(b.getI32Type(), 1);
  assembly.Results(b.getI1Type(), 1);
  return assembly.Emit("elect.sync $0|$1, -1;")[1];
}

void FenceSharedMemory(Builder& b) {
  Emit(b, "fence.proxy.async.shared::cta;");
}

// The "Matrix Descriptor Format" of the PTX ISA.
int64_t DescriptorBits(int64_t span_bytes, int64_t bytes_between_spans) {
  const uint64_t swizzle = Log2Floor(256 / span_bytes);
  const uint64_t bytes_between_blocks = 8 * span_bytes;
  return static_cast<int64_t>(swizzle << 62 | bytes_between_blocks / 16 << 32 |
                              bytes_between_spans / 16 << 16);
}

Values BeginProducts(Builder& b, mlir::ValueRange registers) {
  return EmitAround(b, "wgmma.fence.sync.aligned;", registers);
}

Values StartProduct(Builder& b, const GroupProduct& product,
                    mlir::ValueRange lhs, Value rhs, mlir::ValueRange sums) {
  const bool is_float = IsFloat(product.lhs);
  const int bytes = ByteWidth(product.lhs);
  const bool lhs_is_held = lhs.size() > 1;
  Assembly assembly(b);
  std::string text = absl::StrCat(
      "wgmma.mma_async.sync.aligned.m64n", product.columns, "k", 32 / bytes,
      is_float ? ".f32." : ".s32.", PtxName(product.lhs), ".",
      PtxName(product.rhs), " {",
      sums.empty() ? assembly.Results(
                         is_float ? Type(b.getF32Type()) : Type(b.getI32Type()),
                         product.columns / 2)
                   : assembly.Updated(sums),
      "}, ");
  const std::string left = assembly.Read(lhs);
  absl::StrAppend(&text, lhs_is_held ? absl::StrCat("{", left, "}") : left);
  absl::StrAppend(&text, ", ", assembly.Read(rhs), ", ", sums.empty() ? 0 : 1);
  if (is_float) text += ", 1, 1";  // Neither operand is negated.
  if (bytes == 2) {
    if (!lhs_is_held) text += product.lhs_is_transposed ? ", 1" : ", 0";
    text += product.rhs_is_transposed ? ", 1" : ", 0";
  }
  return assembly.Emit(text + ";");
}

void CommitProducts(Builder& b) { Emit(b, "wgmma.commit_group.sync.aligned;"); }

Values WaitForProducts(Builder& b, int batches_left, mlir::ValueRange sums) {
  return EmitAround(
      b, absl::StrCat("wgmma.wait_group.sync.aligned ", batches_left, ";"),
      sums);
}

void EndBasicBlock(Builder& b, Value natural) {
  Emit(b, "{ .reg .pred never; setp.lt.s32 never, $0, 0; @never trap; }",
       natural);
}

void InitializeMbarrier(Builder& b, Value predicate, Value mbarrier,
                        Value arrivals) {
  Emit(b, "@$0 mbarrier.init.shared::cta.b64 [$1], $2;",
       {predicate, mbarrier, arrivals});
}

void InvalidateMbarrier(Builder& b, Value predicate, Value mbarrier) {
  Emit(b, "@$0 mbarrier.inval.shared::cta.b64 [$1];", {predicate, mbarrier});
}

void Arrive(Builder& b, Value predicate, Value mbarrier) {
  Emit(b, "@$0 mbarrier.arrive.shared::cta.b64 _, [$1];",
       {predicate, mbarrier});
}

void ArriveExpecting(Builder& b, Value predicate, Value mbarrier,
                     int64_t bytes) {
  Emit(b,
       absl::StrCat("@$0 mbarrier.arrive.expect_tx.shared.b64 _, [$1], ", bytes,
                    ";"),
       {predicate, mbarrier});
}

void AwaitPhase(Builder& b, Value mbarrier, Value parity) {
  Emit(b,
       "{\n\t.reg .pred ended;\nawait:\n"
       "\tmbarrier.try_wait.parity.shared.b64 ended, [$0], $1;\n"
       "\t@!ended bra.uni await;\n\t}",
       {mbarrier, parity});
}

Value AddTensorMap(LLVM::LLVMFuncOp kernel) {
  mlir::Builder b(kernel);
  const auto bytes =
      LLVM::LLVMArrayType::get(b.getI8Type(), TensorMap::kEncodedBytes);
  const auto attributes = b.getDictionaryAttr(
      {b.getNamedAttr("llvm.byval", mlir::TypeAttr::get(bytes)),
       b.getNamedAttr("llvm.align",
                      b.getI64IntegerAttr(TensorMap::kEncodedAlignment)),
       b.getNamedAttr("nvvm.grid_constant", b.getUnitAttr())});
  // insertArgument fails for a function that returns void.
  llvm::SmallVector<mlir::DictionaryAttr> all;
  kernel.getAllArgAttrs(all);
  all.push_back(attributes);
  mlir::Block& entry = kernel.getBody().front();
  const Value pointer =
      entry.addArgument(b.getType<LLVM::LLVMPointerType>(), kernel.getLoc());
  kernel.setFunctionType(
      LLVM::LLVMFunctionType::get(kernel.getFunctionType().getReturnType(),
                                  llvm::to_vector(entry.getArgumentTypes())));
  kernel.setAllArgAttrs(all);
  return pointer;
}

void StartBoxCopy(Builder& b, Value predicate, Value shared, Value tensor_map,
                  mlir::ValueRange coordinates, Value mbarrier) {
  Assembly assembly(b);
  assembly.Read({predicate, shared, tensor_map, mbarrier});
  assembly.Emit(absl::StrCat(
      "@$0 cp.async.bulk.tensor.", coordinates.size(),
      "d.shared::cluster.global.mbarrier::complete_tx::bytes [$1], [$2, {",
      assembly.Read(coordinates), "}], [$3];"));
}

void NamedBarrier(Builder& b, int name, int threads) {
  Emit(b, absl::StrCat("bar.sync ", name, ", ", threads, ";"));
}

void NameBarriers(mlir::Operation* op, int name, int threads) {
  op->walk([&](mlir::NVVM::Barrier0Op barrier) {
    Builder b(barrier.getLoc(), barrier);
    NamedBarrier(b, name, threads);
    barrier.erase();
  });
}

void SetRegistersAtLaunch(LLVM::LLVMFuncOp kernel, int count) {
  kernel->setAttr("nvvm.maxnreg",
                  mlir::Builder(kernel).getI32IntegerAttr(count));
}

void LowerRegisters(Builder& b, int count) {
  Emit(b, absl::StrCat("setmaxnreg.dec.sync.aligned.u32 ", count, ";"));
}

void RaiseRegisters(Builder& b, int count) {
  Emit(b, absl::StrCat("setmaxnreg.inc.sync.aligned.u32 ", count, ";"));
}

}  // namespace xla::hopper
