// How a tile lies in shared memory, between the layout that writes it and the
// one that reads it.
//
// Shared memory serves 128 bytes at a time, if no two come from one bank. A
// few lanes, a phase, are served together. The first bits of an offset go to
// the vector that a thread moves, and the next, which pick the bank, to the
// phase of one side. The other side's phase then steps between rows and would
// hit one bank throughout, so its bits are XORed into the bank: the swizzle.
#ifndef XLA_TILING_SHARED_LAYOUT_H_
#define XLA_TILING_SHARED_LAYOUT_H_

#include <cstdint>

#include "xla/tiling/tile_layout.h"

namespace xla {

struct SharedLayout {
  int64_t element_count() const { return int64_t{1} << bits.size(); }
  // In elements. Bits that the tile lacks are ignored.
  uint64_t Offset(TilePoint point) const;
  // The first bits, up to a vector's worth, which the swizzle leaves alone.
  Columns ContiguousBits(int element_bytes) const;

  Columns bits;     // The tile's bits, from the lowest bit of an offset up.
  Columns offsets;  // What each of them XORs into the offset.
};

// The instructions by which a layout reads or writes a shared tile.
struct SharedAccess {
  enum class Kind : uint8_t { kVector, kMatrix, kTransposedMatrix };

  Kind kind;
  // The register bits that one instruction covers, in the order of its data.
  Columns moved;
  // What each bit of the lane adds to the point whose address the lane gives.
  Columns lanes;
  // How many of those lane bits make up a phase.
  int phase_bits;
};

// `contiguous` are a shared layout's ContiguousBits. `matrix_loads` allows
// ldmatrix, where the layout is one that it delivers.
SharedAccess PlanSharedAccess(const TileLayout& layout,
                              const Columns& contiguous, int element_bytes,
                              bool matrix_loads = false);

struct SharedLayoutWish {
  int element_bytes;
  bool matrix_loads = false;
  // An asynchronous copy cannot reorder the vector that it moves.
  bool keep_written_vector = false;
};

// Makes both sides' accesses as wide, and as free of conflicts, as it can. The
// reader may cover only a slice of the tile.
SharedLayout ChooseSharedLayout(const TileShape& shape,
                                const TileLayout& writer,
                                const TileLayout& reader,
                                const SharedLayoutWish& wish);

// With no swizzle, so that a place on the axis with the bits `along` is a
// multiple of one offset. Rows lie side by side if the lanes of `layout` run
// across them, and else end to end.
SharedLayout RowsInOrder(const TileLayout& layout, TilePoint along);

inline constexpr int64_t kConversionBufferBytes = 32 << 10;

// A large conversion goes through a small buffer in rounds, one for each value
// of the bits returned, which are register bits of both layouts.
Columns ConversionRounds(const TileLayout& from, const TileLayout& to,
                         int element_bytes);

// The shared memory that it takes to convert one layout to another.
int64_t ConversionBytes(const TileLayout& from, const TileLayout& to,
                        int element_bytes);

}  // namespace xla

#endif  // XLA_TILING_SHARED_LAYOUT_H_
