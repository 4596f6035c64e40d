// Loads, stores and atomic updates of device memory.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "llvm/ADT/TypeSwitch.h"
#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "mlir/IR/TypeUtilities.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

namespace arith = mlir::arith;
using mlir::Type;
using mlir::Value;
using tile::LayoutOf;

namespace {

// The hardware's operation that does what `combiner` does, if there is one.
std::optional<LLVM::AtomicBinOp> MatchAtomic(mlir::Block& combiner) {
  using Match = std::optional<LLVM::AtomicBinOp>;
  using enum LLVM::AtomicBinOp;
  const Value result = combiner.back().getOperand(0);
  if (result == combiner.getArgument(1)) return xchg;
  mlir::Operation* op = result.getDefiningOp();
  if (!op || op->getNumOperands() != 2 ||
      !std::is_permutation(combiner.args_begin(), combiner.args_end(),
                           op->operand_begin())) {
    return std::nullopt;
  }
  return llvm::TypeSwitch<mlir::Operation*, Match>(op)
      .Case([](arith::AddFOp) { return fadd; })
      .Case([](arith::AddIOp) { return add; })
      .Case([](arith::AndIOp) { return _and; })
      .Case([](arith::OrIOp) { return _or; })
      .Case([](arith::XOrIOp) { return _xor; })
      .Case([](arith::MaxSIOp) { return max; })
      .Case([](arith::MinSIOp) { return min; })
      .Case([](arith::MaxUIOp) { return umax; })
      .Case([](arith::MinUIOp) { return umin; })
      .Default([](mlir::Operation*) { return std::nullopt; });
}

}  // namespace

template <typename AccessOp>
std::vector<KernelLowering::Piece> KernelLowering::PiecesOf(AccessOp op,
                                                            Value tile) {
  const TileLayout layout = LayoutOf(tile);
  const int axis = op.getVectorAxis();
  const int64_t size = layout.VectorSize(
      shape_, axis,
      std::min<int64_t>(
          op.getVectorSize(),
          kVectorBytes / ByteWidth(mlir::getElementTypeOrSelf(tile))));
  const TilePoint in_vector = size > 1 ? shape_.LowBits(axis, size) : 0;
  std::vector<Piece> pieces;
  for (int i = 0; i < layout.register_count(); ++i) {
    const TilePoint first = Apply(layout.registers, i);
    if (first & in_vector) continue;
    const Point point = PointOf(layout, first, op.getSymbols());
    Piece& piece = pieces.emplace_back(first, point.Evaluate(op.getAddress()),
                                       point.Evaluate(op.getConditionAttr()));
    for (int64_t element = 0; element < size; ++element) {
      piece.registers.push_back(
          layout.RegisterOf(first | element * (in_vector & -in_vector)));
    }
  }
  return pieces;
}

// The constant is added last, where it becomes an instruction's offset.
Value KernelLowering::GlobalAddress(Value buffer, Type element,
                                    const SymbolicExpr& address) {
  Value pointer = RegistersOf(buffer)[0];
  for (const SymbolicExpr& part :
       {address - address.constant(), SymbolicExpr(address.constant())}) {
    if (part == 0) continue;
    pointer = b_.create<LLVM::GEPOp>(pointer.getType(), element, pointer,
                                     mlir::ValueRange(index_.Emit(part, 64)));
  }
  return pointer;
}

void KernelLowering::LowerLoad(tile::LoadOp op) {
  const Type element = op.getType().getElementType();
  Values registers(LayoutOf(op).register_count());
  for (const Piece& piece : PiecesOf(op, op)) {
    const auto count = static_cast<int64_t>(piece.registers.size());
    const Type packed = PackedType(element, count);
    const Value pointer = GlobalAddress(op.getBuffer(), element, piece.address);
    const Value loaded = If(
        piece.condition,
        [&] {
          auto load = b_.create<LLVM::LoadOp>(packed, pointer,
                                              count * ByteWidth(element));
          load.setInvariant(true);
          return load;
        },
        packed);
    for (auto [number, scalar] :
         llvm::zip(piece.registers, Unpack(b_, loaded, element, count))) {
      registers[number] = scalar;
    }
  }
  Define(op, std::move(registers));
}

void KernelLowering::LowerStore(tile::StoreOp op) {
  const Value tile = op.getValue();
  const Type element = mlir::getElementTypeOrSelf(tile);
  const bool is_atomic = !op.getCombiner().empty();
  const Predicate is_owner = IsOwner(LayoutOf(tile));
  for (Piece& piece : PiecesOf(op, tile)) {
    piece.condition.Require(is_owner);
    const Values scalars = llvm::map_to_vector(
        piece.registers, [&](int number) { return RegistersOf(tile)[number]; });
    const Value pointer = GlobalAddress(op.getBuffer(), element, piece.address);
    If(piece.condition, [&] {
      if (is_atomic) {
        UpdateAtomically(op.getCombiner(), pointer, scalars[0]);
      } else {
        b_.create<LLVM::StoreOp>(Pack(b_, scalars), pointer,
                                 scalars.size() * ByteWidth(element));
      }
      return nullptr;
    });
  }
}

void KernelLowering::UpdateAtomically(mlir::Region& combiner, Value pointer,
                                      Value value) {
  constexpr auto kRelaxed = LLVM::AtomicOrdering::monotonic;
  const Type element = value.getType();
  const unsigned bits = ByteWidth(element) * 8;
  auto as = [&](Type type, Value v) {
    return b_.createOrFold<LLVM::BitcastOp>(type, v);
  };
  const auto operation = MatchAtomic(combiner.front());
  if (operation == LLVM::AtomicBinOp::xchg) {
    b_.create<LLVM::StoreOp>(as(b_.getIntegerType(bits), value), pointer,
                             ByteWidth(element), /*isVolatile=*/false,
                             /*isNonTemporal=*/false,
                             /*isInvariantGroup=*/false, kRelaxed,
                             target_.device_scope());
    return;
  }
  if (operation && bits >= 32) {
    b_.create<LLVM::AtomicRMWOp>(*operation, pointer, value, kRelaxed,
                                 target_.device_scope());
    return;
  }

  // Memory swaps whole words, of which a narrow element is a field.
  const unsigned word_bits = std::max(bits, 32U);
  const Type word = b_.getIntegerType(word_bits);
  Value shift = IntConstant(b_, 0, word_bits);
  if (bits < 32) {
    const Value address = b_.create<LLVM::PtrToIntOp>(word, pointer);
    const Value byte = b_.create<LLVM::AndOp>(address, IntConstant(b_, 3));
    shift = b_.create<LLVM::ShlOp>(byte, IntConstant(b_, 3));
    const Value back = b_.create<LLVM::SubOp>(IntConstant(b_, 0), byte);
    pointer = b_.create<LLVM::GEPOp>(pointer.getType(), b_.getI8Type(), pointer,
                                     mlir::ValueRange(back));
  }
  // Guesses the old word. A swap that fails tells what it is.
  const mlir::OpBuilder::InsertionGuard guard(b_);
  auto loop =
      b_.create<mlir::scf::WhileOp>(word, IntConstant(b_, 0, word_bits));
  const Value guess =
      b_.createBlock(&loop.getBefore(), {}, word, b_.getLoc())->getArgument(0);
  const Value old =
      CastInteger(b_, b_.create<LLVM::LShrOp>(guess, shift), bits);
  const Value combined = Inline(combiner, {as(element, old), value})[0];
  Value change = b_.create<LLVM::XOrOp>(old, as(old.getType(), combined));
  if (bits < 32) change = b_.create<LLVM::ZExtOp>(word, change);
  const Value updated =
      b_.create<LLVM::XOrOp>(guess, b_.create<LLVM::ShlOp>(change, shift));
  const Value swap = b_.create<LLVM::AtomicCmpXchgOp>(
      pointer, guess, updated, kRelaxed, kRelaxed, target_.device_scope());
  const Value found = b_.create<LLVM::ExtractValueOp>(swap, 0);
  b_.create<mlir::scf::ConditionOp>(
      b_.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ne, found, guess), found);
  b_.create<mlir::scf::YieldOp>(
      b_.createBlock(&loop.getAfter(), {}, word, b_.getLoc())->getArguments());
}

void KernelLowering::StartCopy(tile::LoadOp op, const SharedTile& to) {
  const TileLayout layout = LayoutOf(op);
  If(IsOwner(layout), [&] {
    for (const Piece& piece : PiecesOf(op, op)) {
      const Value shared =
          SharedAddress(to, layout.lanes, layout.warps, piece.first);
      const Value global =
          GlobalAddress(op.getBuffer(), to.element, piece.address);
      target_.shared_memory_ops()->StartCopy(
          b_, shared, global,
          static_cast<int>(piece.registers.size()) * ByteWidth(to.element),
          index_.Emit(piece.condition));
    }
    return nullptr;
  });
}

}  // namespace xla
