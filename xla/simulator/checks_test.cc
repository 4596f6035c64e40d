// Planted faults must be caught on both vendors, and their like let through.
#include <cstdint>
#include <string>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/simulator/compiled_test.h"

namespace xla::sim {
namespace {

using ::testing::AllOf;
using ::testing::ContainsRegex;
using ::testing::HasSubstr;

class CheckTest : public CompiledTest {
 protected:
  std::string Run(const std::string& kernel, unsigned blocks = 1) {
    return gpu().Run(kernel, {.grid = {blocks, 1}},
                     {gpu().Upload(std::vector<int>(128))});
  }
};

TEST_P(CheckTest, RacingSharedStores) {
  EXPECT_THAT(Run("racing_shared_stores"),
              ContainsRegex("racing store of 4 bytes at shared .* wrote it"));
}

TEST_P(CheckTest, MissingBarrierBeforeARead) {
  EXPECT_THAT(
      Run("no_barrier_before_read"),
      ContainsRegex("racing load .* shared .* wrote it with no barrier"));
}

TEST_P(CheckTest, MissingBarrierBeforeAnOverwrite) {
  EXPECT_THAT(Run("no_barrier_before_overwrite"),
              ContainsRegex("racing .* shared .* no barrier"));
}

TEST_P(CheckTest, AmdBarrierWithoutAFence) {
  if (gpu().is_cuda()) GTEST_SKIP() << "bar.sync is a fence too";
  EXPECT_THAT(Run("barrier_without_fence"),
              ContainsRegex("racing load .* shared"));
}

TEST_P(CheckTest, RacingWarps) {
  EXPECT_THAT(Run("racing_warps"), ContainsRegex("racing .* global .* warp"));
}

TEST_P(CheckTest, ABarrierOrdersWarpsButNotBlocks) {
  EXPECT_EQ(Run("ordered_warps"), "");
  EXPECT_THAT(Run("ordered_warps", 2),
              ContainsRegex("racing .* global .* block"));
}

TEST_P(CheckTest, LaunchesDoNotRaceWithEachOther) {
  const uint64_t data = gpu().Upload(std::vector<int>(128));
  EXPECT_EQ(gpu().Run("ordered_warps", {}, {data}), "");
  EXPECT_EQ(gpu().Run("neighbouring_halves", {}, {data}), "");
}

TEST_P(CheckTest, StoresOfOneValueDoNotRace) {
  EXPECT_EQ(Run("replicated_stores", 4), "");
}

TEST_P(CheckTest, OutOfBoundsStoreIsDescribedInFull) {
  EXPECT_THAT(
      Run("store_past_the_end"),
      AllOf(HasSubstr(gpu().is_cuda() ? "CUDA_ERROR_ILLEGAL_ADDRESS"
                                      : "hipErrorIllegalAddress"),
            HasSubstr("out-of-bounds store of 4 bytes at global address"),
            HasSubstr("offset 512 in an allocation of 512 bytes"),
            HasSubstr(
                "kernel store_past_the_end, block (0,0,0), thread (127,0,0)"),
            ContainsRegex(gpu().is_cuda() ? "at PTX line [0-9]+: st.global"
                                          : "at store i32 0")));
}

TEST_P(CheckTest, AFaultIsSticky) {
  const std::string first = Run("trapping");
  EXPECT_THAT(first, HasSubstr("trapped"));
  EXPECT_EQ(gpu().Run("ordered_warps", {}, {0}), first);
}

TEST_P(CheckTest, OutOfBoundsSharedStore) {
  EXPECT_THAT(
      Run("shared_store_past_the_end"),
      HasSubstr("out-of-bounds store of 4 bytes at shared address 512"));
}

TEST_P(CheckTest, UseAfterFree) {
  const uint64_t data = gpu().Allocate(1024);
  gpu().Call(gpu().is_cuda() ? "cuMemFree_v2" : "hipFree", data);
  gpu().Allocate(1024);
  EXPECT_THAT(gpu().Run("store_past_the_end", {}, {data}),
              HasSubstr("in a freed allocation"));
}

TEST_P(CheckTest, MisalignedLoad) {
  const uint64_t data = gpu().Upload(std::vector<int>(256));
  EXPECT_THAT(gpu().Run("ordered_warps", {}, {data + 2}),
              HasSubstr("misaligned load of 4 bytes"));
}

TEST_P(CheckTest, UninitializedGlobalSurvivesACopy) {
  const uint64_t data = gpu().Upload(std::vector<int>(128));
  ASSERT_EQ(gpu().Call(
                gpu().is_cuda() ? "cuMemcpyDtoDAsync_v2" : "hipMemcpyDtoDAsync",
                data + 301, gpu().Allocate(1), size_t{1}, nullptr),
            0);
  EXPECT_THAT(gpu().Run("ordered_warps", {}, {data}),
              ContainsRegex("uninitialized load .* global .*offset 300 "));
}

TEST_P(CheckTest, UninitializedShared) {
  EXPECT_THAT(Run("uninitialized_shared"),
              HasSubstr("uninitialized load of 4 bytes at shared address 308"));
}

TEST_P(CheckTest, UninitializedLocal) {
  EXPECT_THAT(Run("uninitialized_local"),
              HasSubstr("uninitialized load of 4 bytes at local"));
}

TEST_P(CheckTest, BarrierForSomeLanes) {
  EXPECT_THAT(Run("barrier_for_some_lanes"),
              HasSubstr("divergent barrier: lanes"));
}

TEST_P(CheckTest, BarrierForSomeWarps) {
  EXPECT_THAT(Run("barrier_for_some_warps"),
              ContainsRegex("divergent barrier: warp . has exited"));
}

XLA_SIM_FOR_EACH_COMPILER(CheckTest);

}  // namespace
}  // namespace xla::sim
