// One block's view of all the memory spaces, with every access checked.
#ifndef XLA_SIMULATOR_ENGINE_CHECKED_MEMORY_H_
#define XLA_SIMULATOR_ENGINE_CHECKED_MEMORY_H_

#include <cstdint>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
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

// What the lanes of a warp ask of memory in one instruction.
struct Request {
  using Update = absl::FunctionRef<uint64_t(int lane, uint64_t old)>;

  Space space;
  Intent intent;
  uint32_t bytes;  // A power of two, at most 32.
  uint64_t lanes;
  const uint64_t* addresses;
  // Word w of a lane's bytes is data[w][lane]. An update returns the old value.
  uint64_t (*data)[kMaxLanes];
  const Update* update = nullptr;
  int first_thread = 0;
  // TMA, wgmma and mbarriers do not spread their accesses over a warp's lanes.
  bool ordinary = true;
};

// Methods that return a bool return false after a fault.
class CheckedMemory {
 public:
  CheckedMemory(const Launch& launch, GlobalMemory& global,
                TegulaSimCounters& counters);
  // Erases the launch's history, so no other core may still be running.
  ~CheckedMemory();

  void BeginBlock();
  bool Access(const Request& request, const Observer& observer);

  const Fault& fault() const { return fault_; }
  int faulty_lane() const { return faulty_lane_; }

 private:
  struct Stretch;

  bool AccessGeneric(const Request& request, const Observer& observer);
  bool AccessGlobal(const Request& request, const Observer& observer);
  bool AccessShared(const Request& request, const Observer& observer);
  bool AccessPrivate(const Request& request);
  template <bool kGlobal>
  bool Serve(const Request& request, const Observer& observer,
             Stretch& stretch);
  template <bool kGlobal, Intent kIntent>
  bool ServeLanes(const Request& original, Observer observer, Stretch& stretch);

  bool Race(const Request& request, int lane, Stamp other, bool other_wrote);
  bool Fail(Fault::Kind kind, const Request& request, int lane,
            std::string_view detail = "");

  const Program& program_;
  GlobalMemory& global_;
  TegulaSimCounters& counters_;
  std::vector<uint8_t> parameters_, shared_, local_, local_initialized_;
  AccessHistory shared_history_;
  std::vector<Allocation::Page*> pages_with_history_;
  Fault fault_ = {};
  int faulty_lane_ = 0;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_CHECKED_MEMORY_H_
