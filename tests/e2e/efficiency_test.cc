// What tuned kernels must look like: the instructions in the shipped binaries,
// and the simulator's counts. None of this is a timing.
#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

#include "absl/log/check.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/base/file.h"
#include "xla/hlo/text/parser.h"
#include "xla/testing/differential.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

std::string Product(int size) {
  return absl::Substitute(R"(
    ENTRY e {
      a = bf16[$0,$0] parameter(0)
      b = bf16[$0,$0] parameter(1)
      ROOT c = bf16[$0,$0] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    })",
                          size);
}

std::string Softmax(int rows) {
  return absl::Substitute(R"(
    max { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] maximum(a, b) }
    add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
    ENTRY e {
      in = bf16[$0,4096] parameter(0)
      x = f32[$0,4096] convert(in)
      lowest = f32[] constant(-inf)
      top = f32[$0] reduce(x, lowest), dimensions={1}, to_apply=max
      tops = f32[$0,4096] broadcast(top), dimensions={0}
      shifted = f32[$0,4096] subtract(x, tops)
      weights = f32[$0,4096] exponential(shifted)
      zero = f32[] constant(0)
      sum = f32[$0] reduce(weights, zero), dimensions={1}, to_apply=add
      sums = f32[$0,4096] broadcast(sum), dimensions={0}
      shares = f32[$0,4096] divide(weights, sums)
      ROOT out = bf16[$0,4096] convert(shares)
    })",
                          rows);
}

std::string Transpose(int size) {
  return absl::Substitute(R"(
    ENTRY e {
      x = bf16[$0,$0] parameter(0)
      ROOT t = bf16[$0,$0] transpose(x), dimensions={1,0}
    })",
                          size);
}

constexpr std::string_view kConvolution = R"(
    ENTRY e {
      x = f16[64,28,28,128] parameter(0)
      w = f16[3,3,128,256] parameter(1)
      c = f16[64,28,28,256] convolution(x, w), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f
      ROOT t = f16[64,28,28,256] abs(c)
    })";

std::unique_ptr<HloModule> Parse(std::string_view text) {
  return ParseHloModule(text).value();
}

// Expects one kernel, which does not spill.
std::string Disassemble(std::string_view text, std::string_view target) {
  const Executable executable = CompileForTest(*Parse(text), target).value();
  EXPECT_EQ(executable.kernels.size(), 1);
  EXPECT_EQ(executable.kernels[0].spill_bytes, 0);
  const std::string binary = testing::TempDir() + "/kernel.bin";
  const std::string listing = testing::TempDir() + "/kernel.txt";
  CHECK_OK(WriteFile(binary, executable.binaries[0].code.view()));
  const bool is_nvidia = absl::StartsWith(target, "sm_");
  const std::string command =
      absl::StrCat(std::getenv(is_nvidia ? "NVDISASM" : "OBJDUMP"),
                   is_nvidia ? " -c " : " -d ", binary, " > ", listing);
  // NOLINTNEXTLINE(bugprone-command-processor)
  EXPECT_EQ(std::system(command.c_str()), 0) << command;
  const std::string code = ReadFile(listing).value();
  EXPECT_THAT(code, Not(ContainsRegex("STL|LDL|scratch_")));
  return code;
}

TegulaSimCounters Count(std::string_view text, std::string_view target) {
  const std::unique_ptr<HloModule> module = Parse(text);
  return Simulate(CompileForTest(*module, target).value(),
                  RandomInputs(module->entry_computation_layout().parameters))
      .value()
      .counters;
}

TEST(DisassemblyTest, ProductsAndConvolutionsUseMatrixUnits) {
  for (const std::string& text : {Product(8192), std::string(kConvolution)}) {
    EXPECT_THAT(
        Disassemble(text, "sm_80"),
        AllOf(HasSubstr("HMMA.16816.F32"), HasSubstr("LDSM.16.M88.4"),
              HasSubstr("LDGSTS.E.BYPASS.128"), HasSubstr("STG.E.128")));
    // The assembler has left one trip's products running into the next.
    EXPECT_THAT(Disassemble(text, "sm_90a"),
                AllOf(HasSubstr("HGMMA.64x"), HasSubstr("UTMALDG"),
                      HasSubstr("WARPGROUP.DEPBAR.LE gsb0, 0x1"),
                      HasSubstr("STG.E.128")));
    EXPECT_THAT(
        Disassemble(text, "gfx942"),
        AllOf(HasSubstr("v_mfma_f32_16x16x16"), HasSubstr("ds_read_b128"),
              HasSubstr("global_load_dwordx4"),
              HasSubstr("global_store_dwordx4")));
  }
}

TEST(DisassemblyTest, AmdMultipliesWhileTheNextLoadsAreInFlight) {
  for (std::string_view target : {"gfx942", "gfx1100"}) {
    const std::string code = Disassemble(Product(8192), target);
    const std::string_view product = target == "gfx942" ? "v_mfma" : "v_wmma";
    const size_t last_product = code.rfind(product);
    ASSERT_NE(last_product, std::string::npos);
    const size_t last_load = code.rfind("global_load", last_product);
    EXPECT_LT(code.rfind("s_barrier", last_product), code.find(product));
    EXPECT_LT(last_load, code.find(product));
    EXPECT_GT(code.find("vmcnt", last_load), last_product);
  }
}

TEST(DisassemblyTest, SoftmaxAndTransposeMoveOnlySixteenBytesAtATime) {
  for (const std::string& text : {Softmax(32768), Transpose(8192)}) {
    for (std::string_view target : {"sm_80", "sm_90a"}) {
      EXPECT_THAT(Disassemble(text, target),
                  AllOf(HasSubstr("LDG.E.128"), HasSubstr("STG.E.128"),
                        Not(ContainsRegex("(LDG|STG)\\.E( |\\.[^1])"))));
    }
    EXPECT_THAT(
        Disassemble(text, "gfx942"),
        AllOf(HasSubstr("global_load_dwordx4"),
              HasSubstr("global_store_dwordx4"),
              Not(ContainsRegex("global_(load|store)_([^d]|dword(x2)? )"))));
  }
}

TEST(DisassemblyTest, ReductionsShuffle) {
  EXPECT_THAT(Disassemble(Softmax(32768), "sm_90a"), HasSubstr("SHFL.BFLY"));
  EXPECT_THAT(Disassemble(Softmax(32768), "gfx942"),
              HasSubstr("ds_swizzle_b32"));
}

TEST(CountersTest, SoftmaxAndTransposeTouchEachSectorOnce) {
  for (std::string_view target : {"sm_90a", "gfx942"}) {
    EXPECT_EQ(Count(Softmax(256), target).global_sectors,
              2 * 256 * 4096 * 2 / 32);
    const TegulaSimCounters transpose = Count(Transpose(1024), target);
    EXPECT_EQ(transpose.global_sectors, 2 * 1024 * 1024 * 2 / 32);
    EXPECT_GT(transpose.shared_accesses, 0);
  }
}

TEST(CountersTest, SwizzlesLeaveNoBankConflicts) {
  EXPECT_EQ(Count(Transpose(1024), "sm_90a").shared_conflict_replays, 0);
  const TegulaSimCounters product = Count(Product(512), "sm_90a");
  EXPECT_EQ(product.shared_conflict_replays, 0);
  EXPECT_EQ(product.matrix_multiply_adds, 512 * 512 * 512);
}

}  // namespace
}  // namespace xla
