#include "xla/fusion/scan_chunks.h"

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <numeric>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/hlo/module.h"
#include "xla/indexing/operand_indexing.h"

namespace xla {
namespace {

constexpr int64_t kSectorBytes = 32;
constexpr int64_t kLongestChunk = 16;
// A chunk has a copy of the function for each step.
constexpr int64_t kMostInstructions = 512;

// Whether the steps of `input` are neighbours in the array that it comes from,
// and enough rows of them to share out among threads.
bool HasStepsSideBySide(const HloInstruction* input) {
  if (input->shape().element_count() == input->shape().dimensions(0)) {
    return false;
  }
  SymbolicIndex index(input->shape().rank());
  index[0] = SymbolicExpr::Variable(0, {0, input->shape().dimensions(0) - 1});
  while (input->opcode() == HloOpcode::kReshape ||
         input->opcode() == HloOpcode::kReverse ||
         input->opcode() == HloOpcode::kSlice ||
         input->opcode() == HloOpcode::kTranspose) {
    index = OperandIndexing(*input, 0, index).index;
    input = input->operand(0);
  }
  return std::abs(
             Linearize(index, input->shape().dimensions()).Coefficient(0)) == 1;
}

std::vector<int64_t> InChunks(const Shape& steps, int64_t chunk) {
  std::vector<int64_t> sizes(steps.dimensions().begin(),
                             steps.dimensions().end());
  sizes[0] /= chunk;
  sizes.insert(sizes.begin() + 1, chunk);
  return sizes;
}

HloComputation* FunctionOfChunk(const HloInstruction& scan, int64_t chunk) {
  const HloComputation& step = *scan.to_apply();
  const int64_t carries = scan.GetInt(Attribute::kNumCarries);
  const int64_t inputs = scan.operand_count() - carries;
  HloComputation* function = scan.parent()->parent()->AddComputation("steps");
  Arrays runs, state;
  for (int64_t i = 0; i < scan.operand_count(); ++i) {
    const Shape& shape = scan.operand(i)->shape();
    if (i >= inputs) {
      state.push_back(function->AddParameter(shape));
      continue;
    }
    const std::vector<int64_t> sizes = InChunks(shape, chunk);
    runs.push_back(function->AddParameter(
        Shape(shape.element_type(), absl::MakeSpan(sizes).subspan(1))));
  }
  std::vector<Arrays> outputs(scan.shape().tuple_size() - carries,
                              Arrays(chunk));
  for (int64_t turn = 0; turn < chunk; ++turn) {
    const int64_t at =
        scan.GetBool(Attribute::kIsReverse) ? chunk - 1 - turn : turn;
    Arrays arguments = Each(runs, [&](HloInstruction* run) {
      return MakeReshape(SliceEach({run}, 0, at, at + 1)[0],
                         run->shape().dimensions().subspan(1));
    });
    arguments.insert(arguments.end(), state.begin(), state.end());
    const Arrays returned =
        SplitIntoLeaves(InlineComputation(step, function, arguments));
    for (size_t i = 0; i < outputs.size(); ++i) {
      const auto sizes = scan.shape().tuple_shapes()[i].dimensions();
      std::vector<int64_t> one(sizes.begin(), sizes.end());
      one[0] = 1;
      outputs[i][at] = MakeReshape(returned[i], one);
    }
    state.assign(returned.end() - carries, returned.end());
  }
  Arrays returned;
  for (const Arrays& parts : outputs) {
    returned.push_back(MakeConcatenate(parts, 0));
  }
  returned.insert(returned.end(), state.begin(), state.end());
  function->set_root(MakeTuple(function, returned));
  return function;
}

}  // namespace

HloInstruction* InChunksIfNeeded(HloInstruction* scan) {
  const int64_t carries = scan->GetInt(Attribute::kNumCarries);
  const int64_t inputs = scan->operand_count() - carries;
  const int64_t trips = scan->operand(0)->shape().dimensions(0);
  int64_t chunk = 1;
  for (const HloInstruction* input : scan->operands().first(inputs)) {
    if (!HasStepsSideBySide(input)) continue;
    chunk = std::max(chunk,
                     kSectorBytes / ByteWidth(input->shape().element_type()));
  }
  chunk = std::gcd(std::min(chunk, kLongestChunk), trips);
  while (chunk > 1 &&
         (chunk == trips ||
          chunk * scan->to_apply()->instruction_count() > kMostInstructions)) {
    chunk /= 2;
  }
  if (chunk == 1) return scan;

  Arrays operands(scan->operands().begin(), scan->operands().end());
  for (HloInstruction*& input : absl::MakeSpan(operands).first(inputs)) {
    input = MakeReshape(input, InChunks(input->shape(), chunk));
  }
  std::vector<Shape> shapes(scan->shape().tuple_shapes().begin(),
                            scan->shape().tuple_shapes().end());
  for (Shape& output : absl::MakeSpan(shapes).first(shapes.size() - carries)) {
    output = Shape(output.element_type(), InChunks(output, chunk));
  }
  HloInstruction* chunked =
      scan->parent()->AddClone(*scan, Shape::Tuple(shapes), operands);
  chunked->SetComputation(Attribute::kToApply, FunctionOfChunk(*scan, chunk));
  return chunked;
}

}  // namespace xla
