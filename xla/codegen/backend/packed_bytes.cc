#include "xla/codegen/backend/packed_bytes.h"

#include <cstdint>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "llvm/Analysis/VectorUtils.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/PatternMatch.h"

namespace xla {
namespace {

using llvm::Instruction;
using llvm::Value;

// The number of words in a vector of bytes, or 0 for any other type.
unsigned WordsIn(const llvm::Type* type) {
  const auto* vector = llvm::dyn_cast<llvm::FixedVectorType>(type);
  if (vector == nullptr || !vector->getElementType()->isIntegerTy(8)) return 0;
  return vector->getNumElements() % 4 == 0 ? vector->getNumElements() / 4 : 0;
}

// Goes through one block in order, so that what it has made can be used again.
class BlockRewriter {
 public:
  explicit BlockRewriter(llvm::BasicBlock& block) : block_(block), b_(&block) {}

  bool Run() {
    for (Instruction& instruction : block_) {
      b_.SetInsertPoint(&instruction);
      if (auto* binary = llvm::dyn_cast<llvm::BinaryOperator>(&instruction)) {
        RewriteArithmetic(*binary);
      } else if (auto* last =
                     llvm::dyn_cast<llvm::InsertElementInst>(&instruction)) {
        RewriteVector(*last);
      } else if (llvm::isa<llvm::SIToFPInst, llvm::UIToFPInst>(instruction)) {
        RewriteConversion(instruction);
      }
    }
    return !words_.empty();
  }

 private:
  struct Byte {
    Value* word;
    int place;
  };

  llvm::Type* FourBytes() {
    return llvm::FixedVectorType::get(b_.getInt8Ty(), 4);
  }
  llvm::Type* Words(unsigned count) {
    return llvm::FixedVectorType::get(b_.getInt32Ty(), count);
  }
  Value* EachByte(uint8_t byte) { return b_.getInt32(byte * 0x01010101U); }

  std::optional<Byte> Locate(Value* scalar) {
    if (const auto known = results_.find(scalar); known != results_.end()) {
      return known->second;
    }
    using namespace llvm::PatternMatch;  // NOLINT(google-build-using-namespace)
    Value* vector = nullptr;
    uint64_t index = 0;
    if (!match(scalar, m_ExtractElt(m_Value(vector), m_ConstantInt(index)))) {
      return std::nullopt;
    }
    const unsigned count = WordsIn(vector->getType());
    if (index / 4 >= count) return std::nullopt;
    Value*& word = words_[{vector, index / 4}];
    if (word == nullptr) {
      word = count == 1
                 ? b_.CreateBitCast(vector, b_.getInt32Ty())
                 : b_.CreateExtractElement(
                       b_.CreateBitCast(vector, Words(count)), index / 4);
    }
    return Byte{word, static_cast<int>(index % 4)};
  }

  // Null if the operation would carry between bytes.
  Value* Apply(Instruction::BinaryOps opcode, Value* word, uint8_t constant) {
    if (Instruction::isShift(opcode) && constant > 7) return nullptr;
    switch (opcode) {
      case Instruction::And:
      case Instruction::Or:
      case Instruction::Xor:
        return b_.CreateBinOp(opcode, word, EachByte(constant));
      case Instruction::Add: {
        Value* low = b_.CreateAdd(b_.CreateAnd(word, EachByte(0x7f)),
                                  EachByte(constant & 0x7f));
        Value* top = b_.CreateXor(word, EachByte(constant));
        return b_.CreateXor(low, b_.CreateAnd(top, EachByte(0x80)));
      }
      case Instruction::Shl:
        return b_.CreateAnd(b_.CreateShl(word, constant),
                            EachByte(0xff << constant));
      case Instruction::LShr:
        return b_.CreateAnd(b_.CreateLShr(word, constant),
                            EachByte(0xff >> constant));
      case Instruction::AShr: {
        // The product copies each sign bit to the places above it.
        Value* shifted = Apply(Instruction::LShr, word, constant);
        Value* signs = b_.CreateAnd(shifted, EachByte(0x80 >> constant));
        return b_.CreateAdd(
            b_.CreateMul(signs, b_.getInt32((2 << constant) - 2)), shifted);
      }
      default:
        return nullptr;
    }
  }

  void RewriteArithmetic(llvm::BinaryOperator& binary) {
    const auto* right = llvm::dyn_cast<llvm::ConstantInt>(binary.getOperand(1));
    if (right == nullptr || !binary.getType()->isIntegerTy(8)) return;
    const std::optional<Byte> left = Locate(binary.getOperand(0));
    if (!left) return;
    const auto constant = static_cast<uint8_t>(right->getZExtValue());
    Value*& word = applied_[{binary.getOpcode(), left->word, constant}];
    if (word == nullptr) word = Apply(binary.getOpcode(), left->word, constant);
    if (word == nullptr) return;
    Value* result = b_.CreateExtractElement(b_.CreateBitCast(word, FourBytes()),
                                            left->place);
    results_[result] = {word, left->place};
    binary.replaceAllUsesWith(result);
  }

  // NVIDIA converts a word to f32 on its main units, and anything narrower on
  // those for special functions.
  void RewriteConversion(Instruction& convert) {
    llvm::Type* type = convert.getType();
    if (type->isDoubleTy()) return;
    const std::optional<Byte> byte = Locate(convert.getOperand(0));
    if (!byte) return;
    Value* top = b_.CreateShl(byte->word, 24 - 8 * byte->place);
    Value* number = llvm::isa<llvm::SIToFPInst>(convert)
                        ? b_.CreateAShr(top, 24)
                        : b_.CreateLShr(top, 24);
    convert.replaceAllUsesWith(
        b_.CreateFPTrunc(b_.CreateSIToFP(number, b_.getFloatTy()), type));
  }

  Value* Permute(Value* low, Value* high, llvm::ArrayRef<int> places) {
    return b_.CreateBitCast(
        b_.CreateShuffleVector(b_.CreateBitCast(low, FourBytes()),
                               b_.CreateBitCast(high, FourBytes()), places),
        b_.getInt32Ty());
  }

  // One permutation for each source after the first.
  Value* Gather(llvm::ArrayRef<Byte> bytes) {
    Value* word = bytes[0].word;
    llvm::SmallVector<int, 4> places;
    llvm::SmallVector<Value*, 4> sources;
    for (const Byte& byte : bytes) {
      places.push_back(byte.word == word ? byte.place : 0);
      if (byte.word != word && !llvm::is_contained(sources, byte.word)) {
        sources.push_back(byte.word);
      }
    }
    if (sources.empty()) return Permute(word, word, places);
    for (Value* source : sources) {
      for (int i = 0; i < 4; ++i) {
        if (bytes[i].word == source) places[i] = 4 + bytes[i].place;
      }
      word = Permute(word, source, places);
      places = {0, 1, 2, 3};
    }
    return word;
  }

  void RewriteVector(llvm::InsertElementInst& last) {
    const unsigned count = WordsIn(last.getType());
    if (count == 0 || results_.empty() ||
        llvm::any_of(last.users(), llvm::IsaPred<llvm::InsertElementInst>)) {
      return;
    }
    llvm::SmallVector<Byte, 16> bytes;
    for (unsigned i = 0; i < 4 * count; ++i) {
      Value* scalar = llvm::findScalarElement(&last, i);
      const std::optional<Byte> byte = scalar ? Locate(scalar) : std::nullopt;
      if (!byte) return;
      bytes.push_back(*byte);
    }
    Value* words = llvm::PoisonValue::get(Words(count));
    for (size_t i = 0; i < count; ++i) {
      Value* word = Gather(llvm::ArrayRef(bytes).slice(4 * i, 4));
      words = count == 1 ? word : b_.CreateInsertElement(words, word, i);
    }
    last.replaceAllUsesWith(b_.CreateBitCast(words, last.getType()));
  }

  llvm::BasicBlock& block_;
  llvm::IRBuilder<> b_;
  std::map<std::pair<Value*, uint64_t>, Value*> words_;
  std::map<std::tuple<unsigned, Value*, uint8_t>, Value*> applied_;
  llvm::DenseMap<Value*, Byte> results_;
};

void CompareUnsigned(llvm::ICmpInst& compare) {
  if (!compare.isSigned()) return;
  Value* bytes[] = {compare.getOperand(0), compare.getOperand(1)};
  for (Value*& byte : bytes) {
    if (auto* wide = llvm::dyn_cast<llvm::SExtInst>(byte))
      byte = wide->getOperand(0);
    if (!byte->getType()->isIntegerTy(8) || llvm::isa<llvm::Constant>(byte))
      return;
  }
  llvm::IRBuilder<> b(&compare);
  for (const int i : {0, 1}) compare.setOperand(i, b.CreateXor(bytes[i], 0x80));
  compare.setPredicate(compare.getUnsignedPredicate());
}

// If `last` completes a vector of bytes of which some are constants.
void PackByShifts(llvm::InsertElementInst& last) {
  const unsigned count = WordsIn(last.getType());
  if (llvm::all_of(last.users(), llvm::IsaPred<llvm::InsertElementInst>))
    return;
  llvm::SmallVector<Value*, 16> bytes;
  for (unsigned i = 0; i < 4 * count; ++i) {
    bytes.push_back(llvm::findScalarElement(&last, i));
  }
  if (llvm::is_contained(bytes, nullptr) ||
      llvm::none_of(bytes, llvm::IsaPred<llvm::ConstantInt>)) {
    return;
  }
  llvm::IRBuilder<> b(&last);
  Value* words =
      llvm::PoisonValue::get(llvm::FixedVectorType::get(b.getInt32Ty(), count));
  for (unsigned i = 0; i < count; ++i) {
    Value* word = b.getInt32(0);
    for (unsigned place = 0; place < 4; ++place) {
      Value* byte = bytes[4 * i + place];
      if (llvm::isa<llvm::UndefValue>(byte)) continue;
      word = b.CreateOr(
          b.CreateShl(b.CreateZExt(byte, b.getInt32Ty()), uint64_t{8} * place),
          word);
    }
    words = count == 1 ? word : b.CreateInsertElement(words, word, i);
  }
  last.replaceAllUsesWith(b.CreateBitCast(words, last.getType()));
}

}  // namespace

bool KeepBytesPacked(llvm::Function& function) {
  bool changed = false;
  for (llvm::BasicBlock& block : function)
    changed |= BlockRewriter(block).Run();
  return changed;
}

void AvoidNvptxByteFaults(llvm::Function& function) {
  for (Instruction& instruction : llvm::instructions(function)) {
    if (auto* compare = llvm::dyn_cast<llvm::ICmpInst>(&instruction)) {
      CompareUnsigned(*compare);
    } else if (auto* last =
                   llvm::dyn_cast<llvm::InsertElementInst>(&instruction)) {
      PackByShifts(*last);
    }
  }
}

}  // namespace xla
