// The IR instructions that touch memory.
#include <algorithm>
#include <bit>
#include <numeric>
#include <optional>

#include "absl/algorithm/container.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "xla/simulator/amdgpu/translator.h"

namespace xla::sim::amdgpu {
namespace {

constexpr uint64_t kMaxAccessBytes = 16;

std::optional<Op> OpOf(llvm::AtomicRMWInst::BinOp op) {
  using Update = llvm::AtomicRMWInst;
  switch (op) {
    case Update::Xchg:
      return Op::kMove;
    case Update::Add:
    case Update::FAdd:
      return Op::kAdd;
    case Update::Sub:
    case Update::FSub:
      return Op::kSub;
    case Update::And:
      return Op::kAnd;
    case Update::Or:
      return Op::kOr;
    case Update::Xor:
      return Op::kXor;
    case Update::Min:
    case Update::UMin:
    case Update::FMin:
      return Op::kMin;
    case Update::Max:
    case Update::UMax:
    case Update::FMax:
      return Op::kMax;
    case Update::FMinimum:
      return Op::kMinOrNan;
    case Update::FMaximum:
      return Op::kMaxOrNan;
    default:
      return std::nullopt;
  }
}

}  // namespace

Instruction Translator::Accessing(Opcode opcode, const llvm::Value* pointer,
                                  Type type) {
  Instruction access = {
      .opcode = opcode, .operation = {.type = type}, .in = {Scalar(pointer)}};
  switch (pointer->getType()->getPointerAddressSpace()) {
    case llvm::AMDGPUAS::FLAT_ADDRESS:
    case llvm::AMDGPUAS::CONSTANT_ADDRESS:  // It may point to parameters.
      break;
    case llvm::AMDGPUAS::GLOBAL_ADDRESS:
      access.space = Space::kGlobal;
      break;
    case llvm::AMDGPUAS::LOCAL_ADDRESS:
      access.space = Space::kShared;
      break;
    case llvm::AMDGPUAS::PRIVATE_ADDRESS:
      access.space = Space::kLocal;
      break;
    default:
      Refuse("this address space");
  }
  return access;
}

// Loads or stores a value in pieces as large as its alignment allows, so that
// the engine checks exactly the alignment that the IR claims.
Registers Translator::Transfer(Instruction access, llvm::Type* type,
                               llvm::Align align, const Registers& stored) {
  const int bits = ElementType(type).bits;
  if (!error_.empty()) return {};
  const uint64_t bytes = layout_.getTypeStoreSize(type);
  const uint64_t widest = std::min(align.value(), kMaxAccessBytes);
  const uint64_t unit = bits % 8 == 0 ? std::gcd(bits / 8, widest) : 1;
  access.operation.type = Unsigned(8 * unit);
  const bool loads = access.opcode == Opcode::kLoad;
  Registers units;
  if (!loads) units = Repack(stored, bits, 0, 8 * unit, bytes / unit);
  for (uint64_t done = 0, size; done < bytes; done += size) {
    size = std::min(widest, std::bit_floor(bytes - done));
    Instruction piece = access;
    piece.immediate = done;
    if (loads) {
      absl::c_copy(b_.EmitResults(piece, size / unit),
                   std::back_inserter(units));
    } else {
      std::copy_n(&units[done / unit], size / unit,
                  std::back_inserter(piece.in));
      b_.Emit(piece);
    }
  }
  return loads ? Repack(units, 8 * unit, 0, type) : Registers();
}

Registers Translator::Load(const llvm::LoadInst& load) {
  if (auto implicit = LoadImplicitArgument(load)) return *implicit;
  Instruction access = Accessing(Opcode::kLoad, load.getPointerOperand(), {});
  access.atomic = load.isAtomic() || load.isVolatile();
  return Transfer(access, load.getType(), load.getAlign(), {});
}

Registers Translator::Store(const llvm::StoreInst& store) {
  Instruction access = Accessing(Opcode::kStore, store.getPointerOperand(), {});
  access.atomic = store.isAtomic() || store.isVolatile();
  const llvm::Value* value = store.getValueOperand();
  return Transfer(access, value->getType(), store.getAlign(), Get(value));
}

Registers Translator::Allocate(const llvm::AllocaInst& alloca) {
  const std::optional<llvm::TypeSize> bytes = alloca.getAllocationSize(layout_);
  if (!bytes) return Refuse("allocations of a run-time size");
  return {b_.Constant(b_.AllocateLocal(*bytes, alloca.getAlign().value()))};
}

Registers Translator::Update(const llvm::AtomicRMWInst& update) {
  const llvm::AtomicRMWInst::BinOp kind = update.getOperation();
  const std::optional<Op> op = OpOf(kind);
  if (!op) return Refuse("this atomic operation");
  Type type = ElementType(update.getType());
  if (kind == llvm::AtomicRMWInst::Min || kind == llvm::AtomicRMWInst::Max) {
    type.kind = Type::kSigned;
  }
  Instruction atomic =
      Accessing(Opcode::kAtomic, update.getPointerOperand(), type);
  atomic.operation.op = *op;
  atomic.in.push_back(kNoRegister);
  // Each element is atomic by itself.
  Registers values = Get(update.getValOperand());
  for (Register& value : values) {
    atomic.in[1] = value;
    value = b_.EmitResult(atomic);
    atomic.immediate += type.bits / 8;
  }
  return values;
}

Registers Translator::CompareAndSwap(const llvm::AtomicCmpXchgInst& swap) {
  const Registers expected = Get(swap.getCompareOperand());
  if (expected.size() > 1) return Refuse("atomics of more than 64 bits");
  Instruction atomic =
      Accessing(Opcode::kCompareAndSwap, swap.getPointerOperand(),
                ElementType(swap.getCompareOperand()->getType()));
  atomic.in.push_back(expected[0]);
  atomic.in.push_back(Scalar(swap.getNewValOperand()));
  const Register old = b_.EmitResult(atomic);
  return {old, b_.Compare(kEqual, kU64, old, expected[0])};
}

// memcpy and memset, as a loop.
Registers Translator::CopyOrFill(const llvm::MemIntrinsic& call) {
  const auto* copy = llvm::dyn_cast<llvm::MemCpyInst>(&call);
  uint64_t step = 1;
  if (const auto* length =
          llvm::dyn_cast<llvm::ConstantInt>(call.getLength())) {
    step = std::gcd(length->getZExtValue(), 8);
    step = std::min(step, call.getDestAlign().valueOrOne().value());
    if (copy)
      step = std::min(step, copy->getSourceAlign().valueOrOne().value());
  }
  const Register offset = b_.EmitResult({.in = {b_.Constant(0)}});
  auto at_offset = [&](Opcode opcode, const llvm::Value* pointer) {
    Instruction access = Accessing(opcode, pointer, Unsigned(8 * step));
    access.in[0] = b_.Compute(Op::kAdd, kU64, {access.in[0], offset});
    return access;
  };
  const int loop = b_.NewBlock(), done = b_.NewBlock();
  b_.StartBlock(loop);
  b_.SetGuard(b_.Compare(kEqual, kU64, offset, Scalar(call.getLength())),
              false);
  b_.Jump(done);
  Instruction store = at_offset(Opcode::kStore, call.getRawDest());
  store.in.push_back(
      copy ? b_.EmitResult(at_offset(Opcode::kLoad, copy->getRawSource()))
           : b_.Pack(Registers(step, Scalar(call.getArgOperand(1))), 8));
  b_.Emit(store);
  b_.Assign(offset, b_.Compute(Op::kAdd, kU64, {offset, b_.Constant(step)}));
  b_.Jump(loop);
  b_.StartBlock(done);
  return {};
}

}  // namespace xla::sim::amdgpu
