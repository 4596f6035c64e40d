#include "xla/simulator/engine/traffic.h"

#include <algorithm>
#include <bit>
#include <cstdint>

#include "xla/simulator/engine/operation.h"

namespace xla::sim {
namespace {

constexpr uint32_t kBanks = 32, kBankBytes = 4;

// A unit is what one lane asks for, and `slots` of them span the banks.
int CountPasses(const uint64_t* addresses, uint64_t lanes, int unit_shift,
                uint32_t slots) {
  uint32_t wanted[kBanks][kBanks];
  uint8_t depth[kBanks] = {};
  uint8_t passes = 1;
  for (; lanes; lanes &= lanes - 1) {
    const uint32_t unit = addresses[std::countr_zero(lanes)] >> unit_shift;
    const uint32_t slot = unit & (slots - 1);
    int seen = 0;
    while (seen < depth[slot] && wanted[slot][seen] != unit) ++seen;
    if (seen < depth[slot]) continue;
    wanted[slot][seen] = unit;
    passes = std::max(passes, ++depth[slot]);
  }
  return passes;
}

}  // namespace

int CountPieces(const uint64_t* addresses, uint64_t lanes, uint32_t bytes) {
  const int shift = std::countr_zero(bytes);
  uint64_t pieces[kMaxLanes];
  int count = 0;
  bool ascending = true;
  for (uint64_t last = 0; lanes; lanes &= lanes - 1) {
    const uint64_t piece = addresses[std::countr_zero(lanes)] >> shift;
    pieces[count] = piece;
    count += piece != last;
    ascending &= piece >= last;
    last = piece;
  }
  if (ascending) return count;
  std::sort(pieces, pieces + count);
  return std::unique(pieces, pieces + count) - pieces;
}

int CountPhases(uint64_t lanes, uint32_t bytes) {
  const uint32_t slots = kBanks * kBankBytes / std::max(bytes, kBankBytes);
  int phases = 0;
  for (; lanes; lanes >>= slots) phases += (lanes & LowBits(slots)) != 0;
  return phases;
}

XLA_SIM_VECTORIZED static int CountReplaysOfUnits(const uint64_t* addresses,
                                                  uint64_t lanes, int shift) {
  const uint32_t slots = kBanks * kBankBytes >> shift;
  int replays = 0;
  for (; lanes; lanes >>= slots, addresses += slots) {
    // There is no conflict if the lanes use every bank, as they mostly do.
    const uint64_t group = lanes & LowBits(slots);
    uint64_t used = 0;
    if (group == LowBits(slots)) {
      for (uint32_t i = 0; i < slots; ++i) {
        used |= uint64_t{1} << (addresses[i] >> shift & (slots - 1));
      }
    }
    if (used != group)
      replays += CountPasses(addresses, group, shift, slots) - 1;
  }
  return replays;
}

int CountReplays(const uint64_t* addresses, uint64_t lanes, uint32_t bytes) {
  return CountReplaysOfUnits(addresses, lanes,
                             std::countr_zero(std::max(bytes, kBankBytes)));
}

}  // namespace xla::sim
