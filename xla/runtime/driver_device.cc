#include "xla/runtime/driver_device.h"

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "absl/strings/str_cat.h"
#include "xla/base/status.h"

namespace xla {

absl::Status DriverDevice::Open(DriverLibrary& library, std::string_view vendor,
                                int ordinal) {
  if (library.simulated()) {
    library.Bind(simulator_error_, "tegulaSimLastError");
    library.Bind(simulator_counters_, "tegulaSimReadCounters");
  }
  XLA_RETURN_IF_ERROR(library.status());

  int count = 0;
  absl::Status started = Call(api_.init, 0);
  if (started.ok()) started = Call(api_.device_count, &count);
  if (!started.ok()) {
    return absl::UnavailableError(
        absl::StrCat("no usable ", vendor, " GPU: ", started.message()));
  }
  if (ordinal < 0 || ordinal >= count) {
    return absl::UnavailableError(absl::StrCat(
        "no ", vendor, " GPU number ", ordinal, ": the driver sees ", count));
  }

  int device = 0;
  std::array<char, 256> name = {};
  XLA_RETURN_IF_ERROR(Call(api_.device_get, &device, ordinal));
  XLA_RETURN_IF_ERROR(
      Call(api_.device_name, name.data(), name.size() - 1, device));
  name_ = name.data();
  XLA_ASSIGN_OR_RETURN(target_, Attach(device));
  return absl::OkStatus();
}

absl::Status DriverDevice::ToStatus(const char* function, int result) const {
  if (result == kDriverSuccess) return absl::OkStatus();
  const std::string detail = simulated() ? simulator_error_() : "";
  const char* name = ResultName(result);
  const std::string message =
      absl::StrCat(function, " returned ", name ? name : absl::StrCat(result),
                   detail.empty() ? "" : ": ", detail);
  switch (result) {
    case kDriverOutOfMemory:
      return absl::ResourceExhaustedError(message);
    case kDriverNoBinaryForGpu:
      return absl::FailedPreconditionError(message);
    default:
      return absl::InternalError(message);
  }
}

absl::StatusOr<DeviceBuffer> DriverDevice::Allocate(int64_t bytes) {
  DevicePointer pointer = nullptr;
  const absl::Status status =
      bytes == 0 ? absl::OkStatus()
                 : CallOnDevice(api_.allocate, &pointer, bytes);
  if (status.ok()) return DeviceBuffer(pointer, {this});
  return absl::Status(status.code(),
                      absl::StrCat("cannot allocate ", bytes, " bytes on ",
                                   name_, ": ", status.message()));
}

absl::StatusOr<Owned<Stream>> DriverDevice::CreateStream() {
  Stream* stream = nullptr;
  XLA_RETURN_IF_ERROR(
      CallOnDevice(api_.stream_create, &stream, kStreamNonBlocking));
  return Owned<Stream>(stream, {this});
}

absl::StatusOr<Owned<Event>> DriverDevice::CreateEvent() {
  Event* event = nullptr;
  XLA_RETURN_IF_ERROR(CallOnDevice(api_.event_create, &event, kEventDefault));
  return Owned<Event>(event, {this});
}

absl::StatusOr<Owned<KernelModule>> DriverDevice::LoadModule(
    const DeviceBinary& binary) {
  KernelModule* module = nullptr;
  const void* elf = binary.code.view().data();  // It states its own size.
  absl::Status status = CallOnDevice(api_.module_load, &module, elf);
  if (absl::IsFailedPrecondition(status) && !binary.ptx.empty()) {
    // The code is for another chip, so the driver must compile the PTX.
    const std::string terminated(binary.ptx.view());
    status = CallOnDevice(api_.module_load, &module, terminated.c_str());
  }
  XLA_RETURN_IF_ERROR(status);
  return Owned<KernelModule>(module, {this});
}

absl::StatusOr<KernelFunction*> DriverDevice::GetFunction(
    KernelModule* module, const Kernel& kernel) {
  KernelFunction* function = nullptr;
  XLA_RETURN_IF_ERROR(CallOnDevice(api_.module_function, &function, module,
                                   kernel.name.c_str()));
  return function;
}

absl::Status DriverDevice::Launch(Stream* stream, KernelFunction* function,
                                  const Kernel& kernel, int64_t blocks,
                                  absl::Span<void*> arguments) {
  return CallOnDevice(api_.launch, function, blocks, 1, 1, kernel.block_size, 1,
                      1, kernel.dynamic_shared_bytes, stream, arguments.data(),
                      nullptr);
}

absl::Status DriverDevice::Copy(Stream* stream, DevicePointer to,
                                DevicePointer from, int64_t bytes) {
  if (bytes == 0) return absl::OkStatus();
  return CallOnDevice(api_.copy, to, from, bytes, stream);
}

absl::Status DriverDevice::Fill(Stream* stream, DevicePointer to, int64_t bytes,
                                uint32_t pattern, int pattern_bytes) {
  if (bytes == 0) return absl::OkStatus();
  switch (pattern_bytes) {
    case 1:
      return CallOnDevice(api_.fill8, to, pattern, bytes, stream);
    case 2:
      return CallOnDevice(api_.fill16, to, pattern, bytes / 2, stream);
    case 4:
      return CallOnDevice(api_.fill32, to, pattern, bytes / 4, stream);
    default:
      return InvalidArgument("cannot fill with a pattern of ", pattern_bytes,
                             " bytes");
  }
}

absl::Status DriverDevice::Record(Stream* stream, Event* event) {
  return CallOnDevice(api_.event_record, event, stream);
}

absl::Status DriverDevice::Upload(Stream* stream, DevicePointer to,
                                  const void* from, int64_t bytes) {
  if (bytes != 0) {
    XLA_RETURN_IF_ERROR(CallOnDevice(api_.upload, to, from, bytes, stream));
  }
  return Synchronize(stream);
}

absl::Status DriverDevice::Download(Stream* stream, void* to,
                                    DevicePointer from, int64_t bytes) {
  if (bytes != 0) {
    XLA_RETURN_IF_ERROR(CallOnDevice(api_.download, to, from, bytes, stream));
  }
  return Synchronize(stream);
}

absl::Status DriverDevice::Synchronize(Stream* stream) {
  return CallOnDevice(api_.stream_synchronize, stream);
}

absl::StatusOr<double> DriverDevice::SecondsBetween(Event* start, Event* stop) {
  float milliseconds = 0;
  XLA_RETURN_IF_ERROR(CallOnDevice(api_.event_synchronize, stop));
  XLA_RETURN_IF_ERROR(
      CallOnDevice(api_.event_milliseconds, &milliseconds, start, stop));
  return milliseconds / 1e3;
}

absl::Status DriverDevice::ReadCounters(TegulaSimCounters* counters) {
  if (!simulated()) return Unimplemented("only the simulator has counters");
  simulator_counters_(counters);
  return absl::OkStatus();
}

// A release fails only after a fault, which some earlier call has reported.
void DriverDevice::Release(DeviceByte* buffer) {
  CallOnDevice(api_.free, buffer).IgnoreError();
}
void DriverDevice::Release(Event* event) {
  CallOnDevice(api_.event_destroy, event).IgnoreError();
}
void DriverDevice::Release(KernelModule* module) {
  CallOnDevice(api_.module_unload, module).IgnoreError();
}
void DriverDevice::Release(Stream* stream) {
  CallOnDevice(api_.stream_destroy, stream).IgnoreError();
}

}  // namespace xla
