#include "xla/indexing/symbolic_expr.h"

#include <algorithm>
#include <compare>
#include <cstdlib>
#include <string>
#include <tuple>
#include <utility>

#include "absl/hash/hash.h"
#include "absl/strings/str_cat.h"
#include "xla/base/math.h"

namespace xla {

using Kind = SymbolicExpr::Atom::Kind;

std::strong_ordering SymbolicExpr::Atom::operator<=>(const Atom& other) const {
  const auto order =
      std::tie(kind, variable, divisor, range) <=>
      std::tie(other.kind, other.variable, other.divisor, other.range);
  if (std::is_neq(order) || dividend == other.dividend) return order;
  return *dividend <=> *other.dividend;
}

std::strong_ordering SymbolicExpr::operator<=>(
    const SymbolicExpr& other) const {
  const auto order = std::lexicographical_compare_three_way(
      terms_.begin(), terms_.end(), other.terms_.begin(), other.terms_.end(),
      [](const Term& a, const Term& b) {
        const auto atoms = a.atom <=> b.atom;
        return std::is_neq(atoms) ? atoms : a.coefficient <=> b.coefficient;
      });
  return std::is_neq(order) ? order : constant_ <=> other.constant_;
}

uint64_t SymbolicExpr::Hash() const {
  uint64_t hash = constant_;
  for (const auto& [atom, coefficient] : terms_) {
    hash = absl::HashOf(hash, coefficient, atom.kind, atom.divisor,
                        atom.dividend ? atom.dividend->Hash() : atom.variable);
  }
  return hash;
}

SymbolicExpr SymbolicExpr::Variable(int id, Interval range) {
  if (range.lower == range.upper) return range.lower;
  return SymbolicExpr(Term{.atom = {.variable = id, .range = range}});
}

Interval SymbolicExpr::range() const {
  Interval sum = {constant_, constant_};
  for (const auto& [atom, coefficient] : terms_) {
    const int64_t a = coefficient * atom.range.lower;
    const int64_t b = coefficient * atom.range.upper;
    sum.lower += std::min(a, b);
    sum.upper += std::max(a, b);
  }
  return sum;
}

int64_t SymbolicExpr::Coefficient(int variable) const {
  for (const Term& term : terms_) {
    if (term.atom.variable == variable) return term.coefficient;
  }
  return 0;
}

void SymbolicExpr::ForEachAtom(
    absl::FunctionRef<void(const Atom&)> visit) const {
  for (const Term& term : terms_) {
    visit(term.atom);
    if (term.atom.dividend) term.atom.dividend->ForEachAtom(visit);
  }
}

bool SymbolicExpr::Uses(int variable) const {
  bool found = false;
  ForEachAtom([&](const Atom& atom) { found |= atom.variable == variable; });
  return found;
}

int64_t SymbolicExpr::Evaluate(absl::FunctionRef<int64_t(int)> value_of) const {
  int64_t sum = constant_;
  for (const auto& [atom, coefficient] : terms_) {
    if (atom.is_variable()) {
      sum += coefficient * value_of(atom.variable);
      continue;
    }
    const int64_t dividend = atom.dividend->Evaluate(value_of);
    sum += coefficient * (atom.kind == Kind::kMod
                              ? FloorMod(dividend, atom.divisor)
                              : FloorDiv(dividend, atom.divisor));
  }
  return sum;
}

SymbolicExpr SymbolicExpr::Substitute(
    absl::FunctionRef<SymbolicExpr(const Atom&)> replacement) const {
  SymbolicExpr sum = constant_;
  for (const auto& [atom, coefficient] : terms_) {
    if (atom.is_variable()) {
      sum += replacement(atom) * coefficient;
      continue;
    }
    const SymbolicExpr dividend =
        JoinDigits(atom.dividend->Substitute(replacement));
    sum += (atom.kind == Kind::kMod ? Mod(dividend, atom.divisor)
                                    : FloorDiv(dividend, atom.divisor)) *
           coefficient;
  }
  return sum;
}

SymbolicExpr operator+(const SymbolicExpr& a, const SymbolicExpr& b) {
  SymbolicExpr sum = a.constant_ + b.constant_;
  sum.terms_.reserve(a.terms_.size() + b.terms_.size());
  const auto* left = a.terms_.begin();
  for (const SymbolicExpr::Term& right : b.terms_) {
    while (left != a.terms_.end() && left->atom < right.atom) {
      sum.terms_.push_back(*left++);
    }
    int64_t coefficient = right.coefficient;
    if (left != a.terms_.end() && left->atom == right.atom) {
      coefficient += (left++)->coefficient;
    }
    if (coefficient != 0) sum.terms_.push_back({right.atom, coefficient});
  }
  sum.terms_.insert(sum.terms_.end(), left, a.terms_.end());
  return sum;
}

SymbolicExpr operator*(SymbolicExpr a, int64_t factor) {
  if (factor == 0) return 0;
  for (SymbolicExpr::Term& term : a.terms_) term.coefficient *= factor;
  a.constant_ *= factor;
  return a;
}

std::string SymbolicExpr::ToString() const {
  return ToString([](int variable) { return absl::StrCat("d", variable); });
}

std::string SymbolicExpr::ToString(
    absl::FunctionRef<std::string(int)> name_of) const {
  std::string text;
  auto append_sign = [&](int64_t value) {
    if (text.empty()) {
      text = value < 0 ? "-" : "";
    } else {
      text += value < 0 ? " - " : " + ";
    }
  };
  for (const auto& [atom, coefficient] : terms_) {
    append_sign(coefficient);
    if (atom.is_variable()) {
      text += name_of(atom.variable);
    } else {
      std::string dividend = atom.dividend->ToString(name_of);
      if (dividend.find(' ') != std::string::npos) {
        dividend = absl::StrCat("(", dividend, ")");
      }
      const bool bare = coefficient == 1;
      absl::StrAppend(&text, bare ? "" : "(", dividend,
                      atom.kind == Kind::kMod ? " mod " : " floordiv ",
                      atom.divisor, bare ? "" : ")");
    }
    if (std::abs(coefficient) != 1) {
      absl::StrAppend(&text, " * ", std::abs(coefficient));
    }
  }
  if (constant_ != 0 || terms_.empty()) {
    append_sign(constant_);
    absl::StrAppend(&text, std::abs(constant_));
  }
  return text;
}

}  // namespace xla
