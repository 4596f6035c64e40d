#include "xla/simulator/engine/launch.h"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <deque>
#include <optional>
#include <thread>
#include <vector>

#include "xla/simulator/engine/core.h"

namespace xla::sim {
namespace {

uint64_t HostCores() {
  cpu_set_t cpus;
  return sched_getaffinity(0, sizeof(cpus), &cpus) == 0 ? CPU_COUNT(&cpus) : 1;
}

void Add(const TegulaSimCounters& part, TegulaSimCounters& sum) {
  sum.warp_instructions += part.warp_instructions;
  sum.matrix_instructions += part.matrix_instructions;
  sum.matrix_multiply_adds += part.matrix_multiply_adds;
  sum.global_sectors += part.global_sectors;
  sum.global_bytes_requested += part.global_bytes_requested;
  sum.shared_accesses += part.shared_accesses;
  sum.shared_wavefronts += part.shared_wavefronts;
  sum.shared_conflict_replays += part.shared_conflict_replays;
}

}  // namespace

std::optional<Fault> Run(const Launch& launch, GlobalMemory& memory,
                         TegulaSimCounters& counters) {
  const uint64_t blocks = Volume(launch.grid);
  // Blocks start in order and those before a faulty one finish, so the fault
  // that is reported does not depend on the host's timing, unless it is a race.
  std::atomic<uint64_t> next_block = 0, first_faulty = blocks;
  std::deque<Core> cores;
  for (uint64_t i = std::min(blocks, HostCores()); i > 0; --i) {
    cores.emplace_back(launch, memory, first_faulty);
  }
  auto work = [&](Core& core) {
    for (uint64_t block; (block = next_block++) < first_faulty;) {
      if (core.RunBlock(block)) continue;
      uint64_t seen = first_faulty;
      while (block < seen && !first_faulty.compare_exchange_weak(seen, block)) {
      }
    }
  };
  {
    std::vector<std::jthread> threads;
    for (size_t i = 1; i < cores.size(); ++i) {
      threads.emplace_back(work, std::ref(cores[i]));
    }
    work(cores[0]);
  }
  ++counters.launches;
  std::optional<Fault> fault;
  for (const Core& core : cores) {
    Add(core.counters(), counters);
    if (core.fault() && core.block() == first_faulty) fault = core.fault();
  }
  return fault;
}

}  // namespace xla::sim
