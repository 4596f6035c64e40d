// The flags that say how to compile.
#ifndef XLA_TOOLS_COMPILE_FLAGS_H_
#define XLA_TOOLS_COMPILE_FLAGS_H_

#include "xla/options/compile_options.h"
#include "xla/tools/support/flags.h"

namespace xla {

// Parsing the flags then fills in `options`.
inline void AddCompileFlags(FlagParser& flags, CompileOptions& options) {
  flags.Add("xla_allow_excess_precision", &options.allow_excess_precision,
            "With =false, no rewrite drops or moves a rounding.");
  flags.Add("xla_gpu_exclude_nondeterministic_ops",
            &options.exclude_nondeterministic_ops,
            "Use only kernels whose results repeat bit for bit.");
}

}  // namespace xla

#endif  // XLA_TOOLS_COMPILE_FLAGS_H_
