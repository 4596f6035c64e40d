// How the warps of a Core signal one another: mbarriers and named barriers.
#include <bit>
#include <cstdint>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla/simulator/engine/core.h"

namespace xla::sim {
namespace {

// An initialized mbarrier holds this, plus its number.
constexpr uint64_t kMbarrierMark = uint64_t{0x6d626172} << 32;
constexpr int64_t kMaxMbarrierCount = (1 << 20) - 1;
// A wait may time out and be tried again. So many in a row mean a deadlock.
constexpr int kMaxTimeouts = 16;

}  // namespace

const Knowledge& Core::Release(Warp& warp) {
  warp.known.Add(Event(Event::kWarp, WarpNumber(warp), clock_++));
  return warp.known;
}

bool Core::ArriveAtNamedBarrier(const Instruction& instruction,
                                uint64_t lanes) {
  if (!RequireLanes(instruction, lanes, warp_->all_lanes)) return false;
  const uint64_t name = Input(instruction.in[0])[0];
  const uint64_t all = warps_.size() * width_;
  const uint64_t threads =
      instruction.in.size() > 1 ? Input(instruction.in[1])[0] : all;
  if (name >= named_barriers_.size() || threads == 0 || threads > all ||
      threads % width_ != 0) {
    return Fail(
        instruction, 0,
        {Fault::kDivergence, absl::StrCat("there is no barrier ", name, " for ",
                                          threads, " threads")});
  }
  NamedBarrier& barrier = named_barriers_[name];
  if (barrier.arrived > 0 && barrier.threads != threads) {
    return Fail(instruction, 0,
                {Fault::kDivergence,
                 absl::StrCat("barrier ", name, " is for ", threads,
                              " threads here, and for ", barrier.threads,
                              " in another warp")});
  }
  timeouts_ = 0;
  barrier.threads = threads;
  barrier.arrived += width_;
  barrier.known.Add(Release(*warp_));
  if (instruction.immediate) {
    warp_->state = Warp::kAtNamedBarrier;
    barrier.waiting.push_back(warp_);
  }
  if (barrier.arrived < threads) return true;
  for (Warp* warp : barrier.waiting) {
    warp->known.Add(barrier.known);
    warp->state = Warp::kRunning;
  }
  barrier = {};
  return true;
}

bool Core::InitializeMbarrier(const Instruction& instruction, uint64_t lanes) {
  for (uint64_t rest = lanes; rest; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    data_[0][lane] = 0;
    if (instruction.in.size() == 1) continue;
    const int64_t count = Input(instruction.in[1])[lane];
    if (count < 1 || count > kMaxMbarrierCount) {
      return Fail(instruction, lane,
                  {Fault::kTrap, absl::StrCat("an mbarrier cannot expect ",
                                              count, " arrivals")});
    }
    data_[0][lane] = kMbarrierMark + mbarriers_.size();
    mbarriers_.push_back({.number = static_cast<int>(mbarriers_.size()),
                          .arrivals = count,
                          .pending = count});
  }
  return AccessOperand(instruction, Intent::kStore, 8, lanes);
}

Core::Mbarrier* Core::FindMbarrier(const Instruction& instruction, int lane,
                                   Register address) {
  uint64_t addresses[kMaxLanes], contents[1][kMaxLanes];
  addresses[lane] = Input(address)[lane];
  if (instruction.space == Space::kShared) addresses[lane] &= LowBits(32);
  if (!Access(instruction, {.space = instruction.space,
                            .intent = Intent::kAtomicLoad,
                            .bytes = 8,
                            .lanes = uint64_t{1} << lane,
                            .addresses = addresses,
                            .data = contents,
                            .ordinary = false})) {
    return nullptr;
  }
  const uint64_t number = contents[0][lane] - kMbarrierMark;
  if (number < mbarriers_.size()) return &mbarriers_[number];
  Fail(instruction, lane,
       {Fault::kUninitialized,
        absl::StrCat("there is no mbarrier at address ", addresses[lane])});
  return nullptr;
}

void Core::UpdateMbarrier(Mbarrier& barrier, int64_t arrivals, int64_t bytes) {
  timeouts_ = 0;
  barrier.gathered.Add(Release(*warp_));
  barrier.pending -= arrivals;
  barrier.pending_bytes += bytes;
  if (barrier.pending != 0 || barrier.pending_bytes != 0) return;
  barrier.gathered.Add(barrier.EndOfPhase());
  barrier.published = barrier.gathered;
  barrier.pending = barrier.arrivals;
  ++barrier.phase;
  for (Warp& warp : warps_) {
    if (warp.state == Warp::kAtMbarrier) warp.state = Warp::kRunning;
  }
}

bool Core::ArriveAtMbarrier(const Instruction& instruction, uint64_t lanes) {
  for (; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    Mbarrier* barrier = FindMbarrier(instruction, lane, instruction.in[0]);
    if (!barrier) return false;
    const int64_t arrivals = Input(instruction.in[1])[lane];
    const int64_t bytes = Input(instruction.in[2])[lane];
    if (arrivals > barrier->pending || bytes > kMaxMbarrierCount) {
      return Fail(instruction, lane,
                  {Fault::kTrap,
                   absl::StrCat("an mbarrier that awaits ", barrier->pending,
                                " arrivals cannot take ", arrivals, ", with ",
                                bytes, " bytes")});
    }
    Output(instruction.out[0])[lane] = barrier->phase;
    UpdateMbarrier(*barrier, arrivals, bytes);
  }
  return true;
}

// A warp sleeps until the answer is yes, so that the count of instructions does
// not depend on the order of warps.
bool Core::WaitAtMbarrier(const Instruction& instruction, uint64_t lanes) {
  const uint64_t* addresses = Input(instruction.in[0]);
  uint64_t complete[kMaxLanes] = {};
  const Mbarrier* barrier = nullptr;
  const Mbarrier* learnt = nullptr;
  for (uint64_t rest = lanes, address = 0; rest; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    if (!barrier || addresses[lane] != address) {
      address = addresses[lane];
      barrier = FindMbarrier(instruction, lane, instruction.in[0]);
      if (!barrier) return false;
    }
    complete[lane] = (barrier->phase ^ Input(instruction.in[1])[lane]) & 1;
    if (complete[lane] && barrier != learnt) {
      warp_->known.Add(barrier->published);
      learnt = barrier;
    } else if (!complete[lane] && !warp_->timed_out) {
      warp_->state = Warp::kAtMbarrier;
      return true;
    }
  }
  warp_->timed_out = false;
  Write(instruction.out[0], complete, lanes);
  return true;
}

bool Core::BreakStall() {
  Warp* stuck = nullptr;
  for (Warp& warp : warps_) {
    if (warp.state == Warp::kAtMbarrier ||
        (!stuck && warp.state == Warp::kAtNamedBarrier)) {
      stuck = &warp;
    }
  }
  if (!stuck) return ReleaseBarrier();
  auto waits_at = [&](const Warp& warp) -> const Instruction& {
    return program_
        .code[warp.paths.back().pc - (warp.state != Warp::kAtMbarrier)];
  };
  if (stuck->state == Warp::kAtMbarrier && ++timeouts_ <= kMaxTimeouts) {
    for (Warp& warp : warps_) {
      if (warp.state != Warp::kAtMbarrier) continue;
      warp.state = Warp::kRunning;
      warp.timed_out = true;
    }
    return true;
  }
  std::string message = "deadlock: no warp can go on";
  for (const Warp& warp : warps_) {
    absl::StrAppend(
        &message, "\n  warp ", WarpNumber(warp),
        warp.state == Warp::kExited
            ? " has exited"
            : " waits at " + program_.describe_source(waits_at(warp).source));
  }
  warp_ = stuck;
  return Fail(waits_at(*stuck), 0, {Fault::kDivergence, message});
}

// The block's shared memory may go to another block as soon as it ends.
bool Core::CheckNothingIsInFlight() {
  Knowledge known;
  for (const Warp& warp : warps_) known.Add(warp.known);
  for (Warp& warp : warps_) {
    warp_ = &warp;
    for (const auto& [end, instruction] : warp.last_started) {
      if (known.Has(end)) continue;
      return Fail(*instruction, 0,
                  {Fault::kRace, "the block ends without waiting for this"});
    }
  }
  return true;
}

}  // namespace xla::sim
