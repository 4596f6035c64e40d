// The memory instructions of Core.
#include <algorithm>
#include <bit>
#include <cstring>

#include "absl/strings/str_cat.h"
#include "xla/simulator/engine/core.h"

namespace xla::sim {
namespace {

static_assert(std::endian::native == std::endian::little);

// Each case is one move, where a memcpy of `bytes` would be a call.
inline void CopyElement(void* to, const void* from, int bytes) {
  switch (bytes) {
    case 1:
      return void(std::memcpy(to, from, 1));
    case 2:
      return void(std::memcpy(to, from, 2));
    case 4:
      return void(std::memcpy(to, from, 4));
    default:
      return void(std::memcpy(to, from, 8));
  }
}

template <typename T>
uint64_t ReadAs(const uint8_t* from) {
  T value;
  std::memcpy(&value, from, sizeof(T));
  return value;
}

inline uint64_t ReadElement(const uint8_t* from, int bytes) {
  if (bytes == 4) return ReadAs<uint32_t>(from);
  if (bytes == 2) return ReadAs<uint16_t>(from);
  return bytes == 1 ? *from : ReadAs<uint64_t>(from);
}

// Shared and local addresses are 32 bits wide, and wrap.
uint64_t Address(Space space, uint64_t base, int64_t offset) {
  const bool narrow = space == Space::kShared || space == Space::kLocal;
  return (base + offset) & LowBits(narrow ? 32 : 64);
}

}  // namespace

bool Core::AccessMemory(const Instruction& instruction, uint64_t lanes) {
  memory_.BeginInstruction(clock_, barrier_time_, warp_->barrier_time);
  bool ok = true;
  switch (instruction.opcode) {
    case Opcode::kLoad:
      ok = Load(instruction, lanes);
      break;
    case Opcode::kStore:
      ok = Store(instruction, lanes);
      break;
    case Opcode::kLoadMatrix:
      ok = LoadMatrix(instruction, lanes);
      break;
    case Opcode::kCopyAsync:
      ok = StartCopies(instruction, lanes);
      break;
    case Opcode::kCommitCopies:
      // Groups are counted for the warp as a whole.
      ok = RequireLanes(instruction, lanes, warp_->living_lanes);
      ++warp_->committed_groups;
      break;
    case Opcode::kWaitForCopies:
      ok = RequireLanes(instruction, lanes, warp_->living_lanes) &&
           LandCopies(instruction.immediate);
      break;
    default:
      ok = Atomic(instruction, lanes);
  }
  memory_.EndInstruction();
  return ok;
}

bool Core::Load(const Instruction& instruction, uint64_t lanes) {
  const int size = instruction.operation.type.bits / 8;
  const int count = instruction.out.size();
  const uint64_t* base = Input(instruction.in[0]);
  uint64_t* out[32];
  for (int i = 0; i < count; ++i) out[i] = Output(instruction.out[i]);
  Request request = {instruction.space,
                     instruction.atomic ? Intent::kAtomicLoad : Intent::kLoad,
                     static_cast<uint32_t>(size * count)};
  // A parameter at a constant address is checked once for all lanes.
  const bool uniform =
      instruction.space == Space::kParameter && instruction.in[0] < 0;
  const uint8_t* data = nullptr;
  for (; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const uint64_t address =
        Address(request.space, base[lane], instruction.immediate);
    if (!uniform || !data || address != request.address) {
      request.thread = warp_->first_thread + lane;
      request.address = address;
      data = memory_.Touch(request);
      if (!data) return Fail(instruction, lane, memory_.fault());
    }
    for (int i = 0; i < count; ++i) {
      out[i][lane] = ReadElement(data + i * size, size);
    }
  }
  return true;
}

bool Core::Store(const Instruction& instruction, uint64_t lanes) {
  const int size = instruction.operation.type.bits / 8;
  const int count = instruction.in.size() - 1;
  const uint64_t* base = Input(instruction.in[0]);
  uint8_t values[kMaxLanes][32];
  for (int i = 0; i < count; ++i) {
    const uint64_t* in = Input(instruction.in[i + 1]);
    for (int lane = 0; lane < width_; ++lane) {
      CopyElement(&values[lane][i * size], &in[lane], size);
    }
  }
  Request request = {instruction.space,
                     instruction.atomic ? Intent::kAtomicStore : Intent::kStore,
                     static_cast<uint32_t>(size * count)};
  for (; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    request.thread = warp_->first_thread + lane;
    request.address = Address(request.space, base[lane], instruction.immediate);
    request.new_value = values[lane];
    uint8_t* data = memory_.Touch(request);
    if (!data) return Fail(instruction, lane, memory_.fault());
    std::memcpy(data, values[lane], request.bytes);
  }
  return true;
}

bool Core::Atomic(const Instruction& instruction, uint64_t lanes) {
  const int size = instruction.operation.type.bits / 8;
  const uint64_t* base = Input(instruction.in[0]);
  const uint64_t* operand = Input(instruction.in.back());
  Request request = {instruction.space, Intent::kAtomicUpdate,
                     static_cast<uint32_t>(size)};
  for (; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    request.thread = warp_->first_thread + lane;
    request.address = Address(request.space, base[lane], instruction.immediate);
    uint8_t* data = memory_.Touch(request);
    if (!data) return Fail(instruction, lane, memory_.fault());
    const uint64_t old = ReadElement(data, size);
    uint64_t updated = operand[lane];
    if (instruction.opcode == Opcode::kCompareAndSwap) {
      if (old != Input(instruction.in[1])[lane]) updated = old;
    } else if (instruction.operation.op != Op::kMove) {
      Evaluate(instruction.operation, &old, &operand[lane], &old, &updated, 1);
    }
    CopyElement(data, &updated, size);
    Output(instruction.out[0])[lane] = old;
  }
  return true;
}

// Lanes 8i to 8i+7 give the rows of matrix i. Lane 4r+c receives columns 2c and
// 2c+1 of row r of each matrix, or of its transpose.
bool Core::LoadMatrix(const Instruction& instruction, uint64_t lanes) {
  if (!RequireLanes(instruction, lanes, LowBits(width_))) return false;
  const int count = instruction.out.size();
  const uint64_t* base = Input(instruction.in[0]);
  uint16_t rows[32][8];
  Request request = {instruction.space, Intent::kLoad, sizeof(rows[0])};
  for (int lane = 0; lane < 8 * count; ++lane) {
    request.thread = warp_->first_thread + lane;
    request.address = Address(request.space, base[lane], instruction.immediate);
    const uint8_t* data = memory_.Touch(request);
    if (!data) return Fail(instruction, lane, memory_.fault());
    std::memcpy(rows[lane], data, sizeof(rows[lane]));
  }
  for (int i = 0; i < count; ++i) {
    const auto* matrix = rows + 8 * i;
    uint64_t* out = Output(instruction.out[i]);
    for (int lane = 0; lane < 32; ++lane) {
      const int r = lane / 4, c = lane % 4 * 2;
      out[lane] = instruction.transposed
                      ? matrix[c][r] | uint64_t{matrix[c + 1][r]} << 16
                      : matrix[r][c] | uint64_t{matrix[r][c + 1]} << 16;
    }
  }
  return true;
}

bool Core::StartCopies(const Instruction& instruction, uint64_t lanes) {
  const uint32_t bytes = instruction.immediate;
  for (; lanes; lanes &= lanes - 1) {
    const int lane = std::countr_zero(lanes);
    const int thread = warp_->first_thread + lane;
    const uint64_t source = Input(instruction.in[1])[lane];
    const uint64_t source_bytes = Input(instruction.in[2])[lane];
    if (source_bytes > bytes) {
      return Fail(instruction, lane,
                  {Fault::kOutOfBounds,
                   absl::StrCat("a copy of ", bytes, " bytes cannot read ",
                                source_bytes)});
    }
    if (source_bytes > 0 && source % bytes != 0) {
      return Fail(
          instruction, lane,
          {Fault::kMisaligned,
           absl::StrCat("misaligned copy of ", bytes,
                        " bytes from global address 0x", absl::Hex(source))});
    }
    Copy copy = {&instruction,
                 Address(Space::kShared, Input(instruction.in[0])[lane], 0),
                 warp_->committed_groups,
                 lane,
                 {}};
    for (uint32_t done = 0, piece; done < source_bytes; done += piece) {
      piece = std::bit_floor(source_bytes - done);
      const uint8_t* data = memory_.Touch(
          {Space::kGlobal, Intent::kLoad, piece, thread, source + done});
      if (!data) return Fail(instruction, lane, memory_.fault());
      std::memcpy(copy.data + done, data, piece);
    }
    if (!memory_.Touch({Space::kShared, Intent::kStartCopy, bytes, thread,
                        copy.address, copy.data})) {
      return Fail(instruction, lane, memory_.fault());
    }
    warp_->copies.push_back(copy);
  }
  return true;
}

bool Core::LandCopies(int64_t groups_left) {
  std::vector<Copy>& copies = warp_->copies;
  auto copy = copies.begin();
  for (; copy != copies.end() &&
         copy->group < warp_->committed_groups - groups_left;
       ++copy) {
    const uint32_t bytes = copy->instruction->immediate;
    uint8_t* data = memory_.Touch({Space::kShared, Intent::kFinishCopy, bytes,
                                   warp_->first_thread + copy->lane,
                                   copy->address, copy->data});
    if (!data) return Fail(*copy->instruction, copy->lane, memory_.fault());
    std::memcpy(data, copy->data, bytes);
  }
  copies.erase(copies.begin(), copy);
  return true;
}

}  // namespace xla::sim
