#include "xla/hlo/widening.h"

namespace xla {

bool HoldsExactly(PrimitiveType wide, PrimitiveType narrow) {
  if (wide == narrow) return true;
  const bool is_whole = IsInteger(narrow) || narrow == PrimitiveType::kPred;
  if (IsInteger(wide)) {
    return is_whole && MinInteger(wide) <= MinInteger(narrow) &&
           MaxInteger(narrow) <= MaxInteger(wide);
  }
  if (!IsFloat(wide) || BitWidth(wide) < 16) return false;
  const FloatFormat& format = FormatOf(wide);
  if (is_whole) return BitWidth(narrow) <= format.mantissa_bits + 1;
  return IsFloat(narrow) &&
         FormatOf(narrow).exponent_bits <= format.exponent_bits &&
         FormatOf(narrow).mantissa_bits <= format.mantissa_bits;
}

}  // namespace xla
