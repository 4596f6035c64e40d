// The operations on expressions that take or make a computation.
#ifndef XLA_PASSES_EXPANDERS_FUNCTIONS_H_
#define XLA_PASSES_EXPANDERS_FUNCTIONS_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "xla/hlo/computation.h"
#include "xla/passes/expanders/expr.h"

namespace xla::expanders {

// Callbacks build a computation of their own, so they must not capture
// expressions.
using Function = absl::FunctionRef<Exprs(const Exprs&)>;
using Predicate = absl::FunctionRef<Expr(const Exprs&)>;
// Combines two lists of scalars into one.
using Combiner = absl::FunctionRef<Exprs(const Exprs&, const Exprs&)>;

Exprs Chain(Exprs first, const Exprs& second);
Exprs Part(const Exprs& all, int64_t begin, int64_t end);
Exprs Each(const Exprs& all, absl::FunctionRef<Expr(Expr)> function);
Exprs WhereEach(Expr condition, const Exprs& on_true, const Exprs& on_false);

// Several results make a tuple.
HloComputation* MakeFunction(Expr near, std::string_view name,
                             const std::vector<Shape>& parameters,
                             Function body);

// Inlines `function`.
Expr Call(const HloComputation& function, const Exprs& arguments);

// Whether each element of the results depends only on the arguments' elements
// at the same place, in a way that Map can follow.
absl::Status CheckElementwise(const HloComputation& function);
// Applies such a function to arrays of any one size. Gives the result's leaves.
Exprs Map(const HloComputation& function, const Exprs& arguments);

Exprs While(const Exprs& state, Predicate condition, Function body);
// The body also gets the number of the trip.
Exprs For(int64_t trips, const Exprs& state,
          absl::FunctionRef<Exprs(Expr, const Exprs&)> body);

// `sizes` are those of each result.
Exprs ReduceWindow(const Exprs& arrays, const Exprs& identities,
                   const Window& window, const Ints& sizes, Combiner combine);
// Each element combined with all those before it along `dimension`.
Exprs Cumulative(const Exprs& arrays, const Exprs& identities,
                 int64_t dimension, Combiner combine);
Expr CumulativeSum(Expr x, int64_t dimension);

// Vectors in ascending order of the first. Equal keys keep their order.
Exprs SortByKey(const Exprs& vectors);

}  // namespace xla::expanders

#endif  // XLA_PASSES_EXPANDERS_FUNCTIONS_H_
