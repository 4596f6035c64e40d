#include "xla/codegen/lowering/target_ops.h"

namespace xla {

using mlir::Type;
using mlir::Value;

namespace {

Type StoredType(Type element) {
  return element.isInteger(1) ? mlir::IntegerType::get(element.getContext(), 8)
                              : element;
}

Value Bitcast(Builder& b, Value value, Type type) {
  if (value.getType() == type) return value;
  return b.create<LLVM::BitcastOp>(type, value);
}

}  // namespace

Type PackedType(Type element, int64_t count) {
  const int64_t bytes = ByteWidth(element) * count;
  const auto word =
      mlir::IntegerType::get(element.getContext(), std::min(bytes, 4L) * 8);
  if (bytes <= 4) return word;
  return mlir::VectorType::get(bytes / 4, word);
}

Value Pack(Builder& b, mlir::ValueRange scalars) {
  const Type element = StoredType(scalars[0].getType());
  const auto count = static_cast<int64_t>(scalars.size());
  auto stored = [&](Value scalar) -> Value {
    if (scalar.getType() == element) return scalar;
    return b.create<LLVM::ZExtOp>(element, scalar);
  };
  if (count == 1) return Bitcast(b, stored(scalars[0]), PackedType(element, 1));
  Value vector =
      b.create<LLVM::PoisonOp>(mlir::VectorType::get(count, element));
  for (int64_t i = 0; i < count; ++i) {
    vector = b.create<LLVM::InsertElementOp>(vector, stored(scalars[i]),
                                             IntConstant(b, i));
  }
  return Bitcast(b, vector, PackedType(element, count));
}

Values Unpack(Builder& b, Value packed, Type element, int64_t count) {
  const Type stored = StoredType(element);
  const Value vector = Bitcast(
      b, packed, count == 1 ? stored : mlir::VectorType::get(count, stored));
  Values scalars;
  for (int64_t i = 0; i < count; ++i) {
    Value scalar = count == 1 ? vector
                              : b.create<LLVM::ExtractElementOp>(
                                    vector, IntConstant(b, i));
    if (stored != element) scalar = b.create<LLVM::TruncOp>(element, scalar);
    scalars.push_back(scalar);
  }
  return scalars;
}

}  // namespace xla
