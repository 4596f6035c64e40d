#include "xla/fusion/kernel_preparation.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

constexpr size_t kMaxConcatenated = 48;

bool HasEmptyOperand(const HloInstruction& hlo) {
  return absl::c_any_of(hlo.operands(), [](const HloInstruction* operand) {
    return operand->shape().is_array() && operand->shape().element_count() == 0;
  });
}

void SplitWideConcatenation(HloInstruction* concatenate) {
  while (concatenate->operands().size() > kMaxConcatenated) {
    std::vector<HloInstruction*> parts;
    for (size_t i = 0; i < concatenate->operands().size();
         i += kMaxConcatenated) {
      parts.push_back(
          MakeConcatenate(concatenate->operands().subspan(i, kMaxConcatenated),
                          concatenate->concatenate_dimension()));
      parts.back()->CopyOriginFrom(*concatenate);
    }
    concatenate->set_operands(parts);
  }
}

}  // namespace

void PrepareForKernels(HloComputation& computation, const SoftmaxChains& chains,
                       const DeviceDescription& device,
                       const CompileOptions& options) {
  for (HloInstruction* hlo : computation.PostOrder()) {
    // Simplification removes empty arrays. Without it, the analysis says no.
    if (HasEmptyOperand(*hlo)) continue;
    if (hlo->opcode() == HloOpcode::kConcatenate) {
      SplitWideConcatenation(hlo);
    } else if (hlo->opcode() == HloOpcode::kReduceWindow) {
      SplitLongScan(ApplyInitialValuesOnce(hlo), device);
    } else if (hlo->opcode() == HloOpcode::kSort) {
      BreakTiesByIota(hlo);
      if (!SortOnlyOneEnd(hlo, device)) SplitLongSort(hlo, device);
    } else if (hlo->opcode() == HloOpcode::kDot) {
      if (!chains.Contains(*hlo)) SplitLongProduct(hlo, device, options);
    } else if (hlo->opcode() == HloOpcode::kConvolution) {
      if (!SplitIntoPhases(hlo)) SplitLongConvolution(hlo, device, options);
    } else if (hlo->opcode() == HloOpcode::kScatter) {
      if (!ConcatenateOverwrite(hlo)) MakeScatterDense(hlo);
    } else if (hlo->opcode() == HloOpcode::kTopK) {
      ExpandTopK(hlo, device);
    } else if (hlo->opcode() == HloOpcode::kReduce) {
      const bool is_chained = chains.Contains(*hlo);
      HloInstruction* reduce = ApplyInitialValuesOnce(hlo);
      if (!is_chained) SplitLongReduction(reduce, device);
    }
  }
  CancelTuples(computation);
}

void CancelTuples(HloComputation& computation) {
  for (HloInstruction* hlo : computation.PostOrder()) {
    if (hlo->opcode() == HloOpcode::kGetTupleElement &&
        hlo->operand(0)->opcode() == HloOpcode::kTuple) {
      hlo->ReplaceAllUsesWith(hlo->operand(0)->operand(hlo->tuple_index()));
    }
  }
  RemoveDeadInstructions(computation);
}

}  // namespace xla
