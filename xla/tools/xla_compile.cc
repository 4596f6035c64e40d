// Compiles a module to a .tgx file. It needs a GPU only to tune.
#include <filesystem>
#include <memory>
#include <string>
#include <system_error>

#include "absl/strings/str_cat.h"
#include "xla/base/file.h"
#include "xla/base/status.h"
#include "xla/executable/executable.h"
#include "xla/executable/tgx.h"
#include "xla/gpu/pipeline.h"
#include "xla/runtime/platform.h"
#include "xla/tools/compile_flags.h"
#include "xla/tools/device_flags.h"
#include "xla/tools/module_input.h"
#include "xla/tools/report.h"
#include "xla/tools/support/flags.h"
#include "xla/tools/tuning_flags.h"

namespace xla {
namespace {

struct Options {
  std::string output;
  std::string report;
  bool simulate = false;
  CompileOptions compile;
  TuningFlags tuning;
};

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
  Remarks remarks;
  CompileOptions compile = options.compile;
  if (!options.report.empty()) compile.remarks = &remarks;
  std::unique_ptr<Device> simulator;
  if (options.simulate) {
    XLA_ASSIGN_OR_RETURN(simulator, OpenSimulator(choice.device->target));
  }
  const auto tune = [&](HloModule& fused) {
    return options.tuning.Apply(fused, *choice.device, simulator.get(),
                                compile.remarks);
  };
  XLA_ASSIGN_OR_RETURN(const Executable executable,
                       Compile(*module, *choice.device, compile, tune));
  // The executable comes last, so that it exists only after a success.
  if (!options.report.empty()) {
    XLA_RETURN_IF_ERROR(
        WriteFile(options.report, JsonReport(*module, executable, remarks)));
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
            "A JSON file for the memory, launches, kernels and remarks.");
  xla::AddCompileFlags(flags, options.compile);
  options.tuning.AddTo(flags);
  flags.Add("simulate", &options.simulate,
            "Rehearse tuning on the simulator, which times nothing.");
  xla::DeviceFlags device_flags(flags, /*offer_interpreter=*/false);
  const std::string path = flags.ParseOrExit(argc, argv, "module");
  return flags.Finish(xla::Run(path, flags, device_flags, options));
}
