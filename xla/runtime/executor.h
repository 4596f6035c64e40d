// Runs an executable on a device.
#ifndef XLA_RUNTIME_EXECUTOR_H_
#define XLA_RUNTIME_EXECUTOR_H_

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/executable/executable.h"
#include "xla/runtime/device.h"

namespace xla {

// The caller's memory for one run, in the signature's order and layouts. Each
// pointer is aligned to kAllocationAlignment, and its memory is a whole number
// of kAtomicWordBytes.
//
// For a result that aliases a parameter, give the parameter's pointer to update
// it in place. Give another, and the parameter is first copied and so is kept.
struct ExecutionBuffers {
  std::vector<DevicePointer> parameters;
  std::vector<DevicePointer> results;
  DevicePointer temp = nullptr;  // TempBytes(executable) of them.
};

// When a kernel's library alternative runs in its place.
enum class VendorLibraries : uint8_t {
  kDefault,  // kWherePreferred on hardware, and kNever on the simulator.
  kNever,
  kWherePreferred,  // The kernel runs if the library is missing or refuses.
  kAlways,          // Either of those is an error.
};

// An executable whose code and constants are on a device. It is immutable, so
// several threads may run it at once, each with buffers of its own.
class LoadedExecutable {
 public:
  // The device must outlive the result.
  static absl::StatusOr<LoadedExecutable> Load(
      Device& device, Executable executable,
      VendorLibraries libraries = VendorLibraries::kDefault);

  Device& device() const { return *device_; }
  const Executable& executable() const { return executable_; }
  // A line for each kernel for which the library was tried: that it is used, or
  // why not.
  const std::string& library_notes() const { return library_notes_; }

  // Enqueues one run. It waits for the device only to decide a conditional or a
  // loop with no trip count.
  absl::Status Execute(Stream* stream, const ExecutionBuffers& buffers) const;

 private:
  class Run;

  LoadedExecutable(Device& device, Executable executable)
      : device_(&device), executable_(std::move(executable)) {}

  absl::Status PrepareLibraryCalls(VendorLibraries libraries);

  Device* device_;
  Executable executable_;
  std::vector<Owned<KernelModule>> modules_;
  std::vector<KernelFunction*> functions_;  // By kernel.
  std::vector<DeviceBuffer> constants_;     // By allocation; null for others.
  std::vector<std::unique_ptr<LibraryCall>>
      library_calls_;  // By kernel, or null.
  bool requires_library_ = false;
  std::string library_notes_;
};

}  // namespace xla

#endif  // XLA_RUNTIME_EXECUTOR_H_
