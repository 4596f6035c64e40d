// A named rewrite of a module, and the ways to find and run one.
#ifndef XLA_PASSES_PASS_H_
#define XLA_PASSES_PASS_H_

#include <functional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/hlo/module.h"

namespace xla {

struct HloPass {
  std::string_view name;  // XLA's, where XLA has such a pass.
  std::string_view description;
  // Says whether the module changed.
  std::function<absl::StatusOr<bool>(HloModule&)> run;
};

// The error for an unknown name lists the known ones.
absl::StatusOr<HloPass> FindPass(absl::Span<const HloPass> registry,
                                 std::string_view name);

// Says whether any of them changed the module.
absl::StatusOr<bool> RunPasses(absl::Span<const HloPass> passes,
                               HloModule& module);

// A pass that repeats `passes` until they change nothing, or for a few rounds.
HloPass Repeated(std::string_view name, std::string_view description,
                 std::vector<HloPass> passes);

}  // namespace xla

#endif  // XLA_PASSES_PASS_H_
