// Runs one program in several ways, which must all agree.
#ifndef XLA_TESTING_FUZZ_CHECK_H_
#define XLA_TESTING_FUZZ_CHECK_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/types/span.h"
#include "xla/testing/fuzz/random_program.h"

namespace xla::fuzz {

// One way to compile and run a program.
struct Trial {
  std::string ToString() const;

  std::string_view target;
  std::optional<uint32_t> schedule_seed;  // See RunPassesForTest.
  bool interprets_passes = false;         // Whether the final HLO is run too.
  bool machine_code = false;              // See KernelCompilerOptions.
};

// One for each vendor. At least one has forced schedules.
std::vector<Trial> TrialsOf(uint64_t seed);

// Compares each trial with the interpreter. A wrong result is kDataLoss.
absl::Status Check(const Program& program, absl::Span<const Trial> trials);

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_CHECK_H_
