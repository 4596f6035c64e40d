// Floating-point functions as LLVM IR. Those that are not exact are within a
// few ulps, and all keep NaN, infinities, signed zeros and denormals.
#ifndef XLA_CODEGEN_BACKEND_MATH_LOWERING_H_
#define XLA_CODEGEN_BACKEND_MATH_LOWERING_H_

#include <cstdint>

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringRef.h"

namespace llvm {
class IRBuilderBase;
class Value;
}  // namespace llvm

namespace xla {

// What an f32 exponential needs.
enum class Accuracy : uint8_t {
  kFull,
  kCoarse,  // Enough to round to 16 bits.
  kWeight,  // The same, and a denormal result may be zero.
};

// `name` is that of an operation in MLIR's math dialect, or "divf" or "remf".
// The operands are scalars of one type. Returns null for an unknown name.
llvm::Value* EmitMathFunction(llvm::IRBuilderBase& b, llvm::StringRef name,
                              llvm::ArrayRef<llvm::Value*> operands,
                              Accuracy accuracy);

}  // namespace xla

#endif  // XLA_CODEGEN_BACKEND_MATH_LOWERING_H_
