// The race detector: who last wrote and who has read each part of a memory.
#ifndef XLA_SIMULATOR_ENGINE_ACCESS_HISTORY_H_
#define XLA_SIMULATOR_ENGINE_ACCESS_HISTORY_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "xla/simulator/engine/operation.h"

namespace xla::sim {

// One access, or several that nothing orders; 0 is none. The fields are placed
// so that one comparison recognizes an access by this block before its last
// barrier.
using Stamp = uint64_t;

namespace stamp {

// The first access's thread. The next field has the bits in which the others'
// threads differ from it.
inline constexpr int kThreadBits = 10;
inline constexpr Stamp kThread = LowBits(kThreadBits);
inline constexpr Stamp kOtherThreads = kThread << kThreadBits;
inline constexpr Stamp kAtomic = Stamp{1} << 20;
// The block's clock starts at 1, and ticks at each barrier.
inline constexpr int kTimeShift = 21, kTimeBits = 21;
inline constexpr int kBlockShift = 42, kBlockBits = 20;
inline constexpr Stamp kOtherBlocks = Stamp{1} << 62;
inline constexpr Stamp kCopyInFlight = Stamp{1} << 63;

}  // namespace stamp

// What a warp knows of the order of accesses. A block number or a time too
// large for its field can hide a race, but never invents one.
class Observer {
 public:
  Observer() = default;
  Observer(uint64_t block, uint64_t time, uint64_t block_barrier_time,
           uint64_t warp_barrier_time, int lanes,
           const uint32_t* signalled_times)
      : block_((block & LowBits(stamp::kBlockBits)) << stamp::kBlockShift),
        now_(block_ | std::min(time, LowBits(stamp::kTimeBits))
                          << stamp::kTimeShift),
        block_barrier_(block_barrier_time << stamp::kTimeShift),
        warp_barrier_(warp_barrier_time << stamp::kTimeShift),
        lanes_(lanes),
        signalled_times_(signalled_times) {}

  Stamp Now(int thread) const { return now_ | thread; }

  // Whether a barrier, or program order, puts `earlier` before `now`.
  bool Orders(Stamp earlier, Stamp now) const {
    const uint64_t time = earlier - block_;
    if (time < block_barrier_) [[likely]]
      return true;
    if (earlier == 0) [[likely]]
      return true;
    const uint64_t apart =
        ((earlier ^ now) | earlier >> stamp::kThreadBits) & stamp::kThread;
    if (apart == 0) return time >> stamp::kBlockShift == 0;
    if (apart < lanes_ && time < warp_barrier_) return true;
    // Of several accesses, only the first one's warp is known for certain.
    return signalled_times_ &&
           time >> stamp::kTimeShift <
               signalled_times_[(earlier & stamp::kThread) / lanes_];
  }

  // A stamp that stands for both accesses.
  Stamp Join(Stamp earlier, Stamp now) const {
    if (Orders(earlier, now)) return now;
    const Stamp difference = earlier ^ now;
    return earlier | (difference & stamp::kThread) << stamp::kThreadBits |
           (difference >> stamp::kBlockShift ? stamp::kOtherBlocks : 0);
  }

 private:
  Stamp block_ = 0, now_ = 0;
  uint64_t block_barrier_ = 0, warp_barrier_ = 0, lanes_ = 0;
  // For each warp, the time up to which it has signalled this one; or null.
  const uint32_t* signalled_times_ = nullptr;
};

// A cell covers as many bytes as the smallest access so far, so wide accesses
// stay cheap.
class AccessHistory {
 public:
  struct Cell {
    bool operator==(const Cell&) const = default;

    Stamp write = 0, read = 0;
  };

  Cell* cells() { return cells_.data(); }
  int cell_shift() const { return cell_shift_; }
  bool empty() const { return cells_.empty(); }
  void Clear() { cells_.clear(); }

  // Gets ready for aligned accesses of `bytes`, a power of two, to a memory of
  // `size` bytes.
  void Prepare(uint64_t size, uint32_t bytes) {
    const int shift = std::countr_zero(bytes);
    if (!empty() && shift >= cell_shift_) return;
    const int refinement = empty() ? 0 : cell_shift_ - shift;
    cell_shift_ = shift;
    cells_.resize((size + bytes - 1) >> shift);
    for (size_t i = cells_.size(); refinement > 0 && i-- > 0;) {
      cells_[i] = cells_[i >> refinement];
    }
  }

 private:
  int cell_shift_ = 0;
  std::vector<Cell> cells_;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_ACCESS_HISTORY_H_
