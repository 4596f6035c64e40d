// A scan's function takes a slice of each input and then the carries. It gives
// a slice of each output and then the new carries.
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/hlo/builder.h"
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/expanders/functions.h"
#include "xla/passes/rewrite.h"

namespace xla::expanders {
namespace {

struct Scan {
  explicit Scan(const HloInstruction& hlo)
      : function(*hlo.to_apply()),
        dimension(hlo.dimensions(0)),
        length(hlo.operand(0)->shape().dimensions(dimension)),
        is_reverse(hlo.GetBool(Attribute::kIsReverse)) {
    const int64_t count = hlo.GetInt(Attribute::kNumCarries);
    inputs = ToExprs(hlo.operands().first(hlo.operand_count() - count));
    carries = ToExprs(hlo.operands().last(count));
    outputs = hlo.shape().is_tuple() ? hlo.shape().tuple_shapes()
                                     : std::vector{hlo.shape()};
    outputs.resize(outputs.size() - count);
  }

  // Whether carries can stand for inputs, and each element is on its own.
  bool CombinesElementwise() const {
    if (inputs.size() != carries.size()) return false;
    const Ints sizes = carries[0].sizes();
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Shape& carry = carries[i].hlo()->shape();
      if (carry != function.parameters()[i]->shape() ||
          carries[i].sizes() != sizes) {
        return false;
      }
    }
    return CheckElementwise(function).ok() &&
           absl::c_all_of(outputs, [&](const Shape& output) {
             return ToInts(output.dimensions()) == inputs[0].sizes();
           });
  }

  Exprs InParallel() const {
    const int64_t count = std::ssize(carries), first = std::ssize(outputs);
    const auto orient = [&](Expr x) {
      return is_reverse ? x.Reverse(dimension) : x;
    };
    const Exprs slices = Each(inputs, orient);
    Exprs sequence;
    for (int64_t i = 0; i < count; ++i) {
      sequence.push_back(
          Concatenate({carries[i].Unsqueeze(dimension), slices[i]}, dimension));
    }
    // The function may have no identity, so a flag tells values from padding.
    sequence.push_back(
        Full(slices[0], PrimitiveType::kPred, sequence[0].sizes(), 1));
    const Exprs zeros =
        Each(sequence, [](Expr x) { return Full(x, x.type(), {}, 0); });
    const Exprs prefixes = Part(
        Cumulative(sequence, zeros, dimension,
                   [&](const Exprs& a, const Exprs& b) {
                     const Exprs both = Map(
                         function, Chain(Part(b, 0, count), Part(a, 0, count)));
                     const Exprs if_b = WhereEach(
                         a[count],
                         Chain(Part(both, first, first + count), {a[count]}),
                         b);
                     return WhereEach(b[count], if_b, a);
                   }),
        0, count);
    const Exprs before =
        Each(prefixes, [&](Expr x) { return x.Slice(dimension, 0, length); });
    const Exprs results =
        Each(Part(Map(function, Chain(slices, before)), 0, first), orient);
    return Chain(
        results, Each(prefixes, [&](Expr x) {
          return x.Slice(dimension, length, length + 1).Squeeze(dimension);
        }));
  }

  Exprs InALoop() const {
    Exprs results;
    for (const Shape& shape : outputs) {
      results.emplace_back(MakeZeros(inputs[0].hlo()->parent(), shape));
    }
    results = Chain(results, carries);
    if (length == 0) return results;
    const int64_t first = std::ssize(outputs), end = std::ssize(results);
    const Exprs last =
        For(length, Chain(results, inputs), [&](Expr trip, const Exprs& state) {
          const Expr at = is_reverse ? length - 1 - trip : trip;
          const Exprs arrays = Part(state, end, std::ssize(state));
          const Exprs slices = Each(arrays, [&](Expr x) {
            return x.At(dimension, at).Squeeze(dimension);
          });
          const Expr step =
              Call(function, Chain(slices, Part(state, first, end)));
          Exprs next =
              step.hlo()->shape().is_tuple() ? Untuple(step) : Exprs{step};
          for (int64_t i = 0; i < first; ++i) {
            next[i] =
                state[i].With(dimension, at, next[i].Unsqueeze(dimension));
          }
          return Chain(next, arrays);
        });
    return Part(last, 0, end);
  }

  const HloComputation& function;
  int64_t dimension;
  int64_t length;
  bool is_reverse;
  Exprs inputs, carries;
  std::vector<Shape> outputs;
};

}  // namespace

Expansion ExpandScan(HloInstruction* hlo) {
  const Scan scan(*hlo);
  const Exprs results =
      hlo->GetBool(Attribute::kIsAssociative) && scan.CombinesElementwise()
          ? scan.InParallel()
          : scan.InALoop();
  return hlo->shape().is_tuple() ? Tuple(results) : results[0];
}

}  // namespace xla::expanders
