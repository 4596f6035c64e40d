// Checks that a module means something.
#ifndef XLA_HLO_VERIFIER_H_
#define XLA_HLO_VERIFIER_H_

#include "absl/status/status.h"
#include "xla/hlo/module.h"

namespace xla {

// Once this passes, every shape, dimension number, attribute and callee
// signature in the module can be trusted. A failure names the instruction, its
// place and the cause; what has no rule yet fails as kUnimplemented.
absl::Status VerifyHloModule(const HloModule& module);

}  // namespace xla

#endif  // XLA_HLO_VERIFIER_H_
