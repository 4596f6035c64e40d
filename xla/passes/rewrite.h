// Small edits and queries that several passes share.
#ifndef XLA_PASSES_REWRITE_H_
#define XLA_PASSES_REWRITE_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"

namespace xla {

using Arrays = std::vector<HloInstruction*>;

// Whether it is a constant whose value the module's text gives.
bool IsKnownConstant(const HloInstruction& instruction);

// The scalar constant that the instruction is or broadcasts, or null.
HloInstruction* SplatScalar(HloInstruction* instruction);

// Also true of a bitcast-convert between types of one width.
bool ActsElementwise(const HloInstruction& instruction);

// Whether it or one of its operands has a dynamic dimension.
bool TouchesDynamicShape(const HloInstruction& instruction);

// Whether a bitcast would see `replacement` differently from `old`. Nothing
// else inside a computation depends on layouts.
bool ChangesABitcast(const HloInstruction& old,
                     const HloInstruction& replacement);

// HloComputation::ReplaceInstruction, through a copy if ChangesABitcast.
void Replace(HloInstruction* old, HloInstruction* replacement);

// Clones `callee` into `caller`, and returns what stands for its root. The
// clones are appended to `added`, if given.
HloInstruction* InlineComputation(
    const HloComputation& callee, HloComputation* caller,
    absl::Span<HloInstruction* const> arguments,
    std::vector<HloInstruction*>* added = nullptr);

// Applies a function of scalar arithmetic to arrays, element by element.
HloInstruction* ApplyToArrays(const HloComputation& function,
                              absl::Span<HloInstruction* const> arrays);

// An instruction for each leaf of a possibly nested tuple, depth first. It
// looks through `tuple` instructions, and else adds get-tuple-elements.
std::vector<HloInstruction*> SplitIntoLeaves(HloInstruction* instruction);

// The inverse: nests the leaves in tuples as `shape` does.
HloInstruction* JoinLeaves(HloComputation* computation, const Shape& shape,
                           absl::Span<HloInstruction* const> leaves);

// One constant for each leaf, nested as `literal` is.
HloInstruction* MakeConstantTree(HloComputation* computation,
                                 const Literal& literal);

// A broadcast of a scalar with no bit set. Unlike MakeSplat, for any type.
HloInstruction* MakeZeros(HloComputation* computation, const Shape& shape);

// Set if `function` is one operation on its parameters.
std::optional<HloOpcode> OnlyOperation(const HloComputation& function);

// The part of `array` from `start` up to `limit` along one dimension.
HloInstruction* SliceAlong(HloInstruction* array, int64_t dimension,
                           int64_t start, int64_t limit);

// A convert, unless `hlo` has that type already.
HloInstruction* As(PrimitiveType type, HloInstruction* hlo);

// Says whether there was anything to remove.
bool RemoveDeadInstructions(HloComputation& computation);

}  // namespace xla

#endif  // XLA_PASSES_REWRITE_H_
