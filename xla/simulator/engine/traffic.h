// What one warp instruction costs the memory system. Each of the `lanes` asks
// for `bytes` at its aligned address.
#ifndef XLA_SIMULATOR_ENGINE_TRAFFIC_H_
#define XLA_SIMULATOR_ENGINE_TRAFFIC_H_

#include <cstdint>

namespace xla::sim {

inline constexpr uint32_t kSectorBytes = 32;

// The distinct aligned pieces of global memory, of a power of two in `bytes`.
int CountPieces(const uint64_t* addresses, uint64_t lanes, uint32_t bytes);

// The 32 banks of shared memory serve as many consecutive lanes at once as ask
// for 128 bytes: a phase. Each further word that those want from one bank is a
// replay.
int CountPhases(uint64_t lanes, uint32_t bytes);
int CountReplays(const uint64_t* addresses, uint64_t lanes, uint32_t bytes);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_TRAFFIC_H_
