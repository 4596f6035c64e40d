// Made-up inputs.
#ifndef XLA_INTERPRETER_RANDOM_LITERAL_H_
#define XLA_INTERPRETER_RANDOM_LITERAL_H_

#include <cstdint>

#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"

namespace xla {

// Floats are uniform in [-1, 1), and integers in [0, 100) as far as the type
// allows. The same seed gives the same value on every machine.
Literal RandomLiteral(const Shape& shape, uint64_t seed);

}  // namespace xla

#endif  // XLA_INTERPRETER_RANDOM_LITERAL_H_
