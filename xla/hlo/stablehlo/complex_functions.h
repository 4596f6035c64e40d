// CHLO's elementary functions on complex numbers.
#ifndef XLA_HLO_STABLEHLO_COMPLEX_FUNCTIONS_H_
#define XLA_HLO_STABLEHLO_COMPLEX_FUNCTIONS_H_

#include "xla/hlo/stablehlo/formula.h"

namespace xla::stablehlo {

Term ComplexAcos(Term z);
Term ComplexAcosh(Term z);
Term ComplexAsin(Term z);
Term ComplexAsinh(Term z);
Term ComplexAtan(Term z);
Term ComplexAtanh(Term z);
Term ComplexConjugate(Term z);
Term ComplexCosh(Term z);
Term ComplexSinh(Term z);
Term ComplexSquare(Term z);

}  // namespace xla::stablehlo

#endif  // XLA_HLO_STABLEHLO_COMPLEX_FUNCTIONS_H_
