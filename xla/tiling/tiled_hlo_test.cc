#include "xla/tiling/tiled_hlo.h"

#include <string>

#include "absl/strings/str_cat.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/hlo/text/parser.h"

namespace xla {
namespace {

using testing::HasSubstr;

// Binds `schedule` to a chain of negations of one axis.
absl::Status BindChain(int length, const Schedule& schedule) {
  std::string text = "ENTRY e {\n x0 = f32[65536] parameter(0)\n";
  for (int i = 1; i <= length; ++i) {
    absl::StrAppend(&text, "x", i, " = f32[65536] negate(x", i - 1, ")\n");
  }
  const auto module = ParseHloModule(text + "}").value();
  const auto graph =
      SymbolicTiledHloComputation::Analyze(FusionView::Of(*module->entry()));
  return TiledHloComputation::Bind(graph.value(), schedule,
                                   *FindDevice("sm_80").value())
      .status();
}

TEST(BindTest, SaysWhyAScheduleDoesNotSuit) {
  EXPECT_THAT(BindChain(1, {.tiles = {32, 32}}).message(),
              HasSubstr("2 tile sizes, and the kernel 1 axes"));
  EXPECT_THAT(BindChain(1, {.tiles = {32}, .warps = 64}).message(),
              HasSubstr("cannot have 64 warps"));
  EXPECT_THAT(BindChain(1, {.tiles = {65536}}).message(),
              HasSubstr("do not fit in registers"));
}

TEST(BindTest, BoundsTheCodeOfAKernel) {
  EXPECT_EQ(BindChain(300, {.tiles = {256}}), absl::OkStatus());
  EXPECT_THAT(BindChain(300, {.tiles = {1024}}).message(),
              HasSubstr("too much code"));
}

}  // namespace
}  // namespace xla
