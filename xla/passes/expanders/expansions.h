// What the passes in expanders.cc do to one instruction, a file to each.
#ifndef XLA_PASSES_EXPANDERS_EXPANSIONS_H_
#define XLA_PASSES_EXPANDERS_EXPANSIONS_H_

#include <array>

#include "absl/status/statusor.h"
#include "xla/hlo/module.h"
#include "xla/options/compile_options.h"
#include "xla/passes/expanders/expr.h"

namespace xla::expanders {

// The instruction's replacement, or the instruction itself if it should stay.
using Expansion = absl::StatusOr<Expr>;

Expansion ExpandAsync(HloInstruction* hlo);
Expansion ExpandBatchNorm(HloInstruction* hlo);
Expansion ExpandCholesky(HloInstruction* hlo);
Expansion ExpandFft(HloInstruction* hlo);
Expansion ExpandRaggedDot(HloInstruction* hlo);
Expansion ExpandRngBitGenerator(HloInstruction* hlo);
Expansion ExpandScaledDot(HloInstruction* hlo);
Expansion ExpandScan(HloInstruction* hlo);
Expansion ExpandScatter(HloInstruction* hlo, const CompileOptions& options);
Expansion ExpandSelectAndScatter(HloInstruction* hlo);
Expansion ExpandSingleDevice(HloInstruction* hlo);
Expansion ExpandTopKCall(HloInstruction* hlo);
Expansion ExpandTriangularSolve(HloInstruction* hlo);

// This one carries a state through the whole module.
absl::StatusOr<bool> ExpandRng(HloModule& module);

// scatter.cc: combines `updates[i]` into `array[rows[i]]`, with the same result
// on every run. A row of -1 is dropped. `combiner` must be elementwise.
Expr ScatterRows(Expr array, Expr rows, Expr updates,
                 const HloComputation& combiner);

// rng_bit_generator.cc: a 128-bit counter, as two u64s.
struct Counter {
  Counter Plus(Term step) const;

  Expr low;
  Expr high;
};
// Two u64s of Philox 4x32-10.
std::array<Expr, 2> Philox(Expr key, Counter counter);

}  // namespace xla::expanders

#endif  // XLA_PASSES_EXPANDERS_EXPANSIONS_H_
