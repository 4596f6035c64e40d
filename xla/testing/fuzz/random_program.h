// Random valid programs, with their inputs.
#ifndef XLA_TESTING_FUZZ_RANDOM_PROGRAM_H_
#define XLA_TESTING_FUZZ_RANDOM_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <vector>

#include "xla/hlo/literal.h"
#include "xla/hlo/module.h"
#include "xla/testing/fuzz/random.h"

namespace xla::fuzz {

struct Program {
  Program Clone() const { return {module->Clone(), arguments}; }
  // Removes all that the result does not need, and parameters too unless
  // some are donated.
  void Prune();

  std::unique_ptr<HloModule> module;
  std::vector<Literal> arguments;
};

Program RandomProgram(uint64_t seed, Style style = Style::kExact);

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_RANDOM_PROGRAM_H_
