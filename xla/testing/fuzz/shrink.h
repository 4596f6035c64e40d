// Cuts a failing program down to what it takes to fail.
#ifndef XLA_TESTING_FUZZ_SHRINK_H_
#define XLA_TESTING_FUZZ_SHRINK_H_

#include "absl/functional/function_ref.h"
#include "xla/testing/fuzz/random_program.h"

namespace xla::fuzz {

// Drops results, layouts and donation, opens loops and calls, and replaces
// instructions with parameters that hold their values, as long as `fails`. The
// result still has just one right value. Arrays keep their sizes.
Program Shrink(Program program, absl::FunctionRef<bool(const Program&)> fails);

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_SHRINK_H_
