#include "xla/tiling/matrix_instructions.h"

#include <utility>

#include "absl/base/no_destructor.h"
#include "absl/strings/str_cat.h"
#include "xla/base/math.h"

namespace xla {
namespace {

using enum MatrixUnit;
using enum PrimitiveType;
using Bit = MatrixInstruction::Bit;
using Instructions = std::vector<MatrixInstruction>;

constexpr Bit M(int index) { return {&MatrixAxes::row, index}; }
constexpr Bit N(int index) { return {&MatrixAxes::column, index}; }
constexpr Bit K(int index) { return {&MatrixAxes::depth, index}; }
constexpr Bit kCopy = {nullptr, 0};

// The first `count` bits of the depth, and then `more`.
std::vector<Bit> Depth(int count, std::initializer_list<Bit> more = {}) {
  std::vector<Bit> bits;
  bits.reserve(count + more.size());
  for (int i = 0; i < count; ++i) bits.push_back(K(i));
  bits.insert(bits.end(), more);
  return bits;
}

// From the PTX ISA's fragment tables for mma.m16n8k8, k16 and k32, and m8n8k4.
//
// A sum may be taken in any order. So where one instruction takes little from a
// lane, a step is several, and the lane reads 16 bytes for them at once.
MatrixInstruction MmaStep(int bytes) {
  const std::vector<Bit> result_lanes = {N(1), N(2), M(0), M(1), M(2)};
  if (bytes == 8) {
    return {.rows = 8,
            .columns = 8,
            .depth = 8,
            .lhs = {{K(0)}, {K(1), K(2), M(0), M(1), M(2)}},
            .rhs = {{K(0)}, {K(1), K(2), N(0), N(1), N(2)}},
            .result = {{N(0)}, result_lanes}};
  }
  const int k = Log2Floor(4 / bytes);
  return {
      .rows = 16,
      .columns = 8,
      .depth = 8 << k,
      .lhs = {Depth(k, {M(3), K(k + 2)}), {K(k), K(k + 1), M(0), M(1), M(2)}},
      .rhs = {Depth(k, {K(k + 2)}), {K(k), K(k + 1), N(0), N(1), N(2)}},
      .result = {{N(0), M(3)}, result_lanes}};
}

// AMD's instructions get their operands swapped, so that registers run along
// columns. Where a lane's results would not be neighbours, the lanes take the
// columns of the operand in an order that makes them so.
MatrixInstruction MfmaStep(int bytes) {
  const int k = Log2Floor(16 / bytes);
  MatrixInstruction step = {
      .rows = 16,
      .columns = 16,
      .depth = 4 << k,
      .lhs = {Depth(k), {M(0), M(1), M(2), M(3), K(k), K(k + 1)}},
      .rhs = {Depth(k), {N(0), N(1), N(2), N(3), K(k), K(k + 1)}},
      .result = {{N(0), N(1)}, {M(0), M(1), M(2), M(3), N(2), N(3)}}};
  if (bytes == 8) step.rhs.lanes = {N(2), N(3), N(0), N(1), K(k), K(k + 1)};
  return step;
}

MatrixInstruction WmmaStep() {
  return {.rows = 16,
          .columns = 16,
          .depth = 16,
          .lhs = {Depth(4), {M(0), M(1), M(2), M(3), kCopy}},
          .rhs = {Depth(4), {N(3), N(0), N(1), N(2), kCopy}},
          .result = {{N(0), N(1), N(2)}, {M(0), M(1), M(2), M(3), N(3)}}};
}

class Table {
 public:
  explicit Table(MatrixUnit unit) : unit_(unit) {}

  Instructions Build() && {
    if (unit_ == kAmpere || unit_ == kAda) {
      AddMma();
    } else if (unit_ == kRdna3) {
      Add(kS8, kS8, 1, "llvm.amdgcn.wmma.i32.16x16x16.iu8");
      Add(kF16, kF16, 1, "llvm.amdgcn.wmma.f32.16x16x16.f16");
      Add(kBF16, kBF16, 1, "llvm.amdgcn.wmma.f32.16x16x16.bf16");
    } else {
      AddMfma();
    }
    return std::move(all_);
  }

 private:
  MatrixInstruction& Add(PrimitiveType lhs, PrimitiveType rhs, double speed,
                         std::string spelling, int calls = 1) {
    const int bytes = ByteWidth(lhs);
    MatrixInstruction& added =
        all_.emplace_back(unit_ == kAmpere || unit_ == kAda ? MmaStep(bytes)
                          : unit_ == kRdna3                 ? WmmaStep()
                                                            : MfmaStep(bytes));
    added.name = absl::StrCat(lhs, " x ", rhs);
    added.lhs_type = lhs;
    added.rhs_type = rhs;
    added.sum_type = lhs == kF64 ? kF64 : IsFloat(lhs) ? kF32 : kS32;
    added.spelling = std::move(spelling);
    added.calls = calls;
    added.relative_speed = speed;
    return added;
  }

  void AddTf32(std::string spelling, int calls) {
    MatrixInstruction& added = Add(kF32, kF32, 0.5, std::move(spelling), calls);
    added.name = "tf32 x tf32";
    added.rounds_operands = true;
  }

  void AddMma() {
    Add(kS8, kS8, 2, "llvm.nvvm.mma.m16n8k32.row.col.s8");
    Add(kU8, kS8, 2, "llvm.nvvm.mma.m16n8k32.row.col.u8.s8");
    Add(kS8, kU8, 2, "llvm.nvvm.mma.m16n8k32.row.col.s8.u8");
    Add(kU8, kU8, 2, "llvm.nvvm.mma.m16n8k32.row.col.u8");
    if (unit_ == kAda) {
      auto ptx = [](PrimitiveType t) { return t == kF8E5M2 ? "e5m2" : "e4m3"; };
      for (PrimitiveType lhs : {kF8E4M3FN, kF8E5M2}) {
        for (PrimitiveType rhs : {kF8E4M3FN, kF8E5M2}) {
          Add(lhs, rhs, 2,
              absl::StrCat("mma.sync.aligned.m16n8k32.row.col.f32.", ptx(lhs),
                           ".", ptx(rhs), ".f32"))
              .rounds_sums = true;
        }
      }
    }
    Add(kF16, kF16, 1, "llvm.nvvm.mma.m16n8k16.row.col.f32.f32");
    Add(kBF16, kBF16, 1, "llvm.nvvm.mma.m16n8k16.row.col.bf16");
    AddTf32("llvm.nvvm.mma.m16n8k8.row.col.tf32", 1);
    Add(kF64, kF64, 1.0 / 16, "llvm.nvvm.mma.m8n8k4.row.col.f64", 2);
  }

  void AddMfma() {
    if (unit_ == kCdna4) {
      Add(kS8, kS8, 2, "llvm.amdgcn.mfma.i32.16x16x64.i8");
      for (PrimitiveType lhs : {kF8E4M3FN, kF8E5M2}) {
        for (PrimitiveType rhs : {kF8E4M3FN, kF8E5M2}) {
          MatrixInstruction& wide =
              Add(lhs, rhs, 2, "llvm.amdgcn.mfma.scale.f32.16x16x128.f8f6f4");
          wide.depth = 128;
          wide.lhs.registers = wide.rhs.registers = Depth(4, {K(6)});
        }
      }
      Add(kF16, kF16, 1, "llvm.amdgcn.mfma.f32.16x16x32.f16");
      Add(kBF16, kBF16, 1, "llvm.amdgcn.mfma.f32.16x16x32.bf16");
    } else {
      if (unit_ == kCdna3) {
        Add(kS8, kS8, 2, "llvm.amdgcn.mfma.i32.16x16x32.i8", 2);
        Add(kF8E4M3FNUZ, kF8E4M3FNUZ, 2,
            "llvm.amdgcn.mfma.f32.16x16x32.fp8.fp8", 2);
        Add(kF8E5M2FNUZ, kF8E5M2FNUZ, 2,
            "llvm.amdgcn.mfma.f32.16x16x32.bf8.bf8", 2);
      } else {
        Add(kS8, kS8, 1, "llvm.amdgcn.mfma.i32.16x16x16i8", 4);
      }
      Add(kF16, kF16, 1, "llvm.amdgcn.mfma.f32.16x16x16f16", 2);
      Add(kBF16, kBF16, 1, "llvm.amdgcn.mfma.f32.16x16x16bf16.1k", 2);
    }
    if (unit_ == kCdna3) AddTf32("llvm.amdgcn.mfma.f32.16x16x8.xf32", 2);
    Add(kF32, kF32, 0.125, "llvm.amdgcn.mfma.f32.16x16x4f32", 4);
    Add(kF64, kF64, 0.125, "llvm.amdgcn.mfma.f64.16x16x4f64", 2);
  }

  const MatrixUnit unit_;
  Instructions all_;
};

template <MatrixUnit kUnit>
const Instructions& InstructionsOf() {
  static const absl::NoDestructor<Instructions> all(Table(kUnit).Build());
  return *all;
}

}  // namespace

absl::Span<const MatrixInstruction> MatrixInstructionsOf(
    const DeviceDescription& device) {
  switch (device.matrix_unit) {
    case kAmpere:
      return InstructionsOf<kAmpere>();
    case kAda:
      return InstructionsOf<kAda>();
    case kCdna2:
      return InstructionsOf<kCdna2>();
    case kCdna3:
      return InstructionsOf<kCdna3>();
    case kCdna4:
      return InstructionsOf<kCdna4>();
    case kRdna3:
      return InstructionsOf<kRdna3>();
  }
}

const MatrixInstruction* FindMatrixInstruction(const DeviceDescription& device,
                                               std::string_view name) {
  for (const MatrixInstruction& instruction : MatrixInstructionsOf(device)) {
    if (instruction.name == name) return &instruction;
  }
  return nullptr;
}

}  // namespace xla
