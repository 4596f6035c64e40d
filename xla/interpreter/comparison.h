// How far one literal is from another.
#ifndef XLA_INTERPRETER_COMPARISON_H_
#define XLA_INTERPRETER_COMPARISON_H_

#include <cstdint>
#include <string>

#include "xla/hlo/literal.h"

namespace xla {

struct LiteralComparison {
  bool matches() const { return mismatch.empty(); }

  // ||actual - expected|| / ||expected|| over the finite elements; of a tuple,
  // the worst of its arrays.
  double relative_error = 0;
  // The largest absolute difference; infinite if a NaN or an infinity is wrong.
  double max_error = 0;
  // Elements that are wrong by themselves.
  int64_t mismatch_count = 0;
  // The first thing that is wrong, in words, or empty.
  std::string mismatch;
};

// Integers, preds and infinities must be equal, and NaN matches only NaN. A
// float array's relative error must be at most `tolerance`, and each element
// within 10 * tolerance * (|expected| + the array's root mean square). A
// complex number is measured by its modulus, and is NaN if either part is.
LiteralComparison CompareLiterals(const Literal& actual,
                                  const Literal& expected, double tolerance);

// A tolerance that allows for reordered sums, excess precision, and TF32.
double DefaultTolerance(PrimitiveType type);

}  // namespace xla

#endif  // XLA_INTERPRETER_COMPARISON_H_
