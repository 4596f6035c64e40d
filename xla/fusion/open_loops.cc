#include "xla/fusion/open_loops.h"

#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "xla/fusion/group.h"
#include "xla/fusion/loop_windows.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/hlo/module.h"

namespace xla {
namespace {

// Appends the loop's condition on `state` to it.
Arrays WithCondition(const HloInstruction& loop, Arrays state) {
  HloComputation* computation = state[0]->parent();
  state.push_back(InlineComputation(*loop.while_condition(), computation,
                                    {MakeTuple(computation, state)}));
  return state;
}

HloComputation* AddBody(const HloInstruction& loop, const Shape& shape) {
  HloComputation* body = loop.parent()->parent()->AddComputation("step");
  const Arrays state = SplitIntoLeaves(body->AddParameter(shape));
  HloInstruction* goes_on = state.back();
  HloInstruction* old_state =
      MakeTuple(body, absl::MakeSpan(state).first(state.size() - 1));
  Arrays next =
      WithCondition(loop, SplitIntoLeaves(InlineComputation(
                              *loop.while_body(), body, {old_state})));
  // A kernel carries only what the body reads, so this reads all that changes.
  for (int64_t i = 0; i < std::ssize(next); ++i) {
    if (state[i] != goes_on && IsUnchanged(loop, i)) continue;
    next[i] =
        MakeSelect(MakeBroadcast(goes_on, next[i]->shape().dimensions(), {}),
                   next[i], state[i]);
  }
  body->set_root(MakeTuple(body, next));
  return body;
}

}  // namespace

LoopAsFusion AddFusedCopyOf(const HloInstruction& loop) {
  HloModule& module = *loop.parent()->parent();
  HloComputation* fused = module.AddComputation("fused_while");
  const Group feeders = Group::Gather({loop.operand(0)}, {});
  absl::flat_hash_map<const HloInstruction*, HloInstruction*> clones;
  for (const HloInstruction* input : feeders.inputs) {
    clones[input] = fused->AddParameter(input->shape());
  }
  for (const HloInstruction* member : feeders.members) {
    const Arrays operands =
        Each(member->operands(), [&](auto* x) { return clones.at(x); });
    clones[member] = fused->AddClone(*member, operands);
  }
  HloInstruction* first = MakeTuple(
      fused, WithCondition(loop, SplitIntoLeaves(clones.at(loop.operand(0)))));

  HloComputation* condition = module.AddComputation("goes_on");
  condition->set_root(MakeGetTupleElement(
      condition->AddParameter(first->shape()), loop.shape().tuple_size()));
  HloInstruction* copy = fused->AddClone(loop, first->shape(), {first});
  copy->SetComputation(Attribute::kCondition, condition);
  copy->SetComputation(Attribute::kBody, AddBody(loop, first->shape()));

  LoopAsFusion made = {fused, feeders.inputs, {}};
  Arrays results;
  for (int64_t i = 0; i < loop.shape().tuple_size(); ++i) {
    if (IsUsed(loop, i) && !IsUnchanged(loop, i)) made.elements.push_back(i);
  }
  // The first result gives the kernel its axes.
  absl::c_stable_sort(made.elements, [&](int64_t a, int64_t b) {
    return loop.shape().tuple_shapes(a).element_count() >
           loop.shape().tuple_shapes(b).element_count();
  });
  for (const int64_t element : made.elements) {
    results.push_back(MakeGetTupleElement(copy, element));
  }
  fused->set_root(MakeTuple(fused, results));
  return made;
}

}  // namespace xla
