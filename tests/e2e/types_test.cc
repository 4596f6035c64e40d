// What a comparison on random inputs cannot show about types: every rounding
// boundary, the bytes of packed arrays, and which unit multiplies.

#include <cmath>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gtest/gtest.h"
#include "xla/executable/tgx.h"
#include "xla/hlo/text/parser.h"
#include "xla/interpreter/interpreter.h"
#include "xla/runtime/relayout.h"
#include "xla/testing/differential.h"
#include "xla/tools/support/random_inputs.h"

namespace xla {
namespace {

using enum PrimitiveType;

constexpr PrimitiveType kNarrowTypes[] = {
    kS2,     kS4,         kU2,       kU4,         kF4E2M1FN,
    kF8E3M4, kF8E4M3,     kF8E4M3FN, kF8E4M3FNUZ, kF8E4M3B11FNUZ,
    kF8E5M2, kF8E5M2FNUZ, kF8E8M0FNU};
constexpr std::string_view kTargets[] = {"sm_90a", "gfx942"};

// All of a 16-bit type. Of a wider one, every bf16 and its two neighbours,
// which covers each tie of each narrow type from both sides.
Literal Boundaries(PrimitiveType type) {
  const int copies = BitWidth(type) == 16 ? 1 : 3;
  Literal values(Shape(type, {copies << 16}));
  for (int64_t i = 0; i < values.element_count(); ++i) {
    const uint64_t bits = i / copies;
    values.SetBits(
        i, copies == 1
               ? bits
               : EncodeFloat(type, DecodeFloat(kBF16, bits)) + i % 3 - 1);
  }
  return values;
}

TEST(TypesTest, ConversionsToNarrowTypesAreExact) {
  for (const PrimitiveType from : {kF16, kBF16, kF32, kF64}) {
    const Literal input = Boundaries(from);
    std::string body;
    std::vector<std::string> names, shapes;
    for (const PrimitiveType to : kNarrowTypes) {
      names.push_back(absl::StrCat("to_", to));
      shapes.push_back(input.shape().WithType(to).ToString());
      absl::StrAppend(&body, names.back(), " = ", shapes.back(),
                      " convert(x)\n");
    }
    const auto module =
        ParseHloModule(absl::StrCat("ENTRY e { x = ", input.shape(),
                                    " parameter(0)\n", body, "ROOT r = (",
                                    absl::StrJoin(shapes, ", "), ") tuple(",
                                    absl::StrJoin(names, ", "), ") }"))
            .value();
    const std::vector<Literal> expected = Evaluate(*module, {input})->Leaves();
    for (const std::string_view target : kTargets) {
      const SimulatedRun run =
          Simulate(CompileForTest(*module, target).value(), {input}).value();
      for (size_t k = 0; k < expected.size(); ++k) {
        for (int64_t i = 0; i < input.element_count(); ++i) {
          // Widening a NaN on the way may change its sign.
          if (std::isnan(input.GetAsDouble(i))) {
            ASSERT_EQ(std::isnan(run.results[k].GetAsDouble(i)),
                      std::isnan(expected[k].GetAsDouble(i)));
            continue;
          }
          ASSERT_EQ(run.results[k].GetBits(i), expected[k].GetBits(i))
              << input.Element(i).ToString() << " " << names[k] << " on "
              << target;
        }
      }
    }
  }
}

TEST(TypesTest, PackedArraysKeepTheirSizeInAStoredExecutable) {
  const auto module = ParseHloModule(R"(ENTRY e {
    x = s4[3,3]{1,0:E(4)} parameter(0)
    ROOT y = s4[3,3]{0,1:E(4)} negate(x)
  })")
                          .value();
  const std::string path = testing::TempDir() + "packed.tgx";
  ASSERT_EQ(WriteTgx(path, {CompileForTest(*module, "sm_90a").value()}),
            absl::OkStatus());
  const Executable executable = ReadTgx(path).value()[0];
  const Shape& result = executable.signature.results[0].shape;
  EXPECT_EQ(result.ToString(/*with_layout=*/true), "s4[3,3]{0,1:E(4)}");
  for (const Allocation& allocation : executable.allocations) {
    if (allocation.kind != Allocation::Kind::kTemp) {
      EXPECT_EQ(allocation.size, 5);
    }
  }
  const Literal x =
      Literal::FromInt64s(Shape(kS4, {3, 3}), {1, 2, 3, 4, 5, 6, 7, -8, -1});
  const Literal y = Simulate(executable, {x}).value().results[0];
  EXPECT_EQ(
      y, Literal::FromInt64s(x.shape(), {-1, -2, -3, -4, -5, -6, -7, -8, 1}));
  const Literal memory = ToPhysicalOrder(y, result);
  EXPECT_EQ(memory.bytes().first(5),
            (std::vector<uint8_t>{0xcf, 0xe9, 0x8b, 0xad, 0x01}));
}

TEST(TypesTest, NarrowProductsRunOnTheMatrixUnit) {
  for (const auto& [lhs, rhs] :
       {std::pair(kF8E4M3FN, kF8E5M2), std::pair(kBF16, kS4)}) {
    const auto module =
        ParseHloModule(
            absl::StrCat("ENTRY e { a = ", lhs,
                         "[128,128] parameter(0) b = ", rhs,
                         "[128,128] parameter(1) ROOT c = f32[128,128] dot(a, "
                         "b), lhs_contracting_dims={1}, "
                         "rhs_contracting_dims={1} }"))
            .value();
    const std::vector<Literal> arguments =
        RandomInputs(module->entry_computation_layout().parameters);
    for (const std::string_view target : kTargets) {
      const SimulatedRun run =
          Simulate(CompileForTest(*module, target).value(), arguments).value();
      EXPECT_EQ(run.counters.matrix_multiply_adds, 128 * 128 * 128) << target;
      EXPECT_EQ(
          CheckResults(run.results, Evaluate(*module, arguments).value(), 1e-5),
          absl::OkStatus());
    }
  }
}

}  // namespace
}  // namespace xla
