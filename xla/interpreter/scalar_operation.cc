#include "xla/interpreter/scalar_operation.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "absl/log/check.h"
#include "xla/hlo/element_conversion.h"
#include "xla/hlo/instruction.h"
#include "xla/interpreter/complex_function.h"

namespace xla::interpreter {
namespace {

using enum HloOpcode;

Bits SignBit(const FloatFormat& format) {
  return Bits{1} << (format.exponent_bits + format.mantissa_bits);
}

template <typename T>
bool Holds(ComparisonDirection direction, T x, T y) {
  switch (direction) {
    case ComparisonDirection::kEq:
      return x == y;
    case ComparisonDirection::kNe:
      return x != y;
    case ComparisonDirection::kGe:
      return x >= y;
    case ComparisonDirection::kGt:
      return x > y;
    case ComparisonDirection::kLe:
      return x <= y;
    case ComparisonDirection::kLt:
      return x < y;
  }
}

// NaN wins, and 0 is greater than -0.
double Maximum(double x, double y) {
  if (std::isnan(x) || std::isnan(y)) return std::isnan(x) ? x : y;
  if (x == y) return std::signbit(x) ? y : x;
  return std::max(x, y);
}

double FloatFunction(HloOpcode opcode, double x, double y) {
  switch (opcode) {
    case kAbs:
      return std::fabs(x);
    case kAcos:
      return std::acos(x);
    case kAcosh:
      return std::acosh(x);
    case kAdd:
      return x + y;
    case kAsin:
      return std::asin(x);
    case kAsinh:
      return std::asinh(x);
    case kAtan2:
      return std::atan2(x, y);
    case kAtanh:
      return std::atanh(x);
    case kCbrt:
      return std::cbrt(x);
    case kCeil:
      return std::ceil(x);
    case kCos:
      return std::cos(x);
    case kCosh:
      return std::cosh(x);
    case kDivide:
      return x / y;
    case kErf:
      return std::erf(x);
    case kExp:
      return std::exp(x);
    case kExpm1:
      return std::expm1(x);
    case kFloor:
      return std::floor(x);
    case kImag:
      return 0;
    case kLog:
      return std::log(x);
    case kLog1p:
      return std::log1p(x);
    case kLogistic:
      return 1 / (1 + std::exp(-x));
    case kMaximum:
      return Maximum(x, y);
    case kMinimum:
      return -Maximum(-x, -y);
    case kMultiply:
      return x * y;
    case kNegate:
      return -x;
    case kPower:
      return std::pow(x, y);
    case kReal:
      return x;
    case kRemainder:
      return std::fmod(x, y);
    case kRoundNearestAfz:
      return std::round(x);
    case kRoundNearestEven:
      return std::nearbyint(x);
    case kRsqrt:
      return 1 / std::sqrt(x);
    case kSign:
      return x == 0 || std::isnan(x) ? x : std::copysign(1.0, x);
    case kSin:
      return std::sin(x);
    case kSinh:
      return std::sinh(x);
    case kSqrt:
      return std::sqrt(x);
    case kSubtract:
      return x - y;
    case kTan:
      return std::tan(x);
    case kTanh:
      return std::tanh(x);
    default:
      CHECK(false) << HloOpcodeName(opcode) << " is no function of floats";
  }
}

// Rounds away from zero if `random`, read as a fraction, is less than the part
// of the last place that rounding toward zero would lose.
Bits StochasticConvert(PrimitiveType from, PrimitiveType to, Bits bits,
                       Bits random) {
  const double value = DecodeFloat(from, bits);
  const double size = std::fabs(value);
  double below = std::floor(size);
  double above = below + 1;
  if (IsFloat(to)) {
    Bits code = EncodeFloat(to, size);
    if (code > 0 && DecodeFloat(to, code) > size) --code;
    below = DecodeFloat(to, code);
    above = DecodeFloat(to, LowBits(code + 1, BitWidth(to)));
  }
  if (!(below < size && size < above && std::isfinite(above)))
    return ConvertElement(from, to, bits);
  const auto lost = static_cast<Bits>(
      std::scalbn((size - below) / (above - below), BitWidth(from)));
  const double rounded = std::copysign(random < lost ? above : below, value);
  return ConvertElement(PrimitiveType::kF64, to, std::bit_cast<Bits>(rounded));
}

// Wide enough for any 64-bit integer, signed or not, and for -INT64_MIN.
using Wide = __int128;

Bits IntegerPower(Wide base, Wide exponent) {
  if (exponent < 0 && base != 1 && base != -1) return 0;
  Bits result = 1;
  auto square = static_cast<Bits>(base);
  for (auto rest = static_cast<Bits>(exponent); rest != 0; rest >>= 1) {
    if ((rest & 1) != 0) result *= square;
    square *= square;
  }
  return result;
}

}  // namespace

ScalarOperation::ScalarOperation(const HloInstruction& elementwise)
    : opcode_(elementwise.opcode()),
      type_(elementwise.operand(opcode_ == kSelect ? 1 : 0)
                ->shape()
                .element_type()),
      result_type_(elementwise.shape().element_type()),
      is_float_(IsFloat(type_)),
      is_complex_(IsComplex(type_)),
      is_signed_(IsSignedInteger(type_)),
      width_(BitWidth(type_)),
      direction_(elementwise.comparison_direction()),
      is_total_order_(elementwise.comparison_type() != ComparisonType::kFloat),
      exponent_bits_(elementwise.exponent_bits()),
      mantissa_bits_(elementwise.mantissa_bits()) {}

Element ScalarOperation::operator()(Element a, Element b, Element c) const {
  if (opcode_ == kSelect) return a != 0 ? b : c;
  if (opcode_ == kConvert) return Convert(type_, result_type_, a);
  if (opcode_ == kComplex) return a | b << width_;
  if (is_complex_) return OnComplex(a, b, c);
  return OnReals(static_cast<Bits>(a), static_cast<Bits>(b),
                 static_cast<Bits>(c));
}

Element ScalarOperation::OnComplex(Element a, Element b, Element c) const {
  const Complex z = DecodeComplex(type_, a);
  const Complex w = DecodeComplex(type_, b);
  if (opcode_ == kCompare) {
    return z.real() == w.real() ? Holds(direction_, z.imag(), w.imag())
                                : Holds(direction_, z.real(), w.real());
  }
  return EncodeComplex(
      result_type_,
      opcode_ == kClamp
          ? ComplexFunction(kMinimum, ComplexFunction(kMaximum, z, w),
                            DecodeComplex(type_, c))
          : ComplexFunction(opcode_, z, w));
}

Bits ScalarOperation::OnReals(Bits a, Bits b, Bits c) const {
  const auto apply = [&](HloOpcode opcode, Bits x, Bits y) {
    return is_float_ ? OnFloats(opcode, x, y)
                     : LowBits(OnIntegers(opcode, x, y), width_);
  };
  switch (opcode_) {
    case kClamp:
      return apply(kMinimum, apply(kMaximum, a, b), c);
    case kCompare:
      return Compare(a, b);
    case kIsFinite:
      return std::isfinite(DecodeFloat(type_, a));
    case kReducePrecision:
      return ReducePrecision(type_, a, exponent_bits_, mantissa_bits_);
    case kStochasticConvert:
      return StochasticConvert(type_, result_type_, a, b);
    default:
      return apply(opcode_, a, b);
  }
}

Bits ScalarOperation::OnFloats(HloOpcode opcode, Bits a, Bits b) const {
  // These two touch only the sign, even of a NaN.
  if ((opcode == kAbs || opcode == kNegate) &&
      FormatOf(type_).specials == FloatFormat::Specials::kIeee) {
    const Bits sign = SignBit(FormatOf(type_));
    return opcode == kAbs ? a & ~sign : a ^ sign;
  }
  return EncodeFloat(type_, FloatFunction(opcode, DecodeFloat(type_, a),
                                          DecodeFloat(type_, b)));
}

Bits ScalarOperation::OnIntegers(HloOpcode opcode, Bits a, Bits b) const {
  const Wide x = is_signed_ ? Wide{SignExtend(a, width_)} : Wide{a};
  const Wide y = is_signed_ ? Wide{SignExtend(b, width_)} : Wide{b};
  const auto width = static_cast<Bits>(width_);
  switch (opcode) {
    case kAbs:
      return x < 0 ? -a : a;
    case kAdd:
      return type_ == PrimitiveType::kPred ? a | b : a + b;
    case kAnd:
      return a & b;
    case kClz:
      return width - std::bit_width(a);
    case kDivide:
      return y == 0 ? ~Bits{0} : static_cast<Bits>(x / y);
    case kMaximum:
      return x > y ? a : b;
    case kMinimum:
      return x < y ? a : b;
    case kMulhi:
      return static_cast<Bits>(static_cast<unsigned __int128>(x) *
                                   static_cast<unsigned __int128>(y) >>
                               width);
    case kMultiply:
      return a * b;
    case kNegate:
      return -a;
    case kNot:
      return ~a;
    case kOr:
      return a | b;
    case kPopulationCount:
      return std::popcount(a);
    case kPower:
      return IntegerPower(x, y);
    case kRemainder:
      return y == 0 ? a : static_cast<Bits>(x % y);
    case kShiftLeft:
      return b < width ? a << b : 0;
    case kShiftRightArithmetic:
      return SignExtend(a, width_) >> std::min(b, width - 1);
    case kShiftRightLogical:
      return b < width ? a >> b : 0;
    case kSign:
      return (x > 0) - (x < 0);
    case kSubtract:
      return a - b;
    case kXor:
      return a ^ b;
    default:
      CHECK(false) << HloOpcodeName(opcode) << " is no function of integers";
  }
}

bool ScalarOperation::Compare(Bits a, Bits b) const {
  if (is_total_order_)
    return Holds(direction_, TotalOrderKey(type_, a), TotalOrderKey(type_, b));
  return Holds(direction_, DecodeFloat(type_, a), DecodeFloat(type_, b));
}

Bits ReducePrecision(PrimitiveType type, Bits bits, int64_t exponent_bits,
                     int64_t mantissa_bits) {
  const FloatFormat& format = FormatOf(type);
  if (!std::isfinite(DecodeFloat(type, bits))) return bits;
  // These types have no infinity to carry into, and go through a wider one.
  if (BitWidth(type) < 16) {
    constexpr PrimitiveType kWide = PrimitiveType::kF64;
    const Bits reduced = ReducePrecision(
        kWide, ConvertElement(type, kWide, bits),
        exponent_bits < format.exponent_bits ? exponent_bits : 11,
        mantissa_bits);
    return ConvertElement(kWide, type, reduced);
  }
  if (mantissa_bits < format.mantissa_bits) {
    const Bits last_kept = Bits{1} << (format.mantissa_bits - mantissa_bits);
    const Bits dropped = bits % last_kept;
    bits -= dropped;
    if (2 * dropped > last_kept ||
        (2 * dropped == last_kept && (bits & last_kept) != 0))
      bits += last_kept;
  }
  if (exponent_bits >= format.exponent_bits) return bits;
  const double value = DecodeFloat(type, bits);
  const int max_exponent = (1 << (exponent_bits - 1)) - 1;
  if (std::fabs(value) >= std::scalbn(2.0, max_exponent)) {
    return EncodeFloat(
        type, std::copysign(std::numeric_limits<double>::infinity(), value));
  }
  if (std::fabs(value) < std::scalbn(2.0, -max_exponent))
    return EncodeFloat(type, std::copysign(0.0, value));
  return bits;
}

uint64_t TotalOrderKey(PrimitiveType type, Bits bits) {
  if (!IsFloat(type))
    return IsSignedInteger(type) ? bits ^ (Bits{1} << (BitWidth(type) - 1))
                                 : bits;
  const Bits sign = SignBit(FormatOf(type));
  if ((bits & sign) != 0 &&
      FormatOf(type).specials == FloatFormat::Specials::kNanIsNegativeZero)
    return -bits & (sign - 1);
  return (bits & sign) != 0 ? ~bits & (sign - 1) : bits | sign;
}

}  // namespace xla::interpreter
