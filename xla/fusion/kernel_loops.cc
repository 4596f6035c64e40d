#include "xla/fusion/kernel_loops.h"

#include <limits>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "xla/base/status.h"
#include "xla/fusion/loop_to_scan.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/fusion/priority_fusion.h"
#include "xla/passes/trip_count.h"

namespace xla {
namespace {

// What it takes to launch the body's kernels on every trip.
double SecondsOfLaunches(const HloInstruction& loop, GroupPlanner& planner) {
  HloComputation& body = *loop.while_body();
  const auto groups = ChooseGroups(body, SoftmaxChains(body, planner), planner);
  if (!groups.ok()) return std::numeric_limits<double>::infinity();
  double seconds = 0;
  for (const Group& group : *groups)
    seconds += planner.Plan(group)->cost.seconds;
  return seconds * static_cast<double>(DeriveTripCount(loop).value_or(1));
}

// The error says why the loop stays.
absl::Status ReplaceIfFaster(HloInstruction& loop, const LoopAsScan& made,
                             GroupPlanner& planner) {
  HloComputation& function = *made.scan->to_apply();
  for (HloInstruction* hlo : function.PostOrder()) {
    if (hlo->opcode() == HloOpcode::kReduce ||
        hlo->opcode() == HloOpcode::kReduceWindow) {
      ApplyInitialValuesOnce(hlo);
    }
  }
  CancelTuples(function);

  // It must also work alone, since no fusion is certain.
  const Group alone = Group::OfResults(made.scan);
  XLA_RETURN_IF_ERROR(planner.Plan(alone).status());
  absl::flat_hash_set<const HloInstruction*> members(made.feeders.begin(),
                                                     made.feeders.end());
  members.insert(made.scan);
  const auto& plan = planner.Plan(Group::Gather(alone.roots, members));
  XLA_RETURN_IF_ERROR(plan.status());
  if (plan->cost.seconds >= SecondsOfLaunches(loop, planner)) {
    return Unimplemented("one kernel would be no faster");
  }
  Arrays results = made.results;
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    if (!results[i]) results[i] = loop.operand(0)->operand(i);
  }
  loop.ReplaceAllUsesWith(MakeTuple(loop.parent(), results));
  return absl::OkStatus();
}

}  // namespace

void MoveLoopsIntoKernels(HloComputation& computation, GroupPlanner& planner,
                          const CompileOptions& options) {
  for (HloInstruction* loop : computation.PostOrder()) {
    if (loop->opcode() != HloOpcode::kWhile || loop->is_removed()) continue;
    if (const std::optional<LoopAsScan> made = AddScanFor(*loop)) {
      const absl::Status status = ReplaceIfFaster(*loop, *made, planner);
      if (!status.ok()) {
        options.Note(RemarkKind::kNotFused, *loop,
                     absl::StrCat("The loop launches kernels on every trip: ",
                                  status.message(), "."));
      }
    }
    CancelTuples(computation);
  }
}

}  // namespace xla
