// How Hopper's copy engine, TMA, sees an array.
#ifndef XLA_EXECUTABLE_TENSOR_MAP_H_
#define XLA_EXECUTABLE_TENSOR_MAP_H_

#include <cstdint>
#include <vector>

namespace xla {

// A tensor within one argument of a launch, and the box of it that one
// instruction copies to shared memory. What lies outside the tensor reads as
// zero. The driver encodes it for each launch, as it then has an address.
struct TensorMap {
  // The limits of cuTensorMapEncodeTiled.
  static constexpr int kMaxRank = 5;
  static constexpr int kMaxBox = 256;
  static constexpr int kAlignment = 16;  // Of the start and the strides.
  static constexpr int64_t kMaxSize = int64_t{1} << 32;
  // What the driver makes of it.
  static constexpr int kEncodedBytes = 128;
  static constexpr int kEncodedAlignment = 64;

  struct Dimension {
    bool operator==(const Dimension&) const = default;

    int64_t size = 0;
    int64_t stride = 0;  // In bytes. The first is the size of an element.
    int box = 0;
  };

  // A row of the box is one span of the swizzle: 32, 64 or 128 bytes.
  int64_t swizzle_bytes() const {
    return dimensions[0].box * dimensions[0].stride;
  }
  bool operator==(const TensorMap&) const = default;

  int argument = 0;
  int64_t offset = 0;  // In bytes.
  // Each stride spans the dimension before it.
  std::vector<Dimension> dimensions = {};
};

}  // namespace xla

#endif  // XLA_EXECUTABLE_TENSOR_MAP_H_
