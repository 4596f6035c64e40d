// The choices that turn a symbolic tiled graph into a kernel.
#ifndef XLA_TILING_SCHEDULE_H_
#define XLA_TILING_SCHEDULE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"

namespace xla {

// A parallel axis is cut into blocks, and a sequential one is looped over, as
// often as its tile goes into it. A product runs on the matrix unit if its
// tiles suit one.
struct Schedule {
  // The JSON of a fusion's backend_config, as in
  // {"tiles":[128,64,32],"warps":4,"vector":8,"stages":3}.
  std::string ToString() const;
  static absl::StatusOr<Schedule> Parse(std::string_view json);
  bool operator==(const Schedule&) const = default;

  std::vector<int64_t> tiles;  // A power of two for each axis.
  int warps = 1;
  int vector = 1;  // The most neighbouring elements that one thread holds.
  int stages = 2;  // The slots of each staged operand's ring buffer.

  // The rest are printed unless they are 0.
  // 1 if a product whose tiles suit Hopper's warp groups runs on them. Its
  // stages then come by TMA where they are boxes.
  int warp_groups = 0;
  // 1 if a further warp group issues TMA for the loops that need nothing else.
  int producer = 0;
  // Blocks take this many tiles of their fastest axis, and go through the whole
  // of the next axis before they take more. 0 takes them all.
  int band = 0;
};

}  // namespace xla

#endif  // XLA_TILING_SCHEDULE_H_
