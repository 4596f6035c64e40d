// The flags that tune schedules, and that store the choices.
#ifndef XLA_TOOLS_TUNING_FLAGS_H_
#define XLA_TOOLS_TUNING_FLAGS_H_

#include <cstdint>
#include <string>

#include "absl/status/status.h"
#include "xla/hlo/module.h"
#include "xla/options/remarks.h"
#include "xla/runtime/device.h"
#include "xla/target/device_description.h"
#include "xla/tools/support/flags.h"

namespace xla {

class TuningFlags {
 public:
  // `flags` must outlive this.
  void AddTo(FlagParser& flags);

  // Takes a module that has just been fused, and prints any warnings. If `gpu`
  // is null and the flags ask for timings, it looks for a GPU itself.
  absl::Status Apply(HloModule& module, const DeviceDescription& device,
                     Device* gpu = nullptr, Remarks* remarks = nullptr) const;

 private:
  const FlagParser* flags_ = nullptr;
  int64_t level_ = 0;
  std::string load_from_;
  std::string dump_to_;
  std::string cache_folder_;
};

}  // namespace xla

#endif  // XLA_TOOLS_TUNING_FLAGS_H_
