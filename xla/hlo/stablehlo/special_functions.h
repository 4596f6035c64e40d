// Special functions that HLO has no opcode for, on f32 or f64.
#ifndef XLA_HLO_STABLEHLO_SPECIAL_FUNCTIONS_H_
#define XLA_HLO_STABLEHLO_SPECIAL_FUNCTIONS_H_

#include "xla/hlo/stablehlo/formula.h"

namespace xla::stablehlo {

Term Erfc(Term x);
Term ErfInv(Term x);
// exp(-|x|) times the modified Bessel function I1.
Term BesselI1e(Term x);
Term Lgamma(Term x);
Term Digamma(Term x);
Term Polygamma(Term n, Term x);
// Hurwitz's: the sum of (q + k)^-s over k = 0, 1, ...
Term Zeta(Term s, Term q);
// On any float type with a sign.
Term NextAfter(Term from, Term to);

}  // namespace xla::stablehlo

#endif  // XLA_HLO_STABLEHLO_SPECIAL_FUNCTIONS_H_
