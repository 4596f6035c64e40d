// Finds softmaxes by what they compute: exp(k * x + r), where k is a positive
// constant, and r is constant along the rows of x and made from their maxima.
// Usually r is minus k times the maximum, but it may be a log-sum-exp, or have
// a floor.
#ifndef XLA_FUSION_SOFTMAX_RECOGNITION_H_
#define XLA_FUSION_SOFTMAX_RECOGNITION_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "xla/hlo/instruction.h"

namespace xla {

struct Exponential {
  struct Step {
    HloInstruction* hlo;
    int64_t operand;  // The one that leads to x.
  };

  static std::optional<Exponential> Of(HloInstruction* exp);

  HloInstruction* exp() const { return path.front().hlo; }
  HloInstruction* x() const {
    return path.back().hlo->operand(path.back().operand);
  }
  // Takes an array with the dimensions of x to those of the exponential.
  HloInstruction* Move(HloInstruction* array) const;
  // The exponent, with `array` in the place of x.
  HloInstruction* ExponentAt(HloInstruction* array) const;

  std::vector<Step> path;
  // A reduce of x, or of x in a wider type.
  HloInstruction* maximum = nullptr;
  double k = 1;
};

// Scores as a positive constant times others, with the same masks over both.
// The constant then costs nothing, as it joins the exponential's own.
struct UnscaledScores {
  static std::optional<UnscaledScores> Of(HloInstruction* scores);

  // The maximum of the scores, to the bit, from that of these.
  HloInstruction* ScaleMaximum(HloInstruction* maximum) const;

  HloInstruction* scores = nullptr;
  const HloInstruction* scaling = nullptr;  // A multiply or a divide.
  double scale = 1;
  std::optional<double> finite_fill = std::nullopt;
};

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_RECOGNITION_H_
