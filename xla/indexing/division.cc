// The simplifier: every rule about floor division and modulo.
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "xla/base/math.h"
#include "xla/indexing/symbolic_expr.h"

namespace xla {
namespace {

using Atom = SymbolicExpr::Atom;
using Term = SymbolicExpr::Term;
using Kind = Atom::Kind;

// An expression written as high * base + low.
struct Digits {
  SymbolicExpr high;
  SymbolicExpr low;
  int64_t base;

  bool IsExact() const { return Interval{0, base - 1}.Contains(low.range()); }
};

// Moves into `high` the terms that are multiples of `base`, and as much of the
// constant as leaves the least value of `low` in [0, base).
Digits Split(const SymbolicExpr& expr, int64_t base) {
  Digits digits = {.high = 0, .low = expr.constant(), .base = base};
  for (const Term& term : expr.terms()) {
    if (term.coefficient % base == 0) {
      digits.high += SymbolicExpr(Term{term.atom, term.coefficient / base});
    } else {
      digits.low += SymbolicExpr(term);
    }
  }
  const int64_t carry = FloorDiv(digits.low.range().lower, base);
  digits.high += carry;
  digits.low += -carry * base;
  return digits;
}

// Finds the largest proper factor of `divisor` at which `expr` splits exactly.
std::optional<Digits> SplitAtFactor(const SymbolicExpr& expr, int64_t divisor) {
  std::optional<Digits> best;
  for (const Term& term : expr.terms()) {
    // The factor that this term shares with all the larger ones.
    int64_t base = divisor;
    for (const Term& other : expr.terms()) {
      if (std::abs(other.coefficient) >= std::abs(term.coefficient)) {
        base = std::gcd(base, other.coefficient);
      }
    }
    if (base == 1 || (best && base <= best->base)) continue;
    if (Digits digits = Split(expr, base); digits.IsExact()) {
      best = std::move(digits);
    }
  }
  return best;
}

SymbolicExpr MakeAtom(Kind kind, SymbolicExpr dividend, int64_t divisor) {
  const Interval values = dividend.range();
  const Interval range = kind == Kind::kMod
                             ? Interval{0, divisor - 1}
                             : Interval{FloorDiv(values.lower, divisor),
                                        FloorDiv(values.upper, divisor)};
  return SymbolicExpr(Term{
      .atom = {.kind = kind,
               .divisor = divisor,
               .dividend = std::make_shared<SymbolicExpr>(std::move(dividend)),
               .range = range}});
}

// Divides an expression in which no coefficient is a multiple of the divisor.
SymbolicExpr DivideRemainder(const SymbolicExpr& expr, int64_t divisor) {
  // (g * h + l) / (g * c) is h / c.
  if (const auto digits = SplitAtFactor(expr, divisor)) {
    return FloorDiv(digits->high, divisor / digits->base);
  }
  for (const Term& term : expr.terms()) {
    if (term.coefficient != 1) continue;
    const Atom& atom = term.atom;
    const SymbolicExpr rest = expr - SymbolicExpr(term);
    // (x / a + y) / c is (x + a * y) / (a * c).
    if (atom.kind == Kind::kFloorDiv) {
      return FloorDiv(*atom.dividend + rest * atom.divisor,
                      atom.divisor * divisor);
    }
    // (x % (a * c)) / c is (x / c) % a.
    if (atom.kind == Kind::kMod && atom.divisor % divisor == 0 && rest == 0) {
      return Mod(FloorDiv(*atom.dividend, divisor), atom.divisor / divisor);
    }
  }
  return MakeAtom(Kind::kFloorDiv, expr, divisor);
}

// Offers each way to rewrite the modulo `low`, a term of `sum`, and returns
// the first that needs fewer divisions.
std::optional<SymbolicExpr> JoinDigit(const SymbolicExpr& sum,
                                      const Term& low) {
  const int divisions = CountDivisions(sum);
  const SymbolicExpr rest = sum - SymbolicExpr(low);
  const SymbolicExpr& x = *low.atom.dividend;
  const int64_t base = low.atom.divisor;

  // x % b is x - b * (x / b), and the quotient may cancel.
  SymbolicExpr joined = rest + (x - FloorDiv(x, base) * base) * low.coefficient;
  if (CountDivisions(joined) < divisions) return joined;

  // b * (y % a) + x % b is (b * y + x % b) % (a * b).
  for (const Term& high : rest.terms()) {
    if (high.atom.kind != Kind::kMod ||
        high.coefficient != low.coefficient * base) {
      continue;
    }
    const SymbolicExpr both = JoinDigits(*high.atom.dividend * base +
                                         SymbolicExpr(Term{low.atom, 1}));
    joined = rest - SymbolicExpr(high) +
             Mod(both, high.atom.divisor * base) * low.coefficient;
    if (CountDivisions(joined) < divisions) return joined;
  }
  return std::nullopt;
}

}  // namespace

SymbolicExpr FloorDiv(const SymbolicExpr& dividend, int64_t divisor) {
  if (divisor == 1) return dividend;
  const Digits digits = Split(dividend, divisor);
  if (digits.IsExact()) return digits.high;
  return digits.high + DivideRemainder(digits.low, divisor);
}

SymbolicExpr Mod(const SymbolicExpr& dividend, int64_t divisor) {
  const Digits digits = Split(dividend, divisor);
  if (digits.IsExact()) return digits.low;
  // (k * (x % a) + y) % c is (k * x + y) % c, if c divides k * a.
  for (const Term& term : digits.low.terms()) {
    if (term.atom.kind == Kind::kMod &&
        term.coefficient * term.atom.divisor % divisor == 0) {
      return Mod(digits.low - SymbolicExpr(term) +
                     *term.atom.dividend * term.coefficient,
                 divisor);
    }
  }
  // (g * h + l) % (g * c) is g * (h % c) + l.
  if (const auto inner = SplitAtFactor(digits.low, divisor)) {
    return Mod(inner->high, divisor / inner->base) * inner->base + inner->low;
  }
  return MakeAtom(Kind::kMod, digits.low, divisor);
}

SymbolicExpr JoinDigits(SymbolicExpr sum) {
  for (const Term& term : sum.terms()) {
    if (term.atom.kind != Kind::kMod) continue;
    if (std::optional<SymbolicExpr> joined = JoinDigit(sum, term)) {
      return JoinDigits(*std::move(joined));
    }
  }
  return sum;
}

int CountDivisions(const SymbolicExpr& expr) {
  int count = 0;
  expr.ForEachAtom([&](const Atom& atom) { count += !atom.is_variable(); });
  return count;
}

}  // namespace xla
