#include "xla/runtime/cuda/cuda_device.h"

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/runtime/cuda/cublas_lt.h"
#include "xla/runtime/cuda/cuda_api.h"
#include "xla/runtime/driver_device.h"

namespace xla {
namespace {

// Uses the device's primary context, which it shares with any other CUDA code
// in the process.
class CudaDevice final : public DriverDevice {
 public:
  CudaDevice(const CudaApi& api, const DriverLibrary& driver)
      : DriverDevice(api),
        cuda_(api),
        cublas_(std::make_unique<CublasLt>(
            *this, [this] { return Activate(); }, driver)) {}
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;
  ~CudaDevice() override {
    cublas_.reset();  // It needs the context.
    if (context_) cuda_.context_release(device_);
  }

  absl::StatusOr<KernelFunction*> GetFunction(KernelModule* module,
                                              const Kernel& kernel) override {
    XLA_ASSIGN_OR_RETURN(KernelFunction * function,
                         DriverDevice::GetFunction(module, kernel));
    // A block must ask for more than this, static and dynamic together.
    constexpr int64_t kDefaultSharedBytes = int64_t{48} * 1024;
    if (kernel.static_shared_bytes + kernel.dynamic_shared_bytes >
        kDefaultSharedBytes) {
      XLA_RETURN_IF_ERROR(CallOnDevice(cuda_.function_set_attribute, function,
                                       kCudaMaxDynamicSharedBytes,
                                       kernel.dynamic_shared_bytes));
    }
    return function;
  }

  // The driver copies the maps before the launch returns.
  absl::Status Launch(Stream* stream, KernelFunction* function,
                      const Kernel& kernel, int64_t blocks,
                      absl::Span<void*> arguments) override {
    if (kernel.tensor_maps.empty()) {
      return DriverDevice::Launch(stream, function, kernel, blocks, arguments);
    }
    std::vector<CudaTensorMap> maps(kernel.tensor_maps.size());
    std::vector<void*> all(arguments.begin(), arguments.end());
    for (size_t i = 0; i < maps.size(); ++i) {
      const TensorMap& map = kernel.tensor_maps[i];
      XLA_RETURN_IF_ERROR(Encode(
          map, *static_cast<DevicePointer*>(arguments[map.argument]), maps[i]));
      all.push_back(&maps[i]);
    }
    return DriverDevice::Launch(stream, function, kernel, blocks,
                                absl::MakeSpan(all));
  }

  absl::StatusOr<std::unique_ptr<LibraryCall>> PrepareLibraryCall(
      const LibraryProduct& product) override {
    return cublas_->Prepare(product);
  }

 private:
  absl::Status Encode(const TensorMap& map, DevicePointer argument,
                      CudaTensorMap& encoded) {
    if (!cuda_.encode_tensor_map.address) {
      return absl::UnavailableError(
          "the NVIDIA driver is too old: it lacks cuTensorMapEncodeTiled");
    }
    std::array<uint64_t, TensorMap::kMaxRank> sizes = {}, strides = {};
    std::array<uint32_t, TensorMap::kMaxRank> box = {}, steps = {};
    for (size_t i = 0; i < map.dimensions.size(); ++i) {
      sizes[i] = map.dimensions[i].size;
      strides[i] = map.dimensions[i].stride;
      box[i] = map.dimensions[i].box;
      steps[i] = 1;
    }
    return CallOnDevice(
        cuda_.encode_tensor_map, &encoded,
        kCudaTensorOfUint8 + Log2Floor(map.dimensions[0].stride),
        map.dimensions.size(), Advance(argument, map.offset), sizes.data(),
        &strides[1], box.data(), steps.data(), kCudaNoInterleaving,
        kCudaSwizzle32Bytes + Log2Floor(map.swizzle_bytes() / 32),
        kCudaPromote128Bytes, kCudaFillWithZero);
  }

  void Release(Stream* stream) override {
    cublas_->Forget(stream);
    DriverDevice::Release(stream);
  }

  absl::StatusOr<std::string> Attach(int device) override {
    int major = 0;
    int minor = 0;
    XLA_RETURN_IF_ERROR(Call(cuda_.device_attribute, &major,
                             kCudaComputeCapabilityMajor, device));
    XLA_RETURN_IF_ERROR(Call(cuda_.device_attribute, &minor,
                             kCudaComputeCapabilityMinor, device));
    device_ = device;
    XLA_RETURN_IF_ERROR(Call(cuda_.context_retain, &context_, device));
    return absl::StrCat("sm_", major, minor,
                        major == 9 && minor == 0 ? "a" : "");
  }

  absl::Status Activate() override { return Call(cuda_.context_set, context_); }

  const char* ResultName(int result) const override {
    const char* name = nullptr;
    cuda_.error_name(result, &name);
    return name;
  }

  const CudaApi cuda_;
  std::unique_ptr<CublasLt> cublas_;
  int device_ = 0;
  CudaContext* context_ = nullptr;
};

}  // namespace

absl::StatusOr<DriverLibrary> OpenCudaLibrary() {
  return DriverLibrary::Open("the NVIDIA driver", {"libcuda.so.1"});
}

absl::StatusOr<std::unique_ptr<Device>> OpenCudaDevice(DriverLibrary& library,
                                                       int ordinal) {
  CudaApi api;
#define XLA_BIND(member, symbol) library.Bind(api.member, #symbol);
  XLA_CUDA_ENTRY_POINTS(XLA_BIND)
#undef XLA_BIND
  // Through a copy, as a driver without it still runs most executables.
  DriverLibrary(library).Bind(api.encode_tensor_map, "cuTensorMapEncodeTiled");
  auto device = std::make_unique<CudaDevice>(api, library);
  XLA_RETURN_IF_ERROR(device->Open(library, "NVIDIA", ordinal));
  return device;
}

}  // namespace xla
