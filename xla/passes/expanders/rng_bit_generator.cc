// Threefry 2x32-20 and Philox 4x32-10 (Salmon et al., "Parallel random numbers:
// as easy as 1, 2, 3"), with their outputs placed as XLA places them.
#include <algorithm>
#include <array>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/hlo/builder.h"
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/expanders/functions.h"

namespace xla::expanders {
namespace {

using enum PrimitiveType;

// In the order of the attribute's values. The default is Philox.
enum class Algorithm : uint8_t { kDefault, kThreeFry, kPhilox };

Expr Low(Expr x) { return x.As(kU32); }
Expr High(Expr x) { return (x >> 32).As(kU32); }
Expr Wide(Expr low, Expr high) {
  const Expr shifted = high.As(kU64) << 32;
  return low.As(kU64) | shifted;
}

// Two u32s.
Exprs ThreeFry(Expr key, Expr counter) {
  constexpr int kRotations[] = {13, 15, 26, 6, 17, 29, 16, 24};
  Exprs keys = {Low(key), High(key)};
  keys.push_back(keys[0] ^ keys[1] ^ 0x1BD11BDA);
  Expr a = Low(counter) + keys[0];
  Expr b = High(counter) + keys[1];
  for (int round = 1; round <= 20; ++round) {
    const int bits = kRotations[(round - 1) % 8];
    a = a + b;
    b = ((b << bits) | (b >> (32 - bits))) ^ a;
    if (round % 4 != 0) continue;
    const int injection = round / 4;
    a = a + keys[injection % 3];
    b = b + (keys[(injection + 1) % 3] + injection);
  }
  return {a, b};
}

// Takes from each part in turn along `dimension`, up to `length`. It selects
// and does not concatenate, so that a kernel makes each block of bits once.
Expr Interleave(const Exprs& parts, int64_t dimension, int64_t length) {
  const int64_t count = std::ssize(parts);
  Ints lanes(parts[0].rank() + 1, 1);
  lanes[dimension + 1] = count;
  const Expr lane = Iota(parts[0], kS32, lanes);
  Expr all = parts[0].Unsqueeze(dimension + 1);
  for (int64_t i = 1; i < count; ++i) {
    all = Where(Equal(lane, i), parts[i].Unsqueeze(dimension + 1), all);
  }
  Ints merged = parts[0].sizes();
  merged[dimension] *= count;
  return all.Reshape(merged).Slice(dimension, 0, length);
}

struct Bits {
  Expr words;          // u64s for a 64-bit result, else u32s.
  int64_t blocks = 0;  // How far the counter moves.
};

Bits ThreeFryBits(Expr key, Expr counter, Ints sizes, bool is_wide) {
  if (is_wide) {
    const Exprs words = ThreeFry(key, counter + Iota(key, kU64, sizes));
    return {Wide(words[0], words[1]), Product(sizes)};
  }
  // A block's two words are neighbours along the first dimension of even size,
  // or else along the longest.
  if (sizes.empty()) sizes = {1};
  auto paired = absl::c_find_if(sizes, [](int64_t n) { return n % 2 == 0; });
  if (paired == sizes.end()) paired = absl::c_max_element(sizes);
  const int64_t length = *paired;
  *paired = CeilDiv(length, 2);
  return {Interleave(ThreeFry(key, counter + Iota(key, kU64, sizes)),
                     paired - sizes.begin(), length),
          Product(sizes)};
}

Bits PhiloxBits(Expr key, Counter counter, int64_t count, bool is_wide) {
  const int64_t blocks = CeilDiv(count, is_wide ? 2 : 4);
  const auto [a, b] = Philox(key, counter.Plus(Iota(key, kU64, {blocks})));
  const Exprs words =
      is_wide ? Exprs{a, b} : Exprs{Low(a), High(a), Low(b), High(b)};
  return {Interleave(words, 0, count), blocks};
}

// The low bits of `words`, as `type`.
Expr Reinterpret(Expr words, PrimitiveType type) {
  if (IsInteger(type)) return words.As(type);
  for (const PrimitiveType bits : {kU4, kU8, kU16}) {
    if (BitWidth(bits) == BitWidth(type)) words = words.As(bits);
  }
  return MakeBitcastConvert(words.hlo(), type);
}

}  // namespace

Counter Counter::Plus(Term step) const {
  const Expr sum = low + step;
  return {sum, high + (sum < low).As(kU64)};
}

std::array<Expr, 2> Philox(Expr key, Counter counter) {
  Exprs keys = {Low(key), High(key)};
  Exprs x = {Low(counter.low), High(counter.low), Low(counter.high),
             High(counter.high)};
  for (int round = 0; round < 10; ++round) {
    const Expr a = x[0].As(kU64) * 0xD2511F53;
    const Expr b = x[2].As(kU64) * 0xCD9E8D57;
    x = {High(b) ^ x[1] ^ keys[0], Low(b), High(a) ^ x[3] ^ keys[1], Low(a)};
    keys = {keys[0] + 0x9E3779B9, keys[1] + 0xBB67AE85};
  }
  return {Wide(x[0], x[1]), Wide(x[2], x[3])};
}

Expansion ExpandRngBitGenerator(HloInstruction* hlo) {
  const Expr state = hlo->operand(0);
  const Shape& shape = hlo->shape().tuple_shapes(1);
  const PrimitiveType type = shape.element_type();
  const int64_t length = state.size(0);
  const auto word = [&](int64_t i) { return state.Slice(0, i, i + 1); };
  const Expr key = word(0).Squeeze(0);
  // With no third word, the key is also the counter's high half.
  const Counter counter = {word(1).Squeeze(0),
                           length > 2 ? word(2).Squeeze(0) : key};
  const Ints sizes = ToInts(shape.dimensions());
  const bool is_wide = BitWidth(type) == 64;
  const bool is_three_fry = hlo->GetInt(Attribute::kRngAlgorithm) ==
                            static_cast<int64_t>(Algorithm::kThreeFry);
  const Bits bits = is_three_fry
                        ? ThreeFryBits(key, counter.low, sizes, is_wide)
                        : PhiloxBits(key, counter, Product(sizes), is_wide);

  const Counter next = counter.Plus(bits.blocks);
  Exprs words = {word(0), next.low.Unsqueeze(0)};
  if (length > 2) words.push_back(next.high.Unsqueeze(0));
  return Tuple(
      {Concatenate(words, 0), Reinterpret(bits.words.Reshape(sizes), type)});
}

}  // namespace xla::expanders
