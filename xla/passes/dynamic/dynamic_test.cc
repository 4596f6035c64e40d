// Each module runs in the interpreter twice, at every combination of a few
// sizes: as it is, and padded, with garbage in the padding.
#include <cstdint>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/text/printer.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"
#include "xla/passes/dynamic/dynamic_padder.h"

namespace xla {
namespace {

using ::testing::HasSubstr;

// `x` has m rows and n columns; what lies outside them is not zero.
constexpr std::string_view kPrologue = R"(
add { a = s32[] parameter(0)  b = s32[] parameter(1)  c = s32[] add(a, b) }
mul { a = s32[] parameter(0)  b = s32[] parameter(1)  c = s32[] multiply(a, b) }
max { a = s32[] parameter(0)  b = s32[] parameter(1)  c = s32[] maximum(a, b) }
less { a = s32[] parameter(0)  b = s32[] parameter(1)  c = pred[] compare(a, b), direction=LT }
sums {
  a = s32[] parameter(0)  b = s32[] parameter(1)
  c = s32[] parameter(2)  d = s32[] parameter(3)
  t = tuple(add(a, c), add(b, d))
}
ENTRY e {
  full = s32[4,6] parameter(0)
  m = s32[] parameter(1)
  n = s32[] parameter(2)
  i = s32[] parameter(3)
  indices = s32[4,2] parameter(4)
  five = s32[] constant(5)
  rows = s32[<=4,6] set-dimension-size(full, m), dimensions={0}
  x = s32[<=4,<=6] set-dimension-size(rows, n), dimensions={1}
  some = s32[<=4,2] set-dimension-size(indices, n), dimensions={0}
)";

std::unique_ptr<HloModule> Parse(std::string_view text) {
  auto module = ParseHloModule(text);
  CHECK(module.ok()) << module.status();
  EXPECT_EQ(VerifyHloModule(**module), absl::OkStatus());
  return *std::move(module);
}

// The results, cut as `packed` and the sizes among them say.
std::vector<Literal> Cut(const Literal& result, const Shape& packed) {
  const std::vector<Literal> leaves = result.Leaves();
  const std::vector<Shape> shapes = packed.Leaves();
  std::vector<Literal> arrays;
  for (size_t next = 0; next < leaves.size();) {
    const Literal& padded = leaves[next];
    const Shape& shape = shapes[next++];
    DimensionVector sizes;
    for (int64_t d = 0; d < shape.rank(); ++d)
      sizes.push_back(shape.is_dynamic_dimension(d)
                          ? leaves[next++].GetAsInt64(0)
                          : shape.dimensions(d));
    Literal& array = arrays.emplace_back(Shape(shape.element_type(), sizes));
    for (int64_t i = 0; i < array.element_count(); ++i) {
      int64_t place = 0;
      for (int64_t d = shape.rank() - 1, rest = i, stride = 1; d >= 0; --d) {
        place += rest % sizes[d] * stride;
        rest /= sizes[d];
        stride *= shape.dimensions(d);
      }
      array.SetBits(i, padded.GetBits(place));
    }
  }
  return arrays;
}

void ExpectSameResults(std::string_view body) {
  SCOPED_TRACE(body);
  const auto original = Parse(absl::StrCat(kPrologue, body, "\n}"));
  const auto padded = original->Clone();
  ASSERT_EQ(PadDynamicShapes(*padded).status(), absl::OkStatus());
  ASSERT_EQ(VerifyHloModule(*padded), absl::OkStatus());
  EXPECT_FALSE(PadDynamicShapes(*padded).value());
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  const auto array = [&](const Shape& shape, int low, int count) {
    Literal literal(shape);
    for (int64_t i = 0; i < shape.element_count(); ++i)
      literal.SetFromInt64(i, low + static_cast<int>(random() % count));
    return literal;
  };
  const Shape scalar = Shape::Scalar(PrimitiveType::kS32);
  int compared = 0;
  for (int m : {0, 1, 2, 3, 9}) {
    for (int n : {-1, 1, 2, 3, 5, 6}) {
      const std::vector<Literal> arguments = {
          array(Shape(PrimitiveType::kS32, {4, 6}), -9, 19),
          array(scalar, m, 1), array(scalar, n, 1), array(scalar, -1, 6),
          array(Shape(PrimitiveType::kS32, {4, 2}), -1, 5)};
      const absl::StatusOr<Literal> expected = Evaluate(*original, arguments);
      if (!expected.ok()) continue;  // These sizes do not suit the operation.
      ++compared;
      ASSERT_EQ(Literal::Tuple(Cut(Evaluate(*padded, arguments).value(),
                                   padded->entry_computation_layout().result))
                    .ToString(),
                Literal::Tuple(expected->Leaves()).ToString())
          << "m = " << m << ", n = " << n;
    }
  }
  EXPECT_GE(compared, 12);
}

TEST(DynamicPadderTest, Sizes) {
  for (const char* body : {
           "y = s32[] get-dimension-size(x), dimensions={1}",
           "y = s32[] get-dimension-size(full), dimensions={1}",
           "y = s32[<=4,<=6] set-dimension-size(x, i), dimensions={1}",
           "a = s32[<=4,6] set-dimension-size(full, i), dimensions={0}  y = "
           "tuple(add(a, x), full, a)",
           "a = s32[] get-dimension-size(x), dimensions={1} b = s32[] "
           "get-dimension-size(x), dimensions={1} y = add(a, b)",
           "y = s32[2,<=4,<=6] broadcast(x), dimensions={1,2}",
           "y = u8[<=4,<=6,4] bitcast-convert(x)",
           "y = s32[<=2] constant({1, 2})",
       })
    ExpectSameResults(body);
}

TEST(DynamicPadderTest, Movement) {
  for (const char* body : {
           "y = transpose(x), dimensions={1,0}",
           "y = reverse(x), dimensions={0,1}",
           "y = concatenate(full, x, rows, x), dimensions={1}",
           "y = slice(x), slice={[1:2], [1:6:2]}",
           "y = pad(x, five), padding=1_2_1x-1_1_0",
           "y = pad(x, five), padding=0_-1_2x2_0_1",
           "y = dynamic-slice(x, i, i), dynamic_slice_sizes={4,2}",
           "y = dynamic-update-slice(x, indices, i, i)",
           "y = dynamic-update-slice(x, some, i, i)",
           "y = s32[<=24] reshape(x)",
           "y = s32[<=4,1,2,3] reshape(rows)",
           "y = s32[<=4,2,<=3] reshape(x)",
           "y = s32[<=8,<=3] dynamic-reshape(x, n, m)",
           R"(y = gather(x, some), offset_dims={1}, collapsed_slice_dims={0},
              start_index_map={0,1}, index_vector_dim=1, slice_sizes={1,2})",
           R"(y = gather(x, some), offset_dims={2}, collapsed_slice_dims={0},
              start_index_map={0}, index_vector_dim=2, slice_sizes={1,6})",
       })
    ExpectSameResults(body);
}

TEST(DynamicPadderTest, Computation) {
  for (const char* body : {
           "y = reduce(x, five), dimensions={1}, to_apply=add",
           "y = reduce(x, five), dimensions={0}, to_apply=mul",
           "y = reduce(x, five), dimensions={0,1}, to_apply=max",
           "y = reduce(x, rows, five, i), dimensions={1}, to_apply=sums",
           "y = reduce-window(x, five), window={size=2x3 stride=1x2 "
           "pad=0_1x1_1 lhs_dilate=2x1}, to_apply=add",
           "y = reduce-window(x, x, five, i), window={size=1x2 "
           "rhs_dilate=1x2}, to_apply=sums",
           "y = s32[<=4,<=4] dot(x, full), lhs_contracting_dims={1}, "
           "rhs_contracting_dims={1}",
           "y = s32[<=6] dot(full, x), lhs_batch_dims={1}, rhs_batch_dims={1}, "
           "lhs_contracting_dims={0}, rhs_contracting_dims={0}",
           "a = s32[1,<=4,<=6] reshape(x)  k = s32[4,2,1] reshape(indices) "
           "y = s32[1,1,<=4] convolution(a, k), window={size=2 stride=2 "
           "pad=1_1}, dim_labels=bf0_i0o->bf0",
           "y = sort(x), dimensions={1}, to_apply=less",
           "y = topk(x), k=3",
           R"(h = slice(rows), slice={[0:4], [0:3]}
 y = select-and-scatter(rows, h, five), window={size=1x2 stride=1x2}, select=less, scatter=add)",
           R"(j = s32[<=4,2] set-dimension-size(indices, m), dimensions={0}
 y = scatter(x, j, j), update_window_dims={}, inserted_window_dims={1}, scatter_dims_to_operand_dims={1}, input_batching_dims={0}, scatter_indices_batching_dims={0}, index_vector_dim=2, to_apply=add)",
           "f = f32[<=4,<=6] convert(x)  y = topk(f), k=3, largest=false",
           "y = scatter(x, some, some), update_window_dims={1}, "
           "inserted_window_dims={0}, scatter_dims_to_operand_dims={0,1}, "
           "index_vector_dim=1, to_apply=add",
           "j = s32[4,1] slice(indices), slice={[0:4], [0:1]} "
           "y = scatter(full, j, x), update_window_dims={1}, "
           "inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, "
           "index_vector_dim=1, to_apply=add",
       })
    ExpectSameResults(body);
}

TEST(DynamicPadderTest, ControlFlow) {
  for (const char* body : {
           "y = call(x), to_apply={ p = s32[<=4,<=6] parameter(0)  r = "
           "reverse(p), dimensions={1} }",
           // The state is not marked, and the second array becomes dynamic only
           // on the second trip.
           R"(zero = s32[] constant(0)
         y = while(tuple(zero, full, full)), condition={
           s = (s32[], s32[4,6], s32[4,6]) parameter(0)
           k = get-tuple-element(s), index=0
           c = compare(k, s32[] constant(3)), direction=LT
         }, body={
           s = (s32[], s32[4,6], s32[4,6]) parameter(0)
           k = get-tuple-element(s), index=0
           a = get-tuple-element(s), index=1
           next = add(k, s32[] constant(1))
           b = s32[<=4,6] set-dimension-size(a, next), dimensions={0}
           t = tuple(next, b, a)
         })",
           R"(y = conditional(i, x, full), branch_computations={
           { p = s32[<=4,<=6] parameter(0)  r = reverse(p), dimensions={0} },
           { p = s32[4,6] parameter(0) }})",
       })
    ExpectSameResults(body);
}

TEST(DynamicPadderTest, PacksTheEntryAndItsAliases) {
  const auto module = Parse(R"(HloModule m, input_output_alias={{}: (0, {})}
      e { p = f32[2,<=3]{0,1} parameter(0)  y = f32[2,<=3]{0,1} negate(p) })");
  ASSERT_TRUE(PadDynamicShapes(*module).value());
  EXPECT_EQ(VerifyHloModule(*module), absl::OkStatus());
  EXPECT_THAT(
      PrintHloModule(*module),
      HasSubstr("input_output_alias={{0}: (0, {0}, may-alias)}, "
                "entry_computation_layout="
                "{((f32[2,<=3]{0,1}, s32[]))->(f32[2,<=3]{0,1}, s32[])}"));
}

TEST(DynamicPadderTest, ConvertsBetweenPaddedAndDynamic) {
  const auto module = Parse(R"(e {
      c = s32[3] constant({4, 5, 6})
      d = s32[<=3] custom-call(c, s32[] constant(2)), custom_call_target="SliceToDynamic"
      s = (s32[3], s32[]) custom-call(d), custom_call_target="PadToStatic" })");
  ASSERT_TRUE(PadDynamicShapes(*module).value());
  EXPECT_EQ(Evaluate(*module, {}).value(),
            ParseLiteral("(s32[3] {4, 5, 0}, s32[] 2)").value());
}

TEST(DynamicPadderTest, RefusesWhatItCannotPad) {
  for (const auto& [body, message] : {
           std::pair("y = s32[24] bitcast(x)",
                     "bitcast %y: dynamic dimensions are not supported"),
           std::pair("y = s32[<=3] custom-call(), custom_call_target=\"f\"",
                     "dynamic dimensions are not supported"),
           std::pair("y = s32[<=6,<=4] reshape(x)",
                     "dynamic-reshape says which"),
           std::pair(
               "y = s32[] custom-call(x), custom_call_target=\"PadToStatic\"",
               "it takes one array"),
           std::pair("y = s32[<=4,6] custom-call(full), "
                     "custom_call_target=\"SliceToDynamic\"",
                     "an s32[] for each dimension"),
       }) {
    const auto module = Parse(absl::StrCat(kPrologue, body, "\n}"));
    EXPECT_THAT(PadDynamicShapes(*module).status().message(),
                HasSubstr(message));
  }
}

}  // namespace
}  // namespace xla
