// Array expressions that read like NumPy. Each operation adds instructions to
// the computation of its operands.
#ifndef XLA_PASSES_EXPANDERS_EXPR_H_
#define XLA_PASSES_EXPANDERS_EXPR_H_

#include <concepts>
#include <cstdint>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/instruction.h"

namespace xla::expanders {

using Ints = std::vector<int64_t>;

Ints ToInts(absl::Span<const int64_t> values);
// `begin`, `begin + 1`, and so on below `end`.
Ints Range(int64_t begin, int64_t end);
Ints Join(const std::vector<Ints>& lists);

// s32 if it holds every number up to `bound`, else s64.
PrimitiveType IndexType(int64_t bound);
// f32 for the floats that are narrower, and any other type unchanged.
PrimitiveType WorkingType(PrimitiveType type);

// Wherever one dimension is named, a negative one counts from the end.
class Expr {
 public:
  Expr() = default;
  Expr(HloInstruction* hlo) : hlo_(hlo) {}  // NOLINT: converts implicitly.

  HloInstruction* hlo() const { return hlo_; }
  PrimitiveType type() const { return hlo_->shape().element_type(); }
  int64_t rank() const { return hlo_->shape().rank(); }
  int64_t element_count() const { return hlo_->shape().element_count(); }
  Ints sizes() const { return ToInts(hlo_->shape().dimensions()); }
  int64_t size(int64_t dimension) const;

  Expr As(PrimitiveType to) const;
  Expr Reshape(const Ints& to) const;
  // With a new dimension of size 1, which is `dimension` of the result.
  Expr Unsqueeze(int64_t dimension) const;
  Expr Squeeze(int64_t dimension) const;
  Expr Transpose(const Ints& permutation) const;
  // Dimension i of the result runs over all the dimensions in `groups[i]`.
  Expr Group(const std::vector<Ints>& groups) const;
  Expr Reverse(int64_t dimension) const;
  Expr Slice(int64_t dimension, int64_t begin, int64_t end) const;
  // The slice at a scalar `position`. The dimension stays, with size 1.
  Expr At(int64_t dimension, Expr position) const;
  // The array with that slice replaced.
  Expr With(int64_t dimension, Expr position, Expr slice) const;
  // Aligns the last dimensions, and stretches those of size 1.
  Expr BroadcastTo(const Ints& to) const;
  // The vector along one dimension of an array with the sizes `to`.
  Expr Along(int64_t dimension, const Ints& to) const;
  // Each element `factors[d]` times in a row along each dimension d.
  Expr Repeat(const Ints& factors) const;

 private:
  HloInstruction* hlo_ = nullptr;
};

using Exprs = std::vector<Expr>;

Exprs ToExprs(absl::Span<HloInstruction* const> instructions);
std::vector<HloInstruction*> ToInstructions(const Exprs& expressions);

// An operand: an expression, or a number that takes the other operand's type.
class Term {
 public:
  Term(Expr expression) : value_(expression) {}  // NOLINT
  Term(double number) : value_(number) {}        // NOLINT
  Term(std::integral auto number)                // NOLINT
      : value_(static_cast<int64_t>(number)) {}

  // A number becomes a scalar of `type` in the computation of `near`.
  Expr Resolve(Expr near, PrimitiveType type) const;
  // This one or else `other`, whichever is an expression.
  Expr ExpressionOr(const Term& other) const;

 private:
  std::variant<Expr, double, int64_t> value_;
};

// These two lie in the computation of `near`.
Expr Full(Expr near, PrimitiveType type, const Ints& sizes, Term value);
// Each element's position in row-major order.
Expr Iota(Expr near, PrimitiveType type, const Ints& sizes);

// Elementwise operations broadcast their operands against each other.
Expr Unary(HloOpcode opcode, Expr x);
Expr Binary(HloOpcode opcode, Term a, Term b);
Expr Compare(ComparisonDirection direction, Term a, Term b);
Expr Where(Expr condition, Term on_true, Term on_false);

inline Expr operator+(Term a, Term b) { return Binary(HloOpcode::kAdd, a, b); }
inline Expr operator-(Term a, Term b) {
  return Binary(HloOpcode::kSubtract, a, b);
}
inline Expr operator*(Term a, Term b) {
  return Binary(HloOpcode::kMultiply, a, b);
}
inline Expr operator/(Term a, Term b) {
  return Binary(HloOpcode::kDivide, a, b);
}
inline Expr operator%(Term a, Term b) {
  return Binary(HloOpcode::kRemainder, a, b);
}
inline Expr operator&(Term a, Term b) { return Binary(HloOpcode::kAnd, a, b); }
inline Expr operator|(Term a, Term b) { return Binary(HloOpcode::kOr, a, b); }
inline Expr operator^(Term a, Term b) { return Binary(HloOpcode::kXor, a, b); }
inline Expr operator<<(Term a, Term b) {
  return Binary(HloOpcode::kShiftLeft, a, b);
}
inline Expr operator>>(Term a, Term b) {
  return Binary(HloOpcode::kShiftRightLogical, a, b);
}
inline Expr operator<(Term a, Term b) {
  return Compare(ComparisonDirection::kLt, a, b);
}
inline Expr operator<=(Term a, Term b) {
  return Compare(ComparisonDirection::kLe, a, b);
}
inline Expr operator>(Term a, Term b) {
  return Compare(ComparisonDirection::kGt, a, b);
}
inline Expr operator>=(Term a, Term b) {
  return Compare(ComparisonDirection::kGe, a, b);
}
inline Expr Equal(Term a, Term b) {
  return Compare(ComparisonDirection::kEq, a, b);
}
inline Expr Differ(Term a, Term b) {
  return Compare(ComparisonDirection::kNe, a, b);
}
inline Expr Min(Term a, Term b) { return Binary(HloOpcode::kMinimum, a, b); }
inline Expr Max(Term a, Term b) { return Binary(HloOpcode::kMaximum, a, b); }
inline Expr Complex(Term a, Term b) {
  return Binary(HloOpcode::kComplex, a, b);
}
inline Expr Sqrt(Expr x) { return Unary(HloOpcode::kSqrt, x); }
inline Expr Imag(Expr x) { return Unary(HloOpcode::kImag, x); }

// These four also take real arrays.
Expr Real(Expr x);
Expr Conjugate(Expr x);
// `real` as `type`, which may be complex.
Expr Lift(Expr real, PrimitiveType type);
// Both parts of `x` times a real factor.
Expr Scale(Expr x, Term factor);

// Negative amounts trim.
Expr Pad(Expr x, Term value, const PaddingConfig& padding);
Expr Pad(Expr x, Term value, int64_t dimension, int64_t low, int64_t high);
Expr Concatenate(const Exprs& parts, int64_t dimension);
// x[b..., indices[b..., i...], rest...] as [b..., i..., rest...], where b...
// are the first `batch_rank` dimensions. Indices are clamped.
Expr Take(Expr x, Expr indices, int64_t batch_rank = 0);

Expr Sum(Expr x, const Ints& dimensions);
Expr Dot(Expr a, Expr b, const DotDimensionNumbers& numbers);
// [batch, m, k] by [batch, k, n]. Like Dot, at the highest precision.
Expr MatMul(Expr a, Expr b);
// With the precision and the algorithm of `model`.
Expr DotLike(const HloInstruction& model, Expr a, Expr b,
             const DotDimensionNumbers& numbers, PrimitiveType type);

Expr Tuple(const Exprs& elements);
Exprs Untuple(Expr tuple);

}  // namespace xla::expanders

#endif  // XLA_PASSES_EXPANDERS_EXPR_H_
