#include "xla/simulator/engine/checked_memory.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "xla/base/math.h"
#include "xla/simulator/engine/traffic.h"

namespace xla::sim {

// A part of memory with one history: a global page, or all shared memory.
struct CheckedMemory::Stretch {
  uint64_t address, size;
  uint8_t* data;
  AccessHistory* history;
  uint64_t* initialized;  // Of global memory only.
  bool may_hold_padding;
  uint64_t lanes;  // Those that are still to be served.
};

namespace {

static_assert(std::endian::native == std::endian::little);

using Words = uint64_t (*)[kMaxLanes];

bool Writes(Intent intent) { return intent >= Intent::kStore; }
bool Reads(Intent intent) {
  return !Writes(intent) || intent == Intent::kAtomicUpdate;
}

template <typename T>
T Read(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

// Each case is a move or two, where a memcpy of `bytes` would be a call.
[[gnu::always_inline]] inline void CopyIn(const uint8_t* from, uint32_t bytes,
                                          Words data, int lane) {
  if (bytes < 8) {
    data[0][lane] = bytes == 4   ? Read<uint32_t>(from)
                    : bytes == 2 ? Read<uint16_t>(from)
                                 : *from;
    return;
  }
  data[0][lane] = Read<uint64_t>(from);
  if (bytes == 8) return;
  data[1][lane] = Read<uint64_t>(from + 8);
  if (bytes == 16) return;
  data[2][lane] = Read<uint64_t>(from + 16);
  data[3][lane] = Read<uint64_t>(from + 24);
}

[[gnu::always_inline]] inline void CopyOut(Words data, int lane, uint32_t bytes,
                                           uint8_t* to) {
  if (bytes == 1) return void(std::memcpy(to, &data[0][lane], 1));
  if (bytes == 2) return void(std::memcpy(to, &data[0][lane], 2));
  if (bytes == 4) return void(std::memcpy(to, &data[0][lane], 4));
  std::memcpy(to, &data[0][lane], 8);
  if (bytes == 8) return;
  std::memcpy(to + 8, &data[1][lane], 8);
  if (bytes == 16) return;
  std::memcpy(to + 16, &data[2][lane], 8);
  std::memcpy(to + 24, &data[3][lane], 8);
}

// Does what the request asks of one lane's bytes, which have been checked.
[[gnu::always_inline]] inline void Transfer(const Request& request, int lane,
                                            uint8_t* memory) {
  if (Reads(request.intent)) CopyIn(memory, request.bytes, request.data, lane);
  if (request.intent == Intent::kAtomicUpdate) {
    const uint64_t updated = (*request.update)(lane, request.data[0][lane]);
    std::memcpy(memory, &updated, request.bytes);
  } else if (Writes(request.intent) && request.intent != Intent::kStartCopy) {
    CopyOut(request.data, lane, request.bytes, memory);
  }
}

// Whether a write may meet another that nothing orders it with. Atomics may,
// and so may stores of one value. The cell is `size` bytes from `offset` on.
bool MayOverlap(const Request& request, int lane, Stamp other, Stamp now,
                const uint8_t* memory, size_t offset, size_t size) {
  if (other & stamp::kCopyInFlight) return request.intent >= Intent::kStartCopy;
  if ((other | now) & stamp::kAtomic) return other & now & stamp::kAtomic;
  uint8_t value[32];
  CopyOut(request.data, lane, request.bytes, value);
  return std::memcmp(memory + offset, value + offset, size) == 0;
}

}  // namespace

CheckedMemory::CheckedMemory(const Launch& launch, GlobalMemory& global,
                             TegulaSimCounters& counters)
    : program_(*launch.program),
      global_(global),
      counters_(counters),
      parameters_(launch.parameters),
      shared_(program_.static_shared_bytes + launch.dynamic_shared_bytes),
      local_(program_.local_bytes * Volume(launch.block)) {}

CheckedMemory::~CheckedMemory() {
  for (Allocation::Page* page : pages_with_history_) {
    global_.ReturnHistory(std::exchange(page->history, {}));
  }
}

void CheckedMemory::BeginBlock() {
  shared_history_.Clear();
  local_initialized_.assign(local_.size(), false);
}

// Serves lanes in order, up to the first that is not within the stretch.
template <bool kGlobal, Intent kIntent>
bool CheckedMemory::ServeLanes(const Request& original, const Observer observer,
                               Stretch& stretch) {
  // Copies, which the compiler can keep in registers.
  Request request = original;
  request.intent = kIntent;
  const auto [start, size, data, history, initialized, may_hold_padding, all] =
      stretch;
  AccessHistory::Cell* const cells = history->cells();
  const int shift = history->cell_shift();
  const uint32_t bytes = request.bytes, cell_count = bytes >> shift;
  constexpr bool kAtomic =
      kIntent == Intent::kAtomicStore || kIntent == Intent::kAtomicUpdate;
  const Stamp first =
      observer.Now(request.first_thread) | (kAtomic ? stamp::kAtomic : 0);
  __builtin_assume(cell_count > 0);
  uint64_t lanes = all;
  for (; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const uint64_t offset = request.addresses[lane] - start;
    if (offset >= size) break;
    if (offset & (bytes - 1)) return Fail(Fault::kMisaligned, original, lane);
    if (kGlobal) {
      const uint64_t mask = ((uint64_t{1} << bytes) - 1) << offset % 64;
      uint64_t& word = initialized[offset / 64];
      if (!Reads(kIntent)) {
        word |= mask;
      } else if ((~word & mask) && !(may_hold_padding && (word & mask))) {
        return Fail(Fault::kUninitialized, original, lane);
      }
    }
    // In global memory the lanes of a warp count as one thread.
    const Stamp now = kGlobal ? first : first + lane;
    AccessHistory::Cell* const covered = cells + (offset >> shift);
#pragma nounroll
    for (uint32_t i = 0; i < cell_count; ++i) {
      auto& [write, read] = covered[i];
      if (!kGlobal && Reads(kIntent) && write == 0) {
        return Fail(Fault::kUninitialized, original, lane,
                    "; no thread has written it yet, or a barrier is missing");
      }
      // A compare-and-swap loop starts with a plain load, so loads and atomics
      // do not race.
      if (!Writes(kIntent)) {
        if (!observer.Orders(write, now) && !(write & stamp::kAtomic)) {
          return Race(original, lane, write, true);
        }
        if (kIntent != Intent::kLoad) continue;
        // Where the cells are finer than this access, they are mostly alike.
        const AccessHistory::Cell before = {write, read};
        const Stamp joined = read = observer.Join(read, now);
        while (i + 1 < cell_count && covered[i + 1] == before)
          covered[++i].read = joined;
        continue;
      }
      if (!kAtomic && !observer.Orders(read, now)) {
        return Race(original, lane, read, false);
      }
      Stamp joined = now;
      if (!observer.Orders(write, now) &&
          !(kIntent == Intent::kFinishCopy && (write & stamp::kCopyInFlight))) {
        if (!MayOverlap(original, lane, write, now, data + offset, i << shift,
                        1 << shift)) {
          return Race(original, lane, write, true);
        }
        joined = observer.Join(write, now);
      }
      write =
          kIntent == Intent::kStartCopy ? now | stamp::kCopyInFlight : joined;
    }
    Transfer(request, lane, data + offset);
  }
  stretch.lanes = lanes;
  return true;
}

template <bool kGlobal>
bool CheckedMemory::Serve(const Request& request, const Observer& observer,
                          Stretch& stretch) {
  using enum Intent;
  static constexpr std::array kByIntent = {
      &CheckedMemory::ServeLanes<kGlobal, kLoad>,
      &CheckedMemory::ServeLanes<kGlobal, kAtomicLoad>,
      &CheckedMemory::ServeLanes<kGlobal, kStore>,
      &CheckedMemory::ServeLanes<kGlobal, kAtomicStore>,
      &CheckedMemory::ServeLanes<kGlobal, kAtomicUpdate>,
      &CheckedMemory::ServeLanes<kGlobal, kStartCopy>,
      &CheckedMemory::ServeLanes<kGlobal, kFinishCopy>,
  };
  return (this->*kByIntent[static_cast<int>(request.intent)])(request, observer,
                                                              stretch);
}

bool CheckedMemory::AccessGlobal(const Request& request,
                                 const Observer& observer) {
  constexpr uint64_t kPageBytes = Allocation::kPageBytes;
  const bool may_hold_padding =
      request.bytes == 4 && request.intent != Intent::kStore &&
      (program_.swaps_words || request.intent == Intent::kAtomicLoad);
  for (uint64_t lanes = request.lanes; lanes;) {
    const int lane = std::countr_zero(lanes);
    Allocation* allocation = global_.Near(request.addresses[lane]);
    if (!allocation) return Fail(Fault::kOutOfBounds, request, lane);
    const uint64_t offset = request.addresses[lane] - allocation->base();
    const uint64_t size = may_hold_padding
                              ? RoundUp(allocation->size(), 4)
                              : allocation->size() & -uint64_t{request.bytes};
    if (offset >= size) return Fail(Fault::kOutOfBounds, request, lane);
    if (allocation->read_only && Writes(request.intent)) {
      return Fail(Fault::kOutOfBounds, request, lane, ", which is read-only");
    }
    Allocation::Page& page = allocation->page(offset);
    const uint64_t start = offset - offset % kPageBytes;
    Stretch stretch = {allocation->base() + start,
                       std::min(size - start, kPageBytes),
                       allocation->data() + start,
                       &page.history,
                       page.initialized,
                       may_hold_padding,
                       lanes};
    page.Lock();
    if (page.history.empty()) {
      page.history = global_.TakeHistory();
      pages_with_history_.push_back(&page);
    }
    page.history.Prepare(kPageBytes, request.bytes);
    const bool ok = Serve<true>(request, observer, stretch);
    page.Unlock();
    if (!ok) return false;
    lanes = stretch.lanes;
  }
  counters_.global_sectors +=
      CountPieces(request.addresses, request.lanes, kSectorBytes);
  counters_.global_bytes_requested +=
      uint64_t{request.bytes} *
      CountPieces(request.addresses, request.lanes, request.bytes);
  return true;
}

bool CheckedMemory::AccessShared(const Request& request,
                                 const Observer& observer) {
  shared_history_.Prepare(shared_.size(), request.bytes);
  Stretch stretch = {.size = shared_.size() & -uint64_t{request.bytes},
                     .data = shared_.data(),
                     .history = &shared_history_,
                     .lanes = request.lanes};
  if (!Serve<false>(request, observer, stretch)) return false;
  if (stretch.lanes) {
    return Fail(Fault::kOutOfBounds, request, std::countr_zero(stretch.lanes));
  }
  if (request.intent == Intent::kFinishCopy) return true;
  counters_.shared_accesses += request.ordinary;
  const int replays =
      !request.ordinary
          ? 0
          : CountReplays(request.addresses, request.lanes, request.bytes);
  counters_.shared_conflict_replays += replays;
  counters_.shared_wavefronts +=
      CountPhases(request.lanes, request.bytes) + replays;
  return true;
}

// Local memory and parameters, which no other thread can write.
bool CheckedMemory::AccessPrivate(const Request& request) {
  const bool local = request.space == Space::kLocal;
  const uint64_t size = local ? program_.local_bytes : parameters_.size();
  for (uint64_t lanes = request.lanes; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const uint64_t address = request.addresses[lane];
    if (address >= (size & -uint64_t{request.bytes}) ||
        (!local && Writes(request.intent))) {
      return Fail(Fault::kOutOfBounds, request, lane);
    }
    if (address & (request.bytes - 1))
      return Fail(Fault::kMisaligned, request, lane);
    if (!local) {
      Transfer(request, lane, &parameters_[address]);
      continue;
    }
    const size_t start = (request.first_thread + lane) * size + address;
    uint8_t* initialized = &local_initialized_[start];
    if (!Reads(request.intent)) {
      std::memset(initialized, true, request.bytes);
    } else if (std::memchr(initialized, false, request.bytes)) {
      return Fail(Fault::kUninitialized, request, lane);
    }
    Transfer(request, lane, &local_[start]);
  }
  return true;
}

bool CheckedMemory::AccessGeneric(const Request& request,
                                  const Observer& observer) {
  constexpr uint64_t kGlobal = static_cast<uint64_t>(Space::kGlobal);
  uint64_t lanes_in[kGlobal + 1] = {}, addresses[kMaxLanes];
  for (uint64_t lanes = request.lanes; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const uint64_t region = request.addresses[lane] >> kRegionShift;
    const uint64_t space = region == 0 ? kGlobal : std::min(region, kGlobal);
    lanes_in[space] |= uint64_t{1} << lane;
    addresses[lane] =
        request.addresses[lane] - WindowBase(static_cast<Space>(space));
  }
  Request part = request;
  part.addresses = addresses;
  for (uint64_t space = 1; space <= kGlobal; ++space) {
    part.space = static_cast<Space>(space);
    part.lanes = lanes_in[space];
    if (!Access(part, observer)) return false;
  }
  return true;
}

bool CheckedMemory::Access(const Request& request, const Observer& observer) {
  if (request.lanes == 0) return true;
  switch (request.space) {
    case Space::kGeneric:
      return AccessGeneric(request, observer);
    case Space::kGlobal:
      return AccessGlobal(request, observer);
    case Space::kShared:
      return AccessShared(request, observer);
    case Space::kLocal:
    case Space::kParameter:
      return AccessPrivate(request);
  }
}

[[gnu::cold]] bool CheckedMemory::Race(const Request& request, int lane,
                                       Stamp other, bool other_wrote) {
  const int thread = other & stamp::kThread;
  const int block = other >> stamp::kBlockShift & LowBits(stamp::kBlockBits);
  std::string who =
      request.space == Space::kGlobal
          ? absl::StrCat("warp ", thread / program_.lanes, " of block ", block)
          : absl::StrCat("thread ", thread);
  if (other & (stamp::kOtherThreads | stamp::kOtherBlocks))
    who += " and others";
  return Fail(Fault::kRace, request, lane,
              other & stamp::kCopyInFlight
                  ? absl::StrCat("; an asynchronous copy to it by ", who,
                                 " has not been waited for")
                  : absl::StrCat("; ", who, other_wrote ? " wrote" : " read",
                                 " it with no barrier in between"));
}

[[gnu::cold]] bool CheckedMemory::Fail(Fault::Kind kind, const Request& request,
                                       int lane, std::string_view detail) {
  constexpr std::string_view kKinds[] = {"out-of-bounds", "misaligned",
                                         "uninitialized", "racing"};
  constexpr std::string_view kSpaces[] = {"generic", "shared", "local",
                                          "parameter", "global"};
  const uint64_t address = request.addresses[lane];
  const uint64_t size = request.space == Space::kShared  ? shared_.size()
                        : request.space == Space::kLocal ? program_.local_bytes
                                                         : parameters_.size();
  const std::string place =
      request.space == Space::kGlobal
          ? global_.Describe(address)
          : absl::StrFormat("%d (of %d bytes)", address, size);
  const char* verb = !Writes(request.intent) ? "load"
                     : Reads(request.intent) ? "atomic update"
                                             : "store";
  fault_ = {kind, absl::StrFormat("%s %s of %d bytes at %s address %s%s",
                                  kKinds[kind], verb, request.bytes,
                                  kSpaces[static_cast<int>(request.space)],
                                  place, detail)};
  faulty_lane_ = lane;
  return false;
}

}  // namespace xla::sim
