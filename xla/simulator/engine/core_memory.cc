// The memory instructions of Core.
#include <algorithm>
#include <bit>
#include <deque>

#include "absl/strings/str_cat.h"
#include "xla/simulator/engine/core.h"

namespace xla::sim {
namespace {

XLA_SIM_VECTORIZED void Addresses(Space space, const uint64_t* base,
                                  int64_t offset, uint64_t* __restrict out,
                                  int width) {
  // Shared and local addresses are 32 bits wide, and wrap.
  const bool narrow = space == Space::kShared || space == Space::kLocal;
  const uint64_t mask = LowBits(narrow ? 32 : 64);
  for (int i = 0; i < width; ++i) out[i] = (base[i] + offset) & mask;
}

XLA_SIM_VECTORIZED void ExtractField(const uint64_t* words, int shift, int bits,
                                     uint64_t* __restrict out, int width) {
  for (int i = 0; i < width; ++i) out[i] = words[i] >> shift & LowBits(bits);
}

// Keeps the bits below the field.
XLA_SIM_VECTORIZED void AppendField(const uint64_t* values, int shift,
                                    uint64_t* __restrict words, int width) {
  if (shift == 0) return void(std::copy_n(values, width, words));
  for (int i = 0; i < width; ++i) words[i] |= values[i] << shift;
}

}  // namespace

bool Core::Access(const Instruction& instruction, Request request) {
  request.first_thread = warp_->first_thread;
  if (asynchronous_ && request.ordinary) {
    // Triton hands what cp.async has copied to wgmma without a proxy fence.
    const bool writes = request.intent >= Intent::kStore;
    const Accessor accessor = {writes,
                               Event(Event::kWarp, WarpNumber(*warp_), clock_),
                               writes && request.intent < Intent::kStartCopy};
    if (!CheckAgainstAsyncWork(instruction, request, accessor)) return false;
  }
  const Observer observer(block_, clock_, barrier_time_, warp_->barrier_time,
                          width_,
                          asynchronous_ ? warp_->known.warp_times() : nullptr);
  return memory_.Access(request, observer) ||
         Fail(instruction, memory_.faulty_lane(), memory_.fault());
}

bool Core::AccessOperand(const Instruction& instruction, Intent intent,
                         uint32_t bytes, uint64_t lanes,
                         const Request::Update* update) {
  uint64_t addresses[kMaxLanes];
  Addresses(instruction.space, Input(instruction.in[0]), instruction.immediate,
            addresses, width_);
  return Access(instruction, {instruction.space, intent, bytes, lanes,
                              addresses, data_, update});
}

bool Core::AccessMemory(const Instruction& instruction, uint64_t lanes) {
  switch (instruction.opcode) {
    case Opcode::kLoad:
      return Load(instruction, lanes);
    case Opcode::kStore:
      return Store(instruction, lanes);
    case Opcode::kLoadMatrix:
      return LoadMatrix(instruction, lanes);
    case Opcode::kStoreMatrix:
      return StoreMatrix(instruction, lanes);
    case Opcode::kCopyAsync:
      return StartCopy(instruction, lanes);
    case Opcode::kCommitCopies:
      // Groups are counted for the warp as a whole.
      ++warp_->committed_groups;
      return RequireLanes(instruction, lanes, warp_->living_lanes);
    case Opcode::kWaitForCopies:
      return RequireLanes(instruction, lanes, warp_->living_lanes) &&
             LandCopies(instruction.immediate);
    default:
      return Atomic(instruction, lanes);
  }
}

bool Core::Load(const Instruction& instruction, uint64_t lanes) {
  const int bits = instruction.operation.type.bits;
  const int count = instruction.out.size(), bytes = count * bits / 8;
  const bool uniform = instruction.uniform_address;
  if (!AccessOperand(instruction,
                     instruction.atomic ? Intent::kAtomicLoad : Intent::kLoad,
                     bytes, uniform ? 1 : lanes)) {
    return false;
  }
  for (int word = 0; uniform && 8 * word < bytes; ++word) {
    std::fill_n(data_[word], width_, uint64_t{data_[word][0]});
  }
  const bool all = lanes == warp_->all_lanes;
  uint64_t values[kMaxLanes];
  for (int i = 0; i < count; ++i) {
    const Register out = instruction.out[i];
    ExtractField(data_[i * bits / 64], i * bits % 64, bits,
                 all ? Output(out) : values, width_);
    if (!all) Write(out, values, lanes);
  }
  return true;
}

bool Core::Store(const Instruction& instruction, uint64_t lanes) {
  const int bits = instruction.operation.type.bits;
  const int count = instruction.in.size() - 1;
  for (int i = 0; i < count; ++i) {
    AppendField(Input(instruction.in[i + 1]), i * bits % 64,
                data_[i * bits / 64], width_);
  }
  return AccessOperand(
      instruction, instruction.atomic ? Intent::kAtomicStore : Intent::kStore,
      count * bits / 8, lanes);
}

bool Core::Atomic(const Instruction& instruction, uint64_t lanes) {
  const Operation& operation = instruction.operation;
  const uint64_t* operand = Input(instruction.in.back());
  auto combine = [&](int lane, uint64_t old) {
    uint64_t updated = operand[lane];
    if (instruction.opcode == Opcode::kCompareAndSwap) {
      if (old != Input(instruction.in[1])[lane]) updated = old;
    } else if (operation.op != Op::kMove) {
      Evaluate(operation, &old, &operand[lane], &old, &updated, 1);
    }
    return updated;
  };
  const Request::Update update = combine;
  if (!AccessOperand(instruction, Intent::kAtomicUpdate,
                     operation.type.bits / 8, lanes, &update)) {
    return false;
  }
  Write(instruction.out[0], data_[0], lanes);
  return true;
}

// Lanes 8i to 8i+7 give the rows of matrix i. Lane 4r+c receives columns 2c and
// 2c+1 of row r of each matrix, or of its transpose.
bool Core::LoadMatrix(const Instruction& instruction, uint64_t lanes) {
  const int count = instruction.out.size();
  if (!RequireLanes(instruction, lanes, LowBits(width_)) ||
      !AccessOperand(instruction, Intent::kLoad, 16, LowBits(8 * count))) {
    return false;
  }
  for (int i = 0; i < count; ++i) {
    auto element = [&](int row, int column) {
      return data_[column / 4][8 * i + row] >> column % 4 * 16 & 0xffff;
    };
    uint64_t* __restrict out = Output(instruction.out[i]);
    if (instruction.transposed) {
#pragma unroll
      for (int lane = 0; lane < 32; ++lane) {
        const int r = lane / 4, c = lane % 4 * 2;
        out[lane] = element(c, r) | element(c + 1, r) << 16;
      }
    } else {
#pragma unroll
      for (int lane = 0; lane < 32; ++lane) {
        const int r = lane / 4, c = lane % 4 * 2;
        out[lane] = element(r, c) | element(r, c + 1) << 16;
      }
    }
  }
  return true;
}

bool Core::StoreMatrix(const Instruction& instruction, uint64_t lanes) {
  const int count = instruction.in.size() - 1;
  for (int i = 0; i < count; ++i) {
    const uint64_t* in = Input(instruction.in[i + 1]);
    for (int row = 0; row < 8; ++row) {
      data_[0][8 * i + row] = data_[1][8 * i + row] = 0;
      for (int column = 0; column < 8; ++column) {
        const int r = instruction.transposed ? column : row;
        const int c = instruction.transposed ? row : column;
        data_[column / 4][8 * i + row] |=
            (in[4 * r + c / 2] >> c % 2 * 16 & 0xffff) << column % 4 * 16;
      }
    }
  }
  return RequireLanes(instruction, lanes, LowBits(width_)) &&
         AccessOperand(instruction, Intent::kStore, 16, LowBits(8 * count));
}

// Reads the first `count` bytes of one lane's source, and no more.
bool Core::ReadPartOfCopy(Copy& copy, int lane, uint64_t count) {
  const Instruction& instruction = *copy.instruction;
  const uint64_t source = Input(instruction.in[1])[lane];
  const uint64_t bytes = instruction.immediate;
  if (count > bytes) {
    return Fail(
        instruction, lane,
        {Fault::kOutOfBounds,
         absl::StrCat("a copy of ", bytes, " bytes cannot read ", count)});
  }
  if (source % bytes != 0) {
    return Fail(
        instruction, lane,
        {Fault::kMisaligned,
         absl::StrCat("misaligned copy of ", bytes,
                      " bytes from global address 0x", absl::Hex(source))});
  }
  uint64_t addresses[kMaxLanes];
  for (uint32_t done = 0, piece; done < count; done += piece) {
    piece = std::bit_floor(count - done);
    addresses[lane] = source + done;
    if (!Access(instruction, {Space::kGlobal, Intent::kLoad, piece,
                              uint64_t{1} << lane, addresses, data_})) {
      return false;
    }
    copy.data[done / 8][lane] |= data_[0][lane] << done % 8 * 8;
  }
  return true;
}

bool Core::StartCopy(const Instruction& instruction, uint64_t lanes) {
  const uint32_t bytes = instruction.immediate;
  Copy& copy =
      warp_->copies.emplace_back(&instruction, lanes, warp_->committed_groups);
  Addresses(Space::kShared, Input(instruction.in[0]), 0, copy.addresses,
            width_);
  const uint64_t* counts = Input(instruction.in[2]);
  uint64_t whole = 0;
  for (uint64_t rest = lanes; rest; rest &= rest - 1) {
    const int lane = std::countr_zero(rest);
    if (counts[lane] == bytes) {
      whole |= uint64_t{1} << lane;
    } else if (counts[lane] > 0 && !ReadPartOfCopy(copy, lane, counts[lane])) {
      return false;
    }
  }
  return Access(instruction, {Space::kGlobal, Intent::kLoad, bytes, whole,
                              Input(instruction.in[1]), copy.data}) &&
         Access(instruction, {Space::kShared, Intent::kStartCopy, bytes, lanes,
                              copy.addresses, copy.data});
}

bool Core::LandCopies(int64_t groups_left) {
  std::deque<Copy>& copies = warp_->copies;
  for (; !copies.empty() &&
         copies.front().group < warp_->committed_groups - groups_left;
       copies.pop_front()) {
    Copy& copy = copies.front();
    const uint32_t bytes = copy.instruction->immediate;
    if (!Access(*copy.instruction, {Space::kShared, Intent::kFinishCopy, bytes,
                                    copy.lanes, copy.addresses, copy.data})) {
      return false;
    }
  }
  return true;
}

}  // namespace xla::sim
