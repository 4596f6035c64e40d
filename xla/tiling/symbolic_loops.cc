// A `scan` or a `while` as a recurrence along one axis of the kernel.
//
// Its function is visited like the rest of the fusion. A read of a carry at
// some index becomes a kCarried, and asks in turn for the function's result at
// that index. If the elements of the state are independent, that ends at once.
// A carry that is read at a second index is instead held as a row, and the
// graph is built again.
#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/tiling/symbolic_builder.h"

namespace xla {
namespace {

constexpr size_t kMostCarried = 96;
// An index that each step permutes again would grow exponentially.
constexpr int kMostDivisions = 32;
constexpr int64_t kLongestStateRow = 4096;

// The size of the axis of a `while`. Only the cost model believes it.
constexpr int64_t kAssumedTrips = 16;

bool IsWhile(const HloInstruction& loop) {
  return loop.opcode() == HloOpcode::kWhile;
}

const HloComputation& FunctionOf(const HloInstruction& loop) {
  return IsWhile(loop) ? *loop.while_body() : *loop.to_apply();
}

int64_t InputCount(const HloInstruction& loop) {
  return IsWhile(loop)
             ? 0
             : loop.operand_count() - loop.GetInt(Attribute::kNumCarries);
}

int64_t OutputCount(const HloInstruction& loop) {
  return IsWhile(loop)
             ? 0
             : loop.shape().tuple_size() - loop.GetInt(Attribute::kNumCarries);
}

// Of an input or a carry, as the function reads it.
int64_t NumberOf(const HloInstruction& argument) {
  return argument.opcode() == HloOpcode::kParameter
             ? argument.parameter_number()
             : argument.tuple_index();
}

const HloInstruction& CarryOf(const HloInstruction& loop, int64_t result) {
  const HloComputation& function = FunctionOf(loop);
  if (!IsWhile(loop)) {
    return *function.parameter(InputCount(loop) + result - OutputCount(loop));
  }
  const auto reads = function.parameter(0)->users();
  return **absl::c_find_if(reads, [&](const HloInstruction* user) {
    return NumberOf(*user) == result;
  });
}

const HloInstruction& NextOf(const HloInstruction& loop,
                             const HloInstruction& carry) {
  return *FunctionOf(loop).root()->operand(OutputCount(loop) + NumberOf(carry) -
                                           InputCount(loop));
}

// Whether it is a `scan` along its first dimension, or a `while` whose body
// reads each element of its state once, the last of which is its condition.
bool HasKernelForm(const HloInstruction& loop) {
  const HloComputation& function = FunctionOf(loop);
  if (function.root()->opcode() != HloOpcode::kTuple) return false;
  if (!IsWhile(loop)) return loop.dimensions(0) == 0;
  std::vector<int> reads(loop.shape().tuple_size());
  for (const HloInstruction* user : function.parameter(0)->users()) {
    if (user->opcode() != HloOpcode::kGetTupleElement) return false;
    ++reads[user->tuple_index()];
  }
  const HloInstruction& condition = *loop.while_condition()->root();
  return absl::c_count(reads, 1) == std::ssize(reads) &&
         loop.operand(0)->opcode() == HloOpcode::kTuple &&
         condition.opcode() == HloOpcode::kGetTupleElement &&
         condition.operand(0)->opcode() == HloOpcode::kParameter &&
         condition.tuple_index() == std::ssize(reads) - 1;
}

// Cuts the axis of which `time` is the high part, and says whether there is
// one.
bool CutOutSteps(const SymbolicExpr& time, AxisPlan& plan) {
  if (time.terms().size() != 1 || AxisSet::In(time).size() != 1 ||
      plan.sizes.size() == kMaxAxes) {
    return false;
  }
  const int axis = *AxisSet::In(time).begin();
  const int64_t size = plan.sizes[axis];
  const int64_t cut = time.terms()[0].atom.divisor;
  if (cut < 2 || cut >= size || size % cut != 0 ||
      time != FloorDiv(SymbolicExpr::Variable(axis, {0, size - 1}), cut)) {
    return false;
  }
  const SymbolicExpr both =
      SymbolicExpr::Variable(axis, {0, size / cut - 1}) * cut +
      SymbolicExpr::Variable(static_cast<int>(plan.sizes.size()), {0, cut - 1});
  plan.sizes[axis] /= cut;
  plan.sizes.push_back(cut);
  auto update = [&](SymbolicIndex& index) {
    for (SymbolicExpr& expr : index) {
      expr = expr.Substitute([&](const SymbolicExpr::Atom& old) {
        return old.variable == axis ? both : SymbolicExpr({old, 1});
      });
    }
  };
  for (auto& [owner, index] : plan.loops) update(index);
  update(plan.row_axes);
  return true;
}

// Holds rows that span the dimensions in which the carry's elements mix, and
// says whether that is new.
bool HoldState(const HloInstruction& carry,
               absl::FunctionRef<bool(size_t)> mixes, HeldRows& held) {
  const auto sizes = carry.shape().dimensions();
  size_t first = sizes.size(), end = 0;
  for (size_t i = 0; i < sizes.size(); ++i) {
    if (!mixes(i)) continue;
    first = std::min(first, i);
    end = i + 1;
  }
  if (end == 0) return false;
  const HeldRow row = {.length = Product(sizes.subspan(first, end - first)),
                       .stride = Product(sizes.subspan(end))};
  return row.length <= kLongestStateRow && held.emplace(&carry, row).second;
}

}  // namespace

bool SymbolicGraphBuilder::IsLoopResult(const HloInstruction& hlo) const {
  return hlo.opcode() == HloOpcode::kGetTupleElement &&
         (hlo.operand(0)->opcode() == HloOpcode::kScan ||
          IsWhile(*hlo.operand(0))) &&
         Contains(hlo);
}

SymbolicGraphBuilder::Result SymbolicGraphBuilder::VisitIn(
    Step step, const HloInstruction& hlo, const SymbolicIndex& index) {
  std::swap(step, step_);
  Result node = Visit(hlo, {.index = index, .valid = {}});
  step_ = step;
  return node;
}

std::optional<HeldRow> SymbolicGraphBuilder::ChunkOf(
    const HloInstruction& hlo) const {
  auto is_one_step = [&](const HloInstruction* user) {
    return user->opcode() == HloOpcode::kSlice &&
           user->shape().dimensions(0) == 1 &&
           user->shape().dimensions().subspan(1) ==
               hlo.shape().dimensions().subspan(1);
  };
  if (!step_.loop || hlo.opcode() != HloOpcode::kParameter ||
      NumberOf(hlo) >= InputCount(*step_.loop) || hlo.user_count() < 2 ||
      !absl::c_all_of(hlo.users(), is_one_step) ||
      hlo.shape().dimensions(0) != hlo.user_count()) {
    return std::nullopt;
  }
  return HeldRow{.length = hlo.user_count(),
                 .stride = hlo.shape().element_count() / hlo.user_count()};
}

SymbolicGraphBuilder::Result SymbolicGraphBuilder::TranslateLoopResult(
    const HloInstruction& result, const IndexingMap& map) {
  const HloInstruction& loop = *result.operand(0);
  if (step_.loop || !HasKernelForm(loop)) {
    return Unimplemented("this ", loop.opcode(),
                         " is not yet supported in a kernel");
  }
  const HloInstruction& returned = *FunctionOf(loop).root();
  const int64_t trips =
      IsWhile(loop) ? kAssumedTrips : loop.operand(0)->shape().dimensions(0);
  const bool is_stacked = result.tuple_index() < OutputCount(loop);
  SymbolicIndex index = WrapIntoBounds(map.index, result.shape().dimensions());
  SymbolicExpr time;
  if (is_stacked) {
    time = index[0];
    index.erase(index.begin());
  } else if (const auto known = step_axes_.find(&loop);
             known != step_axes_.end()) {
    time = SymbolicExpr::Variable(known->second, {0, trips - 1});
  } else {
    XLA_ASSIGN_OR_RETURN(const SymbolicIndex own, LoopOf(&loop, {trips}));
    time = own[0];
  }
  const AxisSet along = AxisSet::In(time);
  if (along.size() != 1 || !IsEnumeration(time, trips) ||
      along.overlaps(AxesBehind(index))) {
    plan_.is_stale |= CutOutSteps(time, plan_);
    return Unimplemented("no axis runs along the steps of ", loop.name());
  }
  const Step step = {.loop = &loop, .axis = *along.begin()};
  step_axes_[&loop] = step.axis;
  graph_.ordered |= along;
  plan_.live_together.push_back(along | AxesBehind(index));

  const size_t first = carried_.size();
  XLA_ASSIGN_OR_RETURN(
      const Node* value,
      VisitIn(step,
              is_stacked ? *returned.operand(result.tuple_index())
                         : CarryOf(loop, result.tuple_index()),
              index));
  const Node* goes_on = nullptr;
  if (IsWhile(loop)) {
    XLA_ASSIGN_OR_RETURN(
        goes_on,
        VisitIn(step, CarryOf(loop, loop.shape().tuple_size() - 1), {}));
    if (goes_on->kind != Kind::kCarried) {
      return Unimplemented("the condition of ", loop.name(), " never changes");
    }
  }
  // The list grows as the next values ask for more of the state.
  for (size_t i = first; i < carried_.size(); ++i) {
    Node& carried = *graph_.instructions[carried_[i].id];
    if (carried.next) continue;
    const SymbolicIndex element = carried_[i].index;
    const Result next = VisitIn(step, NextOf(loop, *carried.hlo), element);
    if (!next.ok()) {
      // A product of the state asks for that product along its own depth.
      plan_.is_stale |= HoldState(
          *carried.hlo,
          [&](size_t d) {
            return !root_axes_.contains(AxesBehind(element[d]));
          },
          *plan_.held_rows);
      return next;
    }
    carried.next = *next;
  }
  if (is_stacked || !value->axes.contains(along)) return value;
  const bool is_held = value->kind == Kind::kReindex;
  Node::List state = {is_held ? value->operands[0] : value};
  if (goes_on) state.push_back(goes_on);
  const Node* final = Add({.kind = Kind::kFinal,
                           .type = value->type,
                           .operands = state,
                           .reduced = along});
  if (!is_held) return final;
  return Add({.kind = Kind::kReindex,
              .hlo = value->hlo,
              .type = value->type,
              .operands = {final},
              .address = value->address,
              .along = value->along});
}

SymbolicGraphBuilder::Result SymbolicGraphBuilder::TranslateLoopParameter(
    const HloInstruction& parameter, const IndexingMap& map) {
  const HloInstruction& loop = *step_.loop;
  const HloInstruction& operand =
      *(IsWhile(loop) ? loop.operand(0) : &loop)->operand(NumberOf(parameter));
  SymbolicIndex index =
      WrapIntoBounds(map.index, parameter.shape().dimensions());
  if (NumberOf(parameter) < InputCount(loop)) {
    index.insert(
        index.begin(),
        SymbolicExpr::Variable(step_.axis, {0, plan_.sizes[step_.axis] - 1}));
    return VisitIn({}, operand, index);
  }
  if (&NextOf(loop, parameter) == &parameter) {
    return VisitIn({}, operand, index);
  }
  const AxisSet along = AxisSet::Of(step_.axis);
  const auto other = absl::c_find_if(carried_, [&](const Carried& known) {
    return graph_.instructions[known.id]->hlo == &parameter &&
           known.index != index;
  });
  auto mixes = [&](size_t d) {
    return AxesBehind(index[d]).overlaps(along) ||
           (other != carried_.end() && other->index[d] != index[d]);
  };
  plan_.is_stale |= HoldState(parameter, mixes, *plan_.held_rows);
  int divisions = 0;
  for (const SymbolicExpr& expr : index) divisions += CountDivisions(expr);
  if (plan_.is_stale || divisions > kMostDivisions ||
      AxesBehind(index).overlaps(along) || carried_.size() >= kMostCarried) {
    return Unimplemented("the steps of ", loop.name(), " mix its state");
  }
  XLA_ASSIGN_OR_RETURN(const Node* initial, VisitIn({}, operand, index));
  const Node* carried =
      Add({.kind = Kind::kCarried,
           .hlo = &parameter,
           .type = initial->type,
           .operands = {initial},
           .address = Linearize(index, parameter.shape().dimensions()),
           .number = !IsWhile(loop) && loop.GetBool(Attribute::kIsReverse),
           .along = along,
           .axes = along});
  carried_.push_back({.id = carried->id, .index = std::move(index)});
  graph_.stepped |= along;
  return carried;
}

absl::StatusOr<SymbolicIndex> SymbolicGraphBuilder::IndexOfLoopResult(
    const HloInstruction& result) {
  const AxisPlan::Owner key = {.hlo = &result, .of_result = true};
  for (const auto& [owner, index] : plan_.loops) {
    if (owner == key) return index;
  }
  const HloInstruction& loop = *result.operand(0);
  const Shape& shape = result.shape();
  const bool is_stacked = result.tuple_index() < OutputCount(loop);
  auto choose = [&](const SymbolicIndex& index) {
    return plan_.loops.emplace_back(key, index).second;
  };
  // A final state is written from where it is carried.
  AxisSet unused = root_axes_;
  for (const auto& [id, index] : carried_) {
    const Node& carried = *graph_.instructions[id];
    unused |= carried.axes;
    if (!is_stacked && carried.hlo == &CarryOf(loop, result.tuple_index()) &&
        IsEnumeration(carried.address, shape.element_count())) {
      return choose(index);
    }
  }
  // Any axes of the right sizes will do. The wrong ones cost more state.
  SymbolicIndex index;
  if (const auto known = step_axes_.find(&loop); known != step_axes_.end()) {
    unused = unused - AxisSet::Of(known->second);
    if (is_stacked) {
      index.push_back(
          SymbolicExpr::Variable(known->second, {0, shape.dimensions(0) - 1}));
    }
  }
  for (int64_t size : shape.dimensions().subspan(index.size())) {
    const AxisList axes = unused.ToList();
    const auto* match = absl::c_find_if(
        axes, [&](int axis) { return plan_.sizes[axis] == size; });
    if (match == axes.end()) {
      XLA_ASSIGN_OR_RETURN(index.emplace_back(), NewAxis(size));
    } else {
      index.push_back(SymbolicExpr::Variable(*match, {0, size - 1}));
      unused = unused - AxisSet::Of(*match);
    }
  }
  return choose(index);
}

}  // namespace xla
