// Compiles a module to a .tgx file. It needs no GPU.
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "xla/base/file.h"
#include "xla/base/status.h"
#include "xla/executable/executable.h"
#include "xla/executable/tgx.h"
#include "xla/gpu/pipeline.h"
#include "xla/tools/device_flags.h"
#include "xla/tools/module_input.h"
#include "xla/tools/support/flags.h"

namespace xla {
namespace {

struct Options {
  std::string output;
  std::string report;
};

// Targets and kernels are named by identifiers, so nothing needs escaping.
std::string JsonReport(const Executable& executable) {
  const auto append_kernel = [](std::string* out, const Kernel& kernel) {
    absl::StrAppendFormat(
        out,
        "\n    {\"name\": \"%s\", \"threads\": %d, \"registers\": %d, "
        "\"spill_bytes\": %d, \"shared_bytes\": %d}",
        kernel.name, kernel.block_size, kernel.registers, kernel.spill_bytes,
        kernel.static_shared_bytes + kernel.dynamic_shared_bytes);
  };
  return absl::StrFormat(R"({
  "target": "%s",
  "temp_bytes": %d,
  "launches": %d,
  "kernels": [%s
  ]
}
)",
                         executable.target, TempBytes(executable),
                         CountLaunches(executable),
                         absl::StrJoin(executable.kernels, ",", append_kernel));
}

absl::Status Run(const std::string& path, const FlagParser& flags,
                 const DeviceFlags& device_flags, const Options& options) {
  if (options.output.empty()) flags.ExitWithUsageError("-o is required");
  for (const std::string& output : {options.output, options.report}) {
    std::error_code missing;
    if (std::filesystem::equivalent(output, path, missing)) {
      flags.ExitWithUsageError(absl::StrCat(output, " is the input"));
    }
  }
  XLA_ASSIGN_OR_RETURN(const DeviceChoice choice, device_flags.Choose());
  if (choice.device == nullptr)
    flags.ExitWithUsageError("--target is required");

  XLA_ASSIGN_OR_RETURN(const Snapshot snapshot, LoadSnapshot(path));
  const std::unique_ptr<HloModule>& module = snapshot.module;
  WarnIfConstantsAreElided("xla_compile", *module);
  XLA_ASSIGN_OR_RETURN(const Executable executable,
                       Compile(*module, *choice.device));
  // The executable comes last, so that it exists only after a success.
  if (!options.report.empty()) {
    XLA_RETURN_IF_ERROR(WriteFile(options.report, JsonReport(executable)));
  }
  return WriteTgx(options.output, {executable});
}

}  // namespace
}  // namespace xla

int main(int argc, char** argv) {
  xla::ReturnToUserDirectory();
  xla::Options options;
  xla::FlagParser flags("xla_compile", "--target=T -o OUT.tgx [flags] MODULE",
                        "Compiles a module to an executable for xla_run.");
  flags.Add("o", &options.output, "The .tgx file to write.");
  flags.Add("report", &options.report,
            "A JSON file for the memory, launches and kernels.");
  xla::DeviceFlags device_flags(flags, /*offer_interpreter=*/false);
  const std::string path = flags.ParseOrExit(argc, argv, "module");
  return flags.Finish(xla::Run(path, flags, device_flags, options));
}
