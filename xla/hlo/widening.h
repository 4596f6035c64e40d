// Which conversions between element types lose nothing.
#ifndef XLA_HLO_WIDENING_H_
#define XLA_HLO_WIDENING_H_

#include "xla/hlo/primitive_type.h"

namespace xla {

// Whether every value of `narrow` is a value of `wide`. A float of under 16
// bits is taken to hold only its own.
bool HoldsExactly(PrimitiveType wide, PrimitiveType narrow);

}  // namespace xla

#endif  // XLA_HLO_WIDENING_H_
