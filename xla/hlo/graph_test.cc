#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/module.h"
#include "xla/hlo/structure.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/text/printer.h"
#include "xla/hlo/verifier.h"

namespace xla {
namespace {

using enum HloOpcode;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;

std::unique_ptr<HloModule> Parse(std::string_view text) {
  return ParseHloModule(text).value();
}

HloInstruction* Find(const HloModule& module, std::string_view name) {
  for (HloInstruction* instruction : module.entry()->instructions()) {
    if (instruction->name() == name) return instruction;
  }
  return nullptr;
}

constexpr std::string_view kRowSums = R"(
  sum { a = f32[] parameter(0)  b = f32[] parameter(1)  c = f32[] add(a, b) }
  main {
    x = f32[2,3] parameter(0)
    zero = f32[] constant(0)
    square = f32[2,3] multiply(x, x), metadata={op_name="square"}
    rows = f32[2] reduce(square, zero), dimensions={1}, to_apply=sum, control-predecessors={x}
  })";

TEST(OpcodeTest, TheTableIsInOrder) {
  for (int i = 0; i < kOpcodeCount; ++i) {
    const auto opcode = static_cast<HloOpcode>(i);
    EXPECT_EQ(InfoOf(opcode).opcode, opcode);
    EXPECT_EQ(ParseHloOpcode(HloOpcodeName(opcode)), opcode);
  }
}

TEST(GraphTest, UsersFollowOperands) {
  const auto module = Parse(
      "e { x = f32[] parameter(0)  y = f32[] parameter(1)  s = f32[] add(x, x) "
      "}");
  HloInstruction* x = Find(*module, "x");
  HloInstruction* y = Find(*module, "y");
  HloInstruction* sum = Find(*module, "s");
  EXPECT_THAT(x->users(), ElementsAre(sum));
  sum->ReplaceOperand(0, y);
  EXPECT_THAT(x->users(), ElementsAre(sum));
  sum->ReplaceOperand(1, y);
  EXPECT_THAT(x->users(), IsEmpty());
  EXPECT_THAT(y->users(), ElementsAre(sum));

  HloInstruction* negated = MakeUnary(kNegate, y);
  y->ReplaceAllUsesWith(negated);
  EXPECT_THAT(sum->operands(), ElementsAre(negated, negated));
  EXPECT_THAT(module->entry()->PostOrder(), ElementsAre(x, y, negated, sum));

  module->entry()->RemoveInstruction(x);
  EXPECT_EQ(y->parameter_number(), 0);
}

TEST(GraphTest, ReplacingKeepsTheOriginAndCleansUp) {
  const auto module = Parse(R"(e {
    x = f32[] parameter(0)
    a = f32[] negate(x)
    b = f32[] abs(a), metadata={op_name="mine"}
  })");
  HloInstruction* a = Find(*module, "a");
  HloInstruction* inner = MakeUnary(kAbs, Find(*module, "x"));
  module->entry()->ReplaceInstruction(Find(*module, "b"), MakeCopy(inner));
  EXPECT_TRUE(a->is_removed());
  EXPECT_EQ(module->entry()->instruction_count(), 3);
  EXPECT_EQ(inner->metadata(), R"({op_name="mine"})");
  EXPECT_EQ(inner->location().line(), 4);
  EXPECT_EQ(VerifyHloModule(*module), absl::OkStatus());
}

TEST(GraphTest, RemovingKeepsControlOrder) {
  const auto module = Parse(R"(e {
    a = f32[] constant(1)
    b = f32[] constant(2), control-predecessors={a}
    c = f32[] constant(3), control-predecessors={b}
  })");
  module->entry()->RemoveInstruction(Find(*module, "b"));
  EXPECT_THAT(Find(*module, "c")->control_predecessors(),
              ElementsAre(Find(*module, "a")));
}

TEST(GraphTest, NewNamesAvoidOldOnes) {
  const auto module = Parse("e { negate.7 = f32[] parameter(0) }");
  EXPECT_EQ(MakeUnary(kNegate, module->entry()->root())->name(), "negate.8");
  EXPECT_EQ(module->UniqueName("x.3"), "x.9");
}

TEST(GraphTest, DeepGraphsNeedNoStack) {
  HloModule module("deep");
  module.set_entry(module.AddComputation("main"));
  HloInstruction* parameter =
      module.entry()->AddParameter(Shape::Scalar(PrimitiveType::kF32));
  HloInstruction* last = parameter;
  for (int i = 0; i < 100'000; ++i) last = MakeUnary(kNegate, last);
  module.entry()->set_root(last);
  const std::vector<HloInstruction*> order = module.entry()->instructions();
  module.entry()->SetInstructionOrder(
      std::vector(order.rbegin(), order.rend()));
  EXPECT_TRUE(module.entry()->PostOrder() == order);
  EXPECT_EQ(VerifyHloModule(module), absl::OkStatus());
  EXPECT_TRUE(Fingerprint(*module.Clone()->entry()) ==
              Fingerprint(*module.entry()));
  module.entry()->ReplaceInstruction(last, parameter);
  EXPECT_EQ(module.entry()->instruction_count(), 1);
}

TEST(ModuleTest, ClonesOutliveTheOriginal) {
  auto module = Parse(kRowSums);
  const std::string text = PrintHloModule(*module);
  const auto clone = module->Clone();
  HloModule other("other");
  other.set_entry(other.CloneComputation(*module->entry()));
  module.reset();
  EXPECT_EQ(PrintHloModule(*clone), text);
  EXPECT_EQ(VerifyHloModule(other), absl::OkStatus());
  EXPECT_EQ(Fingerprint(*other.entry()), Fingerprint(*clone->entry()));
}

TEST(ModuleTest, RemovesUnusedComputations) {
  const auto module = Parse(kRowSums);
  EXPECT_FALSE(module->RemoveUnusedComputations());
  module->CloneComputation(*module->entry());
  EXPECT_TRUE(module->RemoveUnusedComputations());
  EXPECT_EQ(module->computations().size(), 2);
}

TEST(StructureTest, FingerprintsSeeOnlyMeaning) {
  const auto after = [](std::string_view from, std::string_view to) {
    return Fingerprint(
        *Parse(absl::StrReplaceAll(kRowSums, {{from, to}}))->entry());
  };
  const std::string original = Fingerprint(*Parse(kRowSums)->entry());
  EXPECT_EQ(after("square", "renamed"), original);
  EXPECT_EQ(after("f32[2,3]", "f32[2,3]{1,0}"), original);
  EXPECT_EQ(
      after("constant(0)",
            "constant(0), sharding={replicated}  dead = f32[] constant(5)"),
      original);
  EXPECT_NE(after("f32[2,3]", "f32[2,3]{0,1}"), original);
  EXPECT_NE(after("constant(0)", "constant(-0)"), original);
  EXPECT_NE(after("dimensions={1}", "dimensions={0}"), original);
  EXPECT_NE(after("add(a, b)", "add(a, a)"), original);
}

TEST(StructureTest, IdenticalComparesCalleesByStructure) {
  const auto module = Parse(kRowSums);
  HloInstruction* rows = module->entry()->root();
  const auto reduce = [&](HloOpcode opcode) {
    return MakeReduce(rows->operand(0), rows->operand(1), {1},
                      MakeReducer(module.get(), opcode, PrimitiveType::kF32));
  };
  EXPECT_TRUE(Identical(*rows, *reduce(kAdd)));
  EXPECT_EQ(StructuralHash(*rows), StructuralHash(*reduce(kAdd)));
  EXPECT_FALSE(Identical(*rows, *reduce(kMaximum)));
}

TEST(BuilderTest, MakesShapesThatVerify) {
  HloModule module("built");
  HloComputation* main = module.AddComputation("main");
  module.set_entry(main);
  HloInstruction* x = main->AddParameter(Shape(PrimitiveType::kF32, {4, 6}));
  HloInstruction* zero = MakeScalar(main, PrimitiveType::kF32, 0);
  HloInstruction* at = MakeScalar(main, PrimitiveType::kS32, 1);
  HloInstruction* tuple = MakeTuple(
      main,
      {MakePad(MakeSlice(x, {0, 1}, {4, 6}, {3, 2}), zero,
               {{1, -1, 2}, {0, 0, 0}}),
       MakeDot(x, MakeTranspose(x, {1, 0}), {{1}, {0}}, PrimitiveType::kF32),
       MakeConcatenate({x, MakeReverse(x, {0})}, 1),
       MakeBitcastConvert(MakeReshape(x, {24}), PrimitiveType::kU8),
       MakeSelect(MakeCompare(ComparisonDirection::kLt, x,
                              MakeIota(main, x->shape(), 0)),
                  x, MakeSplat(main, x->shape(), 2)),
       MakeDynamicUpdateSlice(x, MakeDynamicSlice(x, {at, at}, {2, 2}),
                              {at, at})});
  main->set_root(MakeGetTupleElement(tuple, 0));
  EXPECT_EQ(tuple->shape().ToString(),
            "(f32[4,3], f32[4,4], f32[4,12], u8[24,4], f32[4,6], f32[4,6])");
  EXPECT_EQ(VerifyHloModule(module), absl::OkStatus());
}

TEST(GraphTest, TheVerifierCatchesWhatOnlyAPassCanBreak) {
  const auto after = [](auto edit) {
    const auto module = Parse(kRowSums);
    edit(*module, module->entry()->root());
    return std::string(VerifyHloModule(*module).message());
  };
  EXPECT_THAT(after([](HloModule&, HloInstruction* root) {
                root->operand(0)->ReplaceOperand(0, root);
              }),
              HasSubstr("which depends on it"));
  EXPECT_THAT(after([](HloModule&, HloInstruction* root) {
                root->ReplaceOperand(1, root->to_apply()->root());
              }),
              HasSubstr("not in its computation"));
  EXPECT_THAT(after([](HloModule& module, HloInstruction* root) {
                root->set_called_computation(0, module.entry());
              }),
              HasSubstr("calls %main recursively"));
  EXPECT_THAT(after([](HloModule& module, HloInstruction* root) {
                root->ReplaceOperand(0, MakeCopy(root->operand(0)));
                module.set_is_scheduled(true);
              }),
              HasSubstr("scheduled after it"));
}

}  // namespace
}  // namespace xla
