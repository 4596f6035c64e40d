// Forward substitution by halves, so that nearly all the work is in products.
// No block is inverted, which keeps it backward stable.
#include <cstdint>

#include "xla/base/math.h"
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/expanders/functions.h"

namespace xla::expanders {
namespace {

// In the order of the attribute's values.
enum class TransposeA : uint8_t { kInvalid, kNone, kTranspose, kAdjoint };

// So many rows are solved one after another.
constexpr int64_t kBlock = 64;

Expr SolveByRows(Expr lower, Expr b, bool unit_diagonal) {
  const int64_t n = lower.size(1);
  return For(n, {lower, b}, [&](Expr j, const Exprs& state) -> Exprs {
    const Expr column = state[0].At(2, j);
    const Expr rest = state[1];
    Expr solved = rest.At(1, j);
    if (!unit_diagonal) solved = solved / column.At(1, j);
    const Expr row = Iota(j, j.type(), {n, 1});
    const Expr reduced = rest - column * solved;
    const Expr finished = Where(Equal(row, j), solved, rest);
    return {state[0], Where(row > j, reduced, finished)};
  })[1];
}

// The x for which lower x = b. Both have one batch dimension.
Expr Solve(Expr lower, Expr b, bool unit_diagonal) {
  const int64_t n = lower.size(1);
  if (n <= kBlock) return SolveByRows(lower, b, unit_diagonal);
  const int64_t half = RoundUp(n / 2, kBlock);
  const Expr left = lower.Slice(2, 0, half);
  const Expr corner = left.Slice(1, 0, half);
  const Expr top = Solve(corner, b.Slice(1, 0, half), unit_diagonal);
  const Expr known = MatMul(left.Slice(1, half, n), top);
  const Expr rest = b.Slice(1, half, n) - known;
  return Concatenate({top, Solve(lower.Slice(1, half, n).Slice(2, half, n),
                                 rest, unit_diagonal)},
                     1);
}

Expr Matrices(Expr x) {
  const int64_t rows = x.rank() - 2;
  return x.As(WorkingType(x.type()))
      .Group({Range(0, rows), {rows}, {rows + 1}});
}

}  // namespace

Expansion ExpandTriangularSolve(HloInstruction* hlo) {
  Expr a = Matrices(hlo->operand(0));
  Expr b = Matrices(hlo->operand(1));
  const auto transpose =
      static_cast<TransposeA>(hlo->GetInt(Attribute::kTransposeA));
  if (transpose == TransposeA::kAdjoint) a = Conjugate(a);

  // x a = b is the transpose of a' x' = b'.
  const bool on_right = !hlo->GetBool(Attribute::kLeftSide);
  const bool flips = (transpose >= TransposeA::kTranspose) != on_right;
  if (flips) a = a.Transpose({0, 2, 1});
  if (on_right) b = b.Transpose({0, 2, 1});
  // An upper triangle is a lower one, read backward.
  const bool is_upper = hlo->GetBool(Attribute::kLower) == flips;
  if (is_upper) {
    a = a.Reverse(1).Reverse(2);
    b = b.Reverse(1);
  }

  Expr x = Solve(a, b, hlo->GetBool(Attribute::kUnitDiagonal));
  if (is_upper) x = x.Reverse(1);
  if (on_right) x = x.Transpose({0, 2, 1});
  return x.Reshape(Expr(hlo).sizes()).As(Expr(hlo).type());
}

}  // namespace xla::expanders
