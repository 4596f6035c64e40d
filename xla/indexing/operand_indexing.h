// All of HLO's data movement: which elements of its operands an element of a
// result is made from. Arrays are row-major and not empty.
#ifndef XLA_INDEXING_OPERAND_INDEXING_H_
#define XLA_INDEXING_OPERAND_INDEXING_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/instruction.h"
#include "xla/indexing/indexing_map.h"

namespace xla {

// The element of an operand that goes into element `index` of the result.
// `inner` is a point within ReducedSizes for an operation that has those, and
// the values of the StartIndices for one that has those. The map is valid where
// the operand is read at all, and not, say, the padding around it.
IndexingMap OperandIndexing(const HloInstruction& hlo, int64_t operand,
                            absl::Span<const SymbolicExpr> index,
                            absl::Span<const SymbolicExpr> inner = {});

// What a reduce, reduce-window, dot or convolution runs over for one result.
std::vector<int64_t> ReducedSizes(const HloInstruction& hlo);

// A reduce-window that gives the running totals along one dimension.
struct Cumulation {
  int64_t dimension;
  bool is_reversed;
};
std::optional<Cumulation> AsCumulation(const HloInstruction& hlo);

// An element of an operand that, once clamped, says where a window starts.
struct StartIndex {
  int64_t operand;
  SymbolicIndex index;
  Interval clamp;
};

// For element `index` of a dynamic-slice, a gather or a dynamic-update-slice,
// or of a scatter's updates. A scatter drops a window that does not fit, so its
// clamp is one wider at each end.
std::vector<StartIndex> StartIndices(const HloInstruction& hlo,
                                     absl::Span<const SymbolicExpr> index);

// Where a dynamic-update-slice or a scatter puts element `index` of its update.
IndexingMap UpdateIndexing(const HloInstruction& hlo,
                           absl::Span<const SymbolicExpr> index,
                           absl::Span<const SymbolicExpr> starts);

}  // namespace xla

#endif  // XLA_INDEXING_OPERAND_INDEXING_H_
