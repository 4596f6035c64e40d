// A fusion as a graph over the axes of one kernel, before tile sizes are
// chosen.
//
// Each node stands for one value at every point of the axes that it depends
// on. Data movement has no nodes: it has gone into the addresses of the loads.
// A reduction binds its axes as a sum binds its index, so the same axis may be
// free elsewhere. That is how a softmax reads its row once: the maximum, the
// sum and the result all run over one axis, and share one load.
#ifndef XLA_TILING_SYMBOLIC_TILED_HLO_H_
#define XLA_TILING_SYMBOLIC_TILED_HLO_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/inlined_vector.h"
#include "absl/status/statusor.h"
#include "xla/hlo/instruction.h"
#include "xla/indexing/indexing_map.h"
#include "xla/tiling/access.h"
#include "xla/tiling/axis.h"
#include "xla/tiling/fusion_view.h"

namespace xla {

// A place in a row that is made of the bits of some axes, with others flipped.
struct BitMoves {
  struct Move {
    int axis;
    int from;
    int to;
  };

  std::vector<Move> moves;
  int64_t flipped = 0;
};

struct SymbolicTiledHloInstruction {
  using List = absl::InlinedVector<const SymbolicTiledHloInstruction*, 2>;

  enum class Kind : uint8_t {
    kLoad,      // Element `address` of `hlo`; zero unless `condition`.
    kConstant,  // The scalar `hlo`.
    kZero,
    kIota,         // The value of `address`.
    kClamp,        // Its operand within `clamp`, for use in an expression.
    kElementwise,  // `hlo` on the operands.
    kSelect,       // The first operand if `condition`, else the second.
    kReduce,       // The inputs and then the initial values of `hlo`.
    kScan,         // The same, for a cumulative reduce-window.
    kSort,         // The operands of `hlo`. Only `number` places are read.
    kResult,       // Result `number` of one of those three.
    kContract,     // The sum of the products of two operands.
    kReindex,      // Its operand, at place `address` of the axis `along`.
    // Element `address` of a recurrence's state: its operand on the first step,
    // and then `next` of the step before. If `number`, the steps run backwards.
    kCarried,
    // What its operand, a kCarried, is after the last step. If it has a second,
    // the steps go on for as long as that is true.
    kFinal,
    kStore,  // To `address` of output `number`, if `condition`.
  };

  bool is_access() const { return kind == Kind::kLoad || kind == Kind::kStore; }
  bool is_reduction() const {
    return kind == Kind::kReduce || kind == Kind::kContract;
  }
  bool has_results() const {
    return kind == Kind::kReduce || kind == Kind::kScan || kind == Kind::kSort;
  }
  bool is(HloOpcode opcode) const {
    return kind == Kind::kElementwise && hlo->opcode() == opcode;
  }
  // Whether it is a store that must combine with what other threads write.
  bool is_atomic() const;
  // The variable by which expressions refer to a kClamp.
  int variable() const { return kMaxAxes + id; }

  Kind kind;
  const HloInstruction* hlo = nullptr;
  PrimitiveType type = PrimitiveType::kPred;
  List operands = {};
  SymbolicExpr address = {};
  Predicate condition = {};
  Interval clamp = {};
  int64_t number = 0;
  AxisSet reduced = {};  // What a kReduce or a kContract runs over.

  // The one axis of a kScan, a kSort, a kReindex or a kCarried.
  AxisSet along = {};
  const SymbolicTiledHloInstruction* next = nullptr;

  // The rest follows from the above.
  int id = 0;         // The place in the computation.
  AxisSet axes = {};  // What it depends on.
  List clamps = {};   // The loaded values in `address` and `condition`.
  Access access = {};
  std::optional<BitMoves> bit_moves = {};  // Of a kReindex.
  // The largest load beneath it, short of any reduction.
  const SymbolicTiledHloInstruction* largest_load = nullptr;
  // The maximum of a softmax's row. It is set on that maximum, on the sums that
  // can share its loop, and on what lies between them; see running_maximum.h.
  const SymbolicTiledHloInstruction* running = nullptr;
  // Whether it needs a product or a running maximum, and so cannot be fetched
  // trips ahead of its use.
  bool is_chained = false;
};

struct SymbolicTiledHloComputation {
  // The error says what keeps the view from being one kernel.
  static absl::StatusOr<SymbolicTiledHloComputation> Analyze(
      const FusionView& view);

  int axis_count() const { return static_cast<int>(axis_sizes.size()); }
  bool has_reindexing() const;
  double PointCount(AxisSet axes) const;
  // The bytes that a load or a store covers over the whole kernel.
  double BytesOf(const SymbolicTiledHloInstruction& access) const;
  // The largest of the operands' largest loads, or null.
  const SymbolicTiledHloInstruction* LargestLoadUnder(
      const SymbolicTiledHloInstruction& node) const;
  std::string ToString() const;

  std::vector<int64_t> axis_sizes;
  // Some reduction, scan or sort runs over these, so one block covers them.
  AxisSet sequential;
  // Those of them that a sort or a held row needs within one tile.
  AxisSet whole;
  // Those that a recurrence runs along, one point to a trip.
  AxisSet stepped;
  // The axes of scans and of loops' steps, which are never split or merged.
  AxisSet ordered;
  // Blocks share out these.
  AxisSet parallel;
  // Operands come first.
  std::vector<std::unique_ptr<SymbolicTiledHloInstruction>> instructions;
  SymbolicTiledHloInstruction::List stores;
  // For a comparison of positions, a kIota that is negative where it fails.
  absl::flat_hash_map<const SymbolicTiledHloInstruction*,
                      const SymbolicTiledHloInstruction*>
      margins;
};

}  // namespace xla

#endif  // XLA_TILING_SYMBOLIC_TILED_HLO_H_
