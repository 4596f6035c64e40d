#include "xla/hlo/element_conversion.h"

#include <cmath>
#include <cstdint>

#include "xla/hlo/primitive_type.h"

namespace xla {
namespace {

uint64_t FloatToInteger(PrimitiveType type, double value) {
  if (std::isnan(value)) return 0;
  if (value <= static_cast<double>(MinInteger(type))) return MinInteger(type);
  if (value >= static_cast<double>(MaxInteger(type))) return MaxInteger(type);
  return value < 0 ? static_cast<int64_t>(value) : static_cast<uint64_t>(value);
}

uint64_t IntegerToFloat(PrimitiveType type, bool negative, uint64_t magnitude) {
  // Going through a double would round twice. So the bits that it cannot hold
  // are first folded into the lowest one that it can.
  constexpr uint64_t kDropped = (1 << 11) - 1;
  if (type != PrimitiveType::kF64 && magnitude >> 53 != 0 &&
      (magnitude & kDropped) != 0) {
    magnitude = (magnitude & ~kDropped) | (kDropped + 1);
  }
  const auto value = static_cast<double>(magnitude);
  return EncodeFloat(type, negative ? -value : value);
}

}  // namespace

uint64_t ConvertElement(PrimitiveType from, PrimitiveType to, uint64_t bits) {
  if (from == to) return bits;
  if (IsFloat(from)) {
    const double value = DecodeFloat(from, bits);
    if (IsFloat(to)) return EncodeFloat(to, value);
    if (to == PrimitiveType::kPred) return value != 0;
    return LowBits(FloatToInteger(to, value), BitWidth(to));
  }
  const bool negative =
      IsSignedInteger(from) && SignExtend(bits, BitWidth(from)) < 0;
  if (negative) bits = SignExtend(bits, BitWidth(from));
  if (IsFloat(to)) return IntegerToFloat(to, negative, negative ? -bits : bits);
  if (to == PrimitiveType::kPred) return bits != 0;
  return LowBits(bits, BitWidth(to));
}

}  // namespace xla
