// One GPU, of either vendor, real or simulated.
#ifndef XLA_RUNTIME_DEVICE_H_
#define XLA_RUNTIME_DEVICE_H_

#include <cstdint>
#include <memory>
#include <string>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/executable/executable.h"
#include "xla/runtime/handles.h"

struct TegulaSimCounters;  // In xla/simulator/simulator.h.

namespace xla {

class Device;

// Gives a handle back to its device, which must still be open.
struct Releaser {
  template <typename T>
  void operator()(T* handle) const;

  Device* device = nullptr;
};
template <typename T>
using Owned = std::unique_ptr<T, Releaser>;
using DeviceBuffer = Owned<DeviceByte>;

// A vendor library's product, ready to run in place of a kernel. Its device
// must outlive it.
class LibraryCall {
 public:
  virtual ~LibraryCall() = default;

  // Takes the kernel's arguments.
  virtual absl::Status Enqueue(
      Stream* stream, absl::Span<const DevicePointer> arguments) const = 0;
};

// Any thread may call any method. Those that take a stream only enqueue their
// work, unless they say otherwise, so a fault may surface in a later call.
class Device {
 public:
  virtual ~Device() = default;

  virtual const std::string& name() const = 0;    // "NVIDIA H100 80GB HBM3".
  virtual const std::string& target() const = 0;  // "sm_90a", "gfx942".
  virtual bool simulated() const = 0;

  // A buffer of no bytes is null.
  virtual absl::StatusOr<DeviceBuffer> Allocate(int64_t bytes) = 0;
  virtual absl::StatusOr<Owned<Stream>> CreateStream() = 0;
  virtual absl::StatusOr<Owned<Event>> CreateEvent() = 0;

  // `binary` must outlive the module.
  virtual absl::StatusOr<Owned<KernelModule>> LoadModule(
      const DeviceBinary& binary) = 0;
  virtual absl::StatusOr<KernelFunction*> GetFunction(KernelModule* module,
                                                      const Kernel& kernel) = 0;

  // The error says whether the library is missing or refuses the product.
  virtual absl::StatusOr<std::unique_ptr<LibraryCall>> PrepareLibraryCall(
      const LibraryProduct&) {
    return absl::UnimplementedError("no library is used on " + target());
  }

  // Each of `arguments` points to a DevicePointer. The device adds the kernel's
  // tensor maps.
  virtual absl::Status Launch(Stream* stream, KernelFunction* function,
                              const Kernel& kernel, int64_t blocks,
                              absl::Span<void*> arguments) = 0;
  virtual absl::Status Copy(Stream* stream, DevicePointer to,
                            DevicePointer from, int64_t bytes) = 0;
  // Repeats the low 1, 2 or 4 bytes of `pattern`.
  virtual absl::Status Fill(Stream* stream, DevicePointer to, int64_t bytes,
                            uint32_t pattern, int pattern_bytes) = 0;
  virtual absl::Status Record(Stream* stream, Event* event) = 0;

  // These wait for the stream, or for `stop`.
  virtual absl::Status Upload(Stream* stream, DevicePointer to,
                              const void* from, int64_t bytes) = 0;
  virtual absl::Status Download(Stream* stream, void* to, DevicePointer from,
                                int64_t bytes) = 0;
  virtual absl::Status Synchronize(Stream* stream) = 0;
  virtual absl::StatusOr<double> SecondsBetween(Event* start, Event* stop) = 0;

  // The simulator's counts since the last call. An error on hardware.
  virtual absl::Status ReadCounters(TegulaSimCounters* counters) = 0;

 private:
  friend struct Releaser;
  virtual void Release(DeviceByte* buffer) = 0;
  virtual void Release(Event* event) = 0;
  virtual void Release(KernelModule* module) = 0;
  virtual void Release(Stream* stream) = 0;
};

template <typename T>
void Releaser::operator()(T* handle) const {
  device->Release(handle);
}

}  // namespace xla

#endif  // XLA_RUNTIME_DEVICE_H_
