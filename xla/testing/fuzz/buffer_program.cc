#include "xla/testing/fuzz/buffer_program.h"

#include <algorithm>
#include <iterator>
#include <random>
#include <utility>
#include <vector>

#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

using Arrays = std::vector<HloInstruction*>;

constexpr PrimitiveType kS32 = PrimitiveType::kS32;

class Generator {
 public:
  explicit Generator(uint32_t seed) : random_(seed) {}

  std::unique_ptr<HloModule> Run() && {
    HloComputation* entry = module_->AddComputation("main");
    module_->set_entry(entry);
    Pool pool = {entry, {}};
    for (int i = Below(4); i >= 0; --i) {
      pool.arrays.push_back(entry->AddParameter(RandomArray()));
    }
    Grow(pool, /*depth=*/2);
    std::vector<Shape> results;
    for (const HloInstruction* parameter : entry->parameters()) {
      if (Below(2) == 0) results.push_back(RandomArray());
      if (Below(2) == 0) continue;
      module_->mutable_header().input_output_alias.push_back(
          {{std::ssize(results)}, parameter->parameter_number(), {}});
      results.push_back(parameter->shape());
    }
    results.push_back(RandomState(1));
    entry->set_root(PickTree(pool, Shape::Tuple(results)));
    return std::move(module_);
  }

 private:
  struct Pool {
    HloComputation* computation;
    Arrays arrays;
  };

  int Below(size_t limit) { return static_cast<int>(random_() % limit); }

  // One size takes two units of the arena's alignment, and one takes none.
  Shape RandomArray() {
    constexpr int64_t kSizes[] = {4, 4, 4, 4, 4, 80, 80, 0};
    return Shape(kS32, {kSizes[Below(std::size(kSizes))]});
  }

  Shape RandomState(int depth) {
    std::vector<Shape> elements;
    for (int i = Below(4); i >= 0; --i) {
      elements.push_back(depth > 0 && Below(6) == 0 ? RandomState(depth - 1)
                                                    : RandomArray());
    }
    return Shape::Tuple(elements);
  }

  HloInstruction* RandomConstant(HloComputation* computation,
                                 const Shape& shape) {
    Literal literal(shape);
    const int step = Below(2);
    const int start = Below(3);
    for (int64_t i = 0; i < shape.element_count(); ++i) {
      literal.SetFromInt64(i, start + i * step);
    }
    return MakeConstant(computation, literal);
  }

  // Favours recent arrays, so that programs are deep.
  HloInstruction* Pick(const Pool& pool, const Shape& shape) {
    Arrays fitting;
    for (HloInstruction* array : pool.arrays) {
      if (array->shape() == shape) fitting.push_back(array);
    }
    if (fitting.empty() || Below(16) == 0) {
      return RandomConstant(pool.computation, shape);
    }
    return fitting[std::max(Below(fitting.size()), Below(fitting.size()))];
  }

  HloInstruction* PickAny(const Pool& pool) {
    return Pick(pool, Shape(kS32, {Below(3) == 0 ? 80 : 4}));
  }

  HloInstruction* PickTree(const Pool& pool, const Shape& shape) {
    Arrays leaves;
    for (const Shape& leaf : shape.Leaves()) leaves.push_back(Pick(pool, leaf));
    return JoinLeaves(pool.computation, shape, leaves);
  }

  static void Add(Pool& pool, HloInstruction* tree) {
    for (HloInstruction* leaf : SplitIntoLeaves(tree)) {
      pool.arrays.push_back(leaf);
    }
  }

  HloInstruction* Sum(HloInstruction* array) {
    return MakeReduce(array, MakeScalar(array->parent(), kS32, 1), {0},
                      MakeReducer(module_.get(), HloOpcode::kAdd, kS32));
  }

  HloInstruction* Mix(HloInstruction* a, HloInstruction* b) {
    HloInstruction* factor =
        MakeSplat(a->parent(), a->shape(), 3 + 2 * Below(50));
    return MakeBinary(HloOpcode::kAdd,
                      MakeBinary(HloOpcode::kMultiply, a, factor),
                      MakeBroadcast(Sum(b), a->shape().dimensions()));
  }

  // An ordinary fusion, one with two outputs, or an update in place.
  HloInstruction* RandomFusion(const Pool& pool) {
    const Arrays operands = {PickAny(pool), PickAny(pool)};
    HloComputation* fused = module_->AddComputation("fused");
    HloInstruction* a = fused->AddParameter(operands[0]->shape());
    HloInstruction* b = fused->AddParameter(operands[1]->shape());
    if (Below(2) == 0) std::swap(a, b);
    const int kind = Below(5);
    if (kind == 0) {
      fused->set_root(MakeTuple(fused, {Mix(a, b), Mix(b, a)}));
    } else if (kind < 3) {
      fused->set_root(Mix(a, b));
    } else {
      fused->set_root(
          MakeDynamicUpdateSlice(a, MakeSlice(Mix(b, b), {0}, {1}),
                                 {MakeScalar(fused, kS32, Below(4))}));
    }
    return MakeFusion(pool.computation, operands, fused);
  }

  HloInstruction* RandomLoop(const Pool& pool, int depth) {
    const Shape arrays = RandomState(1);
    std::vector<Shape> elements = arrays.tuple_shapes();
    elements.push_back(Shape::Scalar(kS32));
    const Shape state = Shape::Tuple(elements);

    HloComputation* condition = module_->AddComputation("condition");
    condition->set_root(
        MakeCompare(ComparisonDirection::kLt,
                    MakeGetTupleElement(condition->AddParameter(state),
                                        arrays.tuple_size()),
                    MakeScalar(condition, kS32, Below(4))));

    HloComputation* body = module_->AddComputation("body");
    Arrays next = SplitIntoLeaves(body->AddParameter(state));
    Pool inner = {body, {next.begin(), next.end() - 1}};
    Grow(inner, depth - 1);
    for (size_t i = 0; i + 1 < next.size(); ++i) {
      if (Below(4) != 0) next[i] = Pick(inner, next[i]->shape());
    }
    next.back() =
        MakeBinary(HloOpcode::kAdd, next.back(), MakeScalar(body, kS32, 1));
    body->set_root(JoinLeaves(body, state, next));

    // A counter that starts at a computed value leaves the loop uncounted.
    Arrays init = SplitIntoLeaves(PickTree(pool, arrays));
    init.push_back(Below(2) == 0 ? MakeScalar(pool.computation, kS32, 0)
                                 : LowBits(pool, 1));
    HloInstruction* loop = pool.computation->AddInstruction(
        HloOpcode::kWhile, state, {JoinLeaves(pool.computation, state, init)});
    loop->SetComputation(Attribute::kCondition, condition);
    loop->SetComputation(Attribute::kBody, body);
    return loop;
  }

  HloInstruction* LowBits(const Pool& pool, int mask) {
    return MakeBinary(HloOpcode::kAnd, Sum(PickAny(pool)),
                      MakeScalar(pool.computation, kS32, mask));
  }

  HloInstruction* RandomConditional(const Pool& pool, int depth) {
    const Shape result = RandomState(1);
    Arrays operands = {LowBits(pool, 3)};
    std::vector<HloComputation*> branches;
    for (int i = Below(3); i >= 0; --i) {
      operands.push_back(PickTree(pool, RandomState(1)));
      HloComputation* branch = module_->AddComputation("branch");
      Pool inner = {branch, {}};
      Add(inner, branch->AddParameter(operands.back()->shape()));
      Grow(inner, depth - 1);
      branch->set_root(PickTree(inner, result));
      branches.push_back(branch);
    }
    HloInstruction* conditional = pool.computation->AddInstruction(
        HloOpcode::kConditional, result, operands);
    conditional->Set(Attribute::kBranchComputations, branches);
    return conditional;
  }

  void Grow(Pool& pool, int depth) {
    for (int steps = Below(4 + 4 * depth); steps > 0; --steps) {
      const int kind = Below(12);
      if (kind < 3 && depth > 0) {
        HloInstruction* loop = RandomLoop(pool, depth);
        Add(pool, loop);
        // The same computations may serve two loops.
        if (kind == 0) Add(pool, pool.computation->AddClone(*loop, {loop}));
      } else if (kind == 3 && depth > 0) {
        Add(pool, RandomConditional(pool, depth));
      } else if (kind == 4) {
        HloInstruction* tree = PickTree(pool, RandomState(1));
        Add(pool, pool.computation->AddInstruction(
                      HloOpcode::kOptimizationBarrier, tree->shape(), {tree}));
      } else if (kind == 5) {
        HloInstruction* array = PickAny(pool);
        Add(pool, MakeBitcast(array, array->shape()));
      } else {
        Add(pool, RandomFusion(pool));
      }
    }
  }

  std::mt19937 random_;
  std::unique_ptr<HloModule> module_ = std::make_unique<HloModule>("random");
};

}  // namespace

std::unique_ptr<HloModule> RandomBufferProgram(uint32_t seed) {
  return Generator(seed).Run();
}

}  // namespace xla
