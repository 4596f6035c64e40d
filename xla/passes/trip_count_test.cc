#include "xla/passes/trip_count.h"

#include <cstdint>
#include <optional>
#include <string_view>

#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "xla/hlo/text/parser.h"

namespace xla {
namespace {

std::optional<int64_t> Derive(std::string_view type, std::string_view direction,
                              bool limit_first, int64_t start, int64_t step,
                              int64_t limit) {
  const auto module = ParseHloModule(absl::Substitute(
      R"(
    condition {
      i = $0[] parameter(0)
      n = $0[] constant($1)
      ROOT go = pred[] compare($2), direction=$3
    }
    body {
      i = $0[] parameter(0)
      step = $0[] constant($4)
      ROOT next = $0[] add(i, step)
    }
    ENTRY e {
      start = $0[] constant($5)
      ROOT loop = $0[] while(start), condition=condition, body=body
    })",
      type, limit, limit_first ? "n, i" : "i, n", direction, step, start));
  return DeriveTripCount(*module.value()->entry()->root());
}

bool Holds(std::string_view direction, int a, int b) {
  return (a < b && (direction[0] == 'L' || direction == "NE")) ||
         (a > b && (direction[0] == 'G' || direction == "NE")) ||
         (a == b && direction != "NE" && direction[1] != 'T');
}

// Nothing if the counter leaves the range of s8, or never moves.
std::optional<int64_t> Count(std::string_view direction, bool limit_first,
                             int start, int step, int limit) {
  int64_t trips = 0;
  for (int i = start; i >= -128 && i <= 127 && trips < 300; i += step) {
    if (!Holds(direction, limit_first ? limit : i, limit_first ? i : limit)) {
      return trips;
    }
    ++trips;
  }
  return std::nullopt;
}

TEST(TripCount, AgreesWithCounting) {
  for (const std::string_view direction :
       {"LT", "LE", "GT", "GE", "EQ", "NE"}) {
    for (const bool limit_first : {false, true}) {
      for (const int start : {-128, -3, 0, 6, 127}) {
        for (const int step : {-3, -1, 0, 1, 3, 100}) {
          for (const int limit : {-128, -4, 0, 6, 126, 127}) {
            EXPECT_EQ(Derive("s8", direction, limit_first, start, step, limit),
                      Count(direction, limit_first, start, step, limit))
                << direction << " " << limit_first << " " << start << " "
                << step << " " << limit;
          }
        }
      }
    }
  }
}

TEST(TripCount, HandlesTheEndsOfWideTypes) {
  EXPECT_EQ(Derive("s64", "LT", false, 0, 1, INT64_MAX), INT64_MAX);
  EXPECT_EQ(Derive("s64", "LE", false, 0, 1, INT64_MAX), std::nullopt);
  EXPECT_EQ(Derive("s64", "LT", false, INT64_MIN, 1, INT64_MAX), std::nullopt);
  EXPECT_EQ(Derive("u32", "LT", false, 0, 1 << 30, 3'000'000'000), 3);
}

}  // namespace
}  // namespace xla
