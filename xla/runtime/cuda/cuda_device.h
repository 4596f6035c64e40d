// NVIDIA GPUs, through the CUDA driver.
#ifndef XLA_RUNTIME_CUDA_CUDA_DEVICE_H_
#define XLA_RUNTIME_CUDA_CUDA_DEVICE_H_

#include <memory>

#include "absl/status/statusor.h"
#include "xla/runtime/device.h"
#include "xla/runtime/driver_library.h"

namespace xla {

absl::StatusOr<DriverLibrary> OpenCudaLibrary();

absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice(DriverLibrary& library,
                                                       int ordinal);

}  // namespace xla

#endif  // XLA_RUNTIME_CUDA_CUDA_DEVICE_H_
