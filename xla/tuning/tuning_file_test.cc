#include "xla/tuning/tuning_file.h"

#include <cstddef>
#include <string>
#include <string_view>
#include <thread>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/base/file.h"
#include "xla/hlo/text/parser.h"
#include "xla/tiling/schedule.h"
#include "xla/tuning/tuner.h"

namespace xla {
namespace {

using ::testing::HasSubstr;

constexpr char kGolden[] = "xla/tuning/testdata/version_1.tuning";

TuningKey Key(int number) {
  return {absl::StrFormat("%032x", number), "sm_80"};
}

TEST(TuningFileTest, ReadsVersion1) {
  const TuningEntries entries = ReadTuningFile(kGolden).value();
  ASSERT_EQ(entries.size(), 2);
  const TuningEntry& entry =
      entries.at({"0123456789abcdef0123456789abcdef", "sm_90a"});
  EXPECT_EQ(entry.place, absl::StrCat(kGolden, ":4"));
  EXPECT_EQ(entry.axes, "4096 4096 4096");
  EXPECT_EQ(
      Schedule::Parse(entry.schedule).value(),
      (Schedule{
          .tiles = {128, 256, 64}, .warps = 8, .vector = 8, .stages = 4}));
  EXPECT_EQ(Schedule::Parse(entry.untuned_schedule).value().stages, 3);
  EXPECT_EQ(entry.device, "An invented GPU");
  EXPECT_EQ(entry.microseconds, 210.5);
  EXPECT_EQ(entry.untuned_microseconds, 240);
  EXPECT_EQ(entry.library_microseconds, 190.25);
  EXPECT_EQ(entry.prefer, kPreferLibrary);
}

// If this fails because the digest changed, every user's file has gone stale.
TEST(TuningFileTest, Version1StillFindsItsFusion) {
  const auto module = ParseHloModule(R"(
    add {
      x = f32[] parameter(0)
      y = f32[] parameter(1)
      sum = f32[] add(x, y)
    }
    body {
      p = f32[32,64] parameter(0)
      zero = f32[] constant(0)
      sums = f32[32] reduce(p, zero), dimensions={1}, to_apply=add
    }
    ENTRY e {
      p = f32[32,64] parameter(0)
      f = f32[32] fusion(p), kind=kCustom, calls=body
    })")
                          .value();
  ASSERT_EQ(
      Tune(*module, *FindDevice("gfx942").value(), {.load_from = kGolden}),
      absl::OkStatus());
  EXPECT_EQ(module->entry()->root()->backend_config(),
            (Schedule{.tiles = {2, 64}, .warps = 2}.ToString()));
}

TEST(TuningFileTest, PrintsWhatItReadsEvenAfterAWindowsEditor) {
  const std::string text = ReadFile(kGolden).value();
  const std::string edited =
      "\xEF\xBB\xBF" + absl::StrReplaceAll(text, {{"\n", " \r\n"}});
  EXPECT_THAT(PrintTuningFile(ParseTuningFile(edited, "f").value()),
              testing::EndsWith(text.substr(text.find("\nfusion:"))));
}

TEST(TuningFileTest, NoticesEveryTruncation) {
  const std::string text = ReadFile(kGolden).value();
  for (size_t size = 0; size + 1 < text.size(); ++size) {
    EXPECT_FALSE(ParseTuningFile(text.substr(0, size), "f").ok()) << size;
  }
}

TEST(TuningFileTest, SaysWhereItIsDamaged) {
  const std::string text = ReadFile(kGolden).value();
  const std::string entry = text.substr(
      text.find("fusion:"), text.find("device:") - text.find("fusion:"));
  const std::string cases[][3] = {
      {"tegula tuning", "results {", "f:1: this is not a tuning file"},
      {"version 1", "version 99", "f:1: the tuning file has version 99"},
      {"fusion: 0123", "fusion: 123", "f:4: the tuning file is damaged: '123"},
      {"fusion: 0123", "#", "f:5: the tuning file is damaged: an entry must"},
      {"target: sm_90a", "",
       "f:4: the tuning file is damaged: the entry has no 'target'"},
      {"axes:", "axis:",
       "f:7: the tuning file is damaged: there is no field 'axis'"},
      {"axes:", "note:",
       "f:7: the tuning file is damaged: the entry has 'note' twice"},
      {"axes:", "\xff", R"('\xff 4096 4096 4096' is not of the form)"},
      {"\"stages\":4}", "", "is no value for 'schedule'"},
      {"210.5", "nan", "'nan' is no value for 'microseconds'"},
      {"prefer: library", "prefer: both", "'both' is no value for 'prefer'"},
      {"\nend", entry + "end", "the entry repeats the one at f:4"},
      {"\nend", "end\nmore", "'more' follows the 'end'"}};
  for (const auto& [from, to, message] : cases) {
    EXPECT_THAT(ParseTuningFile(absl::StrReplaceAll(text, {{from, to}}), "f")
                    .status()
                    .message(),
                HasSubstr(message));
  }
}

TEST(TuningFileTest, ATimingIsReplacedOnlyByATiming) {
  const std::string path = testing::TempDir() + "/timed.tuning";
  const auto add = [&](const std::string& schedule, double time) {
    EXPECT_EQ(
        AddToTuningFile(
            path, {{Key(1), {.schedule = schedule, .microseconds = time}}}),
        absl::OkStatus());
    return ReadTuningFile(path).value().at(Key(1)).schedule;
  };
  EXPECT_EQ(add("{1}", 0), "{1}");
  EXPECT_EQ(add("{2}", 5), "{2}");
  EXPECT_EQ(add("{3}", 0), "{2}");
  EXPECT_EQ(add("{4}", 6), "{4}");
}

TEST(TuningFileTest, LeavesAnotherKindOfFileAlone) {
  const std::string path = testing::TempDir() + "/model.hlo";
  ASSERT_EQ(WriteFile(path, "HloModule m\n"), absl::OkStatus());
  EXPECT_THAT(AddToTuningFile(path, {}).message(),
              HasSubstr("not a tuning file"));
  EXPECT_EQ(ReadFile(path).value(), "HloModule m\n");
}

TEST(TuningFileTest, ConcurrentWritersLoseNothing) {
  constexpr int kWriters = 8, kEntriesEach = 20;
  const std::string path = testing::TempDir() + "/shared.tuning";
  std::vector<std::thread> writers;
  writers.reserve(kWriters);
  for (int writer = 0; writer < kWriters; ++writer) {
    writers.emplace_back([&, writer] {
      for (int i = 0; i < kEntriesEach; ++i) {
        const TuningKey key = Key(writer * kEntriesEach + i);
        EXPECT_EQ(AddToTuningFile(path, {{key, {.schedule = "{}"}}}),
                  absl::OkStatus());
        EXPECT_TRUE(ReadTuningFile(path).value().contains(key));
      }
    });
  }
  for (std::thread& writer : writers) writer.join();
  EXPECT_EQ(ReadTuningFile(path).value().size(), kWriters * kEntriesEach);
}

}  // namespace
}  // namespace xla
