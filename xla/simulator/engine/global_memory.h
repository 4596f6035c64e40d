// The device's memory, and its address space.
#ifndef XLA_SIMULATOR_ENGINE_GLOBAL_MEMORY_H_
#define XLA_SIMULATOR_ENGINE_GLOBAL_MEMORY_H_

#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "xla/simulator/engine/access_history.h"
#include "xla/simulator/engine/program.h"

namespace xla::sim {

// Addresses are not the host's. Their upper bits number a region, which holds
// one allocation in its middle and is never reused, so a stray or stale pointer
// hits nothing. The first regions are generic addressing's windows on the other
// spaces.
inline constexpr int kRegionShift = 38;

constexpr uint64_t WindowBase(Space space) {
  return space == Space::kGlobal
             ? 0
             : uint64_t{static_cast<uint8_t>(space)} << kRegionShift;
}

class Allocation {
 public:
  static constexpr int kPageBytes = 4096;

  // During a launch, the lock guards the page's state and its data.
  struct Page {
    void Lock();
    void Unlock() { locked.store(false, std::memory_order_release); }

    std::atomic<bool> locked = false;
    AccessHistory history;                       // Empty between launches.
    uint64_t initialized[kPageBytes / 64] = {};  // A bit for each byte.
  };

  Allocation(uint64_t base, uint64_t size, std::unique_ptr<uint8_t[]> data);

  uint64_t base() const { return base_; }
  uint64_t size() const { return size_; }
  uint8_t* data() { return data_.get(); }
  Page& page(uint64_t offset) { return pages_[offset / kPageBytes]; }

  void MarkInitialized(uint64_t offset, uint64_t bytes);
  // Copies bytes together with whether they are initialized.
  void CopyFrom(Allocation& source, uint64_t from, uint64_t to, uint64_t bytes);

  bool read_only = false;
  bool owned_by_module = false;

 private:
  uint64_t& InitializedWord(uint64_t offset) {
    return page(offset).initialized[offset % kPageBytes / 64];
  }

  uint64_t base_, size_;
  std::unique_ptr<uint8_t[]> data_;
  std::vector<Page> pages_;
};

class GlobalMemory {
 public:
  // The memory starts poisoned. Returns null if the host has none left.
  Allocation* Allocate(uint64_t bytes);
  void Free(Allocation* allocation);
  void FreeAll();
  uint64_t bytes_in_use() const { return bytes_in_use_; }

  // The live allocation in the region of `address`, or null.
  Allocation* Near(uint64_t address) const {
    uint64_t region = address >> kRegionShift;
    return region < regions_.size() ? regions_[region].get() : nullptr;
  }
  // The allocation that holds the whole range, or null.
  Allocation* Holding(uint64_t address, uint64_t bytes) const;
  // Says where an address lies, for a message.
  std::string Describe(uint64_t address) const;

  // Pages' histories are reused between launches, since fresh memory costs the
  // host more than the checks do. These two are thread-safe.
  AccessHistory TakeHistory();
  void ReturnHistory(AccessHistory history);

 private:
  static constexpr size_t kFirstRegion = static_cast<size_t>(Space::kGlobal);

  std::vector<std::unique_ptr<Allocation>> regions_{kFirstRegion};
  uint64_t bytes_in_use_ = 0;
  std::mutex spare_mutex_;
  std::vector<AccessHistory> spare_histories_;
};

// The allocations behind a module's variables, which live as long as it does.
class ModuleVariables {
 public:
  explicit ModuleVariables(GlobalMemory& memory) : memory_(memory) {}
  ModuleVariables(const ModuleVariables&) = delete;
  ~ModuleVariables();

  // Returns the address of a variable that starts as `initial` and then zeros.
  absl::StatusOr<uint64_t> Add(uint64_t bytes,
                               absl::Span<const uint8_t> initial,
                               bool read_only);

 private:
  GlobalMemory& memory_;
  std::vector<Allocation*> allocations_;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_GLOBAL_MEMORY_H_
