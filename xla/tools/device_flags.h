// The flags that say which device to compile for.
#ifndef XLA_TOOLS_DEVICE_FLAGS_H_
#define XLA_TOOLS_DEVICE_FLAGS_H_

#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "xla/target/device_description.h"
#include "xla/tools/support/flags.h"

namespace xla {

// What the flags leave open is null.
struct DeviceChoice {
  bool names_platform = false;
  bool interpreter = false;
  std::optional<Vendor> vendor;
  const DeviceDescription* device = nullptr;

  // The device, or else sm_90a, or gfx942 for AMD or a build without CUDA.
  const DeviceDescription& DeviceOrDefault() const;
};

// --platform, --target and --xla_gpu_target_config_filename.
class DeviceFlags {
 public:
  DeviceFlags(FlagParser& flags, bool offer_interpreter);

  // Call after parsing. Exits on bad usage; a bad file is an error.
  absl::StatusOr<DeviceChoice> Choose() const;

 private:
  const FlagParser& flags_;
  bool offer_interpreter_;
  std::string platform_;
  std::string target_;
  std::string config_path_;
};

// The newest known target whose code runs on a chip such as "sm_86".
absl::StatusOr<const DeviceDescription*> DeviceForChip(const std::string& chip);

}  // namespace xla

#endif  // XLA_TOOLS_DEVICE_FLAGS_H_
