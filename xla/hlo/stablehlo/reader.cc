#include "xla/hlo/stablehlo/reader.h"

#include <algorithm>
#include <memory>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "xla/base/status.h"
#include "xla/hlo/stablehlo/converter.h"
#include "xla/hlo/stablehlo/parser.h"
#include "xla/hlo/stablehlo/program.h"
#include "xla/hlo/stablehlo/rules.h"

namespace xla {

bool IsStableHloText(std::string_view text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  while (text.starts_with("//")) {
    text.remove_prefix(std::min(text.find('\n'), text.size()));
    text = absl::StripLeadingAsciiWhitespace(text);
  }
  for (std::string_view start :
       {"\"builtin.module\"", "\"func.func\"", "builtin.module ", "func.func ",
        "sdy.mesh ", "module @", "module attributes"}) {
    if (text.starts_with(start)) return true;
  }
  // HLO may start with a computation named `module`, and a text proto with a
  // comment that looks like an alias.
  const bool is_alias = (text.starts_with('#') || text.starts_with('!')) &&
                        text.find(' ') == text.find(" = ");
  return (is_alias || text.starts_with("module")) &&
         absl::StrContains(text, "func.func");
}

absl::StatusOr<std::unique_ptr<HloModule>> ParseStableHloModule(
    std::string_view text, std::string_view filename) {
  XLA_ASSIGN_OR_RETURN(
      const stablehlo::Program program,
      stablehlo::ParseProgram(text, filename, stablehlo::IsKnownOperation));
  return stablehlo::ConvertToHlo(program);
}

}  // namespace xla
