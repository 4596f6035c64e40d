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

}  // namespace
}  // namespace xla
