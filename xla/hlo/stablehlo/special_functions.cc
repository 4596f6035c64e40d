// Section numbers are those of NIST's Digital Library of Mathematical
// Functions.
#include "xla/hlo/stablehlo/special_functions.h"

#include <cmath>
#include <limits>
#include <numbers>
#include <vector>

#include "absl/strings/str_cat.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/stablehlo/formula.h"

namespace xla::stablehlo {
namespace {

using enum HloOpcode;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kPi = std::numbers::pi;

// B(2), B(4), ...
constexpr double kBernoulli[] = {
    1.0 / 6,       -1.0 / 30,       1.0 / 42,       -1.0 / 30,
    5.0 / 66,      -691.0 / 2730,   7.0 / 6,        -3617.0 / 510,
    43867.0 / 798, -174611.0 / 330, 854513.0 / 138, -236364091.0 / 2730};

// How many terms or steps the type of `x` needs.
int ByPrecision(Term x, int for_f32, int for_f64) {
  return x.type() == PrimitiveType::kF64 ? for_f64 : for_f32;
}

Term Abs(Term x) { return Apply(kAbs, x); }
Term Exp(Term x) { return Apply(kExp, x); }
Term Log(Term x) { return Apply(kLog, x); }
Term IsWhole(Term x) { return Equal(x, Apply(kFloor, x)); }
Term IsEven(Term x) { return IsWhole(x * 0.5); }

// An angle in [-pi/2, pi/2] that differs from pi x by a multiple of pi.
Term ReducedAngle(Term x) { return (x - Apply(kRoundNearestEven, x)) * kPi; }

// erfinv(x) / x, where w = -log(1 - x^2).
long double ErfInvRatio(long double w) {
  const long double x = std::sqrt(-std::expm1(-w));
  const long double complement = std::exp(-w) / (1 + x);
  // Newton's method on log erfc, which is concave, from above the root.
  long double y = std::sqrt(w);
  for (int step = 0; step < 8; ++step) {
    const long double erfc = std::erfc(y);
    y += std::log(erfc / complement) * erfc * std::exp(y * y) /
         (2 * std::numbers::inv_sqrtpi_v<long double>);
  }
  return y / x;
}

// By the power series (10.25.2), or the asymptotic one (10.40.1).
long double ExactI1e(long double x) {
  const bool is_small = x < 30;
  long double sum = 0;
  long double term =
      is_small ? x / 2 * std::exp(-x)
               : 1 / std::sqrt(2 * std::numbers::pi_v<long double> * x);
  for (int k = 1; k <= 60; ++k) {
    sum += term;
    term *= is_small ? x * x / (4 * k * (k + 1))
                     : ((2 * k - 1) * (2 * k - 1) - 4) / (8 * k * x);
  }
  return sum;
}

Term LgammaOfPositive(Term x) {
  constexpr int kStirlingFrom = 8;
  // Moves x into [1, 3) by Gamma(x + 1) = x Gamma(x).
  const Term is_tiny = x < 1.0;
  Term moved = Select(is_tiny, x + 1.0, x);
  Term factor = 1.0;
  for (int i = 3; i < kStirlingFrom; ++i) {
    const Term is_there = moved < 3.0;
    moved = Select(is_there, moved, moved - 1.0);
    factor = Select(is_there, factor, factor * moved);
  }
  // Taking out the two zeros keeps the relative error small beside them.
  const Term rest =
      Interpolate(moved, 1, 3, ByPrecision(x, 14, 30), [](long double y) {
        return std::log(std::tgamma(y)) / ((y - 1) * (y - 2));
      });
  const Term zeros =
      Select(is_tiny, x * (x - 1.0), (moved - 1.0) * (moved - 2.0));
  const Term log = Log(x);
  const Term small = zeros * rest + Select(is_tiny, -log, Log(factor));

  // Stirling's series (5.11.1).
  std::vector<double> series;
  for (int k = 1; k <= ByPrecision(x, 3, 8); ++k)
    series.push_back(kBernoulli[k - 1] / (2 * k * (2 * k - 1)));
  const Term inverse = 1.0 / x;
  const Term large = (x - 0.5) * (log - 1.0) + (std::log(2 * kPi) - 1) / 2 +
                     inverse * Polynomial(inverse * inverse, series);
  return Select(x < kStirlingFrom, small, large);
}

// Adds the first terms, and takes the rest by the Euler-Maclaurin formula.
Term ZetaOfPositive(Term s, Term q) {
  constexpr int kDirectTerms = 10;
  const Term minus_s = -s;
  const Term a = q + kDirectTerms;
  const Term inverse_square = 1.0 / (a * a);
  const int count = ByPrecision(s, 6, 12);
  Term series = kBernoulli[count - 1];
  for (int k = count - 1; k >= 1; --k)
    series = kBernoulli[k - 1] +
             series * inverse_square * (s + (2.0 * k - 1)) *
                 ((s + 2.0 * k) * (1.0 / ((2 * k + 1) * (2 * k + 2))));
  // The series may overflow where its factor is zero.
  const Term power = Apply(kPower, a, 1.0 - s);
  Term sum = Select(
      Equal(power, 0.0), 0.0,
      power * (1.0 / (s - 1.0) + 0.5 / a + 0.5 * s * inverse_square * series));
  for (int k = kDirectTerms - 1; k >= 0; --k)
    sum = sum + Apply(kPower, q + k, minus_s);
  return sum;
}

}  // namespace

// erfc(a) exp(a^2) (1 + 2a) is smooth in a / (a + k), as Shepherd and
// Laframboise found, and is 1 at 0.
Term Erfc(Term x) {
  const double k = ByPrecision(x, 2, 4);
  const double underflow = ByPrecision(x, 11, 28);
  const Term a = Apply(kMinimum, Abs(x), underflow);
  const Term t = a / (a + k);
  const Term slope = Interpolate(
      t, 0, underflow / (underflow + k), ByPrecision(x, 11, 24),
      [k](long double t) {
        const long double a = k * t / (1 - t);
        return (std::erfc(a) * std::exp(a * a) * (1 + 2 * a) - 1) / t;
      });
  const Term tail = (1.0 + t * slope) / (1.0 + 2.0 * a) * Exp(-(a * a));
  return Select(x < 0.0, 2.0 - tail, tail);
}

// With Giles's change of variable: polynomials in w and in its square root.
Term ErfInv(Term x) {
  const Term w = -Log((1.0 - x) * (1.0 + x));
  const Term root = Apply(kSqrt, w);
  const auto of_root = [](long double r) { return ErfInvRatio(r * r); };
  const Term center =
      Interpolate(w, 0, 6.25, ByPrecision(x, 11, 25), ErfInvRatio);
  Term tail = Interpolate(root, 2.5, 4, ByPrecision(x, 8, 20), of_root);
  if (x.type() == PrimitiveType::kF64)
    tail = Select(w < 16.0, tail, Interpolate(root, 4, 6.125, 18, of_root));
  return x *
         Select(Equal(Abs(x), 1.0), kInfinity, Select(w < 6.25, center, tail));
}

Term BesselI1e(Term x) {
  const Term a = Abs(x);
  const Term t = a / (a + 4.0);
  const Term small =
      Interpolate(t, 0, 2.0 / 3, ByPrecision(x, 13, 27), [](long double t) {
        const long double a = 4 * t / (1 - t);
        return ExactI1e(a) * (1 + a) / a;
      });
  const Term large =
      Interpolate(1.0 / a, 0, 0.125, ByPrecision(x, 6, 26),
                  [](long double r) { return ExactI1e(1 / r) / std::sqrt(r); });
  return Select(a <= 8.0, x * small / (1.0 + a),
                Apply(kSign, x) * large / Apply(kSqrt, a));
}

Term Lgamma(Term x) {
  const Term a = Abs(x);
  const Term positive = LgammaOfPositive(a);
  // Gamma(x) Gamma(-x) = -pi / (x sin(pi x)), from 5.5.3.
  const Term negative = std::log(kPi) - Log(Abs(Apply(kSin, ReducedAngle(a)))) -
                        (Log(a) + positive);
  const Term is_infinite = Equal(a, kInfinity) | ((x <= 0.0) & IsWhole(x));
  return Select(is_infinite, kInfinity, Select(x < 0.0, negative, positive));
}

Term Digamma(Term x) {
  // The recurrence (5.5.2) leads to where the asymptotic series (5.11.2) holds.
  const Term is_reflected = x <= 0.0;
  const Term start = Select(is_reflected, 1.0 - x, x);
  const int steps = ByPrecision(x, 4, 10);
  const Term y = start + steps;
  std::vector<double> series = {0};
  for (int k = 1; k <= ByPrecision(x, 4, 8); ++k)
    series.push_back(kBernoulli[k - 1] / (2 * k));
  const Term inverse = 1.0 / y;
  Term sum = Log(y) - (0.5 * inverse + Polynomial(inverse * inverse, series));
  for (int k = steps - 1; k >= 0; --k) sum = sum - 1.0 / (start + k);
  // The reflection formula (5.5.4).
  const Term reflected =
      Select(IsWhole(x), kNan, sum - kPi / Apply(kTan, ReducedAngle(x)));
  return Select(is_reflected, reflected, sum);
}

// By 25.11.12.
Term Polygamma(Term n, Term x) {
  const Term size = Exp(LgammaOfPositive(n + 1.0)) * Zeta(n + 1.0, x);
  const Term result =
      Select(Equal(n, 0.0), Digamma(x), Select(IsEven(n), -size, size));
  return Select(IsWhole(n) & (0.0 <= n), result, kNan);
}

Term Zeta(Term s, Term q) {
  // For negative q, the terms below zero mirror a stretch of another series.
  const Term is_negative = q < 0.0;
  const Term start = Select(is_negative, q - Apply(kFloor, q), q);
  const Term last = Apply(kCeil, q) - q;
  const Term mirrored = ZetaOfPositive(s, last) - ZetaOfPositive(s, 1.0 - q);
  Term sum = ZetaOfPositive(s, start);
  sum = Select(is_negative, sum + Select(IsEven(s), mirrored, -mirrored), sum);

  // At a pole, only an even power has the same limit from both sides.
  const Term is_pole = (q <= 0.0) & IsWhole(q);
  const Term is_undefined = (s < 1.0) | (is_pole & Apply(kNot, IsEven(s))) |
                            ((q <= 0.0) & Apply(kNot, IsWhole(s)));
  sum = Select(is_undefined, kNan, Select(is_pole, kInfinity, sum));
  return Select(Equal(s, 1.0), kInfinity, sum);
}

// Apart from the sign, neighbouring floats are neighbouring integers.
Term NextAfter(Term from, Term to) {
  const int width = BitWidth(from.type());
  const PrimitiveType integer = *ParsePrimitiveType(absl::StrCat("u", width));
  const Term bits = MakeBitcastConvert(from.instruction(), integer);
  const Term sign_of_target =
      Term(MakeBitcastConvert(to.instruction(), integer)) &
      std::ldexp(1.0, width - 1);
  const Term is_outward = Equal(from < to, from > 0.0);
  Term next = Select(is_outward, bits + 1.0, bits - 1.0);
  if (FormatOf(from.type()).specials ==
      FloatFormat::Specials::kNanIsNegativeZero)
    next = Select(Equal(next, std::ldexp(1.0, width - 1)), 0.0, next);
  next = Select(Equal(from, 0.0), sign_of_target | 1.0, next);
  const Term moved = MakeBitcastConvert(next.instruction(), from.type());
  return Select(Unequal(from, from), from,
                Select(Unequal(to, to) | Equal(from, to), to, moved));
}

}  // namespace xla::stablehlo
