// The second race detector, for kernels in which warps signal one another and
// in which TMA and wgmma reach shared memory behind their backs.
#ifndef XLA_SIMULATOR_ENGINE_ASYNC_HISTORY_H_
#define XLA_SIMULATOR_ENGINE_ASYNC_HISTORY_H_

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace xla::sim {

inline constexpr int kMaxWarps = 32;

// Something that happens at a `time` on one of the block's timelines.
struct Event {
  // There is a timeline of each kind for each warp, or for each mbarrier.
  enum Kind {
    kWarp,         // The warp's own accesses, by the block's clock.
    kFencedStore,  // A proxy fence has followed the warp's stores of this time.
    kProducts,     // The end of a group of wgmma.
    kBulkStores,   // The end of a group of TMA stores.
    kPhase,        // The end of an mbarrier's phase.
  };

  Event(Kind kind, int owner, uint32_t time)
      : timeline(kind * kMaxWarps + owner), time(time) {}

  Kind kind() const {
    return Kind(std::min<int>(timeline / kMaxWarps, kPhase));
  }
  int owner() const { return timeline - kind() * kMaxWarps; }

  int timeline;
  uint32_t time;
};

// The events that are known to have happened: a vector clock.
class Knowledge {
 public:
  bool Has(Event event) const {
    return event.timeline < std::ssize(ends_) &&
           event.time < ends_[event.timeline];
  }
  // Adds the event and all before it on its timeline.
  void Add(Event event);
  void Add(const Knowledge& other);
  // A proxy fence covers every store that is known.
  void Fence();

  // For each warp, the first time at which its accesses are not known.
  const uint32_t* warp_times() const { return ends_.data(); }

 private:
  std::vector<uint32_t> ends_ = std::vector<uint32_t>(2 * kMaxWarps);
};

// What an access to shared memory is part of.
struct Accessor {
  bool writes;
  // The access is over once this has happened.
  Event end;
  // A store that TMA and wgmma see only after a proxy fence.
  bool needs_fence = false;
};

// Asynchronous work takes effect when it starts, and counts as running for all
// who have not learnt of its end. So it is checked both as early and as late as
// it may happen. Ordinary accesses meet each other in AccessHistory.
class AsyncHistory {
 public:
  void Reset(uint64_t shared_bytes);

  // Records an access, or says what it races with.
  std::optional<std::string> Record(uint64_t address, uint32_t bytes,
                                    const Accessor& accessor, int warp,
                                    const Knowledge& known);

 private:
  // Asynchronous accesses are made of aligned chunks.
  static constexpr int kChunkBytes = 16;

  struct Chunk {
    std::optional<Event> copy;   // The TMA load that wrote it last.
    std::optional<Event> fence;  // What its last ordinary store waits for.
    std::vector<Event> reads;    // The latest of each timeline.
  };

  std::vector<Chunk> chunks_;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_ASYNC_HISTORY_H_
