// Integer arithmetic on sizes and indices.
#ifndef XLA_BASE_MATH_H_
#define XLA_BASE_MATH_H_

#include <bit>
#include <cstdint>

#include "absl/types/span.h"

namespace xla {

// These three take a positive divisor and round toward minus infinity.
constexpr int64_t FloorDiv(int64_t a, int64_t b) { return a / b - (a % b < 0); }
constexpr int64_t FloorMod(int64_t a, int64_t b) {
  return a % b + (a % b < 0 ? b : 0);
}
constexpr int64_t CeilDiv(int64_t a, int64_t b) { return -FloorDiv(-a, b); }

constexpr int64_t RoundUp(int64_t a, int64_t b) { return CeilDiv(a, b) * b; }

constexpr int Log2Floor(int64_t a) {
  return std::bit_width(static_cast<uint64_t>(a)) - 1;
}

constexpr int64_t PowerOfTwoCeil(int64_t a) {
  return static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(a)));
}

inline int64_t Product(absl::Span<const int64_t> factors) {
  int64_t product = 1;
  for (int64_t factor : factors) product *= factor;
  return product;
}

}  // namespace xla

#endif  // XLA_BASE_MATH_H_
