// The part of the CUDA driver's interface that the runtime uses. Declaring it
// here lets the runtime build without the toolkit.
#ifndef XLA_RUNTIME_CUDA_CUDA_API_H_
#define XLA_RUNTIME_CUDA_CUDA_API_H_

#include <cstdint>

#include "xla/runtime/driver_api.h"
#include "xla/runtime/driver_library.h"

namespace xla {

struct CudaContext;

struct alignas(128) CudaTensorMap {
  uint64_t opaque[16];
};

inline constexpr int kCudaComputeCapabilityMajor = 75;
inline constexpr int kCudaComputeCapabilityMinor = 76;
inline constexpr int kCudaMaxDynamicSharedBytes = 8;

// The arguments of cuTensorMapEncodeTiled that the runtime uses. Wider unsigned
// types, and wider swizzles, follow their first.
inline constexpr int kCudaTensorOfUint8 = 0;
inline constexpr int kCudaNoInterleaving = 0;
inline constexpr int kCudaSwizzle32Bytes = 1;
inline constexpr int kCudaPromote128Bytes = 2;
inline constexpr int kCudaFillWithZero = 0;

struct CudaApi : DriverApi {
  EntryPoint<int(int, const char**)> error_name;
  EntryPoint<int(int*, int, int)> device_attribute;
  EntryPoint<int(CudaContext**, int)> context_retain;
  EntryPoint<int(int)> context_release;
  EntryPoint<int(CudaContext*)> context_set;
  EntryPoint<int(KernelFunction*, int, int)> function_set_attribute;
  // The type, rank and address; the sizes, strides, box and steps; and then
  // interleaving, swizzle, promotion and fill. Null before CUDA 12.
  EntryPoint<int(CudaTensorMap*, int, uint32_t, DevicePointer, const uint64_t*,
                 const uint64_t*, const uint32_t*, const uint32_t*, int, int,
                 int, int)>
      encode_tensor_map;
};

// cuEventElapsedTime_v2 came with CUDA 12.8; every driver has the first one.
#define XLA_CUDA_ENTRY_POINTS(X)                   \
  X(init, cuInit)                                  \
  X(device_count, cuDeviceGetCount)                \
  X(device_get, cuDeviceGet)                       \
  X(device_name, cuDeviceGetName)                  \
  X(allocate, cuMemAlloc_v2)                       \
  X(free, cuMemFree_v2)                            \
  X(upload, cuMemcpyHtoDAsync_v2)                  \
  X(download, cuMemcpyDtoHAsync_v2)                \
  X(copy, cuMemcpyDtoDAsync_v2)                    \
  X(fill8, cuMemsetD8Async)                        \
  X(fill16, cuMemsetD16Async)                      \
  X(fill32, cuMemsetD32Async)                      \
  X(module_load, cuModuleLoadData)                 \
  X(module_unload, cuModuleUnload)                 \
  X(module_function, cuModuleGetFunction)          \
  X(launch, cuLaunchKernel)                        \
  X(stream_create, cuStreamCreate)                 \
  X(stream_destroy, cuStreamDestroy_v2)            \
  X(stream_synchronize, cuStreamSynchronize)       \
  X(event_create, cuEventCreate)                   \
  X(event_destroy, cuEventDestroy_v2)              \
  X(event_record, cuEventRecord)                   \
  X(event_synchronize, cuEventSynchronize)         \
  X(event_milliseconds, cuEventElapsedTime)        \
  X(error_name, cuGetErrorName)                    \
  X(device_attribute, cuDeviceGetAttribute)        \
  X(context_retain, cuDevicePrimaryCtxRetain)      \
  X(context_release, cuDevicePrimaryCtxRelease_v2) \
  X(context_set, cuCtxSetCurrent)                  \
  X(function_set_attribute, cuFuncSetAttribute)

}  // namespace xla

#endif  // XLA_RUNTIME_CUDA_CUDA_API_H_
