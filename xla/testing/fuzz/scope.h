// One computation of a random program, while it grows.
//
// Results are compared exactly, so no value may depend on the order of a sum,
// on a fused multiply-add or on TF32. A scope therefore knows which arrays hold
// only whole numbers, and how large those can be. Floats that are to be summed
// or multiplied are first made small enough that nothing rounds. The others may
// hold anything, NaN included.
#ifndef XLA_TESTING_FUZZ_SCOPE_H_
#define XLA_TESTING_FUZZ_SCOPE_H_

#include <cstdint>
#include <limits>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "xla/hlo/builder.h"
#include "xla/testing/fuzz/random.h"

namespace xla::fuzz {

using Hlo = HloInstruction*;

// The bound of an array that may hold anything.
inline constexpr double kAnything = std::numeric_limits<double>::infinity();

inline PrimitiveType TypeOf(Hlo x) { return x->shape().element_type(); }
inline int64_t RankOf(Hlo x) { return x->shape().rank(); }
inline int64_t CountOf(Hlo x) { return x->shape().element_count(); }
inline Ints DimensionsOf(Hlo x) {
  return {x->shape().dimensions().begin(), x->shape().dimensions().end()};
}
inline bool Rounds(PrimitiveType type) { return IsFloat(ComponentType(type)); }

// The type has every whole number of at most this magnitude.
double ExactLimit(PrimitiveType type);

// Gives an instruction that has all its attributes its shape.
Hlo WithInferredShape(Hlo x);

class Scope {
 public:
  // The entry takes new inputs as parameters, and appends to `arguments`.
  Scope(Random& random, HloComputation* entry, std::vector<Literal>* arguments)
      : random_(random), computation_(entry), arguments_(arguments) {}
  // A new computation, for `this` to call. Its inputs are constants.
  Scope Nested(std::string_view name) const;

  Random& random() const { return random_; }
  HloComputation* computation() const { return computation_; }
  HloModule* module() const { return computation_->parent(); }
  int depth() const { return depth_; }

  // The arrays that later steps may use, oldest first.
  const std::vector<Hlo>& pool() const { return pool_; }
  // Adds an array, or those of a tuple.
  void Offer(Hlo x);

  // No element of `x`, or part of one, has a larger magnitude. If this is
  // finite, they are all whole numbers.
  double Bound(Hlo x) const;
  Hlo WithBound(Hlo x, double bound);

  // An array like `x` whose bound is at most `bound`, which is at least 1.
  // Integers wrap exactly, and stay as they are.
  Hlo Tame(Hlo x, double bound);
  // The same for a sum of `terms` elements, which must not exceed `limit`. The
  // result is f32 if the type of `x` is too narrow.
  Hlo TameForSum(Hlo x, int64_t terms, double limit);
  // Without NaN or -0, whose signs the operations before it need not keep.
  Hlo Canonical(Hlo x);
  Hlo Convert(Hlo x, PrimitiveType type);
  // Cuts or repeats the elements of `x`, which has some, to fill the sizes.
  Hlo Fit(Hlo x, const Shape& shape);

  // A parameter or a constant with this value.
  Hlo Input(Literal value);
  // The same, with a random value. It is within `bound` if its type rounds.
  Hlo Input(const Shape& shape, double bound = kAnything);
  // From the pool, or new, and perhaps by way of a few operations.
  Hlo Operand(const Shape& shape, double bound = kAnything);
  // Mostly from 0 to `most`, but some lie outside.
  Hlo Indices(const Shape& shape, int64_t most);

  // Without attributes or a shape, for WithInferredShape to finish.
  Hlo Add(HloOpcode opcode, absl::Span<const Hlo> operands);
  Hlo Splat(const Shape& shape, double value);

 private:
  Hlo Disguised(const Shape& shape, double bound);

  Random& random_;
  HloComputation* computation_;
  std::vector<Literal>* arguments_;  // Null unless this is the entry.
  int depth_ = 0;
  std::vector<Hlo> pool_;
  absl::flat_hash_map<Hlo, double> bounds_;
};

}  // namespace xla::fuzz

#endif  // XLA_TESTING_FUZZ_SCOPE_H_
