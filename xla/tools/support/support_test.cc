#include <sys/stat.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/escaping.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/base/file.h"
#include "xla/tools/support/flags.h"
#include "xla/tools/support/npz.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using enum PrimitiveType;

std::string Path(std::string_view name) {
  return testing::TempDir().append(name);
}

TEST(File, ReplacesThroughALinkAndKeepsTheMode) {
  ASSERT_TRUE(WriteFile(Path("real"), "old").ok());
  chmod(Path("real").c_str(), 0600);
  std::filesystem::create_symlink("real", Path("link"));
  ASSERT_TRUE(WriteFilePieces(Path("link"), {"n", "", "ew"}).ok());
  EXPECT_TRUE(std::filesystem::is_symlink(Path("link")));
  EXPECT_EQ(ReadFile(Path("real")).value(), "new");
  EXPECT_EQ(std::filesystem::status(Path("real")).permissions(),
            std::filesystem::perms{0600});
}

TEST(File, WritesDevicesInPlaceAndNamesFailures) {
  EXPECT_TRUE(WriteFile("/dev/null", "x").ok());
  EXPECT_TRUE(std::filesystem::is_character_file("/dev/null"));
  EXPECT_THAT(WriteFile(Path("no/file"), "x").message(),
              HasSubstr("no/file: No such file"));
  EXPECT_THAT(WriteFile(Path(""), "x").message(), HasSubstr("Is a directory"));
  EXPECT_THAT(ReadFile(Path("")).status().message(),
              HasSubstr("Is a directory"));
}

class Flags : public testing::Test {
 protected:
  Flags() {
    parser_.Add("verify", &verify_, "");
    parser_.Add("count", &count_, "");
    parser_.Add("o", &out_, "");
    parser_.Add("reference", &reference_, "");
  }

  std::string Error(const std::string& word, std::string_view xla_flags = "") {
    return std::string(parser_.Parse({word}, xla_flags).status().message());
  }

  FlagParser parser_{"tool", "FILE", "Does things."};
  bool verify_ = true;
  int64_t count_ = 0;
  std::string out_;
  std::optional<std::string> reference_;
};

TEST_F(Flags, SetsValuesAndReturnsOperands) {
  EXPECT_THAT(parser_
                  .Parse({"--verify=false", "a", "-o", "b=c",
                          "--reference=", "-", "--", "--count=1"},
                         "")
                  .value(),
              ElementsAre("a", "-", "--count=1"));
  EXPECT_FALSE(verify_);
  EXPECT_EQ(out_, "b=c");
  EXPECT_EQ(reference_, "");
}

TEST_F(Flags, CommandLineBeatsXlaFlags) {
  EXPECT_EQ(Error("--count=2", " --xla_other=1  --count=1 --verify=0"), "");
  EXPECT_EQ(count_, 2);
  EXPECT_FALSE(verify_);
  EXPECT_EQ(reference_, std::nullopt);
}

TEST_F(Flags, NamesBadUsage) {
  EXPECT_EQ(Error("--nope"), "unknown flag --nope");
  EXPECT_EQ(Error("--count=x"), "--count takes an integer, not 'x'");
  EXPECT_EQ(Error("-o"), "-o takes a value: -o VALUE");
  EXPECT_EQ(Error("a", "--verify=maybe"),
            "XLA_FLAGS: --verify takes true or false, not 'maybe'");
  EXPECT_EXIT(parser_.ExitWithUsageError("bad"), testing::ExitedWithCode(2),
              "tool: bad\nusage: tool FILE");
}

// From numpy.savez_compressed: big-endian integers in Fortran order, bfloat16
// as raw bytes, and a scalar.
std::string NumpyArchive() {
  std::string archive;
  EXPECT_TRUE(absl::Base64Unescape(
      "UEsDBC0AAAAIAAAAIQDhHvqo//////////8JABQAYXJyXzAubnB5AQAQAIwAAAAAAAAAUQAA"
      "AAAAAACb7BfqGxDJyFDGUK2eklqcXKRupaBul2mkrqOgnpZfVFKUmBefX5SSChIPKSpNBQoX"
      "ZyQWpAK5GkY6CsaaOgq1CuQDLgYGBmYGRgYWBiYGVgBQSwMELQAAAAgAAAAhAHIsm1T/////"
      "/////wkAFABhcnJfMS5ucHkBABAAhAAAAAAAAABIAAAAAAAAAJvsF+obEMnIUMZQrZ6SWpxc"
      "pG6loG4TZqSuo6Cell9UUpSYF59flJIKEndLzClOBYoXZyQWpAL5GkY6mjoKtQoUAK4D9gwH"
      "AFBLAwQtAAAACAAAACEAgi340///////////CQAUAGFycl8yLm5weQEAEACBAAAAAAAAAEMA"
      "AAAAAAAAm+wX6hsQychQxlCtnpJanFykbqWgXpNkqK6joJ6WX1RSlJgXn1+UkgoSd0vMKU4F"
      "ihdnJBakAvkamjoKtQoUAS5GAFBLAQItAy0AAAAIAAAAIQDhHvqoUQAAAIwAAAAJAAAAAAAA"
      "AAAAAACAAQAAAABhcnJfMC5ucHlQSwECLQMtAAAACAAAACEAciybVEgAAACEAAAACQAAAAAA"
      "AAAAAAAAgAGMAAAAYXJyXzEubnB5UEsBAi0DLQAAAAgAAAAhAIIt+NNDAAAAgQAAAAkAAAAA"
      "AAAAAAAAAIABDwEAAGFycl8yLm5weVBLBQYAAAAAAwADAKUAAACNAQAAAAA=",
      &archive));
  return archive;
}

std::vector<Shape> NumpyShapes() {
  return {Shape(kS16, {2, 3}), Shape(kBF16, {2}), Shape::Scalar(kPred)};
}

absl::StatusOr<std::vector<Literal>> Read(std::string_view archive,
                                          absl::Span<const Shape> shapes) {
  EXPECT_TRUE(WriteFile(Path("a.npz"), archive).ok());
  return ReadNpz(Path("a.npz"), shapes);
}

TEST(Npz, ReadsWhatNumpyWrote) {
  const std::vector<Shape> shapes = NumpyShapes();
  EXPECT_THAT(Read(NumpyArchive(), shapes).value(),
              ElementsAre(Literal::FromInt64s(shapes[0], {0, 1, 2, 3, 4, 5}),
                          Literal::FromDoubles(shapes[1], {1.5, -2}),
                          Literal::Scalar(kPred, 1)));
}

TEST(Npz, RoundTripsEveryType) {
  std::vector<Shape> shapes = {Shape(kF32, {0, 3})};
  for (int type = 0; type <= static_cast<int>(kC128); ++type) {
    shapes.emplace_back(static_cast<PrimitiveType>(type),
                        DimensionVector{3, 5});
  }
  const std::vector<Literal> arrays = RandomInputs(shapes);
  ASSERT_TRUE(WriteNpz(Path("b.npz"), arrays).ok());
  EXPECT_EQ(ReadNpz(Path("b.npz"), shapes).value(), arrays);
  ASSERT_TRUE(WriteNpz(Path("b.npz"), {}).ok());
  EXPECT_THAT(ReadNpz(Path("b.npz"), {}).value(), ElementsAre());
}

TEST(Npz, NamesTheParameter) {
  const auto error = [](size_t i, const std::optional<Shape>& shape) {
    std::vector<Shape> shapes = NumpyShapes();
    shapes.resize(shape ? std::max(i + 1, shapes.size()) : i);
    if (shape) shapes[i] = *shape;
    return std::string(Read(NumpyArchive(), shapes).status().message());
  };
  EXPECT_THAT(error(0, Shape(kS16, {3, 2})),
              HasSubstr("parameter 0 (s16[3,2]): its shape is [2,3]"));
  EXPECT_THAT(error(1, Shape(kF16, {2})),
              HasSubstr("parameter 1 (f16[2]): its NumPy type is 'V2'"));
  EXPECT_THAT(error(3, Shape(kF32, {})),
              HasSubstr("parameter 3 (f32[]), is missing"));
  EXPECT_THAT(error(2, std::nullopt), HasSubstr("there is no parameter 2"));
}

TEST(Npz, DamageNeverChangesTheValues) {
  const std::vector<Literal> arrays =
      Read(NumpyArchive(), NumpyShapes()).value();
  ASSERT_TRUE(WriteNpz(Path("c.npz"), arrays).ok());
  for (const std::string& archive :
       {NumpyArchive(), ReadFile(Path("c.npz")).value()}) {
    for (size_t i = 0; i < archive.size(); ++i) {
      std::string damaged = archive;
      damaged[i] = static_cast<char>(~damaged[i]);
      EXPECT_EQ(Read(damaged, NumpyShapes()).value_or(arrays), arrays) << i;
      EXPECT_FALSE(Read(archive.substr(0, i), NumpyShapes()).ok()) << i;
    }
  }
}

TEST(RandomInputs, FillTuplesAndFollowTheSeed) {
  const Shape array(kC64, {8});
  const Shape tuple = Shape::Tuple({array, Shape::Token(), array});
  const Literal value = RandomInputs({tuple})[0];
  EXPECT_EQ(value.shape(), tuple);
  EXPECT_NE(value.tuple_element(0), value.tuple_element(2));
  EXPECT_NE(value, RandomInputs({tuple}, kDefaultIntegerLimit, /*seed=*/1)[0]);
}

TEST(RandomInputs, RepeatAndCoverTheirRange) {
  const std::vector<Shape> shapes = {Shape(kBF16, {100000}),
                                     Shape(kF32, {1000}), Shape(kS32, {1000}),
                                     Shape(kS4, {1000})};
  const std::vector<Literal> arrays = RandomInputs(shapes, 50);
  EXPECT_EQ(arrays, RandomInputs(shapes, 50));
  const double ranges[][2] = {{-1, 1}, {-1, 1}, {0, 49}, {0, 7}};
  for (size_t i = 0; i < arrays.size(); ++i) {
    std::vector<double> last;
    for (int64_t back = 1; back <= 1000; ++back) {
      last.push_back(arrays[i].GetAsDouble(shapes[i].element_count() - back));
    }
    EXPECT_NEAR(std::ranges::min(last), ranges[i][0], 0.02) << i;
    EXPECT_NEAR(std::ranges::max(last), ranges[i][1], 0.02) << i;
  }
}

}  // namespace
}  // namespace xla
