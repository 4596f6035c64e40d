// Runs one kernel's best few schedules, and its library alternative, on a GPU.
#ifndef XLA_TUNING_TRIAL_H_
#define XLA_TUNING_TRIAL_H_

#include <functional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/literal.h"
#include "xla/runtime/executor.h"
#include "xla/target/device_description.h"
#include "xla/tuning/tuning_file.h"

namespace xla {

// Gives the seconds that one run takes.
using Stopwatch = std::function<absl::StatusOr<double>(
    const LoadedExecutable&, absl::Span<const Literal> arguments)>;

// The stopwatch of a real GPU: the median of a few batches between events.
absl::StatusOr<double> TimeWithEvents(const LoadedExecutable& loaded,
                                      absl::Span<const Literal> arguments);

struct TrialOptions {
  Device* gpu = nullptr;
  int schedules = 0;  // How many to try at most.
  // Without one, results are only checked, and the cost model's choice stands.
  Stopwatch stopwatch = {};
};

struct TrialResult {
  TuningEntry entry;
  int schedules_run = 0;
  std::vector<std::string> warnings;  // Of what was wrong or could not run.
};

// The fusion's own schedule is the reference, for results and for time.
// Unimplemented or ResourceExhausted if the fusion cannot be tried.
absl::StatusOr<TrialResult> RunTrial(const HloInstruction& fusion,
                                     const DeviceDescription& device,
                                     const TrialOptions& options);

}  // namespace xla

#endif  // XLA_TUNING_TRIAL_H_
