#include "xla/hlo/stablehlo/formula.h"

#include <cmath>
#include <cstddef>
#include <numbers>
#include <utility>
#include <vector>

#include "xla/hlo/attribute.h"
#include "xla/hlo/builder.h"

namespace xla::stablehlo {
namespace {

Term Compare(ComparisonDirection direction, Term x, Term y) {
  HloInstruction* lhs = x.Like(y);
  return MakeCompare(direction, lhs, y.Like(x));
}

}  // namespace

HloInstruction* Term::Like(Term other) const {
  if (instruction_ != nullptr) return instruction_;
  return MakeSplat(other.instruction_->parent(), other.instruction_->shape(),
                   number_);
}

Term Apply(HloOpcode opcode, Term x) {
  return MakeUnary(opcode, x.instruction());
}

Term Apply(HloOpcode opcode, Term x, Term y) {
  HloInstruction* lhs = x.Like(y);
  return MakeBinary(opcode, lhs, y.Like(x));
}

Term Select(Term condition, Term on_true, Term on_false) {
  HloInstruction* first = on_true.Like(on_false);
  return MakeSelect(condition.instruction(), first, on_false.Like(on_true));
}

Term operator-(Term x) { return Apply(HloOpcode::kNegate, x); }
Term operator+(Term x, Term y) { return Apply(HloOpcode::kAdd, x, y); }
Term operator-(Term x, Term y) { return Apply(HloOpcode::kSubtract, x, y); }
Term operator*(Term x, Term y) { return Apply(HloOpcode::kMultiply, x, y); }
Term operator/(Term x, Term y) { return Apply(HloOpcode::kDivide, x, y); }
Term operator&(Term x, Term y) { return Apply(HloOpcode::kAnd, x, y); }
Term operator|(Term x, Term y) { return Apply(HloOpcode::kOr, x, y); }
Term operator<(Term x, Term y) {
  return Compare(ComparisonDirection::kLt, x, y);
}
Term operator<=(Term x, Term y) {
  return Compare(ComparisonDirection::kLe, x, y);
}
Term operator>(Term x, Term y) {
  return Compare(ComparisonDirection::kGt, x, y);
}
Term Equal(Term x, Term y) { return Compare(ComparisonDirection::kEq, x, y); }
Term Unequal(Term x, Term y) { return Compare(ComparisonDirection::kNe, x, y); }

Term Polynomial(Term x, absl::Span<const double> coefficients) {
  Term sum = coefficients.back();
  for (size_t i = coefficients.size() - 1; i-- > 0;)
    sum = sum * x + coefficients[i];
  return sum;
}

Term Interpolate(Term x, double low, double high, int count,
                 absl::FunctionRef<long double(long double)> function) {
  using Values = std::vector<long double>;
  const double middle = (low + high) / 2;
  const double radius = (high - low) / 2;
  const auto angle = [&](int point) {
    return std::numbers::pi_v<long double> * (point + 0.5L) / count;
  };
  Values samples;
  for (int point = 0; point < count; ++point)
    samples.push_back(function(middle + radius * std::cos(angle(point))));

  // Sums the Chebyshev series by powers. T(-1) is T(1).
  Values sum(count);
  Values previous(count + 1);
  Values current(count + 1);
  previous[1] = current[0] = 1;
  for (int degree = 0; degree < count; ++degree) {
    long double weight = 0;
    for (int point = 0; point < count; ++point)
      weight += samples[point] * std::cos(degree * angle(point));
    weight *= (degree == 0 ? 1.0L : 2.0L) / count;
    for (int i = 0; i < count; ++i) sum[i] += weight * current[i];
    for (int i = 0; i <= count; ++i)
      previous[i] = (i > 0 ? 2 * current[i - 1] : 0) - previous[i];
    std::swap(previous, current);
  }
  return Polynomial((x - middle) * (1 / radius),
                    std::vector<double>(sum.begin(), sum.end()));
}

}  // namespace xla::stablehlo
