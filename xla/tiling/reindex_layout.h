// Layouts in which to re-index a row is only to rename registers.
//
// A butterfly reads its row with one bit of the place cleared, and then set. If
// that bit picks a register, no element leaves its thread. So a row is put in a
// layout whose registers hold the bits that the next few levels move, and is
// converted again when those are used up.
#ifndef XLA_TILING_REINDEX_LAYOUT_H_
#define XLA_TILING_REINDEX_LAYOUT_H_

#include <optional>
#include <vector>

#include "xla/tiling/symbolic_tiled_hlo.h"
#include "xla/tiling/tile_layout.h"

namespace xla {

struct ReindexLayouts {
  TileLayout row;
  // Unset if it reads through shared memory, in any layout.
  std::optional<TileLayout> result;
};

class ReindexPlanner {
 public:
  using Node = SymbolicTiledHloInstruction;

  ReindexPlanner(const SymbolicTiledHloComputation& graph,
                 const TileShape& shape);

  // `row` is the layout that its operand would have if left alone.
  ReindexLayouts Plan(const Node& reindex, TileLayout row) const;

 private:
  const SymbolicTiledHloComputation& graph_;
  const TileShape& shape_;
  // For each node, the bits that its users will move, the soonest first.
  std::vector<Columns> upcoming_;
};

// Which register of `row` each one of `result` is. Empty if a kReindex between
// these layouts moves elements to other threads.
std::vector<int32_t> RenamedRegisters(
    const SymbolicTiledHloComputation& graph,
    const SymbolicTiledHloInstruction& reindex, const TileShape& shape,
    const TileLayout& row, const TileLayout& result);

// An estimate of whether `node` is a select within a held row that makes the
// same choice in every thread, and so is made when the kernel is compiled.
bool IsKnownForEachRegister(const SymbolicTiledHloComputation& graph,
                            const SymbolicTiledHloInstruction& node,
                            const TileShape& shape, const TileLayout& layout);

}  // namespace xla

#endif  // XLA_TILING_REINDEX_LAYOUT_H_
