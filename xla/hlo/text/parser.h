// Reads HLO text.
#ifndef XLA_HLO_TEXT_PARSER_H_
#define XLA_HLO_TEXT_PARSER_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/module.h"
#include "xla/hlo/shape.h"

namespace xla {

// Checks the syntax and that names resolve; VerifyHloModule checks the rest.
// `filename` is for messages.
absl::StatusOr<std::unique_ptr<HloModule>> ParseHloModule(
    std::string_view text, std::string_view filename = "<text>");

// Such as "(f32[2,3]{0,1}, pred[])".
absl::StatusOr<Shape> ParseShape(std::string_view text);

// A shape and a value, such as "f32[2] {1, 2}".
absl::StatusOr<Literal> ParseLiteral(std::string_view text);

}  // namespace xla

#endif  // XLA_HLO_TEXT_PARSER_H_
