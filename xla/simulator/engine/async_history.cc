#include "xla/simulator/engine/async_history.h"

#include <algorithm>
#include <optional>
#include <string>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "xla/base/math.h"

namespace xla::sim {
namespace {

[[gnu::cold]] std::string DescribeUnfinishedRead(Event read) {
  if (read.kind() == Event::kWarp) {
    return absl::StrCat("warp ", read.owner(),
                        " read it with no barrier in between");
  }
  return absl::StrCat(
      read.kind() == Event::kProducts ? "a wgmma" : "a TMA store", " of warp ",
      read.owner(), " may still be reading it");
}

}  // namespace

void Knowledge::Add(Event event) {
  if (event.timeline >= std::ssize(ends_)) ends_.resize(event.timeline + 1);
  ends_[event.timeline] = std::max(ends_[event.timeline], event.time + 1);
}

void Knowledge::Add(const Knowledge& other) {
  ends_.resize(std::max(ends_.size(), other.ends_.size()));
  for (size_t i = 0; i < other.ends_.size(); ++i) {
    ends_[i] = std::max(ends_[i], other.ends_[i]);
  }
}

void Knowledge::Fence() {
  static_assert(Event::kWarp == 0 && Event::kFencedStore == 1);
  std::copy_n(ends_.begin(), kMaxWarps, ends_.begin() + kMaxWarps);
}

void AsyncHistory::Reset(uint64_t shared_bytes) {
  chunks_.resize(CeilDiv(shared_bytes, kChunkBytes));
  for (Chunk& chunk : chunks_) {
    chunk.copy = chunk.fence = std::nullopt;
    chunk.reads.clear();
  }
}

std::optional<std::string> AsyncHistory::Record(uint64_t address,
                                                uint32_t bytes,
                                                const Accessor& accessor,
                                                int warp,
                                                const Knowledge& known) {
  const Event end = accessor.end;
  const bool ordinary = end.kind() == Event::kWarp;
  const uint64_t last = std::min(
      chunks_.size(), CeilDiv(address + bytes, kChunkBytes) + size_t{0});
  for (uint64_t i = address / kChunkBytes; i < last; ++i) {
    Chunk& chunk = chunks_[i];
    if (chunk.copy && !known.Has(*chunk.copy)) {
      return "a TMA load to it has not been waited for";
    }
    if (!accessor.writes) {
      if (!ordinary && chunk.fence && !known.Has(*chunk.fence)) {
        return absl::StrCat("warp ", chunk.fence->owner(),
                            " wrote it, and fence.proxy.async and a barrier "
                            "have not both followed");
      }
      auto earlier = absl::c_find_if(chunk.reads, [&](Event read) {
        return read.timeline == end.timeline;
      });
      if (earlier == chunk.reads.end()) {
        chunk.reads.push_back(end);
      } else {
        *earlier = end;
      }
      continue;
    }
    for (Event read : chunk.reads) {
      if (read.kind() == Event::kWarp && (ordinary || read.owner() == warp)) {
        continue;
      }
      if (!known.Has(read)) return DescribeUnfinishedRead(read);
    }
    chunk.copy = chunk.fence = std::nullopt;
    if (!ordinary) chunk.copy = end;
    if (accessor.needs_fence) {
      chunk.fence = Event(Event::kFencedStore, warp, end.time);
    }
  }
  return std::nullopt;
}

}  // namespace xla::sim
