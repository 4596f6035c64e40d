#include "xla/passes/complex/complex_math.h"

#include <limits>
#include <numbers>

namespace xla {
namespace {

using enum HloOpcode;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

// Real functions.

Real Abs(Real x) { return x.Apply(kAbs); }
Real Square(Real x) { return x * x; }
Mask IsFinite(Real x) { return {MakeUnary(kIsFinite, x.hlo)}; }
Mask IsInfinite(Real x) { return Abs(x).Is(kInfinity); }
Mask IsNan(Real x) { return !x.Is(x); }

// A few of these can be added without overflow.
double Huge(Real x) { return x.is_f32() ? 0x1p125 : 0x1p1021; }
// Beside this, 1 is lost in rounding. Its square does not overflow.
double Large(Real x) { return x.is_f32() ? 0x1p24 : 0x1p53; }

Real CopySign(Real size, Real sign) {
  HloInstruction* bits = MakeBitcastConvert(
      sign.hlo, sign.is_f32() ? PrimitiveType::kS32 : PrimitiveType::kS64);
  const Mask negative = {
      MakeCompare(ComparisonDirection::kLt, bits,
                  MakeSplat(bits->parent(), bits->shape(), 0))};
  const Real positive = Abs(size);
  return Select(negative, -positive, positive);
}

// A product in which zero times anything is zero.
Real TimesOrZero(Real x, Real y) {
  const Real product = x * y;
  return Select(IsNan(product) && (x.Is(0) || y.Is(0)), 0, product);
}

// Parts of complex numbers.

Complex Select(Mask mask, Complex z, Complex w) {
  return {Select(mask, z.re, w.re), Select(mask, z.im, w.im)};
}
Complex Constant(Complex like, double re) {
  return {like.re.Like(re), like.re.Like(0)};
}
Complex Scale(Complex z, Real factor) { return {z.re * factor, z.im * factor}; }
Complex Negate(Complex z) { return {-z.re, -z.im}; }
Complex TimesI(Complex z) { return {-z.im, z.re}; }
Complex OverI(Complex z) { return {z.im, -z.re}; }
Complex Swap(Complex z) { return {z.im, z.re}; }
Mask IsZero(Complex z) { return z.re.Is(0) && z.im.Is(0); }
Mask IsFinite(Complex z) { return IsFinite(z.re) && IsFinite(z.im); }
Mask IsInfinite(Complex z) { return IsInfinite(z.re) || IsInfinite(z.im); }
Real LargerPart(Complex z) { return Abs(z.re).Apply(kMaximum, Abs(z.im)); }
Real SmallerPart(Complex z) { return Abs(z.re).Apply(kMinimum, Abs(z.im)); }
Real Argument(Complex z) { return z.im.Apply(kAtan2, z.re); }
Mask IsLarge(Complex z) {
  return Abs(z.re) > Large(z.re) || Abs(z.im) > Large(z.re);
}

// The smaller part over the larger, in size.
Real Slope(Complex z) {
  const Real larger = LargerPart(z);
  const Real smaller = SmallerPart(z);
  return Select(larger.Is(smaller), 1, smaller / larger);
}

Real LogModulus(Complex z) {
  const Real x = LargerPart(z);
  // Near the unit circle, the square of the modulus less one is found directly.
  const Mask near_one = x > 0.5 && x < 2;
  const Real excess = Select(
      near_one, (x - 1) * (x + 1) + Square(SmallerPart(z)), Square(Slope(z)));
  return Select(IsInfinite(z), kInfinity,
                Select(near_one, 0, x.Apply(kLog)) + excess.Apply(kLog1p) * .5);
}

// Arithmetic.

Complex Add(Complex z, Complex w) { return {z.re + w.re, z.im + w.im}; }

Complex Multiply(Complex z, Complex w) {
  return {z.re * w.re - z.im * w.im, z.re * w.im + z.im * w.re};
}

// What a quotient is where the formula gives NaN in both parts.
Complex QuotientAtLimits(Complex z, Complex w, Complex otherwise) {
  const auto direction = [](Complex v) {
    const auto unit = [](Real x) {
      return CopySign(Select(IsInfinite(x), 1, x.Like(0)), x);
    };
    return Complex{unit(v.re), unit(v.im)};
  };
  const Mask grows = IsInfinite(z) && IsFinite(w);
  const Mask vanishes = IsFinite(z) && IsInfinite(w);
  const Complex below = Select(vanishes, direction(w), w);
  const Complex product =
      Multiply(Select(grows, direction(z), z), {below.re, -below.im});
  const Complex limit = Select(
      grows, Scale(product, z.re.Like(kInfinity)),
      {CopySign(z.re.Like(0), product.re), CopySign(z.re.Like(0), product.im)});
  return Select(IsZero(w), Scale(z, CopySign(z.re.Like(kInfinity), w.re)),
                Select(grows || vanishes, limit, otherwise));
}

// Smith's method, which squares nothing.
Complex Divide(Complex z, Complex w) {
  const Real size = LargerPart(z).Apply(kMaximum, LargerPart(w));
  const Real scale = Select(size > Huge(size), 0.5, size.Like(1));
  const Mask steep = Abs(w.re) < Abs(w.im);
  const auto [a, b] = Scale(Select(steep, OverI(z), z), scale);
  const auto [c, d] = Scale(Select(steep, OverI(w), w), scale);
  const Real slope = d / c;
  const Real divisor = c + d * slope;
  const Complex quotient = {(a + b * slope) / divisor,
                            (b - a * slope) / divisor};
  return Select(IsNan(quotient.re) && IsNan(quotient.im),
                QuotientAtLimits(z, w, quotient), quotient);
}

Complex Reciprocal(Complex z) { return Divide(Constant(z, 1), z); }

Complex Sign(Complex z) {
  const Real size = LargerPart(z);
  const Real length = (Square(Slope(z)) + 1).Apply(kSqrt);
  return Select(size.Is(0), z, {z.re / size / length, z.im / size / length});
}

Complex Sqrt(Complex z) {
  const Real size = LargerPart(z);
  const Mask huge = size > Huge(size);
  const Mask tiny = size < 1 / Huge(size);
  const Complex scaled =
      Scale(z, Select(huge, 0x1p-4, Select(tiny, 0x1p56, size.Like(1))));
  const Real larger = ((Abs(scaled.re) + Modulus(scaled)) * 0.5).Apply(kSqrt) *
                      Select(huge, 0x1p2, Select(tiny, 0x1p-28, size.Like(1)));
  const Real smaller = Select(size.Is(0), 0, Abs(z.im) / (larger * 2));
  const Mask left = z.re < 0;
  return Select(IsInfinite(z.im), {size.Like(kInfinity), z.im},
                {Select(left, smaller, larger),
                 CopySign(Select(left, larger, smaller), z.im)});
}

// Exponentials and logarithms.

// `first * second * (cos + i sin)`. The two factors are kept apart because
// their product may overflow where the result does not.
Complex FromPolar(Real first, Real second, Real angle) {
  return {first * angle.Apply(kCos) * second,
          Select(angle.Is(0), angle, first * angle.Apply(kSin) * second)};
}

// Above this, e^x is near overflow.
double ExpLimit(Real x) { return x.is_f32() ? 88 : 709; }

Complex Exp(Complex z) {
  const Mask halve = z.re > ExpLimit(z.re);
  const Real factor = Select(halve, z.re * 0.5, z.re).Apply(kExp);
  const Complex power =
      FromPolar(factor, Select(halve, factor, factor.Like(1)), z.im);
  return Select(IsInfinite(z.re) && !IsFinite(z.im),
                {factor, Select(z.re < 0, CopySign(factor, z.im), power.im)},
                power);
}

Complex Expm1(Complex z) {
  const Complex power = Exp(z);
  const Real small = z.re.Apply(kExpm1) * z.im.Apply(kCos) -
                     Square((z.im * 0.5).Apply(kSin)) * 2;
  return {Select(Abs(z.re) < 1, small, power.re - 1), power.im};
}

Complex Log(Complex z) { return {LogModulus(z), Argument(z)}; }

Complex Log1p(Complex z) {
  const Complex log = Log({z.re + 1, z.im});
  const Real small = (z.re * (z.re + 2) + Square(z.im)).Apply(kLog1p) * 0.5;
  return {Select(LargerPart(z) < 0.5, small, log.re), log.im};
}

Complex Power(Complex z, Complex w) {
  const auto [size, angle] = Log(z);
  const Complex power =
      Exp({TimesOrZero(w.re, size) - TimesOrZero(w.im, angle),
           TimesOrZero(w.re, angle) + TimesOrZero(w.im, size)});
  // Infinity has no direction when it comes from zero.
  const Real im = Select(IsZero(z) && w.re < 0, kNan, power.im);
  return Select(IsZero(w), Constant(z, 1), {power.re, im});
}

Complex Cbrt(Complex z) {
  const Real length = (Square(Slope(z)) + 1).Apply(kSqrt);
  return FromPolar(LargerPart(z).Apply(kCbrt), length.Apply(kCbrt),
                   Argument(z) / 3);
}

Complex Logistic(Complex z) {
  // The exponential that is taken never overflows.
  const Mask left = z.re < 0;
  const Complex power = Exp(Select(left, z, Negate(z)));
  return Divide(Select(left, power, Constant(z, 1)), {power.re + 1, power.im});
}

// Hyperbolic functions. The circular ones are these, turned a quarter.

Complex SinhOrCosh(Complex z, bool is_sinh) {
  const auto [x, y] = z;
  const Mask far = Abs(x) > ExpLimit(x);
  const Real root = (Abs(x) * 0.5).Apply(kExp);
  const Real rest = Select(far, root, x.Like(1));
  const Real sinh = Select(far, CopySign(root * 0.5, x), x.Apply(kSinh));
  const Real cosh = Select(far, root * 0.5, x.Apply(kCosh));
  const Real even = is_sinh ? sinh : cosh;
  const Real odd = is_sinh ? cosh : sinh;
  const Real im = Select(y.Is(0), CopySign(x.Like(1), odd) * y,
                         TimesOrZero(odd, y.Apply(kSin)) * rest);
  return {Select(IsInfinite(x) && !IsFinite(y), even,
                 TimesOrZero(even, y.Apply(kCos)) * rest),
          im};
}

// As in Kahan's "Branch cuts for complex elementary functions".
Complex Tanh(Complex z) {
  const auto [x, y] = z;
  const Real tan = y.Apply(kTan);
  const Real secant_squared = Square(tan) + 1;
  const Real sinh = x.Apply(kSinh);
  const Real divisor = secant_squared * Square(sinh) + 1;
  const Real cosh = (Square(sinh) + 1).Apply(kSqrt);
  const Complex near = {secant_squared * cosh * sinh / divisor, tan / divisor};
  const Complex far = {
      CopySign(x.Like(1), x),
      Select(IsFinite(y), tan / secant_squared * 4 * (Abs(x) * -2).Apply(kExp),
             CopySign(y.Like(0), y))};
  const Complex tanh =
      Select(Abs(x) > (x.is_f32() ? 10 : 20) && (IsFinite(y) || IsInfinite(x)),
             far, near);
  return {Select(x.Is(0), x, tanh.re), Select(y.Is(0), y, tanh.im)};
}

// Inverse functions, from the same paper.

struct Arcs {
  Real sine;    // The real part of asin.
  Real cosine;  // The real part of acos.
  Real height;  // The imaginary part of asin, and minus that of acos.
};

Arcs ArcsOf(Complex z) {
  const Complex below = Sqrt({-z.re + 1, -z.im});
  const Complex above = Sqrt({z.re + 1, z.im});
  const Mask large = IsLarge(z);
  const Real height =
      Select(large, LogModulus(z) + std::numbers::ln2,
             (below.re * above.im - below.im * above.re).Apply(kAsinh));
  const Real run = Select(large, Abs(z.im), Multiply(below, above).re);
  const Real cosine = Select(large, Argument({z.re, Abs(z.im)}),
                             Argument({above.re, below.re}) * 2);
  return {Select(z.re.Is(0), z.re, Argument({run, z.re})),
          Select(z.re.Is(0), std::numbers::pi / 2, cosine),
          CopySign(height, z.im)};
}

Complex Asin(Complex z) {
  const Arcs arcs = ArcsOf(z);
  return {arcs.sine, arcs.height};
}

Complex Acos(Complex z) {
  const Arcs arcs = ArcsOf(z);
  return {arcs.cosine, -arcs.height};
}

Complex Acosh(Complex z) {
  const Arcs arcs = ArcsOf(z);
  return {Abs(arcs.height), CopySign(arcs.cosine, z.im)};
}

Complex Atanh(Complex z) {
  const Real x = Abs(z.re);
  const Real y = z.im;
  const Real gap = -x + 1;
  const Real distance = Modulus({gap, y});
  // Close to the pole, the square of the distance underflows.
  const Real near =
      Select(distance < 1 / Large(x), (distance * 0.5).Apply(kLog) * -0.5,
             (x * 4 / Square(distance)).Apply(kLog1p) * 0.25);
  const Real size = LargerPart(z);
  const Real far =
      Select(IsInfinite(z), 0, x / size / (Square(Slope(z)) + 1) / size);
  const Mask large = IsLarge(z);
  const Real angle = Argument({gap * (x + 1) - Square(y), y * 2}) * 0.5;
  const Mask far_angle = IsInfinite(y) || (large && !IsNan(x) && !IsNan(y));
  return {CopySign(Select(x.Is(0), 0, Select(large, far, near)), z.re),
          Select(far_angle, CopySign(x.Like(std::numbers::pi / 2), y), angle)};
}

// -i log((x + iy) / sqrt(x^2 + y^2)), which scaling leaves alone.
Complex Atan2(Complex y, Complex x) {
  const Real size = LargerPart(x).Apply(kMaximum, LargerPart(y));
  x = {x.re / size, x.im / size};
  y = {y.re / size, y.im / size};
  const Complex length = Sqrt(Add(Multiply(x, x), Multiply(y, y)));
  return OverI(Log(Divide(Add(x, TimesI(y)), length)));
}

Complex Extreme(ComparisonDirection direction, Complex z, Complex w) {
  const Mask is_nan = IsNan(z.re) || IsNan(z.im);
  return Select(CompareComplex(direction, z, w) || is_nan, z, w);
}

}  // namespace

Real Modulus(Complex z) {
  return Select(IsInfinite(z), kInfinity,
                LargerPart(z) * (Square(Slope(z)) + 1).Apply(kSqrt));
}

Mask CompareComplex(ComparisonDirection direction, Complex z, Complex w) {
  return {MakeSelect(z.re.Is(w.re).hlo, z.im.Compare(direction, w.im).hlo,
                     z.re.Compare(direction, w.re).hlo)};
}

std::optional<Complex> ApplyToComplex(HloOpcode opcode,
                                      absl::Span<const Complex> operands) {
  using enum ComparisonDirection;
  const Complex z = operands.front();
  const Complex w = operands.back();
  // clang-format off
  switch (opcode) {
    case kAcos: return Acos(z);
    case kAcosh: return Acosh(z);
    case kAsin: return Asin(z);
    case kAsinh: return Swap(Asin(Swap(z)));
    case kAtan2: return Atan2(z, w);
    case kAtanh: return Atanh(z);
    case kCbrt: return Cbrt(z);
    case kClamp: return Extreme(kLe, Extreme(kGe, z, operands[1]), w);
    case kCos: return SinhOrCosh(TimesI(z), /*is_sinh=*/false);
    case kCosh: return SinhOrCosh(z, /*is_sinh=*/false);
    case kDivide: return Divide(z, w);
    case kExp: return Exp(z);
    case kExpm1: return Expm1(z);
    case kLog: return Log(z);
    case kLog1p: return Log1p(z);
    case kLogistic: return Logistic(z);
    case kMaximum: return Extreme(kGe, z, w);
    case kMinimum: return Extreme(kLe, z, w);
    case kMultiply: return Multiply(z, w);
    case kPower: return Power(z, w);
    case kRsqrt: return Reciprocal(Sqrt(z));
    case kSign: return Sign(z);
    case kSin: return OverI(SinhOrCosh(TimesI(z), /*is_sinh=*/true));
    case kSinh: return SinhOrCosh(z, /*is_sinh=*/true);
    case kSqrt: return Sqrt(z);
    case kTan: return OverI(Tanh(TimesI(z)));
    case kTanh: return Tanh(z);
    default: return std::nullopt;
  }
  // clang-format on
}

}  // namespace xla
