// Reads StableHLO text as an HLO module.
#ifndef XLA_HLO_STABLEHLO_READER_H_
#define XLA_HLO_STABLEHLO_READER_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "xla/hlo/module.h"

namespace xla {

// Whether `text` starts as MLIR does, and as no other format of a module.
bool IsStableHloText(std::string_view text);

// Checks the syntax and what conversion relies on; VerifyHloModule checks the
// rest. Its messages, like all later ones, point into `text`.
absl::StatusOr<std::unique_ptr<HloModule>> ParseStableHloModule(
    std::string_view text, std::string_view filename = "<text>");

}  // namespace xla

#endif  // XLA_HLO_STABLEHLO_READER_H_
