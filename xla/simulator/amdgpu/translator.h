// Translates one kernel of AMDGPU LLVM IR, with every call inlined.
#ifndef XLA_SIMULATOR_AMDGPU_TRANSLATOR_H_
#define XLA_SIMULATOR_AMDGPU_TRANSLATOR_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"
#include "xla/simulator/engine/builder.h"

namespace xla::sim::amdgpu {

// An argument that must be a constant.
inline uint64_t Immediate(const llvm::IntrinsicInst& call, int index) {
  return llvm::cast<llvm::ConstantInt>(call.getArgOperand(index))
      ->getZExtValue();
}

// An IR value is a list of registers, one for each scalar in it. Methods never
// fail outright: they note the first error and return something harmless.
class Translator {
 public:
  using PlaceGlobal =
      absl::FunctionRef<absl::StatusOr<uint64_t>(const llvm::GlobalVariable&)>;

  Translator(llvm::Function& kernel, std::string_view target, int lanes,
             PlaceGlobal place_global);

  absl::StatusOr<Program> Translate() &&;

 private:
  // One inlined call.
  struct Frame {
    const llvm::Function* function;
    absl::flat_hash_map<const llvm::Value*, Registers> values;
    absl::flat_hash_map<const llvm::BasicBlock*, int> blocks;
    Registers result;
    int return_block;
  };

  // translator.cc: types, values and control flow.
  // The type of a scalar or of a vector's elements. An integer wider than a
  // lane is held as several narrower ones.
  Type ElementType(llvm::Type* type);
  int RegisterCount(llvm::Type* type);
  Registers NewRegisters(llvm::Type* type);
  Registers Get(const llvm::Value* value);
  Register Scalar(const llvm::Value* value) { return Get(value)[0]; }
  Registers GetConstant(const llvm::Constant& constant);
  Register AddressOf(const llvm::GlobalVariable& global);
  Registers Inline(llvm::Function& function, std::vector<Registers> arguments);
  Registers TranslateInstruction(const llvm::Instruction& instruction);
  Registers Call(const llvm::CallInst& call);
  void Terminate(const llvm::Instruction& terminator);
  void TakeEdge(const llvm::BasicBlock* from, const llvm::BasicBlock* to);
  Registers Fail(std::string_view error);
  Registers Refuse(std::string_view what);

  // operators.cc: what needs no memory, for instructions and constants alike.
  // Applies `compute` to each element of the operands. A scalar is repeated.
  Registers Map(const llvm::User& user,
                absl::FunctionRef<Register(const Registers&)> compute);
  Registers Arithmetic(const llvm::User& user, Op op, bool is_signed = false);
  // Cuts the bits of `parts`, from `first_bit` on, into a value of `type`.
  Registers Repack(const Registers& parts, int part_bits, int first_bit,
                   llvm::Type* type);
  Registers Repack(const Registers& parts, int part_bits, int first_bit,
                   int bits, int count);
  Registers TranslateOperator(const llvm::Operator& op);
  Registers Cast(const llvm::Operator& cast);
  Registers Compare(const llvm::CmpInst& compare);
  Registers ElementAddress(const llvm::GEPOperator& gep);
  Registers MoveElements(const llvm::Instruction& instruction);
  int FirstRegister(llvm::Type* aggregate, llvm::ArrayRef<unsigned> indices);

  // memory.cc
  Instruction Accessing(Opcode opcode, const llvm::Value* pointer, Type type);
  Registers Transfer(Instruction access, llvm::Type* type, llvm::Align align,
                     const Registers& stored);
  Registers Load(const llvm::LoadInst& load);
  Registers Store(const llvm::StoreInst& store);
  Registers Allocate(const llvm::AllocaInst& alloca);
  Registers Update(const llvm::AtomicRMWInst& update);
  Registers CompareAndSwap(const llvm::AtomicCmpXchgInst& swap);
  Registers CopyOrFill(const llvm::MemIntrinsic& call);

  // intrinsics.cc: those that every target has.
  Registers Intrinsic(const llvm::IntrinsicInst& call);
  Registers RoundToIntegral(const llvm::IntrinsicInst& call, Rounding rounding);
  Registers FunnelShift(const llvm::IntrinsicInst& call, bool left);
  Registers WithOverflow(const llvm::BinaryOpIntrinsic& call);
  Registers ReduceVector(const llvm::IntrinsicInst& call, Op op,
                         bool is_signed = false);

  // gpu_intrinsics.cc: llvm.amdgcn.*.
  Registers GpuIntrinsic(const llvm::IntrinsicInst& call);
  std::optional<Registers> LoadImplicitArgument(const llvm::LoadInst& load);
  Registers Permute(const llvm::Value* value, Register lane, Register if_idle);
  Registers Swizzle(const llvm::IntrinsicInst& call);
  Registers DataParallelMove(const llvm::IntrinsicInst& call);

  // matrix_intrinsics.cc: MFMA and WMMA.
  Registers MultiplyMatrices(const llvm::IntrinsicInst& call);

  llvm::Function& kernel_;
  const std::string_view target_;
  const llvm::DataLayout& layout_;
  PlaceGlobal place_global_;
  Builder b_;
  std::vector<Frame> frames_;
  std::vector<const llvm::Instruction*> sources_;
  absl::flat_hash_map<const llvm::GlobalVariable*, int64_t> shared_offsets_;
  std::string error_;
};

}  // namespace xla::sim::amdgpu

#endif  // XLA_SIMULATOR_AMDGPU_TRANSLATOR_H_
