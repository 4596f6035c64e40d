// The layouts of Hopper's wgmma, by which four warps multiply as a group.
//
// Each warp holds 16 rows of the result, and of a left operand in registers,
// just as it would for its own MatrixInstruction. The group reads its other
// operands straight from shared memory, so their layout there is fixed too:
// lines of one span, 32 to 128 contiguous bytes, whose 16-byte pieces are
// swizzled within each eight lines. TMA writes boxes in the same way.
#ifndef XLA_TILING_WARP_GROUP_H_
#define XLA_TILING_WARP_GROUP_H_

#include <cstdint>
#include <optional>

#include "xla/tiling/matrix_unit.h"
#include "xla/tiling/shared_layout.h"
#include "xla/tiling/tile_layout.h"

namespace xla {

inline constexpr int kGroupWarps = 4;
inline constexpr int64_t kGroupRows = 64;
inline constexpr int64_t kLeastGroupColumns = 16;
// The swizzle is a function of the address, and repeats after this many bytes.
inline constexpr int64_t kSwizzleAlignment = 1024;

// Groups share out the rows, and then the columns. Nothing if they run out, or
// if groups do not multiply the instruction's types.
std::optional<TileLayout> GroupAccumulatorLayout(
    const MatrixInstruction& instruction, const TileShape& shape,
    MatrixAxes axes, int warps);

// The columns that one instruction adds to.
int64_t GroupColumns(const TileLayout& accumulator, const TileShape& shape,
                     MatrixAxes axes);

// The assembler refuses an instruction of so many columns unless each thread
// has this many registers at launch.
inline int64_t RegistersForColumns(int64_t columns) { return columns / 2 + 32; }

// An operand whose lines run along the first bits of `along`, for no more than
// `most_elements`. The bits `across` count the lines.
SharedLayout GroupSharedLayout(const Columns& along, const Columns& across,
                               int element_bytes, int64_t most_elements);

// The elements in a line of such a layout.
int64_t SpanOf(const SharedLayout& layout, const TileShape& shape);

// Reads vectors along `kept_axis`, and writes lines along the depth with no
// bank conflict. Only 16-bit operands can do without.
TileLayout TransposingLayout(const TileShape& shape, ThreadShape threads,
                             int kept_axis, const Columns& depth_order,
                             int element_bytes);

// A block with a producer starts with the same registers in every thread. The
// producer's group then gives most of its share to the consumers.
struct RegisterSplit {
  static RegisterSplit For(int consumer_warps);

  int at_launch;
  int producer;
  int consumer;
};

}  // namespace xla

#endif  // XLA_TILING_WARP_GROUP_H_
