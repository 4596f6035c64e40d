// A symbolic graph under one schedule: the program of one block, in tiles.
//
// It has the kernel's loops, the layout of every value, and each conversion
// between layouts. The cost model adds it up and the emitter spells it out, so
// what is priced is what is built.
#ifndef XLA_TILING_TILED_HLO_H_
#define XLA_TILING_TILED_HLO_H_

#include <cstdint>
#include <deque>
#include <memory>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "xla/target/device_description.h"
#include "xla/tiling/matrix_unit.h"
#include "xla/tiling/schedule.h"
#include "xla/tiling/symbolic_tiled_hlo.h"
#include "xla/tiling/tile_layout.h"

namespace xla {

struct TiledRegion;

// An operand with fewer axes is broadcast, and has the projected layout.
struct TiledHloInstruction {
  using List = absl::InlinedVector<const TiledHloInstruction*, 3>;

  enum class Kind : uint8_t {
    // What `symbolic` says, on its operands and then its clamps.
    kSymbolic,
    kZero,
    kCast,           // Its operand as another type.
    kConvertLayout,  // Its operand in another layout.
    // The first operand, or the second past the end of an axis that `symbolic`
    // reduces or scans.
    kMaskTail,
    kMultiply,  // The terms of a product that is not on the matrix unit.
    kCombine,   // The reducer of `symbolic`, element by element.
    kReduce,    // The reducer of `symbolic`, over its axes within the tile.
    kScan,      // The inputs and then the initial values of `symbolic`.
    kSort,
    kLoop,     // Runs `body`, carrying values that start as the operands.
    kCarried,  // Carried value `number` of the loop around it.
    kResult,   // Result `number` of an instruction that has several.
    // What `body` yields, in shared memory. It runs trips ahead of its loop.
    kStage,
    kDot,  // Two stages multiplied on the matrix unit, plus the third operand.
  };

  Kind kind;
  const SymbolicTiledHloInstruction* symbolic = nullptr;
  PrimitiveType type = PrimitiveType::kPred;
  TileLayout layout = {};
  List operands = {};
  int64_t number = 0;
  const TiledRegion* body = nullptr;
  MatrixAxes matrix_axes = {};  // Of a kDot.
  // Of a kStage: the layout in which one step of the product reads it, and
  // whether it is a plain load that the hardware copies by itself.
  std::unique_ptr<TileLayout> read_layout = nullptr;
  bool is_async = false;
  int id = 0;
};

struct TiledRegion {
  AxisSet axes;  // Those that it steps through.
  std::vector<const TiledHloInstruction*> instructions;
  TiledHloInstruction::List yields;
};

class TiledHloComputation {
 public:
  // `symbolic` and `device` must outlive the result. The error says why the
  // schedule does not suit them.
  static absl::StatusOr<TiledHloComputation> Bind(
      const SymbolicTiledHloComputation& symbolic, const Schedule& schedule,
      const DeviceDescription& device);

  const SymbolicTiledHloComputation& symbolic() const { return *symbolic_; }
  const DeviceDescription& device() const { return *device_; }
  const Schedule& schedule() const { return schedule_; }
  const TileShape& shape() const { return shape_; }
  const TiledRegion& body() const { return regions_.front(); }
  ThreadShape threads() const { return {device_->warp_size, schedule_.warps}; }

  // How many tiles it takes to cover `axes`.
  int64_t TileCount(AxisSet axes) const;
  int64_t blocks() const { return TileCount(symbolic_->parallel); }
  // Those of `axes` whose last tile sticks out.
  AxisSet WithTails(AxisSet axes) const;

  std::string ToString() const;

 private:
  friend class TiledGraphBuilder;

  TiledHloComputation(const SymbolicTiledHloComputation& symbolic,
                      const Schedule& schedule, const DeviceDescription& device)
      : symbolic_(&symbolic),
        device_(&device),
        schedule_(schedule),
        shape_(schedule.tiles) {}

  const SymbolicTiledHloComputation* symbolic_;
  const DeviceDescription* device_;
  Schedule schedule_;
  TileShape shape_;
  std::vector<std::unique_ptr<TiledHloInstruction>> instructions_;
  std::deque<TiledRegion> regions_;
};

// The type in which a kContract sums, off the matrix unit.
PrimitiveType AccumulatorType(const SymbolicTiledHloInstruction& product);

// The instruction that computes a kContract as exactly as it asks, or null.
const MatrixInstruction* MatrixInstructionFor(
    const SymbolicTiledHloInstruction& product,
    const DeviceDescription& device);

}  // namespace xla

#endif  // XLA_TILING_TILED_HLO_H_
