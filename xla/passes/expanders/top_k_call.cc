// The custom call that stands for topk in an optimized module.
#include "xla/hlo/custom_calls.h"
#include "xla/passes/expanders/expansions.h"

namespace xla::expanders {

Expansion ExpandTopKCall(HloInstruction* hlo) {
  if (!IsTopKCall(*hlo)) return hlo;
  HloInstruction* top_k = hlo->parent()->AddInstruction(
      HloOpcode::kTopK, hlo->shape(), hlo->operands());
  top_k->Set(Attribute::kK, hlo->shape().tuple_shapes(0).dimensions().back());
  return top_k;
}

}  // namespace xla::expanders
