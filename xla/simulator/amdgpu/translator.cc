#include "xla/simulator/amdgpu/translator.h"

#include <numeric>
#include <string>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "llvm/Support/Error.h"
#include "llvm/Support/raw_ostream.h"
#include "xla/base/status.h"
#include "xla/simulator/engine/global_memory.h"

namespace xla::sim::amdgpu {
namespace {

template <typename T>
std::string ToString(const T& entity) {
  std::string text;
  llvm::raw_string_ostream(text) << entity;
  return std::string(absl::StripAsciiWhitespace(text));
}

void ReadLaunchBounds(const llvm::Function& kernel, Program& program) {
  llvm::StringRef range =
      kernel.getFnAttribute("amdgpu-flat-work-group-size").getValueAsString();
  range.split(',').second.getAsInteger(10, program.max_threads);
  if (const llvm::MDNode* size = kernel.getMetadata("reqd_work_group_size")) {
    Dim3& required = program.required_block_size.emplace();
    for (int axis = 0; axis < 3; ++axis) {
      required[axis] =
          llvm::mdconst::extract<llvm::ConstantInt>(size->getOperand(axis))
              ->getZExtValue();
    }
  }
}

}  // namespace

Translator::Translator(llvm::Function& kernel, std::string_view target,
                       int lanes, PlaceGlobal place_global)
    : kernel_(kernel),
      target_(target),
      layout_(kernel.getDataLayout()),
      place_global_(place_global),
      b_(kernel.getName().str(), lanes) {}

Registers Translator::Fail(std::string_view error) {
  if (error_.empty()) {
    error_ = error;
    if (!sources_.empty()) error_ += "\n  at " + ToString(*sources_.back());
  }
  return {b_.Constant(0)};
}

Registers Translator::Refuse(std::string_view what) {
  return Fail(absl::StrCat("the simulator does not know ", what));
}

Type Translator::ElementType(llvm::Type* type) {
  type = type->getScalarType();
  if (type->isHalfTy()) return kF16;
  if (type->isBFloatTy()) return kBf16;
  if (type->isFloatTy()) return kF32;
  if (type->isDoubleTy()) return kF64;
  if (type->isIntOrPtrTy()) {
    const int bits = layout_.getTypeSizeInBits(type);
    if (bits <= 64) return Unsigned(bits);
    if (type->isIntegerTy()) return Unsigned(std::gcd(bits, 64));
  }
  Refuse("the type " + ToString(*type));
  return kU64;
}

int Translator::RegisterCount(llvm::Type* type) {
  if (type->isVoidTy()) return 0;
  if (type->isArrayTy()) {
    return type->getArrayNumElements() *
           RegisterCount(type->getArrayElementType());
  }
  if (type->isStructTy()) {
    int count = 0;
    for (llvm::Type* field : type->subtypes()) count += RegisterCount(field);
    return count;
  }
  const int bits = ElementType(type).bits;
  return error_.empty() ? layout_.getTypeSizeInBits(type) / bits : 1;
}

Registers Translator::NewRegisters(llvm::Type* type) {
  Registers registers(RegisterCount(type));
  for (Register& r : registers) r = b_.NewRegister();
  return registers;
}

Registers Translator::Get(const llvm::Value* value) {
  if (const auto* constant = llvm::dyn_cast<llvm::Constant>(value)) {
    Registers registers = GetConstant(*constant);
    registers.resize(RegisterCount(value->getType()), b_.Constant(0));
    return registers;
  }
  // Only a phi is used before it is translated.
  auto [it, added] = frames_.back().values.try_emplace(value);
  if (added) it->second = NewRegisters(value->getType());
  return it->second;
}

Registers Translator::GetConstant(const llvm::Constant& constant) {
  llvm::Type* type = constant.getType();
  if (const auto* op = llvm::dyn_cast<llvm::ConstantExpr>(&constant)) {
    return TranslateOperator(*llvm::cast<llvm::Operator>(op));
  }
  if (const auto* global = llvm::dyn_cast<llvm::GlobalVariable>(&constant)) {
    return {AddressOf(*global)};
  }
  Registers registers;
  if (type->isAggregateType() || type->isVectorTy()) {
    const int count = RegisterCount(type);
    for (unsigned i = 0; std::ssize(registers) < count && error_.empty(); ++i) {
      absl::c_copy(Get(constant.getAggregateElement(i)),
                   std::back_inserter(registers));
    }
    return registers;
  }
  const int bits = ElementType(type).bits;
  if (llvm::isa<llvm::UndefValue>(constant)) {
    return {b_.Constant(kPoison & LowBits(bits))};
  }
  if (constant.isNullValue()) return {b_.Constant(0)};
  if (const auto* real = llvm::dyn_cast<llvm::ConstantFP>(&constant)) {
    return {b_.Constant(real->getValue().bitcastToAPInt().getLimitedValue())};
  }
  const auto* integer = llvm::dyn_cast<llvm::ConstantInt>(&constant);
  if (!integer) return Refuse("this kind of constant");
  for (unsigned bit = 0; bit < integer->getBitWidth(); bit += bits) {
    registers.push_back(
        b_.Constant(integer->getValue().extractBitsAsZExtValue(bits, bit)));
  }
  return registers;
}

Register Translator::AddressOf(const llvm::GlobalVariable& global) {
  if (global.getAddressSpace() != llvm::AMDGPUAS::LOCAL_ADDRESS) {
    absl::StatusOr<uint64_t> address = place_global_(global);
    if (!address.ok()) return Fail(address.status().message())[0];
    return b_.Constant(*address);
  }
  const int64_t bytes = layout_.getTypeAllocSize(global.getValueType());
  const int64_t alignment =
      layout_
          .getValueOrABITypeAlignment(global.getAlign(), global.getValueType())
          .value();
  if (bytes == 0) return b_.DynamicShared(alignment);
  auto [it, added] = shared_offsets_.try_emplace(&global);
  if (added) it->second = b_.AllocateShared(bytes, alignment);
  return b_.Constant(it->second);
}

void Translator::TakeEdge(const llvm::BasicBlock* from,
                          const llvm::BasicBlock* to) {
  Registers targets, sources;
  for (const llvm::PHINode& phi : to->phis()) {
    absl::c_copy(Get(&phi), std::back_inserter(targets));
    absl::c_copy(Get(phi.getIncomingValueForBlock(from)),
                 std::back_inserter(sources));
  }
  if (!error_.empty()) return;
  // The phis of a block all read before any writes.
  for (Register& source : sources) {
    if (absl::c_linear_search(targets, source)) {
      source = b_.EmitResult({.in = {source}});
    }
  }
  for (size_t i = 0; i < targets.size(); ++i) {
    b_.Emit({.out = {targets[i]}, .in = {sources[i]}});
  }
  b_.Jump(frames_.back().blocks.at(to));
}

void Translator::Terminate(const llvm::Instruction& terminator) {
  const llvm::BasicBlock* from = terminator.getParent();
  auto branch_if = [&](Register condition, const llvm::BasicBlock* to) {
    b_.SetGuard(condition, !to->phis().empty());
    if (to->phis().empty()) return b_.Jump(frames_.back().blocks.at(to));
    const int otherwise = b_.NewBlock();
    b_.Jump(otherwise);
    TakeEdge(from, to);
    b_.StartBlock(otherwise);
  };
  if (const auto* branch = llvm::dyn_cast<llvm::BranchInst>(&terminator)) {
    if (branch->isConditional()) {
      branch_if(Scalar(branch->getCondition()), branch->getSuccessor(0));
    }
    TakeEdge(from, branch->getSuccessor(branch->isConditional()));
  } else if (const auto* table =
                 llvm::dyn_cast<llvm::SwitchInst>(&terminator)) {
    const Register value = Scalar(table->getCondition());
    for (const auto& entry : table->cases()) {
      branch_if(b_.Compare(kEqual, kU64, value, Scalar(entry.getCaseValue())),
                entry.getCaseSuccessor());
    }
    TakeEdge(from, table->getDefaultDest());
  } else if (llvm::isa<llvm::ReturnInst>(terminator)) {
    const Frame& frame = frames_.back();
    if (!frame.result.empty()) {
      const Registers value = Get(terminator.getOperand(0));
      for (size_t i = 0; i < value.size() && error_.empty(); ++i) {
        b_.Emit({.out = {frame.result[i]}, .in = {value[i]}});
      }
    }
    b_.Jump(frame.return_block);
  } else if (llvm::isa<llvm::UnreachableInst>(terminator)) {
    b_.Emit({.opcode = Opcode::kTrap});
  } else {
    Refuse(terminator.getOpcodeName());
  }
}

Registers Translator::Call(const llvm::CallInst& call) {
  if (const auto* intrinsic = llvm::dyn_cast<llvm::IntrinsicInst>(&call)) {
    return Intrinsic(*intrinsic);
  }
  llvm::Function* callee = call.getCalledFunction();
  if (!callee) return Refuse("inline assembly or indirect calls");
  if (callee->isDeclaration() || callee->isVarArg()) {
    return Refuse("the function " + callee->getName().str());
  }
  for (const Frame& frame : frames_) {
    if (frame.function == callee) return Refuse("recursive functions");
  }
  std::vector<Registers> arguments;
  for (const llvm::Use& argument : call.args()) {
    if (call.isByValArgument(argument.getOperandNo())) return Refuse("byval");
    arguments.push_back(Get(argument));
  }
  return Inline(*callee, std::move(arguments));
}

Registers Translator::TranslateInstruction(const llvm::Instruction& i) {
  switch (i.getOpcode()) {
    case llvm::Instruction::PHI:
      return Get(&i);
    case llvm::Instruction::Call:
      return Call(llvm::cast<llvm::CallInst>(i));
    case llvm::Instruction::Load:
      return Load(llvm::cast<llvm::LoadInst>(i));
    case llvm::Instruction::Store:
      return Store(llvm::cast<llvm::StoreInst>(i));
    case llvm::Instruction::Alloca:
      return Allocate(llvm::cast<llvm::AllocaInst>(i));
    case llvm::Instruction::AtomicRMW:
      return Update(llvm::cast<llvm::AtomicRMWInst>(i));
    case llvm::Instruction::AtomicCmpXchg:
      return CompareAndSwap(llvm::cast<llvm::AtomicCmpXchgInst>(i));
    case llvm::Instruction::Fence:
      // Every access is complete before the next one starts.
      return {};
    default:
      if (!i.isTerminator()) {
        return TranslateOperator(llvm::cast<llvm::Operator>(i));
      }
      Terminate(i);
      return {};
  }
}

Registers Translator::Inline(llvm::Function& function,
                             std::vector<Registers> arguments) {
  if (llvm::Error error = function.materialize()) {
    return Fail(llvm::toString(std::move(error)));
  }
  Frame frame = {.function = &function,
                 .result = NewRegisters(function.getReturnType()),
                 .return_block = b_.NewBlock()};
  for (const llvm::Argument& argument : function.args()) {
    frame.values[&argument] = arguments[argument.getArgNo()];
  }
  for (const llvm::BasicBlock& block : function) {
    frame.blocks[&block] = b_.NewBlock();
  }
  frames_.push_back(std::move(frame));
  for (const llvm::BasicBlock* block :
       llvm::ReversePostOrderTraversal<llvm::Function*>(&function)) {
    b_.StartBlock(frames_.back().blocks.at(block));
    for (const llvm::Instruction& instruction : *block) {
      if (!error_.empty()) break;
      b_.BeginSource(sources_.size(), !llvm::isa<llvm::PHINode>(instruction));
      sources_.push_back(&instruction);
      Registers result = TranslateInstruction(instruction);
      frames_.back().values[&instruction] = std::move(result);
    }
  }
  b_.StartBlock(frames_.back().return_block);
  Registers result = frames_.back().result;
  frames_.pop_back();
  return result;
}

absl::StatusOr<Program> Translator::Translate() && {
  std::vector<Registers> arguments;
  for (const llvm::Argument& argument : kernel_.args()) {
    const bool by_reference = argument.hasByRefAttr();
    llvm::Type* type =
        by_reference ? argument.getParamByRefType() : argument.getType();
    const llvm::Align alignment = layout_.getValueOrABITypeAlignment(
        by_reference ? argument.getParamAlign() : std::nullopt, type);
    const int64_t offset =
        b_.AddParameter(layout_.getTypeAllocSize(type), alignment.value());
    if (by_reference) {
      arguments.push_back(
          {b_.Constant(WindowBase(Space::kParameter) + offset)});
    } else {
      arguments.push_back(Transfer({.opcode = Opcode::kLoad,
                                    .space = Space::kParameter,
                                    .in = {b_.Constant(offset)}},
                                   type, alignment, {}));
    }
  }
  Inline(kernel_, std::move(arguments));
  if (!error_.empty()) return InvalidArgument(error_);
  Program program = std::move(b_).Finish();
  ReadLaunchBounds(kernel_, program);
  program.describe_source = [sources = std::move(sources_)](int source) {
    return ToString(*sources[source]);
  };
  return program;
}

}  // namespace xla::sim::amdgpu
