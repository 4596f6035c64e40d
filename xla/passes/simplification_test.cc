// Random programs must give the same bits before and after simplification.
// tests/lit/passes shows what each rule does.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memory>
#include <random>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/text/printer.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"
#include "xla/passes/passes.h"

namespace xla {
namespace {

using enum PrimitiveType;
using Sizes = std::vector<int64_t>;

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {
    module_.set_entry(entry_);
    std::vector<HloInstruction*> results;
    for (int i = 0; i < 3; ++i) {
      HloInstruction* x = Leaf(Shape(RandomType(), RandomSizes(Below(4))));
      for (int64_t steps = Below(9); steps >= 0; --steps) {
        if (x->shape().element_count() < 500 && x->shape().rank() < 6) {
          x = Step(x);
        }
      }
      results.push_back(x);
    }
    entry_->set_root(MakeTuple(entry_, results));
  }

  HloModule& module() { return module_; }
  const std::vector<Literal>& arguments() const { return arguments_; }

 private:
  int64_t Below(int64_t limit) {
    return static_cast<int64_t>(random_()) % limit;
  }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return choices.begin()[Below(std::ssize(choices))];
  }

  PrimitiveType RandomType() {
    return OneOf({kF32, kF32, kBF16, kF16, kF64, kS32, kS32, kS8, kU8, kPred});
  }
  int64_t RandomSize() {
    return Below(40) == 0 ? 0 : OneOf<int64_t>({1, 1, 2, 2, 3, 4});
  }
  Sizes RandomSizes(int64_t rank) {
    Sizes sizes(rank);
    for (int64_t& size : sizes) size = RandomSize();
    return sizes;
  }
  Sizes Permutation(int64_t rank) {
    Sizes order;
    for (int64_t i = 0; i < rank; ++i) {
      order.insert(order.begin() + Below(i + 1), i);
    }
    return order;
  }
  Sizes Subset(int64_t rank) {
    Sizes subset;
    for (int64_t i = 0; i < rank; ++i) {
      if (Below(2) == 0) subset.push_back(i);
    }
    return subset;
  }

  Literal RandomValue(const Shape& shape) {
    constexpr double kInf = std::numeric_limits<double>::infinity();
    Literal value(shape);
    for (int64_t i = 0; i < shape.element_count(); ++i) {
      value.SetFromDouble(
          i, OneOf({0.0, -0.0, 1.0, -1.0, 2.0, 0.25, 3.0, -7.0, 0.1, 300.0,
                    1e-7, kInf, -kInf, std::nan("")}));
    }
    return value;
  }

  // A parameter or a constant, perhaps broadcast.
  HloInstruction* Leaf(const Shape& shape) {
    if (shape.rank() > 0 && Below(3) != 0) {
      const Sizes kept = Below(2) == 0 ? Sizes() : Subset(shape.rank());
      return MakeBroadcast(
          Leaf(Shape(shape.element_type(), SizesOf(shape, kept))),
          shape.dimensions(), kept);
    }
    if (Below(2) == 0) return MakeConstant(entry_, RandomValue(shape));
    arguments_.push_back(RandomValue(shape));
    return entry_->AddParameter(shape);
  }

  HloInstruction* Broadcast(HloInstruction* x) {
    const int64_t rank = x->shape().rank();
    Sizes sizes = RandomSizes(rank + Below(3));
    Sizes places = Permutation(std::ssize(sizes));
    places.resize(rank);
    if (Below(4) != 0) std::ranges::sort(places);
    for (int64_t i = 0; i < rank; ++i)
      sizes[places[i]] = x->shape().dimensions(i);
    return MakeBroadcast(x, sizes, places);
  }

  // Merges, splits, adds and drops dimensions.
  HloInstruction* Reshape(HloInstruction* x) {
    Sizes sizes;
    for (const int64_t size : x->shape().dimensions()) {
      if (Below(4) == 0) sizes.push_back(1);
      if (size == 1 && Below(2) == 0) continue;
      if (!sizes.empty() && Below(4) == 0) {
        sizes.back() *= size;
      } else if (size % 2 == 0 && Below(3) == 0) {
        sizes.insert(sizes.end(), {size / 2, 2});
      } else {
        sizes.push_back(size);
      }
    }
    if (Below(4) == 0) sizes.push_back(1);
    return MakeReshape(x, sizes);
  }

  HloInstruction* Slice(HloInstruction* x) {
    SliceBounds bounds;
    for (const int64_t size : x->shape().dimensions()) {
      const int64_t start = size > 0 && Below(2) == 0 ? Below(size) : 0;
      bounds.starts.push_back(start);
      bounds.limits.push_back(size - (size > 0 ? Below(size - start) : 0));
      bounds.strides.push_back(OneOf<int64_t>({1, 1, 2}));
    }
    return MakeSlice(x, bounds.starts, bounds.limits, bounds.strides);
  }

  HloInstruction* Pad(HloInstruction* x) {
    PaddingConfig padding;
    const bool is_plain = Below(2) == 0;
    for (const int64_t size : x->shape().dimensions()) {
      const int64_t crop = !is_plain && size > 1 ? Below(2) : 0;
      padding.push_back({Below(2) - crop, Below(2), is_plain ? 0 : Below(2)});
    }
    return MakePad(
        x,
        MakeScalar(entry_, x->shape().element_type(), OneOf({0.0, 0.0, 1.0})),
        padding);
  }

  HloInstruction* Concatenate(HloInstruction* x) {
    const Shape& shape = x->shape();
    if (shape.rank() == 0) return x;
    const int64_t axis = Below(shape.rank());
    Sizes sizes(shape.dimensions().begin(), shape.dimensions().end());
    sizes[axis] = Below(3);
    return MakeConcatenate({Leaf(Shape(shape.element_type(), sizes)), x}, axis);
  }

  HloInstruction* DynamicSlice(HloInstruction* x) {
    Sizes sizes;
    std::vector<HloInstruction*> starts;
    const PrimitiveType type = OneOf({kS32, kU64});
    for (const int64_t size : x->shape().dimensions()) {
      sizes.push_back(size == 0 ? 0 : 1 + Below(size));
      starts.push_back(Leaf(Shape::Scalar(type)));
    }
    if (Below(2) == 0) return MakeDynamicSlice(x, starts, sizes);
    return MakeDynamicUpdateSlice(
        x, Leaf(Shape(x->shape().element_type(), sizes)), starts);
  }

  // On integers, since a float sum starts from a zero that has a sign.
  HloInstruction* Dot(HloInstruction* x) {
    x = MakeConvert(x, kS32);
    const Sizes order = Permutation(x->shape().rank());
    Sizes sizes = RandomSizes(Below(2));
    DotDimensionNumbers numbers;
    for (const int64_t i : order) {
      const int64_t role = Below(4);
      if (role > 1) continue;
      (role ? numbers.lhs_batch_dimensions : numbers.lhs_contracting_dimensions)
          .push_back(i);
      (role ? numbers.rhs_batch_dimensions : numbers.rhs_contracting_dimensions)
          .push_back(std::ssize(sizes));
      sizes.push_back(x->shape().dimensions(i));
    }
    return MakeDot(x, Leaf(Shape(kS32, sizes)), numbers, kS32);
  }

  HloInstruction* Binary(HloInstruction* x) {
    using enum HloOpcode;
    const PrimitiveType type = x->shape().element_type();
    HloOpcode opcode = OneOf({kAnd, kOr, kXor, kMaximum, kMinimum});
    if (IsFloat(type) || (IsInteger(type) && Below(2) == 0)) {
      opcode = OneOf({kAdd, kSubtract, kMultiply, kDivide, kMaximum, kMinimum,
                      IsFloat(type) ? kAdd : kShiftRightArithmetic});
    }
    HloInstruction* y = Below(8) == 0 ? x : Leaf(x->shape());
    return Below(3) == 0 ? MakeBinary(opcode, y, x) : MakeBinary(opcode, x, y);
  }

  HloInstruction* Step(HloInstruction* x) {
    const Shape& shape = x->shape();
    const PrimitiveType type = shape.element_type();
    switch (Below(20)) {
      case 0:
      case 1:
      case 2:
        return Broadcast(x);
      case 3:
      case 4:
      case 5:
        return Reshape(x);
      case 6:
        return MakeTranspose(x, Permutation(shape.rank()));
      case 7:
        return MakeReverse(x, Subset(shape.rank()));
      case 8:
      case 9:
        return Slice(x);
      case 10:
        return Pad(x);
      case 11:
        return Concatenate(x);
      case 12:
        return DynamicSlice(x);
      case 13:
        return MakeConvert(MakeConvert(x, RandomType()), RandomType());
      case 14:
        return Dot(x);
      case 15:
        return MakeReduce(x, Leaf(Shape::Scalar(type)), Subset(shape.rank()),
                          MakeReducer(&module_, HloOpcode::kMaximum, type));
      case 16:
        return MakeSelect(
            MakeUnary(HloOpcode::kNot, Leaf(shape.WithType(kPred))), x,
            Leaf(shape));
      default:
        return Binary(x);
    }
  }

  std::mt19937 random_;
  HloModule module_ = HloModule("random");
  HloComputation* entry_ = module_.AddComputation("main");
  std::vector<Literal> arguments_;
};

// The bits of a NaN are not specified.
Literal WithOneNan(const Literal& tuple) {
  std::vector<Literal> leaves = tuple.Leaves();
  for (Literal& leaf : leaves) {
    for (int64_t i = 0; i < leaf.element_count(); ++i) {
      if (std::isnan(leaf.GetAsDouble(i))) leaf.SetFromDouble(i, NAN);
    }
  }
  return Literal::Tuple(leaves);
}

TEST(Simplification, KeepsTheBitsOfRandomPrograms) {
  const HloPass pass = FindPass(GenericPasses(), "simplification").value();
  for (uint32_t seed = 0; seed < 5000; ++seed) {
    Generator generator(seed);
    HloModule& module = generator.module();
    ASSERT_EQ(VerifyHloModule(module), absl::OkStatus());
    const std::unique_ptr<HloModule> original = module.Clone();
    const auto story = [&] {
      return PrintHloModule(*original) + PrintHloModule(module);
    };
    ASSERT_TRUE(pass.run(module).ok());
    ASSERT_EQ(VerifyHloModule(module), absl::OkStatus()) << story();
    ASSERT_EQ(WithOneNan(Evaluate(module, generator.arguments()).value()),
              WithOneNan(Evaluate(*original, generator.arguments()).value()))
        << story();
    ASSERT_FALSE(pass.run(module).value()) << "not settled\n" << story();
    for (const HloInstruction* instruction : module.entry()->instructions()) {
      if (instruction->opcode() == HloOpcode::kTuple) continue;
      for (const HloInstruction* operand : instruction->operands()) {
        ASSERT_GT(operand->shape().element_count(), 0) << story();
      }
    }
  }
}

TEST(Simplification, TakesAChainOfAHundredThousand) {
  HloModule module("chain");
  HloComputation* entry = module.AddComputation("main");
  module.set_entry(entry);
  HloInstruction* parameter = entry->AddParameter(Shape(kF32, {6}));
  HloInstruction* x = MakeBroadcast(parameter, {4, 6}, {1});
  for (int i = 0; i < 25'000; ++i) {
    x = MakeBinary(HloOpcode::kMultiply, x, MakeSplat(entry, x->shape(), 1));
    x = MakeUnary(HloOpcode::kExp, x);
  }
  entry->set_root(x);
  ASSERT_TRUE(SimplifyAlgebra(module));
  EXPECT_EQ(entry->root()->opcode(), HloOpcode::kBroadcast);
  EXPECT_EQ(entry->instruction_count(), 25'002);
}

}  // namespace
}  // namespace xla
