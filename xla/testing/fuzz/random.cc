#include "xla/testing/fuzz/random.h"

#include <algorithm>
#include <cmath>
#include <limits>

#include "xla/base/math.h"

namespace xla::fuzz {

using enum PrimitiveType;

Random::Random(uint64_t seed, Style style)
    : style_(style),
      engine_(seed),
      shunned_(engine_()),
      likes_round_sizes_(OneIn(4)) {
  if (OneIn(2)) shunned_ |= engine_();
}

Ints Random::Permutation(int64_t count) {
  Ints order;
  for (int64_t i = 0; i < count; ++i) {
    order.push_back(i);
    std::swap(order[i], order[Below(i + 1)]);
  }
  return order;
}

Layout Random::AnyLayout(int64_t rank) {
  const Ints order = Permutation(rank);
  return {DimensionVector(order.begin(), order.end())};
}

Ints Random::Subset(int64_t count) { return Subset(count, Between(0, count)); }

Ints Random::Subset(int64_t count, int64_t taken) {
  Ints subset = Permutation(count);
  subset.resize(taken);
  std::ranges::sort(subset);
  return subset;
}

int64_t Random::Size(int64_t most) {
  if (most <= 1) return 1;
  if (!is_exact()) return Between(1, std::min<int64_t>(most, 4));
  const int64_t power = int64_t{1} << Between(1, Log2Floor(most));
  if (likes_round_sizes_) return power >= 8 && OneIn(3) ? power / 4 * 3 : power;
  return std::min(most,
                  OneOf({power, power, power - 1, power + 1, power / 2 * 3,
                         Between(1, most), Between(1, 7)}));
}

Ints Random::Sizes(int64_t rank, int64_t most_elements) {
  Ints sizes(rank);
  for (const int64_t i : Permutation(rank)) {
    // Leaves the dimensions that are still to come some room.
    sizes[i] = Size(most_elements >> --rank);
    most_elements /= sizes[i];
  }
  return sizes;
}

PrimitiveType Random::Type() {
  if (OneIn(12)) return OneOf({kC64, kC64, kC128});
  if (OneIn(8)) {
    return OneOf({kS2, kU2, kS4, kS4, kU4, kF4E2M1FN, kF8E3M4, kF8E4M3,
                  kF8E4M3FN, kF8E4M3FN, kF8E4M3FNUZ, kF8E4M3B11FNUZ, kF8E5M2,
                  kF8E5M2FNUZ, kF8E8M0FNU});
  }
  if (OneIn(2)) return OneOf({kF32, kF32, kBF16, kS32});
  return OneOf(
      {kPred, kS8, kS16, kS64, kU8, kU16, kU32, kU64, kF16, kF16, kF64});
}

PrimitiveType Random::IndexType() {
  return OneIn(2) ? kS32 : OneOf({kS8, kS16, kS64, kU8, kU16, kU32, kU64});
}

Literal Random::WholeNumbers(const Shape& shape, int64_t low, int64_t high) {
  const PrimitiveType type = ComponentType(shape.element_type());
  if (!IsFloat(type)) {
    low = std::max(low, MinInteger(type));
    high = static_cast<int64_t>(std::min<uint64_t>(high, MaxInteger(type)));
  }
  const int64_t count =
      shape.element_count() * (IsComplex(shape.element_type()) ? 2 : 1);
  Literal parts(Shape(type, {count}));
  for (int64_t i = 0; i < count; ++i) parts.SetFromInt64(i, Between(low, high));
  return parts.Reinterpret(shape);
}

Literal Random::Oddities(const Shape& shape) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  const PrimitiveType type = shape.element_type();
  Literal value(shape);
  for (int64_t i = 0, count = shape.element_count(); i < count; ++i) {
    if (is_exact() ? !OneIn(8) : OneIn(3)) {
      if (IsFloat(type)) {
        value.SetFromDouble(i, static_cast<double>(Between(-999, 999)) / 40);
      } else {
        value.SetFromInt64(i, static_cast<int64_t>(engine_()) >> Below(64));
      }
    } else {
      value.SetFromDouble(i, OneOf({0.0, -0.0, 1.0, -1.0, 0.5, 1e-7, 1e-40, 3e9,
                                    kInfinity, -kInfinity, std::nan("")}));
    }
  }
  return value;
}

}  // namespace xla::fuzz
