#include "xla/interpreter/random_literal.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <random>
#include <vector>

#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"

namespace xla {
namespace {

// The standard fixes what the engine gives, but not what its distributions do.
Literal RandomArray(const Shape& shape, std::mt19937_64& engine) {
  const PrimitiveType type = ComponentType(shape.element_type());
  const int64_t count = shape.byte_size() / ByteWidth(type);
  Literal parts(Shape(type, {count}));
  for (int64_t i = 0; i < count; ++i) {
    if (IsFloat(type)) {
      const double value = static_cast<double>(engine() >> 11) * 0x1p-52 - 1;
      parts.SetFromDouble(
          i, type == PrimitiveType::kF8E8M0FNU ? std::fabs(value) : value);
    } else {
      parts.SetBits(i,
                    engine() % (std::min<uint64_t>(MaxInteger(type), 99) + 1));
    }
  }
  return parts.Reinterpret(shape);
}

}  // namespace

Literal RandomLiteral(const Shape& shape, uint64_t seed) {
  std::mt19937_64 engine(seed);
  std::vector<Literal> leaves;
  for (const Shape& leaf : shape.Leaves())
    leaves.push_back(leaf.is_array() ? RandomArray(leaf, engine)
                                     : Literal(leaf));
  return Literal::FromLeaves(shape, leaves);
}

}  // namespace xla
