// Attention against the interpreter, and the work that it takes.
#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <memory>
#include <optional>
#include <ostream>
#include <random>
#include <regex>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tests/e2e/attention_module.h"
#include "xla/gpu/pipeline.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/text/printer.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"
#include "xla/testing/differential.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

using enum Attention::Mask;
using enum Attention::Form;
using testing::HasSubstr;

constexpr std::string_view kVendors[] = {"sm_90a", "gfx942"};

std::unique_ptr<HloModule> Parse(std::string_view text) {
  std::unique_ptr<HloModule> module = ParseHloModule(text).value();
  EXPECT_EQ(VerifyHloModule(*module), absl::OkStatus());
  return module;
}

// A module with its inputs and the interpreter's answer.
class Problem {
 public:
  explicit Problem(const Attention& attention, uint64_t seed = 0)
      : Problem(attention.Text(), attention.type, seed) {}
  Problem(std::string_view text, std::string_view type, uint64_t seed = 0)
      : module_(Parse(text)),
        arguments_(RandomInputs(module_->entry_computation_layout().parameters,
                                kDefaultIntegerLimit, seed)),
        expected_(Evaluate(*module_, arguments_).value()),
        tolerance_(type == "bf16" ? 2e-2 : 3e-3) {}

  TegulaSimCounters Check(const absl::StatusOr<Executable>& executable) const {
    const auto run = executable.ok() ? Simulate(*executable, arguments_)
                                     : executable.status();
    EXPECT_EQ(run.status(), absl::OkStatus());
    if (!run.ok()) return {};
    EXPECT_EQ(CheckResults(run->results, expected_, tolerance_),
              absl::OkStatus());
    return run->counters;
  }

  TegulaSimCounters Check(std::string_view target,
                          std::optional<uint32_t> schedule_seed = {}) const {
    SCOPED_TRACE(target);
    return Check(CompileForTest(*module_, target, schedule_seed));
  }

 private:
  std::unique_ptr<HloModule> module_;
  std::vector<Literal> arguments_;
  Literal expected_;
  double tolerance_;
};

class RandomAttentionTest : public testing::TestWithParam<uint32_t> {};

TEST_P(RandomAttentionTest, AgreesWithTheInterpreter) {
  std::mt19937 random(GetParam());
  auto any = [&]<typename T>(std::initializer_list<T> choices) {
    return choices.begin()[random() % choices.size()];
  };
  using Text = std::string_view;
  Attention attention = {
      .heads = any({1, 2, 3}),
      .queries = any({1, 4, 33, 64, 150}),
      .keys = any({48, 160, 320, 1024}),
      .depth = any({16, 24, 64}),
      .columns = any({16, 40}),
      .type = any({Text("bf16"), Text("f16"), Text("f32")}),
      .mask = any({kNone, kCausal, kWindow, kLengths, kSegments, kLoaded}),
      .fill = any({Text("-inf"), Text("-1e30"), Text("-3.4e38"), Text("-1e4")}),
      .first_query = any({0, -20, 130}),
      .form = any({kDivideFirst, kDivideLast, kLogSumExp, kGuarded, kGradient}),
      .is_capped = random() % 4 == 0,
      .page = any({0, 0, 16})};
  if (attention.page == 0) attention.keys += any({0, 0, 7});
  SCOPED_TRACE(attention.Text());
  const Problem problem(attention, GetParam());
  problem.Check(kVendors[GetParam() % 2]);
  problem.Check(any({Text("sm_80"), Text("sm_90a"), Text("sm_90a"),
                     Text("gfx942"), Text("gfx1100")}),
                GetParam());
}

INSTANTIATE_TEST_SUITE_P(Seeds, RandomAttentionTest, testing::Range(0u, 24u));

struct FullSize {
  friend void PrintTo(const FullSize& size, std::ostream* os) {
    *os << size.name;
  }

  std::string name;
  Attention attention;
  size_t most_launches;
  bool may_store_scores = false;
};

// Every size below that is no power of two, and one that the simulator can run.
// That still has tails, and four or more trips of the largest tile.
constexpr std::pair<int, int> kSmaller[] = {{96, 2},
                                            {3968, 392},
                                            {4224, 520},
                                            {61, 5},
                                            {61 * 512, 5 * 512},
                                            {61 * 32, 5 * 32},
                                            {61 * 512 / 12, 5 * 512 / 12},
                                            {4224 / 12, 520 / 12}};

std::string Shrink(std::string text) {
  for (const auto& [large, small] : kSmaller) {
    text = std::regex_replace(
        text, std::regex(absl::StrCat("([\\[,(])", large, "(?=[\\],)])")),
        absl::StrCat("$01", small));
  }
  return text;
}

class FullSizeTest : public testing::TestWithParam<FullSize> {};

TEST_P(FullSizeTest, HasLinearMemoryAndRightKernels) {
  const Attention& large = GetParam().attention;
  const Problem small(Shrink(large.Text()), large.type);
  for (const std::string_view target : kVendors) {
    SCOPED_TRACE(target);
    const DeviceDescription& device = *FindDevice(target).value();
    const auto full =
        RunPassesForTest(*Parse(large.Text()), device, {}).value();
    const std::vector<HloInstruction*> fusions = FusionsOf(*full);
    EXPECT_LE(fusions.size(), GetParam().most_launches);
    for (const HloInstruction* fusion : fusions) {
      if (GetParam().may_store_scores) break;
      for (const Shape& result : fusion->shape().Leaves()) {
        EXPECT_LT(result.element_count(),
                  int64_t{large.heads} * large.queries * large.keys / 8);
      }
    }
    const Executable executable = BuildExecutable(*full, device).value();
    for (const auto& kernel : executable.kernels) {
      EXPECT_EQ(kernel.spill_bytes, 0) << kernel.name;
    }
    small.Check(BuildExecutable(*Parse(Shrink(PrintHloModule(*full))), device));
  }
}

constexpr Attention Large(Attention attention) {
  attention.heads = 96;
  attention.keys = attention.queries == 4 ? 61 * 512 : 4224;
  if (attention.queries != 4) attention.queries = 3968;
  attention.depth = std::max(attention.depth, 128);
  attention.columns = 128;
  return attention;
}

INSTANTIATE_TEST_SUITE_P(
    All, FullSizeTest,
    testing::Values(
        FullSize{"causal", Large({.first_query = 128}), 1},
        FullSize{"capped_window",
                 Large({.mask = kWindow,
                        .fill = "-inf",
                        .form = kDivideLast,
                        .is_capped = true}),
                 1},
        FullSize{"segments",
                 Large({.depth = 192, .mask = kSegments, .form = kLogSumExp}),
                 1},
        FullSize{"gradient", Large({.form = kGradient}), 4},
        FullSize{"wide_gradient", Large({.form = kWideGradient}), 4},
        FullSize{"sparse_and_wide",
                 {.heads = 96,
                  .queries = 128,
                  .keys = 4224,
                  .depth = 576,
                  .columns = 512,
                  .mask = kNone,
                  .page = 1},
                 2,
                 true},
        FullSize{"decode", Large({.queries = 4, .mask = kLengths}), 2},
        FullSize{"paged", Large({.queries = 4, .mask = kLengths, .page = 16}),
                 2}),
    [](const auto& info) { return info.param.name; });

TEST(AttentionTest, SkipsMaskedBlocks) {
  Attention attention = {
      .heads = 1, .queries = 1024, .keys = 1024, .mask = kNone};
  const auto work = [&](Attention::Mask mask, std::string_view target) {
    attention.mask = mask;
    const auto run = Simulate(
        CompileForTest(*Parse(attention.Text()), target).value(),
        RandomInputs(
            Parse(attention.Text())->entry_computation_layout().parameters));
    return static_cast<double>(run.value().counters.matrix_multiply_adds);
  };
  for (const std::string_view target : kVendors) {
    const double dense = work(kNone, target);
    EXPECT_EQ(dense, 2.0 * 1024 * 1024 * 32);
    EXPECT_LT(work(kCausal, target), 0.6 * dense);
    EXPECT_LT(work(kWindow, target), 0.35 * dense);
    EXPECT_LT(work(kSegments, target), 0.35 * dense);
  }
}

// With a finite fill such a row is the mean of all values, so none is skipped.
TEST(AttentionTest, RowsWithNoKey) {
  for (const std::string_view fill : {"-1e30", "-3.4e38", "-inf"}) {
    for (const Attention::Form form : {kDivideFirst, kGuarded, kGradient}) {
      SCOPED_TRACE(absl::StrCat(fill, " ", static_cast<int>(form)));
      Problem({.heads = 1,
               .keys = 300,
               .fill = fill,
               .first_query = -70,
               .form = form})
          .Check("sm_90a");
    }
  }
}

std::string RemarksOn(const Attention& attention, bool allow_excess_precision) {
  Remarks remarks;
  EXPECT_EQ(
      OptimizeModule(*Parse(attention.Text()), *FindDevice("sm_90a").value(),
                     {.allow_excess_precision = allow_excess_precision,
                      .remarks = &remarks}),
      absl::OkStatus());
  std::string text;
  for (const Remark& remark : remarks.list()) text += remark.text;
  return text;
}

TEST(AttentionTest, SplitsAPrimeNumberOfKeys) {
  const Attention attention = {.queries = 4, .keys = 2053, .mask = kLengths};
  EXPECT_THAT(RemarksOn(attention, true), HasSubstr("Split keys"));
  const Problem problem(attention);
  for (const std::string_view target : kVendors) {
    EXPECT_LE(problem.Check(target).launches, 3);
  }
}

TEST(AttentionTest, SaysWhatItRewroteAndWhatItLeftApart) {
  EXPECT_THAT(RemarksOn({}, true), HasSubstr("Online softmax"));
  EXPECT_EQ(RemarksOn({}, false), "");
  EXPECT_THAT(RemarksOn({.form = kWideGradient}, true),
              HasSubstr("gradient of the scores is rounded"));
  EXPECT_THAT(RemarksOn({.queries = 4, .keys = 8192}, true),
              HasSubstr("Split keys"));
  EXPECT_THAT(
      RemarksOn({.queries = 4096, .keys = 4096, .depth = 4096, .columns = 4096},
                true),
      HasSubstr("not fused with its products: the cost model gives"));
}

}  // namespace
}  // namespace xla
