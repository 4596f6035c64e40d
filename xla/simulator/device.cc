#include "xla/simulator/device.h"

#include <algorithm>
#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "xla/simulator/engine/launch.h"

#define XLA_RETURN_IF_FAILED(...)                                         \
  do {                                                                    \
    if (Result result = (__VA_ARGS__); result != kSuccess) return result; \
  } while (false)

namespace xla::sim {
namespace {

constexpr ResultText kResultTexts[] = {
    {kSuccess, "CUDA_SUCCESS", "hipSuccess", "no error"},
    {kInvalidValue, "CUDA_ERROR_INVALID_VALUE", "hipErrorInvalidValue",
     "invalid argument"},
    {kOutOfMemory, "CUDA_ERROR_OUT_OF_MEMORY", "hipErrorOutOfMemory",
     "out of memory"},
    {kNotInitialized, "CUDA_ERROR_NOT_INITIALIZED", "hipErrorNotInitialized",
     "the driver is not initialized"},
    {kInvalidDevice, "CUDA_ERROR_INVALID_DEVICE", "hipErrorInvalidDevice",
     "no such device"},
    {kInvalidImage, "CUDA_ERROR_INVALID_IMAGE", "hipErrorInvalidImage",
     "invalid binary"},
    {kInvalidContext, "CUDA_ERROR_INVALID_CONTEXT", "hipErrorInvalidContext",
     "invalid context"},
    {kNoBinaryForGpu, "CUDA_ERROR_NO_BINARY_FOR_GPU", "hipErrorNoBinaryForGpu",
     "the code does not suit the device"},
    {kInvalidCode, "CUDA_ERROR_INVALID_PTX", "hipErrorInvalidKernelFile",
     "invalid or unsupported code"},
    {kInvalidHandle, "CUDA_ERROR_INVALID_HANDLE", "hipErrorInvalidHandle",
     "invalid handle"},
    {kNotFound, "CUDA_ERROR_NOT_FOUND", "hipErrorNotFound", "no such symbol"},
    {kIllegalAddress, "CUDA_ERROR_ILLEGAL_ADDRESS", "hipErrorIllegalAddress",
     "a kernel used an illegal address"},
    {kMisalignedAddress, "CUDA_ERROR_MISALIGNED_ADDRESS", "hipErrorUnknown",
     "a kernel used a misaligned address"},
    {kLaunchFailed, "CUDA_ERROR_LAUNCH_FAILED", "hipErrorLaunchFailure",
     "a kernel failed"},
};

// Above this, a CUDA kernel has to opt in.
constexpr int64_t kCudaDefaultSharedBytes = int64_t{48} << 10;
constexpr int64_t kMaxLocalBytes = int64_t{512} << 10;
// Smaller handles name the default streams.
constexpr uintptr_t kFirstHandle = 16;

Result ResultOf(const absl::Status& status) {
  if (absl::IsNotFound(status)) return kNotFound;
  if (absl::IsFailedPrecondition(status)) return kNoBinaryForGpu;
  if (absl::IsResourceExhausted(status)) return kOutOfMemory;
  return absl::IsDataLoss(status) ? kInvalidImage : kInvalidCode;
}

std::string ToString(const Dim3& size) { return absl::StrJoin(size, "x"); }

}  // namespace

const ResultText* DescribeResult(int result) {
  for (const ResultText& text : kResultTexts) {
    if (text.result == result) return &text;
  }
  return nullptr;
}

Device::Device(std::string_view default_target)
    : chip_(FindChip(default_target)) {}

Result Device::Refuse(Result result, std::string_view message) {
  if (sticky_fault_ != kSuccess) return sticky_fault_;
  last_error_ = message;
  return result;
}

Result Device::Unknown(std::string_view kind) {
  return Refuse(kInvalidHandle, absl::StrCat("there is no such ", kind));
}

Handle Device::NewHandle() {
  return std::bit_cast<Handle>(kFirstHandle + handles_made_++);
}

Result Device::Initialize(unsigned flags) {
  if (flags != 0) return Refuse(kInvalidValue, "the flags must be 0");
  const char* seed = std::getenv("TEGULA_SIM_SEED");
  if (seed && !absl::SimpleAtoi(seed, &seed_)) {
    return Refuse(kInvalidValue, "TEGULA_SIM_SEED is not a whole number");
  }
  const char* target = std::getenv("TEGULA_SIM_TARGET");
  if (target && !target_was_set_) {
    if (!FindChip(target)) {
      return Refuse(kInvalidValue,
                    absl::StrCat("TEGULA_SIM_TARGET: unknown chip ", target));
    }
    // The other vendor's chip is meant for the other library.
    if (FindChip(target)->is_nvidia() == chip_->is_nvidia()) SetTarget(target);
  }
  initialized_ = true;
  return kSuccess;
}

Result Device::CheckOrdinal(int ordinal) {
  if (ordinal == 0) return kSuccess;
  return Refuse(kInvalidDevice, "the simulator has one device");
}

Result Device::GetName(char* name, int length, int ordinal) {
  XLA_RETURN_IF_FAILED(CheckOrdinal(ordinal));
  if (!name || length <= 0) return Refuse(kInvalidValue, "no room for a name");
  std::snprintf(name, length, "%s",
                absl::StrCat("Tegula simulator (", chip_->target, ")").c_str());
  return kSuccess;
}

bool Device::SetTarget(std::string_view target) {
  const Chip* chip = FindChip(target);
  if (!chip || chip->is_nvidia() != chip_->is_nvidia()) {
    last_error_ = absl::StrCat("this library does not simulate '", target, "'");
    return false;
  }
  chip_ = chip;
  target_was_set_ = true;
  sticky_fault_ = kSuccess;
  last_error_.clear();
  return true;
}

TegulaSimCounters Device::TakeCounters() {
  return std::exchange(counters_, {});
}

void Device::Reset() {
  functions_.clear();
  modules_.clear();
  events_.clear();
  streams_.clear();
  memory_.FreeAll();
  sticky_fault_ = kSuccess;
}

Result Device::Allocate(uint64_t* address, uint64_t bytes) {
  XLA_RETURN_IF_FAILED(sticky_fault_);
  if (!address) return Return(address, 0);
  if (bytes == 0) {
    return chip_->is_nvidia() ? Refuse(kInvalidValue, "cannot allocate 0 bytes")
                              : Return(address, 0);
  }
  const bool fits =
      bytes <= total_bytes() && memory_.bytes_in_use() <= total_bytes() - bytes;
  Allocation* allocation = fits ? memory_.Allocate(bytes) : nullptr;
  if (!allocation) {
    return Refuse(kOutOfMemory,
                  absl::StrCat("the ", fits ? "host" : "device",
                               " has no room for ", bytes, " bytes"));
  }
  return Return(address, allocation->base());
}

Result Device::Free(uint64_t address) {
  if (address == 0) return sticky_fault_;
  Allocation* allocation = memory_.Near(address);
  if (!allocation || allocation->base() != address ||
      allocation->owned_by_module) {
    return Refuse(kInvalidValue,
                  absl::StrCat("cannot free ", memory_.Describe(address)));
  }
  memory_.Free(allocation);
  return sticky_fault_;
}

Result Device::GetMemoryInfo(size_t* free, size_t* total) {
  const uint64_t used = std::min(memory_.bytes_in_use(), total_bytes());
  XLA_RETURN_IF_FAILED(Return(free, total_bytes() - used));
  return Return(total, total_bytes());
}

Result Device::FindRange(uint64_t address, uint64_t bytes, Handle stream,
                         Allocation*& allocation) {
  allocation = nullptr;
  XLA_RETURN_IF_FAILED(Synchronize(stream));
  if (bytes == 0) return kSuccess;
  allocation = memory_.Holding(address, bytes);
  if (allocation) return kSuccess;
  return Refuse(kInvalidValue,
                absl::StrCat("out-of-bounds range of ", bytes, " bytes at ",
                             memory_.Describe(address)));
}

Result Device::Upload(uint64_t to, const void* from, uint64_t bytes,
                      Handle stream) {
  Allocation* target;
  if (Result r = FindRange(to, bytes, stream, target); !target) return r;
  if (!from) return Refuse(kInvalidValue, "the host pointer is null");
  std::memcpy(target->data() + (to - target->base()), from, bytes);
  target->MarkInitialized(to - target->base(), bytes);
  return kSuccess;
}

Result Device::Download(void* to, uint64_t from, uint64_t bytes,
                        Handle stream) {
  Allocation* source;
  if (Result r = FindRange(from, bytes, stream, source); !source) return r;
  if (!to) return Refuse(kInvalidValue, "the host pointer is null");
  std::memcpy(to, source->data() + (from - source->base()), bytes);
  return kSuccess;
}

Result Device::Copy(uint64_t to, uint64_t from, uint64_t bytes, Handle stream) {
  Allocation *target, *source;
  if (Result r = FindRange(to, bytes, stream, target); !target) return r;
  if (Result r = FindRange(from, bytes, stream, source); !source) return r;
  if (to < from + bytes && from < to + bytes) {
    return Refuse(kInvalidValue, "the ranges of a copy overlap");
  }
  target->CopyFrom(*source, from - source->base(), to - target->base(), bytes);
  return kSuccess;
}

Result Device::Fill(uint64_t to, uint32_t value, int value_bytes,
                    uint64_t count, Handle stream) {
  if (to % value_bytes != 0) return Refuse(kInvalidValue, "misaligned fill");
  const uint64_t bytes = std::min(count, total_bytes() + 1) * value_bytes;
  Allocation* target;
  if (Result r = FindRange(to, bytes, stream, target); !target) return r;
  uint8_t* data = target->data() + (to - target->base());
  std::memcpy(data, &value, value_bytes);
  for (uint64_t done = value_bytes; done < bytes; done *= 2) {
    std::memcpy(data + done, data, std::min(done, bytes - done));
  }
  target->MarkInitialized(to - target->base(), bytes);
  return kSuccess;
}

Result Device::CreateStream(Handle* stream, unsigned flags) {
  XLA_RETURN_IF_FAILED(sticky_fault_);
  if (flags > 1) return Refuse(kInvalidValue, "unknown flags for a stream");
  XLA_RETURN_IF_FAILED(Return(stream, NewHandle()));
  streams_.insert(*stream);
  return kSuccess;
}

Result Device::DestroyStream(Handle stream) {
  return streams_.erase(stream) ? sticky_fault_ : Unknown("stream");
}

Result Device::Synchronize(Handle stream) {
  const bool is_default = reinterpret_cast<uintptr_t>(stream) <= 2;
  return is_default || streams_.contains(stream) ? sticky_fault_
                                                 : Unknown("stream");
}

Result Device::CreateEvent(Handle* event, unsigned flags) {
  constexpr unsigned kDisableTiming = 2;
  XLA_RETURN_IF_FAILED(sticky_fault_);
  if (flags > 3) return Refuse(kInvalidValue, "unknown flags for an event");
  XLA_RETURN_IF_FAILED(Return(event, NewHandle()));
  events_[*event].timed = !(flags & kDisableTiming);
  return kSuccess;
}

Result Device::DestroyEvent(Handle event) {
  return events_.erase(event) ? sticky_fault_ : Unknown("event");
}

Result Device::RecordEvent(Handle event, Handle stream) {
  XLA_RETURN_IF_FAILED(WaitForEvent(event, stream));
  events_[event].time = std::chrono::steady_clock::now();
  return kSuccess;
}

Result Device::WaitForEvent(Handle event, Handle stream) {
  return events_.contains(event) ? Synchronize(stream) : Unknown("event");
}

Result Device::GetElapsedTime(float* milliseconds, Handle start, Handle end) {
  for (Handle event : {start, end}) {
    XLA_RETURN_IF_FAILED(WaitForEvent(event, nullptr));
    if (!events_[event].timed || !events_[event].time) {
      return Refuse(kInvalidHandle, "the event has recorded no time");
    }
  }
  std::chrono::duration<float, std::milli> elapsed =
      *events_[end].time - *events_[start].time;
  return Return(milliseconds, elapsed.count());
}

Result Device::AddModule(Handle* module,
                         absl::StatusOr<std::unique_ptr<CodeModule>> code) {
  XLA_RETURN_IF_FAILED(sticky_fault_);
  if (!code.ok())
    return Refuse(ResultOf(code.status()), code.status().message());
  XLA_RETURN_IF_FAILED(Return(module, NewHandle()));
  modules_[*module].code = *std::move(code);
  return kSuccess;
}

Result Device::UnloadModule(Handle module) {
  if (!modules_.contains(module)) return Unknown("module");
  for (const auto& [name, function] : modules_[module].functions) {
    functions_.erase(function);
  }
  modules_.erase(module);
  return sticky_fault_;
}

Result Device::GetFunction(Handle* function, Handle module, const char* name) {
  XLA_RETURN_IF_FAILED(sticky_fault_);
  if (!modules_.contains(module)) return Unknown("module");
  if (!name) return Refuse(kInvalidValue, "the kernel's name is null");
  auto& [code, functions] = modules_[module];
  if (functions.contains(name)) return Return(function, functions[name]);
  auto refuse = [&](Result result, std::string_view message) {
    return Refuse(result, absl::StrCat("kernel ", name, ": ", message));
  };
  absl::StatusOr<Program> program = code->Translate(name);
  if (!program.ok()) {
    return refuse(ResultOf(program.status()), program.status().message());
  }
  const int64_t shared_limit = chip_->is_nvidia()
                                   ? kCudaDefaultSharedBytes
                                   : int64_t{chip_->max_shared_kib} << 10;
  const int64_t spare_shared = shared_limit - program->static_shared_bytes;
  if (spare_shared < 0)
    return refuse(kInvalidCode, "too much static shared memory");
  if (program->local_bytes > kMaxLocalBytes) {
    return refuse(kInvalidCode, "too much local memory");
  }
  functions[name] = NewHandle();
  functions_[functions[name]] = {*std::move(program), spare_shared};
  return Return(function, functions[name]);
}

Result Device::AllowDynamicShared(Handle function, int64_t bytes) {
  XLA_RETURN_IF_FAILED(sticky_fault_);
  if (!functions_.contains(function)) return Unknown("function");
  auto& [program, limit] = functions_[function];
  if (bytes < 0 || program.static_shared_bytes + bytes > chip_->max_shared_kib
                                                             << 10) {
    return Refuse(kInvalidValue,
                  absl::StrCat("kernel ", program.name, ": ", bytes,
                               " bytes of dynamic shared memory do not fit in ",
                               chip_->max_shared_kib, " KiB"));
  }
  limit = bytes;
  return kSuccess;
}

Result Device::CheckLimits(const LaunchRequest& request,
                           const Function& function) {
  const Program& program = function.program;
  const Dim3 &grid = request.grid, &block = request.block;
  auto refuse = [&](const auto&... parts) {
    return Refuse(kInvalidValue,
                  absl::StrCat("kernel ", program.name, ": ", parts...));
  };
  const bool nvidia = chip_->is_nvidia();
  const Dim3 max_grid = {0x7fffffff, 65535, 65535};
  const Dim3 max_block = {1024, 1024, nvidia ? 64u : 1024u};
  for (int axis = 0; axis < 3; ++axis) {
    // AMD counts a grid in threads, with 32 bits for each axis.
    if (grid[axis] == 0 || grid[axis] > max_grid[axis] || block[axis] == 0 ||
        block[axis] > max_block[axis] ||
        (!nvidia && uint64_t{grid[axis]} * block[axis] > 0xffffffff)) {
      return refuse("cannot launch ", ToString(grid), " blocks of ",
                    ToString(block), " threads");
    }
  }
  const uint64_t max_threads = std::min<int64_t>(program.max_threads, 1024);
  if (Volume(block) > max_threads) {
    return refuse("a block of ", ToString(block), " has more than ",
                  max_threads, " threads");
  }
  if (program.required_block_size.value_or(block) != block) {
    return refuse("the block must be ", ToString(*program.required_block_size),
                  ", not ", ToString(block));
  }
  if (request.dynamic_shared_bytes > function.max_dynamic_shared_bytes) {
    return refuse(request.dynamic_shared_bytes,
                  " bytes of dynamic shared memory exceed its limit of ",
                  function.max_dynamic_shared_bytes);
  }
  return kSuccess;
}

Result Device::PackParameters(const LaunchRequest& request,
                              const Program& program,
                              std::vector<uint8_t>& bytes) {
  bytes.resize(program.parameter_bytes);
  if (request.parameters && request.extra) {
    return Refuse(kInvalidValue, "a launch has both parameters and 'extra'");
  }
  if (request.extra) {
    // Pairs of a key and a value.
    constexpr uintptr_t kBuffer = 1, kSize = 2;
    const uintptr_t end = chip_->is_nvidia() ? 0 : 3;
    const void* values[3] = {};
    for (void** pair = request.extra;; pair += 2) {
      const auto key = reinterpret_cast<uintptr_t>(pair[0]);
      if (key == end) break;
      if (key != kBuffer && key != kSize) {
        return Refuse(kInvalidValue, "unknown key in a launch's 'extra'");
      }
      values[key] = pair[1];
    }
    if (!values[kBuffer] || !values[kSize] ||
        *static_cast<const size_t*>(values[kSize]) < bytes.size()) {
      return Refuse(kInvalidValue, "a launch's parameter buffer is too small");
    }
    std::copy_n(static_cast<const uint8_t*>(values[kBuffer]), bytes.size(),
                bytes.begin());
    return kSuccess;
  }
  for (size_t i = 0; i < program.parameters.size(); ++i) {
    if (!request.parameters || !request.parameters[i]) {
      return Refuse(kInvalidValue,
                    absl::StrCat("kernel ", program.name, ": parameter ", i,
                                 " is missing"));
    }
    std::memcpy(bytes.data() + program.parameters[i].offset,
                request.parameters[i], program.parameters[i].bytes);
  }
  return kSuccess;
}

Result Device::Launch(const LaunchRequest& request) {
  XLA_RETURN_IF_FAILED(Synchronize(request.stream));
  if (!functions_.contains(request.function)) return Unknown("function");
  const Function& function = functions_[request.function];
  XLA_RETURN_IF_FAILED(CheckLimits(request, function));
  sim::Launch launch = {.program = &function.program,
                        .grid = request.grid,
                        .block = request.block,
                        .dynamic_shared_bytes = request.dynamic_shared_bytes,
                        .seed = seed_};
  XLA_RETURN_IF_FAILED(
      PackParameters(request, function.program, launch.parameters));
  if (std::optional<Fault> fault = Run(launch, memory_, counters_)) {
    last_error_ = fault->message;
    sticky_fault_ = kLaunchFailed;
    if (fault->kind == Fault::kOutOfBounds) sticky_fault_ = kIllegalAddress;
    if (fault->kind == Fault::kMisaligned) {
      sticky_fault_ = chip_->is_nvidia() ? kMisalignedAddress : kIllegalAddress;
    }
  }
  return kSuccess;
}

}  // namespace xla::sim
