// The IR operators that touch no memory.
#include <algorithm>
#include <vector>

#include "absl/algorithm/container.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/Support/AMDGPUAddrSpace.h"
#include "xla/simulator/amdgpu/translator.h"
#include "xla/simulator/engine/global_memory.h"

namespace xla::sim::amdgpu {
namespace {

using IR = llvm::Instruction;

bool IsWide(const llvm::Value* value) {
  return value->getType()->getScalarSizeInBits() > 64;
}

}  // namespace

Registers Translator::Map(
    const llvm::User& user,
    absl::FunctionRef<Register(const Registers&)> compute) {
  const auto* call = llvm::dyn_cast<llvm::CallBase>(&user);
  std::vector<Registers> operands;
  for (const llvm::Value* operand : call ? call->args() : user.operands()) {
    if (IsWide(operand) || IsWide(&user)) {
      return Refuse("arithmetic on more than 64 bits");
    }
    operands.push_back(Get(operand));
  }
  Registers results(operands[0].size());
  for (size_t i = 0; i < results.size(); ++i) {
    Registers in;
    for (const Registers& operand : operands) {
      in.push_back(operand[i % operand.size()]);
    }
    results[i] = compute(in);
  }
  return results;
}

Registers Translator::Arithmetic(const llvm::User& user, Op op,
                                 bool is_signed) {
  Type type = ElementType(user.getOperand(0)->getType());
  if (is_signed) type.kind = Type::kSigned;
  const bool flush =
      type == kF32 && kernel_.getDenormalMode(llvm::APFloat::IEEEsingle()) ==
                          llvm::DenormalMode::getPreserveSign();
  return Map(user, [&](const Registers& in) {
    return b_.Compute({.op = op, .type = type, .flush_subnormals = flush}, in);
  });
}

Registers Translator::Repack(const Registers& parts, int part_bits,
                             int first_bit, int bits, int count) {
  Registers results;
  for (int start = first_bit; std::ssize(results) < count; start += bits) {
    Register result = b_.Constant(0);
    for (int bit = start;
         bit < start + bits && bit / part_bits < std::ssize(parts);) {
      const int width =
          std::min(part_bits - bit % part_bits, start + bits - bit);
      Register piece = parts[bit / part_bits];
      if (width < part_bits) piece = b_.Extract(piece, bit % part_bits, width);
      result = bit == start ? piece : b_.Pack({result, piece}, bit - start);
      bit += width;
    }
    results.push_back(result);
  }
  return results;
}

Registers Translator::Repack(const Registers& parts, int part_bits,
                             int first_bit, llvm::Type* type) {
  return Repack(parts, part_bits, first_bit, ElementType(type).bits,
                RegisterCount(type));
}

Registers Translator::Cast(const llvm::Operator& cast) {
  const llvm::Value* operand = cast.getOperand(0);
  Type from = ElementType(operand->getType()), to = ElementType(cast.getType());
  const unsigned opcode = cast.getOpcode();
  if (opcode == IR::BitCast || (!cast.getType()->isVectorTy() &&
                                (opcode == IR::Trunc || opcode == IR::ZExt))) {
    return Repack(Get(operand), from.bits, 0, cast.getType());
  }
  if (opcode == IR::SExt || opcode == IR::SIToFP) from.kind = Type::kSigned;
  if (opcode == IR::FPToSI) to.kind = Type::kSigned;
  return Map(cast, [&](const Registers& in) {
    if (from.is_float() && !to.is_float()) {
      return b_.Compute({Op::kConvert, to, from, Rounding::kZero}, in);
    }
    if (opcode != IR::AddrSpaceCast || from.bits == 64) {
      return b_.Convert(to, from, in[0]);
    }
    const bool shared = operand->getType()->getPointerAddressSpace() ==
                        llvm::AMDGPUAS::LOCAL_ADDRESS;
    const uint64_t window = WindowBase(shared ? Space::kShared : Space::kLocal);
    return b_.Compute(Op::kAdd, to, {in[0], b_.Constant(window)});
  });
}

Registers Translator::Compare(const llvm::CmpInst& compare) {
  Type type = ElementType(compare.getOperand(0)->getType());
  if (compare.isSigned()) type.kind = Type::kSigned;
  // LLVM numbers its floating-point predicates as sets of the same relations.
  int relations = compare.getPredicate();
  if (compare.isIntPredicate()) {
    auto holds = [&](uint64_t x, uint64_t y) {
      return llvm::ICmpInst::compare(llvm::APInt(8, x), llvm::APInt(8, y),
                                     compare.getPredicate());
    };
    relations =
        holds(0, 0) * kEqual + holds(1, 0) * kGreater + holds(0, 1) * kLess;
  }
  return Map(compare, [&](const Registers& in) {
    return b_.Compare(relations, type, in[0], in[1]);
  });
}

Registers Translator::ElementAddress(const llvm::GEPOperator& gep) {
  if (gep.getType()->isVectorTy()) return Refuse("vectors of addresses");
  const Type type = ElementType(gep.getType());
  Register address = Scalar(gep.getPointerOperand());
  for (auto it = llvm::gep_type_begin(gep); it != llvm::gep_type_end(gep);
       ++it) {
    const llvm::Value* operand = it.getOperand();
    Register index = b_.Constant(1);
    uint64_t stride;
    if (llvm::StructType* fields = it.getStructTypeOrNull()) {
      stride = layout_.getStructLayout(fields)->getElementOffset(
          llvm::cast<llvm::ConstantInt>(operand)->getZExtValue());
    } else {
      stride = it.getSequentialElementStride(layout_);
      index = b_.Convert(Signed(type.bits),
                         Signed(ElementType(operand->getType()).bits),
                         Scalar(operand));
    }
    if (index == b_.Constant(0)) continue;
    address =
        b_.Compute(Op::kMulAdd, type, {index, b_.Constant(stride), address});
  }
  return {address};
}

int Translator::FirstRegister(llvm::Type* aggregate,
                              llvm::ArrayRef<unsigned> indices) {
  int first = 0;
  for (unsigned index : indices) {
    for (unsigned i = 0; i < index; ++i) {
      first +=
          RegisterCount(llvm::ExtractValueInst::getIndexedType(aggregate, i));
    }
    aggregate = llvm::ExtractValueInst::getIndexedType(aggregate, index);
  }
  return first;
}

// With constant indices these only rename registers.
Registers Translator::MoveElements(const llvm::Instruction& instruction) {
  const llvm::Value* source = instruction.getOperand(0);
  Registers elements = Get(source);
  if (IsWide(source)) return Refuse("vectors of wide integers");
  if (!error_.empty()) return {};
  if (const auto* get = llvm::dyn_cast<llvm::ExtractValueInst>(&instruction)) {
    auto first =
        elements.begin() + FirstRegister(source->getType(), get->getIndices());
    return {first, first + RegisterCount(get->getType())};
  }
  if (const auto* set = llvm::dyn_cast<llvm::InsertValueInst>(&instruction)) {
    absl::c_copy(
        Get(set->getInsertedValueOperand()),
        elements.begin() + FirstRegister(source->getType(), set->getIndices()));
    return elements;
  }
  const Register poison =
      Scalar(llvm::PoisonValue::get(source->getType()->getScalarType()));
  if (const auto* mix = llvm::dyn_cast<llvm::ShuffleVectorInst>(&instruction)) {
    absl::c_copy(Get(mix->getOperand(1)), std::back_inserter(elements));
    Registers results;
    for (int i : mix->getShuffleMask()) {
      results.push_back(i < 0 ? poison : elements[i]);
    }
    return results;
  }
  const bool inserts = instruction.getOpcode() == IR::InsertElement;
  const Register index = Scalar(instruction.getOperand(inserts ? 2 : 1));
  Register chosen = inserts ? Scalar(instruction.getOperand(1)) : poison;
  for (size_t i = 0; i < elements.size(); ++i) {
    const Register here = b_.Compare(kEqual, kU64, index, b_.Constant(i));
    if (inserts) {
      elements[i] = b_.Select(here, chosen, elements[i]);
    } else {
      chosen = b_.Select(here, elements[i], chosen);
    }
  }
  return inserts ? elements : Registers{chosen};
}

Registers Translator::TranslateOperator(const llvm::Operator& op) {
  if (IR::isCast(op.getOpcode())) return Cast(op);
  switch (op.getOpcode()) {
    case IR::Add:
    case IR::FAdd:
      return Arithmetic(op, Op::kAdd);
    case IR::Sub:
    case IR::FSub:
      return Arithmetic(op, Op::kSub);
    case IR::Mul:
    case IR::FMul:
      return Arithmetic(op, Op::kMul);
    case IR::UDiv:
    case IR::SDiv:
    case IR::FDiv:
      return Arithmetic(op, Op::kDiv, op.getOpcode() == IR::SDiv);
    case IR::URem:
    case IR::SRem:
    case IR::FRem:
      return Arithmetic(op, Op::kRem, op.getOpcode() == IR::SRem);
    case IR::And:
      return Arithmetic(op, Op::kAnd);
    case IR::Or:
      return Arithmetic(op, Op::kOr);
    case IR::Xor:
      return Arithmetic(op, Op::kXor);
    case IR::Shl:
      return Arithmetic(op, Op::kShiftLeft);
    case IR::AShr:
      return Arithmetic(op, Op::kShiftRight, true);
    case IR::LShr: {
      // The optimizer takes vectors apart as wide integers.
      const auto* amount = llvm::dyn_cast<llvm::ConstantInt>(op.getOperand(1));
      if (!amount || !IsWide(&op)) return Arithmetic(op, Op::kShiftRight);
      return Repack(Get(op.getOperand(0)), ElementType(op.getType()).bits,
                    amount->getLimitedValue(1 << 24), op.getType());
    }
    case IR::FNeg:
      return Map(op, [&](const Registers& in) {
        return b_.Negate(ElementType(op.getType()), in[0]);
      });
    case IR::ICmp:
    case IR::FCmp:
      return Compare(llvm::cast<llvm::CmpInst>(op));
    case IR::Select: {
      const Registers condition = Get(op.getOperand(0));
      const Registers if_false = Get(op.getOperand(2));
      Registers results = Get(op.getOperand(1));
      for (size_t i = 0; i < results.size() && error_.empty(); ++i) {
        results[i] = b_.Select(condition[i * condition.size() / results.size()],
                               results[i], if_false[i]);
      }
      return results;
    }
    case IR::Freeze:
      return Get(op.getOperand(0));
    case IR::GetElementPtr:
      return ElementAddress(llvm::cast<llvm::GEPOperator>(op));
    case IR::ExtractElement:
    case IR::InsertElement:
    case IR::ShuffleVector:
    case IR::ExtractValue:
    case IR::InsertValue:
      if (const auto* instruction = llvm::dyn_cast<IR>(&op)) {
        return MoveElements(*instruction);
      }
      [[fallthrough]];
    default:
      return Refuse(IR::getOpcodeName(op.getOpcode()));
  }
}

}  // namespace xla::sim::amdgpu
