// Elementwise formulas, written as in mathematics, that add HLO instructions.
#ifndef XLA_HLO_STABLEHLO_FORMULA_H_
#define XLA_HLO_STABLEHLO_FORMULA_H_

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/opcode.h"
#include "xla/hlo/primitive_type.h"

namespace xla::stablehlo {

// An instruction, or a number that takes the shape of the term that it meets.
// Two numbers must not meet.
class Term {
 public:
  // NOLINTBEGIN(google-explicit-constructor): formulas mix both freely.
  Term(HloInstruction* instruction) : instruction_(instruction) {}
  Term(double number) : number_(number) {}
  // NOLINTEND(google-explicit-constructor)

  HloInstruction* instruction() const { return instruction_; }
  PrimitiveType type() const { return instruction_->shape().element_type(); }
  // Its instruction, or for a number one with the shape of `other`.
  HloInstruction* Like(Term other) const;

 private:
  HloInstruction* instruction_ = nullptr;
  double number_ = 0;
};

Term Apply(HloOpcode opcode, Term x);
Term Apply(HloOpcode opcode, Term x, Term y);
Term Select(Term condition, Term on_true, Term on_false);

Term operator-(Term x);
Term operator+(Term x, Term y);
Term operator-(Term x, Term y);
Term operator*(Term x, Term y);
Term operator/(Term x, Term y);
Term operator&(Term x, Term y);
Term operator|(Term x, Term y);
Term operator<(Term x, Term y);
Term operator<=(Term x, Term y);
Term operator>(Term x, Term y);
Term Equal(Term x, Term y);
Term Unequal(Term x, Term y);

// The first coefficient is the constant one.
Term Polynomial(Term x, absl::Span<const double> coefficients);

// The polynomial in `x` of `count` terms that agrees with `function` at the
// Chebyshev points of [low, high], and so is nearly the best one there.
Term Interpolate(Term x, double low, double high, int count,
                 absl::FunctionRef<long double(long double)> function);

}  // namespace xla::stablehlo

#endif  // XLA_HLO_STABLEHLO_FORMULA_H_
