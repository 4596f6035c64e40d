// Runs a module on the simulator and checks it against the interpreter.
#ifndef XLA_TESTING_DIFFERENTIAL_H_
#define XLA_TESTING_DIFFERENTIAL_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/executable/executable.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/module.h"
#include "xla/simulator/simulator.h"
#include "xla/target/device_description.h"

namespace xla {

std::vector<HloInstruction*> FusionsOf(const HloModule& module);

// With a seed, each kernel gets a schedule that the cost model did not choose:
// another proposal, or tiles drawn at random. Any of them must be right.
absl::StatusOr<std::unique_ptr<HloModule>> RunPassesForTest(
    const HloModule& module, const DeviceDescription& device,
    std::optional<uint32_t> schedule_seed);

// The same, on to an executable.
absl::StatusOr<Executable> CompileForTest(
    const HloModule& module, std::string_view target,
    std::optional<uint32_t> schedule_seed = std::nullopt);

// Each kernel gets the schedule of its counterpart in `model`, which is the
// same program at another size.
absl::StatusOr<Executable> CompileWithSchedulesOf(const HloModule& model,
                                                  const HloModule& module,
                                                  std::string_view target);

struct SimulatedRun {
  std::vector<Literal> results;
  TegulaSimCounters counters;
};

absl::StatusOr<SimulatedRun> Simulate(const Executable& executable,
                                      absl::Span<const Literal> arguments);

// The error says which result differs, and where.
absl::Status CheckResults(absl::Span<const Literal> actual,
                          const Literal& expected, double tolerance);

}  // namespace xla

#endif  // XLA_TESTING_DIFFERENTIAL_H_
