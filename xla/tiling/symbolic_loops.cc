// A `scan` instruction as a recurrence along one axis of the kernel.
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
constexpr int64_t kLongestStateRow = 4096;

int64_t InputCount(const HloInstruction& loop) {
  return loop.operand_count() - loop.GetInt(Attribute::kNumCarries);
}

int64_t OutputCount(const HloInstruction& loop) {
  return loop.shape().tuple_size() - loop.GetInt(Attribute::kNumCarries);
}

const HloInstruction& CarryOf(const HloInstruction& loop, int64_t result) {
  return *loop.to_apply()->parameter(InputCount(loop) + result -
                                     OutputCount(loop));
}

const HloInstruction& NextOf(const HloInstruction& loop,
                             const HloInstruction& carry) {
  return *loop.to_apply()->root()->operand(
      OutputCount(loop) + carry.parameter_number() - InputCount(loop));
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
         hlo.operand(0)->opcode() == HloOpcode::kScan && Contains(hlo);
}

SymbolicGraphBuilder::Result SymbolicGraphBuilder::VisitIn(
    Step step, const HloInstruction& hlo, const SymbolicIndex& index) {
  std::swap(step, step_);
  Result node = Visit(hlo, {.index = index, .valid = {}});
  step_ = step;
  return node;
}

SymbolicGraphBuilder::Result SymbolicGraphBuilder::TranslateLoopResult(
    const HloInstruction& result, const IndexingMap& map) {
  const HloInstruction& loop = *result.operand(0);
  const HloInstruction& returned = *loop.to_apply()->root();
  if (step_.loop || loop.dimensions(0) != 0 ||
      returned.opcode() != HloOpcode::kTuple) {
    return Unimplemented("this scan is not yet supported in a kernel");
  }
  const int64_t trips = loop.operand(0)->shape().dimensions(0);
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
  // The list grows as the next values ask for more of the state.
  for (size_t i = first; i < carried_.size(); ++i) {
    Node& carried = *graph_.instructions[carried_[i].id];
    if (carried.next) continue;
    const SymbolicIndex element = carried_[i].index;
    const Result next = VisitIn(step, NextOf(loop, *carried.hlo), element);
    if (!next.ok()) {
      // A product of the state asks for that product along its own depth.
      HoldState(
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
  const Node* final = Add({.kind = Kind::kFinal,
                           .type = value->type,
                           .operands = {is_held ? value->operands[0] : value},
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
  const HloInstruction& operand = *loop.operand(parameter.parameter_number());
  SymbolicIndex index =
      WrapIntoBounds(map.index, parameter.shape().dimensions());
  if (parameter.parameter_number() < InputCount(loop)) {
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
  if (HoldState(parameter, mixes, *plan_.held_rows) ||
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
           .number = loop.GetBool(Attribute::kIsReverse),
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
