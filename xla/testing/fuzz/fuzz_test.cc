// The fuzzer's own parts. seeded_test runs the whole.
#include <algorithm>
#include <csignal>
#include <cstdint>
#include <set>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/hlo/text/printer.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"
#include "xla/testing/fuzz/processes.h"
#include "xla/testing/fuzz/random_program.h"
#include "xla/testing/fuzz/shrink.h"

namespace xla::fuzz {
namespace {

using enum HloOpcode;

TEST(RandomProgram, DependsOnlyOnItsSeed) {
  for (uint64_t seed = 0; seed < 50; ++seed) {
    const Program first = RandomProgram(seed);
    const Program second = RandomProgram(seed);
    EXPECT_EQ(PrintHloModule(*first.module), PrintHloModule(*second.module));
    EXPECT_EQ(first.arguments, second.arguments);
  }
}

TEST(RandomProgram, IsValidAndVaried) {
  std::set<HloOpcode> seen;
  for (uint64_t seed = 0; seed < 2000; ++seed) {
    const Program program = RandomProgram(seed, Style::kTinyAndRounding);
    ASSERT_EQ(VerifyHloModule(*program.module), absl::OkStatus()) << seed;
    for (const HloInstruction* hlo : program.module->entry()->instructions()) {
      seen.insert(hlo->opcode());
    }
  }
  EXPECT_THAT(
      seen, testing::IsSupersetOf({kPad, kGather, kScatter, kDynamicUpdateSlice,
                                   kReduce, kReduceWindow, kDot, kConvolution,
                                   kSort, kTopK, kFft, kWhile, kConditional}));
}

bool HasPad(const Program& program) {
  return std::ranges::any_of(
      program.module->entry()->instructions(),
      [](const HloInstruction* hlo) { return hlo->opcode() == kPad; });
}

TEST(Shrink, LeavesOnlyWhatFails) {
  int shrunk = 0;
  for (uint64_t seed = 0; shrunk < 10; ++seed) {
    const Program program = RandomProgram(seed);
    if (!HasPad(program)) continue;
    ++shrunk;
    const Program small = Shrink(program.Clone(), HasPad);
    SCOPED_TRACE(PrintHloModule(*small.module));
    ASSERT_EQ(VerifyHloModule(*small.module), absl::OkStatus());
    EXPECT_EQ(Evaluate(*small.module, small.arguments).status(),
              absl::OkStatus());
    EXPECT_EQ(small.module->entry()->root()->opcode(), kPad);
    EXPECT_LE(small.module->entry()->instruction_count(), 3);
  }
}

TEST(RunIsolated, GivesTheStatusOrTheSignal) {
  EXPECT_EQ(RunIsolated([] { return absl::OkStatus(); }), absl::OkStatus());
  EXPECT_EQ(RunIsolated([] { return absl::DataLossError("wrong"); }),
            absl::DataLossError("wrong"));
  const absl::Status crash = RunIsolated([] {
    std::raise(SIGKILL);
    return absl::OkStatus();
  });
  EXPECT_TRUE(absl::IsAborted(crash));
  EXPECT_THAT(crash.message(), testing::HasSubstr("Killed"));
}

TEST(RunSeeds, GoesOnAfterFailuresAndCrashes) {
  std::vector<uint64_t> reported;
  const uint64_t tried = RunSeeds(
      {.first_seed = 100, .count = 20, .jobs = 3},
      [](uint64_t seed) {
        if (seed == 103) std::raise(SIGKILL);
        return seed != 110 && seed < 119;
      },
      [&](uint64_t seed) { reported.push_back(seed); });
  EXPECT_EQ(tried, 20);
  EXPECT_THAT(reported, testing::UnorderedElementsAre(103, 110, 119));
}

}  // namespace
}  // namespace xla::fuzz
