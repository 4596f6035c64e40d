// What one warp instruction costs the memory system. Each of the `lanes` asks
// for `bytes` at its aligned address.
#ifndef XLA_SIMULATOR_ENGINE_TRAFFIC_H_
#define XLA_SIMULATOR_ENGINE_TRAFFIC_H_

#include <cstdint>

namespace xla::sim {

// The distinct 32-byte sectors of global memory.
int CountSectors(const uint64_t* addresses, uint64_t lanes);

// The 32 banks of shared memory serve as many consecutive lanes at once as ask
// for 128 bytes. Each further word that those want from one bank is a replay.
int CountReplays(const uint64_t* addresses, uint64_t lanes, uint32_t bytes);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_TRAFFIC_H_
