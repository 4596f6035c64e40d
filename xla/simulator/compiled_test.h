// A fixture that loads testdata/kernels.cu as one compiler built it.
#ifndef XLA_SIMULATOR_COMPILED_TEST_H_
#define XLA_SIMULATOR_COMPILED_TEST_H_

#include <optional>
#include <string>

#include "gtest/gtest.h"
#include "xla/simulator/test_gpu.h"

namespace xla::sim {

// The parameter is COMPILER_TARGET.
class CompiledTest : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    const std::string target = GetParam().substr(GetParam().find('_') + 1);
    if (!TestGpu::IsConfigured(target)) GTEST_SKIP() << "no back end";
    gpu_.emplace(target);
    const char* suffix = gpu().is_cuda() ? ".ptx" : ".hsaco";
    ASSERT_EQ(gpu().Load(ReadTestData(GetParam() + suffix)), "");
  }

  TestGpu& gpu() { return *gpu_; }
  bool by_nvcc() const { return GetParam().starts_with("nvcc"); }

 private:
  std::optional<TestGpu> gpu_;
};

#define XLA_SIM_FOR_EACH_COMPILER(suite)                                     \
  INSTANTIATE_TEST_SUITE_P(, suite,                                          \
                           testing::Values("nvcc_sm_80", "clang_sm_90a",     \
                                           "clang_gfx942", "clang_gfx1100"), \
                           [](const auto& info) { return info.param; })

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_COMPILED_TEST_H_
