// Which values a kernel computes once, a row at a time, and then re-indexes.
//
// A value that is read at two indices is as a rule computed at both. In a
// butterfly network that doubles the work with every level. But if the indices
// differ only within a row that one block can hold, one tile serves them all.
#ifndef XLA_TILING_HELD_ROWS_H_
#define XLA_TILING_HELD_ROWS_H_

#include <cstdint>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "xla/indexing/indexing_map.h"
#include "xla/tiling/fusion_view.h"

namespace xla {

// About what the registers of one core hold.
inline constexpr int64_t kLongestHeldRow = 32768;
// A product this shallow is a level of a butterfly network, spelled otherwise.
inline constexpr int64_t kLargestRadix = 8;

// Sees an array as [outer, length, stride], with rows along the middle.
struct HeldRow {
  // The three coordinates of a PositionOf.
  SymbolicExpr Outer(const SymbolicExpr& position) const {
    return JoinDigits(FloorDiv(position, length * stride));
  }
  SymbolicExpr Place(const SymbolicExpr& position) const {
    return JoinDigits(Mod(FloorDiv(position, stride), length));
  }
  SymbolicExpr Inner(const SymbolicExpr& position) const {
    return JoinDigits(Mod(position, stride));
  }
  // The position of `place` in the row through `position`.
  SymbolicExpr Move(const SymbolicExpr& position,
                    const SymbolicExpr& place) const {
    return (Outer(position) * length + place) * stride + Inner(position);
  }

  int64_t length;
  int64_t stride;
};

// The row-major position of `index`, in a form whose ranges stay tight when
// some of its digits are reversed.
SymbolicExpr PositionOf(absl::Span<const SymbolicExpr> index,
                        absl::Span<const int64_t> dimensions);

using HeldRows = absl::flat_hash_map<const HloInstruction*, HeldRow>;

// Empty unless the repeated work would compound. Any answer gives a right
// kernel.
HeldRows FindHeldRows(const FusionView& view);

// Changes `index` only where it lies outside the array, and so is never used.
// The reads of a concatenation's operands then coincide, and need no mask.
SymbolicIndex WrapIntoBounds(SymbolicIndex index,
                             absl::Span<const int64_t> dimensions);

}  // namespace xla

#endif  // XLA_TILING_HELD_ROWS_H_
