// Interprets each elementwise operation before and after the expansion, at the
// values where formulas overflow, cancel or cross a branch cut.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/substitute.h"
#include "gtest/gtest.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"
#include "xla/passes/complex/complex_expander.h"

namespace xla {
namespace {

using Number = std::complex<double>;
using enum PrimitiveType;

constexpr double kInfinity = std::numeric_limits<double>::infinity();

template <typename T>
std::vector<double> Extremes() {
  using Limits = std::numeric_limits<T>;
  return {Limits::min(), std::sqrt(Limits::min()) / 8,
          std::sqrt(Limits::max()) * 8, Limits::max() * 0.625,
          std::log(Limits::max()) + 0.25};
}

// Every pair of `sizes`, with every sign.
std::vector<Number> Grid(const std::vector<double>& sizes) {
  std::vector<Number> grid;
  for (const double x : sizes) {
    for (const double y : sizes) {
      grid.insert(grid.end(), {{x, y}, {-x, y}, {x, -y}, {-x, -y}});
    }
  }
  return grid;
}

Literal ToLiteral(PrimitiveType type, const std::vector<Number>& values) {
  const int64_t count = std::ssize(values);
  return Literal::FromDoubles(Shape(ComponentType(type), {2 * count}),
                              {reinterpret_cast<const double*>(values.data()),
                               2 * values.size()})
      .Reinterpret(Shape(type, {count}));
}

Number ElementOf(const Literal& array, int64_t i) {
  if (!IsComplex(array.element_type())) return array.GetAsDouble(i);
  const Literal parts = array.Element(i).Reinterpret(
      Shape(ComponentType(array.element_type()), {2}));
  return {parts.GetAsDouble(0), parts.GetAsDouble(1)};
}

// With `is_exact`, a zero's sign counts unless the other part is NaN, where C
// leaves most signs open.
bool Agree(Number actual, Number expected, PrimitiveType type, bool is_exact) {
  const bool has_nan = std::isnan(expected.real() + expected.imag());
  const double tolerance = (type == kC64 ? 0x1p-23 : 0x1p-52) * 32;
  const double least = type == kC64 ? 0x1p-126 : 0x1p-1022;
  double size = least;
  for (const double part : {expected.real(), expected.imag()}) {
    if (std::isfinite(part)) size = std::max(size, std::abs(part));
  }
  const auto agree = [&](double x, double y) {
    if (std::isnan(y)) return std::isnan(x);
    if (has_nan) return std::abs(x) == std::abs(y) || std::abs(x - y) < 1e-6;
    if (x == y) return !is_exact || std::signbit(x) == std::signbit(y);
    return std::abs(x - y) <= tolerance * size;
  };
  return agree(actual.real(), expected.real()) &&
         agree(actual.imag(), expected.imag());
}

void Check(std::string_view opcode, PrimitiveType type,
           const std::vector<std::vector<Number>>& operands, bool is_exact) {
  SCOPED_TRACE(absl::StrCat(opcode, " of ", type));
  const auto module =
      ParseHloModule(
          absl::Substitute(
              "ENTRY e { z = $0[$1] parameter(0) w = $0[$1] parameter(1) "
              "ROOT r = $2[$1] $3($4) }",
              type, operands[0].size(),
              opcode == "abs" ? ComponentType(type) : type, opcode,
              operands.size() == 1 ? "z" : "z, w"))
          .value();
  const std::vector<Literal> arguments = {ToLiteral(type, operands.front()),
                                          ToLiteral(type, operands.back())};
  const Literal expected = Evaluate(*module, arguments).value();
  ASSERT_TRUE(ExpandComplexNumbers(*module));
  ASSERT_EQ(VerifyHloModule(*module), absl::OkStatus());
  const Literal actual = Evaluate(*module, arguments).value();
  int failures = 0;
  for (int64_t i = 0; i < actual.element_count() && failures < 6; ++i) {
    if (Agree(ElementOf(actual, i), ElementOf(expected, i), type, is_exact)) {
      continue;
    }
    ++failures;
    ADD_FAILURE() << opcode << " at " << ElementOf(arguments[0], i) << ", "
                  << ElementOf(arguments[1], i) << " is "
                  << ElementOf(actual, i) << ", not " << ElementOf(expected, i);
  }
}

std::vector<double> Sizes(PrimitiveType type) {
  std::vector<double> sizes =
      type == kC64 ? Extremes<float>() : Extremes<double>();
  sizes.insert(sizes.end(), {0, 1e-5, 0.375, 0.9990234375, 1, 1.5, 3, 12, 30,
                             1e9, kInfinity, std::nan("")});
  return sizes;
}

std::vector<std::vector<Number>> AllPairs(const std::vector<Number>& values) {
  std::vector<std::vector<Number>> pairs(2);
  for (const Number z : values) {
    pairs[0].insert(pairs[0].end(), values.size(), z);
    pairs[1].insert(pairs[1].end(), values.begin(), values.end());
  }
  return pairs;
}

class ComplexMathTest : public testing::TestWithParam<PrimitiveType> {};

TEST_P(ComplexMathTest, FunctionsFollowAnnexG) {
  for (const char* opcode :
       {"abs", "acos", "acosh", "asin", "asinh", "atanh", "cosh", "cosine",
        "exponential", "log", "log-plus-one", "negate", "sine", "sinh", "sqrt",
        "tan", "tanh"}) {
    Check(opcode, GetParam(), {Grid(Sizes(GetParam()))}, /*is_exact=*/true);
  }
}

TEST_P(ComplexMathTest, OtherFunctionsAreAccurate) {
  Check("exponential-minus-one", GetParam(), {Grid(Sizes(GetParam()))},
        /*is_exact=*/false);
  for (const char* opcode : {"cbrt", "logistic", "rsqrt", "sign"}) {
    Check(opcode, GetParam(), {Grid({0, 1e-5, 0.375, 1, 2, 12, 30})},
          /*is_exact=*/false);
  }
  for (const char* opcode : {"maximum", "minimum", "multiply", "power"}) {
    Check(opcode, GetParam(), AllPairs(Grid({0, 0.375, 1, 2})),
          /*is_exact=*/false);
  }
  Check("atan2", GetParam(), {Grid({0.25, 3}), Grid({1, 2})},
        /*is_exact=*/false);
}

TEST_P(ComplexMathTest, DivisionNeitherOverflowsNorUnderflows) {
  const std::vector<double> sizes = Sizes(GetParam());
  for (const double size : {sizes[1], sizes[2], sizes[3]}) {
    Check("divide", GetParam(), AllPairs(Grid({0, 3, size, size / 4})),
          /*is_exact=*/false);
  }
  Check("divide", GetParam(), AllPairs(Grid({0, 3, kInfinity})),
        /*is_exact=*/false);
}

INSTANTIATE_TEST_SUITE_P(, ComplexMathTest, testing::Values(kC64, kC128),
                         [](const auto& info) {
                           return absl::StrCat(info.param);
                         });

}  // namespace
}  // namespace xla
