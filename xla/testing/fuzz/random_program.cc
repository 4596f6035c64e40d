#include "xla/testing/fuzz/random_program.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "xla/passes/passes.h"
#include "xla/testing/fuzz/buffer_program.h"
#include "xla/testing/fuzz/steps.h"
#include "xla/tools/support/random_inputs.h"

namespace xla::fuzz {
namespace {

constexpr int64_t kMostRank = 6;

struct WeightedStep {
  Hlo (*step)(Scope&, Hlo);
  int weight;
};

constexpr WeightedStep kSteps[] = {
    {Broadcast, 14},
    {Reshape, 24},
    {Transpose, 20},
    {Reverse, 8},
    {Slice, 14},
    {Pad, 14},
    {Concatenate, 12},
    {DynamicSlice, 8},
    {DynamicUpdateSlice, 10},
    {Gather, 12},
    {Scatter, 10},
    {Unary, 8},
    {Binary, 26},
    {Select, 8},
    {Convert, 10},
    {BitcastConvert, 4},
    {Transcendental, 2},
    {Reduce, 20},
    {Normalize, 12},
    {ReduceWindow, 8},
    {Cumulate, 3},
    {SelectAndScatter, 2},
    {Sort, 3},
    {TopK, 2},
    {Dot, 14},
    {Convolution, 10},
    {Fft, 1},
    {TriangularSolve, 1},
    {Cholesky, 1},
    {RaggedDot, 2},
    {RandomBits, 1},
    {Map, 1},
    {Scan, 2},
    {While, 3},
    {Conditional, 2},
    {Call, 1},
    {Barrier, 1},
};

Hlo TakeStep(Scope& scope, Hlo x) {
  int64_t total = 0;
  for (const WeightedStep& entry : kSteps) total += entry.weight;
  int64_t ticket = scope.random().Below(total);
  const WeightedStep* entry = kSteps;
  while (ticket >= entry->weight) ticket -= entry++->weight;
  // Binary suits every array, so a program can always grow.
  if (entry->step != Binary && scope.random().Shuns(entry - kSteps)) {
    return nullptr;
  }
  return entry->step(scope, x);
}

bool IsModest(const Shape& shape) {
  return std::ranges::all_of(shape.Leaves(), [](const Shape& leaf) {
    return leaf.rank() <= kMostRank && leaf.element_count() <= kMostElements;
  });
}

Hlo Start(Scope& scope) {
  Random& random = scope.random();
  if (random.is_exact() && random.OneIn(12)) return LargeDot(scope);
  if (random.is_exact() && random.OneIn(24)) return LargeConvolution(scope);
  const int64_t most =
      random.OneIn(16) ? 16'000 : random.OneOf({64, 500, 2000});
  return scope.Input(
      Shape(random.Type(),
            random.Sizes(random.OneOf({1, 2, 2, 2, 3, 3, 4, 5}), most)));
}

// The newest array, some that nothing reads, and a few that something does.
std::vector<Hlo> ChooseResults(Scope& scope) {
  std::vector<Hlo> results = {scope.pool().back()};
  for (const Hlo x : scope.pool()) {
    const bool is_unread = x->user_count() == 0 && x != results[0];
    if (results.size() < 4 && is_unread != scope.random().OneIn(14)) {
      results.push_back(x);
    }
  }
  return results;
}

void ChooseLayouts(Random& random, HloModule& module) {
  ProgramShape signature = module.entry_computation_layout();
  const auto shuffle = [&](Shape& array) {
    if (!random.OneIn(2)) return;
    const Ints order = random.Permutation(array.rank());
    array.set_layout(Layout{DimensionVector(order.begin(), order.end())});
  };
  for (Shape& parameter : signature.parameters) shuffle(parameter);
  signature.result.ForEachLeaf([&](const Shape&, const ShapeIndex& index) {
    shuffle(signature.result.mutable_subshape(index));
  });
  module.set_entry_computation_layout(signature);
}

void Donate(HloModule& module) {
  const ProgramShape signature = module.entry_computation_layout();
  std::vector<bool> is_donated(signature.parameters.size());
  signature.result.ForEachLeaf(
      [&](const Shape& result, const ShapeIndex& index) {
        for (int64_t i = 0; i < std::ssize(is_donated); ++i) {
          const Shape& parameter = signature.parameters[i];
          if (is_donated[i] || parameter != result ||
              !parameter.SameLayout(result)) {
            continue;
          }
          is_donated[i] = true;
          module.mutable_header().input_output_alias.push_back({index, i, {}});
          break;
        }
      });
}

Program BufferProgram(uint64_t seed) {
  Program program = {RandomBufferProgram(static_cast<uint32_t>(seed)), {}};
  program.arguments =
      RandomInputs(program.module->entry_computation_layout().parameters,
                   /*integer_limit=*/100, seed);
  return program;
}

}  // namespace

void Grow(Scope& scope, int64_t count) {
  Random& random = scope.random();
  while (count > 0) {
    const std::vector<Hlo>& pool = scope.pool();
    const Hlo x =
        random.OneIn(6) ? pool[random.Below(std::ssize(pool))] : pool.back();
    const Hlo result = TakeStep(scope, x);
    if (result == nullptr || !IsModest(result->shape())) continue;
    scope.Offer(result);
    --count;
  }
}

void Program::Prune() {
  EliminateDeadCode(*module);
  const ModuleHeader& header = module->header();
  if (header.entry_computation_layout || !header.input_output_alias.empty()) {
    return;
  }
  HloComputation* entry = module->entry();
  for (int64_t i = entry->parameter_count() - 1; i >= 0; --i) {
    const Hlo parameter = entry->parameter(i);
    if (parameter->user_count() > 0 || parameter->is_root()) continue;
    entry->RemoveInstruction(parameter);
    arguments.erase(arguments.begin() + i);
  }
}

Program RandomProgram(uint64_t seed, Style style) {
  Random random(seed, style);
  if (random.OneIn(200)) return BufferProgram(seed);

  Program program = {std::make_unique<HloModule>("random"), {}};
  HloComputation* entry = program.module->AddComputation("main");
  program.module->set_entry(entry);
  Scope scope(random, entry, &program.arguments);
  const Hlo start = Start(scope);
  scope.Offer(start);
  Grow(scope, start->operands().empty()
                  ? random.OneOf({1, 2, 3, 3, 4, 5, 6, 10})
                  : random.Between(0, 2));
  const std::vector<Hlo> results = ChooseResults(scope);
  entry->set_root(results.size() == 1 ? results[0] : MakeTuple(entry, results));
  program.Prune();
  if (random.OneIn(5)) ChooseLayouts(random, *program.module);
  if (random.OneIn(2)) Donate(*program.module);
  return program;
}

}  // namespace xla::fuzz
