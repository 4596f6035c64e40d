#include "xla/hlo/stablehlo/reader.h"

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/base/file.h"
#include "xla/base/status.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/text/printer.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"

namespace xla {
namespace {

using ::testing::HasSubstr;

std::string Sample(std::string_view name) {
  return *ReadFile(absl::StrCat("xla/hlo/stablehlo/testdata/", name));
}

absl::StatusOr<std::unique_ptr<HloModule>> Read(std::string_view text) {
  XLA_ASSIGN_OR_RETURN(auto module, ParseStableHloModule(text, "m.mlir"));
  XLA_RETURN_IF_ERROR(VerifyHloModule(*module));
  return module;
}

// The module as HLO text, or the error.
std::string Converted(std::string_view text) {
  const auto module = Read(text);
  if (!module.ok()) return std::string(module.status().message());
  std::string printed = PrintHloModule(**module);
  EXPECT_TRUE(ParseHloModule(printed).ok()) << printed;
  return printed;
}

// The result, or the error.
std::string Result(std::string_view text,
                   const std::vector<std::string_view>& arguments = {}) {
  const auto module = Read(text);
  if (!module.ok()) return std::string(module.status().message());
  std::vector<Literal> literals;
  literals.reserve(arguments.size());
  for (std::string_view argument : arguments)
    literals.push_back(*ParseLiteral(argument));
  const auto result = Evaluate(**module, literals);
  return result.ok() ? result->ToString() : result.status().ToString();
}

std::string Printed(std::string_view literal) {
  return ParseLiteral(literal)->ToString();
}

// A function of `%x: $T` that returns `%y: type`. $T is tensor<2x3xf32>, and $F
// is tensor<f32>.
std::string Function(std::string_view body, std::string_view type = "$T") {
  return absl::StrReplaceAll(
      absl::StrCat("func.func @main(%x: $T) -> ", type, " {\n", body,
                   "\nreturn %y : ", type, "\n}\n"),
      {{"$T", "tensor<2x3xf32>"}, {"$F", "tensor<f32>"}});
}

constexpr std::string_view kX = "f32[2,3] {{1, 3, 2}, {6, 5, 4}}";

TEST(StableHloTest, ReadsEverySyntaxInBothForms) {
  const Literal expected = Literal::Tuple({
      *ParseLiteral("f32[2] {3, 6}"),
      *ParseLiteral("s32[2] {1, 0}"),
      *ParseLiteral("f32[1,2,1] {{{6100}, {4253}}}"),
      *ParseLiteral("f32[2,2] {{14, 29}, {29, 77}}"),
      *ParseLiteral("f32[2,3] {{4, 12, 8}, {24, 20, 16}}"),
      *ParseLiteral("f32[2,3] {{10, 10, 11}, {51, 51, 67}}"),
  });
  for (std::string_view name : {"pretty.mlir", "generic.mlir"}) {
    const std::string text = Sample(name);
    EXPECT_TRUE(IsStableHloText(text));
    EXPECT_EQ(Result(text, {kX, "s32[] 4"}), expected.ToString());
    EXPECT_THAT(Converted(text), HasSubstr("algorithm=dot_bf16_bf16_f32_x3"));
  }
}

TEST(StableHloTest, TellsItsTextFromOtherFormats) {
  EXPECT_TRUE(IsStableHloText("#loc1 = loc(\"x\")\nmodule { func.func"));
  EXPECT_TRUE(IsStableHloText("// a\n\nmodule @m {"));
  EXPECT_FALSE(IsStableHloText("HloModule m"));
  EXPECT_FALSE(IsStableHloText("module { ROOT a = f32[] parameter(0) }"));
  EXPECT_FALSE(IsStableHloText("# a comment = func.func\nname: \"m\""));
  EXPECT_FALSE(IsStableHloText("//"));
}

TEST(StableHloTest, ReadsConstants) {
  struct Case {
    std::string_view value;
    std::string_view type;
    std::string_view expected;
  };
  for (const auto& [value, type, expected] : std::vector<Case>{
           {"dense<[true, false]>", "2xi1", "pred[2] {1, 0}"},
           {"dense<\"0x010001\">", "3xi1", "pred[3] {1, 0, 1}"},
           {"dense<\"0x06\">", "3xi1", "pred[3] {0, 1, 1}"},
           {"dense<[-8, 7]>", "2xi4", "s4[2] {-8, 7}"},
           {"dense<\"0xFF01\">", "2xi2", "s2[2] {-1, 1}"},
           {"dense<18446744073709551615>", "ui64",
            "u64[] 18446744073709551615"},
           {"dense<[0xFF80, -0.0]>", "2xbf16", "bf16[2] {-inf, -0}"},
           {"dense<4.48e+02>", "2xf8E4M3FN", "f8e4m3fn[2] {448, 448}"},
           {"dense<\"0x0000803F\">", "2xf32", "f32[2] {1, 1}"},
           {"dense<[(1.0,2.0), (3.0,-4.0)]>", "2xcomplex<f64>",
            "c128[2] {(1, 2), (3, -4)}"},
           {"dense<>", "0x2xi32", "s32[0,2] {}"},
           {"dense_resource<blob>", "2xi16", "s16[2] {1, -2}"},
       }) {
    const std::string tensor = absl::StrCat("tensor<", type, ">");
    const std::string text = absl::StrCat(
        Function(absl::StrCat("%y = stablehlo.constant ", value, " : ", tensor),
                 tensor),
        "{-# dialect_resources: {builtin: {blob: \"0x020000000100FEFF\"}} #-}");
    EXPECT_EQ(Result(text, {kX}), Printed(expected)) << value;
  }
}

TEST(StableHloTest, ConvertsWhatHloHasInAnotherForm) {
  struct Case {
    std::string_view body;
    std::string_view type;
    std::string_view expected;
  };
  for (const auto& [body, type, expected] : std::vector<Case>{
           {R"(%row = stablehlo.slice %x [0:1, 0:3] : ($T) -> tensor<1x3xf32>
               %y = chlo.broadcast_add %x, %row : ($T, tensor<1x3xf32>) -> $T)",
            "$T", "f32[2,3] {{2, 6, 4}, {7, 8, 6}}"},
           {R"(%p = stablehlo.constant dense<[true, false]> : tensor<2xi1>
               %y = stablehlo.add %p, %p : tensor<2xi1>)",
            "tensor<2xi1>", "pred[2] {1, 0}"},
           {R"(%b = stablehlo.constant dense<100> : tensor<3xi8>
               %z = stablehlo.constant dense<0> : tensor<i8>
               %y = stablehlo.reduce(%b init: %z) across dimensions = [0]
                   : (tensor<3xi8>, tensor<i8>) -> tensor<i32>
               reducer(%i: tensor<i32>, %j: tensor<i32>) {
                 %s = stablehlo.add %i, %j : tensor<i32>
                 stablehlo.return %s : tensor<i32>
               })",
            "tensor<i32>", "s32[] 300"},
           {R"(%two = stablehlo.constant dense<2.0> : $F
               %y = "stablehlo.map"(%x) <{dimensions = array<i64: 0, 1>}> ({
               ^bb0(%a: $F):
                 %b = stablehlo.multiply %a, %two : $F
                 stablehlo.return %b : $F
               }) : ($T) -> $T)",
            "$T", "f32[2,3] {{2, 6, 4}, {12, 10, 8}}"},
           {R"(%p = stablehlo.constant dense<false> : tensor<i1>
               %y = "stablehlo.if"(%p) ({
                 stablehlo.return %x : $T
               }, {
                 %r = stablehlo.reverse %x, dims = [0] : $T
                 stablehlo.return %r : $T
               }) : (tensor<i1>) -> $T)",
            "$T", "f32[2,3] {{6, 5, 4}, {1, 3, 2}}"},
           {R"(%a = stablehlo.constant dense<[1, 0]> : tensor<2xi32>
               %b = stablehlo.constant dense<[2, 3]> : tensor<2xi32>
               %s = stablehlo.constant dense<[1, 2]> : tensor<2xi32>
               %y = stablehlo.real_dynamic_slice %x, %a, %b, %s
                   : ($T, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
                   -> tensor<1x2xf32>)",
            "tensor<1x2xf32>", "f32[1,2] {{6, 4}}"},
           {R"(%z = stablehlo.constant dense<0.0> : $F
               %a = stablehlo.constant dense<[-1, 1]> : tensor<2xi32>
               %b = stablehlo.constant dense<0> : tensor<2xi32>
               %y = stablehlo.dynamic_pad %x, %z, %a, %b, %b
                   : ($T, $F, tensor<2xi32>, tensor<2xi32>, tensor<2xi32>)
                   -> tensor<1x4xf32>)",
            "tensor<1x4xf32>", "f32[1,4] {{0, 6, 5, 4}}"},
           {R"(%y:1 = "stablehlo.all_gather"(%x) <{all_gather_dim = 0 : i64}>
                   : ($T) -> $T)",
            "$T", kX},
           {R"(%y, %i = stablehlo.custom_call @mhlo.topk(%x)
                   {mhlo.attributes = {k = 1 : i64}}
                   : ($T) -> (tensor<2x1xf32>, tensor<2x1xi32>))",
            "tensor<2x1xf32>", "f32[2,1] {{3}, {6}}"},
       }) {
    EXPECT_EQ(Result(Function(body, type), {kX}), Printed(expected)) << body;
  }
}

TEST(StableHloTest, KeepsLayoutsAndDonation) {
  const std::string hlo = Converted(R"(
    func.func @main(%a: tensor<2x3xf32> {mhlo.layout_mode = "{0,1}",
                                         jax.buffer_donor = true},
                    %b: tensor<2xf32> {tf.aliasing_output = 1 : i32})
        -> (tensor<2x3xf32> {mhlo.layout_mode = "auto"}, tensor<2xf32>) {
      return %a, %b : tensor<2x3xf32>, tensor<2xf32>
    })");
  EXPECT_THAT(hlo, HasSubstr("(f32[2,3]{0,1}, f32[2]{0})->(f32[2,3]{1,0},"));
  EXPECT_THAT(hlo, HasSubstr("{1}: (1, {}, may-alias)"));
  EXPECT_THAT(hlo, HasSubstr("buffer_donor={ (0, {}) }"));
}

TEST(StableHloTest, KeepsBounds) {
  const auto module = Read(R"(
    !bounded = tensor<?x3xf32, #stablehlo.bounds<4, ?>>
    func.func @main(%a: tensor<4x3xf32>, %n: tensor<i32>) -> !bounded {
      %b = stablehlo.set_dimension_size %a, %n, dim = 0
          : (tensor<4x3xf32>, tensor<i32>) -> !bounded
      %c = chlo.erfc %b : !bounded -> !bounded
      return %c : !bounded
    })");
  ASSERT_TRUE(module.ok()) << module.status();
  EXPECT_EQ((*module)->entry()->root()->shape().ToString(), "f32[<=4,3]");
}

TEST(StableHloTest, TurnsLocationsIntoMetadata) {
  EXPECT_THAT(Converted(Function("%y = stablehlo.abs %x : $T loc(#loc3)") + R"(
    #loc1 = loc("f"("a\5Cb.py":7:4 to :20))
    #loc2 = loc(callsite(#loc1 at "outer.py":1:1))
    #loc3 = loc("abs:"("jit(f)/abs"(#loc2))))"),
              HasSubstr(R"(metadata={op_type="abs" op_name="jit(f)/abs" )"
                        R"(source_file="a\\b.py" source_line=7 )"
                        "source_end_line=7 source_column=4 "
                        "source_end_column=20}"));
}

TEST(StableHloTest, KeepsTheAttributesOfACustomCall) {
  const std::string hlo = Converted(Function(R"(
    %y = stablehlo.custom_call @solve(%x) {
      mhlo.backend_config = {side = 76 : ui8},
      mhlo.frontend_attributes = {note = "a"},
      has_side_effect = true,
      operand_layouts = [dense<[0, 1]> : tensor<2xindex>],
      result_layouts = [dense<[0, 1]> : tensor<2xindex>],
      output_operand_aliases = [#stablehlo.output_operand_alias<
          output_tuple_indices = [], operand_index = 0,
          operand_tuple_indices = []>]} : ($T) -> $T)"));
  for (const char* part :
       {"f32[2,3]{0,1} custom-call(", "custom_call_target=\"solve\"",
        "operand_layout_constraints={f32[2,3]{0,1}}", "has_side_effect=true",
        "output_to_operand_aliasing={{}: (0, {})}", "API_VERSION_TYPED_FFI",
        "{side = 76 : ui8}", "frontend_attributes={note=\"a\"}"})
    EXPECT_THAT(hlo, HasSubstr(part));
}

TEST(StableHloTest, ConvertsTransfers) {
  const std::string hlo = Converted(Function(R"(
    %0 = stablehlo.after_all : !stablehlo.token
    %1 = "stablehlo.outfeed"(%x, %0) : ($T, !stablehlo.token) -> !stablehlo.token
    %2:2 = "stablehlo.infeed"(%1) : (!stablehlo.token) -> ($T, !stablehlo.token)
    %3 = "stablehlo.send"(%2#0, %2#1) <{is_host_transfer = true,
        channel_handle = #stablehlo.channel_handle<handle = 1, type = 2>}>
        : ($T, !stablehlo.token) -> !stablehlo.token
    %y, %4 = "stablehlo.recv"(%3) <{is_host_transfer = true,
        channel_handle = #stablehlo.channel_handle<handle = 2, type = 3>}>
        : (!stablehlo.token) -> ($T, !stablehlo.token))"));
  for (const char* part : {" outfeed(", " infeed(", " send-done(",
                           "channel_id=2, is_host_transfer=true"})
    EXPECT_THAT(hlo, HasSubstr(part));
}

TEST(StableHloTest, NamesThePlaceAndTheCause) {
  EXPECT_EQ(Converted(Function("%y = stablehlo.frob %x : $T")),
            "m.mlir:2:6: unknown operation stablehlo.frob\n"
            "%y = stablehlo.frob %x : tensor<2x3xf32>\n"
            "     ^");
  struct Case {
    std::string_view body;
    std::string_view message;
  };
  for (const auto& [body, message] : std::vector<Case>{
           {"%y = stablehlo.abs %z : $T", "2:20: %z is not defined"},
           {"%x = stablehlo.abs %x : $T", "2:1: %x is defined twice"},
           {"%y = stablehlo.abs %x : ($F) -> $T",
            "operand 0 is given as f32[], but is f32[2,3]"},
           {"%y = stablehlo.abs %x : tensor<?xf32>", "needs a bound"},
           {"%y = stablehlo.abs %x : tensor<2xi7>", "HLO has no type i7"},
           {"%y = stablehlo.constant dense<256> : tensor<ui8>",
            "2:31: this value does not fit u8"},
           {"%y = stablehlo.constant dense<[[1.0], [2.0]]> : $T", "too few"},
           {"%y = stablehlo.constant dense<\"0x00\"> : $T",
            "there are 1 bytes, but f32[2,3] takes 24"},
           {"%y = stablehlo.constant dense_resource<__elided__> : $T",
            "no data for the resource __elided__"},
           {"%y = call @f(%x) : ($T) -> $T",
            "2:1: func.call: the function @f is not defined"},
           {"%y = call @main(%x) : ($T) -> $T", "recursively"},
           {"%y = \"stablehlo.transpose\"(%x) : ($T) -> $T",
            "the attribute permutation is missing"},
           {"%y = stablehlo.broadcast_in_dim %x, dims = [0, 5] : ($T) -> $T",
            "needs its own dimension"},
           {R"(%y = "stablehlo.map"(%x) <{dimensions = array<i64: 0, 1>}> ({
               ^bb0(%a: $F): stablehlo.return %x : $T }) : ($T) -> $T)",
            "can use only constants"},
           // The verifier's.
           {"%y = stablehlo.transpose %x, dims = [1, 0] : ($T) -> $T",
            "m.mlir:2:1: transpose"},
       }) {
    EXPECT_THAT(Converted(Function(body)), HasSubstr(message));
  }
  EXPECT_THAT(Converted("module attributes {a = " + std::string(9999, '[')),
              HasSubstr("nested more than"));
}

TEST(StableHloTest, SurvivesDamagedText) {
  constexpr std::string_view kDamage = "07-%\"<>(}#x:";
  for (std::string_view name : {"pretty.mlir", "generic.mlir"}) {
    const std::string text = Sample(name);
    for (size_t i = 0; i < text.size(); i += 3) {
      std::string changed = text;
      changed[i] = kDamage[i / 3 % kDamage.size()];
      for (const std::string& damaged : {changed, text.substr(0, i)}) {
        const absl::Status status = Read(damaged).status();
        ASSERT_TRUE(status.ok() || status.message().starts_with("m.mlir:"))
            << status;
      }
    }
  }
}

}  // namespace
}  // namespace xla
