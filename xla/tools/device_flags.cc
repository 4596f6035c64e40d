#include "xla/tools/device_flags.h"

#include <algorithm>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "xla/base/file.h"
#include "xla/base/status.h"
#include "xla/runtime/platform.h"

namespace xla {
namespace {

// Finds the chip in XLA's GpuTargetConfigProto, in text form.
absl::StatusOr<std::string> ChipOfTargetConfig(const std::string& path) {
  XLA_ASSIGN_OR_RETURN(const std::string text, ReadFile(path));
  std::vector<std::string_view> words;
  for (const std::string_view line : absl::StrSplit(text, '\n')) {
    for (const std::string_view word :
         absl::StrSplit(line.substr(0, line.find('#')),
                        absl::ByAnyChar(" \t\r{}:,\""), absl::SkipEmpty())) {
      words.push_back(word);
    }
  }
  const auto field = [&](std::string_view message, std::string_view name) {
    const auto key = std::find(absl::c_find(words, message), words.end(), name);
    return words.end() - key > 1 ? key[1] : std::string_view();
  };
  const std::string_view amd =
      field("rocm_compute_capability", "gcn_arch_name");
  if (!amd.empty()) return std::string(amd);
  const std::string_view major = field("cuda_compute_capability", "major");
  const std::string_view minor = field("cuda_compute_capability", "minor");
  if (major.empty()) {
    return InvalidArgument(
        path, " has no cuda_compute_capability or rocm_compute_capability");
  }
  return absl::StrCat("sm_", major, minor.empty() ? "0" : minor);
}

}  // namespace

const DeviceDescription& DeviceChoice::DeviceOrDefault() const {
  if (device != nullptr) return *device;
  const bool is_amd =
      vendor.value_or(Vendor::TEGULA_DEFAULT_VENDOR) == Vendor::kAmd;
  return **FindDevice(is_amd ? "gfx942" : "sm_90a");
}

absl::StatusOr<const DeviceDescription*> DeviceForChip(
    const std::string& chip) {
  const DeviceDescription* newest = nullptr;
  for (const DeviceDescription& device : AllDevices()) {
    if (device.target == chip || device.target == chip + "a") return &device;
    if (CanRun(chip, device.target) &&
        (newest == nullptr || CanRun(device.target, newest->target))) {
      newest = &device;
    }
  }
  if (newest == nullptr) return FindDevice(chip);
  return newest;
}

DeviceFlags::DeviceFlags(FlagParser& flags, bool offer_interpreter)
    : flags_(flags), offer_interpreter_(offer_interpreter) {
  flags.Add("platform", &platform_,
            offer_interpreter ? "CUDA, ROCM or Interpreter." : "CUDA or ROCM.");
  flags.Add("target", &target_, "The chip, such as sm_90a or gfx942.");
  flags.Add("xla_gpu_target_config_filename", &config_path_,
            "XLA's description of a GPU, for when there is no --target.");
}

absl::StatusOr<DeviceChoice> DeviceFlags::Choose() const {
  DeviceChoice choice;
  choice.names_platform = !platform_.empty();
  if (absl::EqualsIgnoreCase(platform_, "CUDA")) {
    choice.vendor = Vendor::kNvidia;
  } else if (absl::EqualsIgnoreCase(platform_, "ROCM")) {
    choice.vendor = Vendor::kAmd;
  } else if (offer_interpreter_ &&
             absl::EqualsIgnoreCase(platform_, "Interpreter")) {
    if (!target_.empty()) {
      flags_.ExitWithUsageError("the interpreter takes no --target");
    }
    choice.interpreter = true;
    return choice;
  } else if (!platform_.empty()) {
    flags_.ExitWithUsageError(absl::StrCat(
        "unknown platform '", platform_, "'; the platforms are CUDA, ROCM",
        offer_interpreter_ ? ", Interpreter" : ""));
  }

  if (!target_.empty()) {
    const auto device = FindDevice(target_);
    if (!device.ok()) flags_.ExitWithUsageError(device.status().message());
    choice.device = *device;
  } else if (!config_path_.empty()) {
    XLA_ASSIGN_OR_RETURN(const std::string chip,
                         ChipOfTargetConfig(config_path_));
    XLA_ASSIGN_OR_RETURN(choice.device, DeviceForChip(chip));
  }
  if (choice.device == nullptr) return choice;
  if (choice.vendor && choice.vendor != choice.device->vendor) {
    flags_.ExitWithUsageError(absl::StrCat(
        choice.device->target, " is not a target of the platform ", platform_));
  }
  choice.vendor = choice.device->vendor;
  return choice;
}

}  // namespace xla
