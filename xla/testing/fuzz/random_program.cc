#include "xla/testing/fuzz/random_program.h"

#include <algorithm>
#include <iterator>
#include <vector>

#include "absl/strings/str_cat.h"
#include "xla/passes/passes.h"
#include "xla/testing/fuzz/buffer_program.h"
#include "xla/testing/fuzz/steps.h"
#include "xla/tools/support/random_inputs.h"

namespace xla::fuzz {
namespace {

// A step is taken back if its result has more dimensions, or grows past this.
constexpr int64_t kMostRank = 7;
constexpr int64_t kMostElements = 20'000;

struct WeightedStep {
  Hlo (*step)(Scope&, Hlo);
  int weight;
};

constexpr WeightedStep kSteps[] = {
    {Broadcast, 28},
    {Reshape, 48},
    {Transpose, 40},
    {Reverse, 16},
    {Bitcast, 6},
    {Slice, 28},
    {Pad, 28},
    {Concatenate, 24},
    {DynamicSlice, 16},
    {DynamicUpdateSlice, 20},
    {Gather, 24},
    {Scatter, 20},
    {Unary, 16},
    {Binary, 52},
    {Select, 16},
    {Convert, 20},
    {BitcastConvert, 8},
    {Transcendental, 4},
    {Reduce, 40},
    {Normalize, 24},
    {ReduceWindow, 16},
    {Cumulate, 6},
    {SelectAndScatter, 4},
    {Sort, 6},
    {TopK, 4},
    {Dot, 28},
    {Convolution, 20},
    {Fft, 1},
    {TriangularSolve, 1},
    {Cholesky, 1},
    {RaggedDot, 4},
    {RandomBits, 2},
    {Map, 2},
    {Scan, 4},
    {While, 6},
    {Conditional, 4},
    {Call, 2},
    {Barrier, 2},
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

bool IsModest(const Shape& shape, int64_t most_elements) {
  return std::ranges::all_of(shape.Leaves(), [&](const Shape& leaf) {
    return leaf.rank() <= kMostRank && leaf.element_count() <= most_elements;
  });
}

Hlo Start(Scope& scope) {
  Random& random = scope.random();
  if (random.is_exact() && random.OneIn(12)) return LargeDot(scope);
  if (random.is_exact() && random.OneIn(24)) return LargeConvolution(scope);
  if (random.is_exact() && random.OneIn(100)) {
    // Rows so long that reductions, scans and sorts are split.
    Ints sizes = {random.Between(4000, 50'000)};
    if (random.OneIn(2))
      sizes.insert(sizes.begin() + random.Below(2),
                   random.Size(100'000 / sizes[0]));
    return MakeCopy(scope.Input(Shape(random.Type(), sizes)));
  }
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
    if (random.OneIn(2)) return;
    Layout layout = random.AnyLayout(array.rank());
    const int bits = BitWidth(array.element_type());
    if ((bits == 2 || bits == 4) && random.OneIn(2)) {
      layout.details = absl::StrCat("E(", bits, ")");
    }
    array.set_layout(layout);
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
    if (result == nullptr ||
        !IsModest(result->shape(), std::max(kMostElements, CountOf(x))))
      continue;
    scope.Offer(result);
    --count;
  }
}

void Program::Prune() {
  EliminateDeadCode(*module);
  ModuleHeader& header = module->mutable_header();
  if (!header.input_output_alias.empty()) return;
  HloComputation* entry = module->entry();
  for (int64_t i = entry->parameter_count() - 1; i >= 0; --i) {
    const Hlo parameter = entry->parameter(i);
    if (parameter->user_count() > 0 || parameter->is_root()) continue;
    entry->RemoveInstruction(parameter);
    arguments.erase(arguments.begin() + i);
    if (auto& layouts = header.entry_computation_layout) {
      layouts->parameters.erase(layouts->parameters.begin() + i);
    }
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
  // What starts large stays short.
  Grow(scope,
       start->operands().empty()
           ? random.OneOf({1, 2, 3, 3, 4, 5, 6, 10})
           : random.Between(start->opcode() == HloOpcode::kCopy ? 1 : 0, 2));
  const std::vector<Hlo> results = ChooseResults(scope);
  entry->set_root(results.size() == 1 ? results[0] : MakeTuple(entry, results));
  program.Prune();
  if (random.OneIn(5)) ChooseLayouts(random, *program.module);
  if (random.OneIn(2)) Donate(*program.module);
  return program;
}

}  // namespace xla::fuzz
