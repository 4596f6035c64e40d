// The first k of a sorted row, without sorting it: each piece of the row gives
// its own first k, until one piece is left. Pieces stay in their order, so a
// stable sort stays stable. A kernel that reads only the start of a sort drops
// the rest as early as it can.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/fusion/long_sort.h"
#include "xla/fusion/preparation_rules.h"

namespace xla {
namespace {

constexpr int64_t kShortestPiece = 512;
constexpr int64_t kVectorMultiple = 8;

struct Selection {
  HloComputation* comparator;
  bool is_stable;
  int64_t k;
};

Arrays KeepFirst(const Arrays& arrays, const Selection& selection,
                 const DeviceDescription& device) {
  HloInstruction* sort =
      AddSort(arrays, 1, selection.comparator, selection.is_stable);
  const Arrays kept = SliceEach(SplitIntoLeaves(sort), 1, 0, selection.k);
  SplitLongSort(sort, device);
  return kept;
}

// Along the second dimension of two.
Arrays SelectFirst(const Arrays& arrays, const Selection& selection,
                   const DeviceDescription& device) {
  const int64_t k = selection.k;
  const int64_t rows = arrays[0]->shape().dimensions(0);
  const int64_t size = arrays[0]->shape().dimensions(1);
  const int64_t longest = std::max(
      LongestRow(arrays, selection.is_stable, device), PowerOfTwoCeil(4 * k));
  if (size <= longest) return KeepFirst(arrays, selection, device);

  // Pieces of this length leave about one more piece.
  const auto balanced = static_cast<int64_t>(
      std::sqrt(static_cast<double>(size) * static_cast<double>(k)));
  const int64_t pieces =
      CeilDiv(size, std::min(longest, PowerOfTwoCeil(std::max(
                                          {kShortestPiece, balanced, 4 * k}))));
  int64_t piece = size / pieces;
  if (piece >= kShortestPiece / 2) piece -= piece % kVectorMultiple;
  const Arrays whole = ReshapeEach(SliceEach(arrays, 1, 0, pieces * piece),
                                   {rows * pieces, piece});
  Arrays best =
      ReshapeEach(KeepFirst(whole, selection, device), {rows, pieces * k});
  if (pieces * piece < size) {
    best = ConcatenateEach(best, SliceEach(arrays, 1, pieces * piece, size));
  }
  return SelectFirst(best, selection, device);
}

// A slice of one of a sort's results, or of its reverse.
struct SortedPart {
  HloInstruction* slice;
  int64_t result;
  bool is_reversed;
};

// Empty if anything else reads the sort.
std::vector<SortedPart> PartsOf(const HloInstruction& sort) {
  std::vector<SortedPart> parts;
  std::vector<SortedPart> open;
  auto open_users = [&](const HloInstruction& hlo, SortedPart part) {
    for (HloInstruction* user : hlo.users()) {
      part.slice = user;
      open.push_back(part);
    }
    return !hlo.is_root();
  };
  if (!open_users(sort, {})) return {};
  while (!open.empty()) {
    SortedPart part = open.back();
    open.pop_back();
    const HloInstruction& user = *part.slice;
    if (user.opcode() == HloOpcode::kSlice) {
      parts.push_back(part);
      continue;
    }
    if (user.opcode() == HloOpcode::kGetTupleElement) {
      part.result = user.tuple_index();
    } else if (user.opcode() == HloOpcode::kReverse &&
               user.dimensions() == sort.dimensions()) {
      part.is_reversed = !part.is_reversed;
    } else {
      return {};
    }
    if (!open_users(user, part)) return {};
  }
  return parts;
}

HloComputation* Opposite(const HloComputation& original, const Arrays& arrays) {
  HloComputation* comparator = AddComparator(arrays);
  Arrays pairs(comparator->parameters().begin(),
               comparator->parameters().end());
  for (size_t i = 0; i < pairs.size(); i += 2)
    std::swap(pairs[i], pairs[i + 1]);
  comparator->set_root(InlineComputation(original, comparator, pairs));
  return comparator;
}

}  // namespace

void ExpandTopK(HloInstruction* top_k, const DeviceDescription& device) {
  HloInstruction* values = top_k->operand(0);
  const int64_t size = values->shape().dimensions().back();
  const int64_t rows = values->shape().element_count() / size;
  const Arrays arrays = {
      MakeReshape(values, {rows, size}),
      MakeIota(top_k->parent(), Shape(PrimitiveType::kS32, {rows, size}), 1)};

  HloComputation* comparator = AddComparator(arrays);
  HloInstruction* better = MakeCompare(
      top_k->largest() ? ComparisonDirection::kGt : ComparisonDirection::kLt,
      comparator->parameter(0), comparator->parameter(1));
  if (IsFloat(values->shape().element_type())) {
    better->Set(Attribute::kComparisonType,
                static_cast<int64_t>(ComparisonType::kTotalOrder));
  }
  comparator->set_root(better);
  // The sort only lends its comparator, once that breaks ties.
  HloInstruction* sort = AddSort(arrays, 1, comparator, /*is_stable=*/true);
  BreakTiesByIota(sort);
  const Arrays best = SelectFirst(
      arrays, {sort->to_apply(), sort->is_stable(), top_k->k()}, device);
  ReplaceWithArrays(
      top_k, ReshapeEach(best, top_k->shape().tuple_shapes(0).dimensions()));
}

bool SortOnlyOneEnd(HloInstruction* sort, const DeviceDescription& device) {
  const Shape shape = sort->operand(0)->shape();
  const int64_t dimension = sort->sort_dimension();
  const int64_t size = shape.dimensions(dimension);
  const std::vector<SortedPart> parts = PartsOf(*sort);
  int64_t from_start = 0, from_end = 0;
  for (const auto& [slice, result, is_reversed] : parts) {
    const int64_t head = slice->slice_limits()[dimension];
    const int64_t tail = size - slice->slice_starts()[dimension];
    from_start = std::max(from_start, is_reversed ? tail : head);
    from_end = std::max(from_end, is_reversed ? head : tail);
  }
  const int64_t k = std::min(from_start, from_end);
  if (k == 0 || 2 * k > size) return false;

  const int64_t outer = Product(shape.dimensions().first(dimension));
  const int64_t inner = shape.element_count() / outer / size;
  auto swap_last_two = [&](HloInstruction* array) {
    return inner == 1 ? array : MakeTranspose(array, {0, 2, 1});
  };
  Arrays arrays = ReshapeEach(
      Each(ReshapeEach(sort->operands(), {outer, size, inner}), swap_last_two),
      {outer * inner, size});
  // The opposite order on a reversed row gives the same sort, ties and all,
  // from its other end.
  const bool keeps_end = from_end < from_start;
  HloComputation* comparator = sort->to_apply();
  if (keeps_end) {
    arrays = Each(arrays, [](auto* array) { return MakeReverse(array, {1}); });
    comparator = Opposite(*comparator, arrays);
  }
  std::vector<int64_t> sizes(shape.dimensions().begin(),
                             shape.dimensions().end());
  sizes[dimension] = k;
  arrays = ReshapeEach(
      SelectFirst(arrays, {comparator, sort->is_stable(), k}, device),
      {outer, inner, k});
  arrays = ReshapeEach(Each(arrays, swap_last_two), sizes);

  for (const auto& [slice, result, is_reversed] : parts) {
    HloInstruction* part = arrays[result];
    SliceBounds bounds = slice->slice_bounds();
    if (is_reversed != keeps_end) {
      part = MakeReverse(part, {dimension});
      bounds.starts[dimension] -= size - k;
      bounds.limits[dimension] -= size - k;
    }
    if (slice->shape().dimensions() != part->shape().dimensions()) {
      part = MakeSlice(part, bounds.starts, bounds.limits, bounds.strides);
    }
    part->CopyOriginFrom(*slice);
    slice->ReplaceAllUsesWith(part);
  }
  return true;
}

}  // namespace xla
