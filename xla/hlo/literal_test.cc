#include "xla/hlo/literal.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/hlo/element_conversion.h"
#include "xla/hlo/primitive_type.h"
#include "xla/hlo/shape.h"

namespace xla {
namespace {

using enum PrimitiveType;
using ::testing::ElementsAre;

constexpr PrimitiveType kNarrowFloats[] = {
    kF16,        kBF16,          kF4E2M1FN, kF8E3M4,     kF8E4M3,   kF8E4M3FN,
    kF8E4M3FNUZ, kF8E4M3B11FNUZ, kF8E5M2,   kF8E5M2FNUZ, kF8E8M0FNU};

TEST(PrimitiveTypeTest, NamesWidthsAndRanges) {
  EXPECT_EQ(ParsePrimitiveType("bf16"), kBF16);
  EXPECT_EQ(ParsePrimitiveType("f8e5m2fnuz"), kF8E5M2FNUZ);
  EXPECT_EQ(ParsePrimitiveType("f33"), std::nullopt);
  EXPECT_EQ(ByteWidth(kS4), 1);
  EXPECT_EQ(ByteWidth(kC128), 16);
  EXPECT_FALSE(IsInteger(kPred));
  EXPECT_EQ(MinInteger(kS4), -8);
  EXPECT_EQ(MaxInteger(kU64), std::numeric_limits<uint64_t>::max());
}

TEST(PrimitiveTypeTest, KnownFloatValues) {
  EXPECT_EQ(DecodeFloat(kF16, 0x7bff), 65504);
  EXPECT_EQ(DecodeFloat(kF16, 1), 0x1p-24);
  EXPECT_EQ(DecodeFloat(kF8E4M3FN, 0x7e), 448);
  EXPECT_EQ(DecodeFloat(kF8E4M3FNUZ, 0x7f), 240);
  EXPECT_EQ(DecodeFloat(kF8E4M3B11FNUZ, 0x7f), 30);
  EXPECT_EQ(DecodeFloat(kF8E5M2, 0x7b), 57344);
  EXPECT_EQ(DecodeFloat(kF4E2M1FN, 0xf), -6);
  EXPECT_EQ(DecodeFloat(kF8E8M0FNU, 128), 2);
}

TEST(PrimitiveTypeTest, OverflowDependsOnTheFormat) {
  EXPECT_EQ(EncodeFloat(kF16, 65519.9), 0x7bff);
  EXPECT_EQ(EncodeFloat(kF16, 65520), 0x7c00);
  EXPECT_EQ(EncodeFloat(kBF16, -1e300), 0xff80);
  EXPECT_EQ(EncodeFloat(kF8E4M3FN, 500), 0x7f);
  EXPECT_EQ(EncodeFloat(kF8E5M2FNUZ, 1e9), 0x80);
  EXPECT_EQ(EncodeFloat(kF8E5M2FNUZ, -0.0), 0);
  EXPECT_EQ(EncodeFloat(kF4E2M1FN, 100), 7);
}

TEST(PrimitiveTypeTest, EveryNarrowFloatRoundsToNearestEven) {
  for (PrimitiveType type : kNarrowFloats) {
    const uint64_t end = uint64_t{1} << BitWidth(type);
    for (uint64_t bits = 0; bits < end; ++bits) {
      const double value = DecodeFloat(type, bits);
      if (std::isnan(value)) continue;
      ASSERT_EQ(EncodeFloat(type, value), bits) << PrimitiveTypeName(type);
      const double next = bits + 1 < end ? DecodeFloat(type, bits + 1) : value;
      if (!std::isfinite(next) || std::fabs(next) <= std::fabs(value) ||
          type == kF8E8M0FNU)
        continue;
      const double middle = (value + next) / 2;
      ASSERT_EQ(EncodeFloat(type, middle), bits + bits % 2);
      ASSERT_EQ(EncodeFloat(type, std::nextafter(middle, value)), bits);
      ASSERT_EQ(EncodeFloat(type, std::nextafter(middle, next)), bits + 1);
    }
  }
}

TEST(ConvertElementTest, LargeIntegersRoundOnce) {
  // Just over a tie, by a bit that a double would drop.
  const uint64_t value = (uint64_t{1} << 60) + (uint64_t{1} << 36) + 1;
  EXPECT_EQ(DecodeFloat(kF32, ConvertElement(kS64, kF32, value)),
            0x1p60 + 0x1p37);
  EXPECT_EQ(DecodeFloat(kF32, ConvertElement(kU64, kF32, ~uint64_t{0})),
            0x1p64);
  EXPECT_EQ(DecodeFloat(kF64, ConvertElement(kS64, kF64, uint64_t{1} << 63)),
            -0x1p63);
}

TEST(ShapeTest, SizesAndLeaves) {
  const Shape array(kF32, {2, 3});
  const Shape tuple =
      Shape::Tuple({array, Shape::Tuple({Shape::Scalar(kPred)}), Shape()});
  EXPECT_EQ(tuple.byte_size(), 25);
  EXPECT_EQ(tuple.ToString(), "(f32[2,3], (pred[]), ())");
  std::vector<ShapeIndex> indices;
  tuple.ForEachLeaf(
      [&](const Shape&, const ShapeIndex& index) { indices.push_back(index); });
  EXPECT_THAT(indices, ElementsAre(ElementsAre(0), ElementsAre(1, 0)));
  EXPECT_FALSE(HasRepresentableSize(
      Shape(kF32, {0, int64_t{1} << 40, int64_t{1} << 40})));
}

TEST(ShapeTest, EqualityIgnoresLayouts) {
  const Shape plain(kF32, {2, 3});
  Shape column_major = plain;
  column_major.set_layout(Layout{{0, 1}});
  EXPECT_EQ(plain, column_major);
  EXPECT_FALSE(plain.SameLayout(column_major));
  EXPECT_TRUE(plain.SameLayout(column_major.WithRowMajorLayout()));
  EXPECT_NE(plain, plain.WithType(kS32));
}

TEST(LiteralTest, ConvertsOnAccess) {
  const Literal bytes =
      Literal::FromDoubles(Shape(kS8, {4}), {-1.9, 300, -300, std::nan("")});
  EXPECT_THAT(bytes.data<int8_t>(), ElementsAre(-1, 127, -128, 0));
  const Literal nibbles = Literal::FromInt64s(Shape(kS4, {2}), {-3, 9});
  EXPECT_THAT(nibbles.bytes(), ElementsAre(0xd, 0x9));
  EXPECT_EQ(nibbles.ToString(), "s4[2] {-3, -7}");
}

TEST(LiteralTest, ACopyIsIndependent) {
  const Literal original = Literal::FromDoubles(Shape(kF32, {2}), {1, 1});
  Literal copy = original;
  copy.mutable_data<float>()[1] = 2;
  EXPECT_TRUE(original.IsSplat());
  EXPECT_FALSE(copy.IsSplat());
}

TEST(LiteralTest, EqualityIsByBits) {
  EXPECT_NE(Literal::Scalar(kF32, 0.0), Literal::Scalar(kF32, -0.0));
  EXPECT_EQ(Literal::Scalar(kF32, std::nan("")),
            Literal::Scalar(kF32, std::nan("")));
  const Literal tuple = Literal::Tuple(
      {Literal::Tuple({Literal::Scalar(kS32, 1)}), Literal::Scalar(kF16, 2)});
  EXPECT_EQ(Literal::FromLeaves(tuple.shape(), tuple.Leaves()), tuple);
}

}  // namespace
}  // namespace xla
