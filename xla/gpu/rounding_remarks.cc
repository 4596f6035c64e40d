#include "xla/gpu/rounding_remarks.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "xla/gpu/thunk_emitter.h"
#include "xla/tiling/tiled_hlo.h"

namespace xla {
namespace {

bool IsProduct(const HloInstruction* hlo) {
  return hlo->opcode() == HloOpcode::kDot ||
         hlo->opcode() == HloOpcode::kConvolution;
}

void FindRounded(const TiledRegion& region,
                 std::vector<const HloInstruction*>& rounded) {
  for (const TiledHloInstruction* tile : region.instructions) {
    if (tile->body != nullptr) FindRounded(*tile->body, rounded);
    if (tile->kind != TiledHloInstruction::Kind::kDot) continue;
    const HloInstruction* hlo = tile->symbolic->hlo;
    // An algorithm spells its rounding out, so nothing was rewritten.
    if (tile->instruction->rounds_operands && hlo->algorithm().empty() &&
        !absl::c_linear_search(rounded, hlo)) {
      rounded.push_back(hlo);
    }
  }
}

}  // namespace

void NoteRoundedProducts(const HloModule& module,
                         const DeviceDescription& device, Remarks& remarks) {
  for (const HloInstruction* fusion : LaunchedFusions(module)) {
    const HloComputation& body = *fusion->fused_computation();
    if (absl::c_none_of(body.instructions(), IsProduct)) continue;
    // The kernel compiler reports what fails here.
    const auto graph =
        SymbolicTiledHloComputation::Analyze(FusionView::Of(body));
    const auto schedule = Schedule::Parse(fusion->backend_config());
    if (!graph.ok() || !schedule.ok()) continue;
    const auto tiled = TiledHloComputation::Bind(*graph, *schedule, device);
    if (!tiled.ok()) continue;
    std::vector<const HloInstruction*> rounded;
    FindRounded(tiled->body(), rounded);
    for (const HloInstruction* product : rounded) {
      remarks.Add(
          RemarkKind::kRewrite, *product,
          absl::StrCat("Its operands are rounded to TF32 in ", fusion->name(),
                       "; the precision `highest` keeps them whole."));
    }
  }
}

}  // namespace xla
