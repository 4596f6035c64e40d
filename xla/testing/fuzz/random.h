// The choices that a seed makes. They are the same on every machine.
#ifndef XLA_TESTING_FUZZ_RANDOM_H_
#define XLA_TESTING_FUZZ_RANDOM_H_

#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <random>
#include <vector>

#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"

namespace xla::fuzz {

using Ints = std::vector<int64_t>;

enum class Style : uint8_t {
  // Only the sign of a zero and the bits of a NaN are left open in a result,
  // however it is computed.
  kExact,
  // Arrays are tiny, and elementwise arithmetic meets any float and rounds. For
  // passes, which must keep the interpreter's result bit for bit.
  kTinyAndRounding,
};

class Random {
 public:
  explicit Random(uint64_t seed, Style style = Style::kExact);

  bool is_exact() const { return style_ == Style::kExact; }

  int64_t Below(int64_t limit) {
    return static_cast<int64_t>(engine_() % limit);
  }
  // Both ends are included.
  int64_t Between(int64_t low, int64_t high) {
    return low + Below(high - low + 1);
  }
  bool OneIn(int64_t count) { return Below(count) == 0; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }

  // Each seed shuns its own share of 64 features, so that the others meet more
  // often than they would in an even mix.
  bool Shuns(int64_t feature) const { return (shunned_ >> feature & 1) != 0; }

  Ints Permutation(int64_t count);
  Layout AnyLayout(int64_t rank);
  // Some of 0 .. count - 1, ascending: any number of them, or just `taken`.
  Ints Subset(int64_t count);
  Ints Subset(int64_t count, int64_t taken);

  // From 1 to `most`, and often at or beside a power of two.
  int64_t Size(int64_t most);
  Ints Sizes(int64_t rank, int64_t most_elements);

  PrimitiveType Type();
  PrimitiveType IndexType();

  // Whole numbers from `low` to `high`, as far as the type has them.
  Literal WholeNumbers(const Shape& shape, int64_t low, int64_t high);
  // Extreme integers, fractions, infinities and NaN. Not for complex types.
  Literal Oddities(const Shape& shape);

 private:
  Style style_;
  std::mt19937_64 engine_;
  uint64_t shunned_;
  bool likes_round_sizes_;  // They make vectors, and reshapes that line up.
};

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_RANDOM_H_
