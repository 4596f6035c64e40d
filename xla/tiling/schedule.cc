#include "xla/tiling/schedule.h"

#include <bit>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_format.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "xla/base/status.h"

namespace xla {
namespace {

// Reads `prefix`, and then everything before `end`.
bool ConsumeField(std::string_view& text, std::string_view prefix, char end,
                  std::string_view& value) {
  if (!absl::ConsumePrefix(&text, prefix)) return false;
  value = text.substr(0, text.find(end));
  text.remove_prefix(value.size());
  return true;
}

bool IsPowerOfTwo(int64_t value) {
  return value > 0 && std::has_single_bit(static_cast<uint64_t>(value));
}

}  // namespace

std::string Schedule::ToString() const {
  return absl::StrFormat(R"({"tiles":[%s],"warps":%d,"vector":%d,"stages":%d})",
                         absl::StrJoin(tiles, ","), warps, vector, stages);
}

absl::StatusOr<Schedule> Schedule::Parse(std::string_view json) {
  const std::string compact = absl::StrReplaceAll(json, {{" ", ""}});
  std::string_view text = compact;
  std::string_view tiles, warps, vector, stages;
  Schedule schedule;
  bool ok = ConsumeField(text, R"({"tiles":[)", ']', tiles) &&
            ConsumeField(text, R"(],"warps":)", ',', warps) &&
            ConsumeField(text, R"(,"vector":)", ',', vector) &&
            ConsumeField(text, R"(,"stages":)", '}', stages) && text == "}" &&
            absl::SimpleAtoi(warps, &schedule.warps) &&
            absl::SimpleAtoi(vector, &schedule.vector) &&
            absl::SimpleAtoi(stages, &schedule.stages);
  for (std::string_view tile : absl::StrSplit(tiles, ',', absl::SkipEmpty())) {
    ok = ok && absl::SimpleAtoi(tile, &schedule.tiles.emplace_back());
  }
  if (!ok) {
    return InvalidArgument("the schedule ", json, " is not of the form ",
                           Schedule{.tiles = {1, 1}}.ToString());
  }
  if (!absl::c_all_of(schedule.tiles, IsPowerOfTwo) ||
      !IsPowerOfTwo(schedule.warps) || !IsPowerOfTwo(schedule.vector) ||
      schedule.stages < 2) {
    return InvalidArgument("in the schedule ", json,
                           ", tiles, warps and vector must be powers of two, "
                           "and stages at least 2");
  }
  return schedule;
}

}  // namespace xla
