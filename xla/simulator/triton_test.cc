// Triton's kernels confirm the layouts of the matrix instructions, and the
// meaning of cp.async, ldmatrix and DPP.
#include <bit>
#include <cmath>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/simulator/test_gpu.h"

namespace xla::sim {
namespace {

using ::testing::HasSubstr;

// The last step along k is a partial one.
constexpr unsigned kM = 64, kN = 32, kK = 176;

struct Kernel {
  bool is_ptx() const { return file.ends_with(".ptx"); }
  bool has_type(const char* type) const {
    return file.starts_with(std::string("matmul_") + type);
  }
  std::string target() const {
    if (is_ptx()) return has_type("e4m3") ? "sm_89" : "sm_80";
    const size_t chip = file.find("gfx");
    return chip == std::string::npos ? "gfx942"
                                     : file.substr(chip, file.find('.') - chip);
  }
  std::string text() const { return ReadTestData("triton/" + file); }
  std::string image() const {
    return ReadTestData("triton/" +
                        absl::StrReplaceAll(file, {{".ll", ".hsaco"}}));
  }
  TestLaunch launch(unsigned blocks) const {
    return {{blocks, 1},
            {is_ptx() || target() == "gfx1100" ? 64u : 128u, 1},
            TritonSharedBytes("triton/" + file)};
  }

  std::string file;
  std::vector<std::string> instructions;
  bool b_is_transposed = false;
};

void PrintTo(const Kernel& kernel, std::ostream* out) { *out << kernel.file; }

template <typename T>
uint64_t UploadAs(TestGpu& gpu, const std::vector<float>& values) {
  std::vector<T> converted;
  converted.reserve(values.size());
  for (float x : values) converted.push_back(static_cast<int>(x));
  return gpu.Upload(converted);
}

// For whole numbers that the format holds.
uint64_t UploadAsFp8(TestGpu& gpu, const std::vector<float>& values,
                     int mantissa_bits, int bias) {
  std::vector<uint8_t> bytes;
  for (float x : values) {
    const uint32_t size = std::bit_cast<uint32_t>(std::fabs(x));
    const uint32_t fields =
        (size >> (23 - mantissa_bits)) - ((127 - bias) << mantissa_bits);
    bytes.push_back(x == 0 ? 0 : (x < 0 ? 0x80 : 0) | fields);
  }
  return gpu.Upload(bytes);
}

// Returns the error, if there is one. Small integers make every sum exact.
std::string Multiply(TestGpu& gpu, const Kernel& kernel, int offset_of_a = 0) {
  std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed)
  std::vector<float> a(kM * kK), b(kK * kN), expected(kM * kN);
  for (float& x : a) x = static_cast<int>(random() % 17) - 8 + offset_of_a;
  for (float& x : b) x = static_cast<int>(random() % 17) - 8;
  for (unsigned i = 0; i < kM * kN; ++i) {
    for (unsigned k = 0, n = i % kN; k < kK; ++k) {
      expected[i] += a[i / kN * kK + k] *
                     b[kernel.b_is_transposed ? n * kK + k : k * kN + n];
    }
  }
  const bool integers = kernel.has_type("s8");
  auto upload = integers                  ? UploadAs<uint8_t>
                : kernel.has_type("f64")  ? UploadAs<double>
                : kernel.has_type("f16")  ? UploadAs<_Float16>
                : kernel.has_type("bf16") ? UploadAs<__bf16>
                                          : UploadAs<float>;
  const bool fp8 = kernel.has_type("e4m3") || kernel.has_type("e5m2");
  auto operand = [&](const std::vector<float>& values, bool is_e5m2) {
    if (!fp8) return upload(gpu, values);
    const int fnuz = kernel.target() == "gfx942";
    return UploadAsFp8(gpu, values, is_e5m2 ? 2 : 3, (is_e5m2 ? 15 : 7) + fnuz);
  };
  const uint64_t c = gpu.Allocate((kernel.has_type("f64") ? 8 : 4) * kM * kN);
  std::string error =
      gpu.Run("matmul", kernel.launch(kM / 32),
              {operand(a, kernel.has_type("e5m2")),
               operand(b, absl::StrContains(kernel.file, "e5m2")), c, kK});
  if (!error.empty()) return error;
  if (integers) {
    EXPECT_EQ(gpu.Download<int>(c, kM * kN),
              std::vector<int>(expected.begin(), expected.end()));
  } else if (kernel.has_type("f64")) {
    EXPECT_EQ(gpu.Download<double>(c, kM * kN),
              std::vector<double>(expected.begin(), expected.end()));
  } else {
    EXPECT_EQ(gpu.Download<float>(c, kM * kN), expected);
  }
  return "";
}

class TritonMatmulTest : public testing::TestWithParam<Kernel> {};

TEST_P(TritonMatmulTest, GivesTheProduct) {
  const Kernel& kernel = GetParam();
  if (!TestGpu::IsConfigured(kernel.target())) GTEST_SKIP() << "no back end";
  for (const std::string& instruction : kernel.instructions) {
    EXPECT_TRUE(kernel.text().find(instruction) != std::string::npos)
        << instruction;
  }
  TestGpu gpu(kernel.target());
  ASSERT_EQ(gpu.Load(kernel.image()), "");
  ASSERT_EQ(Multiply(gpu, kernel), "");
  const uint64_t products = gpu.ReadCounters().matrix_multiply_adds;
  EXPECT_GE(products, kM * kN * kK);
  EXPECT_EQ(products % (kM * kN * 16), 0u);
}

INSTANTIATE_TEST_SUITE_P(
    , TritonMatmulTest,
    testing::ValuesIn(std::vector<Kernel>{
        {"matmul_f16.ptx",
         {"m16n8k16.row.col.f32.f16", "x4.trans", "cp.async.cg"}},
        {"matmul_bf16.ptx", {"m16n8k16.row.col.f32.bf16", "x4.shared"}, true},
        {"matmul_tf32.ptx", {"m16n8k8.row.col.f32.tf32"}},
        {"matmul_s8.ptx", {"m16n8k32"}, true},
        {"matmul_e4m3_e5m2.ptx", {"m16n8k32.row.col.f32.e4m3.e5m2"}, true},
        {"matmul_f64.ptx", {"m8n8k4.row.col.f64"}, true},
        {"matmul_f16_16.ll", {"16x16x16f16"}},
        {"matmul_f16_32.ll", {"32x32x8f16"}},
        {"matmul_bf16_16.ll", {"16x16x16bf16.1k"}},
        {"matmul_bf16_32.ll", {"32x32x8bf16.1k"}},
        {"matmul_tf32_16.ll", {"16x16x8.xf32"}},
        {"matmul_tf32_32.ll", {"32x32x4.xf32"}},
        {"matmul_f32_16.ll", {"16x16x4f32"}},
        {"matmul_f32_32.ll", {"32x32x2f32"}},
        {"matmul_s8_gfx90a.ll", {"16x16x16i8"}, true},
        {"matmul_s8_gfx942.ll", {"16x16x32.i8"}, true},
        {"matmul_e4m3_gfx942.ll", {"16x16x32.fp8.fp8"}, true},
        {"matmul_e5m2_gfx942.ll", {"16x16x32.bf8.bf8"}, true},
        {"matmul_f64_gfx942.ll", {"16x16x4f64"}, true},
        {"matmul_f16_gfx950.ll", {"16x16x32.f16"}, true},
        {"matmul_bf16_gfx950.ll", {"16x16x32.bf16"}, true},
        {"matmul_s8_gfx950.ll", {"16x16x64.i8"}, true},
        {"matmul_e4m3_gfx950.ll", {"16x16x32.fp8.fp8"}, true},
        {"matmul_e5m2_gfx950.ll", {"16x16x32.bf8.bf8"}, true},
        {"matmul_e4m3_e5m2_gfx950.ll", {"16x16x128.f8f6f4"}, true},
        {"matmul_f16_gfx1100.ll", {"wmma.f32.16x16x16.f16"}, true},
        {"matmul_bf16_gfx1100.ll", {"wmma.f32.16x16x16.bf16"}, true},
        {"matmul_s8_gfx1100.ll", {"wmma.i32.16x16x16.iu8"}, true},
    }));

// Triton has no unsigned products, which lie in registers as signed ones do.
TEST(TritonTest, UnsignedBytes) {
  if (!TestGpu::IsConfigured("sm_80")) GTEST_SKIP() << "no back end";
  const Kernel kernel = {"matmul_s8.ptx", {}, true};
  TestGpu gpu("sm_80");
  ASSERT_EQ(
      gpu.Load(absl::StrReplaceAll(kernel.text(), {{".s8.s8", ".u8.s8"}})), "");
  EXPECT_EQ(Multiply(gpu, kernel, /*offset_of_a=*/128), "");
}

TEST(TritonTest, Softmax) {
  constexpr int kRows = 3, kColumns = 400;
  std::vector<float> x(kRows * kColumns), expected(x.size()), sums(kRows);
  for (size_t i = 0; i < x.size(); ++i) {
    x[i] = 4 * std::sin(i);
    sums[i / kColumns] += std::exp(x[i]);
  }
  for (size_t i = 0; i < x.size(); ++i)
    expected[i] = std::exp(x[i]) / sums[i / kColumns];
  for (const Kernel& kernel : {Kernel{"softmax.ptx"}, Kernel{"softmax.ll"}}) {
    if (!TestGpu::IsConfigured(kernel.target())) continue;
    TestGpu gpu(kernel.target());
    ASSERT_EQ(gpu.Load(kernel.image()), "");
    const uint64_t y = gpu.Allocate(4 * x.size());
    ASSERT_EQ(
        gpu.Run("softmax", kernel.launch(kRows), {gpu.Upload(x), y, kColumns}),
        "");
    EXPECT_THAT(gpu.Download<float>(y, x.size()),
                testing::Pointwise(testing::FloatNear(1e-7), expected));
  }
}

TEST(TritonTest, ABrokenPipelineIsCaught) {
  if (!TestGpu::IsConfigured("sm_80")) GTEST_SKIP() << "no back end";
  const Kernel kernel = {"matmul_f16.ptx"};
  auto broken = [&](std::string_view from, std::string_view to) {
    TestGpu gpu("sm_80");
    EXPECT_EQ(gpu.Load(absl::StrReplaceAll(kernel.text(), {{from, to}})), "");
    return Multiply(gpu, kernel);
  };
  EXPECT_THAT(broken("wait_group 2", "wait_group 3"),
              HasSubstr("has not been waited for"));
  EXPECT_THAT(broken("cp.async.commit_group;", ""),
              HasSubstr("has not been waited for"));
  EXPECT_THAT(broken("wait_group 2;\nbar.sync 0;", "wait_group 2;"),
              HasSubstr("racing load"));
  // The barrier between reading a stage and refilling it.
  EXPECT_THAT(broken("bar.sync 0;\nadd.s32", "add.s32"),
              HasSubstr("racing store"));
}

}  // namespace
}  // namespace xla::sim
