// Triton's kernels confirm the meaning of wgmma, TMA and mbarriers, and damaged
// copies of them confirm the checks.
#include <bit>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/simulator/test_gpu.h"

namespace xla::sim {
namespace {

using ::testing::HasSubstr;

struct Matrix {
  float at(int row, int column) const { return values[row * columns + column]; }

  int rows, columns;
  std::vector<float> values = std::vector<float>(size_t{1} * rows * columns);
};

// Small integers are exact in every type, and so are their sums.
Matrix Random(int rows, int columns, int limit = 3) {
  static std::minstd_rand random;  // NOLINT(bugprone-random-generator-seed)
  Matrix matrix = {rows, columns};
  for (float& x : matrix.values) {
    x = static_cast<int>(random() % (2 * limit + 1)) - limit;
  }
  return matrix;
}

Matrix Transpose(const Matrix& x) {
  Matrix y = {x.columns, x.rows};
  for (int i = 0; i < std::ssize(y.values); ++i) {
    y.values[i] = x.at(i % x.rows, i / x.rows);
  }
  return y;
}

Matrix Multiply(const Matrix& a, const Matrix& b) {
  Matrix c = {a.rows, b.columns};
  for (int i = 0; i < std::ssize(c.values); ++i) {
    for (int k = 0; k < a.columns; ++k) {
      c.values[i] += a.at(i / c.columns, k) * b.at(k, i % c.columns);
    }
  }
  return c;
}

// The arguments of cuTensorMapEncodeTiled, for f16.
struct Tensor {
  uint64_t address;
  std::vector<uint64_t> sizes, strides;
  std::vector<uint32_t> box;
  int swizzle;  // 1, 2 and 3 are 32, 64 and 128 bytes.
};

struct alignas(128) TensorMap {
  char opaque[128];
};

class HopperTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!TestGpu::IsConfigured("sm_90a")) GTEST_SKIP() << "no back end";
  }

  // Starts afresh, with `from` replaced by `to` in the kernel.
  void Load(std::string_view name, std::string_view from = "ret;",
            std::string_view to = "ret;") {
    const std::string file = absl::StrCat("triton/hopper_", name, ".ptx");
    std::string text = ReadTestData(file);
    EXPECT_GT(absl::StrReplaceAll({{from, to}}, &text), 0) << from;
    gpu_.reset();
    gpu_.emplace("sm_90a");
    EXPECT_EQ(gpu().Load(text), "");
    launch_ = {.shared_bytes = TritonSharedBytes(file)};
  }

  TestGpu& gpu() { return *gpu_; }

  uint64_t Upload(const Matrix& matrix, std::string_view type) {
    auto as = [&]<typename T>(T) {
      return gpu().Upload(
          std::vector<T>(matrix.values.begin(), matrix.values.end()));
    };
    if (type == "f16") return as(_Float16{});
    if (type == "bf16") return as(__bf16{});
    if (type == "tf32") return as(float{});
    if (type == "s8") return as(int8_t{});
    // e5m2 is the top of an f16, and e4m3 has one bit less of exponent.
    std::vector<uint8_t> bytes;
    for (float x : matrix.values) {
      const auto half = std::bit_cast<uint16_t>(
          static_cast<_Float16>(type == "e5m2" ? x : x / 256));
      bytes.push_back(type == "e5m2" ? half >> 8
                                     : (half >> 8 & 0x80) | (half >> 7 & 0x7f));
    }
    return gpu().Upload(bytes);
  }

  template <typename T>
  void ExpectEqual(uint64_t address, const Matrix& expected) {
    const std::vector<T> actual =
        gpu().Download<T>(address, expected.values.size());
    EXPECT_EQ(std::vector<float>(actual.begin(), actual.end()),
              expected.values);
  }

  std::string Encode(const Tensor& tensor, void* map) {
    constexpr int kFloat16 = 6;
    const std::vector<uint32_t> ones(tensor.box.size(), 1);
    return gpu().Explain(gpu().Call(
        "cuTensorMapEncodeTiled", map, kFloat16, static_cast<int>(ones.size()),
        tensor.address, tensor.sizes.data(), tensor.strides.data(),
        tensor.box.data(), ones.data(), 0, tensor.swizzle, 0, 0));
  }

  // Triton passes each map's sizes and strides too, but does not read them.
  std::string RunWithMaps(const std::string& kernel,
                          const std::vector<Tensor>& tensors,
                          std::vector<uint64_t> arguments) {
    std::vector<TensorMap> maps(tensors.size());
    std::vector<void*> parameters;
    for (size_t i = 0; i < maps.size(); ++i) {
      EXPECT_EQ(Encode(tensors[i], &maps[i]), "");
      parameters.resize(parameters.size() + 1 + 2 * tensors[i].box.size(),
                        &maps[i]);
    }
    for (uint64_t& argument : arguments) parameters.push_back(&argument);
    return gpu().RunWithPointers(kernel, launch_, parameters);
  }

  // Each of these returns the error, or checks the result.
  std::string RunMatmul(std::string_view a_type, std::string_view b_type, int n,
                        char transposed = ' ') {
    constexpr int kDepth = 272;  // Ragged, but for steps of 16.
    const Matrix a = Random(64, kDepth), b = Random(kDepth, n);
    const uint64_t c = gpu().Allocate(size_t{4} * 64 * n);
    std::string error = gpu().Run(
        "matmul", launch_,
        {Upload(transposed == 'a' ? Transpose(a) : a, a_type),
         Upload(transposed == 'b' ? Transpose(b) : b, b_type), c, kDepth});
    if (!error.empty()) return error;
    a_type == "s8" ? ExpectEqual<int>(c, Multiply(a, b))
                   : ExpectEqual<float>(c, Multiply(a, b));
    return "";
  }

  std::string RunChain(std::string_view type) {
    const Matrix a = Random(64, 32, 1), b = Random(32, 32), c = Random(32, 32);
    const Matrix expected = Multiply(Multiply(a, Transpose(b)), Transpose(c));
    const uint64_t y = gpu().Allocate(4 * expected.values.size());
    std::string error =
        gpu().Run("chain", launch_,
                  {Upload(a, type), Upload(b, type), Upload(c, type), y});
    if (!error.empty()) return error;
    type == "s8" ? ExpectEqual<int>(y, expected)
                 : ExpectEqual<float>(y, expected);
    return "";
  }

  // Boxes hang over the end of every dimension, once in the middle of 16 bytes.
  std::string RunBoxes() {
    constexpr uint64_t kM = 100, kN = 8, kK = 301, kPitch = 304;
    Matrix a = Random(kM, kPitch), b = Random(kPitch, kN);
    const uint64_t c = gpu().Allocate(2 * kM * kN);
    launch_.grid = {2, 1};
    std::string error =
        RunWithMaps("boxes",
                    {{Upload(a, "f16"),
                      {kK, kM, 1},
                      {2 * kPitch, 2 * kPitch * kM},
                      {64, 64, 1},
                      3},
                     {Upload(b, "f16"), {kN, kPitch}, {2 * kN}, {16, 64}, 1},
                     {c, {kN, kM}, {2 * kN}, {16, 64}, 1}},
                    {kK});
    std::fill(b.values.begin() + kK * kN, b.values.end(), 0);
    if (error.empty()) ExpectEqual<_Float16>(c, Multiply(a, b));
    return error;
  }

  std::string RunSpecialized() {
    constexpr uint64_t kTrips = 7;
    const Matrix x = Random(64 * kTrips, 32);
    Matrix wide = {64, 32 * kTrips};
    for (int i = 0; i < std::ssize(wide.values); ++i) {
      const int column = i % wide.columns;
      wide.values[i] = x.at(column / 32 * 64 + i / wide.columns, column % 32);
    }
    const uint64_t y = gpu().Allocate(size_t{4} * 64 * 64);
    launch_.block = {256, 1};
    std::string error =
        RunWithMaps("specialized",
                    {{Upload(x, "f16"), {32, 64 * kTrips}, {64}, {32, 64}, 2}},
                    {y, kTrips});
    if (error.empty()) ExpectEqual<float>(y, Multiply(wide, Transpose(wide)));
    return error;
  }

 private:
  std::optional<TestGpu> gpu_;
  TestLaunch launch_;
};

TEST_F(HopperTest, MultipliesFromSharedMemory) {
  Load("f16");
  EXPECT_EQ(RunMatmul("f16", "f16", 128), "");
  EXPECT_EQ(gpu().ReadCounters().matrix_multiply_adds, 64u * 128 * 272);
  Load("bf16");
  EXPECT_EQ(RunMatmul("bf16", "bf16", 32, 'a'), "");
  Load("tf32");
  EXPECT_EQ(RunMatmul("tf32", "tf32", 16, 'b'), "");
  Load("s8");
  EXPECT_EQ(RunMatmul("s8", "s8", 16, 'b'), "");
  for (const char* a : {"e4m3", "e5m2"}) {
    for (const char* b : {"e4m3", "e5m2"}) {
      Load(absl::StrCat(a, "_", b));
      EXPECT_EQ(RunMatmul(a, b, 16, 'b'), "") << a << b;
    }
  }
}

TEST_F(HopperTest, MultipliesFromRegisters) {
  for (std::string_view type : {"f16", "s8", "tf32"}) {
    Load(absl::StrCat("chain_", type));
    EXPECT_EQ(RunChain(type), "") << type;
  }
}

TEST_F(HopperTest, CopiesBoxes) {
  Load("boxes");
  EXPECT_EQ(RunBoxes(), "");
}

TEST_F(HopperTest, CopiesBoxesOfHigherRank) {
  const Matrix x = Random(2 * 2 * 3 * 16, 16);
  for (const int rank : {4, 5}) {
    Load(absl::StrCat("rank_", rank));
    Tensor tensor = {Upload(x, "f16"),
                     {16, 16, 3, 2, 2},
                     {32, 512, 1536, 3072},
                     {16, 8, 1, 1, 1},
                     1};
    tensor.sizes.resize(rank);
    tensor.box.resize(rank);
    const uint64_t y = gpu().Allocate(size_t{2} * 8 * 16);
    ASSERT_EQ(RunWithMaps("inner_box", {tensor}, {y}), "");
    const auto first = x.values.begin() + (rank == 4 ? 5 : 8) * 256 + 128;
    ExpectEqual<_Float16>(y, {8, 16, {first, first + 128}});
  }
}

TEST_F(HopperTest, WarpsDoDifferentJobs) {
  Load("specialized");
  EXPECT_EQ(RunSpecialized(), "");
}

TEST_F(HopperTest, CatchesMisuseOfWgmma) {
  Load("f16", "aligned 0;", "aligned 1;");
  EXPECT_THAT(RunMatmul("f16", "f16", 128), HasSubstr("wgmma"));
  Load("f16", "aligned 1;", "aligned 2;");
  EXPECT_THAT(RunMatmul("f16", "f16", 128),
              HasSubstr("may still be reading it"));
  Load("chain_f16", "wgmma.wait_group.sync.aligned 0;", "");
  EXPECT_THAT(RunChain("f16"), HasSubstr("an accumulator is read before"));
  Load("chain_f16", "wgmma.fence.sync.aligned;", "");
  EXPECT_THAT(RunChain("f16"), HasSubstr("no wgmma.fence"));
  Load("chain_f16", "fence.proxy.async.shared::cta;", "");
  EXPECT_THAT(RunChain("f16"), HasSubstr("fence.proxy.async"));
}

TEST_F(HopperTest, CatchesMisuseOfTma) {
  Load("boxes", "mbarrier.try_wait.parity.shared.b64 complete,",
       "mov.pred complete, 1; //");
  EXPECT_THAT(RunBoxes(),
              HasSubstr("a TMA load to it has not been waited for"));
  Load("boxes", "aligned 1;", "aligned 2;");
  EXPECT_THAT(RunBoxes(), HasSubstr("may still be reading it"));
  Load("boxes", "fence.proxy.async.shared::cta;", "");
  EXPECT_THAT(RunBoxes(), HasSubstr("fence.proxy.async"));
  Load("boxes", "cp.async.bulk.wait_group.read 0;", "");
  EXPECT_THAT(RunBoxes(), HasSubstr("the block ends without waiting"));
}

TEST_F(HopperTest, CatchesMisuseOfBarriers) {
  Load("specialized", "], 4096;", "], 4112;");
  EXPECT_THAT(RunSpecialized(), HasSubstr("deadlock"));
  // One warp frees a slot that the others may still be reading.
  Load("specialized", "bar.sync 0, 128;", "");
  EXPECT_THAT(RunSpecialized(), HasSubstr("may still be reading it"));
  Load("specialized", "bar.sync 0, 128;", "bar.sync 0, 160;");
  EXPECT_THAT(RunSpecialized(), HasSubstr("deadlock"));
}

TEST_F(HopperTest, RefusesBadTensorMaps) {
  Load("boxes");
  const uint64_t x = gpu().Allocate(1 << 16);
  const std::pair<Tensor, const char*> cases[] = {
      {{x + 8, {64, 8}, {128}, {64, 8}, 3}, "aligned to 16"},
      {{x, {60, 8}, {120}, {64, 8}, 3}, "stride 0 is not a multiple"},
      {{x, {64, 8}, {64}, {64, 8}, 3}, "does not span"},
      {{x, {64, 0}, {128}, {64, 8}, 3}, "size 1"},
      {{x, {64, 8}, {128}, {64, 512}, 3}, "box size 1"},
      {{x, {64, 8}, {128}, {64, 8}, 2}, "the swizzle 64"},
      {{x, {64, 8}, {128}, {4, 8}, 0}, "a multiple of 16 bytes"},
      {{x, {}, {}, {}, 0}, "the rank"},
  };
  TensorMap map;
  for (const auto& [tensor, cause] : cases) {
    EXPECT_THAT(Encode(tensor, &map), HasSubstr(cause));
  }
  EXPECT_THAT(Encode({x, {64, 8}, {128}, {64, 8}, 3}, map.opaque + 16),
              HasSubstr("aligned to 64"));
}

}  // namespace
}  // namespace xla::sim
