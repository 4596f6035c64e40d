// Replaces the cost model's schedules by stored or measured ones.
#ifndef XLA_TUNING_TUNER_H_
#define XLA_TUNING_TUNER_H_

#include <functional>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "xla/hlo/module.h"
#include "xla/options/remarks.h"
#include "xla/target/device_description.h"
#include "xla/tuning/trial.h"

namespace xla {

// An empty path is not used.
struct TuningOptions {
  std::string load_from = {};
  std::string dump_to = {};
  std::string cache_folder = {};
  // Without a GPU nothing runs, and only stored choices apply.
  TrialOptions trial = {};
  Remarks* remarks = nullptr;
  // Hears of stale entries, and of what could not be tried.
  std::function<void(std::string_view)> warn = [](std::string_view) {};
};

// Takes a module that has just been fused.
absl::Status Tune(HloModule& module, const DeviceDescription& device,
                  const TuningOptions& options);

}  // namespace xla

#endif  // XLA_TUNING_TUNER_H_
