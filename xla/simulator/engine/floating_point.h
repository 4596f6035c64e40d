// Floating-point arithmetic for every format, by way of double.
#ifndef XLA_SIMULATOR_ENGINE_FLOATING_POINT_H_
#define XLA_SIMULATOR_ENGINE_FLOATING_POINT_H_

#include <cstdint>

#include "xla/simulator/engine/operation.h"

namespace xla::sim {

// Evaluate, for an operation with a float operand or result.
void EvaluateFloat(const Operation& operation, const uint64_t* a,
                   const uint64_t* b, const uint64_t* c, uint64_t* out,
                   int lanes);

// Exact, except for integers of more than 53 bits.
void Decode(Type type, const uint64_t* in, double* out, int lanes);

// Rounds each value to the float format `type`.
void Encode(Type type, Rounding rounding, const double* in, uint64_t* out,
            int lanes);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_FLOATING_POINT_H_
