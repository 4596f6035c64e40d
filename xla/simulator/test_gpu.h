// Drives one of the simulator's libraries as a program would drive a vendor's,
// for tests and benchmarks.
#ifndef XLA_SIMULATOR_TEST_GPU_H_
#define XLA_SIMULATOR_TEST_GPU_H_

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/log/check.h"
#include "xla/simulator/simulator.h"

namespace xla::sim {

// Reads a file under xla/simulator/testdata.
std::string ReadTestData(std::string_view name);

// The dynamic shared memory that a generated Triton file says it needs.
unsigned TritonSharedBytes(std::string_view name);

struct TestLaunch {
  std::array<unsigned, 2> grid = {1, 1}, block = {128, 1};
  unsigned shared_bytes = 0;
};

// Starts with a device that has been reset. Only one may exist at a time.
class TestGpu {
 public:
  explicit TestGpu(const std::string& target);
  TestGpu(const TestGpu&) = delete;
  ~TestGpu();

  // Whether the build has the back end for this target.
  static bool IsConfigured(std::string_view target);

  bool is_cuda() const { return is_cuda_; }

  template <typename Result = int, typename... Arguments>
  Result Call(const char* name, Arguments... arguments) {
    return reinterpret_cast<Result (*)(Arguments...)>(Find(name))(arguments...);
  }
  std::string LastError() { return Call<const char*>("tegulaSimLastError"); }
  TegulaSimCounters ReadCounters();

  uint64_t Allocate(size_t bytes);
  template <typename T>
  uint64_t Upload(const std::vector<T>& values) {
    const size_t bytes = values.size() * sizeof(T);
    const uint64_t address = Allocate(bytes);
    CHECK_EQ(Call(is_cuda_ ? "cuMemcpyHtoDAsync_v2" : "hipMemcpyHtoDAsync",
                  address, values.data(), bytes, nullptr),
             0)
        << LastError();
    return address;
  }
  template <typename T>
  std::vector<T> Download(uint64_t address, size_t count) {
    std::vector<T> values(count);
    Call(is_cuda_ ? "cuMemcpyDtoHAsync_v2" : "hipMemcpyDtoHAsync",
         values.data(), address, count * sizeof(T), nullptr);
    return values;
  }

  // These return "", or the error's name and then its full text.
  std::string Load(const std::string& image);
  std::string Run(const std::string& kernel, const TestLaunch& launch,
                  std::vector<uint64_t> arguments);
  // For parameters of any size.
  std::string RunWithPointers(const std::string& kernel,
                              const TestLaunch& launch,
                              std::vector<void*> parameters);
  std::string Explain(int result);

  void* module() const { return module_; }

 private:
  void* Find(const char* name);

  const bool is_cuda_;
  void* const library_;
  void* module_ = nullptr;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_TEST_GPU_H_
