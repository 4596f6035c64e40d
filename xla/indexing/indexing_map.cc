#include "xla/indexing/indexing_map.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace xla {
namespace {

// x >= 0 exactly where x floordiv c >= 0, so a division that simplifies away
// gives a simpler constraint: 8 * j + i - 16 >= 0 becomes j - 2 >= 0.
SymbolicExpr Normalize(SymbolicExpr constraint) {
  const absl::Span<const SymbolicExpr::Term> terms = constraint.terms();
  int64_t factor = 0;
  for (const SymbolicExpr::Term& term : terms) {
    factor = std::gcd(factor, term.coefficient);
  }
  if (factor > 1) return Normalize(FloorDiv(constraint, factor));
  for (const SymbolicExpr::Term& term : terms) {
    if (std::abs(term.coefficient) == 1) continue;
    SymbolicExpr quotient = FloorDiv(constraint, std::abs(term.coefficient));
    if (CountDivisions(quotient) <= CountDivisions(constraint) &&
        quotient.terms().size() < terms.size()) {
      return Normalize(std::move(quotient));
    }
  }
  return constraint;
}

// Whether `strong` >= 0 gives `weak` >= 0, as they differ only by a constant.
bool Subsumes(const SymbolicExpr& strong, const SymbolicExpr& weak) {
  return strong.terms() == weak.terms() && strong.constant() <= weak.constant();
}

}  // namespace

SymbolicExpr Linearize(absl::Span<const SymbolicExpr> index,
                       absl::Span<const int64_t> dimensions) {
  SymbolicExpr position;
  for (size_t i = 0; i < index.size(); ++i) {
    position = position * dimensions[i] + index[i];
  }
  return JoinDigits(std::move(position));
}

SymbolicIndex Delinearize(const SymbolicExpr& position,
                          absl::Span<const int64_t> dimensions) {
  SymbolicIndex index(dimensions.size());
  const size_t outermost =
      absl::c_find_if(dimensions, [](int64_t size) { return size > 1; }) -
      dimensions.begin();
  int64_t stride = 1;
  for (size_t i = dimensions.size(); i-- > outermost;) {
    index[i] = FloorDiv(position, stride);
    if (i > outermost) index[i] = Mod(index[i], dimensions[i]);
    stride *= dimensions[i];
  }
  return index;
}

bool IsInBounds(absl::Span<const SymbolicExpr> index,
                absl::Span<const int64_t> dimensions) {
  for (size_t i = 0; i < index.size(); ++i) {
    if (!Interval{0, dimensions[i] - 1}.Contains(index[i].range())) {
      return false;
    }
  }
  return true;
}

void Predicate::RequireNonNegative(const SymbolicExpr& expr) {
  if (never() || expr.range().lower >= 0) return;
  if (expr.range().upper < 0) {
    constraints_ = {-1};
    return;
  }
  SymbolicExpr constraint = Normalize(expr);
  if (constraint != expr) return RequireNonNegative(constraint);
  if (absl::c_any_of(constraints_, [&](const SymbolicExpr& known) {
        return Subsumes(known, constraint);
      })) {
    return;
  }
  DropIf(
      [&](const SymbolicExpr& known) { return Subsumes(constraint, known); });
  const auto place = absl::c_lower_bound(constraints_, constraint);
  constraints_.insert(place, std::move(constraint));
}

void Predicate::RequireWithin(const SymbolicExpr& expr, Interval bounds) {
  if (bounds.upper < bounds.lower) return RequireNonNegative(-1);
  RequireNonNegative(expr - bounds.lower);
  RequireNonNegative(bounds.upper - expr);
}

void Predicate::Require(const Predicate& other) {
  for (const SymbolicExpr& constraint : other.constraints_) {
    RequireNonNegative(constraint);
  }
}

void Predicate::DropIf(
    absl::FunctionRef<bool(const SymbolicExpr&)> is_dropped) {
  std::erase_if(constraints_, is_dropped);
}

bool Predicate::Implies(const Predicate& other) const {
  return absl::c_all_of(other.constraints_, [&](const SymbolicExpr& weak) {
    return absl::c_any_of(constraints_, [&](const SymbolicExpr& strong) {
      return Subsumes(strong, weak);
    });
  });
}

bool Predicate::Evaluate(absl::FunctionRef<int64_t(int)> value_of) const {
  return absl::c_all_of(constraints_, [&](const SymbolicExpr& constraint) {
    return constraint.Evaluate(value_of) >= 0;
  });
}

std::string Predicate::ToString(
    absl::FunctionRef<std::string(int)> name_of) const {
  return absl::StrJoin(constraints_, " and ",
                       [&](std::string* out, const SymbolicExpr& constraint) {
                         absl::StrAppend(out, constraint.ToString(name_of),
                                         " >= 0");
                       });
}

std::string IndexingMap::ToString(
    absl::FunctionRef<std::string(int)> name_of) const {
  const std::string dimensions = absl::StrJoin(
      index, ", ", [&](std::string* out, const SymbolicExpr& expr) {
        out->append(expr.ToString(name_of));
      });
  return absl::StrCat("[", dimensions, "]", valid.always() ? "" : " if ",
                      valid.ToString(name_of));
}

}  // namespace xla
