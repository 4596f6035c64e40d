// A block scans a long row alone, in a loop, if there are rows enough for all
// cores. For fewer, this scans pieces of each row, then the pieces' totals, and
// adds those in.
#include <cstdint>
#include <optional>
#include <vector>

#include "xla/base/math.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/indexing/operand_indexing.h"

namespace xla {
namespace {

// Rows that lie side by side in memory share a tile, so they must be shorter.
constexpr int64_t kLongestRow = 4096;
constexpr int64_t kLongestColumn = 128;
// How many of those rows one block needs, to use all that it fetches.
constexpr int64_t kColumnsOfBlock = 16;
// So few trips of a loop take less time than two more launches.
constexpr int64_t kFewTrips = 4;

class ScanSplitter {
 public:
  ScanSplitter(const HloInstruction& original, bool is_reversed)
      : original_(original),
        initial_(InitialValuesOf(original)),
        is_reversed_(is_reversed) {}

  int64_t Longest(int64_t inner) const {
    return (inner == 1 ? kLongestRow : kLongestColumn) /
           PowerOfTwoCeil(std::min<int64_t>(std::ssize(initial_), 16));
  }

  // Scans the middle dimension of three.
  Arrays Scan(Arrays arrays) const {
    const Shape shape = arrays[0]->shape();
    const int64_t outer = shape.dimensions(0);
    const int64_t size = shape.dimensions(1);
    const int64_t inner = shape.dimensions(2);
    const int64_t length = Longest(inner);
    if (size <= length) return ScanInOneTile(arrays);

    const int64_t pieces = CeilDiv(size, length);
    arrays = ScanInOneTile(ReshapeEach(Pad(arrays, 0, pieces * length - size),
                                       {outer * pieces, length, inner}));
    const int64_t last = is_reversed_ ? 0 : length - 1;
    const Arrays totals = Scan(ReshapeEach(SliceEach(arrays, 1, last, last + 1),
                                           {outer, pieces, inner}));
    const int64_t shift = is_reversed_ ? -1 : 1;
    const std::vector<int64_t> sizes = {outer, pieces, length, inner};
    Arrays left = Each(Pad(totals, shift, -shift), [&](HloInstruction* before) {
      return MakeBroadcast(before, sizes, {0, 1, 3});
    });
    Arrays right = ReshapeEach(arrays, sizes);
    if (is_reversed_) std::swap(left, right);
    left.insert(left.end(), right.begin(), right.end());
    arrays = SplitIntoLeaves(ApplyToArrays(*original_.to_apply(), left));
    return SliceEach(ReshapeEach(arrays, {outer, pieces * length, inner}), 1, 0,
                     size);
  }

 private:
  Arrays Pad(Arrays arrays, int64_t low, int64_t high) const {
    for (size_t i = 0; i < arrays.size() && (low != 0 || high != 0); ++i) {
      arrays[i] = MakePad(arrays[i], initial_[i], {{}, {low, high}, {}});
    }
    return arrays;
  }

  Arrays ScanInOneTile(const Arrays& arrays) const {
    Arrays operands = arrays;
    operands.insert(operands.end(), initial_.begin(), initial_.end());
    HloInstruction* scan =
        original_.parent()->AddClone(original_, ShapeOfAll(arrays), operands);
    Window window(3);
    window[1].size = arrays[0]->shape().dimensions(1);
    (is_reversed_ ? window[1].padding_high : window[1].padding_low) =
        window[1].size - 1;
    scan->Set(Attribute::kWindow, window);
    return SplitIntoLeaves(scan);
  }

  const HloInstruction& original_;
  const absl::Span<HloInstruction* const> initial_;
  const bool is_reversed_;
};

}  // namespace

void SplitLongScan(HloInstruction* reduce_window,
                   const DeviceDescription& device) {
  const std::optional<Cumulation> scan = AsCumulation(*reduce_window);
  if (!scan) return;
  const auto sizes = reduce_window->operand(0)->shape().dimensions();
  const int64_t size = sizes[scan->dimension];
  const int64_t inner = Product(sizes.subspan(scan->dimension + 1));
  const ScanSplitter splitter(*reduce_window, scan->is_reversed);
  const int64_t outer = Product(sizes.first(scan->dimension));
  // The split form moves twice the bytes, so half the cores do as well.
  if (size <= kFewTrips * splitter.Longest(inner) ||
      2 * outer * CeilDiv(inner, kColumnsOfBlock) >= device.cores) {
    return;
  }
  const Arrays rows = ReshapeEach(
      reduce_window->operands().first(reduce_window->operand_count() / 2),
      {outer, size, inner});
  ReplaceWithArrays(reduce_window, ReshapeEach(splitter.Scan(rows), sizes));
}

}  // namespace xla
