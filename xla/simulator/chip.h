// The chips that can be simulated, and the limits that their drivers enforce.
#ifndef XLA_SIMULATOR_CHIP_H_
#define XLA_SIMULATOR_CHIP_H_

#include <string_view>

namespace xla::sim {

struct Chip {
  bool is_nvidia() const { return capability != 0; }

  std::string_view target;
  int capability;  // NVIDIA's compute capability times ten, or 0.
  int lanes;
  int multiprocessors;
  int max_shared_kib;  // For one block.
  int memory_gib;
};

inline constexpr Chip kChips[] = {
    {"sm_80", 80, 32, 108, 163, 80},  {"sm_89", 89, 32, 142, 99, 48},
    {"sm_90a", 90, 32, 132, 227, 80}, {"sm_100", 100, 32, 148, 227, 180},
    {"sm_120", 120, 32, 170, 99, 32}, {"gfx90a", 0, 64, 104, 64, 64},
    {"gfx942", 0, 64, 304, 64, 192},  {"gfx950", 0, 64, 256, 160, 288},
    {"gfx1100", 0, 32, 96, 64, 24},
};

constexpr const Chip* FindChip(std::string_view target) {
  for (const Chip& chip : kChips) {
    if (chip.target == target) return &chip;
  }
  return nullptr;
}

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_CHIP_H_
