// Kernels run on the simulator, but every time here is made up.
#include "xla/tuning/tuner.h"

#include <cstdlib>
#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/base/file.h"
#include "xla/base/status.h"
#include "xla/gpu/pipeline.h"
#include "xla/gpu/thunk_emitter.h"
#include "xla/hlo/text/parser.h"
#include "xla/runtime/platform.h"

namespace xla {
namespace {

using ::testing::AllOf;
using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

constexpr std::string_view kRowSums = R"(
  add {
    x = f32[] parameter(0)
    y = f32[] parameter(1)
    sum = f32[] add(x, y)
  }
  ENTRY e {
    p = f32[8,512] parameter(0)
    zero = f32[] constant(0)
    sums = f32[8] reduce(p, zero), dimensions={1}, to_apply=add
  })";

constexpr std::string_view kProduct = R"(
  ENTRY e {
    a = bf16[32,64] parameter(0)
    b = bf16[64,32] parameter(1)
    c = f32[32,32] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}
  })";

class TunerTest : public testing::Test {
 protected:
  void SetUp() override {
    for (const std::string_view target : {"sm_80", "gfx942"}) {
      auto gpu = OpenSimulator(target);
      if (!gpu.ok()) continue;
      gpu_ = *std::move(gpu);
      device_ = *FindDevice(target).value();
      break;
    }
    ASSERT_NE(gpu_, nullptr);
    std::filesystem::create_directory(folder_);
    options_.warn = [&](std::string_view text) {
      warnings_.emplace_back(text);
    };
  }
  void TearDown() override { unsetenv("TEGULA_SIM_REFUSE"); }

  // The next compilation runs `schedules` schedules, which take these times.
  void Time(int schedules, std::vector<double> microseconds) {
    times_ = std::move(microseconds);
    options_.trial = {
        gpu_.get(), schedules,
        [&](const LoadedExecutable& loaded, auto) -> absl::StatusOr<double> {
          EXPECT_EQ(CountLaunches(loaded.executable()), 1);
          if (times_.empty()) return Internal("one timing too many");
          const double time = times_.front();
          times_.erase(times_.begin());
          return time * 1e-6;
        }};
  }

  // The first kernel's schedule, or the error.
  std::string Build(std::string_view text) {
    warnings_.clear();
    const std::unique_ptr<HloModule> module = ParseHloModule(text).value();
    auto executable = Compile(*module, device_, {}, [&](HloModule& fused) {
      return Tune(fused, device_, options_);
    });
    options_.trial = {};
    if (!executable.ok()) return executable.status().ToString();
    EXPECT_THAT(times_, IsEmpty());
    executable_ = *std::move(executable);
    return LaunchedFusions(*module).front()->backend_config();
  }

  TuningEntry Stored() { return ReadTuningFile(file_).value().begin()->second; }

  const std::string folder_ =
      testing::TempDir() + "/" +
      testing::UnitTest::GetInstance()->current_test_info()->name();
  const std::string file_ = folder_ + "/choices.tuning";
  std::unique_ptr<Device> gpu_;
  DeviceDescription device_ = {};
  TuningOptions options_;
  std::vector<double> times_;
  std::vector<std::string> warnings_;
  Executable executable_;
};

TEST_F(TunerTest, TheFastestIsStoredForACompilationWithoutAGpu) {
  const std::string untuned = Build(kRowSums);
  options_.dump_to = file_;
  Time(3, {10, 7, 8});
  const std::string tuned = Build(kRowSums);
  const Blob code = executable_.binaries[0].code;
  EXPECT_THAT(warnings_, IsEmpty());
  EXPECT_NE(tuned, untuned);
  EXPECT_EQ(Stored().schedule, tuned);
  EXPECT_EQ(Stored().microseconds, 7);
  EXPECT_EQ(Stored().untuned_schedule, untuned);

  options_.load_from = std::exchange(options_.dump_to, "");
  EXPECT_EQ(Build(kRowSums), tuned);
  EXPECT_EQ(executable_.binaries[0].code.view(), code.view());
  EXPECT_EQ(
      Build(absl::StrReplaceAll(
          kRowSums, {{"sum", "total"},
                     {"zero", "nil"},
                     {"to_apply", "metadata={op_name=\"x\"}, to_apply"}})),
      tuned);
  EXPECT_THAT(warnings_, IsEmpty());
}

TEST_F(TunerTest, AGainWithinTheNoiseChangesNothing) {
  const std::string untuned = Build(kRowSums);
  Time(2, {10, 9.9});
  EXPECT_EQ(Build(kRowSums), untuned);
}

TEST_F(TunerTest, TheCacheSavesASecondTrial) {
  options_.cache_folder = folder_ + "/new/cache";
  Time(2, {10, 5});
  const std::string tuned = Build(kRowSums);
  Time(2, {});
  EXPECT_EQ(Build(kRowSums), tuned);
  EXPECT_EQ(Build(kRowSums), tuned);

  const std::string path =
      std::filesystem::directory_iterator(options_.cache_folder)->path();
  ASSERT_EQ(WriteFile(path, ReadFile(path)->substr(0, 100)), absl::OkStatus());
  EXPECT_THAT(Build(kRowSums), AllOf(HasSubstr(path), HasSubstr("damaged")));
}

TEST_F(TunerTest, TheSimulatorOnlyChecksAndAGpuTimesLater) {
  const std::string untuned = Build(kRowSums);
  options_.dump_to = file_;
  options_.cache_folder = folder_;
  options_.trial = {.gpu = gpu_.get(), .schedules = 3};
  EXPECT_EQ(Build(kRowSums), untuned);
  EXPECT_THAT(ReadFile(file_).value(), testing::Not(HasSubstr("seconds")));
  Time(2, {10, 5});
  EXPECT_NE(Build(kRowSums), untuned);
}

TEST_F(TunerTest, EventsTimeTheRuns) {
  options_.dump_to = file_;
  options_.trial = {gpu_.get(), 2, TimeWithEvents};
  Build(kRowSums);
  EXPECT_TRUE(Stored().timed());
  EXPECT_EQ(Stored().device, gpu_->name());
}

// The low bits of a sum depend on its order, and so on the schedule.
TEST_F(TunerTest, AScheduleWithOtherResultsIsRefused) {
  const std::string bits = absl::StrReplaceAll(
      kRowSums,
      {{"to_apply=add", "to_apply=add\nb = s32[8] bitcast-convert(sums)"}});
  options_.trial = {.gpu = gpu_.get(), .schedules = 15};
  Build(bits);
  ASSERT_THAT(warnings_,
              Contains(HasSubstr("is not used, since its result 0 differs")));

  const std::vector<std::string> refusals = warnings_;
  double time = 1;
  options_.trial = {gpu_.get(), 15, [&](auto&, auto) { return time /= 2; }};
  const std::string tuned = Build(bits);
  for (const std::string& refusal : refusals) {
    EXPECT_THAT(refusal, testing::Not(HasSubstr(tuned + " is not used")));
  }
}

TEST_F(TunerTest, AnUpdateInPlaceIsTimedWithoutACopy) {
  Time(1, {1});
  Build(R"(ENTRY e {
    table = f32[64,128] parameter(0)
    row = f32[1,128] parameter(1)
    i = s32[] parameter(2)
    updated = f32[64,128] dynamic-update-slice(table, row, i, i)
  })");
  EXPECT_EQ(CountLaunches(executable_), 2);
}

TEST_F(TunerTest, StaleEntriesAreReportedAndNotUsed) {
  const std::string untuned = Build(kRowSums);
  options_.dump_to = file_;
  Time(2, {10, 5});
  const std::string tuned = Build(kRowSums);
  options_.load_from = std::exchange(options_.dump_to, "");
  const std::string text = ReadFile(file_).value();
  const auto edit = [&](std::string_view from, std::string_view to) {
    EXPECT_EQ(WriteFile(file_, absl::StrReplaceAll(text, {{from, to}})),
              absl::OkStatus());
  };
  const std::string cases[][3] = {
      {"axes: 8", "axes: 2 4", "it is for the axes 2 4 512"},
      {tuned, R"({"tiles":[1]})", "1 tile sizes"},
      {tuned, R"({"tiles":[1,1],"colour":3})", "is not of the form"},
      {tuned, R"({"tiles":[1,1],"warps":1073741824})", ""},
      {tuned, R"({"tiles":[4611686018427387904,4]})", ""},
      {untuned, R"({"tiles":[1,1]})", "the cost model now chooses"}};
  for (const auto& [from, to, reason] : cases) {
    edit(from, to);
    EXPECT_EQ(Build(kRowSums), untuned) << to;
    EXPECT_THAT(warnings_, ElementsAre(AllOf(HasSubstr(file_ + ":3 is stale"),
                                             HasSubstr(reason))));
  }

  edit("device: ", "device: Another ");
  EXPECT_EQ(Build(kRowSums), tuned);
  Time(2, {5, 10});
  EXPECT_EQ(Build(kRowSums), untuned);
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("it was timed on Another")));

  Build(absl::StrReplaceAll(kRowSums, {{"512", "256"}}));
  EXPECT_THAT(warnings_,
              ElementsAre(AllOf(HasSubstr("is stale or incomplete"),
                                HasSubstr("1 of its 1 entries match none"))));
}

TEST_F(TunerTest, TheKernelIsPreferredWithinFivePercentOfTheLibrary) {
  if (device_.vendor != Vendor::kNvidia) GTEST_SKIP() << "no CUDA back end";
  device_.f32_flops = device_.f16_matrix_flops = 1e9;  // So it is large.
  const auto prefers_library = [&] {
    Build(kProduct);
    return executable_.kernels.at(0).alternative.value().preferred;
  };
  EXPECT_TRUE(prefers_library());
  options_.dump_to = file_;
  Time(1, {106, 100});
  EXPECT_TRUE(prefers_library());
  Time(2, {150, 104, 100});
  EXPECT_FALSE(prefers_library());
  EXPECT_EQ(Stored().library_microseconds, 100);

  options_.load_from = std::exchange(options_.dump_to, "");
  EXPECT_FALSE(prefers_library());

  // Where the library is missing, nothing is settled.
  options_.load_from = "";
  setenv("TEGULA_SIM_REFUSE", "cublasLtMatmulAlgoGetHeuristic",
         /*overwrite=*/1);
  Time(1, {1});
  EXPECT_TRUE(prefers_library());
  EXPECT_THAT(warnings_, ElementsAre(HasSubstr("cuBLASLt cannot be tried")));
}

}  // namespace
}  // namespace xla
