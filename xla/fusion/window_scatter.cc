#include "xla/fusion/window_scatter.h"

#include <cstdint>
#include <optional>

#include "absl/algorithm/container.h"
#include "xla/fusion/preparation_rules.h"

namespace xla {
namespace {

// Element `i` of an index vector.
std::optional<ArrayWindow::Start> StartAt(const HloInstruction* vector,
                                          int64_t i) {
  while (!IsKnownConstant(*vector)) {
    if (vector->shape().is_scalar())
      return ArrayWindow::Start{.scalar = vector};
    if (vector->opcode() == HloOpcode::kConcatenate &&
        vector->operand_count() == vector->shape().element_count() &&
        vector->operand(i)->shape().element_count() == 1) {
      vector = vector->operand(i);
    } else if (vector->opcode() == HloOpcode::kBroadcast ||
               vector->opcode() == HloOpcode::kReshape) {
      vector = vector->operand(0);
    } else {
      return std::nullopt;
    }
    i %= vector->shape().element_count();
  }
  return ArrayWindow::Start{.constant = vector->literal().GetAsInt64(i)};
}

std::optional<ArrayWindow> WindowOfScatter(const HloInstruction& scatter) {
  const ScatterDimensionNumbers numbers = scatter.scatter_dimension_numbers();
  const std::vector<int64_t>& started = numbers.scatter_dims_to_operand_dims;
  const HloComputation& combiner = *scatter.to_apply();
  if (scatter.operand_count() != 3 ||
      combiner.root() != combiner.parameter(1) ||
      !numbers.input_batching_dims.empty() || started.empty() ||
      scatter.operand(1)->shape().element_count() != std::ssize(started)) {
    return std::nullopt;
  }
  ArrayWindow window;
  auto next = numbers.update_window_dims.begin();
  for (int64_t d = 0; d < scatter.shape().rank(); ++d) {
    window.sizes.push_back(
        absl::c_linear_search(numbers.inserted_window_dims, d)
            ? 1
            : scatter.operand(2)->shape().dimensions(*next++));
  }
  window.starts.resize(window.sizes.size());
  for (int64_t i = 0; i < std::ssize(started); ++i) {
    const std::optional<ArrayWindow::Start> start =
        StartAt(scatter.operand(1), i);
    if (!start) return std::nullopt;
    window.starts[started[i]] = *start;
  }
  return window;
}

}  // namespace

std::optional<ArrayWindow> WindowOfArray(const HloInstruction& hlo) {
  if (hlo.opcode() == HloOpcode::kScatter) return WindowOfScatter(hlo);
  const bool is_update = hlo.opcode() == HloOpcode::kDynamicUpdateSlice;
  if (!is_update && hlo.opcode() != HloOpcode::kDynamicSlice) {
    return std::nullopt;
  }
  const auto sizes = (is_update ? hlo.operand(1) : &hlo)->shape().dimensions();
  ArrayWindow window = {.sizes = {sizes.begin(), sizes.end()}, .starts = {}};
  for (const HloInstruction* start :
       hlo.operands().subspan(is_update ? 2 : 1)) {
    window.starts.push_back({.scalar = start});
  }
  return window;
}

bool ConcatenateOverwrite(HloInstruction* scatter) {
  HloInstruction* array = scatter->operand(0);
  const std::optional<ArrayWindow> window = WindowOfArray(*scatter);
  // Any other array is better updated where it lies.
  if (!window || (array->user_count() == 1 &&
                  array->opcode() != HloOpcode::kConcatenate)) {
    return false;
  }
  const auto sizes = array->shape().dimensions();
  const int64_t along =
      absl::c_mismatch(sizes, window->sizes).first - sizes.begin();
  if (along == std::ssize(sizes)) return false;
  for (int64_t d = 0; d < std::ssize(sizes); ++d) {
    const auto [scalar, start] = window->starts[d];
    const int64_t room = sizes[d] - window->sizes[d];
    if (scalar || start < 0 || start > room ||
        room > (d == along ? window->sizes[d] : 0)) {
      return false;
    }
  }
  const int64_t start = window->starts[along].constant;
  const int64_t end = start + window->sizes[along];
  Arrays parts;
  if (start > 0) parts.push_back(SliceEach({array}, along, 0, start)[0]);
  parts.push_back(MakeReshape(scatter->operand(2), window->sizes));
  if (end < sizes[along]) {
    parts.push_back(SliceEach({array}, along, end, sizes[along])[0]);
  }
  ReplaceWithArrays(scatter, {MakeConcatenate(parts, along)});
  return true;
}

}  // namespace xla
