// Reads StableHLO text, pretty or generic, into the generic form.
#ifndef XLA_HLO_STABLEHLO_PARSER_H_
#define XLA_HLO_STABLEHLO_PARSER_H_

#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "xla/hlo/stablehlo/program.h"

namespace xla::stablehlo {

// The pretty syntax of an unknown operation is unknown too, so the parser asks
// `is_known` before it reads on.
absl::StatusOr<Program> ParseProgram(
    std::string_view text, std::string_view filename,
    absl::FunctionRef<bool(std::string_view operation)> is_known);

}  // namespace xla::stablehlo

#endif  // XLA_HLO_STABLEHLO_PARSER_H_
