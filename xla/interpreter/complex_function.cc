#include "xla/interpreter/complex_function.h"

#include <cmath>
#include <complex>

#include "absl/log/check.h"

namespace xla::interpreter {
namespace {

bool IsNan(Complex z) { return std::isnan(z.real()) || std::isnan(z.imag()); }

bool IsLess(Complex z, Complex w) {
  return z.real() == w.real() ? z.imag() < w.imag() : z.real() < w.real();
}

Complex Multiply(Complex z, Complex w) {
  return {z.real() * w.real() - z.imag() * w.imag(),
          z.real() * w.imag() + z.imag() * w.real()};
}

// Near zero, the next two avoid adding a small number to 1.
Complex Expm1(Complex z) {
  const Complex power = std::exp(z);
  if (!(std::fabs(z.real()) < 1)) return power - 1.0;
  const double half_sine = std::sin(z.imag() / 2);
  return {std::expm1(z.real()) * std::cos(z.imag()) - 2 * half_sine * half_sine,
          power.imag()};
}

Complex Log1p(Complex z) {
  const Complex log = std::log(z + 1.0);
  if (!(std::abs(z) < 0.5)) return log;
  return {std::log1p(z.real() * (2 + z.real()) + z.imag() * z.imag()) / 2,
          log.imag()};
}

Complex Power(Complex z, Complex w) {
  if (w == 0.0 || z == 1.0) return 1;
  // The logarithms of these are infinite, and would make the phase NaN.
  if (w.imag() == 0 && z == 0.0 && w.real() > 0) return 0;
  if (w.imag() == 0 && z == HUGE_VAL) return std::pow(z.real(), w.real());
  return std::exp(Multiply(w, std::log(z)));
}

Complex Rsqrt(Complex z) {
  const Complex root = std::sqrt(z);
  if (std::isinf(std::abs(root))) return {0, std::copysign(0.0, -z.imag())};
  if (z == 0.0) return {HUGE_VAL, std::nan("")};
  return std::conj(root) / std::abs(root) / std::abs(root);
}

// The angle whose sine and cosine are in the ratio of y to x.
Complex Atan2(Complex y, Complex x) {
  const Complex turned(x.real() - y.imag(), x.imag() + y.real());
  const Complex log =
      std::log(turned / std::sqrt(Multiply(x, x) + Multiply(y, y)));
  return {log.imag(), -log.real()};
}

}  // namespace

Complex ComplexFunction(HloOpcode opcode, Complex z, Complex w) {
  using enum HloOpcode;
  switch (opcode) {
    case kAbs:
      return std::abs(z);
    case kAcos:
      return std::acos(z);
    case kAcosh:
      return std::acosh(z);
    case kAdd:
      return z + w;
    case kAsin:
      return std::asin(z);
    case kAsinh:
      return std::asinh(z);
    case kAtan2:
      return Atan2(z, w);
    case kAtanh:
      return std::atanh(z);
    case kCbrt:
      return std::exp(std::log(z) / 3.0);
    case kCos:
      return std::cos(z);
    case kCosh:
      return std::cosh(z);
    case kDivide:
      // The library's formula overflows before the quotient does.
      return Complex(std::complex<long double>(z) /
                     std::complex<long double>(w));
    case kExp:
      return std::exp(z);
    case kExpm1:
      return Expm1(z);
    case kImag:
      return z.imag();
    case kLog:
      return std::log(z);
    case kLog1p:
      return Log1p(z);
    case kLogistic:
      return 1.0 / (1.0 + std::exp(-z));
    case kMaximum:
      return IsNan(w) || (!IsNan(z) && IsLess(z, w)) ? w : z;
    case kMinimum:
      return IsNan(w) || (!IsNan(z) && IsLess(w, z)) ? w : z;
    case kMultiply:
      return Multiply(z, w);
    case kNegate:
      return -z;
    case kPower:
      return Power(z, w);
    case kReal:
      return z.real();
    case kRsqrt:
      return Rsqrt(z);
    case kSign:
      return z == 0.0 ? z : z / std::abs(z);
    case kSin:
      return std::sin(z);
    case kSinh:
      return std::sinh(z);
    case kSqrt:
      return std::sqrt(z);
    case kSubtract:
      return z - w;
    case kTan:
      return std::tan(z);
    case kTanh:
      return std::tanh(z);
    default:
      CHECK(false) << HloOpcodeName(opcode)
                   << " is no function of complex numbers";
  }
}

}  // namespace xla::interpreter
