// wgmma. Each of a group's four warps computes its own 16 rows.
#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "absl/algorithm/container.h"
#include "xla/simulator/engine/core.h"
#include "xla/simulator/engine/floating_point.h"
#include "xla/simulator/engine/tensor_map.h"

namespace xla::sim {
namespace {

constexpr int kGroupWarps = 4, kRows = 16, kMaxColumns = 256;
constexpr int kDepthBytes = 32, kChunkBytes = 16;

int ElementBytes(Type type) { return type == kTf32 ? 4 : type.bits / 8; }

// TF32 is the upper bits of its 32.
uint64_t Element(Type type, uint64_t word, int index) {
  const int bits = 8 * ElementBytes(type);
  return word >> (index * bits + bits - type.bits) & LowBits(type.bits);
}

// The "Matrix Descriptor Format" and "Canonical Layouts" of the PTX ISA. A
// matrix is lines of contiguous elements, in blocks of 8 lines of one span.
class Descriptor {
 public:
  Descriptor(uint64_t bits, bool depth_is_contiguous)
      : start_((bits & LowBits(14)) << 4),
        span_(bits >> 62 ? 256 >> (bits >> 62) : kChunkBytes),
        next_span_((bits >> 16 & LowBits(14)) << 4),
        next_lines_((bits >> 32 & LowBits(14)) << 4) {
    if (span_ == kChunkBytes && !depth_is_contiguous) {
      std::swap(next_span_, next_lines_);
    }
  }

  uint64_t Address(int line, int byte) const {
    return Swizzle(start_ + line / 8 * next_lines_ + line % 8 * span_ +
                       byte / span_ * next_span_ + byte % span_,
                   span_);
  }

 private:
  uint32_t start_, span_, next_span_, next_lines_;
};

// `a` is depth x 16, `b` is depth x n, and `c` is 16 x n.
XLA_SIM_VECTORIZED void Accumulate(int n, int depth, const float* a,
                                   const float* b, float* __restrict c) {
  constexpr int kTile = 8;
  using Row = float __attribute__((ext_vector_type(kTile)));
  for (int64_t i = 0; i < kRows; i += kTile) {
    for (int64_t j = 0; j < n; j += kTile) {
      auto sum = [&](int r) {
        return reinterpret_cast<Row*>(c + (i + r) * n + j);
      };
      Row sums[kTile];
      for (int r = 0; r < kTile; ++r) sums[r] = *sum(r);
      for (int64_t k = 0; k < depth; ++k) {
        const Row row = *reinterpret_cast<const Row*>(b + k * n + j);
        for (int r = 0; r < kTile; ++r) {
          sums[r] = __builtin_elementwise_fma(Row(a[k * kRows + i + r]), row,
                                              sums[r]);
        }
      }
      for (int r = 0; r < kTile; ++r) *sum(r) = sums[r];
    }
  }
}

// Registers hold A as they do for mma.sync.
void GatherLhs(Type type, const uint64_t* const* registers, float* a) {
  const int packed = 4 / ElementBytes(type);
  for (int r = 0; r < 4; ++r) {
    for (int part = 0; part < packed; ++part) {
      uint64_t bits[32];
      double values[32];
      for (int lane = 0; lane < 32; ++lane) {
        bits[lane] = Element(type, registers[r][lane], part);
      }
      Decode(type, bits, values, 32);
      for (int lane = 0; lane < 32; ++lane) {
        const int k = (r / 2 * 4 + lane % 4) * packed + part;
        a[k * kRows + r % 2 * 8 + lane / 4] = values[lane];
      }
    }
  }
}

}  // namespace

// Fills `matrix`, which is depth x `count`, from row or column `first` on.
bool Core::ReadGroupOperand(const Instruction& instruction, Register source,
                            Type type, bool transposed, int first, int count,
                            float* matrix) {
  const uint64_t* bits = Input(source);
  if (std::count(bits, bits + width_, bits[0]) != width_) {
    return Fail(instruction, 0,
                {Fault::kDivergence, "the lanes' matrix descriptors differ"});
  }
  if (bits[0] >> 49 & 7) {
    return Fail(instruction, 0,
                {Fault::kTrap, "the simulator has no descriptor base offset"});
  }
  const Descriptor descriptor(bits[0], !transposed);
  const int size = ElementBytes(type), per_chunk = kChunkBytes / size;
  const int per_line = (transposed ? count * size : kDepthBytes) / kChunkBytes;
  const int chunks = count * kDepthBytes / kChunkBytes;
  const Accessor reader = {false, EndOfOpenGroup(Event::kProducts)};
  for (int done = 0; done < chunks; done += width_) {
    const int lanes = std::min(width_, chunks - done);
    uint64_t addresses[kMaxLanes];
    int places[kMaxLanes];
    for (int i = 0; i < lanes; ++i) {
      const int line = (done + i) / per_line;
      const int along = (done + i) % per_line * per_chunk;
      addresses[i] = transposed
                         ? descriptor.Address(line, (first + along) * size)
                         : descriptor.Address(first + line, along * size);
      places[i] = transposed ? line * count + along : along * count + line;
    }
    if (!AccessChunks(instruction, reader, LowBits(lanes), addresses)) {
      return false;
    }
    for (int e = 0, per_word = 8 / size; e < per_chunk; ++e) {
      uint64_t elements[kMaxLanes];
      double values[kMaxLanes];
      for (int i = 0; i < lanes; ++i) {
        elements[i] = Element(type, data_[e / per_word][i], e % per_word);
      }
      Decode(type, elements, values, lanes);
      float* out = matrix + e * (transposed ? 1 : count);
      for (int i = 0; i < lanes; ++i) out[places[i]] = values[i];
    }
  }
  return true;
}

bool Core::MultiplyInGroup(const Instruction& instruction, uint64_t lanes) {
  if (!RequireLanes(instruction, lanes, LowBits(width_))) return false;
  const int warp = WarpNumber(*warp_);
  if (size_t{1} * (warp | (kGroupWarps - 1)) >= warps_.size()) {
    return Fail(instruction, 0,
                {Fault::kDivergence, "wgmma needs a group of four warps"});
  }
  if (!warp_->products_fenced && !IsInFlight(instruction.out[0])) {
    return Fail(instruction, 0,
                {Fault::kRace,
                 "no wgmma.fence precedes this use of an "
                 "accumulator"});
  }
  const GroupProduct& form = program_.group_products[instruction.immediate];
  const int registers = instruction.out.size(), n = 2 * registers;
  const int depth = kDepthBytes / ElementBytes(form.a);
  const Register* in = instruction.in.data() + registers;
  alignas(64) float a[kDepthBytes * kRows], b[kDepthBytes * kMaxColumns];
  alignas(64) float c[kRows * kMaxColumns];
  if (!ReadGroupOperand(instruction, in[1], form.b, form.b_transposed, 0, n,
                        b)) {
    return false;
  }
  if (form.a_in_registers) {
    const uint64_t* const parts[] = {Input(in[2]), Input(in[3]), Input(in[4]),
                                     Input(in[5])};
    GatherLhs(form.a, parts, a);
  } else if (!ReadGroupOperand(instruction, in[2], form.a, form.a_transposed,
                               warp % kGroupWarps * kRows, kRows, a)) {
    return false;
  }
  for (int i = 0; form.negates && i < depth * kRows; ++i) a[i] = -a[i];

  // The accumulator is that of mma.sync, repeated along the columns. A sum of
  // products of bytes is exact as a float, but an s32 addend is not.
  auto place = [&](int r, int lane) -> float& {
    return c[(lane / 4 + r / 2 % 2 * 8) * n + r / 4 * 8 + lane % 4 * 2 + r % 2];
  };
  const bool floats = form.a.is_float(), adds = Input(in[0])[0] & 1;
  for (int r = 0; r < registers; ++r) {
    const uint64_t* addends = Input(instruction.in[r]);
    for (int lane = 0; lane < 32; ++lane) {
      place(r, lane) = std::bit_cast<float>(
          static_cast<uint32_t>(floats && adds ? addends[lane] : 0));
    }
  }
  Accumulate(n, depth, a, b, c);
  for (int r = 0; r < registers; ++r) {
    const uint64_t* addends = Input(instruction.in[r]);
    uint64_t* out = Output(instruction.out[r]);
    for (int lane = 0; lane < 32; ++lane) {
      const float sum = place(r, lane);
      if (floats) {
        out[lane] = std::isnan(sum) ? 0x7fffffff : std::bit_cast<uint32_t>(sum);
        continue;
      }
      const int64_t total = static_cast<int64_t>(sum) +
                            static_cast<int32_t>(adds ? addends[lane] : 0);
      out[lane] = static_cast<uint32_t>(
          form.saturates ? std::clamp<int64_t>(total, INT32_MIN, INT32_MAX)
                         : total);
    }
  }
  const Event end = EndOfOpenGroup(Event::kProducts);
  warp_->newest_result_group = end.time + 1;
  for (Register r : instruction.out) warp_->result_groups[r] = end.time + 1;
  NoteStarted(instruction, end);
  ++counters_.matrix_instructions;
  counters_.matrix_multiply_adds += kRows * n * depth;
  return true;
}

// PTX's registers are virtual, so a move only gives a value another name, and
// a write starts a new value.
bool Core::TrackAccumulators(const Instruction& instruction) {
  uint32_t group = 0;
  absl::Span<const Register> read = instruction.in;
  if (instruction.opcode == Opcode::kGroupProduct) {
    read.remove_prefix(instruction.out.size());
  } else if (instruction.opcode == Opcode::kCompute &&
             instruction.operation.op == Op::kMove && IsInFlight(read[0])) {
    group = warp_->result_groups[read[0]];
    read = {};
  }
  if (absl::c_any_of(read, [&](Register r) { return IsInFlight(r); })) {
    return Fail(
        instruction, 0,
        {Fault::kRace,
         "an accumulator is read before its wgmma has been waited for"});
  }
  if (instruction.opcode == Opcode::kGroupProduct) return true;
  for (Register r : instruction.out) warp_->result_groups[r] = group;
  return true;
}

}  // namespace xla::sim
