// Rewrites operations on complex arrays as operations on their two parts.
#ifndef XLA_PASSES_COMPLEX_COMPLEX_EXPANDER_H_
#define XLA_PASSES_COMPLEX_COMPLEX_EXPANDER_H_

#include "xla/hlo/module.h"

namespace xla {

// Arrays stay complex only where their memory is seen: as the entry's
// parameters and results, and around bitcasts and operations that this pass
// does not know. There a bitcast reads them as real arrays of shape [..., 2].
bool ExpandComplexNumbers(HloModule& module);

}  // namespace xla

#endif  // XLA_PASSES_COMPLEX_COMPLEX_EXPANDER_H_
