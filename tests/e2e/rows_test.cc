// Kernels that work along rows or steps: how they fuse at full size, and that
// the schedules which they get there are right on a size that can be simulated.
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "xla/hlo/text/parser.h"
#include "xla/interpreter/interpreter.h"
#include "xla/testing/differential.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

// One level of a butterfly network, from x$0 to x$1. $2 is the rows, $3 the
// groups of a row, $4 the distance and $5 the length.
constexpr std::string_view kSlicedLevel = R"(
  pairs$0 = f32[$2,$3,2,$4] reshape(x$0)
  a$0 = f32[$2,$3,1,$4] slice(pairs$0), slice={[0:$2], [0:$3], [0:1], [0:$4]}
  b$0 = f32[$2,$3,1,$4] slice(pairs$0), slice={[0:$2], [0:$3], [1:2], [0:$4]}
  sum$0 = f32[$2,$3,1,$4] add(a$0, b$0)
  difference$0 = f32[$2,$3,1,$4] subtract(a$0, b$0)
  both$0 = f32[$2,$3,2,$4] concatenate(sum$0, difference$0), dimensions={2}
  x$1 = f32[$2,$5] reshape(both$0))";

constexpr std::string_view kReversedLevel = R"(
  pairs$0 = f32[$2,$3,2,$4] reshape(x$0)
  other$0 = f32[$2,$3,2,$4] reverse(pairs$0), dimensions={2}
  half$0 = s32[$2,$3,2,$4] iota(), iota_dimension=2
  is_high$0 = pred[$2,$3,2,$4] convert(half$0)
  negated$0 = f32[$2,$3,2,$4] negate(pairs$0)
  own$0 = f32[$2,$3,2,$4] select(is_high$0, negated$0, pairs$0)
  both$0 = f32[$2,$3,2,$4] add(own$0, other$0)
  x$1 = f32[$2,$5] reshape(both$0))";

constexpr std::string_view kMultipliedLevel = R"(
  pairs$0 = f32[$2,$3,2,$4] reshape(x$0)
  signs$0 = f32[2,2] constant({{1, 1}, {1, -1}})
  mixed$0 = f32[$2,$3,$4,2] dot(pairs$0, signs$0), lhs_contracting_dims={2}, rhs_contracting_dims={0}, operand_precision={highest,highest}
  both$0 = f32[$2,$3,2,$4] transpose(mixed$0), dimensions={0,1,3,2}
  x$1 = f32[$2,$5] reshape(both$0))";

// Every level is alike, and also shuffles the row. $6 is half of the length.
constexpr std::string_view kShuffledLevel = R"(
  a$0 = f32[$2,$6] slice(x$0), slice={[0:$2], [0:$5:2]}
  b$0 = f32[$2,$6] slice(x$0), slice={[0:$2], [1:$5:2]}
  sum$0 = f32[$2,$6] add(a$0, b$0)
  difference$0 = f32[$2,$6] subtract(a$0, b$0)
  x$1 = f32[$2,$5] concatenate(sum$0, difference$0), dimensions={1})";

std::string Butterflies(std::string_view level, int rows, int length) {
  std::string text = absl::Substitute(R"(ENTRY e {
    in = bf16[$0,$1] parameter(0)
    x1 = f32[$0,$1] convert(in))",
                                      rows, length);
  int distance = 1;
  for (; length % (2 * distance) == 0; distance *= 2) {
    absl::SubstituteAndAppend(&text, level, distance, 2 * distance, rows,
                              length / 2 / distance, distance, length,
                              length / 2);
  }
  absl::SubstituteAndAppend(&text, "\nROOT out = bf16[$0,$1] convert(x$2) }",
                            rows, length, distance);
  return text;
}

std::string Recurrence(int steps, int width) {
  const std::string state = absl::Substitute(
      "(s32[], f32[$1], f32[$0,$1], f32[$0,$1], f32[$0,$1])", steps, width);
  return absl::Substitute(R"(
    step {
      s = $2 parameter(0)
      t = s32[] get-tuple-element(s), index=0
      h = f32[$1] get-tuple-element(s), index=1
      as = f32[$0,$1] get-tuple-element(s), index=2
      bs = f32[$0,$1] get-tuple-element(s), index=3
      hs = f32[$0,$1] get-tuple-element(s), index=4
      zero = s32[] constant(0)
      one = s32[] constant(1)
      a = f32[1,$1] dynamic-slice(as, t, zero), dynamic_slice_sizes={1,$1}
      b = f32[1,$1] dynamic-slice(bs, t, zero), dynamic_slice_sizes={1,$1}
      old = f32[1,$1] reshape(h)
      kept = f32[1,$1] multiply(a, old)
      new = f32[1,$1] add(kept, b)
      next = f32[$1] reshape(new)
      written = f32[$0,$1] dynamic-update-slice(hs, new, t, zero)
      u = s32[] add(t, one)
      ROOT r = $2 tuple(u, next, as, bs, written)
    }
    more {
      s = $2 parameter(0)
      t = s32[] get-tuple-element(s), index=0
      n = s32[] constant($0)
      ROOT c = pred[] compare(t, n), direction=LT
    }
    ENTRY e {
      h = f32[$1] parameter(0)
      as = f32[$0,$1] parameter(1)
      bs = f32[$0,$1] parameter(2)
      zero = s32[] constant(0)
      first = $2 tuple(zero, h, as, bs, bs)
      loop = $2 while(first), condition=more, body=step
      ROOT hs = f32[$0,$1] get-tuple-element(loop), index=4
    })",
                          steps, width, state);
}

// The interpreter takes quadratic time over a cumulative window, so the
// expected sums of long rows come from elsewhere.
std::string RunningSum(int rows, int length) {
  return absl::Substitute(R"(
    add { a = s32[] parameter(0)  b = s32[] parameter(1)  ROOT c = s32[] add(a, b) }
    ENTRY e {
      x = s32[$0,$1] parameter(0)
      zero = s32[] constant(0)
      ROOT r = s32[$0,$1] reduce-window(x, zero), window={size=1x$1 pad=0_0x$2_0}, to_apply=add
    })",
                          rows, length, length - 1);
}

std::string TopK(int rows, int length, int k) {
  return absl::Substitute(R"(
    ENTRY e {
      x = f32[$0,$1] parameter(0)
      ROOT r = (f32[$0,$2], s32[$0,$2]) topk(x), k=$2, largest=true
    })",
                          rows, length, k);
}

// The places of the first `k` of each sorted row.
std::string Argsort(int rows, int length, int k) {
  return absl::Substitute(R"(
    less {
      a = f32[] parameter(0)
      b = f32[] parameter(1)
      i = s32[] parameter(2)
      j = s32[] parameter(3)
      ROOT c = pred[] compare(a, b), direction=LT
    }
    ENTRY e {
      x = f32[$0,$1] parameter(0)
      places = s32[$0,$1] iota(), iota_dimension=1
      sorted = (f32[$0,$1], s32[$0,$1]) sort(x, places), dimensions={1}, is_stable=true, to_apply=less
      all = s32[$0,$1] get-tuple-element(sorted), index=1
      ROOT r = s32[$0,$2] slice(all), slice={[0:$0], [0:$2]}
    })",
                          rows, length, k);
}

class RowsTest : public testing::TestWithParam<std::string_view> {
 protected:
  // Simulates `small` under the schedules of `full`, and expects no spills.
  SimulatedRun Run(std::string_view full, std::string_view small) {
    module_ = ParseHloModule(small).value();
    const Executable executable =
        CompileWithSchedulesOf(*ParseHloModule(full).value(), *module_,
                               GetParam())
            .value();
    for (const auto& kernel : executable.kernels) {
      EXPECT_EQ(kernel.spill_bytes, 0);
    }
    arguments_ = RandomInputs(module_->entry_computation_layout().parameters);
    return Simulate(executable, arguments_).value();
  }

  // The same, and compares it with the interpreter.
  TegulaSimCounters Check(std::string_view full, std::string_view small,
                          double tolerance = 1e-5) {
    const SimulatedRun run = Run(full, small);
    EXPECT_EQ(CheckResults(run.results, Evaluate(*module_, arguments_).value(),
                           tolerance),
              absl::OkStatus());
    return run.counters;
  }

  std::unique_ptr<HloModule> module_;
  std::vector<Literal> arguments_;
};

TEST_P(RowsTest, ButterfliesOfAnySpellingAreOnePass) {
  for (std::string_view level :
       {kSlicedLevel, kReversedLevel, kShuffledLevel}) {
    SCOPED_TRACE(level);
    const TegulaSimCounters counters = Check(Butterflies(level, 16384, 4096),
                                             Butterflies(level, 3, 4096), 1e-2);
    EXPECT_EQ(counters.launches, 1);
    EXPECT_EQ(counters.global_sectors, 2 * 3 * 4096 * 2 / 32);
    EXPECT_LT(
        counters.warp_instructions * FindDevice(GetParam()).value()->warp_size,
        3 * 4096 * 48);
  }
}

TEST_P(RowsTest, ButterfliesOfSmallProductsAreOneKernel) {
  EXPECT_EQ(Check(Butterflies(kMultipliedLevel, 16384, 1024),
                  Butterflies(kMultipliedLevel, 3, 1024), 1e-2)
                .launches,
            1);
}

TEST_P(RowsTest, ButterfliesOfOtherLengthsAreOneKernel) {
  for (int length : {64, 3 * 256, 16384}) {
    SCOPED_TRACE(length);
    EXPECT_EQ(Check(Butterflies(kSlicedLevel, 8192, length),
                    Butterflies(kSlicedLevel, 3, length), 1e-2)
                  .launches,
              1);
  }
}

TEST_P(RowsTest, ARecurrenceTouchesEachSectorOnce) {
  const TegulaSimCounters counters =
      Check(Recurrence(4096, 65536), Recurrence(53, 2048), 1e-4);
  EXPECT_EQ(counters.launches, 1);
  EXPECT_EQ(counters.global_sectors, (3 * 53 + 1) * 2048 * 4 / 32);
}

TEST_P(RowsTest, ManyLongRowsAreScannedInOnePass) {
  constexpr int kLength = 16384;
  const SimulatedRun run = Run(RunningSum(2048, 32768), RunningSum(2, kLength));
  int64_t sum = 0;
  for (int i = 0; i < 2 * kLength; ++i) {
    sum = (i % kLength == 0 ? 0 : sum) + arguments_[0].GetAsInt64(i);
    ASSERT_EQ(run.results[0].GetAsInt64(i), static_cast<int32_t>(sum)) << i;
  }
  EXPECT_EQ(run.counters.global_sectors, 2 * 2 * kLength * 4 / 32);
}

TEST_P(RowsTest, TopKOfAnySpellingTakesTwoLaunches) {
  for (auto spell : {TopK, Argsort}) {
    EXPECT_EQ(Check(spell(64, 128256, 50), spell(2, 128256, 50)).launches, 2);
  }
}

TEST_P(RowsTest, ArgsortWritesOnlyThePlaces) {
  const TegulaSimCounters counters =
      Check(Argsort(4096, 4096, 4096), Argsort(2, 4096, 4096));
  EXPECT_EQ(counters.launches, 1);
  EXPECT_EQ(counters.global_sectors, 2 * 2 * 4096 * 4 / 32);
  EXPECT_LT(counters.shared_conflict_replays, counters.shared_wavefronts / 20);
}

INSTANTIATE_TEST_SUITE_P(BothVendors, RowsTest,
                         testing::Values("sm_90a", "gfx942"),
                         [](const auto& info) {
                           return std::string(info.param);
                         });

}  // namespace
}  // namespace xla
