// Passes that rewrite operations into those that kernels have. See
// docs/passes.md.
#ifndef XLA_PASSES_EXPANDERS_EXPANDERS_H_
#define XLA_PASSES_EXPANDERS_EXPANDERS_H_

#include <vector>

#include "xla/options/compile_options.h"
#include "xla/passes/pass.h"

namespace xla {

// Each expander, and last "expansion", which runs them all.
std::vector<HloPass> ExpanderPasses(const CompileOptions& options = {});

}  // namespace xla

#endif  // XLA_PASSES_EXPANDERS_EXPANDERS_H_
