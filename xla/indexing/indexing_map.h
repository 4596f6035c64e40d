// Which element of an array each point of an iteration space stands for.
#ifndef XLA_INDEXING_INDEXING_MAP_H_
#define XLA_INDEXING_INDEXING_MAP_H_

#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "xla/indexing/symbolic_expr.h"

namespace xla {

// One expression for each dimension of an array.
using SymbolicIndex = std::vector<SymbolicExpr>;

// The position of `index` in a row-major array, and back again.
SymbolicExpr Linearize(absl::Span<const SymbolicExpr> index,
                       absl::Span<const int64_t> dimensions);
SymbolicIndex Delinearize(const SymbolicExpr& position,
                          absl::Span<const int64_t> dimensions);

// Whether the ranges prove that `index` never leaves the array.
bool IsInBounds(absl::Span<const SymbolicExpr> index,
                absl::Span<const int64_t> dimensions);

// True where none of its constraints is negative. What the variables' ranges
// already prove is left out.
class Predicate {
 public:
  void RequireNonNegative(const SymbolicExpr& expr);
  void RequireWithin(const SymbolicExpr& expr, Interval bounds);
  void Require(const Predicate& other);
  void DropIf(absl::FunctionRef<bool(const SymbolicExpr&)> is_dropped);

  absl::Span<const SymbolicExpr> constraints() const { return constraints_; }
  bool always() const { return constraints_.empty(); }
  // A predicate may never hold without this knowing.
  bool never() const { return !always() && constraints_[0].is_constant(); }
  // Whether each constraint of `other` is one of this, or a weaker one.
  bool Implies(const Predicate& other) const;
  bool Evaluate(absl::FunctionRef<int64_t(int variable)> value_of) const;

  std::string ToString(absl::FunctionRef<std::string(int)> name_of) const;
  bool operator==(const Predicate&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const Predicate& predicate) {
    return H::combine(std::move(hash), predicate.constraints_);
  }

 private:
  std::vector<SymbolicExpr> constraints_;  // Sorted.
};

// Where `valid` does not hold, the index may lie outside the array, and the
// element is never used.
struct IndexingMap {
  std::string ToString(absl::FunctionRef<std::string(int)> name_of) const;
  bool operator==(const IndexingMap&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, const IndexingMap& map) {
    return H::combine(std::move(hash), map.index, map.valid);
  }

  SymbolicIndex index;
  Predicate valid;
};

}  // namespace xla

#endif  // XLA_INDEXING_INDEXING_MAP_H_
