#include "xla/interpreter/comparison.h"

#include <cmath>
#include <string_view>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/hlo/text/parser.h"

namespace xla {
namespace {

using ::testing::HasSubstr;

LiteralComparison Compare(std::string_view actual, std::string_view expected,
                          double tolerance) {
  return CompareLiterals(ParseLiteral(actual).value(),
                         ParseLiteral(expected).value(), tolerance);
}

TEST(ComparisonTest, MeasuresByNorm) {
  const LiteralComparison close =
      Compare("f32[4] {3, 4.5, nan, inf}", "f32[4] {3, 4, nan, inf}", 0.11);
  EXPECT_TRUE(close.matches());
  EXPECT_DOUBLE_EQ(close.relative_error, 0.1);
  EXPECT_EQ(close.max_error, 0.5);
  EXPECT_THAT(Compare("f32[2] {3, 4.5}", "f32[2] {3, 4}", 0.09).mismatch,
              HasSubstr("relative error is 0.1"));
  EXPECT_FALSE(Compare("f64[1] {2e300}", "f64[1] {1e300}", 0.5).matches());
}

TEST(ComparisonTest, NamesTheFirstMismatch) {
  EXPECT_EQ(Compare("(f32[] 1, s32[2,2] {{0, 0}, {7, 1}})",
                    "(f32[] 1, s32[2,2] {{0, 0}, {0, 0}})", 1)
                .mismatch,
            "array 1: element [1,0] is 7, expected 0 (2 of 4 are wrong)");
  EXPECT_THAT(Compare("f32[] nan", "f32[] 1", 1).mismatch,
              HasSubstr("is nan, expected 1"));
  EXPECT_EQ(Compare("f32[] nan", "f32[] 1", 1).max_error, HUGE_VAL);
  EXPECT_THAT(Compare("f32[] 1", "f32[] inf", 1).mismatch,
              HasSubstr("is 1, expected inf"));
  EXPECT_THAT(Compare("f32[] 1", "f16[] 1", 1).mismatch,
              HasSubstr("the shape is f32[]"));
  EXPECT_FALSE(
      Compare("s64[] 9007199254740993", "s64[] 9007199254740992", 1).matches());
}

TEST(ComparisonTest, MeasuresComplexNumbersWhole) {
  EXPECT_TRUE(Compare("c64[2] {(3, 4.5), (nan, inf)}",
                      "c64[2] {(3, 4), (nan, nan)}", 0.11)
                  .matches());
  EXPECT_THAT(
      Compare("c128[2] {(1, 0), (0, 1)}", "c128[2] {(1, 0), (0, -1)}", 0.01)
          .mismatch,
      HasSubstr("element [1] is (0, 1), expected (0, -1)"));
}

TEST(ComparisonTest, KnowsNarrowTypes) {
  EXPECT_THAT(Compare("s4[] -8", "s4[] 7", 1).mismatch,
              HasSubstr("is -8, expected 7"));
  const double tolerance = DefaultTolerance(PrimitiveType::kF8E4M3FN);
  EXPECT_TRUE(Compare("f8e4m3fn[] 9", "f8e4m3fn[] 8", tolerance).matches());
  EXPECT_FALSE(Compare("f8e4m3fn[] 10", "f8e4m3fn[] 8", tolerance).matches());
}

}  // namespace
}  // namespace xla
