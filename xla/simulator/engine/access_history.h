// The race detector: who last wrote and who has read each part of a memory.
#ifndef XLA_SIMULATOR_ENGINE_ACCESS_HISTORY_H_
#define XLA_SIMULATOR_ENGINE_ACCESS_HISTORY_H_

#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "absl/types/span.h"

namespace xla::sim {

// One access, or several that nothing orders.
struct Access {
  enum Kind : uint64_t { kNone, kPlain, kAtomic, kCopyInFlight };
  // How far apart the threads are, if there are several.
  enum Spread : uint64_t { kOneThread, kLanes, kWarps, kBlocks };

  Kind kind : 2 = kNone;
  Spread spread : 2 = kOneThread;
  uint64_t thread : 10 = 0;
  uint64_t time : 26 = 0;  // The block's clock, which ticks at each barrier.
  uint64_t block : 24 = 0;
};

// A thread that is about to access memory.
struct Accessor {
  Access::Spread DistanceTo(Access other) const {
    if (other.block != self.block) return Access::kBlocks;
    uint32_t difference = other.thread ^ self.thread;
    if (difference >= lanes) return Access::kWarps;
    return difference ? Access::kLanes : Access::kOneThread;
  }

  // Whether no barrier, nor program order, puts `earlier` before this access.
  bool IsConcurrentWith(Access earlier) const {
    if (earlier.kind == Access::kNone) return false;
    switch (std::max<Access::Spread>(earlier.spread, DistanceTo(earlier))) {
      case Access::kOneThread:
        return false;
      case Access::kLanes:
        return earlier.time >= warp_barrier_time;
      case Access::kWarps:
        return earlier.time >= block_barrier_time;
      case Access::kBlocks:
        return true;
    }
  }

  // Makes `record` stand for this access too.
  void Join(Access& record) const {
    Access joined = self;
    if (IsConcurrentWith(record)) {
      joined.spread =
          std::max<Access::Spread>(record.spread, DistanceTo(record));
      joined.thread = record.thread;
      joined.block = record.block;
    }
    record = joined;
  }

  Access self;
  uint32_t lanes;
  uint32_t block_barrier_time;
  uint32_t warp_barrier_time;  // Never before the block's.
};

class AccessHistory {
 public:
  struct Cell {
    Access write, read;
  };

  bool empty() const { return cells_.empty(); }

  // Forgets all accesses, and covers `bytes` from now on.
  void Reset(int64_t bytes) {
    if (bytes == 0) return void(*this = {});
    cells_.assign(((bytes - 1) >> cell_shift_) + 1, {});
  }

  // The cells of an aligned access whose size is a power of two. A cell is as
  // large as the smallest access so far, so wide accesses stay cheap.
  absl::Span<Cell> Cells(uint64_t offset, uint32_t bytes) {
    if (bytes >> cell_shift_ == 0) Refine(std::countr_zero(bytes));
    return {&cells_[offset >> cell_shift_], bytes >> cell_shift_};
  }

 private:
  void Refine(int shift) {
    std::vector<Cell> finer(cells_.size() << (cell_shift_ - shift));
    for (size_t i = 0; i < finer.size(); ++i) {
      finer[i] = cells_[i >> (cell_shift_ - shift)];
    }
    cells_.swap(finer);
    cell_shift_ = shift;
  }

  int cell_shift_ = 4;
  std::vector<Cell> cells_;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_ACCESS_HISTORY_H_
