// A set of instructions seen as one kernel, whether or not it is a fusion yet.
#ifndef XLA_TILING_FUSION_VIEW_H_
#define XLA_TILING_FUSION_VIEW_H_

#include <functional>
#include <vector>

#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"

namespace xla {

struct FusionView {
  static FusionView Of(const HloComputation& fused) {
    return Of(*fused.root());
  }
  // All that `root`, or the elements of that tuple, reach in a fusion.
  static FusionView Of(const HloInstruction& root) {
    FusionView view = {.roots = {&root},
                       .contains = [](const HloInstruction* hlo) {
                         return hlo->opcode() != HloOpcode::kParameter;
                       }};
    if (root.opcode() == HloOpcode::kTuple) {
      view.roots.assign(root.operands().begin(), root.operands().end());
    }
    return view;
  }

  // What the kernel writes. The first gives the kernel its axes, and a variadic
  // reduction writes each of its results.
  std::vector<const HloInstruction*> roots;
  // Whatever the roots reach that is not inside is read from memory.
  std::function<bool(const HloInstruction*)> contains;
};

// As a root, it visits only the elements of its update and writes them over its
// first operand.
inline bool UpdatesInPlace(const HloInstruction& root) {
  return root.opcode() == HloOpcode::kDynamicUpdateSlice ||
         root.opcode() == HloOpcode::kScatter;
}

}  // namespace xla

#endif  // XLA_TILING_FUSION_VIEW_H_
