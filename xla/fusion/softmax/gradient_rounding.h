// Moves a rounding in attention's backward pass to where the matrix unit can
// use it.
//
// Automatic differentiation of a bf16 model rounds the gradient of the weights
// to bf16, and then multiplies the gradient of the scores in f32. Rounding the
// second in place of the first loses about as much, and makes the products that
// follow twice as fast.
#ifndef XLA_FUSION_SOFTMAX_GRADIENT_ROUNDING_H_
#define XLA_FUSION_SOFTMAX_GRADIENT_ROUNDING_H_

#include "xla/hlo/computation.h"
#include "xla/options/compile_options.h"

namespace xla {

// For softmaxes whose exponentials are marked as weights.
void MoveGradientRoundings(HloComputation& computation,
                           const CompileOptions& options);

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_GRADIENT_ROUNDING_H_
