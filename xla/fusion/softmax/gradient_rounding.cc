#include "xla/fusion/softmax/gradient_rounding.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "xla/fusion/softmax/element.h"
#include "xla/fusion/softmax/neighbours.h"
#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"
#include "xla/tiling/softmax_weight.h"

namespace xla {
namespace {

using enum PrimitiveType;

constexpr size_t kMostVisits = 64;

bool Converts(const HloInstruction& hlo, PrimitiveType from, PrimitiveType to) {
  return hlo.opcode() == HloOpcode::kConvert &&
         hlo.shape().element_type() == to &&
         hlo.operand(0)->shape().element_type() == from;
}

HloInstruction* BeforeMoves(HloInstruction* hlo) {
  while (OnlyMoves(*hlo)) hlo = hlo->operand(0);
  return hlo;
}

// The dot whose result `hlo` is, after a trip through bf16, or null.
HloInstruction* RoundedProduct(const HloInstruction& hlo) {
  if (!Converts(hlo, kBF16, kF32)) return nullptr;
  HloInstruction* source = BeforeMoves(hlo.operand(0));
  if (Converts(*source, kF32, kBF16)) source = BeforeMoves(source->operand(0));
  return IsDot(source) ? source : nullptr;
}

// The same array as `hlo`, in f32 all the way from its dot.
HloInstruction* Unrounded(HloInstruction* hlo) {
  if (IsDot(hlo)) {
    return hlo->shape().element_type() == kF32
               ? hlo
               : hlo->parent()->AddClone(*hlo, hlo->shape().WithType(kF32),
                                         hlo->operands());
  }
  HloInstruction* operand = Unrounded(hlo->operand(0));
  return OnlyMoves(*hlo) ? Redo(*hlo, {operand}) : operand;
}

// The last place at which `gradient` is made from a rounded product, if it is
// made from that and from weights. The scores beneath those do not count.
HloInstruction* RoundingBeneath(HloInstruction* gradient) {
  HloInstruction* rounding = nullptr;
  bool has_weights = false;
  Arrays found = {gradient};
  for (size_t i = 0; i < found.size() && i < kMostVisits; ++i) {
    HloInstruction* hlo = found[i];
    if (IsSoftmaxWeight(*hlo)) {
      has_weights = true;
    } else if (RoundedProduct(*hlo)) {
      if (!rounding) rounding = hlo;
    } else if (IsPointwise(*hlo) && hlo->opcode() != HloOpcode::kBroadcast) {
      for (HloInstruction* operand : hlo->operands()) {
        if (!absl::c_linear_search(found, operand)) found.push_back(operand);
      }
    }
  }
  return has_weights ? rounding : nullptr;
}

bool MayRound(const HloInstruction& dot) {
  return dot.algorithm().empty() &&
         dot.operand_precision(0) == Precision::kDefault &&
         dot.operand_precision(1) == Precision::kDefault;
}

}  // namespace

void MoveGradientRoundings(HloComputation& computation,
                           const CompileOptions& options) {
  Arrays roundings;
  for (HloInstruction* dot : computation.PostOrder()) {
    if (!IsDot(dot) || !MayRound(*dot)) continue;
    for (const int side : {0, 1}) {
      HloInstruction* gradient = dot->operand(side);
      if (gradient->shape().element_type() != kF32 ||
          Converts(*BeforeMoves(gradient), kBF16, kF32) ||
          !Converts(*BeforeMoves(dot->operand(1 - side)), kBF16, kF32)) {
        continue;
      }
      HloInstruction* rounding = RoundingBeneath(gradient);
      if (!rounding) continue;
      if (!absl::c_linear_search(roundings, rounding))
        roundings.push_back(rounding);
      dot->ReplaceOperand(side,
                          MakeConvert(MakeConvert(gradient, kBF16), kF32));
      options.Note(
          RemarkKind::kRewrite, *dot,
          "The gradient of the scores is rounded to bf16, in place of that "
          "of the weights.");
    }
  }
  for (HloInstruction* rounding : roundings) {
    rounding->ReplaceAllUsesWith(Unrounded(rounding));
  }
}

}  // namespace xla
