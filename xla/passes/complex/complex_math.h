// Elementwise operations on complex arrays, written on their parts.
//
// Branch cuts, infinities and the signs of zeros are those of C's Annex G. A
// product is the plain formula, as in XLA.
#ifndef XLA_PASSES_COMPLEX_COMPLEX_MATH_H_
#define XLA_PASSES_COMPLEX_COMPLEX_MATH_H_

#include <optional>

#include "absl/types/span.h"
#include "xla/hlo/instruction.h"
#include "xla/passes/complex/real.h"

namespace xla {

struct Complex {
  Real re;
  Real im;
};

Real Modulus(Complex z);

// The order is by real part, and then by imaginary part.
Mask CompareComplex(ComparisonDirection direction, Complex z, Complex w);

// Any operation whose operands and result are all complex, if it has a meaning.
std::optional<Complex> ApplyToComplex(HloOpcode opcode,
                                      absl::Span<const Complex> operands);

}  // namespace xla

#endif  // XLA_PASSES_COMPLEX_COMPLEX_MATH_H_
