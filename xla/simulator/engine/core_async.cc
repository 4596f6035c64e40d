// What the asynchronous instructions of Core share.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <optional>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla/simulator/engine/core.h"

namespace xla::sim {

void Core::BeginAsynchronousBlock() {
  async_history_.Reset(program_.static_shared_bytes +
                       launch_.dynamic_shared_bytes);
  named_barriers_ = {};
  mbarriers_.clear();
  timeouts_ = 0;
  for (Warp& warp : warps_) {
    warp.known = {};
    warp.product_groups = warp.store_groups = warp.newest_result_group = 0;
    warp.products_fenced = warp.timed_out = false;
    warp.result_groups.assign(program_.register_count, 0);
    warp.last_started.clear();
  }
}

bool Core::ExecuteAsynchronous(const Instruction& instruction, uint64_t lanes) {
  auto wait = [&](Event::Kind kind) {
    Event end = EndOfOpenGroup(kind);
    if (end.time <= instruction.immediate) return;
    end.time -= instruction.immediate + 1;
    warp_->known.Add(end);
  };
  switch (instruction.opcode) {
    case Opcode::kNamedBarrier:
      return ArriveAtNamedBarrier(instruction, lanes);
    case Opcode::kInitializeMbarrier:
      return InitializeMbarrier(instruction, lanes);
    case Opcode::kArriveAtMbarrier:
      return ArriveAtMbarrier(instruction, lanes);
    case Opcode::kWaitAtMbarrier:
      return WaitAtMbarrier(instruction, lanes);
    case Opcode::kLoadTensor:
    case Opcode::kStoreTensor:
      for (; lanes; lanes &= lanes - 1) {
        if (!CopyTensor(instruction, std::countr_zero(lanes))) return false;
      }
      return true;
    case Opcode::kCommitStores:
      ++warp_->store_groups;
      return true;
    case Opcode::kWaitForStores:
      wait(Event::kBulkStores);
      return true;
    case Opcode::kProxyFence:
      Release(*warp_);
      warp_->known.Fence();
      return true;
    case Opcode::kGroupProduct:
      return MultiplyInGroup(instruction, lanes);
    case Opcode::kFenceProducts:
      warp_->products_fenced = true;
      break;
    case Opcode::kCommitProducts:
      ++warp_->product_groups;
      break;
    default:
      warp_->products_fenced = false;
      wait(Event::kProducts);
  }
  return RequireLanes(instruction, lanes, LowBits(width_));
}

Event Core::EndOfOpenGroup(Event::Kind kind) const {
  return {
      kind, WarpNumber(*warp_),
      kind == Event::kProducts ? warp_->product_groups : warp_->store_groups};
}

void Core::NoteStarted(const Instruction& instruction, Event end) {
  std::erase_if(warp_->last_started, [&](const auto& started) {
    return started.first.timeline == end.timeline;
  });
  warp_->last_started.emplace_back(end, &instruction);
}

bool Core::CheckAgainstAsyncWork(const Instruction& instruction,
                                 const Request& request,
                                 const Accessor& accessor) {
  if (request.space > Space::kShared) return true;
  const uint64_t window =
      request.space == Space::kGeneric ? WindowBase(Space::kShared) : 0;
  for (uint64_t lanes = request.lanes; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const uint64_t address = request.addresses[lane] - window;
    if (address >> kRegionShift) continue;
    const std::optional<std::string> race = async_history_.Record(
        address, request.bytes, accessor, WarpNumber(*warp_), warp_->known);
    if (!race) continue;
    return Fail(
        instruction, lane,
        {Fault::kRace,
         absl::StrCat("racing ", accessor.writes ? "store" : "load", " of ",
                      request.bytes, " bytes at shared address ", address, "; ",
                      *race)});
  }
  return true;
}

bool Core::AccessChunks(const Instruction& instruction,
                        const Accessor& accessor, uint64_t lanes,
                        const uint64_t* addresses) {
  // An atomic load is checked against earlier stores, but leaves no trace.
  const Request request = {
      .space = Space::kShared,
      .intent = accessor.writes ? Intent::kStore : Intent::kAtomicLoad,
      .bytes = 16,
      .lanes = lanes,
      .addresses = addresses,
      .data = data_,
      .ordinary = false};
  return CheckAgainstAsyncWork(instruction, request, accessor) &&
         Access(instruction, request);
}

}  // namespace xla::sim
