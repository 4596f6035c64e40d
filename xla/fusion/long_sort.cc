// A long sort is a bitonic merge sort. To sort the columns of a bitonic row,
// folded into m lines, takes its first log m steps at once and leaves each line
// bitonic. So every launch is again a short sort.
#include "xla/fusion/long_sort.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/hlo/module.h"

namespace xla {
namespace {

// A block's registers must hold its tile too.
constexpr int64_t kMostTileBytes = 128 << 10;
constexpr int64_t kLongestRow = 16384;
// What each array in shared memory may lose to alignment.
constexpr int64_t kPaddingBytes = 128;
constexpr int64_t kMostLines = 16;

// The verdict of `original` on the first parameters of `comparator`, and
// whether it tells the two elements apart.
std::pair<HloInstruction*, HloInstruction*> Verdict(
    const HloComputation& original, HloComputation* comparator) {
  const auto parameters =
      comparator->parameters().first(original.parameter_count());
  Arrays pairs(parameters.begin(), parameters.end());
  HloInstruction* less = InlineComputation(original, comparator, pairs);
  for (size_t i = 0; i < pairs.size(); i += 2) {
    std::swap(pairs[i], pairs[i + 1]);
  }
  HloInstruction* greater = InlineComputation(original, comparator, pairs);
  return {less, MakeBinary(HloOpcode::kXor, less, greater)};
}

// The last of `arrays` is each element's position, which breaks ties and puts
// the padding after `size` last.
HloComputation* BreakTies(const HloComputation& original, const Arrays& arrays,
                          int64_t size) {
  HloComputation* comparator = AddComparator(arrays);
  const auto [less, differ] = Verdict(original, comparator);
  HloInstruction* first = comparator->parameter(original.parameter_count());
  HloInstruction* second = comparator->parameters().back();
  HloInstruction* are_real = MakeCompare(
      ComparisonDirection::kLt, MakeBinary(HloOpcode::kMaximum, first, second),
      MakeConstant(comparator, Literal::IntegerScalar(
                                   first->shape().element_type(), size)));
  comparator->set_root(
      MakeSelect(MakeBinary(HloOpcode::kAnd, are_real, differ), less,
                 MakeCompare(ComparisonDirection::kLt, first, second)));
  return comparator;
}

// How an earlier element of `array` compares with a later one, if it counts
// along `dimension`.
std::optional<ComparisonDirection> OrderOf(const HloInstruction* array,
                                           int64_t dimension) {
  bool rises = true;
  for (; array->opcode() != HloOpcode::kIota; array = array->operand(0)) {
    if (array->opcode() != HloOpcode::kReverse &&
        array->opcode() != HloOpcode::kBroadcast) {
      return std::nullopt;
    }
    const auto listed = array->dimensions();
    const auto* found = absl::c_find(listed, dimension);
    if (array->opcode() == HloOpcode::kReverse) {
      rises ^= found != listed.end();
    } else if (found == listed.end()) {
      return std::nullopt;
    } else {
      dimension = found - listed.begin();
    }
  }
  const Shape& shape = array->shape();
  if (array->iota_dimension() != dimension ||
      !IsInteger(shape.element_type()) ||
      std::cmp_greater(shape.dimensions(dimension) - 1,
                       MaxInteger(shape.element_type()))) {
    return std::nullopt;
  }
  return rises ? ComparisonDirection::kLt : ComparisonDirection::kGt;
}

// Sorts the second dimension of two, whose size is a power of two.
Arrays MergeSort(Arrays arrays, HloComputation* comparator,
                 const DeviceDescription& device) {
  const Shape shape = arrays[0]->shape();
  const int64_t count = shape.element_count();
  const int64_t tile = std::min(LongestRow(arrays, /*is_stable=*/false, device),
                                shape.dimensions(1));
  auto sort = [&](int64_t lines, int64_t length) {
    arrays = SplitIntoLeaves(
        AddSort(ReshapeEach(arrays, {count / lines / length, lines, length}), 1,
                comparator, /*is_stable=*/false));
  };
  sort(tile, 1);
  for (int64_t run = 2 * tile; run <= shape.dimensions(1); run *= 2) {
    arrays = ReshapeEach(arrays, {count / run, run});
    arrays = ConcatenateEach(
        SliceEach(arrays, 1, 0, run / 2),
        Each(SliceEach(arrays, 1, run / 2, run),
             [](HloInstruction* half) { return MakeReverse(half, {1}); }));
    for (int64_t length = run; length > tile;) {
      const int64_t lines = std::min({kMostLines, tile, length / tile});
      length /= lines;
      sort(lines, length);
    }
    sort(tile, 1);
  }
  return ReshapeEach(arrays, shape.dimensions());
}

}  // namespace

int64_t LongestRow(const Arrays& arrays, bool is_stable,
                   const DeviceDescription& device) {
  int64_t bytes = is_stable ? 4 : 0;
  for (const HloInstruction* array : arrays) {
    bytes += ByteWidth(array->shape().element_type());
  }
  const int64_t room =
      std::min(kMostTileBytes, device.shared_bytes_per_block -
                                   kPaddingBytes * std::ssize(arrays));
  return int64_t{1} << Log2Floor(
             std::clamp<int64_t>(room / bytes, 2, kLongestRow));
}

HloInstruction* AddSort(const Arrays& arrays, int64_t dimension,
                        HloComputation* comparator, bool is_stable) {
  HloInstruction* sort = arrays[0]->parent()->AddInstruction(
      HloOpcode::kSort, ShapeOfAll(arrays), arrays);
  sort->set_dimensions({dimension});
  sort->SetComputation(Attribute::kToApply, comparator);
  if (is_stable) sort->Set(Attribute::kIsStable, true);
  return sort;
}

HloComputation* AddComparator(const Arrays& arrays) {
  HloComputation* comparator =
      arrays[0]->parent()->parent()->AddComputation("comparator");
  for (const HloInstruction* array : arrays) {
    const Shape scalar = Shape::Scalar(array->shape().element_type());
    comparator->AddParameter(scalar);
    comparator->AddParameter(scalar);
  }
  return comparator;
}

Arrays ConcatenateEach(const Arrays& firsts, const Arrays& seconds) {
  Arrays joined;
  for (size_t i = 0; i < firsts.size(); ++i) {
    joined.push_back(MakeConcatenate({firsts[i], seconds[i]}, 1));
  }
  return joined;
}

void BreakTiesByIota(HloInstruction* sort) {
  const Arrays arrays(sort->operands().begin(), sort->operands().end());
  for (int64_t i = 0; sort->is_stable() && i < std::ssize(arrays); ++i) {
    const auto order = OrderOf(arrays[i], sort->sort_dimension());
    if (!order) continue;
    HloComputation* comparator = AddComparator(arrays);
    const auto [less, differ] = Verdict(*sort->to_apply(), comparator);
    comparator->set_root(
        MakeSelect(differ, less,
                   MakeCompare(*order, comparator->parameter(2 * i),
                               comparator->parameter(2 * i + 1))));
    sort->SetComputation(Attribute::kToApply, comparator);
    sort->Set(Attribute::kIsStable, false);
  }
}

void SplitLongSort(HloInstruction* sort, const DeviceDescription& device) {
  const Shape shape = sort->operand(0)->shape();
  const int64_t dimension = sort->sort_dimension();
  const int64_t size = shape.dimensions(dimension);
  Arrays arrays(sort->operands().begin(), sort->operands().end());
  if (size == 1) return ReplaceWithArrays(sort, arrays);
  if (size <= LongestRow(arrays, sort->is_stable(), device)) return;

  const int64_t outer = Product(shape.dimensions().first(dimension));
  const int64_t inner = shape.element_count() / outer / size;
  const int64_t padded = PowerOfTwoCeil(size);
  auto swap_last_two = [](auto* array) {
    return MakeTranspose(array, {0, 2, 1});
  };
  HloComputation* computation = sort->parent();
  arrays = Each(ReshapeEach(arrays, {outer, size, inner}), swap_last_two);
  arrays = Each(ReshapeEach(arrays, {outer * inner, size}), [&](auto* array) {
    const Shape scalar = Shape::Scalar(array->shape().element_type());
    return MakePad(array, MakeZeros(computation, scalar),
                   {{}, {0, padded - size}});
  });
  const bool is_wide = padded > MaxInteger(PrimitiveType::kS32);
  arrays.push_back(
      MakeIota(computation,
               Shape(is_wide ? PrimitiveType::kS64 : PrimitiveType::kS32,
                     {outer * inner, padded}),
               1));
  arrays =
      MergeSort(arrays, BreakTies(*sort->to_apply(), arrays, size), device);
  arrays.pop_back();
  arrays = ReshapeEach(SliceEach(arrays, 1, 0, size), {outer, inner, size});
  ReplaceWithArrays(
      sort, ReshapeEach(Each(arrays, swap_last_two), shape.dimensions()));
}

}  // namespace xla
