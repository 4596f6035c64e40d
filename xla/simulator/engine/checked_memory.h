// One block's view of all the memory spaces, with every access checked.
#ifndef XLA_SIMULATOR_ENGINE_CHECKED_MEMORY_H_
#define XLA_SIMULATOR_ENGINE_CHECKED_MEMORY_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "xla/simulator/engine/access_history.h"
#include "xla/simulator/engine/global_memory.h"
#include "xla/simulator/engine/launch.h"

namespace xla::sim {

enum class Intent : uint8_t {
  kLoad,
  kAtomicLoad,
  // The rest write.
  kStore,
  kAtomicStore,
  kAtomicUpdate,
  kStartCopy,   // Claims the destination of an asynchronous copy.
  kFinishCopy,  // Writes it.
};

struct Request {
  Space space;
  Intent intent;
  uint32_t bytes;  // A power of two, at most 32.
  int thread = 0;
  uint64_t address = 0;
  const uint8_t* new_value = nullptr;  // For kStore and the copies.
};

class CheckedMemory {
 public:
  CheckedMemory(const Launch& launch, GlobalMemory& global,
                TegulaSimCounters& counters);
  // Erases the launch's history, so no other core may still be running.
  ~CheckedMemory();

  void BeginBlock(uint64_t block);

  // These two bracket the requests of one warp instruction.
  void BeginInstruction(uint32_t time, uint32_t block_barrier_time,
                        uint32_t warp_barrier_time);
  void EndInstruction();

  // Checks and records an access, and returns the bytes for the caller to read
  // or write before its next request. Returns null after a fault.
  uint8_t* Touch(const Request& request) {
    if (request.address & (request.bytes - 1)) return Misaligned(request);
    if (request.space == Space::kGlobal) return TouchGlobal(request);
    if (request.space == Space::kShared) return TouchShared(request);
    return TouchOther(request);
  }

  const Fault& fault() const { return fault_; }

 private:
  uint8_t* TouchGlobal(const Request& request);
  uint8_t* TouchShared(const Request& request);
  uint8_t* TouchOther(const Request& request);
  uint8_t* TouchLocal(const Request& request);
  // Returns `data`, or null if the access races.
  uint8_t* Record(const Request& request, absl::Span<AccessHistory::Cell> cells,
                  uint8_t* data);
  void CountSectors();
  void CountBankConflicts();

  uint8_t* Misaligned(const Request& request);
  uint8_t* Race(const Request& request, Access other, bool other_wrote);
  uint8_t* Fail(Fault::Kind kind, const Request& request,
                std::string_view detail = "");

  const Program& program_;
  GlobalMemory& global_;
  TegulaSimCounters& counters_;
  std::vector<uint8_t> parameters_, shared_, local_, local_initialized_;
  AccessHistory shared_history_;
  std::vector<Allocation::Page*> pages_with_history_;
  Allocation::Page* locked_page_ = nullptr;
  Accessor accessor_ = {};
  Fault fault_ = {};

  // What the current instruction has touched. A lane's partial copy may be
  // four requests.
  uint64_t sectors_[4 * kMaxLanes];
  int sector_count_ = 0;
  struct {
    uint32_t lane, address;
  } shared_requests_[kMaxLanes];
  int shared_request_count_ = 0;
  uint32_t shared_request_bytes_ = 0;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_CHECKED_MEMORY_H_
