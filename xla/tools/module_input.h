// How the tools that compile find and read their module.
#ifndef XLA_TOOLS_MODULE_INPUT_H_
#define XLA_TOOLS_MODULE_INPUT_H_

#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "xla/hlo/module.h"
#include "xla/hlo/proto/hlo_proto.h"

namespace xla {

// `bazel run` starts a tool in its runfiles. This goes back to where the user
// typed the command, so that relative paths mean what they seem to.
void ReturnToUserDirectory();

// Reads a module in any format. The path "-" is standard input.
absl::StatusOr<Snapshot> LoadSnapshot(const std::string& path,
                                      bool verify = true);

void WarnIfConstantsAreElided(std::string_view tool, const HloModule& module);

}  // namespace xla

#endif  // XLA_TOOLS_MODULE_INPUT_H_
