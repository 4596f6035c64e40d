// Scatters that overwrite one window, which is how JAX spells `x.at[i].set(y)`.
#ifndef XLA_FUSION_WINDOW_SCATTER_H_
#define XLA_FUSION_WINDOW_SCATTER_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "xla/hlo/instruction.h"

namespace xla {

// A part of an array, with a size and a start in each of its dimensions.
struct ArrayWindow {
  struct Start {
    const HloInstruction* scalar = nullptr;  // If null, it is `constant`.
    int64_t constant = 0;
  };

  std::vector<int64_t> sizes;
  std::vector<Start> starts;
};

// What a dynamic-slice reads, or a dynamic-update-slice or such a scatter
// writes. The scatter drops a window that does not fit; the others clamp it.
std::optional<ArrayWindow> WindowOfArray(const HloInstruction& hlo);

}  // namespace xla

#endif  // XLA_FUSION_WINDOW_SCATTER_H_
