// The inverse functions use the formulas of Kahan's "Branch Cuts for Complex
// Elementary Functions", in which the sign of a zero picks the side of a cut.
#include "xla/hlo/stablehlo/complex_functions.h"

#include <limits>

#include "xla/hlo/stablehlo/formula.h"

namespace xla::stablehlo {
namespace {

using enum HloOpcode;

struct Parts {
  Term x;
  Term y;
};

Parts Split(Term z) { return {Apply(kReal, z), Apply(kImag, z)}; }
Term Join(Term x, Term y) { return Apply(kComplex, x, y); }
Parts Sqrt(Term x, Term y) { return Split(Apply(kSqrt, Join(x, y))); }

// i times the conjugate. Around an odd function that is real on the real axis,
// it turns f(z) into f(iz) / i.
Term Swap(Term z) {
  const auto [x, y] = Split(z);
  return Join(y, x);
}

// A product in which zero beats a factor that has overflowed.
Term Scale(Term factor, Term x) { return Select(Equal(x, 0.0), x, factor * x); }

}  // namespace

Term ComplexAcos(Term z) {
  const auto [x, y] = Split(z);
  const Parts a = Sqrt(1.0 - x, -y);
  const Parts b = Sqrt(1.0 + x, y);
  return Join(2.0 * Apply(kAtan2, a.x, b.x),
              Apply(kAsinh, b.x * a.y - b.y * a.x));
}

Term ComplexAcosh(Term z) {
  const auto [x, y] = Split(z);
  const Parts a = Sqrt(x - 1.0, y);
  const Parts b = Sqrt(x + 1.0, y);
  return Join(Apply(kAsinh, a.x * b.x + a.y * b.y),
              2.0 * Apply(kAtan2, a.y, b.x));
}

Term ComplexAsin(Term z) {
  const auto [x, y] = Split(z);
  const Parts a = Sqrt(1.0 - x, -y);
  const Parts b = Sqrt(1.0 + x, y);
  return Join(Apply(kAtan2, x, a.x * b.x - a.y * b.y),
              Apply(kAsinh, a.x * b.y - a.y * b.x));
}

Term ComplexAsinh(Term z) { return Swap(ComplexAsin(Swap(z))); }

Term ComplexAtan(Term z) { return Swap(ComplexAtanh(Swap(z))); }

Term ComplexAtanh(Term z) {
  const auto [x, y] = Split(z);
  const Term a = Apply(kAbs, x);
  // Dividing twice by the distance from 1 keeps its square from overflowing.
  const Term distance = Apply(kAbs, Join(1.0 - a, y));
  const Term ratio =
      Select(Equal(distance, std::numeric_limits<double>::infinity()), 0.0,
             a / distance / distance);
  return Join(0.25 * Apply(kSign, x) * Apply(kLog1p, 4.0 * ratio),
              0.5 * Apply(kAtan2, y, 0.5 * ((1.0 - a) * (1.0 + a) - y * y)));
}

Term ComplexConjugate(Term z) {
  const auto [x, y] = Split(z);
  return Join(x, -y);
}

Term ComplexCosh(Term z) {
  const auto [x, y] = Split(z);
  return Join(Apply(kCosh, x) * Apply(kCos, y),
              Scale(Apply(kSinh, x), Apply(kSin, y)));
}

Term ComplexSinh(Term z) {
  const auto [x, y] = Split(z);
  return Join(Apply(kSinh, x) * Apply(kCos, y),
              Scale(Apply(kCosh, x), Apply(kSin, y)));
}

Term ComplexSquare(Term z) {
  const auto [x, y] = Split(z);
  const Term cancels =
      Equal(Apply(kAbs, x), Apply(kAbs, y)) & Apply(kIsFinite, x);
  return Join(Select(cancels, 0.0, (x - y) * (x + y)), 2.0 * (x * y));
}

}  // namespace xla::stablehlo
