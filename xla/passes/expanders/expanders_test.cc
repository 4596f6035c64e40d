// Each expansion must give what the interpreter gives for the operation itself.
#include "xla/passes/expanders/expanders.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/comparison.h"
#include "xla/interpreter/interpreter.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

using absl::Substitute;

constexpr std::string_view kFunctions = R"(
ge { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = compare(a, b), direction=GE }
lt { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = compare(a, b), direction=LT }
sum { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = add(a, b) }
second { a = f32[] parameter(0)  ROOT b = f32[] parameter(1) }
decay { a = f32[] parameter(0)  b = f32[] parameter(1)  h = f32[] constant(0.5)
  m = multiply(a, h)  ROOT c = add(m, b) }
)";

absl::StatusOr<bool> Expand(HloModule& module,
                            const CompileOptions& options = {}) {
  return RunPasses({ExpanderPasses(options).back()}, module);
}

std::unique_ptr<HloModule> Parse(std::string_view entry,
                                 std::string_view functions) {
  auto module =
      ParseHloModule(absl::StrCat("HloModule m\n", kFunctions, functions,
                                  "\nENTRY main {\n", entry, "\n}"),
                     "test");
  EXPECT_EQ(module.status(), absl::OkStatus());
  return module.ok() ? *std::move(module) : nullptr;
}

void Check(std::string_view entry, std::string_view functions = "",
           double tolerance = 1e-6, const CompileOptions& options = {}) {
  SCOPED_TRACE(entry);
  const std::unique_ptr<HloModule> module = Parse(entry, functions);
  ASSERT_NE(module, nullptr);
  ASSERT_EQ(VerifyHloModule(*module), absl::OkStatus());
  const std::vector<Literal> arguments = RandomInputs(
      module->entry_computation_layout().parameters, /*integer_limit=*/100);
  const auto expected = Evaluate(*module, arguments);
  ASSERT_EQ(expected.status(), absl::OkStatus());
  ASSERT_EQ(Expand(*module, options), absl::StatusOr<bool>(true));
  ASSERT_EQ(VerifyHloModule(*module), absl::OkStatus());
  ASSERT_EQ(Expand(*module, options), absl::StatusOr<bool>(false));
  const auto actual = Evaluate(*module, arguments);
  ASSERT_EQ(actual.status(), absl::OkStatus());
  EXPECT_EQ(CompareLiterals(*actual, *expected, tolerance).mismatch, "");
}

TEST(ExpandersTest, SelectAndScatter) {
  for (const auto& [source, window] : {
           std::pair{"4,5", "size=2x2 stride=2x2"},
           {"5,6", "size=3x3 stride=2x2 pad=1_1x1_1"},
           {"3,3", "size=2x1 stride=3x4"},
           {"10,7", "size=2x3 pad=3_-1x-2_0"},
           {"7,5", "size=2x2 stride=1x2 rhs_dilate=2x2"},
           {"16,10", "size=2x2 lhs_dilate=2x1"},
           {"1,1", "size=9x11 stride=9x11"},
           {"8,10", "size=6x6 pad=2_2x2_2"},
           {"0,11", "size=10x1"},
       }) {
    for (const char* functions :
         {"select=ge, scatter=sum", "select=lt, scatter=decay"}) {
      // Rounding makes ties.
      Check(Substitute(R"(p = f32[9,11] parameter(0)  x = round-nearest-even(p)
        s = f32[$0] parameter(1)  i = f32[] parameter(2)
        ROOT r = f32[9,11] select-and-scatter(x, s, i), window={$1}, $2)",
                       source, window, functions));
    }
  }
}

TEST(ExpandersTest, FftOfAnyLength) {
  for (const int n : {1, 2, 7, 16, 60, 61, 67, 2 * 71, 256, 2053, 4608}) {
    for (const auto& [real, complex, tolerance] :
         {std::tuple{"f32", "c64", 1e-6}, {"f64", "c128", 1e-14}}) {
      const auto check = [&](std::string_view type, int size,
                             std::string_view kind) {
        Check(Substitute("x = $0[$1] parameter(0)  ROOT r = fft(x), "
                         "fft_type=$2, fft_length={$3}",
                         type, size, kind, n),
              "", tolerance);
      };
      check(complex, n, "IFFT");
      if (n > 256) continue;
      check(complex, n, "FFT");
      check(real, n, "RFFT");
      check(complex, n / 2 + 1, "IRFFT");
    }
  }
}

TEST(ExpandersTest, FftOfSeveralDimensions) {
  Check(
      "x = c64[2,3,18,5] parameter(0)  ROOT r = fft(x), fft_type=FFT, "
      "fft_length={3,18,5}");
  Check(
      "x = c64[2,67,3] parameter(0)  ROOT r = fft(x), fft_type=IFFT, "
      "fft_length={67,3}");
  Check(
      "x = f32[2,4,6] parameter(0)  ROOT r = fft(x), fft_type=RFFT, "
      "fft_length={4,6}");
  Check(
      "x = c64[3,4,4] parameter(0)  ROOT r = fft(x), fft_type=IRFFT, "
      "fft_length={3,4,7}");
  Check(
      "x = c64[0,4] parameter(0)  ROOT r = fft(x), fft_type=FFT, "
      "fft_length={4}");
}

// A matrix `a` with a heavy diagonal, and NaN in the triangle `unused`.
std::string Triangle(std::string_view type, int n, std::string_view unused) {
  return Substitute(R"(p = $0[2,$1,$1] parameter(0)
    i = s32[2,$1,$1] iota(), iota_dimension=1  j = s32[2,$1,$1] iota(), iota_dimension=2
    on = compare(i, j), direction=EQ  off = compare(i, j), direction=$2
    one = $0[2,$1,$1] convert(on)
    n = f32[] constant($1)  ns = f32[2,$1,$1] broadcast(n), dimensions={}  size = $0[2,$1,$1] convert(ns)
    z = f32[] constant(nan)  zs = f32[2,$1,$1] broadcast(z), dimensions={}  junk = $0[2,$1,$1] convert(zs)
    small = divide(p, size)  heavy = add(small, one)  a = select(off, junk, heavy)
    )",
                    type, n, unused);
}

TEST(ExpandersTest, TriangularSolve) {
  for (const char* transpose : {"NO_TRANSPOSE", "TRANSPOSE", "ADJOINT"}) {
    for (int options = 0; options < 8; ++options) {
      const bool left = options & 1, lower = options & 2, unit = options & 4;
      Check(Triangle("c64", 5, lower ? "LT" : "GT") +
            Substitute(R"(b = c64[2,$0] parameter(1)
              ROOT x = triangular-solve(a, b), left_side=$1, lower=$2, unit_diagonal=$3, transpose_a=$4)",
                       left ? "5,3" : "3,5", left, lower, unit, transpose));
    }
  }
  Check(Triangle("f64", 150, "GT") + R"(b = f64[2,150,2] parameter(1)
    ROOT x = triangular-solve(a, b), left_side=true, transpose_a=NO_TRANSPOSE)",
        "", 1e-14);
}

TEST(ExpandersTest, Cholesky) {
  Check(Triangle("f32", 1, "LT") + "ROOT l = cholesky(a), lower=true");
  Check(Triangle("c64", 9, "LT") + "ROOT l = cholesky(a), lower=true");
  Check(Triangle("c64", 9, "GT") + "ROOT l = cholesky(a)");
  Check(Triangle("f16", 9, "GT") + "ROOT l = cholesky(a)", "", 1e-3);
  Check(Triangle("f64", 130, "LT") + "ROOT l = cholesky(a), lower=true", "",
        1e-14);
  Check(
      R"(a = f32[3,2,2] constant({{{1, 2}, {2, 1}}, {{4, 2}, {2, 5}}, {{0, 0}, {0, 1}}})
    ROOT l = cholesky(a), lower=true)");
}

TEST(ExpandersTest, RngBitGenerator) {
  for (const char* algorithm : {"three_fry", "philox", "default"}) {
    for (const char* shape : {"u32[]", "u32[3,4,2]", "s32[3,5,5]", "u64[3,3]",
                              "u16[7]", "u8[2,3]", "u32[0]"}) {
      // The counter's low half overflows.
      for (const char* state :
           {"u64[2] constant({88172645463325252, 18446744073709551614})",
            "u64[3] constant({88172645463325252, 18446744073709551614, 7})"}) {
        if (state[4] == '3' && algorithm == std::string_view("three_fry"))
          continue;
        Check(Substitute(
            "s = $0  ROOT r = ($1, $2) rng-bit-generator(s), algorithm=rng_$3",
            state, std::string_view(state, 6), shape, algorithm));
      }
    }
  }
}

TEST(ExpandersTest, RngDrawsWhatTheInterpreterDraws) {
  Check(R"(a = f32[] constant(-1)  b = f32[] constant(3)
    c = s8[] constant(-100)  d = s8[] constant(100)
    u = f32[5,9] rng(a, b), distribution=rng_uniform
    s = u64[2] rng-get-and-update-state(), delta=7
    n = f32[50] rng(a, b), distribution=rng_normal
    i = s8[50] rng(c, d), distribution=rng_uniform
    ROOT r = tuple(u, s, n, i))");
}

TEST(ExpandersTest, RngPassesThroughLoopsBranchesAndCalls) {
  constexpr std::string_view kDrawing = R"(
    draw { a = f32[] parameter(0)  b = f32[] constant(100)
      u = f32[] rng(a, b), distribution=rng_uniform  ROOT r = divide(u, b) }
    keep { ROOT a = f32[] parameter(0) }
    step { x = f32[] parameter(0)  u = f32[] call(x), to_apply=draw
      h = f32[] constant(0.5)  p = compare(u, h), direction=LT
      v = f32[] conditional(p, u, u), true_computation=draw, false_computation=keep
      ROOT r = add(x, v) }
    fixed { x = f32[] parameter(0)  n = f32[] constant(5)  ROOT p = compare(x, n), direction=LT }
    random { x = f32[] parameter(0)  u = f32[] call(x), to_apply=draw
      y = add(x, u)  ROOT p = pred[] call(y), to_apply=fixed })";
  for (const char* condition : {"fixed", "random"}) {
    Check(
        Substitute(
            R"(z = f32[] constant(0)  w = f32[] while(z), condition=$0, body=step
      s = u64[2] rng-get-and-update-state(), delta=1  ROOT r = tuple(w, s))",
            condition),
        kDrawing);
  }
}

TEST(ExpandersTest, RaggedDot) {
  const auto check = [](const char* lhs, const char* rhs, const char* sizes,
                        const char* result, const char* dimensions) {
    for (const int limit : {2, 7, 30}) {  // Too few rows, and then too many.
      Check(Substitute(
          R"(a = f32[$0] parameter(0)  b = f32[$1] parameter(1)  p = s32[$2] parameter(2)
        n = s32[] constant($5)  ns = s32[$2] broadcast(n), dimensions={}  g = remainder(p, ns)
        ROOT r = f32[$3] ragged-dot(a, b, g), $4)",
          lhs, rhs, sizes, result, dimensions, limit));
    }
  };
  check("21,4", "5,4,3", "5", "21,3",
        "lhs_contracting_dims={1}, rhs_contracting_dims={1}, "
        "lhs_ragged_dims={0}, rhs_group_dims={0}");
  check("3,11,2,4,2", "4,2,3,5", "2,3,3", "2,3,11,2,5",
        "lhs_batch_dims={2}, rhs_batch_dims={1}, lhs_contracting_dims={3}, "
        "rhs_contracting_dims={0}, "
        "lhs_ragged_dims={1}, rhs_group_dims={2}");
  check("4,21", "21,3", "5", "5,4,3",
        "lhs_contracting_dims={1}, rhs_contracting_dims={0}, "
        "lhs_ragged_dims={1}");
  check("2,4,3,13,2", "13,2,3,2,5", "2,3,4", "4,2,4,5",
        "lhs_batch_dims={0}, rhs_batch_dims={1}, lhs_contracting_dims={2,3,4}, "
        "rhs_contracting_dims={2,0,3}, lhs_ragged_dims={3}");
  check("6,2,4", "6,4,3", "3", "6,2,3",
        "lhs_batch_dims={0}, rhs_batch_dims={0}, lhs_contracting_dims={2}, "
        "rhs_contracting_dims={1}, lhs_ragged_dims={0}");
}

TEST(ExpandersTest, Scatter) {
  constexpr std::string_view kPairs = R"(
    apart { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] parameter(2)  d = f32[] parameter(3)
      x = add(c, a)  y = maximum(b, d)  ROOT r = tuple(x, y) }
    both { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] parameter(2)  d = f32[] parameter(3)
      ROOT r = tuple(c, d) }
    mixed { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] parameter(2)  d = f32[] parameter(3)
      x = subtract(c, b)  y = multiply(a, d)  ROOT r = tuple(x, y) }
    less { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = subtract(a, b) }
    product { a = c64[] parameter(0)  b = c64[] parameter(1)  ROOT c = multiply(a, b) })";
  struct Form {
    const char *array, *indices, *updates, *dimensions;
  };
  for (const Form& form : {
           Form{"6,5", "20", "20,3",
                "update_window_dims={1}, inserted_window_dims={0}, "
                "scatter_dims_to_operand_dims={0}, index_vector_dim=1"},
           {"6,5", "2,15", "2,15,3",
            "update_window_dims={0,2}, inserted_window_dims={}, "
            "scatter_dims_to_operand_dims={1,0}, index_vector_dim=0"},
           {"6,3,2", "9,1,3", "9,3,2",
            "update_window_dims={2}, inserted_window_dims={0}, "
            "scatter_dims_to_operand_dims={0}, input_batching_dims={1}, "
            "scatter_indices_batching_dims={2}, index_vector_dim=1"},
           {"3", "4,0", "4,2",
            "update_window_dims={1}, inserted_window_dims={}, "
            "scatter_dims_to_operand_dims={}, index_vector_dim=1"},
           {"", "4,0", "4",
            "update_window_dims={}, inserted_window_dims={}, "
            "scatter_dims_to_operand_dims={}, index_vector_dim=1"},
       }) {
    const std::string operands =
        Substitute(R"(x = f32[$0] parameter(0)  y = f32[$0] parameter(1)
      u = f32[$2] parameter(2)  v = f32[$2] parameter(3)  z = complex(x, y)  w = complex(u, v)
      p = f32[$1] parameter(4)  n = f32[] constant(7)  ns = f32[$1] broadcast(n), dimensions={}
      q = multiply(p, ns)  i = s16[$1] convert(q)
      )",
                   form.array, form.indices, form.updates);
    for (const auto& [arrays, function] : {std::pair{"x, i, u", "second"},
                                           {"x, i, u", "decay"},
                                           {"z, i, w", "product"},
                                           {"x, y, i, u, v", "apart"},
                                           {"x, y, i, u, v", "both"},
                                           {"x, y, i, u, v", "mixed"}}) {
      Check(Substitute("$0 ROOT r = scatter($1), $2, to_apply=$3", operands,
                       arrays, form.dimensions, function),
            kPairs);
    }
    for (const auto& [arrays, function] : {std::pair{"x, i, u", "sum"},
                                           {"x, i, u", "less"},
                                           {"x, y, i, u, v", "apart"}}) {
      Check(Substitute("$0 ROOT r = scatter($1), $2, to_apply=$3", operands,
                       arrays, form.dimensions, function),
            kPairs, 1e-5, {.exclude_nondeterministic_ops = true});
    }
  }
  Check(
      R"(x = f32[5] parameter(0)  y = f32[5] parameter(1)  u = f32[3] parameter(2)  i = s32[3] constant({4, 9, 1})
    ROOT r = scatter(x, y, i, u, u), update_window_dims={}, inserted_window_dims={0},
      scatter_dims_to_operand_dims={0}, index_vector_dim=1, unique_indices=true, to_apply=mixed)",
      kPairs);
}

TEST(ExpandersTest, ScatterSpreadsManyUpdatesOverCopies) {
  for (const auto& [type, operation] : {std::pair{"f64", "subtract"},
                                        {"f32", "maximum"},
                                        {"u64", "minimum"},
                                        {"s16", "and"},
                                        {"s32", "multiply"}}) {
    Check(Substitute(R"(x = $0[2,90,16] parameter(0)
      i = s8[4100,2] parameter(1)  u = $0[4100,16,2] parameter(2)
      ROOT r = scatter(x, i, u), update_window_dims={1}, inserted_window_dims={1},
        scatter_dims_to_operand_dims={1}, input_batching_dims={0},
        scatter_indices_batching_dims={1}, index_vector_dim=2, to_apply=f)",
                     type),
          Substitute("f { a = $0[] parameter(0)  b = $0[] parameter(1)  ROOT c "
                     "= $1(a, b) }",
                     type, operation));
  }
}

TEST(ExpandersTest, BatchNorm) {
  constexpr std::string_view kOperands =
      R"(x = f32[4,3,5] parameter(0)  g = f32[4,3,5] parameter(1)
    s = f32[3] parameter(2)  o = f32[3] parameter(3)  m = f32[3] parameter(4)  v = abs(o))";
  for (const char* operation : {"training(x, s, o)", "inference(x, s, o, m, v)",
                                "grad(x, s, m, v, g)"}) {
    Check(
        Substitute("$0  ROOT r = batch-norm-$1, epsilon=0.01, feature_index=1",
                   kOperands, operation));
  }
}

TEST(ExpandersTest, Scan) {
  // Composing the maps x -> a x + b is associative, but does not commute.
  constexpr std::string_view kCompose = R"(
    compose { a = f32[3] parameter(0)  b = f32[3] parameter(1)  c = f32[3] parameter(2)  d = f32[3] parameter(3)
      x = multiply(a, c)  m = multiply(a, d)  y = add(m, b)  ROOT r = tuple(d, x, y) })";
  for (const int length : {0, 1, 6}) {
    for (int options = 0; options < 4; ++options) {
      Check(Substitute(R"(a = f32[3,$0] parameter(0)  b = f32[3,$0] parameter(1)
        c = f32[3] parameter(2)  d = f32[3] parameter(3)
        ROOT r = (f32[3,$0], f32[3], f32[3]) scan(a, b, c, d), dimensions={1}, num_carries=2,
          is_reverse=$1, is_associative=$2, to_apply=compose)",
                       length, options % 2 == 1, options > 1),
            kCompose);
    }
  }
}

TEST(ExpandersTest, ScaledDot) {
  for (const auto& [type, scale] :
       {std::pair{"f8e4m3fn", "f8e8m0fnu"}, {"bf16", "bf16"}}) {
    Check(Substitute(R"(a = $0[3,8] parameter(0)  b = $0[8,4] parameter(1)
      s = $1[3,2] parameter(2)  t = $1[4,2] parameter(3)
      ROOT r = f32[3,4] scaled-dot(a, b, s, t), lhs_contracting_dims={1}, rhs_contracting_dims={0})",
                     type, scale));
  }
}

TEST(ExpandersTest, AsynchronousAndSingleDeviceOperations) {
  Check(
      R"(x = f32[] parameter(0)  t = token[] after-all()  y = f32[] add-dependency(x, t)
    s = ((f32[], f32[]), f32[], s32[]) async-start(x, y), calls=decay
    u = ((f32[], f32[]), f32[], s32[]) async-update(s)  d = f32[] async-done(u)
    c = (f32[], f32[], u32[]) copy-start(d)  e = f32[] copy-done(c)
    f = f32[] domain(e), domain={kind="sharding", entry={maximal device=0}, exit={maximal device=0}}
    p = u32[] partition-id()  q = u32[] replica-id()  ROOT r = tuple(f, p, q))");
}

TEST(ExpandersTest, NamesAFunctionThatItCannotFollow) {
  const auto module = Parse(
      R"(x = f32[4] parameter(0)  s = f32[2] parameter(1)  i = f32[] parameter(2)
    ROOT pool = f32[4] select-and-scatter(x, s, i), window={size=2 stride=2}, select=ge, scatter=calls)",
      "calls { a = f32[] parameter(0)  b = f32[] parameter(1)  ROOT c = f32[] "
      "call(a, b), to_apply=sum }");
  const std::string message(Expand(*module).status().message());
  EXPECT_NE(message.find("%pool: a function that holds f32[] call"),
            std::string::npos)
      << message;
}

}  // namespace
}  // namespace xla
