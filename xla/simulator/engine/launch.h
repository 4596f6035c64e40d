// Runs a kernel over a grid, on all of the host's cores.
#ifndef XLA_SIMULATOR_ENGINE_LAUNCH_H_
#define XLA_SIMULATOR_ENGINE_LAUNCH_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "xla/simulator/engine/global_memory.h"
#include "xla/simulator/engine/program.h"
#include "xla/simulator/simulator.h"

namespace xla::sim {

struct Fault {
  enum Kind {
    kOutOfBounds,
    kMisaligned,
    kUninitialized,
    kRace,
    kDivergence,
    kTrap,
  };

  Kind kind;
  std::string message;
};

struct Launch {
  const Program* program;
  Dim3 grid;
  Dim3 block;
  int64_t dynamic_shared_bytes = 0;
  std::vector<uint8_t> parameters;
  uint64_t seed = 0;  // Picks the order of warps.
};

constexpr uint64_t Volume(const Dim3& size) {
  return uint64_t{size[0]} * size[1] * size[2];
}

// Stops at the first fault, and adds the work done to `counters`.
std::optional<Fault> Run(const Launch& launch, GlobalMemory& memory,
                         TegulaSimCounters& counters);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_LAUNCH_H_
