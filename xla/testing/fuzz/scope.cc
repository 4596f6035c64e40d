#include "xla/testing/fuzz/scope.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/log/check.h"
#include "xla/hlo/shape_inference.h"
#include "xla/hlo/text/printer.h"
#include "xla/passes/rewrite.h"

namespace xla::fuzz {

using enum HloOpcode;
using PrimitiveType::kF32, PrimitiveType::kF64, PrimitiveType::kF8E3M4,
    PrimitiveType::kF8E8M0FNU, PrimitiveType::kPred, PrimitiveType::kS32;

double ExactLimit(PrimitiveType type) {
  if (!Rounds(type)) return static_cast<double>(MaxInteger(type));
  if (type == kF8E8M0FNU) return 0;
  if (type == kF8E3M4) return 15;  // Its range ends before its precision.
  // Larger bounds find nothing new in f64.
  return std::ldexp(
      1, std::min(FormatOf(ComponentType(type)).mantissa_bits + 1, 24));
}

Hlo WithInferredShape(Hlo x) {
  const absl::StatusOr<Shape> shape = InferShape(*x);
  CHECK_OK(shape.status()) << PrintHloInstruction(*x);
  x->set_shape(*shape);
  return x;
}

Scope Scope::Nested(std::string_view name) const {
  Scope inner(random_, module()->AddComputation(name), nullptr);
  inner.depth_ = depth_ + 1;
  return inner;
}

void Scope::Offer(Hlo x) {
  const std::vector<Hlo> leaves = SplitIntoLeaves(x);
  // The first is the main one, and so is to be the newest.
  pool_.insert(pool_.end(), leaves.rbegin(), leaves.rend());
}

double Scope::Bound(Hlo x) const {
  if (const auto found = bounds_.find(x); found != bounds_.end()) {
    return found->second;
  }
  if (TypeOf(x) == kPred) return 1;
  if (InfoOf(x->opcode()).kind != OpcodeKind::kMovement ||
      x->opcode() == kBitcastConvert || x->operands().empty()) {
    return kAnything;
  }
  double bound = 0;
  for (const Hlo operand : x->operands()) {
    if (TypeOf(operand) == TypeOf(x)) bound = std::max(bound, Bound(operand));
  }
  return bound;
}

Hlo Scope::WithBound(Hlo x, double bound) {
  // Only the types that round are kept from overflowing.
  if (Rounds(TypeOf(x))) bounds_[x] = bound;
  return x;
}

Hlo Scope::Tame(Hlo x, double bound) {
  const PrimitiveType type = TypeOf(x);
  if (!Rounds(type) || Bound(x) <= bound || type == kF8E8M0FNU) return x;
  bound = std::floor(std::min({bound, ExactLimit(type), 6.0}));
  CHECK_GE(bound, 1);
  if (IsComplex(type)) {
    const auto part = [&](HloOpcode opcode) {
      return Tame(WithInferredShape(Add(opcode, {x})), bound);
    };
    return WithBound(
        WithInferredShape(Add(kComplex, {part(kReal), part(kImag)})), bound);
  }
  if (Bound(x) != kAnything && random_.OneIn(4)) {
    const Shape scalar = Shape::Scalar(type);
    return WithBound(MakeClamp(Splat(scalar, -bound), x, Splat(scalar, bound)),
                     bound);
  }
  // Unlike a clamp, a remainder lets an error in a large value show.
  const Hlo whole = MakeConvert(x, kS32);
  return WithBound(MakeConvert(MakeBinary(kRemainder, whole,
                                          Splat(whole->shape(), bound + 1)),
                               type),
                   bound);
}

Hlo Scope::TameForSum(Hlo x, int64_t terms, double limit) {
  if (!Rounds(TypeOf(x))) return x;
  const auto count = static_cast<double>(std::max<int64_t>(terms, 1));
  if (limit >= count) return Tame(x, limit / count);
  return Tame(Convert(x, kF32), ExactLimit(kF32) / count);
}

Hlo Scope::Canonical(Hlo x) {
  if (TypeOf(x) == kF8E8M0FNU) x = Convert(x, kF32);
  if (!Rounds(TypeOf(x))) return x;
  x = Tame(x, ExactLimit(kF32));
  return WithBound(MakeBinary(kAdd, x, Splat(x->shape(), 0)), Bound(x));
}

Hlo Scope::Convert(Hlo x, PrimitiveType type) {
  if (IsComplex(TypeOf(x)) && !IsComplex(type)) {
    x = WithBound(WithInferredShape(Add(random_.OneOf({kReal, kImag}), {x})),
                  Bound(x));
  }
  if (TypeOf(x) == type) return x;
  const double bound = Bound(x);
  return WithBound(MakeConvert(x, type),
                   bound < ExactLimit(type) ? bound : kAnything);
}

Hlo Scope::Input(Literal value) {
  if (arguments_ == nullptr || random_.OneIn(value.shape().rank() ? 12 : 2)) {
    return MakeConstant(computation_, std::move(value));
  }
  arguments_->push_back(value);
  return computation_->AddParameter(value.shape());
}

Hlo Scope::Input(const Shape& shape, double bound) {
  const PrimitiveType type = shape.element_type();
  if (type == kF8E8M0FNU) return Input(random_.WholeNumbers(shape, 1, 99));
  if (!IsComplex(type) && type != kPred &&
      (bound == kAnything || !Rounds(type)) &&
      random_.OneIn(random_.is_exact() ? 4 : 1)) {
    return Input(random_.Oddities(shape));
  }
  bound = std::floor(
      std::min({bound, ExactLimit(type), random_.OneOf({3.0, 9.0, 100.0})}));
  const auto most = static_cast<int64_t>(Rounds(type) ? bound : 100);
  const Hlo input = Input(random_.WholeNumbers(shape, -most, most));
  bounds_[input] = static_cast<double>(most);
  return input;
}

Hlo Scope::Fit(Hlo x, const Shape& shape) {
  const int64_t count = shape.element_count();
  const int64_t copies = (count + CountOf(x) - 1) / CountOf(x);
  x = MakeReshape(x, {CountOf(x)});
  if (copies > 1) {
    x = MakeBroadcast(x, {copies, CountOf(x)}, {1});
    x = MakeReshape(x, {CountOf(x)});
  }
  const int64_t start = random_.Between(0, CountOf(x) - count);
  return MakeReshape(MakeSlice(x, {start}, {start + count}),
                     shape.dimensions());
}

// A new input that reaches `shape` through one operation.
Hlo Scope::Disguised(const Shape& shape, double bound) {
  const PrimitiveType type = shape.element_type();
  const int64_t rank = shape.rank();
  switch (random_.Below(6)) {
    case 0: {
      const Ints order = random_.Permutation(rank);
      Ints sizes(rank);
      for (int64_t i = 0; i < rank; ++i) sizes[order[i]] = shape.dimensions(i);
      return MakeTranspose(Input(Shape(type, sizes), bound), order);
    }
    case 1: {
      Ints starts(rank);
      Ints limits(shape.dimensions().begin(), shape.dimensions().end());
      const int64_t i = random_.Below(rank);
      limits[i] += starts[i] = random_.OneOf({0, 1, 2, 4, 8});
      Ints sizes = limits;
      sizes[i] += random_.OneOf({0, 1, 8});
      return MakeSlice(Input(Shape(type, sizes), bound), starts, limits);
    }
    case 2:
      return Convert(Input(shape.WithType(random_.Type()), bound), type);
    case 3:
      return Convert(
          MakeIota(computation_, shape.WithType(kS32), random_.Below(rank)),
          type);
    default: {
      const Ints kept = random_.Subset(rank, random_.Below(rank));
      return MakeBroadcast(Input(Shape(type, SizesOf(shape, kept)), bound),
                           shape.dimensions(), kept);
    }
  }
}

Hlo Scope::Operand(const Shape& shape, double bound) {
  std::vector<Hlo> alike;
  for (const Hlo x : pool_) {
    if (x->shape().dimensions() == shape.dimensions()) alike.push_back(x);
  }
  Hlo x = nullptr;
  if (!alike.empty() && random_.OneIn(2)) {
    x = alike[random_.Below(std::ssize(alike))];
  } else if (!pool_.empty() && random_.OneIn(8)) {
    x = pool_[random_.Below(std::ssize(pool_))];
    x = CountOf(x) > 0 ? Fit(x, shape) : Input(shape, bound);
  } else if (random_.OneIn(random_.is_exact() ? 10 : 3)) {
    // Those that algebraic rules look for.
    x = Splat(shape.WithType(shape.element_type() == kF64 ? kF64 : kF32),
              random_.OneOf({0.0, -0.0, 1.0, 1.0, -1.0, 2.0, 0.25, kAnything,
                             -kAnything}));
  } else if (shape.rank() > 0 && random_.OneIn(3)) {
    x = Disguised(shape, bound);
  } else {
    x = Input(shape, bound);
  }
  return Tame(Convert(x, shape.element_type()), bound);
}

Hlo Scope::Indices(const Shape& shape, int64_t most) {
  if (random_.OneIn(10)) return Operand(shape);
  if (random_.OneIn(5)) {
    const double modulus = std::min(static_cast<double>(most + 2),
                                    ExactLimit(shape.element_type()));
    return MakeBinary(kRemainder, Operand(shape), Splat(shape, modulus));
  }
  const int64_t excess = random_.OneIn(2) ? 0 : 1 + most / 8;
  return Input(random_.WholeNumbers(shape, -excess, most + excess));
}

Hlo Scope::Add(HloOpcode opcode, absl::Span<const Hlo> operands) {
  return computation_->AddInstruction(
      opcode, operands[0]->shape().WithoutLayout(), operands);
}

Hlo Scope::Splat(const Shape& shape, double value) {
  if (!IsComplex(shape.element_type())) {
    return WithBound(MakeSplat(computation_, shape, value),
                     value == std::floor(value) ? std::fabs(value) : kAnything);
  }
  const PrimitiveType type = shape.element_type();
  return Convert(Splat(shape.WithType(ComponentType(type)), value), type);
}

}  // namespace xla::fuzz
