// Statistics are taken in at least f32, and the variance around the mean.
#include <cstdint>
#include <variant>

#include "xla/base/math.h"
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/expanders/functions.h"

namespace xla::expanders {

Expansion ExpandBatchNorm(HloInstruction* hlo) {
  const PrimitiveType type = WorkingType(Expr(hlo->operand(0)).type());
  const Exprs operands =
      Each(ToExprs(hlo->operands()), [&](Expr x) { return x.As(type); });
  const Expr x = operands[0], scale = operands[1];
  const int64_t feature = hlo->GetInt(Attribute::kFeatureIndex);
  const Ints others = OtherDimensions(x.rank(), {{feature}});
  const int64_t count = Product(SizesOf(x.hlo()->shape(), others));
  const double epsilon = std::get<double>(*hlo->Find(Attribute::kEpsilon));

  const auto spread = [&](Expr v) { return v.Along(feature, x.sizes()); };
  const auto per_deviation = [&](Expr variance) {
    return Unary(HloOpcode::kRsqrt, variance + epsilon);
  };
  const auto normalize = [&](Expr centered, Expr variance) {
    const Expr scaled = centered * spread(scale * per_deviation(variance));
    return scaled + spread(operands[2]);
  };

  if (hlo->opcode() == HloOpcode::kBatchNormInference) {
    return normalize(x - spread(operands[3]), operands[4]).As(Expr(hlo).type());
  }
  Exprs results;
  if (hlo->opcode() == HloOpcode::kBatchNormTraining) {
    const Expr mean = Sum(x, others) / count;
    const Expr centered = x - spread(mean);
    const Expr variance = Sum(centered * centered, others) / count;
    results = {normalize(centered, variance), mean, variance};
  } else {
    const Expr gradient = operands[4], factor = per_deviation(operands[3]);
    const Expr centered = x - spread(operands[2]);
    const Expr normalized = centered * spread(factor);
    const Expr by_scale = Sum(gradient * normalized, others);
    const Expr by_offset = Sum(gradient, others);
    const Expr along = normalized * spread(by_scale / count);
    const Expr projected = gradient - spread(by_offset / count) - along;
    results = {spread(scale * factor) * projected, by_scale, by_offset};
  }
  for (int64_t i = 0; i < std::ssize(results); ++i) {
    results[i] = results[i].As(hlo->shape().tuple_shapes(i).element_type());
  }
  return Tuple(results);
}

}  // namespace xla::expanders
