#include "xla/testing/fuzz/check.h"

#include <memory>

#include "absl/strings/str_cat.h"
#include "xla/base/status.h"
#include "xla/gpu/pipeline.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"
#include "xla/testing/differential.h"
#include "xla/testing/fuzz/random.h"

namespace xla::fuzz {
namespace {

// Machine code takes several times as long to make as all the rest.
constexpr int kTrialsPerMachineCode = 50;

absl::Status Compare(std::string_view runner, absl::Span<const Literal> actual,
                     const Literal& expected) {
  if (absl::MakeConstSpan(expected.Leaves()) == actual) return absl::OkStatus();
  absl::Status status = CheckResults(actual, expected, /*tolerance=*/0);
  if (status.ok()) return status;
  return absl::DataLossError(absl::StrCat(runner, ": ", status.message()));
}

absl::Status RunTrial(const Program& program, const Trial& trial,
                      const Literal& expected) {
  XLA_ASSIGN_OR_RETURN(const DeviceDescription* device,
                       FindDevice(trial.target));
  XLA_ASSIGN_OR_RETURN(
      const std::unique_ptr<HloModule> module,
      RunPassesForTest(*program.module, *device, trial.schedule_seed));
  XLA_RETURN_IF_ERROR(VerifyHloModule(*module));
  if (trial.interprets_passes) {
    XLA_ASSIGN_OR_RETURN(const Literal result,
                         Evaluate(*module, program.arguments));
    XLA_RETURN_IF_ERROR(Compare("after the passes", result.Leaves(), expected));
  }
  XLA_ASSIGN_OR_RETURN(
      const Executable executable,
      BuildExecutable(*module, *device,
                      {.threads = 1, .machine_code = trial.machine_code}));
  XLA_ASSIGN_OR_RETURN(const SimulatedRun run,
                       Simulate(executable, program.arguments));
  return Compare("on the simulator", run.results, expected);
}

}  // namespace

std::string Trial::ToString() const {
  return schedule_seed
             ? absl::StrCat(target, ", schedule seed ", *schedule_seed)
             : std::string(target);
}

std::vector<Trial> TrialsOf(uint64_t seed) {
  Random random(~seed);
  std::vector<Trial> trials = {{"sm_90a", {}}, {"gfx942", {}}};
  if (random.OneIn(3)) {
    trials[0].target = random.OneOf({"sm_80", "sm_89", "sm_100", "sm_120"});
    trials[1].target = random.OneOf({"gfx90a", "gfx950", "gfx1100"});
  }
  trials[random.Below(2)].schedule_seed = random.Below(1000);
  if (random.OneIn(3)) {
    trials[random.Below(2)].schedule_seed = random.Below(1000);
  }
  trials[random.Below(2)].interprets_passes = true;
  for (Trial& trial : trials) {
    trial.machine_code = random.OneIn(kTrialsPerMachineCode);
  }
  return trials;
}

absl::Status Check(const Program& program, absl::Span<const Trial> trials) {
  XLA_RETURN_IF_ERROR(VerifyHloModule(*program.module));
  XLA_ASSIGN_OR_RETURN(const Literal expected,
                       Evaluate(*program.module, program.arguments));
  for (const Trial& trial : trials) {
    XLA_RETURN_IF_ERROR(RunTrial(program, trial, expected));
  }
  return absl::OkStatus();
}

}  // namespace xla::fuzz
