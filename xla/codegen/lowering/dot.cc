// Products on the matrix unit, with operands from shared memory.
#include <cstdint>
#include <utility>

#include "xla/codegen/lowering/kernel_lowering.h"
#include "xla/tiling/matrix_unit.h"

namespace xla {

using mlir::Value;

void KernelLowering::LowerDot(tile::DotOp op) {
  const SharedTile lhs = staged_.at(op.getLhs());
  const SharedTile rhs = staged_.at(op.getRhs());
  const mlir::Type type = lhs.element;
  const MatrixInstruction& instruction =
      *FindMatrixInstruction(device_, type.isF32()   ? PrimitiveType::kF32
                                      : type.isF16() ? PrimitiveType::kF16
                                                     : PrimitiveType::kBF16);
  const MatrixAxes axes = {.row = static_cast<int>(op.getRow()),
                           .column = static_cast<int>(op.getColumn()),
                           .depth = static_cast<int>(op.getDepth())};
  const TileLayout layout = tile::LayoutOf(op);
  const TileLayout rows =
      OperandLayout(instruction, shape_, axes, axes.row, layout);
  const TileLayout columns =
      OperandLayout(instruction, shape_, axes, axes.column, layout);

  // The words of the instruction whose first result is at `point`.
  auto fragment = [&](const Values& words, const TileLayout& operand,
                      const MatrixInstruction::Fragment& shape,
                      TilePoint point) {
    const int per_word = 4 / ByteWidth(type);
    return mlir::ValueRange(words).slice(
        operand.RegisterOf(point) / per_word,
        (1 << shape.registers.size()) / per_word);
  };
  const int results = 1 << instruction.result.registers.size();
  Values sums = RegistersOf(op.getAccumulator());
  for (int64_t k = 0; k < shape_.size(axes.depth); k += instruction.depth) {
    const TilePoint origin = k * shape_.Bit(axes.depth, 0);
    const Values a = ReadMatrixOperand(lhs, rows, origin);
    const Values b = ReadMatrixOperand(rhs, columns, origin);
    for (int first = 0; first < layout.register_count(); first += results) {
      const TilePoint point = Apply(layout.registers, first);
      llvm::copy(target_.MultiplyAdd(
                     b_, type, fragment(a, rows, instruction.lhs, point),
                     fragment(b, columns, instruction.rhs, point),
                     mlir::ValueRange(sums).slice(first, results)),
                 sums.begin() + first);
    }
  }
  Define(op, std::move(sums));
}

// Gives the layout's registers in order, packed into words.
Values KernelLowering::ReadMatrixOperand(const SharedTile& tile,
                                         const TileLayout& layout,
                                         TilePoint origin) {
  const int bytes = ByteWidth(tile.element);
  const int per_word = 4 / bytes;
  const SharedAccess access =
      PlanSharedAccess(layout, tile.layout.ContiguousBits(bytes), bytes,
                       device_.has_matrix_loads());
  Values words;
  if (access.kind == SharedAccess::Kind::kVector) {
    const Values scalars = ReadShared(tile, layout, origin);
    for (size_t i = 0; i < scalars.size(); i += per_word) {
      words.push_back(Pack(b_, mlir::ValueRange(scalars).slice(i, per_word)));
    }
  } else {
    const int count = 1 << access.moved.size();
    for (int i = 0; i < layout.register_count(); i += count) {
      const Value row = SharedAddress(tile, access.lanes, layout.warps,
                                      origin | Apply(layout.registers, i));
      words.append(target_.shared_memory_ops()->LoadMatrices(
          b_, row, count / per_word,
          access.kind == SharedAccess::Kind::kTransposedMatrix));
    }
    may_be_reading_shared_ = true;
  }
  for (Value& word : words)
    word = target_.MatrixOperand(b_, word, tile.element);
  return words;
}

}  // namespace xla
