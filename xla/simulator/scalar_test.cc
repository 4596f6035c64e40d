// Scalar code from nvcc and clang must compute what the host does.
#include <algorithm>
#include <bit>
#include <cfenv>
#include <climits>
#include <cmath>
#include <limits>
#include <random>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "gtest/gtest.h"
#include "xla/simulator/compiled_test.h"
#include "xla/simulator/testdata/scalar_cases.h"

namespace xla::sim {
namespace {

using namespace ::scalar;  // NOLINT(google-build-using-namespace)

constexpr unsigned kCases = 4096;

// Edge values and ordinary ones of every type, in the low bits of a pattern.
std::vector<U64> MakeOperands() {
  std::mt19937_64 random;  // NOLINT(bugprone-random-generator-seed)
  std::vector<double> edges = {0,     0.5,   1,    1.5,      2.5, 3,
                               65504, 65520, 1e22, HUGE_VAL, NAN};
  for (int exponent :
       {-1074, -149, -133, -126, -25, -24, 31, 32, 63, 127, 1000}) {
    edges.push_back(std::ldexp(1, exponent));
  }
  std::vector<U64> operands;
  for (unsigned i = 0; i < 3 * kCases; ++i) {
    double x = random() % 3 ? std::ldexp(random() >> 11, random() % 16 - 60)
                            : edges[random() % edges.size()];
    if (random() % 2) x = -x;
    const U64 power = U64{1} << random() % 64;
    const U64 choices[] = {std::bit_cast<U16>(Half(float(x))),
                           std::bit_cast<U16>(Bfloat(float(x))),
                           std::bit_cast<U32>(float(x)),
                           std::bit_cast<U64>(x),
                           power + random() % 3 - 1,
                           -power,
                           random()};
    // Mostly all three of one kind.
    operands.push_back(choices[i % 5 ? i / 3 % 7 : random() % 7]);
  }
  return operands;
}

// Being volatile keeps the arithmetic between the two changes of mode.
template <typename Function>
U64 In(int mode, Function function) {
  volatile decltype(function()) result;
  Function* volatile opaque = &function;
  std::fesetround(mode);
  result = (*opaque)();
  std::fesetround(FE_TONEAREST);
  return Bits(+result);
}

template <typename T>
bool IsClose(U64 bits, long double exact) {
  using Limits = std::numeric_limits<T>;
  const T actual = As<T>(bits), expected = exact;
  if (!std::isfinite(expected)) return Bits(actual) == Bits(expected);
  return std::abs(actual - exact) <=
         4 * (Limits::epsilon() * std::abs(exact) + Limits::denorm_min());
}

class ScalarTest : public CompiledTest {
 protected:
  void Check(const std::string& name,
             absl::FunctionRef<bool(const U64* in, U64 result)> is_right) {
    static const std::vector<U64> operands = MakeOperands();
    const uint64_t out = gpu().Allocate(kCases * sizeof(U64));
    ASSERT_EQ(gpu().Run("case_" + name, {.grid = {kCases / 128, 1}},
                        {gpu().Upload(operands), out}),
              "");
    const U64* in = operands.data();
    for (U64 result : gpu().Download<U64>(out, kCases)) {
      ASSERT_TRUE(is_right(in, result))
          << name << std::hex << " of " << in[0] << ", " << in[1] << ", "
          << in[2] << " gave " << result;
      in += 3;
    }
  }
};

#define CHECK_EXACT(name, expression)                           \
  Check(#name, [](const U64* in, U64 result) {                  \
    [[maybe_unused]] const U64 a = in[0], b = in[1], c = in[2]; \
    return result == static_cast<U64>(expression);              \
  });

TEST_P(ScalarTest, Expressions){SCALAR_CASES(CHECK_EXACT)}

TEST_P(ScalarTest, ClangBuiltins) {
  if (by_nvcc()) GTEST_SKIP() << "only clang has them";
  CLANG_CASES(CHECK_EXACT)
}

TEST_P(ScalarTest, CudaIntrinsics) {
  if (!by_nvcc()) GTEST_SKIP() << "only nvcc has them";
#define CHECK_INTRINSIC(name, intrinsic, expression) \
  CHECK_EXACT(name, expression)
  CUDA_INTRINSIC_CASES(CHECK_INTRINSIC)
}

// libdevice and ocml depend on the finest details of the instructions they use.
TEST_P(ScalarTest, MathLibrary) {
#define CHECK_CLOSE(name, type, expression)          \
  Check(name, [](const U64* in, U64 result) {        \
    [[maybe_unused]] const U64 a = in[0], b = in[1]; \
    return IsClose<type>(result, expression);        \
  });
#define CHECK_UNARY(f)                      \
  CHECK_CLOSE(#f "_f32", float, f##l(F(a))) \
  CHECK_CLOSE(#f "_f64", double, f##l(D(a)))
#define CHECK_BINARY(f)                           \
  CHECK_CLOSE(#f "_f32", float, f##l(F(a), F(b))) \
  CHECK_CLOSE(#f "_f64", double, f##l(D(a), D(b)))
  UNARY_MATH_CASES(CHECK_UNARY)
  BINARY_MATH_CASES(CHECK_BINARY)
}

XLA_SIM_FOR_EACH_COMPILER(ScalarTest);

}  // namespace
}  // namespace xla::sim
