// The part of HIP's interface that the runtime uses, which is the same in ROCm
// 6 and 7. Declaring it here lets the runtime build without ROCm.
#ifndef XLA_RUNTIME_ROCM_HIP_API_H_
#define XLA_RUNTIME_ROCM_HIP_API_H_

#include <array>

#include "xla/runtime/driver_api.h"
#include "xla/runtime/driver_library.h"

namespace xla {

// hipDeviceProp_tR0600, with the one field that the runtime reads.
struct alignas(8) HipDeviceProperties {
  std::array<char, 1160> before;
  std::array<char, 256> architecture;  // "gfx942:sramecc+:xnack-".
  std::array<char, 56> after;
};

struct HipApi : DriverApi {
  EntryPoint<const char*(int)> error_name;
  EntryPoint<int(int)> device_set;
  EntryPoint<int(HipDeviceProperties*, int)> device_properties;
};

#define XLA_HIP_ENTRY_POINTS(X)               \
  X(init, hipInit)                            \
  X(device_count, hipGetDeviceCount)          \
  X(device_get, hipDeviceGet)                 \
  X(device_name, hipDeviceGetName)            \
  X(allocate, hipMalloc)                      \
  X(free, hipFree)                            \
  X(upload, hipMemcpyHtoDAsync)               \
  X(download, hipMemcpyDtoHAsync)             \
  X(copy, hipMemcpyDtoDAsync)                 \
  X(fill8, hipMemsetD8Async)                  \
  X(fill16, hipMemsetD16Async)                \
  X(fill32, hipMemsetD32Async)                \
  X(module_load, hipModuleLoadData)           \
  X(module_unload, hipModuleUnload)           \
  X(module_function, hipModuleGetFunction)    \
  X(launch, hipModuleLaunchKernel)            \
  X(stream_create, hipStreamCreateWithFlags)  \
  X(stream_destroy, hipStreamDestroy)         \
  X(stream_synchronize, hipStreamSynchronize) \
  X(event_create, hipEventCreateWithFlags)    \
  X(event_destroy, hipEventDestroy)           \
  X(event_record, hipEventRecord)             \
  X(event_synchronize, hipEventSynchronize)   \
  X(event_milliseconds, hipEventElapsedTime)  \
  X(error_name, hipGetErrorName)              \
  X(device_set, hipSetDevice)                 \
  X(device_properties, hipGetDevicePropertiesR0600)

}  // namespace xla

#endif  // XLA_RUNTIME_ROCM_HIP_API_H_
