// Every matrix instruction of every target, and the products that are quantized
// or thin.
#include <algorithm>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "xla/gpu/pipeline.h"
#include "xla/hlo/text/parser.h"
#include "xla/interpreter/interpreter.h"
#include "xla/testing/differential.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

// Runs `executable`, and checks its result against the interpreter's.
TegulaSimCounters Check(const absl::StatusOr<Executable>& executable,
                        const HloModule& module, double tolerance) {
  const std::vector<Literal> inputs =
      RandomInputs(module.entry_computation_layout().parameters);
  const auto run =
      executable.ok() ? Simulate(*executable, inputs) : executable.status();
  EXPECT_EQ(run.status(), absl::OkStatus());
  if (!run.ok()) return {};
  EXPECT_EQ(
      CheckResults(run->results, Evaluate(module, inputs).value(), tolerance),
      absl::OkStatus());
  return run->counters;
}

// Gives `schedule` to the kernel that has the product.
absl::StatusOr<Executable> CompileUnder(const HloModule& module,
                                        std::string_view target,
                                        const std::string& schedule) {
  const DeviceDescription& device = *FindDevice(target).value();
  const auto compiled = RunPassesForTest(module, device, {}).value();
  compiled->entry()->root()->set_backend_config(schedule);
  return BuildExecutable(*compiled, device);
}

struct Form {
  friend void PrintTo(const Form& form, std::ostream* out) {
    *out << form.target << "_" << form.lhs << "_" << form.rhs << form.precision;
  }

  std::string_view target;
  std::string_view lhs;
  std::string_view rhs;
  // The multiply-adds of one instruction, which tell the forms apart.
  int size;
  std::string_view precision = "default";
};

constexpr Form kForms[] = {
    {"sm_80", "s8", "s8", 16 * 8 * 32},
    {"sm_80", "u8", "s8", 16 * 8 * 32},
    {"sm_80", "u8", "u8", 16 * 8 * 32},
    {"sm_80", "s4", "s8", 16 * 8 * 32},
    {"sm_80", "f8e4m3fn", "f8e4m3fn", 16 * 8 * 16},
    {"sm_80", "bf16", "s8", 16 * 8 * 16},
    {"sm_80", "f64", "f64", 8 * 8 * 4},
    {"sm_89", "f8e4m3fn", "f8e4m3fn", 16 * 8 * 32},
    {"sm_89", "f8e4m3fn", "f8e5m2", 16 * 8 * 32},
    {"sm_89", "f8e4m3fn", "f8e4m3fn", 16 * 8 * 16, "highest"},
    {"sm_120", "f8e5m2", "f8e5m2", 16 * 8 * 32},
    {"gfx90a", "s8", "s8", 16 * 16 * 16},
    {"gfx90a", "f32", "f32", 16 * 16 * 4},
    {"gfx90a", "f64", "f64", 16 * 16 * 4},
    {"gfx942", "s8", "s8", 16 * 16 * 32},
    {"gfx942", "f8e4m3fnuz", "f8e4m3fnuz", 16 * 16 * 32},
    {"gfx942", "f8e5m2fnuz", "f8e5m2fnuz", 16 * 16 * 32},
    {"gfx942", "f8e4m3fn", "f8e4m3fn", 16 * 16 * 16},
    {"gfx942", "f32", "f32", 16 * 16 * 8},
    {"gfx942", "f32", "f32", 16 * 16 * 4, "highest"},
    {"gfx950", "s8", "s8", 16 * 16 * 64},
    {"gfx950", "f8e4m3fn", "f8e4m3fn", 16 * 16 * 128},
    {"gfx950", "f8e4m3fn", "f8e5m2", 16 * 16 * 128},
    {"gfx950", "f16", "f16", 16 * 16 * 32},
    {"gfx950", "bf16", "bf16", 16 * 16 * 32},
    {"gfx1100", "s8", "s8", 16 * 16 * 16},
    {"gfx1100", "f16", "f16", 16 * 16 * 16},
    {"gfx1100", "bf16", "bf16", 16 * 16 * 16},
};

class FormTest : public testing::TestWithParam<Form> {};

// One operand has its depth contiguous and the other has not. A transposed
// result makes them change places.
TEST_P(FormTest, MultipliesOverSeveralTripsWithTails) {
  const Form& form = GetParam();
  const bool is_whole = form.lhs[0] == 's' || form.lhs[0] == 'u';
  const bool is_tf32 = form.lhs == "f32" && form.size == 16 * 16 * 8;
  const int depth = form.lhs == "f64" || form.lhs == "f32" ? 32 : 128;
  for (const bool transposed : {false, true}) {
    const std::string text = absl::Substitute(
        R"(ENTRY e {
          a = $0[48,$3] parameter(0)
          b = $1[$3,48] parameter(1)
          c = $2[48,48] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={0}, operand_precision={$4,$4}
          ROOT t = $2[48,48] transpose(c), dimensions={$5}
        })",
        form.lhs, form.rhs,
        is_whole            ? "s32"
        : form.lhs == "f64" ? "f64"
                            : "f32",
        4 * depth + 16, form.precision, transposed ? "1,0" : "0,1");
    const auto module = ParseHloModule(text).value();
    const std::string schedule = absl::Substitute(
        R"({"tiles":[32,32,$0],"warps":2,"vector":4,"stages":$1})", depth,
        form.target[0] == 's' ? 3 : 2);
    const double tolerance = is_tf32 ? 1e-3 : form.lhs == "f64" ? 1e-12 : 1e-5;
    const TegulaSimCounters counters =
        Check(CompileUnder(*module, form.target, schedule), *module, tolerance);
    EXPECT_EQ(counters.matrix_multiply_adds, 64 * 64 * 5 * depth);
    EXPECT_EQ(counters.matrix_multiply_adds,
              counters.matrix_instructions * form.size);
  }
}

INSTANTIATE_TEST_SUITE_P(All, FormTest, testing::ValuesIn(kForms),
                         testing::PrintToStringParamName());

// In each, $M x $K is multiplied by $K x $N.
struct Kernel {
  friend void PrintTo(const Kernel& kernel, std::ostream* out) {
    *out << kernel.name;
  }
  std::string Text(int64_t m, int64_t n, int64_t k) const {
    return absl::StrReplaceAll(text, {{"$M", absl::StrCat(m)},
                                      {"$N", absl::StrCat(n)},
                                      {"$K", absl::StrCat(k)},
                                      {"$HALF", absl::StrCat(k / 2)},
                                      {"$GROUPS", absl::StrCat(k / 128)}});
  }

  std::string_view name;
  int64_t rows;
  std::string_view text;
};

constexpr Kernel kKernels[] = {
    {"scaled_fp8", 4096, R"(ENTRY e {
      a = f8e4m3fn[$M,$K] parameter(0)
      b = f8e4m3fn[$N,$K] parameter(1)
      scale = f32[$N] parameter(2)
      c = f32[$M,$N] dot(a, b), lhs_contracting_dims={1}, rhs_contracting_dims={1}
      scales = f32[$M,$N] broadcast(scale), dimensions={1}
      d = f32[$M,$N] multiply(c, scales)
      ROOT r = bf16[$M,$N] convert(d)
    })"},
    {"nibbles_times_bytes", 64, R"(
    add { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] add(a, b) }
    ENTRY e {
      x = s8[$M,$GROUPS,128] parameter(0)
      packed = s8[$N,$HALF,1] parameter(1)
      scale = f32[$N,$GROUPS] parameter(2)
      four = s8[] constant(4)
      fours = s8[$N,$HALF,1] broadcast(four), dimensions={}
      raised = s8[$N,$HALF,1] shift-left(packed, fours)
      low = s8[$N,$HALF,1] shift-right-arithmetic(raised, fours)
      high = s8[$N,$HALF,1] shift-right-arithmetic(packed, fours)
      pairs = s8[$N,$HALF,2] concatenate(low, high), dimensions={2}
      w = s8[$N,$GROUPS,128] reshape(pairs)
      sums = s32[$GROUPS,$M,$N] dot(x, w), lhs_batch_dims={1}, rhs_batch_dims={1}, lhs_contracting_dims={2}, rhs_contracting_dims={2}
      wide = f32[$GROUPS,$M,$N] convert(sums)
      scales = f32[$GROUPS,$M,$N] broadcast(scale), dimensions={2,0}
      scaled = f32[$GROUPS,$M,$N] multiply(wide, scales)
      zero = f32[] constant(0)
      total = f32[$M,$N] reduce(scaled, zero), dimensions={0}, to_apply=add
      ROOT r = bf16[$M,$N] convert(total)
    })"},
    {"vector_times_a_slice", 1, R"(ENTRY e {
      x = bf16[$M,$K] parameter(0)
      stack = f32[$K,2,$N] parameter(1)
      layer = s32[] parameter(2)
      zero = s32[] constant(0)
      slice = f32[$K,1,$N] dynamic-slice(stack, zero, layer, zero), dynamic_slice_sizes={$K,1,$N}
      w = bf16[$K,1,$N] convert(slice)
      ROOT r = bf16[$M,1,$N] dot(x, w), lhs_contracting_dims={1}, rhs_contracting_dims={0}
    })"},
};

class FullSizeTest : public testing::TestWithParam<Kernel> {};

TEST_P(FullSizeTest, ItsScheduleIsRightOnASmallerSize) {
  const Kernel& kernel = GetParam();
  for (std::string_view target : {"sm_90a", "gfx950"}) {
    SCOPED_TRACE(target);
    const auto full =
        ParseHloModule(kernel.Text(kernel.rows, 12288, 4096)).value();
    const Executable executable = CompileForTest(*full, target).value();
    ASSERT_EQ(executable.kernels.size(), 1);
    EXPECT_EQ(executable.kernels[0].spill_bytes, 0);

    const int64_t rows = std::min<int64_t>(kernel.rows, 256);
    // With fewer columns, the sum would be shared out between blocks.
    const int64_t columns = kernel.rows == 64 ? 2048 : 256;
    const auto small = ParseHloModule(kernel.Text(rows, columns, 640)).value();
    const TegulaSimCounters counters =
        Check(CompileWithSchedulesOf(*full, *small, target), *small, 0.01);
    EXPECT_EQ(counters.matrix_multiply_adds,
              rows == 1 ? 0 : rows * columns * 640);
    EXPECT_GE(counters.global_bytes_requested,
              0.9 * 32 * counters.global_sectors);
  }
}

INSTANTIATE_TEST_SUITE_P(All, FullSizeTest, testing::ValuesIn(kKernels),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace xla
