// Integer expressions over variables with known ranges.
//
// An expression is a constant plus a sorted sum of terms. A term is a
// coefficient times a variable, a floor division or a modulo. Every operation
// returns a simplified result, and uses the variables' ranges to do so: with
// i in [0, 7], (8 * j + i) floordiv 8 is j. Two expressions are therefore
// equal only while their variables stay in range.
#ifndef XLA_INDEXING_SYMBOLIC_EXPR_H_
#define XLA_INDEXING_SYMBOLIC_EXPR_H_

#include <compare>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"

namespace xla {

// Both ends are included.
struct Interval {
  bool Contains(const Interval& other) const {
    return lower <= other.lower && other.upper <= upper;
  }
  auto operator<=>(const Interval&) const = default;

  int64_t lower = 0;
  int64_t upper = 0;
};

class SymbolicExpr {
 public:
  // What a coefficient multiplies.
  struct Atom {
    enum class Kind : uint8_t { kVariable, kFloorDiv, kMod };
    bool is_variable() const { return kind == Kind::kVariable; }
    std::strong_ordering operator<=>(const Atom& other) const;
    bool operator==(const Atom& other) const {
      return std::is_eq(*this <=> other);
    }

    Kind kind = Kind::kVariable;
    int variable = -1;
    int64_t divisor = 0;
    std::shared_ptr<const SymbolicExpr> dividend;
    Interval range;
  };

  struct Term {
    bool operator==(const Term&) const = default;

    Atom atom;
    int64_t coefficient = 1;
  };

  // NOLINTNEXTLINE(google-explicit-constructor): lets `2 * i + 1` read as such.
  SymbolicExpr(int64_t constant = 0) : constant_(constant) {}
  explicit SymbolicExpr(Term term) { terms_.push_back(std::move(term)); }
  // A variable with one possible value is that value.
  static SymbolicExpr Variable(int id, Interval range);

  absl::Span<const Term> terms() const { return terms_; }
  int64_t constant() const { return constant_; }
  bool is_constant() const { return terms_.empty(); }
  // Holds every value that the expression takes, and perhaps more.
  Interval range() const;

  // The coefficient of the variable outside any division.
  int64_t Coefficient(int variable) const;
  // Calls `visit` for every occurrence, those inside divisions too.
  void ForEachAtom(absl::FunctionRef<void(const Atom&)> visit) const;
  bool Uses(int variable) const;

  int64_t Evaluate(absl::FunctionRef<int64_t(int variable)> value_of) const;
  SymbolicExpr Substitute(
      absl::FunctionRef<SymbolicExpr(const Atom& variable)> replacement) const;

  // Variables print as `name_of` says, by default d0, d1, ...
  std::string ToString() const;
  std::string ToString(absl::FunctionRef<std::string(int)> name_of) const;

  friend SymbolicExpr operator+(const SymbolicExpr& a, const SymbolicExpr& b);
  friend SymbolicExpr operator*(SymbolicExpr a, int64_t factor);
  friend SymbolicExpr operator-(const SymbolicExpr& a, const SymbolicExpr& b) {
    return a + b * -1;
  }
  SymbolicExpr& operator+=(const SymbolicExpr& b) { return *this = *this + b; }

  std::strong_ordering operator<=>(const SymbolicExpr& other) const;
  bool operator==(const SymbolicExpr&) const = default;

  template <typename H>
  friend H AbslHashValue(H hash, const SymbolicExpr& expr) {
    return H::combine(std::move(hash), expr.Hash());
  }

 private:
  uint64_t Hash() const;

  absl::InlinedVector<Term, 2> terms_;
  int64_t constant_ = 0;
};

// The divisor is positive. The quotient rounds down, so the modulo is never
// negative.
SymbolicExpr FloorDiv(const SymbolicExpr& dividend, int64_t divisor);
SymbolicExpr Mod(const SymbolicExpr& dividend, int64_t divisor);

// Joins digits that were taken apart: 8 * (x floordiv 8) + x mod 8 becomes x.
// Addition leaves this out, because it is a search and seldom finds anything.
SymbolicExpr JoinDigits(SymbolicExpr sum);

// How many floor divisions and modulos it takes to compute `expr`.
int CountDivisions(const SymbolicExpr& expr);

}  // namespace xla

#endif  // XLA_INDEXING_SYMBOLIC_EXPR_H_
