// All of a Device that CUDA and HIP do alike.
#ifndef XLA_RUNTIME_DRIVER_DEVICE_H_
#define XLA_RUNTIME_DRIVER_DEVICE_H_

#include <cstdint>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/base/status.h"
#include "xla/executable/executable.h"
#include "xla/runtime/device.h"
#include "xla/runtime/driver_api.h"
#include "xla/runtime/driver_library.h"

namespace xla {

class DriverDevice : public Device {
 public:
  // Starts the driver and opens a device. `vendor` is for errors.
  absl::Status Open(DriverLibrary& library, std::string_view vendor,
                    int ordinal);

  const std::string& name() const final { return name_; }
  const std::string& target() const final { return target_; }
  bool simulated() const final { return simulator_error_.address != nullptr; }

  absl::StatusOr<DeviceBuffer> Allocate(int64_t bytes) final;
  absl::StatusOr<Owned<Stream>> CreateStream() final;
  absl::StatusOr<Owned<Event>> CreateEvent() final;
  absl::StatusOr<Owned<KernelModule>> LoadModule(
      const DeviceBinary& binary) final;
  absl::StatusOr<KernelFunction*> GetFunction(KernelModule* module,
                                              const Kernel& kernel) override;
  absl::Status Launch(Stream* stream, KernelFunction* function,
                      const Kernel& kernel, int64_t blocks,
                      absl::Span<void*> arguments) override;
  absl::Status Copy(Stream* stream, DevicePointer to, DevicePointer from,
                    int64_t bytes) final;
  absl::Status Fill(Stream* stream, DevicePointer to, int64_t bytes,
                    uint32_t pattern, int pattern_bytes) final;
  absl::Status Record(Stream* stream, Event* event) final;
  absl::Status Upload(Stream* stream, DevicePointer to, const void* from,
                      int64_t bytes) final;
  absl::Status Download(Stream* stream, void* to, DevicePointer from,
                        int64_t bytes) final;
  absl::Status Synchronize(Stream* stream) final;
  absl::StatusOr<double> SecondsBetween(Event* start, Event* stop) final;
  absl::Status ReadCounters(TegulaSimCounters* counters) final;

 protected:
  explicit DriverDevice(const DriverApi& api) : api_(api) {}

  // Takes hold of the driver's device, and returns its target.
  virtual absl::StatusOr<std::string> Attach(int device) = 0;
  // Makes this the calling thread's device.
  virtual absl::Status Activate() = 0;
  // Null if the driver does not know the result.
  virtual const char* ResultName(int result) const = 0;

  template <typename Entry, typename... Arguments>
  absl::Status Call(const Entry& entry, Arguments... arguments) const {
    return ToStatus(entry.name, entry(arguments...));
  }
  template <typename Entry, typename... Arguments>
  absl::Status CallOnDevice(const Entry& entry, Arguments... arguments) {
    XLA_RETURN_IF_ERROR(Activate());
    return Call(entry, arguments...);
  }

  void Release(Stream* stream) override;

 private:
  absl::Status ToStatus(const char* function, int result) const;

  void Release(DeviceByte* buffer) final;
  void Release(Event* event) final;
  void Release(KernelModule* module) final;

  const DriverApi api_;
  EntryPoint<const char*()> simulator_error_;
  EntryPoint<void(TegulaSimCounters*)> simulator_counters_;
  std::string name_;
  std::string target_;
};

}  // namespace xla

#endif  // XLA_RUNTIME_DRIVER_DEVICE_H_
