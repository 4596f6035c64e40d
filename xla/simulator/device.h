// What the CUDA driver and HIP have in common: one device, its objects, and the
// rules for using them.
#ifndef XLA_SIMULATOR_DEVICE_H_
#define XLA_SIMULATOR_DEVICE_H_

#include <chrono>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "absl/status/statusor.h"
#include "xla/simulator/chip.h"
#include "xla/simulator/engine/code_module.h"
#include "xla/simulator/engine/global_memory.h"
#include "xla/simulator/engine/program.h"
#include "xla/simulator/simulator.h"

namespace xla::sim {

// Both vendors give these the same numbers.
enum Result : int {
  kSuccess = 0,
  kInvalidValue = 1,
  kOutOfMemory = 2,
  kNotInitialized = 3,
  kInvalidDevice = 101,
  kInvalidImage = 200,
  kInvalidContext = 201,
  kNoBinaryForGpu = 209,
  kInvalidCode = 218,
  kInvalidHandle = 400,
  kNotFound = 500,
  kIllegalAddress = 700,
  kMisalignedAddress = 716,  // CUDA only.
  kLaunchFailed = 719,
};

struct ResultText {
  Result result;
  const char *cuda_name, *hip_name, *description;
};

// Returns null for a number that the simulator never returns.
const ResultText* DescribeResult(int result);

// A handle is a serial number, so a stale or foreign one is always noticed.
using Handle = void*;

struct LaunchRequest {
  Handle function;
  Dim3 grid, block;
  uint32_t dynamic_shared_bytes;
  Handle stream;
  void** parameters;
  void** extra;
};

// Work is done in the call that enqueues it. A kernel's fault is returned by
// later calls, as on hardware.
class Device {
 public:
  explicit Device(std::string_view default_target);

  // Held during every call.
  std::mutex& mutex() { return mutex_; }
  const Chip& chip() const { return *chip_; }
  GlobalMemory& memory() { return memory_; }
  bool initialized() const { return initialized_; }
  Result sticky_fault() const { return sticky_fault_; }
  const std::string& last_error() const { return last_error_; }
  uint64_t total_bytes() const { return uint64_t{1} * chip_->memory_gib << 30; }

  // Records the message for tegulaSimLastError, and returns `result`.
  Result Refuse(Result result, std::string_view message);
  template <typename T, typename Value>
  Result Return(T* out, Value value) {
    if (!out) return Refuse(kInvalidValue, "the pointer for a result is null");
    *out = static_cast<T>(value);
    return kSuccess;
  }

  Result Initialize(unsigned flags);
  Result CheckOrdinal(int ordinal);
  Result GetName(char* name, int length, int ordinal);
  bool SetTarget(std::string_view target);
  TegulaSimCounters TakeCounters();
  // Destroys every object, and clears the sticky fault.
  void Reset();

  Result Allocate(uint64_t* address, uint64_t bytes);
  Result Free(uint64_t address);
  Result GetMemoryInfo(size_t* free, size_t* total);
  Result Upload(uint64_t to, const void* from, uint64_t bytes, Handle stream);
  Result Download(void* to, uint64_t from, uint64_t bytes, Handle stream);
  Result Copy(uint64_t to, uint64_t from, uint64_t bytes, Handle stream);
  Result Fill(uint64_t to, uint32_t value, int value_bytes, uint64_t count,
              Handle stream);

  Result CreateStream(Handle* stream, unsigned flags);
  Result DestroyStream(Handle stream);
  Result Synchronize(Handle stream);
  Result CreateEvent(Handle* event, unsigned flags);
  Result DestroyEvent(Handle event);
  Result RecordEvent(Handle event, Handle stream);
  Result WaitForEvent(Handle event, Handle stream);
  Result GetElapsedTime(float* milliseconds, Handle start, Handle end);

  Result AddModule(Handle* module,
                   absl::StatusOr<std::unique_ptr<CodeModule>> code);
  Result UnloadModule(Handle module);
  Result GetFunction(Handle* function, Handle module, const char* name);
  Result AllowDynamicShared(Handle function, int64_t bytes);
  Result Launch(const LaunchRequest& request);

 private:
  struct Event {
    bool timed;
    std::optional<std::chrono::steady_clock::time_point> time;
  };
  struct Module {
    std::unique_ptr<CodeModule> code;
    std::map<std::string, Handle> functions;
  };
  struct Function {
    Program program;
    int64_t max_dynamic_shared_bytes;
  };

  Handle NewHandle();
  Result Unknown(std::string_view kind);
  // Sets `allocation` if the operation on this range should go ahead.
  Result FindRange(uint64_t address, uint64_t bytes, Handle stream,
                   Allocation*& allocation);
  Result CheckLimits(const LaunchRequest& request, const Function& function);
  Result PackParameters(const LaunchRequest& request, const Program& program,
                        std::vector<uint8_t>& bytes);

  std::mutex mutex_;
  const Chip* chip_;
  bool target_was_set_ = false;
  bool initialized_ = false;
  uint64_t seed_ = 0;
  Result sticky_fault_ = kSuccess;
  std::string last_error_;
  TegulaSimCounters counters_ = {};

  GlobalMemory memory_;
  uintptr_t handles_made_ = 0;
  std::set<Handle> streams_;
  std::map<Handle, Event> events_;
  std::map<Handle, Module> modules_;
  std::map<Handle, Function> functions_;
};

// Each of the two libraries defines this.
Device& TheDevice();

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_DEVICE_H_
