// Runs the computations that reduce, sort, scatter and the like apply to
// elements.
#ifndef XLA_INTERPRETER_SCALAR_FUNCTION_H_
#define XLA_INTERPRETER_SCALAR_FUNCTION_H_

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/literal.h"
#include "xla/interpreter/scalar_operation.h"

namespace xla::interpreter {

using Runner =
    std::function<Literal(const HloComputation&, std::vector<Literal>)>;

// A computation from scalars to a scalar or a tuple of them. Nearly all are
// just elementwise operations, and those run without making literals.
class ScalarFunction {
 public:
  // `run` evaluates any computation, and is used for the others.
  ScalarFunction(const HloComputation& computation, Runner run);

  // The results last until the next call.
  absl::Span<const Element> operator()(absl::Span<const Element> arguments);

  // Whether it adds its two float parameters and does nothing else.
  bool is_float_sum() const { return is_float_sum_; }

 private:
  struct Step {
    ScalarOperation operation;
    std::array<int64_t, 3> operands;
    int64_t result;
  };

  const HloComputation& computation_;
  Runner run_;
  bool is_float_sum_ = false;
  // The parameters come first. Empty if `run_` is needed.
  std::vector<Element> registers_;
  std::vector<Step> steps_;
  std::vector<int64_t> result_registers_;
  std::vector<Element> results_;
};

// Folds elements into running values, one for each array of a variadic
// operation. A float sum runs in double, and is rounded once.
class Accumulator {
 public:
  Accumulator(ScalarFunction& reducer, size_t array_count);

  // Each of these takes element `i` of every one of `arrays`.
  void Start(absl::Span<const Literal> arrays, int64_t i);
  void Add(absl::Span<const Literal> arrays, int64_t i);
  void Store(absl::Span<Literal> arrays, int64_t i) const;

 private:
  ScalarFunction& reducer_;
  double sum_ = 0;
  // The running values, and then room for the new elements.
  std::vector<Element> arguments_;
};

}  // namespace xla::interpreter

#endif  // XLA_INTERPRETER_SCALAR_FUNCTION_H_
