#include "xla/simulator/engine/floating_point.h"

#include <algorithm>
#include <bit>
#include <cfenv>
#include <cmath>
#include <cstdint>
#include <limits>

#include "absl/log/check.h"
#include "xla/simulator/engine/operation.h"

namespace xla::sim {
namespace {

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();

uint64_t Bits(double value) { return std::bit_cast<uint64_t>(value); }
double Double(uint64_t bits) { return std::bit_cast<double>(bits); }
float Float(uint64_t bits) {
  return std::bit_cast<float>(static_cast<uint32_t>(bits));
}
double PowerOfTwo(int64_t exponent) { return Double((exponent + 1023) << 52); }
int Bias(Type type) {
  return LowBits(type.bits - type.mantissa_bits - 2) +
         (type.nan == Type::kNegativeZero);
}

XLA_SIM_VECTORIZED void RoundToIntegral(Rounding rounding, double* x, int n) {
  auto each = [=](auto round) __attribute__((always_inline)) {
    for (int i = 0; i < n; ++i) x[i] = round(x[i]);
  };
  switch (rounding) {
    case Rounding::kNearestEven:
      return each([](double v) { return std::nearbyint(v); });
    case Rounding::kNearestAway:
      return each([](double v) { return std::round(v); });
    case Rounding::kZero:
      return each([](double v) { return std::trunc(v); });
    case Rounding::kDown:
      return each([](double v) { return std::floor(v); });
    case Rounding::kUp:
      return each([](double v) { return std::ceil(v); });
  }
}

XLA_SIM_VECTORIZED void DecodeFloat(Type type, const uint64_t* in,
                                    double* __restrict out, int n) {
  if (type == kF32) {
    for (int i = 0; i < n; ++i) out[i] = Float(in[i]);
    return;
  }
  // With the binary points lined up, only the exponents' biases differ.
  const double rebias = PowerOfTwo(1023 - Bias(type));
  const uint64_t sign = type.sign_bit(), infinity = type.infinity();
  // An infinity or a NaN has `special` in the bits `telling`.
  uint64_t telling = infinity, special = infinity;
  if (type.nan == Type::kAllOnes) telling = special = sign - 1;
  if (type.nan == Type::kNegativeZero) telling = 2 * sign - 1, special = sign;
  const uint64_t not_finite =
      type.nan == Type::kIeee ? kF64.infinity() : Bits(kNan);
  for (int i = 0; i < n; ++i) {
    uint64_t value = in[i], magnitude = value & (sign - 1);
    uint64_t aligned = magnitude << (52 - type.mantissa_bits);
    uint64_t bits = (value & telling) == special
                        ? aligned | not_finite
                        : Bits(Double(aligned) * rebias);
    out[i] = Double(bits | (value & sign) << (64 - type.bits));
  }
}

XLA_SIM_VECTORIZED void EncodeNarrow(Type type, Rounding rounding,
                                     const double* in, uint64_t* __restrict out,
                                     int n) {
  // Count each value in units of its last place, and round the count. Every
  // narrow format overflows below 2^200.
  const int64_t bias = Bias(type), mantissa_bits = type.mantissa_bits;
  double units[kMaxLanes];
  int64_t exponents[kMaxLanes];
  for (int i = 0; i < n; ++i) {
    double x =
        std::fabs(in[i]) < 0x1p200 ? in[i] : std::copysign(0x1p200, in[i]);
    int64_t exponent = static_cast<int64_t>(Bits(x) >> 52 & 0x7ff) - 1023;
    exponents[i] = std::max(exponent, 1 - bias);
    units[i] = x * PowerOfTwo(mantissa_bits - exponents[i]);
  }
  RoundToIntegral(rounding, units, n);
  const uint64_t infinity = type.infinity();
  const uint64_t positive_limit =
      infinity - (rounding == Rounding::kZero || rounding == Rounding::kDown);
  const uint64_t negative_limit =
      infinity - (rounding == Rounding::kZero || rounding == Rounding::kUp);
  for (int i = 0; i < n; ++i) {
    // The count's leading one, or its carry, adds to the exponent field.
    uint64_t count = Bits(std::fabs(units[i]) + 0x1p52) & LowBits(52);
    uint64_t bits = ((exponents[i] + bias - 1) << mantissa_bits) + count;
    uint64_t negative = Bits(in[i]) >> 63;
    bits = std::min(bits, negative ? negative_limit : positive_limit);
    if (std::isinf(in[i])) bits = infinity;
    if (std::isnan(in[i])) bits = type.sign_bit() - 1;
    out[i] = bits | negative << (type.bits - 1);
  }
}

// Moves an inexact `rounded` to whichever neighbour of the true value,
// rounded + error, is odd. Rounding that to a narrower format is then correct.
double ToOdd(double rounded, double error) {
  uint64_t bits = Bits(rounded);
  if (!(std::fabs(error) > 0)) return rounded;
  return Double((bits - ((bits ^ Bits(error)) >> 63)) | 1);
}

// a * b + c for narrow operands, whose product is exact.
double MulAddToOdd(double a, double b, double c) {
  double product = a * b, sum = product + c, part = sum - product;
  return ToOdd(sum, (product - (sum - part)) + (c - part));
}

double WideIntegerToDouble(uint64_t bits, const Operation& operation) {
  const Type from = operation.from;
  __int128 exact = bits;
  if (from.is_signed() && (bits & from.sign_bit())) {
    exact -= __int128{1} << from.bits;
  }
  double nearest = static_cast<double>(exact);
  double error = static_cast<int64_t>(exact - static_cast<__int128>(nearest));
  if (operation.type != kF64) return ToOdd(nearest, error);
  Rounding rounding = operation.rounding;
  if (rounding == Rounding::kZero) {
    rounding = exact < 0 ? Rounding::kUp : Rounding::kDown;
  }
  bool step = (rounding == Rounding::kUp && error > 0) ||
              (rounding == Rounding::kDown && error < 0);
  return step ? std::nextafter(nearest, error * HUGE_VAL) : nearest;
}

// Saturates, as both vendors do. PTX documents what a NaN gives.
uint64_t IntegralToInteger(double x, Type from, Type to) {
  if (std::isnan(x)) return from == kF64 || to.bits == 64 ? to.sign_bit() : 0;
  const int value_bits = to.bits - to.is_signed();
  const double limit = PowerOfTwo(value_bits);
  if (x >= limit) return LowBits(value_bits);
  if (x >= 0) return static_cast<uint64_t>(x);
  if (!to.is_signed()) return 0;
  return static_cast<int64_t>(std::max(x, -limit)) & LowBits(to.bits);
}

uint64_t Classify(uint64_t bits, Type type) {
  const uint64_t magnitude = bits & (type.sign_bit() - 1);
  if (magnitude > type.infinity()) {
    return bits >> (type.mantissa_bits - 1) & 1 ? 2 : 1;
  }
  int rank = (magnitude != 0) + (magnitude >> type.mantissa_bits != 0) +
             (magnitude == type.infinity());
  return 1 << (bits & type.sign_bit() ? 5 - rank : 6 + rank);
}

// These two order -0 below +0, and return b if either is a NaN.
template <typename T>
T Smaller(T a, T b) {
  return a < b || (a == b && std::signbit(a)) ? a : b;
}
template <typename T>
T Larger(T a, T b) {
  return a > b || (a == b && std::signbit(b)) ? a : b;
}

// Passes `each` the function of three T that `op` is, if it is one that f32 can
// do without the help of double.
template <typename T, typename Each>
[[gnu::always_inline]] inline bool WithPlainOperation(Op op, Each each) {
  switch (op) {
    case Op::kAdd:
      return each([](T x, T y, T) { return x + y; });
    case Op::kSub:
      return each([](T x, T y, T) { return x - y; });
    case Op::kMul:
      return each([](T x, T y, T) { return x * y; });
    case Op::kMulAdd:
      return each([](T x, T y, T z) { return std::fma(x, y, z); });
    case Op::kDiv:
      return each([](T x, T y, T) { return x / y; });
    case Op::kMin:
      return each(
          [](T x, T y, T) { return std::isnan(y) ? x : Smaller(x, y); });
    case Op::kMax:
      return each([](T x, T y, T) { return std::isnan(y) ? x : Larger(x, y); });
    case Op::kMinOrNan:
      return each(
          [](T x, T y, T) { return std::isnan(x) ? x : Smaller(x, y); });
    case Op::kMaxOrNan:
      return each([](T x, T y, T) { return std::isnan(x) ? x : Larger(x, y); });
    case Op::kExp2:
      return each([](T x, T, T) { return std::exp2(x); });
    default:
      return false;
  }
}

template <typename T>
uint64_t Holds(uint32_t relations, T x, T y) {
  const uint32_t relation = x == y  ? kEqual
                            : x > y ? kGreater
                            : x < y ? kLess
                                    : kUnordered;
  return (relations & relation) != 0;
}

// A shortcut for what most kernels are made of. Returns whether it applied.
XLA_SIM_VECTORIZED bool EvaluateF32(const Operation& operation,
                                    const uint64_t* a, const uint64_t* b,
                                    const uint64_t* c, uint64_t* __restrict out,
                                    int n) {
  if (operation.rounding != Rounding::kNearestEven || operation.saturate)
    return false;
  if (operation.from == kF32 && operation.type == kBf16) {
    for (int i = 0; i < n; ++i) {
      const uint64_t rounded = (a[i] + 0x7fff + (a[i] >> 16 & 1)) >> 16;
      out[i] =
          (std::isnan(Float(a[i])) ? a[i] >> 16 | 0x7fff : rounded) & 0xffff;
    }
    return true;
  }
  if (operation.type != kF32) return false;
  if (operation.from == kBf16) {
    for (int i = 0; i < n; ++i) out[i] = a[i] << 16;
    return true;
  }
  if (operation.op == Op::kCompare) {
    const uint32_t relations = operation.relations;
    for (int i = 0; i < n; ++i)
      out[i] = Holds(relations, Float(a[i]), Float(b[i]));
    return true;
  }
  return WithPlainOperation<float>(
      operation.op, [=](auto lane) __attribute__((always_inline)) {
        for (int i = 0; i < n; ++i) {
          const float x = lane(Float(a[i]), Float(b[i]), Float(c[i]));
          out[i] = std::isnan(x) ? 0x7fffffff : std::bit_cast<uint32_t>(x);
        }
        return true;
      });
}

// Replaces x by the result. It runs in the host's current rounding mode.
XLA_SIM_VECTORIZED bool Compute(const Operation& operation,
                                double* __restrict x, const double* y,
                                const double* z, int n) {
  // The sign of a fresh NaN would depend on the host.
  auto each = [=](auto lane) __attribute__((always_inline)) {
    for (int i = 0; i < n; ++i) {
      const double result = lane(x[i], y[i], z[i]);
      x[i] = std::isnan(result) ? kNan : result;
    }
    return true;
  };
  if (operation.op == Op::kMulAdd && operation.type != kF64 &&
      operation.rounding == Rounding::kNearestEven) {
    return each(
        [](double a, double b, double c) { return MulAddToOdd(a, b, c); });
  }
  switch (operation.op) {
    case Op::kRem:
      return each([](double a, double b, auto&) { return std::fmod(a, b); });
    case Op::kSqrt:
      return each([](double a, auto&...) { return std::sqrt(a); });
    case Op::kRsqrt:
      return each([](double a, auto&...) { return 1 / std::sqrt(a); });
    case Op::kLog2:
      return each([](double a, auto&...) { return std::log2(a); });
    case Op::kSin:
      return each([](double a, auto&...) { return std::sin(a); });
    case Op::kCos:
      return each([](double a, auto&...) { return std::cos(a); });
    case Op::kTanh:
      return each([](double a, auto&...) { return std::tanh(a); });
    case Op::kLdexp:
      return each([](double a, double b, auto&) {
        return std::ldexp(a, static_cast<int>(b));
      });
    case Op::kFraction:
      return each([](double a, auto&...) {
        int exponent;
        return std::frexp(a, &exponent);
      });
    default:
      return WithPlainOperation<double>(operation.op, each);
  }
}

// Rounding twice in one direction equals rounding once, so a directed result
// is computed as a double in that direction.
void ComputeRounded(const Operation& operation, double* x, const double* y,
                    const double* z, int n) {
  const Rounding rounding = operation.rounding;
  const bool directed = rounding != Rounding::kNearestEven;
  if (directed) {
    std::fesetround(rounding == Rounding::kZero   ? FE_TOWARDZERO
                    : rounding == Rounding::kDown ? FE_DOWNWARD
                                                  : FE_UPWARD);
  }
  CHECK(Compute(operation, x, y, z, n));
  if (directed) std::fesetround(FE_TONEAREST);
}

XLA_SIM_VECTORIZED void FlushSubnormals(Type type, const uint64_t* in,
                                        uint64_t* out, int n) {
  const uint64_t exponent = type.infinity(), sign = type.sign_bit();
  for (int i = 0; i < n; ++i) out[i] = in[i] & exponent ? in[i] : in[i] & sign;
}

int OperandCount(Op op) {
  if (op == Op::kMulAdd) return 3;
  return op >= Op::kCompare && op <= Op::kMaxOrNan ? 2 : 1;
}

void EvaluateAsDouble(const Operation& operation, Type from,
                      const uint64_t* const* in, uint64_t* out, int lanes) {
  const Type type = operation.type;
  const uint64_t *a = in[0], *b = in[1];
  const int count = OperandCount(operation.op);
  double values[3][kMaxLanes];
  for (int k = 0; k < count; ++k) Decode(from, in[k], values[k], lanes);
  for (int k = count; k < 3; ++k) std::fill_n(values[k], lanes, 0);
  auto& [x, y, z] = values;
  switch (operation.op) {
    case Op::kCompare:
      for (int i = 0; i < lanes; ++i)
        out[i] = Holds(operation.relations, x[i], y[i]);
      return;
    case Op::kClassify:
      for (int i = 0; i < lanes; ++i) out[i] = Classify(a[i], type);
      return;
    case Op::kExponent:
      for (int i = 0; i < lanes; ++i) {
        int exponent = 0;
        if (std::isfinite(x[i])) std::frexp(x[i], &exponent);
        out[i] = static_cast<uint32_t>(exponent);
      }
      return;
    case Op::kConvert:
      if (!type.is_float()) {
        RoundToIntegral(operation.rounding, x, lanes);
        for (int i = 0; i < lanes; ++i) {
          out[i] = IntegralToInteger(x[i], from, type);
        }
        return;
      }
      if (!from.is_float() && from.bits > 53) {
        for (int i = 0; i < lanes; ++i) {
          x[i] = WideIntegerToDouble(a[i], operation);
        }
      }
      break;
    case Op::kRoundToIntegral:
      RoundToIntegral(operation.rounding, x, lanes);
      break;
    case Op::kLdexp:
      Decode(kS32, b, y, lanes);
      [[fallthrough]];
    default:
      ComputeRounded(operation, x, y, z, lanes);
  }
  if (operation.saturate) {
    for (int i = 0; i < lanes; ++i) x[i] = x[i] > 0 ? std::min(x[i], 1.0) : 0;
  }
  Encode(type, operation.rounding, x, out, lanes);
}

}  // namespace

void Decode(Type type, const uint64_t* in, double* out, int lanes) {
  if (type.is_float()) return DecodeFloat(type, in, out, lanes);
  const uint64_t sign = type.is_signed() ? type.sign_bit() : 0;
  for (int i = 0; i < lanes; ++i) {
    uint64_t value = in[i];
    out[i] = static_cast<int64_t>((value ^ sign) - sign);
  }
}

void Encode(Type type, Rounding rounding, const double* in, uint64_t* out,
            int lanes) {
  if (type != kF64) return EncodeNarrow(type, rounding, in, out, lanes);
  std::transform(in, in + lanes, out, Bits);
}

void EvaluateFloat(const Operation& operation, const uint64_t* a,
                   const uint64_t* b, const uint64_t* c, uint64_t* out,
                   int lanes) {
  const Op op = operation.op;
  // A conversion flushes only its f32 side.
  auto flushes = [&](Type side) {
    return operation.flush_subnormals && (op != Op::kConvert || side == kF32);
  };
  const Type from = op == Op::kConvert ? operation.from : operation.type;
  const uint64_t* in[] = {a, b, c};
  uint64_t flushed[3][kMaxLanes];
  for (int k = 0; flushes(from) && k < OperandCount(op); ++k) {
    FlushSubnormals(from, in[k], flushed[k], lanes);
    in[k] = flushed[k];
  }
  if (!EvaluateF32(operation, in[0], in[1], in[2], out, lanes)) {
    EvaluateAsDouble(operation, from, in, out, lanes);
  }
  if (flushes(operation.type) && op != Op::kCompare && op != Op::kExponent) {
    FlushSubnormals(operation.type, out, out, lanes);
  }
}

}  // namespace xla::sim
