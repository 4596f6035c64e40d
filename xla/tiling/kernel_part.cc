#include "xla/tiling/kernel_part.h"

#include <string>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "xla/base/status.h"

namespace xla {
namespace {

constexpr std::string_view kListStart = R"({"parts":[)";

// The objects of a JSON list.
std::vector<std::string_view> SplitList(std::string_view list) {
  std::vector<std::string_view> objects;
  size_t start = 0;
  int depth = 0;
  for (size_t i = 0; i < list.size(); ++i) {
    if (list[i] == '{' && depth++ == 0) start = i;
    if (list[i] == '}' && --depth == 0) {
      objects.push_back(list.substr(start, i + 1 - start));
    }
  }
  return objects;
}

}  // namespace

absl::StatusOr<std::vector<KernelPart>> PartsOf(const HloInstruction& fusion) {
  const HloInstruction* root = fusion.fused_computation()->root();
  std::vector<const HloInstruction*> roots = {root};
  std::vector<std::string_view> schedules = {fusion.backend_config()};
  if (schedules[0].starts_with(kListStart)) {
    schedules = SplitList(schedules[0].substr(kListStart.size()));
    roots.assign(root->operands().begin(), root->operands().end());
    if (root->opcode() != HloOpcode::kTuple ||
        roots.size() != schedules.size()) {
      return ErrorAt(fusion, InvalidArgument("a list of schedules needs a root "
                                             "tuple with an element for each"));
    }
  }
  std::vector<ShapeIndex> outputs;
  fusion.shape().ForEachLeaf(
      [&](const Shape&, const ShapeIndex& index) { outputs.push_back(index); });
  std::vector<KernelPart> parts;
  int first = 0;
  for (size_t i = 0; i < roots.size(); ++i) {
    const absl::StatusOr<Schedule> schedule = Schedule::Parse(schedules[i]);
    XLA_RETURN_IF_ERROR(ErrorAt(fusion, schedule.status()));
    parts.push_back({FusionView::Of(*roots[i]), *schedule, first, {}});
    const int count = static_cast<int>(roots[i]->shape().leaf_count());
    for (const OutputAlias& alias : fusion.output_operand_aliasing()) {
      const auto output = static_cast<int>(
          absl::c_find(outputs, alias.output_index) - outputs.begin() - first);
      if (output < 0 || output >= count) continue;
      parts.back().shared.push_back(
          {output, static_cast<int>(alias.operand_number)});
    }
    first += count;
  }
  return parts;
}

std::string JoinSchedules(absl::Span<const Schedule> schedules) {
  const auto append = [](std::string* out, const Schedule& schedule) {
    out->append(schedule.ToString());
  };
  return absl::StrCat(kListStart, absl::StrJoin(schedules, ",", append), "]}");
}

}  // namespace xla
