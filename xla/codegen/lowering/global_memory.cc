// Loads and stores of device memory.
#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "mlir/IR/TypeUtilities.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

using mlir::Type;
using mlir::Value;
using tile::LayoutOf;

namespace {

// An output that is written over an input is read through the output's pointer.
bool IsInput(Value buffer, tile::KernelOp kernel) {
  return llvm::cast<mlir::BlockArgument>(buffer).getArgNumber() <
         kernel.getInputs();
}

// Whether another thread may read what a thread of `store` overwrites.
bool CrossesThreads(tile::StoreOp store, bool is_replicated) {
  return llvm::any_of(store.getBuffer().getUsers(), [&](mlir::Operation* user) {
    auto load = llvm::dyn_cast<tile::LoadOp>(user);
    return load && (is_replicated || load.getAddress() != store.getAddress() ||
                    !LayoutOf(load).SameThreads(LayoutOf(store.getValue())));
  });
}

}  // namespace

template <typename AccessOp>
std::vector<KernelLowering::Piece> KernelLowering::PiecesOf(
    AccessOp op, Value tile, TilePoint repeated) {
  const TileLayout layout = LayoutOf(tile);
  const int axis = op.getVectorAxis();
  const int64_t repeat = axis < 0 ? 1 : shape_.Coordinate(repeated, axis) + 1;
  const int64_t size = layout.VectorSize(
      shape_, axis,
      std::min<int64_t>(
          op.getVectorSize(),
          kVectorBytes / ByteWidth(mlir::getElementTypeOrSelf(tile))),
      repeat);
  const TilePoint in_vector =
      size > 1 ? shape_.LowBits(axis, size * repeat) & ~repeated : 0;
  std::vector<Piece> pieces;
  for (int i = 0; i < layout.register_count(); ++i) {
    const TilePoint first = Apply(layout.registers, i);
    if (first & (in_vector | repeated)) continue;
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
  if (op.getIsHoisted()) return ReadHoisted(op);
  const Type element = op.getType().getElementType();
  const TileLayout layout = LayoutOf(op);
  Values registers(layout.register_count());
  for (const Piece& piece : PiecesOf(op, op, op.getRepeated())) {
    const auto count = static_cast<int64_t>(piece.registers.size());
    const Type packed = PackedType(element, count);
    const Value pointer = GlobalAddress(op.getBuffer(), element, piece.address);
    const Value loaded = If(
        piece.condition,
        [&] {
          auto load = b_.create<LLVM::LoadOp>(packed, pointer,
                                              count * ByteWidth(element));
          load.setInvariant(IsInput(op.getBuffer(), kernel_));
          return load;
        },
        packed);
    for (auto [number, scalar] :
         llvm::zip(piece.registers, Unpack(b_, loaded, element, count))) {
      registers[number] = scalar;
    }
  }
  const int copies = layout.RegisterOf(op.getRepeated());
  for (int i = 0; i < layout.register_count(); ++i) {
    registers[i] = registers[i & ~copies];
  }
  Define(op, std::move(registers));
}

void KernelLowering::LowerStore(tile::StoreOp op) {
  if (!op.getCombiner().empty()) return LowerAtomicStore(op);
  const Value tile = op.getValue();
  const Type element = mlir::getElementTypeOrSelf(tile);
  const Predicate is_owner = IsOwner(LayoutOf(tile));
  if (CrossesThreads(op, !is_owner.always())) target_.Barrier(b_);
  for (Piece& piece : PiecesOf(op, tile)) {
    piece.condition.Require(is_owner);
    const Values scalars = llvm::map_to_vector(
        piece.registers, [&](int number) { return RegistersOf(tile)[number]; });
    const Value pointer = GlobalAddress(op.getBuffer(), element, piece.address);
    If(piece.condition, [&] {
      b_.create<LLVM::StoreOp>(Pack(b_, scalars), pointer,
                               scalars.size() * ByteWidth(element));
      return nullptr;
    });
  }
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
