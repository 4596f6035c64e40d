// Runs the blocks of one launch, one after another, on one host thread.
#ifndef XLA_SIMULATOR_ENGINE_CORE_H_
#define XLA_SIMULATOR_ENGINE_CORE_H_

#include <atomic>
#include <cstdint>
#include <deque>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "xla/simulator/engine/checked_memory.h"
#include "xla/simulator/engine/launch.h"
#include "xla/simulator/engine/program.h"

namespace xla::sim {

// Methods that return a bool return false after a fault.
class alignas(64) Core {
 public:
  // A block is abandoned once `first_faulty` falls below its number.
  Core(const Launch& launch, GlobalMemory& memory,
       const std::atomic<uint64_t>& first_faulty);

  bool RunBlock(uint64_t block);

  uint64_t block() const { return block_; }
  const std::optional<Fault>& fault() const { return fault_; }
  const TegulaSimCounters& counters() const { return counters_; }

 private:
  // Lanes that are at the same instruction.
  struct Path {
    int pc;
    uint64_t lanes;
  };

  // A cp.async that is in flight.
  struct Copy {
    const Instruction* instruction;
    uint64_t lanes;
    int64_t group;
    uint64_t addresses[kMaxLanes] = {};
    uint64_t data[2][kMaxLanes] = {};
  };

  struct Warp {
    enum State { kRunning, kAtBarrier, kExited };

    State state;
    int first_thread;
    uint64_t all_lanes, living_lanes;
    std::vector<Path> paths;  // The hindmost is last.
    uint64_t* registers;
    uint64_t barrier_time;
    std::deque<Copy> copies;  // Oldest first.
    int64_t committed_groups;
  };

  // core.cc: scheduling, control flow and operations on registers.
  bool RunWarp();
  bool ReleaseBarrier();
  void AddPath(Path path);
  bool Execute(const Instruction& instruction, uint64_t lanes);
  void Compute(const Instruction& instruction, uint64_t lanes);
  void ReadSpecial(const Instruction& instruction, uint64_t lanes);
  void Permute(const Instruction& instruction, uint64_t lanes);
  bool Multiply(const Instruction& instruction, uint64_t lanes);
  bool CheckConverged(const Instruction& instruction, uint64_t lanes);
  bool RequireLanes(const Instruction& instruction, uint64_t lanes,
                    uint64_t required);
  bool Fail(const Instruction& instruction, int lane, Fault fault);

  // core_memory.cc: memory instructions.
  bool AccessMemory(const Instruction& instruction, uint64_t lanes);
  bool Load(const Instruction& instruction, uint64_t lanes);
  bool Store(const Instruction& instruction, uint64_t lanes);
  bool Atomic(const Instruction& instruction, uint64_t lanes);
  bool LoadMatrix(const Instruction& instruction, uint64_t lanes);
  bool StartCopy(const Instruction& instruction, uint64_t lanes);
  bool ReadPartOfCopy(Copy& copy, int lane, uint64_t count);
  bool LandCopies(int64_t groups_left);
  bool Access(const Instruction& instruction, Request request);
  // Accesses the instruction's own address, with `data_` as the data.
  bool AccessOperand(const Instruction& instruction, Intent intent,
                     uint32_t bytes, uint64_t lanes,
                     const Request::Update* update = nullptr);

  const uint64_t* Input(Register r) const {
    return r < 0 ? &program_.constants[~r * width_] : Output(r);
  }
  uint64_t* Output(Register r) const { return warp_->registers + r * width_; }
  void Write(Register r, const uint64_t* values, uint64_t lanes);

  const Launch& launch_;
  const Program& program_;
  const std::atomic<uint64_t>& first_faulty_;
  const int width_;
  TegulaSimCounters counters_ = {};
  CheckedMemory memory_;
  std::vector<uint64_t> registers_;
  std::vector<Warp> warps_;
  uint64_t data_[4][kMaxLanes] = {};

  uint64_t block_ = 0;
  Warp* warp_ = nullptr;  // The one that is running.
  uint64_t clock_ = 0, barrier_time_ = 0;
  std::optional<Fault> fault_;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_CORE_H_
