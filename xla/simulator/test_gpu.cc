#include "xla/simulator/test_gpu.h"

#include <dlfcn.h>

#include <filesystem>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla/base/file.h"

namespace xla::sim {
namespace {

constexpr std::string_view kTestData = "xla/simulator/testdata/";

bool IsCuda(std::string_view target) { return target.starts_with("sm_"); }

}  // namespace

std::string ReadTestData(std::string_view name) {
  return ReadFile(absl::StrCat(kTestData, name)).value();
}

unsigned TritonSharedBytes(std::string_view name) {
  constexpr std::string_view kLabel = "Dynamic shared bytes:";
  const std::string text = ReadTestData(name);
  return std::stoi(text.substr(text.find(kLabel) + kLabel.size()));
}

bool TestGpu::IsConfigured(std::string_view target) {
  return std::filesystem::exists(absl::StrCat(kTestData, "triton/softmax",
                                              IsCuda(target) ? ".ptx" : ".ll"));
}

TestGpu::TestGpu(const std::string& target)
    : is_cuda_(IsCuda(target)),
      library_(dlopen(is_cuda_ ? "xla/simulator/libtegula_sim_cuda.so"
                               : "xla/simulator/libtegula_sim_hip.so",
                      RTLD_NOW)) {
  CHECK(library_) << dlerror();
  CHECK_EQ(Call("tegulaSimSetTarget", target.c_str()), 0) << LastError();
  CHECK_EQ(Call(is_cuda_ ? "cuInit" : "hipInit", 0), 0) << LastError();
  if (is_cuda_) {
    void* context = nullptr;
    CHECK_EQ(Call("cuDevicePrimaryCtxRetain", &context, 0), 0);
    CHECK_EQ(Call("cuCtxSetCurrent", context), 0);
  }
  ReadCounters();
}

TestGpu::~TestGpu() {
  is_cuda_ ? Call("cuDevicePrimaryCtxRelease_v2", 0) : Call("hipDeviceReset");
}

void* TestGpu::Find(const char* name) {
  void* symbol = dlsym(library_, name);
  CHECK(symbol) << name;
  return symbol;
}

TegulaSimCounters TestGpu::ReadCounters() {
  TegulaSimCounters counters;
  Call<void>("tegulaSimReadCounters", &counters);
  return counters;
}

uint64_t TestGpu::Allocate(size_t bytes) {
  uint64_t address = 0;
  CHECK_EQ(Call(is_cuda_ ? "cuMemAlloc_v2" : "hipMalloc", &address, bytes), 0)
      << LastError();
  return address;
}

std::string TestGpu::Explain(int result) {
  if (result == 0) return "";
  const char* name = nullptr;
  if (is_cuda_) {
    Call("cuGetErrorName", result, &name);
  } else {
    name = Call<const char*>("hipGetErrorName", result);
  }
  return absl::StrCat(name, ": ", LastError());
}

std::string TestGpu::Load(const std::string& image) {
  return Explain(Call(is_cuda_ ? "cuModuleLoadData" : "hipModuleLoadData",
                      &module_, image.c_str()));
}

std::string TestGpu::Run(const std::string& kernel, const TestLaunch& launch,
                         std::vector<uint64_t> arguments) {
  std::vector<void*> pointers;
  pointers.reserve(arguments.size());
  for (uint64_t& argument : arguments) pointers.push_back(&argument);
  return RunWithPointers(kernel, launch, pointers);
}

std::string TestGpu::RunWithPointers(const std::string& kernel,
                                     const TestLaunch& launch,
                                     std::vector<void*> parameters) {
  void* function = nullptr;
  int result = Call(is_cuda_ ? "cuModuleGetFunction" : "hipModuleGetFunction",
                    &function, module_, kernel.c_str());
  if (result != 0) return Explain(result);
  // Triton adds two pointers to scratch memory, which these kernels never use.
  uint64_t scratch = 0;
  parameters.resize(parameters.size() + 2, &scratch);
  result =
      Call(is_cuda_ ? "cuLaunchKernel" : "hipModuleLaunchKernel", function,
           launch.grid[0], launch.grid[1], 1u, launch.block[0], launch.block[1],
           1u, launch.shared_bytes, nullptr, parameters.data(), nullptr);
  if (result != 0) return Explain(result);
  return Explain(
      Call(is_cuda_ ? "cuStreamSynchronize" : "hipStreamSynchronize", nullptr));
}

}  // namespace xla::sim
