#include "xla/fusion/loop_windows.h"

#include <algorithm>
#include <cstdlib>

#include "absl/algorithm/container.h"
#include "absl/numeric/int128.h"
#include "xla/fusion/group.h"
#include "xla/fusion/window_scatter.h"
#include "xla/hlo/computation.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

// The product of two values under this fits in 64 bits.
constexpr int64_t kLimit = int64_t{1} << 31;

// The walks over a body recurse, and a longer one would make no kernel.
constexpr int64_t kLongestBody = 1024;

bool IsFullArray(const Shape& shape) {
  return shape.is_array() && shape.element_count() > 0;
}

std::optional<int64_t> SmallConstant(const HloInstruction& hlo) {
  if (!IsKnownConstant(hlo) || !hlo.shape().is_scalar() ||
      !IsInteger(hlo.shape().element_type())) {
    return std::nullopt;
  }
  const int64_t value = hlo.literal().GetAsInt64(0);
  const int64_t least =
      IsSignedInteger(hlo.shape().element_type()) ? -kLimit : 0;
  if (value < least || value > kLimit) return std::nullopt;
  return value;
}

}  // namespace

int64_t StateElementOf(const HloInstruction& hlo) {
  return hlo.opcode() == HloOpcode::kGetTupleElement &&
                 hlo.operand(0)->opcode() == HloOpcode::kParameter
             ? hlo.tuple_index()
             : -1;
}

bool IsStraightLine(const HloInstruction& loop) {
  const HloComputation& body = *loop.while_body();
  if (loop.HasSideEffect() || loop.HasControlDependencies() ||
      loop.operand(0)->opcode() != HloOpcode::kTuple ||
      body.root()->opcode() != HloOpcode::kTuple ||
      loop.shape().tuple_size() == 0 ||
      body.instruction_count() > kLongestBody ||
      !absl::c_all_of(loop.shape().tuple_shapes(), IsFullArray)) {
    return false;
  }
  return absl::c_all_of(body.instructions(), [&](const HloInstruction* hlo) {
    return hlo == body.root() || hlo == body.parameter(0) ||
           StateElementOf(*hlo) >= 0 || NeedsKernel(*hlo) || IsView(*hlo) ||
           IsKernelResult(*hlo) || hlo->opcode() == HloOpcode::kConstant;
  });
}

bool IsUsed(const HloInstruction& loop, int64_t element) {
  return loop.is_root() ||
         absl::c_any_of(loop.users(), [&](const HloInstruction* user) {
           return user->opcode() != HloOpcode::kGetTupleElement ||
                  user->tuple_index() == element;
         });
}

bool IsUnchanged(const HloInstruction& loop, int64_t element) {
  return StateElementOf(*loop.while_body()->root()->operand(element)) ==
         element;
}

LoopWindows::LoopWindows(const HloInstruction& loop, int64_t trips)
    : loop_(loop), trips_(trips) {
  const HloComputation& body = *loop.while_body();
  for (const HloInstruction* hlo : body.PostOrder()) {
    if (hlo->opcode() == HloOpcode::kParameter) continue;
    const int64_t element = StateElementOf(*hlo);
    if (element >= 0
            ? IsUnchanged(loop, element)
            : absl::c_all_of(hlo->operands(), [&](const HloInstruction* x) {
                return IsInvariant(*x);
              })) {
      invariants_.insert(hlo);
    }
    if (!hlo->shape().is_scalar() || !IsInteger(hlo->shape().element_type())) {
      continue;
    }
    std::optional<Progression> values = Derive(*hlo);
    if (values) {
      values = IfInRange(*values, hlo->shape().element_type(), trips - 1);
    }
    if (values) progressions_.emplace(hlo, *values);
  }
}

std::optional<Progression> LoopWindows::IfInRange(Progression values,
                                                  PrimitiveType type,
                                                  int64_t last_trip) const {
  for (int64_t trip : {int64_t{0}, last_trip}) {
    const absl::int128 value = absl::int128(values.step) * trip + values.first;
    if (value < MinInteger(type) || value > MaxInteger(type) ||
        value <= -kLimit || value >= kLimit) {
      return std::nullopt;
    }
  }
  return values;
}

std::optional<Progression> LoopWindows::ProgressionOf(
    const HloInstruction& hlo) const {
  const auto known = progressions_.find(&hlo);
  if (known == progressions_.end()) return std::nullopt;
  return known->second;
}

std::optional<Progression> LoopWindows::CounterAt(int64_t element) const {
  const auto first = SmallConstant(*loop_.operand(0)->operand(element));
  if (!first) return std::nullopt;
  // An unrolled body adds to its counter several times.
  int64_t step = 0;
  const HloInstruction* hlo = loop_.while_body()->root()->operand(element);
  while (StateElementOf(*hlo) != element) {
    const bool adds = hlo->opcode() == HloOpcode::kAdd;
    if (!adds && hlo->opcode() != HloOpcode::kSubtract) return std::nullopt;
    const int side = adds && SmallConstant(*hlo->operand(0)) ? 0 : 1;
    const std::optional<int64_t> part = SmallConstant(*hlo->operand(side));
    if (!part) return std::nullopt;
    step += adds ? *part : -*part;
    hlo = hlo->operand(1 - side);
  }
  return IfInRange({*first, step}, hlo->shape().element_type(), trips_);
}

std::optional<Progression> LoopWindows::Derive(
    const HloInstruction& hlo) const {
  if (const auto value = SmallConstant(hlo)) return Progression{*value, 0};
  if (StateElementOf(hlo) >= 0) return CounterAt(hlo.tuple_index());
  if (hlo.opcode() == HloOpcode::kSelect) {
    const std::optional<bool> holds = Decide(*hlo.operand(0));
    return holds ? ProgressionOf(*hlo.operand(*holds ? 1 : 2)) : std::nullopt;
  }
  if (hlo.operands().empty()) return std::nullopt;
  const auto a = ProgressionOf(*hlo.operands().front());
  const auto b = ProgressionOf(*hlo.operands().back());
  if (!a || !b) return std::nullopt;
  switch (hlo.opcode()) {
    case HloOpcode::kConvert:
    case HloOpcode::kCopy:
      return a;
    case HloOpcode::kNegate:
      return Progression{-a->first, -a->step};
    case HloOpcode::kAdd:
      return Progression{a->first + b->first, a->step + b->step};
    case HloOpcode::kSubtract:
      return Progression{a->first - b->first, a->step - b->step};
    case HloOpcode::kMultiply:
      if (a->step != 0 && b->step != 0) return std::nullopt;
      return Progression{a->first * b->first,
                         a->step * b->first + a->first * b->step};
    default:
      return std::nullopt;
  }
}

std::optional<bool> LoopWindows::Decide(const HloInstruction& compare) const {
  if (compare.opcode() != HloOpcode::kCompare) return std::nullopt;
  const auto a = ProgressionOf(*compare.operand(0));
  const auto b = ProgressionOf(*compare.operand(1));
  if (!a || !b) return std::nullopt;
  auto holds = [&](int64_t trip) -> std::optional<bool> {
    switch (compare.comparison_direction()) {
      case ComparisonDirection::kLt:
        return a->At(trip) < b->At(trip);
      case ComparisonDirection::kLe:
        return a->At(trip) <= b->At(trip);
      case ComparisonDirection::kGt:
        return a->At(trip) > b->At(trip);
      case ComparisonDirection::kGe:
        return a->At(trip) >= b->At(trip);
      default:
        return std::nullopt;
    }
  };
  return holds(0) == holds(trips_ - 1) ? holds(0) : std::nullopt;
}

std::optional<MovingWindow> LoopWindows::WindowOf(
    const HloInstruction& hlo) const {
  const std::optional<ArrayWindow> part = WindowOfArray(hlo);
  if (!part) return std::nullopt;
  const bool is_clamped = hlo.opcode() != HloOpcode::kScatter;
  const Shape& array = hlo.operand(0)->shape();
  MovingWindow window = {
      .dimension = 0, .step = 0, .starts = {}, .sizes = part->sizes};
  for (int64_t i = 0; i < array.rank(); ++i) {
    const int64_t last = array.dimensions(i) - part->sizes[i];
    const auto [scalar, constant] = part->starts[i];
    const std::optional<Progression> start =
        scalar && !(is_clamped && last == 0) ? ProgressionOf(*scalar)
                                             : Progression{constant, 0};
    if (!start) return std::nullopt;
    const auto [low, high] = std::minmax({start->At(0), start->At(trips_ - 1)});
    window.starts.push_back(std::clamp<int64_t>(low, 0, last));
    if (start->step == 0 && is_clamped) continue;
    if (low < 0 || high > last) return std::nullopt;
    if (start->step == 0) continue;
    if (window.step != 0) return std::nullopt;
    window.dimension = i;
    window.step = start->step;
  }
  if (window.step == 0) return std::nullopt;
  return window;
}

}  // namespace xla
