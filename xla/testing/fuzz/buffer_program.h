// Programs that are hard on copy insertion and buffer assignment.
#ifndef XLA_TESTING_FUZZ_BUFFER_PROGRAM_H_
#define XLA_TESTING_FUZZ_BUFFER_PROGRAM_H_

#include <cstdint>
#include <memory>

#include "xla/hlo/module.h"

namespace xla {

// Integer arrays flow through fusions, in-place updates, nested loops and
// conditionals, tuples, bitcasts and barriers. They are swapped, repeated,
// passed through and donated, and every result depends on all that led to it.
std::unique_ptr<HloModule> RandomBufferProgram(uint32_t seed);

}  // namespace xla

#endif  // XLA_TESTING_FUZZ_BUFFER_PROGRAM_H_
