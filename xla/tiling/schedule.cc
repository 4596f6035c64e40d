#include "xla/tiling/schedule.h"

#include <bit>
#include <string>
#include <string_view>
#include <utility>

#include "absl/algorithm/container.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "xla/base/status.h"

namespace xla {
namespace {

// All but the tiles. Stored schedules lack the fields that came after them, so
// a field's default must mean what was done before it existed.
constexpr std::pair<std::string_view, int Schedule::*> kFields[] = {
    {"warps", &Schedule::warps},       {"vector", &Schedule::vector},
    {"stages", &Schedule::stages},     {"warp_groups", &Schedule::warp_groups},
    {"producer", &Schedule::producer}, {"band", &Schedule::band}};

bool ReadField(std::string_view& text, Schedule& schedule) {
  const auto read_until = [&](std::string_view ends) {
    const std::string_view value = text.substr(0, text.find_first_of(ends));
    text.remove_prefix(value.size());
    return value;
  };
  if (absl::ConsumePrefix(&text, R"("tiles":[)")) {
    for (const std::string_view tile :
         absl::StrSplit(read_until("]"), ',', absl::SkipEmpty())) {
      if (!absl::SimpleAtoi(tile, &schedule.tiles.emplace_back())) return false;
    }
    return absl::ConsumePrefix(&text, "]");
  }
  for (const auto& [name, field] : kFields) {
    if (absl::ConsumePrefix(&text, absl::StrCat("\"", name, "\":"))) {
      return absl::SimpleAtoi(read_until(",}"), &(schedule.*field));
    }
  }
  return false;
}

bool IsPowerOfTwo(int64_t value) {
  return value > 0 && std::has_single_bit(static_cast<uint64_t>(value));
}

}  // namespace

std::string Schedule::ToString() const {
  std::string json =
      absl::StrCat(R"({"tiles":[)", absl::StrJoin(tiles, ","), "]");
  for (const auto& [name, field] : kFields) {
    if (this->*field == 0) continue;
    absl::StrAppend(&json, ",\"", name, "\":", this->*field);
  }
  return json + "}";
}

absl::StatusOr<Schedule> Schedule::Parse(std::string_view json) {
  const std::string compact = absl::StrReplaceAll(json, {{" ", ""}});
  std::string_view text = compact;
  Schedule schedule;
  bool ok = absl::ConsumePrefix(&text, "{") && ReadField(text, schedule);
  while (ok && absl::ConsumePrefix(&text, ",")) ok = ReadField(text, schedule);
  if (!ok || text != "}") {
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
  if ((schedule.warp_groups | schedule.producer) >> 1 != 0 ||
      schedule.band < 0) {
    return InvalidArgument("in the schedule ", json,
                           ", warp_groups and producer must be 0 or 1, and "
                           "band must not be negative");
  }
  return schedule;
}

}  // namespace xla
