// Each scale covers a block of its operand. The scaling fuses into the product.
#include <cstdint>

#include "xla/passes/expanders/expansions.h"

namespace xla::expanders {
namespace {

using enum PrimitiveType;

// Whether bf16 holds each scaled element, which a power of two only shifts.
bool FitsBf16(Expr x, Expr scale) {
  return (BitWidth(x.type()) <= 8 || x.type() == kBF16) &&
         scale.type() == kF8E8M0FNU;
}

Expr Scaled(Expr x, Expr scale, PrimitiveType type) {
  Ints blocks;
  for (int64_t d = 0; d < scale.rank(); ++d) {
    blocks.push_back(scale.size(d) == 0 ? 1 : x.size(d) / scale.size(d));
  }
  const Expr factors = scale.As(type).Repeat(blocks);
  return x.As(type) * factors;
}

}  // namespace

Expansion ExpandScaledDot(HloInstruction* hlo) {
  const Exprs x = ToExprs(hlo->operands());
  const PrimitiveType result = Expr(hlo).type();
  const PrimitiveType sum = result == kF64 ? kF64 : kF32;
  const PrimitiveType type =
      sum == kF32 && FitsBf16(x[0], x[2]) && FitsBf16(x[1], x[3]) ? kBF16 : sum;
  const Expr lhs = Scaled(x[0], x[2], type);
  const Expr rhs = Scaled(x[1], x[3], type);
  return DotLike(*hlo, lhs, rhs, hlo->dot_dimension_numbers(), sum).As(result);
}

}  // namespace xla::expanders
