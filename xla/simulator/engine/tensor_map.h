// What the simulated driver puts in a CUtensorMap, and TMA's swizzles.
#ifndef XLA_SIMULATOR_ENGINE_TENSOR_MAP_H_
#define XLA_SIMULATOR_ENGINE_TENSOR_MAP_H_

#include <cstdint>

namespace xla::sim {

// Dimension 0 is the contiguous one.
struct TensorMap {
  static constexpr int kMaxRank = 5;
  static constexpr uint64_t kMagic = 0x70616d726f736e74;

  uint64_t magic = kMagic;
  uint64_t address = 0;
  uint64_t sizes[kMaxRank] = {1, 1, 1, 1, 1};
  uint64_t strides[kMaxRank] = {};  // In bytes.
  uint32_t box[kMaxRank] = {1, 1, 1, 1, 1};
  uint32_t rank = 0;
  uint32_t swizzle_bytes = 16;
  uint32_t unused = 0;
};
static_assert(sizeof(TensorMap) == 128);

// Permutes the 16-byte pieces of each `span` by the bits of the address from
// bit 7 up. A span of 16 is no swizzle. wgmma does the same.
constexpr uint64_t Swizzle(uint64_t address, uint32_t span) {
  return address ^ (address >> 3 & (span - 16));
}

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_TENSOR_MAP_H_
