#include "xla/fusion/softmax/recognition.h"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/fusion/softmax/element.h"
#include "xla/fusion/softmax/neighbours.h"
#include "xla/hlo/builder.h"

namespace xla {
namespace {

// Both operands of a sum are tried, so this bounds a search that doubles.
constexpr size_t kLongestPath = 10;
// Products of two scales within this are far from overflow.
constexpr double kLargestScale = 1 << 30;

bool IsModestScale(double scale) {
  return scale > 1 / kLargestScale && scale < kLargestScale;
}

// By how much `hlo` multiplies its first operand. Constants are on the right.
std::optional<double> ScaleOf(const HloInstruction& hlo) {
  const bool divides = hlo.opcode() == HloOpcode::kDivide;
  if (!divides && hlo.opcode() != HloOpcode::kMultiply) return std::nullopt;
  const std::optional<double> constant = SplatValueOf(hlo.operand(1));
  return constant && divides ? 1 / *constant : constant;
}

class Recognizer {
 public:
  std::optional<Exponential> Run(HloInstruction* exp) && {
    if (!Descend({exp, FreeIndex(exp->shape().dimensions())}, 0, 1)) {
      return std::nullopt;
    }
    return std::move(found_);
  }

 private:
  bool Descend(const Element& user, int64_t operand, double k) {
    if (found_.path.size() == kLongestPath) return false;
    found_.path.push_back({user.hlo, operand});
    if (Visit(user.Operand(operand), k)) return true;
    found_.path.pop_back();
    return false;
  }

  bool Visit(const Element& term, double k) {
    const HloInstruction& hlo = *term.hlo;
    if (!HoldsWeights(hlo.shape().element_type())) return false;
    if (IsModestScale(k) && !others_.empty() && FindMaximum(term, hlo)) {
      found_.k = k;
      return true;
    }
    if (const auto scale = ScaleOf(hlo)) return Descend(term, 0, k * *scale);
    switch (hlo.opcode()) {
      case HloOpcode::kConvert:
      case HloOpcode::kReshape:
      case HloOpcode::kTranspose:
        return Descend(term, 0, k);
      case HloOpcode::kNegate:
        return Descend(term, 0, -k);
      case HloOpcode::kAdd:
      case HloOpcode::kSubtract:
        for (const int i : {0, 1}) {
          const bool is_negated =
              i == 1 && hlo.opcode() == HloOpcode::kSubtract;
          others_.push_back(term.Operand(1 - i));
          if (Descend(term, i, is_negated ? -k : k)) return true;
          others_.pop_back();
        }
        return false;
      default:
        return false;
    }
  }

  // Among the users of `array`, which is `x` or a wider copy.
  bool FindMaximum(const Element& x, const HloInstruction& array) {
    for (HloInstruction* user : array.users()) {
      const PrimitiveType type = array.shape().element_type();
      if (user->opcode() == HloOpcode::kConvert &&
          IsFloat(user->shape().element_type()) &&
          BitWidth(user->shape().element_type()) > BitWidth(type) &&
          FindMaximum(x, *user)) {
        return true;
      }
      if (!IsReduceBy(*user, HloOpcode::kMaximum)) continue;
      const AxisSet row = x.VariablesOf(user->dimensions());
      if (!row.empty() &&
          absl::c_all_of(others_,
                         [&](const Element& other) {
                           return other.IsConstantAlong(row);
                         }) &&
          ShiftsBy(user)) {
        found_.maximum = user;
        return true;
      }
    }
    return false;
  }

  // Another maximum, say of scores before their mask, may lie far above those
  // that count.
  bool ShiftsBy(HloInstruction* maximum) const {
    const std::vector<HloInstruction*> after = AfterMaximum({maximum});
    return absl::c_any_of(others_, [&](const Element& other) {
      return absl::c_linear_search(after, other.hlo);
    });
  }

  Exponential found_;
  std::vector<Element> others_;  // The terms of r.
};

// Even a fill that overflows must stay finite: a row of them is an average.
double UnscaledFill(double fill, double scale) {
  constexpr double kLargest = std::numeric_limits<float>::max();
  return std::isinf(fill) ? fill
                          : std::clamp(fill / scale, -kLargest, kLargest);
}

HloInstruction* Unscale(HloInstruction* hlo, size_t depth,
                        UnscaledScores& found) {
  if (const std::optional<double> scale = ScaleOf(*hlo)) {
    found.scaling = hlo;
    found.scale = *scale;
    return IsModestScale(*scale) ? hlo->operand(0) : nullptr;
  }
  if (depth == kLongestPath) return nullptr;
  if (OnlyMoves(*hlo)) {
    HloInstruction* operand = Unscale(hlo->operand(0), depth + 1, found);
    return operand ? Redo(*hlo, {operand}) : nullptr;
  }
  if (hlo->opcode() != HloOpcode::kSelect) return nullptr;
  const int kept = SplatValueOf(hlo->operand(2)) ? 1 : 2;
  const std::optional<double> fill = SplatValueOf(hlo->operand(3 - kept));
  if (!fill || !(*fill < 0)) return nullptr;
  if (std::isfinite(*fill)) {
    if (found.finite_fill && found.finite_fill != fill) return nullptr;
    found.finite_fill = fill;
  }
  std::vector<HloInstruction*> operands(3, hlo->operand(0));
  operands[kept] = Unscale(hlo->operand(kept), depth + 1, found);
  if (!operands[kept]) return nullptr;
  operands[3 - kept] = SplatLike(hlo, UnscaledFill(*fill, found.scale));
  return Redo(*hlo, operands);
}

}  // namespace

std::optional<Exponential> Exponential::Of(HloInstruction* exp) {
  if (exp->opcode() != HloOpcode::kExp || exp->shape().element_count() == 0 ||
      exp->shape().rank() > kMaxAxes) {
    return std::nullopt;
  }
  return Recognizer().Run(exp);
}

HloInstruction* Exponential::Move(HloInstruction* array) const {
  for (auto step = path.rbegin(); step != path.rend(); ++step) {
    if (OnlyMoves(*step->hlo)) array = Redo(*step->hlo, {array});
  }
  return array;
}

HloInstruction* Exponential::ExponentAt(HloInstruction* array) const {
  for (auto step = path.rbegin(); step->hlo != exp(); ++step) {
    const auto old = step->hlo->operands();
    std::vector<HloInstruction*> operands(old.begin(), old.end());
    operands[step->operand] = array;
    array = array->parent()->AddClone(*step->hlo, operands);
  }
  return array;
}

std::optional<UnscaledScores> UnscaledScores::Of(HloInstruction* scores) {
  if (scores->shape().element_type() != PrimitiveType::kF32)
    return std::nullopt;
  UnscaledScores found;
  found.scores = Unscale(scores, 0, found);
  if (!found.scores) return std::nullopt;
  return found;
}

// Rounding keeps the order, so the largest score is the largest one scaled.
HloInstruction* UnscaledScores::ScaleMaximum(HloInstruction* maximum) const {
  HloInstruction* scaled =
      MakeBinary(scaling->opcode(), maximum,
                 SplatLike(maximum, *SplatValueOf(scaling->operand(1))));
  if (!finite_fill) return scaled;
  return MakeSelect(
      MakeCompare(ComparisonDirection::kEq, maximum,
                  SplatLike(maximum, UnscaledFill(*finite_fill, scale))),
      SplatLike(maximum, *finite_fill), scaled);
}

}  // namespace xla
