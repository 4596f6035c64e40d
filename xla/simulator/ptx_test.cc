// PTX that the compiled kernels do not reach, and PTX that must be refused.
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/simulator/test_gpu.h"

namespace xla::sim {
namespace {

using ::testing::AllOf;
using ::testing::HasSubstr;

// The body is on line 5, and leaves its result in %r.
std::string Module(const std::string& body) {
  return absl::StrCat(R"(.version 8.0
      .target sm_80 .address_size 64 .shared .align 16 .b8 s[256];
      .entry k(.param .u64 out) { .reg .b32 %r, %t, %u; .reg .b64 %out, %d;
      .reg .b16 %h; .reg .pred %p; ld.param.u64 %out, [out]; mov.u32 %t, %tid.x;
      )",
                      body, R"(
      setp.eq.u32 %p, %t, 0; @%p st.global.u32 [%out], %r; })");
}

class PtxTest : public testing::Test {
 protected:
  void SetUp() override {
    if (!TestGpu::IsConfigured("sm_80")) GTEST_SKIP() << "no back end";
  }

  std::string Run(const std::string& body, unsigned threads = 1) {
    TestGpu gpu("sm_80");
    const uint64_t out = gpu.Upload<uint32_t>({0, 0x04030201, 0x08070605, 0});
    std::string error = gpu.Load(Module(body));
    if (error.empty()) error = gpu.Run("k", {.block = {threads, 1}}, {out});
    result_ = gpu.Download<uint32_t>(out, 1)[0];
    counters_ = gpu.ReadCounters();
    return error;
  }

  uint32_t result_ = 0;
  TegulaSimCounters counters_ = {};
};

TEST_F(PtxTest, EdgesOfTheInstructionSet) {
  const std::pair<const char*, uint32_t> cases[] = {
      {"not.b64 %d, 0; mov.b32 %r, {%h, 1};", 0x0001fffd},
      {".local .b32 a[4]; mov.b32 %u, -8; st.local.u32 [%u+12], 3;"
       "ld.local.u32 %r, [a+4];",
       3},
      {"shl.b32 %r, 1, 32;", 0},
      {"shr.s32 %r, -8, 200;", 0xffffffff},
      {"div.s32 %r, 0x80000000, -1;", 0x80000000},
      {"bfe.s32 %r, 0x80000000, 28, 8;", 0xfffffff8},
      {"bfe.s32 %r, -1, 4, 0;", 0},
      {"bfi.b32 %r, 0xab, 0x11111111, 28, 8;", 0xb1111111},
      {"bfind.s32 %r, -5;", 2},
      {"bfind.u32 %r, 0;", 0xffffffff},
      {"prmt.b32 %r, 0x80, 0x7f, 0xc840;", 0x00ff7f80},
      {"lop3.b32 %r, 0xf0, 0xcc, 0xaa, 0x1a;", 0x1a},
      {"add.cc.u32 %u, -1, 1; addc.cc.u32 %u, -1, 0; addc.u32 %r, 5, 0;", 6},
      {"sub.cc.u32 %u, 0, 1; subc.u32 %r, 5, 0;", 4},
      {"max.s16x2 %r, 0x0001ffff, 0x80000002;", 0x00010002},
      {"cvt.sat.s8.s32 %r, -300;", 0xffffff80},
      {"cvt.rzi.u32.f32 %r, -1.5;", 0},
      {"cvt.rna.tf32.f32 %r, 0f3F801000;", 0x3f802000},
      {"cvt.rn.bf16x2.f32 %r, 1.0, -2.0;", 0x3f80c000},
      {"cvt.rn.relu.satfinite.f16x2.f32 %r, 100000.0, -2.0;", 0x7bff0000},
      {"mov.b16 %h, 0x7e01; cvt.rn.f16x2.e4m3x2 %r, %h;", 0x5f001800},
      {"cvt.rz.f16.f32 %h, 100000.0; cvt.u32.u16 %r, %h;", 0x7bff},
      {"mul.ftz.f32 %r, 0f80800000, 0.5;", 0x80000000},
      {"min.f32 %r, 0f00000000, 0f80000000;", 0x80000000},
      {"max.f32 %r, 0f7FC00000, 1.0;", 0x3f800000},
      {"max.NaN.f32 %r, 1.0, 0f7FC00000;", 0x7fffffff},
      {"div.approx.f32 %r, 0f7F000000, 0f7F000000;", 0},
      // The product is a tie, which the tiny addend breaks.
      {"fma.rn.bf16x2 %r, 0x3f81, 0x3fc0, 0x8001;", 0x3fc1},
      {"st.shared.u8 [s], 0x80; ld.shared.s8 %r, [s];", 0xffffff80},
      {"cvta.shared.u64 %d, s; st.u32 [%d+4], 7; ld.shared.u32 %r, [s+4];", 7},
      {"cp.async.ca.shared.global [s], [%out], 16, 7; cp.async.wait_all;"
       "ld.shared.u32 %r, [s+4];",
       0x030201},
      {"{ .reg .b32 %r; L: mov.b32 %r, 1; } { bra L; trap; L: mov.b32 %r, 2; }",
       2},
  };
  for (auto [body, expected] : cases) {
    EXPECT_EQ(Run(body), "");
    EXPECT_EQ(result_, expected) << body;
  }
}

TEST_F(PtxTest, NarrowMatrixLoadsAreTheStartOfAWideOne) {
  EXPECT_EQ(Run(R"(.reg .b32 %m<7>; .shared .align 16 .b8 rows[512];
      mad.lo.u32 %u, %t, 16, rows; mul.lo.u32 %r, %t, 0x01234567;
      st.shared.v4.u32 [%u], {%r, %t, %u, 5}; bar.warp.sync -1;
      ldmatrix.sync.aligned.m8n8.x4.trans.shared.b16 {%m0, %m1, %m2, %m3}, [%u];
      ldmatrix.sync.aligned.m8n8.x2.trans.shared.b16 {%m4, %m5}, [%u];
      ldmatrix.sync.aligned.m8n8.x1.trans.shared.b16 {%m6}, [%u];
      setp.eq.u32 %p, %m0, %m4; setp.eq.and.u32 %p, %m1, %m5, %p;
      setp.eq.and.u32 %p, %m0, %m6, %p; vote.sync.ballot.b32 %r, %p, -1;)",
                32),
            "");
  EXPECT_EQ(result_, 0xffffffff);
}

TEST_F(PtxTest, AWarpThatSpinsLetsTheOthersRun) {
  EXPECT_EQ(
      Run(R"(setp.eq.u32 %p, %t, 255; @%p st.volatile.global.u32 [%out+12], 9;
      L: ld.volatile.global.u32 %r, [%out+12]; setp.eq.u32 %p, %r, 0; @%p bra L;
      mov.b32 %r, 9;)",
          256),
      "");
  EXPECT_EQ(result_, 9u);
}

TEST_F(PtxTest, CountsEachInstructionOnceForAWarp) {
  EXPECT_EQ(Run("bfe.u32 %r, %t, 1, 2;", 96), "");
  EXPECT_EQ(counters_.warp_instructions, 3u * 5);
}

TEST_F(PtxTest, AShuffleNeedsAllItsMembers) {
  EXPECT_THAT(
      Run("setp.lt.u32 %p, %t, 16; @%p shfl.sync.bfly.b32 %r, %t, 1, 31, -1;",
          32),
      HasSubstr("divergent warp operation: lanes 0xffff0000"));
}

TEST_F(PtxTest, RefusalsNameTheCauseAndTheLine) {
  const std::pair<const char*, const char*> cases[] = {
      {"griddepcontrol.wait;",
       "griddepcontrol.wait: the simulator does not know"},
      {"add.novel.u32 %r, 1, 2;", "modifier .novel"},
      {"sin.approx.u32 %r, 1;", "sin.approx.u32: the simulator does not know"},
      {"add.u32 %r, 1;", "too few operands"},
      {"add.u32 %r, 1, 2, 3;", "too many operands"},
      {"add.u32 %r, %missing, 1;", "'%missing' is not a known register"},
      {"add.u64 %r, 1, 1;", "'%r' is too narrow"},
      {"bra nowhere;", "'nowhere' is not a known label"},
      {"call missing;", "does not define 'missing'"},
      {"setmaxnreg.inc.sync.aligned.u32 100;", "a multiple of 8"},
      {"cp.async.cg.shared.global [s], [%out], 8;", "the size must be 16"},
      {"add.u32 %r 1;", "expected ';', but found '1'"},
  };
  for (auto [body, cause] : cases) {
    EXPECT_THAT(Run(body), AllOf(HasSubstr("CUDA_ERROR_INVALID_PTX"),
                                 HasSubstr(cause), HasSubstr("PTX line 5")));
  }
}

TEST_F(PtxTest, DamagedTextNeverCrashes) {
  TestGpu gpu("sm_80");
  const std::string text = ReadTestData("triton/matmul_f16.ptx");
  int refused = 0;
  for (size_t at = 0; at < text.size(); at += 13) {
    void* function = nullptr;
    refused +=
        !gpu.Load(std::string(text).erase(at, 1 + at % 7)).empty() ||
        gpu.Call("cuModuleGetFunction", &function, gpu.module(), "matmul");
    gpu.Call("cuModuleUnload", gpu.module());
  }
  EXPECT_GT(refused, 500);
}

}  // namespace
}  // namespace xla::sim
