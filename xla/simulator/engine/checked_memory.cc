#include "xla/simulator/engine/checked_memory.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"

namespace xla::sim {
namespace {

constexpr int kSectorBytes = 32;
constexpr uint32_t kBanks = 32, kBankBytes = 4;

bool Writes(Intent intent) { return intent >= Intent::kStore; }
bool Reads(Intent intent) {
  return !Writes(intent) || intent == Intent::kAtomicUpdate;
}

bool Fits(const Request& request, uint64_t size) {
  return request.address < size && request.bytes <= size - request.address;
}

}  // namespace

CheckedMemory::CheckedMemory(const Launch& launch, GlobalMemory& global,
                             TegulaSimCounters& counters)
    : program_(*launch.program),
      global_(global),
      counters_(counters),
      parameters_(launch.parameters),
      shared_(program_.static_shared_bytes + launch.dynamic_shared_bytes),
      local_(program_.local_bytes * Volume(launch.block)) {
  accessor_.lanes = program_.lanes;
}

CheckedMemory::~CheckedMemory() {
  for (Allocation::Page* page : pages_with_history_) page->history.Reset(0);
}

void CheckedMemory::BeginBlock(uint64_t block) {
  accessor_.self.block = block;
  shared_history_.Reset(shared_.size());
  local_initialized_.assign(local_.size(), false);
}

void CheckedMemory::BeginInstruction(uint32_t time, uint32_t block_barrier_time,
                                     uint32_t warp_barrier_time) {
  accessor_.self.time = time;
  accessor_.block_barrier_time = block_barrier_time;
  accessor_.warp_barrier_time = warp_barrier_time;
}

void CheckedMemory::EndInstruction() {
  if (locked_page_) locked_page_->Unlock();
  locked_page_ = nullptr;
  if (sector_count_ > 0) CountSectors();
  if (shared_request_count_ > 0) CountBankConflicts();
  sector_count_ = shared_request_count_ = 0;
}

void CheckedMemory::CountSectors() {
  uint64_t* end = sectors_ + sector_count_;
  if (!std::is_sorted(sectors_, end)) std::sort(sectors_, end);
  counters_.global_sectors += std::unique(sectors_, end) - sectors_;
}

// The banks serve as many consecutive lanes at once as ask for 128 bytes. Each
// further word that those lanes want from one bank costs a replay.
void CheckedMemory::CountBankConflicts() {
  ++counters_.shared_accesses;
  const int shift =
      std::countr_zero(std::max(shared_request_bytes_, kBankBytes));
  const uint32_t group_size = kBanks * kBankBytes >> shift;
  for (int i = 0; i < shared_request_count_;) {
    uint32_t wanted[kBanks][kBanks];
    uint8_t depth[kBanks] = {};
    uint8_t passes = 1;
    const uint32_t first_lane = shared_requests_[i].lane;
    for (; i < shared_request_count_ &&
           (shared_requests_[i].lane ^ first_lane) < group_size;
         ++i) {
      uint32_t unit = shared_requests_[i].address >> shift;
      uint32_t bank = unit & (group_size - 1);
      int seen = 0;
      while (seen < depth[bank] && wanted[bank][seen] != unit) ++seen;
      if (seen < depth[bank]) continue;
      wanted[bank][seen] = unit;
      passes = std::max(passes, ++depth[bank]);
    }
    counters_.shared_conflict_replays += passes - 1;
  }
}

[[gnu::always_inline]] inline uint8_t* CheckedMemory::Record(
    const Request& request, absl::Span<AccessHistory::Cell> cells,
    uint8_t* data) {
  const Intent intent = request.intent;
  Accessor me = accessor_;
  // In global memory the lanes of a warp count as one thread.
  me.self.thread = request.space == Space::kGlobal ? request.thread & -me.lanes
                                                   : request.thread;
  me.self.kind = Access::kPlain;
  if (!Writes(intent)) {
    for (AccessHistory::Cell& cell : cells) {
      // A compare-and-swap loop starts with a plain load, so loads and atomics
      // do not race.
      if (cell.write.kind == Access::kCopyInFlight ||
          (cell.write.kind == Access::kPlain &&
           me.IsConcurrentWith(cell.write))) {
        return Race(request, cell.write, true);
      }
      if (intent == Intent::kLoad) me.Join(cell.read);
    }
    return data;
  }
  const bool copy = intent >= Intent::kStartCopy;
  const bool atomic = !copy && intent != Intent::kStore;
  if (atomic) me.self.kind = Access::kAtomic;
  if (intent == Intent::kStartCopy) me.self.kind = Access::kCopyInFlight;
  const size_t cell_bytes = request.bytes >> std::countr_zero(cells.size());
  for (size_t i = 0; i < cells.size(); ++i) {
    AccessHistory::Cell& cell = cells[i];
    if (!atomic && me.IsConcurrentWith(cell.read)) {
      return Race(request, cell.read, false);
    }
    if (cell.write.kind == Access::kCopyInFlight) {
      if (!copy) return Race(request, cell.write, true);
      cell.write = me.self;
      continue;
    }
    if (me.IsConcurrentWith(cell.write)) {
      // Threads may store the same value to the same place.
      bool harmless = atomic
                          ? cell.write.kind == Access::kAtomic
                          : cell.write.kind == Access::kPlain &&
                                std::memcmp(data + i * cell_bytes,
                                            request.new_value + i * cell_bytes,
                                            cell_bytes) == 0;
      if (!harmless) return Race(request, cell.write, true);
    }
    me.Join(cell.write);
  }
  return data;
}

uint8_t* CheckedMemory::TouchGlobal(const Request& request) {
  Allocation* allocation = global_.Near(request.address);
  if (!allocation) return Fail(Fault::kOutOfBounds, request);
  const uint64_t offset = request.address - allocation->base();
  const bool may_hold_padding = program_.swaps_words && request.bytes == 4 &&
                                request.intent != Intent::kStore;
  if (offset >= allocation->size() ||
      (request.bytes > allocation->size() - offset && !may_hold_padding)) {
    return Fail(Fault::kOutOfBounds, request);
  }
  if (allocation->read_only && Writes(request.intent)) {
    return Fail(Fault::kOutOfBounds, request, ", which is read-only");
  }
  const uint64_t sector = request.address / kSectorBytes;
  if (sector_count_ == 0 || sectors_[sector_count_ - 1] != sector) {
    sectors_[sector_count_++] = sector;
  }
  counters_.global_bytes_requested += request.bytes;

  Allocation::Page& page = allocation->page(offset);
  if (&page != locked_page_) {
    if (locked_page_) locked_page_->Unlock();
    locked_page_ = &page;
    page.Lock();
    if (page.history.empty()) {
      page.history.Reset(Allocation::kPageBytes);
      pages_with_history_.push_back(&page);
    }
  }
  const uint64_t in_page = offset % Allocation::kPageBytes;
  uint64_t& initialized = page.initialized[in_page / 64];
  const uint64_t bytes = LowBits(request.bytes) << in_page % 64;
  if (!Reads(request.intent)) {
    initialized |= bytes;
  } else if ((initialized & bytes) != bytes &&
             !(may_hold_padding && (initialized & bytes))) {
    return Fail(Fault::kUninitialized, request);
  }
  return Record(request, page.history.Cells(in_page, request.bytes),
                allocation->data() + offset);
}

uint8_t* CheckedMemory::TouchShared(const Request& request) {
  if (!Fits(request, shared_.size())) return Fail(Fault::kOutOfBounds, request);
  if (request.intent != Intent::kFinishCopy) {
    shared_requests_[shared_request_count_++] = {
        request.thread & (accessor_.lanes - 1),
        static_cast<uint32_t>(request.address)};
    shared_request_bytes_ = request.bytes;
  }
  auto cells = shared_history_.Cells(request.address, request.bytes);
  if (Reads(request.intent)) {
    for (const AccessHistory::Cell& cell : cells) {
      if (cell.write.kind != Access::kNone) continue;
      return Fail(Fault::kUninitialized, request,
                  "; no thread has written it yet, or a barrier is missing");
    }
  }
  return Record(request, cells, &shared_[request.address]);
}

uint8_t* CheckedMemory::TouchLocal(const Request& request) {
  if (!Fits(request, program_.local_bytes)) {
    return Fail(Fault::kOutOfBounds, request);
  }
  const size_t start = request.thread * program_.local_bytes + request.address;
  uint8_t* initialized = &local_initialized_[start];
  if (!Reads(request.intent)) {
    std::memset(initialized, true, request.bytes);
  } else if (std::memchr(initialized, false, request.bytes)) {
    return Fail(Fault::kUninitialized, request);
  }
  return &local_[start];
}

uint8_t* CheckedMemory::TouchOther(const Request& request) {
  if (request.space == Space::kLocal) return TouchLocal(request);
  if (request.space == Space::kParameter) {
    if (!Fits(request, parameters_.size()) || Writes(request.intent)) {
      return Fail(Fault::kOutOfBounds, request);
    }
    return &parameters_[request.address];
  }
  Request resolved = request;
  resolved.space = Space::kGlobal;
  for (Space space : {Space::kShared, Space::kLocal, Space::kParameter}) {
    if ((request.address ^ WindowBase(space)) >> kRegionShift == 0) {
      resolved.space = space;
      resolved.address -= WindowBase(space);
    }
  }
  return Touch(resolved);
}

uint8_t* CheckedMemory::Misaligned(const Request& request) {
  return Fail(Fault::kMisaligned, request);
}

uint8_t* CheckedMemory::Race(const Request& request, Access other,
                             bool other_wrote) {
  const uint32_t thread = other.thread;
  std::string who = request.space == Space::kGlobal
                        ? absl::StrCat("warp ", thread / accessor_.lanes,
                                       " of block ", uint64_t{other.block})
                        : absl::StrCat("thread ", thread);
  if (other.spread != Access::kOneThread) who += " and others";
  if (other.kind == Access::kCopyInFlight) {
    return Fail(Fault::kRace, request,
                absl::StrCat("; an asynchronous copy to it by ", who,
                             " has not been waited for"));
  }
  return Fail(Fault::kRace, request,
              absl::StrCat("; ", who, other_wrote ? " wrote" : " read",
                           " it with no barrier in between"));
}

uint8_t* CheckedMemory::Fail(Fault::Kind kind, const Request& request,
                             std::string_view detail) {
  constexpr std::string_view kKinds[] = {"out-of-bounds", "misaligned",
                                         "uninitialized", "racing"};
  constexpr std::string_view kSpaces[] = {"generic", "shared", "local",
                                          "parameter", "global"};
  std::string place = global_.Describe(request.address);
  if (request.space != Space::kGlobal && request.space != Space::kGeneric) {
    place =
        absl::StrFormat("%d (of %d bytes)", request.address,
                        request.space == Space::kShared  ? shared_.size()
                        : request.space == Space::kLocal ? program_.local_bytes
                                                         : parameters_.size());
  }
  fault_ = {kind, absl::StrFormat(
                      "%s %s of %d bytes at %s address %s%s", kKinds[kind],
                      !Writes(request.intent) ? "load"
                      : Reads(request.intent) ? "atomic update"
                                              : "store",
                      request.bytes, kSpaces[static_cast<int>(request.space)],
                      place, detail)};
  return nullptr;
}

}  // namespace xla::sim
