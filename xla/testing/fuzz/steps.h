// The ways in which a random program grows. A step applies an operation to `x`,
// with any other operands that it needs. It returns the result, which may be a
// tuple, or null if it does not suit `x`.
#ifndef XLA_TESTING_FUZZ_STEPS_H_
#define XLA_TESTING_FUZZ_STEPS_H_

#include <cstdint>

#include "xla/testing/fuzz/scope.h"

namespace xla::fuzz {

// Takes `count` steps, each from an array of the pool. random_program.cc
void Grow(Scope& scope, int64_t count);

// movement_steps.cc
Hlo Broadcast(Scope& scope, Hlo x);
Hlo Reshape(Scope& scope, Hlo x);
Hlo Transpose(Scope& scope, Hlo x);
Hlo Bitcast(Scope& scope, Hlo x);
Hlo Reverse(Scope& scope, Hlo x);
Hlo Slice(Scope& scope, Hlo x);
Hlo Pad(Scope& scope, Hlo x);
Hlo Concatenate(Scope& scope, Hlo x);
Hlo DynamicSlice(Scope& scope, Hlo x);
Hlo DynamicUpdateSlice(Scope& scope, Hlo x);
Hlo Gather(Scope& scope, Hlo x);
Hlo Scatter(Scope& scope, Hlo x);

// elementwise_steps.cc
Hlo Unary(Scope& scope, Hlo x);
Hlo Binary(Scope& scope, Hlo x);
Hlo Select(Scope& scope, Hlo x);
Hlo Convert(Scope& scope, Hlo x);
Hlo BitcastConvert(Scope& scope, Hlo x);
Hlo Transcendental(Scope& scope, Hlo x);
// Some binary operation on two arrays of one shape.
Hlo Combine(Scope& scope, Hlo x, Hlo y);

// reduction_steps.cc
Hlo Reduce(Scope& scope, Hlo x);
Hlo Normalize(Scope& scope, Hlo x);
Hlo ReduceWindow(Scope& scope, Hlo x);
Hlo Cumulate(Scope& scope, Hlo x);
Hlo SelectAndScatter(Scope& scope, Hlo x);
Hlo Sort(Scope& scope, Hlo x);
Hlo TopK(Scope& scope, Hlo x);
// An associative and commutative operation on the type.
HloOpcode RandomFold(Random& random, PrimitiveType type);
// Folds pairs of scalars, each half by its own operation.
HloComputation* MakePairFold(HloModule* module, HloOpcode first_opcode,
                             PrimitiveType first_type, HloOpcode second_opcode,
                             PrimitiveType second_type);
// One that fits at least once along a dimension of this size.
WindowDimension RandomWindow(Random& random, int64_t size, int64_t most_taps);

// contraction_steps.cc
Hlo Dot(Scope& scope, Hlo x);
Hlo Convolution(Scope& scope, Hlo x);
// These start a program, with types and sizes that suit the matrix units.
Hlo LargeDot(Scope& scope);
Hlo LargeConvolution(Scope& scope);

// expanded_steps.cc
Hlo Fft(Scope& scope, Hlo x);
Hlo TriangularSolve(Scope& scope, Hlo x);
Hlo Cholesky(Scope& scope, Hlo x);
Hlo RaggedDot(Scope& scope, Hlo x);
Hlo RandomBits(Scope& scope, Hlo x);
Hlo Map(Scope& scope, Hlo x);
Hlo Scan(Scope& scope, Hlo x);

// control_steps.cc
Hlo While(Scope& scope, Hlo x);
Hlo Conditional(Scope& scope, Hlo x);
Hlo Call(Scope& scope, Hlo x);
Hlo Barrier(Scope& scope, Hlo x);

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_STEPS_H_
