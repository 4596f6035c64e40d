#include "xla/tools/module_input.h"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "absl/strings/str_format.h"
#include "xla/base/file.h"
#include "xla/base/status.h"
#include "xla/hlo/stablehlo/reader.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/verifier.h"

namespace xla {
namespace {

// The format is told from the content. `name` is for messages.
absl::StatusOr<std::unique_ptr<HloModule>> ReadAnyFormat(
    std::string_view content, std::string_view name) {
  if (content.starts_with("PK\3\4")) {
    return InvalidArgument(
        name,
        " is a zip archive, not a module; give an .npz file with --inputs");
  }
  if (IsStableHloText(content)) return ParseStableHloModule(content, name);
  return ParseHloModule(content, name);
}

}  // namespace

void ReturnToUserDirectory() {
  // A script that Bazel runs hands the variable on, and may have moved since.
  const char* directory = std::getenv("BUILD_WORKING_DIRECTORY");
  std::error_code error;
  if (directory != nullptr &&
      std::filesystem::current_path(error).parent_path().extension() ==
          ".runfiles") {
    std::filesystem::current_path(directory, error);
  }
}

absl::StatusOr<Snapshot> LoadSnapshot(const std::string& path, bool verify) {
  XLA_ASSIGN_OR_RETURN(const std::string content,
                       ReadFile(path == "-" ? "/dev/stdin" : path));
  const std::string name = path == "-" ? "<stdin>" : path;
  Snapshot snapshot = {nullptr};
  if (const auto format = DetectProtoFormat(content)) {
    XLA_ASSIGN_OR_RETURN(snapshot, ReadProto(content, *format, name));
  } else {
    XLA_ASSIGN_OR_RETURN(snapshot.module, ReadAnyFormat(content, name));
  }
  if (verify) XLA_RETURN_IF_ERROR(VerifyHloModule(*snapshot.module));
  return snapshot;
}

void WarnIfConstantsAreElided(std::string_view tool, const HloModule& module) {
  if (!module.has_elided_constants()) return;
  absl::FPrintF(stderr,
                "%s: warning: %s has constants elided as {...}; it compiles, "
                "but cannot be run\n",
                tool, module.name());
}

}  // namespace xla
