// The elementwise functions of complex numbers.
#ifndef XLA_INTERPRETER_COMPLEX_FUNCTION_H_
#define XLA_INTERPRETER_COMPLEX_FUNCTION_H_

#include "xla/hlo/opcode.h"
#include "xla/interpreter/element.h"

namespace xla::interpreter {

// Branch cuts, infinities and signed zeros are as in Annex G of the C standard,
// except that a product is the plain formula. Numbers are ordered by their real
// parts, and then by their imaginary ones. A unary function ignores `w`.
Complex ComplexFunction(HloOpcode opcode, Complex z, Complex w);

}  // namespace xla::interpreter

#endif  // XLA_INTERPRETER_COMPLEX_FUNCTION_H_
