// Adds instructions, working out their shapes, which have no layout. Each goes
// into the computation of its operands. The arguments must be valid: only the
// verifier checks them.
#ifndef XLA_HLO_BUILDER_H_
#define XLA_HLO_BUILDER_H_

#include <cstdint>

#include "absl/types/span.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/module.h"

namespace xla {

HloInstruction* MakeConstant(HloComputation* computation, Literal literal);
HloInstruction* MakeScalar(HloComputation* computation, PrimitiveType type,
                           double value);
// A scalar constant, broadcast unless `shape` is a scalar's.
HloInstruction* MakeSplat(HloComputation* computation, const Shape& shape,
                          double value);
HloInstruction* MakeIota(HloComputation* computation, const Shape& shape,
                         int64_t dimension);

HloInstruction* MakeUnary(HloOpcode opcode, HloInstruction* operand);
HloInstruction* MakeBinary(HloOpcode opcode, HloInstruction* lhs,
                           HloInstruction* rhs);
HloInstruction* MakeCompare(ComparisonDirection direction, HloInstruction* lhs,
                            HloInstruction* rhs);
HloInstruction* MakeSelect(HloInstruction* predicate, HloInstruction* on_true,
                           HloInstruction* on_false);
HloInstruction* MakeClamp(HloInstruction* low, HloInstruction* operand,
                          HloInstruction* high);
HloInstruction* MakeConvert(HloInstruction* operand, PrimitiveType type);
HloInstruction* MakeBitcastConvert(HloInstruction* operand, PrimitiveType type);

// Dimension i of the operand becomes dimension `dimensions[i]` of the result.
HloInstruction* MakeBroadcast(HloInstruction* operand,
                              absl::Span<const int64_t> result_sizes,
                              absl::Span<const int64_t> dimensions = {});
HloInstruction* MakeReshape(HloInstruction* operand,
                            absl::Span<const int64_t> result_sizes);
// Dimension i of the result is dimension `permutation[i]` of the operand.
HloInstruction* MakeTranspose(HloInstruction* operand,
                              absl::Span<const int64_t> permutation);
HloInstruction* MakeReverse(HloInstruction* operand,
                            absl::Span<const int64_t> dimensions);
// No `strides` means all ones.
HloInstruction* MakeSlice(HloInstruction* operand,
                          absl::Span<const int64_t> starts,
                          absl::Span<const int64_t> limits,
                          absl::Span<const int64_t> strides = {});
HloInstruction* MakePad(HloInstruction* operand, HloInstruction* value,
                        PaddingConfig padding);
HloInstruction* MakeConcatenate(absl::Span<HloInstruction* const> operands,
                                int64_t dimension);
HloInstruction* MakeDynamicSlice(HloInstruction* operand,
                                 absl::Span<HloInstruction* const> starts,
                                 absl::Span<const int64_t> sizes);
HloInstruction* MakeDynamicUpdateSlice(
    HloInstruction* operand, HloInstruction* update,
    absl::Span<HloInstruction* const> starts);
// These two keep layouts: that of `shape`, and that of the operand.
HloInstruction* MakeBitcast(HloInstruction* operand, const Shape& shape);
HloInstruction* MakeCopy(HloInstruction* operand);

HloInstruction* MakeDot(HloInstruction* lhs, HloInstruction* rhs,
                        const DotDimensionNumbers& numbers,
                        PrimitiveType result_type);
HloInstruction* MakeReduce(HloInstruction* operand, HloInstruction* init,
                           absl::Span<const int64_t> dimensions,
                           HloComputation* reducer);
// The computation `opcode(p0, p1)` on scalars.
HloComputation* MakeReducer(HloModule* module, HloOpcode opcode,
                            PrimitiveType type);

// These keep the layouts of their parts.
HloInstruction* MakeTuple(HloComputation* computation,
                          absl::Span<HloInstruction* const> elements);
HloInstruction* MakeGetTupleElement(HloInstruction* tuple, int64_t index);
HloInstruction* MakeFusion(HloComputation* computation,
                           absl::Span<HloInstruction* const> operands,
                           HloComputation* fused,
                           FusionKind kind = FusionKind::kLoop);

}  // namespace xla

#endif  // XLA_HLO_BUILDER_H_
