// Fits the schedules of finished fusions to what their launches need.
#ifndef XLA_GPU_RESCHEDULER_H_
#define XLA_GPU_RESCHEDULER_H_

#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/node_hash_map.h"
#include "absl/types/span.h"
#include "xla/hlo/instruction.h"
#include "xla/target/device_description.h"
#include "xla/tiling/kernel_part.h"
#include "xla/tiling/schedule_search.h"

namespace xla {

// Takes fusions of one part, and remembers its answers by their structure.
class Rescheduler {
 public:
  struct Fit {
    Schedule schedule;
    Cost cost;
    int64_t blocks = 0;
    // Whether it needs nothing of a launch but blocks of threads.
    bool is_plain = false;
  };

  explicit Rescheduler(const DeviceDescription& device) : device_(device) {}

  // Null if the fusion's own schedule does not write the outputs in `shared`
  // safely over their operands.
  const Fit* Keep(const HloInstruction& fusion,
                  absl::Span<const SharedBuffer> shared);
  // The fastest schedule that does, with that many warps if `warps` is not 0.
  const Fit* Choose(const HloInstruction& fusion,
                    absl::Span<const SharedBuffer> shared, int warps = 0);

  // Null if the fusion is no kernel.
  const SymbolicTiledHloComputation* GraphOf(const HloInstruction& fusion);

 private:
  struct Kernel {
    std::optional<SymbolicTiledHloComputation> graph;
    // By the fusion's schedule, the outputs and operands that share, and the
    // warps: -1 for the schedule as it is.
    absl::node_hash_map<std::tuple<std::string, std::vector<int>, int>,
                        std::optional<Fit>>
        fits;
  };

  Kernel& KernelOf(const HloInstruction& fusion);
  const Fit* Find(const HloInstruction& fusion,
                  absl::Span<const SharedBuffer> shared, int warps);

  const DeviceDescription& device_;
  absl::node_hash_map<std::string, Kernel> kernels_;  // By fingerprint.
  absl::flat_hash_map<const HloInstruction*, Kernel*> kernel_of_;
};

}  // namespace xla

#endif  // XLA_GPU_RESCHEDULER_H_
