// Hopper's warp groups, TMA and producers, and the order of blocks, each forced
// on to small products. Sizes are ragged, and loops go round their rings.
#include <memory>
#include <ostream>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/e2e/attention_module.h"
#include "xla/base/status.h"
#include "xla/gpu/pipeline.h"
#include "xla/hlo/text/parser.h"
#include "xla/interpreter/interpreter.h"
#include "xla/testing/differential.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

using testing::HasSubstr;

struct Forced {
  std::string ToString() const {
    return absl::Substitute(
        R"({"tiles":[$0],"warps":$1,"vector":8,"stages":$2,"warp_groups":1,)"
        R"("producer":$3,"band":$4})",
        tiles, warps, stages, producer ? 1 : 0, band);
  }

  std::string_view tiles;
  int warps = 4;
  int stages = 3;
  bool producer = false;
  int band = 0;
};

// The module must be one kernel.
absl::StatusOr<Executable> Compile(const HloModule& module,
                                   const Forced& schedule,
                                   std::string_view target) {
  const DeviceDescription& device = *FindDevice(target).value();
  const std::unique_ptr<HloModule> forced = module.Clone();
  XLA_RETURN_IF_ERROR(OptimizeModule(*forced, device));
  int kernels = 0;
  for (HloInstruction* hlo : forced->entry()->instructions()) {
    if (hlo->opcode() != HloOpcode::kFusion) continue;
    hlo->set_backend_config(schedule.ToString());
    ++kernels;
  }
  if (kernels != 1) return Internal(kernels, " kernels");
  XLA_RETURN_IF_ERROR(ScheduleModule(*forced, device));
  return BuildExecutable(*forced, device);
}

// A module with its inputs and the interpreter's answer.
class Problem {
 public:
  Problem(std::string_view text, double tolerance)
      : module_(ParseHloModule(text).value()),
        arguments_(
            RandomInputs(module_->entry_computation_layout().parameters)),
        expected_(Evaluate(*module_, arguments_).value()),
        tolerance_(tolerance) {}

  const HloModule& module() const { return *module_; }

  TegulaSimCounters Check(const Executable& executable) const {
    const auto run = Simulate(executable, arguments_);
    EXPECT_EQ(run.status(), absl::OkStatus());
    if (!run.ok()) return {};
    EXPECT_EQ(CheckResults(run->results, expected_, tolerance_),
              absl::OkStatus());
    return run->counters;
  }

 private:
  std::unique_ptr<HloModule> module_;
  std::vector<Literal> arguments_;
  Literal expected_;
  double tolerance_;
};

struct Dot {
  std::string Text() const {
    auto array = [&](std::string_view type, int kept, int contracted) {
      return contracted == 0 ? absl::StrCat(type, "[", k, ",", kept, "]")
                             : absl::StrCat(type, "[", kept, ",", k, "]");
    };
    return absl::Substitute(R"(
      ENTRY e {
        a = $0 parameter(0)
        b = $1 parameter(1)
        ROOT c = $2[$3,$4] dot(a, b), lhs_contracting_dims={$5}, rhs_contracting_dims={$6}
      })",
                            array(lhs, m, lhs_depth), array(rhs, n, rhs_depth),
                            result, m, n, lhs_depth, rhs_depth);
  }

  std::string_view lhs = "bf16";
  std::string_view rhs = lhs;
  std::string_view result = "f32";
  int m = 144;
  int n = 208;
  int k = 336;
  int lhs_depth = 1;
  int rhs_depth = 0;
};

// The middle stays in registers.
std::string Chain(std::string_view type, std::string_view sum) {
  return absl::Substitute(R"(
    ENTRY e {
      a = $0[72,32] parameter(0)
      b = $0[304,32] parameter(1)
      c = $0[48,304] parameter(2)
      ab = $1[72,304] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={1}
      middle = $0[72,304] convert(ab)
      ROOT abc = $1[72,48] dot(middle, c), lhs_contracting_dims={1}, rhs_contracting_dims={1}
    })",
                          type, sum);
}

constexpr std::string_view kBatches = R"(
  ENTRY e {
    a = f16[72,2,3,200] parameter(0)
    b = f16[3,200,2,40] parameter(1)
    ROOT c = f32[2,3,72,40] dot(a, b), lhs_batch_dims={1,2}, rhs_batch_dims={2,0}, lhs_contracting_dims={3}, rhs_contracting_dims={1}
  })";

// What lies beside a slice must not be read as its padding.
constexpr std::string_view kSlices = R"(
  ENTRY e {
    x = bf16[90,256] parameter(0)
    y = bf16[230,96] parameter(1)
    a = bf16[72,203] slice(x), slice={[5:77], [16:219]}
    b = bf16[203,43] slice(y), slice={[3:206], [8:51]}
    ROOT c = f32[72,43] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  })";

constexpr std::string_view kMisalignedSlice = R"(
  ENTRY e {
    x = bf16[72,256] parameter(0)
    b = bf16[200,48] parameter(1)
    a = bf16[72,200] slice(x), slice={[0:72], [4:204]}
    ROOT c = f32[72,48] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  })";

// The producer gets the layer's number from the consumers.
constexpr std::string_view kStackedWeights = R"(
  ENTRY e {
    a = bf16[72,200] parameter(0)
    all = bf16[5,200,48] parameter(1)
    layer = s32[] parameter(2)
    zero = s32[] constant(0)
    one = bf16[1,200,48] dynamic-slice(all, layer, zero, zero), dynamic_slice_sizes={1,200,48}
    b = bf16[200,48] reshape(one)
    ROOT c = f32[72,48] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  })";

// The producer reads the table of pages itself.
constexpr std::string_view kPages = R"(
  ENTRY e {
    a = bf16[72,7,32] parameter(0)
    pool = bf16[9,32,48] parameter(1)
    table = s32[7,1] parameter(2)
    b = bf16[7,32,48] gather(pool, table), offset_dims={1,2}, collapsed_slice_dims={0}, start_index_map={0}, index_vector_dim=1, slice_sizes={1,32,48}
    ROOT c = f32[72,48] dot(a, b), lhs_contracting_dims={1,2}, rhs_contracting_dims={0,1}
  })";

std::string Convolution(int batch, int side) {
  return absl::Substitute(R"(
    ENTRY e {
      x = bf16[$0,$1,$1,128] parameter(0)
      w = bf16[3,3,128,128] parameter(1)
      c = bf16[$0,$1,$1,128] convolution(x, w), window={size=3x3 pad=1_1x1_1}, dim_labels=b01f_01io->b01f
      ROOT t = bf16[$0,$1,$1,128] abs(c)
    })",
                          batch, side);
}

std::string GatedPair(int m, int n, int k) {
  return absl::Substitute(R"(
    ENTRY e {
      x = bf16[$0,$2] parameter(0)
      v = bf16[$2,$1] parameter(1)
      w = bf16[$2,$1] parameter(2)
      gate = f32[$0,$1] dot(x, v), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      up = f32[$0,$1] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
      open = f32[$0,$1] logistic(gate)
      both = f32[$0,$1] multiply(open, up)
      ROOT y = bf16[$0,$1] convert(both)
    })",
                          m, n, k);
}

struct Case {
  friend void PrintTo(const Case& c, std::ostream* os) { *os << c.name; }

  std::string name;
  std::string text;
  Forced schedule;
  std::string_view instruction;  // Part of a wgmma.
  int tensor_maps;
  bool may_have_producer = tensor_maps >= 2;
  double tolerance = 1e-5;
};

std::vector<Case> Cases() {
  const Attention attention = {.heads = 1,
                               .queries = 150,
                               .keys = 300,
                               .depth = 64,
                               .columns = 40,
                               .first_query = 130};
  Attention no_keys = attention;
  no_keys.fill = "-1e30";
  no_keys.first_query = -70;
  return {
      {"wide", Dot().Text(), {"128,256,64", 8, 4}, "m64n256k16.f32.bf16", 2},
      {"tall", Dot().Text(), {"256,128,32", 8}, "m64n128k16", 2},
      {"two_stages", Dot().Text(), {"64,64,16", 4, 2}, "m64n64k16", 2},
      {"five_stages", Dot().Text(), {"64,32,32", 4, 5}, "m64n32k16", 2},
      {"fewer_trips", Dot().Text(), {"64,16,128", 4, 4}, "m64n16k16", 2},
      {"one_trip", Dot{.k = 48}.Text(), {"64,64,64"}, "m64n64k16", 0},
      {"groups_abreast", Dot().Text(), {"128,64,64", 16}, "m64n32k16", 2},
      {"transposed",
       Dot{.lhs = "f16", .lhs_depth = 0, .rhs_depth = 1}.Text(),
       {"128,256,32"},
       "m64n208k16.f32.f16",
       2,
       // Beside a producer, one group has too few registers for that.
       false},
      {"odd", Dot{.m = 70, .n = 75, .k = 333}.Text(), {"64,64,64"}, "k16", 0},
      {"dequantized", Dot{.rhs = "s8"}.Text(), {"64,128,64"}, "bf16", 1},
      {"tf32",
       Dot{.lhs = "f32"}.Text(),
       {"128,128,32", 8},
       "tf32",
       0,
       false,
       // Cutting the low bits off would give twice this error.
       4e-4},
      {"s8",
       Dot{.lhs = "s8", .result = "s32", .rhs_depth = 1}.Text(),
       {"128,64,64", 8},
       "k32.s32.s8.s8",
       2},
      {"s8_transposed",
       Dot{.lhs = "s8", .result = "s32", .k = 528}.Text(),
       {"128,128,128", 8},
       "k32.s32.s8.s8",
       1},
      {"fp8",
       Dot{.lhs = "f8e4m3fn", .rhs = "f8e5m2", .rhs_depth = 1}.Text(),
       {"64,128,32"},
       "f32.e4m3.e5m2",
       2},
      {"batches", std::string(kBatches), {"1,1,64,64,32"}, "f16", 2},
      {"slices", std::string(kSlices), {"64,64,32"}, "bf16", 2},
      {"misaligned", std::string(kMisalignedSlice), {"64,64,32"}, "bf16", 1},
      {"stacked", std::string(kStackedWeights), {"64,64,32"}, "bf16", 2},
      {"pages", std::string(kPages), {"64,64,1,32"}, "bf16", 2},
      {"chain_bf16",
       Chain("bf16", "f32"),
       {"64,64,32,32"},
       "}, {%",
       2,
       true,
       2e-3},
      {"chain_tf32",
       Chain("f32", "f32"),
       {"64,64,32,32"},
       "}, {%",
       0,
       false,
       2e-3},
      {"chain_s8", Chain("s8", "s32"), {"64,64,64,32"}, "}, {%", 1},
      {"attention",
       attention.Text(),
       {"128,64,32,64", 8},
       "}, {%",
       2,
       true,
       2e-2},
      // The loop starts again, and so must its mbarriers and its producer.
      {"rows_with_no_key",
       no_keys.Text(),
       {"64,64,32,64"},
       "}, {%",
       2,
       true,
       2e-2},
  };
}

class ForcedTest : public testing::TestWithParam<Case> {};

TEST_P(ForcedTest, AgreesWithTheInterpreter) {
  const Case& c = GetParam();
  const Problem problem(c.text, c.tolerance);
  for (const bool producer : {false, true}) {
    if (producer && c.tensor_maps == 0) continue;
    Forced schedule = c.schedule;
    schedule.producer = producer;
    SCOPED_TRACE(schedule.ToString());
    const auto executable = Compile(problem.module(), schedule, "sm_90a");
    ASSERT_EQ(executable.status(), absl::OkStatus());
    const std::string_view ptx = executable->binaries[0].ptx.view();
    EXPECT_TRUE(absl::StrContains(ptx, c.instruction));
    EXPECT_FALSE(absl::StrContains(ptx, "mma.sync"));
    const Kernel& kernel = executable->kernels[0];
    EXPECT_EQ(kernel.tensor_maps.size(), c.tensor_maps);
    const bool has_producer = producer && c.may_have_producer;
    EXPECT_EQ(kernel.block_size,
              32 * (schedule.warps + (has_producer ? 4 : 0)));
    if (has_producer) {
      // The consumers would wait for ever for registers that the block lacks.
      EXPECT_TRUE(absl::StrContains(
          ptx, absl::StrCat(".maxnreg ", kernel.registers, "\n")));
    }
    problem.Check(*executable);
  }
}

INSTANTIATE_TEST_SUITE_P(All, ForcedTest, testing::ValuesIn(Cases()),
                         [](const auto& info) { return info.param.name; });

TEST(HopperTest, LargeProductsGetWarpGroups) {
  const Dot fp8 = {.lhs = "f8e4m3fn", .result = "bf16", .rhs_depth = 1};
  auto sized = [](Dot dot, int m, int n, int k) {
    dot.m = m;
    dot.n = n;
    dot.k = k;
    return dot.Text();
  };
  const std::string pairs[][2] = {
      {sized({.result = "bf16"}, 8192, 8192, 8192),
       sized({.result = "bf16"}, 136, 264, 584)},
      {sized(fp8, 8192, 8192, 8192), sized(fp8, 136, 264, 784)},
      {sized({.lhs = "f32"}, 4096, 4096, 4096),
       sized({.lhs = "f32"}, 136, 264, 296)},
      {GatedPair(4096, 14336, 4096), GatedPair(136, 136, 584)},
      {Convolution(128, 56), Convolution(3, 10)}};
  for (const auto& [large, small] : pairs) {
    SCOPED_TRACE(large);
    const Problem problem(small, 5e-3);
    const auto executable = CompileWithSchedulesOf(
        *ParseHloModule(large).value(), problem.module(), "sm_90a");
    ASSERT_EQ(executable.status(), absl::OkStatus());
    EXPECT_TRUE(absl::StrContains(executable->binaries[0].ptx.view(), "wgmma"));
    EXPECT_EQ(executable->kernels[0].spill_bytes, 0);
    EXPECT_EQ(problem.Check(*executable).shared_conflict_replays, 0);
  }
}

TEST(BlockOrderTest, BandsCoverEveryTile) {
  for (const std::string& text : {Dot{.k = 32}.Text(), std::string(kBatches)}) {
    const Problem problem(text, 1e-5);
    for (const int band : {2, 3, 4}) {
      const Forced schedule = {
          .tiles = text == kBatches ? "1,1,16,16,64" : "16,16,32",
          .warps = 1,
          .band = band};
      problem.Check(
          Compile(problem.module(), schedule, band == 3 ? "gfx942" : "sm_80")
              .value());
    }
  }
}

TEST(BlockOrderTest, ProductsThatOutgrowTheCacheGetBands) {
  const Dot dot = {.m = 8192, .n = 8192, .k = 8192};
  for (const std::string_view target : {"sm_80", "sm_90a", "gfx942"}) {
    const auto module = RunPassesForTest(*ParseHloModule(dot.Text()).value(),
                                         *FindDevice(target).value(), {});
    EXPECT_THAT(module.value()->entry()->root()->backend_config(),
                HasSubstr("band"));
  }
}

}  // namespace
}  // namespace xla
