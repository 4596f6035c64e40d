// HLO's `convert` on one element, given by its zero-extended bits.
#ifndef XLA_HLO_ELEMENT_CONVERSION_H_
#define XLA_HLO_ELEMENT_CONVERSION_H_

#include <cstdint>

#include "xla/hlo/primitive_type.h"

namespace xla {

// Between any real types. Floats round once, to nearest even. A float becomes
// an integer by truncation, saturating, and NaN becomes 0. An integer wraps.
// Nonzero is true.
uint64_t ConvertElement(PrimitiveType from, PrimitiveType to, uint64_t bits);

constexpr uint64_t LowBits(uint64_t bits, int width) {
  return bits << (64 - width) >> (64 - width);
}

constexpr int64_t SignExtend(uint64_t bits, int width) {
  return static_cast<int64_t>(bits << (64 - width)) >> (64 - width);
}

}  // namespace xla

#endif  // XLA_HLO_ELEMENT_CONVERSION_H_
