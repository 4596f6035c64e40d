// Equality by structure. Names, metadata, annotations such as sharding, and
// control dependencies are ignored; layouts and backend configs count.
#ifndef XLA_HLO_STRUCTURE_H_
#define XLA_HLO_STRUCTURE_H_

#include <cstddef>
#include <string>

#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"

namespace xla {

// Bytes that are equal exactly when the graphs beneath the two roots are, with
// their parameters' shapes and all that they call. It is no hash, so it never
// collides, and it is as long as the graph with its constants.
std::string Fingerprint(const HloComputation& computation);

// Whether the opcode, shape and attributes agree, callees by structure.
bool IdenticalIgnoringOperands(const HloInstruction& a,
                               const HloInstruction& b);

// Whether, besides, the operands are the very same instructions.
bool Identical(const HloInstruction& a, const HloInstruction& b);

// Equal for Identical instructions. It differs from run to run.
size_t StructuralHash(const HloInstruction& instruction);

}  // namespace xla

#endif  // XLA_HLO_STRUCTURE_H_
