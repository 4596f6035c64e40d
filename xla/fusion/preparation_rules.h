// The rewrites of PrepareForKernels, and what they share.
#ifndef XLA_FUSION_PREPARATION_RULES_H_
#define XLA_FUSION_PREPARATION_RULES_H_

#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/instruction.h"
#include "xla/options/compile_options.h"
#include "xla/passes/rewrite.h"
#include "xla/target/device_description.h"

namespace xla {

// Returns the reduce or the reduce-window that takes its place.
HloInstruction* ApplyInitialValuesOnce(HloInstruction* reduce);
// These leave alone what needs no splitting.
void SplitLongReduction(HloInstruction* reduce,
                        const DeviceDescription& device);
void SplitLongProduct(HloInstruction* dot, const DeviceDescription& device,
                      const CompileOptions& options);
void SplitLongConvolution(HloInstruction* conv, const DeviceDescription& device,
                          const CompileOptions& options);
// Says whether it replaced the convolution.
bool SplitIntoPhases(HloInstruction* conv);
// Says whether it replaced the scatter.
bool ConcatenateOverwrite(HloInstruction* scatter);
void MakeScatterDense(HloInstruction* scatter);
void SplitLongScan(HloInstruction* reduce_window,
                   const DeviceDescription& device);
void SplitLongSort(HloInstruction* sort, const DeviceDescription& device);

// Spares a stable sort its own array of positions, if an operand is one.
void BreakTiesByIota(HloInstruction* sort);
void ExpandTopK(HloInstruction* top_k, const DeviceDescription& device);
// Says whether so little of the sort is read that a top-k has taken its place.
bool SortOnlyOneEnd(HloInstruction* sort, const DeviceDescription& device);

// A tuple that is taken apart again would keep its arrays from fusing.
void CancelTuples(HloComputation& computation);

inline PrimitiveType SummedType(PrimitiveType type) {
  return IsFloat(type) && BitWidth(type) < 32 ? PrimitiveType::kF32 : type;
}

inline absl::Span<HloInstruction* const> InitialValuesOf(
    const HloInstruction& reduce) {
  return reduce.operands().subspan(reduce.operand_count() / 2);
}

// The rest are for arrays of one size, which go through one variadic operation.
inline Arrays Each(absl::Span<HloInstruction* const> arrays,
                   absl::FunctionRef<HloInstruction*(HloInstruction*)> make) {
  Arrays made;
  for (HloInstruction* array : arrays) made.push_back(make(array));
  return made;
}

inline Arrays ReshapeEach(absl::Span<HloInstruction* const> arrays,
                          absl::Span<const int64_t> sizes) {
  return Each(arrays, [&](auto* array) { return MakeReshape(array, sizes); });
}

inline Arrays SliceEach(absl::Span<HloInstruction* const> arrays,
                        int64_t dimension, int64_t start, int64_t limit) {
  return Each(arrays, [&](auto* array) {
    return SliceAlong(array, dimension, start, limit);
  });
}

// The shape of a variadic operation with a result like each of `arrays`.
inline Shape ShapeOfAll(absl::Span<HloInstruction* const> arrays) {
  std::vector<Shape> shapes;
  for (const HloInstruction* array : arrays) shapes.push_back(array->shape());
  return shapes.size() == 1 ? shapes[0] : Shape::Tuple(shapes);
}

inline void ReplaceWithArrays(HloInstruction* old, const Arrays& arrays) {
  old->parent()->ReplaceInstruction(
      old, JoinLeaves(old->parent(), old->shape(), arrays));
}

}  // namespace xla

#endif  // XLA_FUSION_PREPARATION_RULES_H_
