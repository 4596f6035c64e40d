// Random programs must give the same bits before and after simplification.
// tests/lit/passes shows what each rule does.
#include <cmath>
#include <cstdint>
#include <memory>
#include <vector>

#include "gtest/gtest.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/text/printer.h"
#include "xla/hlo/verifier.h"
#include "xla/interpreter/interpreter.h"
#include "xla/passes/passes.h"
#include "xla/testing/fuzz/random_program.h"

namespace xla {
namespace {

using enum PrimitiveType;

// The bits of a NaN are not specified.
Literal WithOneNan(const Literal& tuple) {
  std::vector<Literal> leaves = tuple.Leaves();
  for (Literal& leaf : leaves) {
    if (IsComplex(leaf.element_type())) {
      leaf = leaf.Reinterpret(
          Shape(ComponentType(leaf.element_type()), {leaf.element_count(), 2}));
    }
    for (int64_t i = 0; i < leaf.element_count(); ++i) {
      if (std::isnan(leaf.GetAsDouble(i))) leaf.SetFromDouble(i, NAN);
    }
  }
  return Literal::Tuple(leaves);
}

TEST(Simplification, KeepsTheBitsOfRandomPrograms) {
  const HloPass pass = FindPass(GenericPasses(), "simplification").value();
  for (uint32_t seed = 0; seed < 5000; ++seed) {
    const fuzz::Program program =
        fuzz::RandomProgram(seed, fuzz::Style::kTinyAndRounding);
    HloModule& module = *program.module;
    ASSERT_EQ(VerifyHloModule(module), absl::OkStatus());
    const std::unique_ptr<HloModule> original = module.Clone();
    const auto story = [&] {
      return PrintHloModule(*original) + PrintHloModule(module);
    };
    ASSERT_TRUE(pass.run(module).ok());
    ASSERT_EQ(VerifyHloModule(module), absl::OkStatus()) << story();
    ASSERT_EQ(WithOneNan(Evaluate(module, program.arguments).value()),
              WithOneNan(Evaluate(*original, program.arguments).value()))
        << story();
    ASSERT_FALSE(pass.run(module).value()) << "not settled\n" << story();
    for (const HloInstruction* instruction : module.entry()->instructions()) {
      if (InfoOf(instruction->opcode()).kind == OpcodeKind::kStructure)
        continue;
      for (const HloInstruction* operand : instruction->operands()) {
        if (operand->shape().is_tuple()) continue;
        ASSERT_GT(operand->shape().element_count(), 0) << story();
      }
    }
  }
}

TEST(Simplification, TakesAChainOfAHundredThousand) {
  HloModule module("chain");
  HloComputation* entry = module.AddComputation("main");
  module.set_entry(entry);
  HloInstruction* parameter = entry->AddParameter(Shape(kF32, {6}));
  HloInstruction* x = MakeBroadcast(parameter, {4, 6}, {1});
  for (int i = 0; i < 25'000; ++i) {
    x = MakeBinary(HloOpcode::kMultiply, x, MakeSplat(entry, x->shape(), 1));
    x = MakeUnary(HloOpcode::kExp, x);
  }
  entry->set_root(x);
  ASSERT_TRUE(SimplifyAlgebra(module));
  EXPECT_EQ(entry->root()->opcode(), HloOpcode::kBroadcast);
  EXPECT_EQ(entry->instruction_count(), 25'002);
}

}  // namespace
}  // namespace xla
