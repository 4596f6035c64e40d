// The parts of a fusion, which share a launch and nothing else.
#ifndef XLA_TILING_KERNEL_PART_H_
#define XLA_TILING_KERNEL_PART_H_

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/hlo/instruction.h"
#include "xla/tiling/fusion_view.h"
#include "xla/tiling/schedule.h"

namespace xla {

// An output of a part, which is written over an operand that the part reads.
struct SharedBuffer {
  bool operator==(const SharedBuffer&) const = default;

  int output = 0;
  int operand = 0;
};

// Most fusions have one part. A horizontal fusion has one for each element of
// its root, and {"parts":[...]} with their schedules as its backend_config.
struct KernelPart {
  FusionView view;
  Schedule schedule;
  int first_output = 0;  // Among the fusion's leaves.
  std::vector<SharedBuffer> shared;
};

absl::StatusOr<std::vector<KernelPart>> PartsOf(const HloInstruction& fusion);

// The backend_config of a horizontal fusion.
std::string JoinSchedules(absl::Span<const Schedule> schedules);

}  // namespace xla

#endif  // XLA_TILING_KERNEL_PART_H_
