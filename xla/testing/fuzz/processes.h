// Runs code that may crash or hang in processes of its own.
#ifndef XLA_TESTING_FUZZ_PROCESSES_H_
#define XLA_TESTING_FUZZ_PROCESSES_H_

#include <cstdint>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "absl/time/time.h"

namespace xla::fuzz {

// What `task` returns in a child process. A crash is kAborted, with the start
// of what the child wrote to standard error.
absl::Status RunIsolated(absl::FunctionRef<absl::Status()> task);

struct Campaign {
  uint64_t first_seed = 0;
  uint64_t count = 0;
  absl::Time deadline = absl::InfiniteFuture();
  int jobs = 1;
};

// Calls `passes` on each seed in child processes, and `report` in this one on
// each seed that fails or crashes. Returns the number of seeds that were tried.
uint64_t RunSeeds(const Campaign& campaign,
                  absl::FunctionRef<bool(uint64_t)> passes,
                  absl::FunctionRef<void(uint64_t)> report);

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_PROCESSES_H_
