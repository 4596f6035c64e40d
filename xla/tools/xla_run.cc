// Runs a stored executable. It links the runtime, and nothing of the compiler.
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_format.h"
#include "absl/types/span.h"
#include "xla/base/status.h"
#include "xla/executable/executable.h"
#include "xla/executable/tgx.h"
#include "xla/hlo/literal.h"
#include "xla/runtime/benchmark.h"
#include "xla/runtime/device.h"
#include "xla/runtime/executor.h"
#include "xla/runtime/host_run.h"
#include "xla/runtime/platform.h"
#include "xla/simulator/simulator.h"
#include "xla/tools/library_flag.h"
#include "xla/tools/support/flags.h"
#include "xla/tools/support/npz.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

struct Options {
  bool simulate = false;
  bool benchmark = false;
  std::string inputs;
  std::string outputs;
  int64_t integer_limit = kDefaultIntegerLimit;
  LibraryFlag libraries;
};

// A GPU of the first vendor among the file's targets that has one.
absl::StatusOr<std::unique_ptr<Device>> OpenGpuFor(
    absl::Span<const Executable> executables) {
  absl::Status first_error;
  for (const Executable& executable : executables) {
    XLA_ASSIGN_OR_RETURN(const Platform platform,
                         PlatformOfTarget(executable.target));
    auto device = OpenGpu(platform);
    if (device.ok()) return device;
    first_error.Update(device.status());
  }
  return absl::Status(
      first_error.code(),
      absl::StrFormat("%s (--simulate needs no GPU)", first_error.message()));
}

absl::Status PrintCounts(Device& device) {
  TegulaSimCounters counts = {};
  XLA_RETURN_IF_ERROR(device.ReadCounters(&counts));
  absl::PrintF(
      "simulated counts, not timings: launches=%d warp_instructions=%d "
      "matrix_instructions=%d global_sectors=%d shared_conflict_replays=%d\n",
      counts.launches, counts.warp_instructions, counts.matrix_instructions,
      counts.global_sectors, counts.shared_conflict_replays);
  return absl::OkStatus();
}

absl::Status PrintTimings(const LoadedExecutable& loaded,
                          absl::Span<const Literal> arguments) {
  XLA_ASSIGN_OR_RETURN(const BenchmarkResult result,
                       Benchmark(loaded, arguments));
  const std::vector<double>& seconds = result.seconds_per_run;
  absl::PrintF("median_us=%.2f min_us=%.2f max_us=%.2f batches=%d runs=%d\n",
               1e6 * seconds[seconds.size() / 2], 1e6 * seconds.front(),
               1e6 * seconds.back(), seconds.size(), result.runs_per_batch);
  return absl::OkStatus();
}

absl::Status Run(const std::string& path, const Options& options) {
  XLA_ASSIGN_OR_RETURN(const std::vector<Executable> executables,
                       ReadTgx(path));
  XLA_ASSIGN_OR_RETURN(const std::unique_ptr<Device> device,
                       options.simulate ? OpenSimulator(executables[0].target)
                                        : OpenGpuFor(executables));
  XLA_ASSIGN_OR_RETURN(const Executable* executable,
                       SelectExecutable(*device, executables));
  const std::vector<Shape> shapes = ArgumentShapes(executable->signature);
  XLA_ASSIGN_OR_RETURN(const std::vector<Literal> arguments,
                       options.inputs.empty()
                           ? RandomInputs(shapes, options.integer_limit)
                           : ReadNpz(options.inputs, shapes));
  absl::PrintF("device: %s\ntarget: %s\n", device->name(), executable->target);
  XLA_ASSIGN_OR_RETURN(
      const LoadedExecutable loaded,
      LoadedExecutable::Load(*device, *executable, options.libraries.value()));
  absl::PrintF("%s", loaded.library_notes());

  const bool timed = options.benchmark && !options.simulate;
  if (timed) XLA_RETURN_IF_ERROR(PrintTimings(loaded, arguments));
  if (timed && options.outputs.empty()) return absl::OkStatus();

  XLA_ASSIGN_OR_RETURN(const std::vector<Literal> results,
                       RunExecutable(loaded, arguments));
  if (options.benchmark && !timed) XLA_RETURN_IF_ERROR(PrintCounts(*device));
  if (!options.outputs.empty()) return WriteNpz(options.outputs, results);
  for (const Literal& result : results) {
    constexpr int64_t kMostElementsPrinted = 64;
    absl::PrintF("result: %s\n", result.element_count() <= kMostElementsPrinted
                                     ? result.ToString()
                                     : result.shape().ToString());
  }
  return absl::OkStatus();
}

}  // namespace
}  // namespace xla

int main(int argc, char** argv) {
  xla::Options options;
  xla::FlagParser flags("xla_run", "[flags] OUT.tgx",
                        "Runs an executable that xla_compile wrote.");
  flags.Add("simulate", &options.simulate, "Run on the simulator, not a GPU.");
  flags.Add("inputs", &options.inputs,
            "An .npz file of arguments. The default is seeded random values.");
  flags.Add("outputs", &options.outputs, "An .npz file for the results.");
  flags.Add("benchmark", &options.benchmark,
            "Time the executable. With --simulate, count its work instead.");
  flags.Add("integer_limit", &options.integer_limit,
            "Random integers lie below this. The default is 16.");
  options.libraries.AddTo(flags);
  const std::string path = flags.ParseOrExit(argc, argv, "executable");
  if (options.integer_limit < 1) {
    flags.ExitWithUsageError("--integer_limit must be positive");
  }
  return flags.Finish(xla::Run(path, options));
}
