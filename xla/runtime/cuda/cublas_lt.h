// Library products on NVIDIA GPUs, through cuBLASLt.
#ifndef XLA_RUNTIME_CUDA_CUBLAS_LT_H_
#define XLA_RUNTIME_CUDA_CUBLAS_LT_H_

#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "xla/executable/executable.h"
#include "xla/runtime/cuda/cublas_lt_api.h"
#include "xla/runtime/device.h"
#include "xla/runtime/driver_library.h"

namespace xla {

// The library for one device. It is loaded when a product first needs it.
class CublasLt {
 public:
  // `activate` makes `device` the calling thread's. If `driver` is the
  // simulator, that also holds the library.
  CublasLt(Device& device, std::function<absl::Status()> activate,
           const DriverLibrary& driver);
  CublasLt(const CublasLt&) = delete;
  CublasLt& operator=(const CublasLt&) = delete;
  ~CublasLt();

  absl::StatusOr<std::unique_ptr<LibraryCall>> Prepare(
      const LibraryProduct& product);

  // Frees the stream's workspace, once its work is done.
  void Forget(Stream* stream);

 private:
  class Product;

  absl::Status Start();
  absl::Status StartFrom(DriverLibrary library);
  template <typename Entry, typename... Arguments>
  absl::Status Call(const Entry& entry, Arguments... arguments) const;

  Device& device_;
  const std::function<absl::Status()> activate_;
  const DriverLibrary driver_;

  std::mutex mutex_;
  std::optional<absl::Status> started_;
  cublas::Api api_;
  EntryPoint<const char*()> simulator_error_;
  cublas::Context* context_ = nullptr;
  // Calls on one stream run in turn, so they can share their scratch memory.
  std::map<Stream*, DeviceBuffer> workspaces_;
};

}  // namespace xla

#endif  // XLA_RUNTIME_CUDA_CUBLAS_LT_H_
