// TMA: copies of a box between a tensor and shared memory.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>

#include "absl/strings/str_cat.h"
#include "xla/simulator/engine/core.h"
#include "xla/simulator/engine/tensor_map.h"

namespace xla::sim {
namespace {

constexpr uint32_t kChunkBytes = 16;

using Coordinates = std::array<int64_t, TensorMap::kMaxRank>;

uint64_t BoxBytes(const TensorMap& map) {
  uint64_t bytes = map.strides[0];
  for (uint32_t size : map.box) bytes *= size;
  return bytes;
}

// The part of a chunk that lies inside the tensor.
struct Piece {
  uint64_t address;
  uint32_t bytes;
};

Piece Locate(const TensorMap& map, const Coordinates& origin, uint64_t offset) {
  Piece piece = {map.address, kChunkBytes};
  uint64_t rest = offset / map.strides[0];
  for (int i = 0; i < TensorMap::kMaxRank; rest /= map.box[i++]) {
    // A negative index is beyond any size.
    const uint64_t index = origin[i] + rest % map.box[i];
    if (index >= map.sizes[i]) return {0, 0};
    piece.address += index * map.strides[i];
    if (i > 0) continue;
    piece.bytes = std::min<uint64_t>(kChunkBytes,
                                     (map.sizes[0] - index) * map.strides[0]);
  }
  return piece;
}

}  // namespace

bool Core::ReadTensorMap(const Instruction& instruction, int lane,
                         TensorMap& map) {
  const uint64_t address = Input(instruction.in[1])[lane];
  if (address % 64 != 0) {
    return Fail(instruction, lane,
                {Fault::kMisaligned, "a tensor map must be aligned to 64"});
  }
  uint64_t addresses[kMaxLanes], words[sizeof(map) / 8];
  for (size_t i = 0; i < std::size(words); ++i) addresses[i] = address + 8 * i;
  if (!Access(instruction, {Space::kGeneric, Intent::kAtomicLoad, 8,
                            LowBits(std::size(words)), addresses, data_})) {
    return false;
  }
  std::copy_n(data_[0], std::size(words), words);
  map = std::bit_cast<TensorMap>(words);
  return map.magic == TensorMap::kMagic ||
         Fail(instruction, lane,
              {Fault::kUninitialized,
               "cuTensorMapEncodeTiled did not make this tensor map"});
}

// Moves `data_` to or from the chunks at `addresses`, of which only the first
// `bytes` exist. What does not exist reads as zero.
bool Core::AccessTensor(const Instruction& instruction, Intent intent,
                        uint64_t lanes, const uint64_t* addresses,
                        const uint32_t* bytes) {
  uint64_t whole = 0;
  for (uint64_t rest = lanes; rest; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    if (bytes[lane] == kChunkBytes) {
      whole |= uint64_t{1} << lane;
      continue;
    }
    if (intent == Intent::kLoad) data_[0][lane] = data_[1][lane] = 0;
    uint64_t at[kMaxLanes], part[1][kMaxLanes];
    for (uint32_t done = 0, size; done < bytes[lane]; done += size) {
      size = std::bit_floor(bytes[lane] - done);
      uint64_t& word = data_[done / 8][lane];
      at[lane] = addresses[lane] + done;
      part[0][lane] = word >> done % 8 * 8;
      if (!Access(instruction, {Space::kGlobal, intent, size,
                                uint64_t{1} << lane, at, part})) {
        return false;
      }
      word |= part[0][lane] << done % 8 * 8;
    }
  }
  return Access(instruction,
                {Space::kGlobal, intent, kChunkBytes, whole, addresses, data_});
}

bool Core::CopyTensor(const Instruction& instruction, int lane) {
  const bool loads = instruction.opcode == Opcode::kLoadTensor;
  auto fail = [&](Fault::Kind kind, const std::string& message) {
    return Fail(instruction, lane, {kind, message});
  };
  TensorMap map;
  if (!ReadTensorMap(instruction, lane, map)) return false;
  if (map.rank != instruction.immediate) {
    return fail(Fault::kTrap,
                absl::StrCat("the tensor map has ", map.rank, " dimensions"));
  }
  Coordinates origin = {};
  for (uint32_t i = 0; i < map.rank; ++i) {
    origin[i] = static_cast<int32_t>(Input(instruction.in[2 + i])[lane]);
    if (!loads && origin[i] < 0) {
      return fail(Fault::kOutOfBounds, "a TMA store starts before its tensor");
    }
  }
  const uint64_t start = Input(instruction.in[0])[lane] & LowBits(32);
  if (start % 128 != 0 || origin[0] * map.strides[0] % kChunkBytes != 0) {
    return fail(Fault::kMisaligned,
                "a box must start at a multiple of 128 bytes in shared memory, "
                "and of 16 in its tensor");
  }
  Mbarrier* barrier =
      loads ? FindMbarrier(instruction, lane, instruction.in.back()) : nullptr;
  if (loads && !barrier) return false;
  const Event end =
      loads ? barrier->EndOfPhase() : EndOfOpenGroup(Event::kBulkStores);
  const uint64_t total = BoxBytes(map);
  for (uint64_t offset = 0; offset < total;) {
    uint64_t shared[kMaxLanes], global[kMaxLanes];
    uint32_t bytes[kMaxLanes];
    int count = 0;
    for (; count < width_ && offset < total; ++count, offset += kChunkBytes) {
      const Piece piece = Locate(map, origin, offset);
      global[count] = piece.address;
      bytes[count] = piece.bytes;
      shared[count] = Swizzle(start + offset, map.swizzle_bytes);
    }
    const uint64_t lanes = LowBits(count);
    const bool ok =
        loads
            ? AccessTensor(instruction, Intent::kLoad, lanes, global, bytes) &&
                  AccessChunks(instruction, {true, end}, lanes, shared)
            : AccessChunks(instruction, {false, end}, lanes, shared) &&
                  AccessTensor(instruction, Intent::kStore, lanes, global,
                               bytes);
    if (!ok) return false;
  }
  NoteStarted(instruction, end);
  if (loads) UpdateMbarrier(*barrier, 0, -static_cast<int64_t>(total));
  return true;
}

}  // namespace xla::sim
