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

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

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

  Ints Permutation(int64_t count);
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
  std::mt19937_64 engine_;
};

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_RANDOM_H_
