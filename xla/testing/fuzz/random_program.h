// Random programs whose results have just one right value.
#ifndef XLA_TESTING_FUZZ_RANDOM_PROGRAM_H_
#define XLA_TESTING_FUZZ_RANDOM_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "xla/hlo/literal.h"
#include "xla/hlo/module.h"

namespace xla::fuzz {

struct Program {
  Program Clone() const { return {module->Clone(), arguments}; }
  // Removes all that the result does not need, and parameters too unless the
  // module's header counts on them.
  void Prune();

  std::unique_ptr<HloModule> module;
  std::vector<Literal> arguments;
};

// Only the sign of a zero and the bits of a NaN are left open in its results.
Program RandomProgram(uint64_t seed);

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_RANDOM_PROGRAM_H_
