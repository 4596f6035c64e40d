#include "xla/gpu/arena.h"

#include <algorithm>
#include <iterator>
#include <map>
#include <numeric>

#include "xla/base/math.h"

namespace xla {
namespace {

// Byte ranges, merged where they touch.
class RangeSet {
 public:
  void Add(int64_t begin, int64_t end) {
    auto next = end_of_.upper_bound(begin);
    auto range = next != end_of_.begin() && std::prev(next)->second >= begin
                     ? std::prev(next)
                     : end_of_.emplace_hint(next, begin, end);
    range->second = std::max(range->second, end);
    while (next != end_of_.end() && next->first <= range->second) {
      range->second = std::max(range->second, next->second);
      next = end_of_.erase(next);
    }
  }

  // The lowest offset from `offset` on with `size` free bytes.
  int64_t NextGap(int64_t offset, int64_t size) const {
    auto next = end_of_.upper_bound(offset);
    if (next != end_of_.begin()) {
      offset = std::max(offset, std::prev(next)->second);
    }
    for (; next != end_of_.end() && next->first < offset + size; ++next) {
      offset = next->second;
    }
    return offset;
  }

 private:
  std::map<int64_t, int64_t> end_of_;
};

// The bytes taken at each step, as a segment tree over steps. A placement looks
// at a logarithmic number of merged sets, not at every buffer that it outlives.
class Occupancy {
 public:
  explicit Occupancy(int steps)
      : leaves_(static_cast<int>(PowerOfTwoCeil(steps))),
        throughout_(2 * static_cast<size_t>(leaves_)),
        sometime_(2 * static_cast<size_t>(leaves_)) {}

  int64_t Place(int64_t size, int first, int last) {
    inside_.clear();
    straddling_.clear();
    Split(1, 0, leaves_ - 1, first, last);

    int64_t offset = 0;
    for (int64_t before = -1; before != offset;) {
      before = offset;
      for (int node : inside_) offset = sometime_[node].NextGap(offset, size);
      for (int node : straddling_) {
        offset = throughout_[node].NextGap(offset, size);
      }
    }
    for (int node : inside_) {
      throughout_[node].Add(offset, offset + size);
      sometime_[node].Add(offset, offset + size);
    }
    for (int node : straddling_) sometime_[node].Add(offset, offset + size);
    return offset;
  }

 private:
  void Split(int node, int low, int high, int first, int last) {
    if (last < low || high < first) return;
    if (first <= low && high <= last) {
      inside_.push_back(node);
      return;
    }
    straddling_.push_back(node);
    const int middle = std::midpoint(low, high);
    Split(2 * node, low, middle, first, last);
    Split(2 * node + 1, middle + 1, high, first, last);
  }

  int leaves_;
  std::vector<RangeSet> throughout_;  // Taken for all of the node's steps.
  std::vector<RangeSet> sometime_;    // Taken in the node or below it.
  std::vector<int> inside_;           // The nodes that make up a lifetime.
  std::vector<int> straddling_;       // Their ancestors.
};

}  // namespace

ArenaLayout PackArena(absl::Span<const ArenaRequest> requests,
                      int64_t alignment) {
  std::vector<size_t> order(requests.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    if (requests[a].size != requests[b].size) {
      return requests[a].size > requests[b].size;
    }
    return requests[a].first < requests[b].first;
  });
  int steps = 1;
  for (const ArenaRequest& request : requests) {
    steps = std::max(steps, request.last + 1);
  }

  Occupancy occupancy(steps);
  ArenaLayout layout = {.offsets = std::vector<int64_t>(requests.size())};
  for (size_t i : order) {
    const ArenaRequest& request = requests[i];
    layout.offsets[i] = occupancy.Place(RoundUp(request.size, alignment),
                                        request.first, request.last);
    layout.size = std::max(layout.size, layout.offsets[i] + request.size);
  }
  return layout;
}

}  // namespace xla
