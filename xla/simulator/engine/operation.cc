#include "xla/simulator/engine/operation.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "xla/simulator/engine/floating_point.h"

namespace xla::sim {
namespace {

// Widens a lane to 64 bits. `sign` is the sign bit, or 0 if there is none.
int64_t Extend(uint64_t value, uint64_t sign) { return (value ^ sign) - sign; }

uint64_t SignOf(Type type) { return type.is_signed() ? type.sign_bit() : 0; }

// Division by zero is unspecified on both vendors; it gives all ones here.
uint64_t Divide(uint64_t a, uint64_t b, uint64_t sign, bool remainder) {
  if (b == 0) return ~uint64_t{0};
  if (sign == 0) return remainder ? a % b : a / b;
  int64_t x = Extend(a, sign), y = Extend(b, sign);
  if (y == -1) return remainder ? 0 : -a;
  return remainder ? x % y : x / y;
}

__int128 Widen(uint64_t value, uint64_t sign) {
  return sign ? __int128{Extend(value, sign)} : __int128{value};
}

uint64_t ConvertSaturating(uint64_t value, Type from, Type to) {
  __int128 highest = LowBits(to.bits - to.is_signed());
  __int128 lowest = to.is_signed() ? -highest - 1 : 0;
  return std::clamp(Widen(value, SignOf(from)), lowest, highest);
}

uint64_t PickBytes(uint64_t bytes, uint64_t selectors) {
  uint64_t result = 0;
  for (int i = 0; i < 4; ++i) {
    uint64_t selector = selectors >> (4 * i);
    uint64_t byte = (bytes >> (8 * (selector & 7))) & 0xff;
    if (selector & 8) byte = byte & 0x80 ? 0xff : 0;
    result |= byte << (8 * i);
  }
  return result;
}

XLA_SIM_VECTORIZED void EvaluateInteger(const Operation& operation,
                                        const uint64_t* a, const uint64_t* b,
                                        const uint64_t* c,
                                        uint64_t* __restrict out, int lanes) {
  const uint64_t bits = operation.type.bits;
  const uint64_t mask = LowBits(bits);
  const uint64_t sign = SignOf(operation.type);
  // Maps either kind of integer to a signed one of the same order.
  const uint64_t flip = sign ^ (uint64_t{1} << 63);
  auto less = [=](uint64_t x, uint64_t y) {
    return static_cast<int64_t>(x ^ flip) < static_cast<int64_t>(y ^ flip);
  };
  auto each = [=](auto lane) __attribute__((always_inline)) {
    for (int i = 0; i < lanes; ++i) out[i] = lane(i) & mask;
  };
  switch (operation.op) {
    case Op::kMove:
      return each([=](int i) { return a[i]; });
    case Op::kSelect:
      return each([=](int i) { return (b[i] & -a[i]) | (c[i] & (a[i] - 1)); });
    case Op::kConvert: {
      const Type from = operation.from, to = operation.type;
      if (operation.saturate) {
        return each([=](int i) { return ConvertSaturating(a[i], from, to); });
      }
      return each([=](int i) { return Extend(a[i], SignOf(from)); });
    }
    case Op::kCompare: {
      const uint64_t if_less = (operation.relations & kLess) != 0;
      const uint64_t if_equal = (operation.relations & kEqual) != 0;
      const uint64_t if_greater = (operation.relations & kGreater) != 0;
      return each([=](int i) {
        return a[i] == b[i]       ? if_equal
               : less(a[i], b[i]) ? if_less
                                  : if_greater;
      });
    }
    case Op::kAdd:
      return each([=](int i) { return a[i] + b[i]; });
    case Op::kSub:
      return each([=](int i) { return a[i] - b[i]; });
    case Op::kMul:
      return each([=](int i) { return a[i] * b[i]; });
    case Op::kMulAdd:
      return each([=](int i) { return a[i] * b[i] + c[i]; });
    case Op::kDiv:
    case Op::kRem: {
      const bool remainder = operation.op == Op::kRem;
      return each([=](int i) { return Divide(a[i], b[i], sign, remainder); });
    }
    case Op::kMin:
      return each([=](int i) { return less(a[i], b[i]) ? a[i] : b[i]; });
    case Op::kMax:
      return each([=](int i) { return less(a[i], b[i]) ? b[i] : a[i]; });
    case Op::kMulHigh:
      return each([=](int i) {
        unsigned __int128 x = Widen(a[i], sign), y = Widen(b[i], sign);
        return static_cast<uint64_t>(x * y >> bits);
      });
    case Op::kAnd:
      return each([=](int i) { return a[i] & b[i]; });
    case Op::kOr:
      return each([=](int i) { return a[i] | b[i]; });
    case Op::kXor:
      return each([=](int i) { return a[i] ^ b[i]; });
    case Op::kShiftLeft:
      return each([=](int i) { return b[i] < 64 ? a[i] << b[i] : 0; });
    case Op::kShiftRight:
      if (sign == 0) {
        return each([=](int i) { return b[i] < 64 ? a[i] >> b[i] : 0; });
      }
      return each([=](int i) {
        return Extend(a[i], sign) >> std::min<uint64_t>(b[i], 63);
      });
    case Op::kPopCount:
      return each([=](int i) { return std::popcount(a[i]); });
    case Op::kLeadingZeros:
      return each([=](int i) { return bits - std::bit_width(a[i]); });
    case Op::kReverseBits:
      return each(
          [=](int i) { return __builtin_bitreverse64(a[i]) >> (64 - bits); });
    case Op::kPickBytes:
      return each([=](int i) { return PickBytes(a[i] | b[i] << 32, c[i]); });
    default:
      __builtin_unreachable();
  }
}

}  // namespace

void Evaluate(const Operation& operation, const uint64_t* a, const uint64_t* b,
              const uint64_t* c, uint64_t* out, int lanes) {
  if (operation.op > Op::kSelect &&
      (operation.type.is_float() || operation.from.is_float())) {
    EvaluateFloat(operation, a, b, c, out, lanes);
  } else {
    EvaluateInteger(operation, a, b, c, out, lanes);
  }
}

}  // namespace xla::sim
