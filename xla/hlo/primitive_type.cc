#include "xla/hlo/primitive_type.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <optional>
#include <string_view>

namespace xla {
namespace {

enum class Kind : uint8_t {
  kBool,
  kSigned,
  kUnsigned,
  kFloat,
  kComplex,
  kOther
};
using enum Kind;
using enum FloatFormat::Specials;

struct TypeInfo {
  std::string_view name;
  Kind kind;
  int bits;
  FloatFormat format = {};
};

// In the order of PrimitiveType.
constexpr TypeInfo kTypes[] = {
    {"pred", kBool, 1},
    {"s1", kSigned, 1},
    {"s2", kSigned, 2},
    {"s4", kSigned, 4},
    {"s8", kSigned, 8},
    {"s16", kSigned, 16},
    {"s32", kSigned, 32},
    {"s64", kSigned, 64},
    {"u1", kUnsigned, 1},
    {"u2", kUnsigned, 2},
    {"u4", kUnsigned, 4},
    {"u8", kUnsigned, 8},
    {"u16", kUnsigned, 16},
    {"u32", kUnsigned, 32},
    {"u64", kUnsigned, 64},
    {"f16", kFloat, 16, {5, 10, 15, kIeee}},
    {"bf16", kFloat, 16, {8, 7, 127, kIeee}},
    {"f32", kFloat, 32, {8, 23, 127, kIeee}},
    {"f64", kFloat, 64, {11, 52, 1023, kIeee}},
    {"f4e2m1fn", kFloat, 4, {2, 1, 1, kNone}},
    {"f8e3m4", kFloat, 8, {3, 4, 3, kIeee}},
    {"f8e4m3", kFloat, 8, {4, 3, 7, kIeee}},
    {"f8e4m3fn", kFloat, 8, {4, 3, 7, kNanIsAllOnes}},
    {"f8e4m3fnuz", kFloat, 8, {4, 3, 8, kNanIsNegativeZero}},
    {"f8e4m3b11fnuz", kFloat, 8, {4, 3, 11, kNanIsNegativeZero}},
    {"f8e5m2", kFloat, 8, {5, 2, 15, kIeee}},
    {"f8e5m2fnuz", kFloat, 8, {5, 2, 16, kNanIsNegativeZero}},
    {"f8e8m0fnu", kFloat, 8, {8, 0, 127, kNanIsAllOnes}},
    {"c64", kComplex, 64},
    {"c128", kComplex, 128},
    {"token", kOther, 0},
    {"opaque", kOther, 0},
    {"tuple", kOther, 0},
    {"buffer", kOther, 0},
};
static_assert(std::size(kTypes) ==
              static_cast<int>(PrimitiveType::kBuffer) + 1);

constexpr double kNan = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

const TypeInfo& Info(PrimitiveType type) {
  return kTypes[static_cast<int>(type)];
}

// f8e8m0fnu has no sign, no zero and no subnormals: only powers of two.
uint64_t EncodePowerOfTwo(double value) {
  constexpr int kNanBits = 255;
  if (!(value > 0) || std::isinf(value)) return kNanBits;
  int exponent = std::ilogb(value);
  if (std::scalbn(value, -exponent) >= 1.5) ++exponent;
  return std::clamp(exponent + 127, 0, kNanBits);
}

uint64_t EncodeNarrowFloat(const FloatFormat& format, double value) {
  const int mantissa_bits = format.mantissa_bits;
  const uint64_t sign_bit = uint64_t{1}
                            << (format.exponent_bits + mantissa_bits);
  const uint64_t sign = std::signbit(value) ? sign_bit : 0;
  const uint64_t all_ones = sign_bit - 1;
  const uint64_t top_exponent = all_ones >> mantissa_bits << mantissa_bits;

  // A mantissa that rounds up to the next power of two carries into the
  // exponent field, and subnormals share the scale of the least exponent.
  uint64_t magnitude = 0;
  if (!std::isfinite(value)) {
    magnitude = sign_bit;
  } else if (value != 0) {
    const int least_exponent = 1 - format.bias;
    const int exponent = std::max(std::ilogb(value), least_exponent);
    const double steps =
        std::nearbyint(std::scalbn(std::fabs(value), mantissa_bits - exponent));
    magnitude =
        (static_cast<uint64_t>(exponent - least_exponent) << mantissa_bits) +
        static_cast<uint64_t>(steps);
  }

  switch (format.specials) {
    case kIeee:
      if (std::isnan(value))
        return sign | top_exponent | (uint64_t{1} << (mantissa_bits - 1));
      return sign | std::min(magnitude, top_exponent);
    case kNanIsAllOnes:
      return sign | std::min(magnitude, all_ones);
    case kNanIsNegativeZero:
      if (magnitude > all_ones) return sign_bit;
      return magnitude == 0 ? 0 : sign | magnitude;
    case kNone:
      if (std::isnan(value)) return sign ^ sign_bit;
      return sign | std::min(magnitude, all_ones);
  }
}

double DecodeNarrowFloat(const FloatFormat& format, uint64_t bits) {
  const uint64_t implicit_one = uint64_t{1} << format.mantissa_bits;
  const uint64_t sign_bit = implicit_one << format.exponent_bits;
  const double sign = (bits & sign_bit) != 0 ? -1 : 1;
  const uint64_t magnitude = bits & (sign_bit - 1);
  const uint64_t mantissa = magnitude & (implicit_one - 1);
  const int exponent = static_cast<int>(magnitude >> format.mantissa_bits);

  if (format.specials == kIeee && exponent == (1 << format.exponent_bits) - 1) {
    return std::copysign(mantissa == 0 ? kInfinity : kNan, sign);
  }
  if ((format.specials == kNanIsAllOnes && magnitude == sign_bit - 1) ||
      (format.specials == kNanIsNegativeZero && magnitude == 0 && sign < 0)) {
    return std::copysign(kNan, sign);
  }
  const uint64_t steps = exponent == 0 ? mantissa : mantissa + implicit_one;
  return sign * std::scalbn(
                    static_cast<double>(steps),
                    std::max(exponent, 1) - format.bias - format.mantissa_bits);
}

}  // namespace

std::string_view PrimitiveTypeName(PrimitiveType type) {
  return Info(type).name;
}

std::optional<PrimitiveType> ParsePrimitiveType(std::string_view name) {
  for (const TypeInfo& info : kTypes) {
    if (info.name == name) return static_cast<PrimitiveType>(&info - kTypes);
  }
  return std::nullopt;
}

int BitWidth(PrimitiveType type) { return Info(type).bits; }
int ByteWidth(PrimitiveType type) { return (Info(type).bits + 7) / 8; }
bool IsFloat(PrimitiveType type) { return Info(type).kind == kFloat; }
bool IsSignedInteger(PrimitiveType type) { return Info(type).kind == kSigned; }
bool IsUnsignedInteger(PrimitiveType type) {
  return Info(type).kind == kUnsigned;
}
bool IsInteger(PrimitiveType type) {
  return IsSignedInteger(type) || IsUnsignedInteger(type);
}
bool IsComplex(PrimitiveType type) { return Info(type).kind == kComplex; }
bool IsArrayType(PrimitiveType type) { return Info(type).kind != kOther; }

PrimitiveType ComponentType(PrimitiveType type) {
  if (type == PrimitiveType::kC64) return PrimitiveType::kF32;
  return type == PrimitiveType::kC128 ? PrimitiveType::kF64 : type;
}

int64_t MinInteger(PrimitiveType type) {
  return IsSignedInteger(type) ? static_cast<int64_t>(~MaxInteger(type)) : 0;
}

uint64_t MaxInteger(PrimitiveType type) {
  const uint64_t all_ones = ~uint64_t{0} >> (64 - BitWidth(type));
  return IsSignedInteger(type) ? all_ones >> 1 : all_ones;
}

const FloatFormat& FormatOf(PrimitiveType float_type) {
  return Info(float_type).format;
}

double DecodeFloat(PrimitiveType float_type, uint64_t bits) {
  switch (float_type) {
    case PrimitiveType::kF64:
      return std::bit_cast<double>(bits);
    case PrimitiveType::kF32:
      return std::bit_cast<float>(static_cast<uint32_t>(bits));
    case PrimitiveType::kBF16:
      return std::bit_cast<float>(static_cast<uint32_t>(bits << 16));
    case PrimitiveType::kF8E8M0FNU:
      return bits == 255 ? kNan
                         : std::scalbn(1.0, static_cast<int>(bits) - 127);
    default:
      return DecodeNarrowFloat(FormatOf(float_type), bits);
  }
}

uint64_t EncodeFloat(PrimitiveType float_type, double value) {
  switch (float_type) {
    case PrimitiveType::kF64:
      return std::bit_cast<uint64_t>(value);
    case PrimitiveType::kF32:
      return std::bit_cast<uint32_t>(static_cast<float>(value));
    case PrimitiveType::kF8E8M0FNU:
      return EncodePowerOfTwo(value);
    default:
      return EncodeNarrowFloat(FormatOf(float_type), value);
  }
}

}  // namespace xla
