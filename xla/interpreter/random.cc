// Random numbers. Both generators are from Salmon and others, "Parallel random
// numbers: as easy as 1, 2, 3" (2011), and give the same bits as XLA's.
#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <numbers>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"

namespace xla::interpreter {
namespace {

using Uint128 = unsigned __int128;

// Threefry-2x32 with 20 rounds.
uint64_t ThreeFry(uint64_t key, uint64_t counter) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  const auto [k0, k1] = std::bit_cast<std::array<uint32_t, 2>>(key);
  const uint32_t keys[] = {k0, k1, k0 ^ k1 ^ 0x1BD11BDA};
  auto [x, y] = std::bit_cast<std::array<uint32_t, 2>>(counter);
  for (int round = 0;; ++round) {
    if (round % 4 == 0) {
      x += keys[round / 4 % 3];
      y += keys[(round / 4 + 1) % 3] + round / 4;
    }
    if (round == 20) return x | uint64_t{y} << 32;
    x += y;
    y = std::rotl(y, kRotations[round % 8]) ^ x;
  }
}

// Philox-4x32 with 10 rounds.
Uint128 Philox(uint64_t key, Uint128 counter) {
  auto [k0, k1] = std::bit_cast<std::array<uint32_t, 2>>(key);
  auto x = std::bit_cast<std::array<uint32_t, 4>>(counter);
  for (int round = 0; round < 10; ++round, k0 += 0x9E3779B9, k1 += 0xBB67AE85) {
    const auto [low0, high0] =
        std::bit_cast<std::array<uint32_t, 2>>(x[0] * uint64_t{0xD2511F53});
    const auto [low2, high2] =
        std::bit_cast<std::array<uint32_t, 2>>(x[2] * uint64_t{0xCD9E8D57});
    x = {high2 ^ x[1] ^ k0, low2, high0 ^ x[3] ^ k1, low0};
  }
  return std::bit_cast<Uint128>(x);
}

// These two fill `array` and advance `counter`. An element of under 32 bits is
// the low part of a 32-bit word.
void FillByThreeFry(Literal& array, uint64_t key, uint64_t& counter) {
  if (BitWidth(array.element_type()) == 64) {
    for (uint64_t& bits : array.mutable_data<uint64_t>())
      bits = ThreeFry(key, counter++);
    return;
  }
  // The two words of a block are neighbours along the first even dimension, or
  // else along the longest.
  static constexpr int64_t kOneElement[] = {1};
  const Ints sizes = array.shape().is_scalar() ? Ints(kOneElement)
                                               : array.shape().dimensions();
  auto paired = absl::c_find_if(sizes, [](int64_t n) { return n % 2 == 0; });
  if (paired == sizes.end()) paired = absl::c_max_element(sizes);
  const int64_t dimension = paired - sizes.begin();
  const int64_t outer = Product(sizes.first(dimension));
  const int64_t inner = Product(sizes.subspan(dimension + 1));
  ForEachIndex({outer, CeilDiv(*paired, 2), inner}, [&](Ints index, int64_t) {
    const uint64_t block = ThreeFry(key, counter++);
    const int64_t first =
        (index[0] * *paired + 2 * index[1]) * inner + index[2];
    array.SetBits(first, block);
    if (2 * index[1] + 1 < *paired) array.SetBits(first + inner, block >> 32);
  });
}

void FillByPhilox(Literal& array, uint64_t key, Uint128& counter) {
  const int width = std::max(BitWidth(array.element_type()), 32);
  Uint128 block = 0;
  for (int64_t i = 0, count = array.element_count(); i < count; ++i) {
    block = i % (128 / width) == 0 ? Philox(key, counter++) : block >> width;
    array.SetBits(i, static_cast<uint64_t>(block));
  }
}

// In [0, 1), with as many bits as `type` holds.
double Fraction(PrimitiveType type, uint64_t bits) {
  const int kept = FormatOf(type).mantissa_bits + 1;
  return std::scalbn(static_cast<double>(bits >> (64 - kept)), -kept);
}

}  // namespace

Literal RngBitGenerator(const HloInstruction& instruction,
                        const Literal& state) {
  Literal array(instruction.shape().tuple_shapes(1));
  Literal next = state;
  const absl::Span<uint64_t> words = next.mutable_data<uint64_t>();
  if (NameOfValue(instruction, Attribute::kRngAlgorithm) == "rng_three_fry") {
    FillByThreeFry(array, words[0], words[1]);
  } else {
    // In a state of two words, the key is also the counter's high half.
    const bool is_long = words.size() == 3;
    Uint128 counter = words[1] | Uint128{words[is_long ? 2 : 0]} << 64;
    FillByPhilox(array, words[0], counter);
    words[1] = static_cast<uint64_t>(counter);
    if (is_long) words[2] = static_cast<uint64_t>(counter >> 64);
  }
  return Literal::Tuple({next, array});
}

Literal RngGetAndUpdateState(const HloInstruction& instruction,
                             Element& state) {
  Literal before(Shape(PrimitiveType::kU64, {2}));
  before.SetBits(0, static_cast<uint64_t>(state));
  before.SetBits(1, static_cast<uint64_t>(state >> 64));
  state += instruction.GetInt(Attribute::kDelta);
  return before;
}

// Each element takes one block of Philox. The key and the arithmetic are those
// of compiled code, so that the two can be compared.
Literal Rng(const HloInstruction& instruction, Values operands,
            Element& state) {
  constexpr uint64_t kKey = 0x243F6A8885A308D3;
  Literal result(instruction.shape());
  const PrimitiveType type = result.element_type();
  const PrimitiveType precision =
      type == PrimitiveType::kF64 ? type : PrimitiveType::kF32;
  const bool is_normal =
      NameOfValue(instruction, Attribute::kDistribution) == "rng_normal";
  const double a = operands[0].GetAsDouble(0);
  const double b = operands[1].GetAsDouble(0);
  for (int64_t i = 0, count = result.element_count(); i < count; ++i) {
    const auto [first, second] =
        std::bit_cast<std::array<uint64_t, 2>>(Philox(kKey, state++));
    const double u = Fraction(precision, first);
    if (is_normal) {
      // Box and Muller's transform.
      const double radius = std::sqrt(-2 * std::log(1 - u));
      const double angle = 2 * std::numbers::pi * Fraction(precision, second);
      result.SetFromDouble(i, a + b * radius * std::cos(angle));
    } else if (IsFloat(type)) {
      result.SetFromDouble(i, a + (b - a) * u);
      // The upper bound is excluded, even where rounding reaches it.
      if (!(result.GetAsDouble(i) < b)) result.SetFromDouble(i, a);
    } else {
      const uint64_t least = operands[0].GetAsInt64(0);
      const uint64_t range = operands[1].GetAsInt64(0) - least;
      result.SetBits(i, least + first % std::max<uint64_t>(range, 1));
    }
  }
  return result;
}

}  // namespace xla::interpreter
