#include "xla/testing/fuzz/shrink.h"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "xla/hlo/builder.h"
#include "xla/interpreter/interpreter.h"
#include "xla/passes/rewrite.h"

namespace xla::fuzz {
namespace {

using enum HloOpcode;

// Whether it lies between an operation that has some error and the rounding
// that removes that error. Such a value cannot be compared.
bool IsApproximate(const HloInstruction* hlo) {
  switch (hlo->opcode()) {
    case kFloor:
    case kRoundNearestEven:
      return false;
    case kCbrt:
    case kCholesky:
    case kCos:
    case kErf:
    case kExp:
    case kExpm1:
    case kFft:
    case kLog1p:
    case kLogistic:
    case kSin:
    case kSqrt:
    case kTanh:
    case kTriangularSolve:
      return true;
    case kDivide:
      return IsFloat(hlo->shape().element_type());
    default:
      return std::ranges::any_of(hlo->operands(), IsApproximate);
  }
}

// Drops donation. What was a result before keeps its layout.
void SetResults(HloModule& module,
                const std::vector<HloInstruction*>& results) {
  HloComputation* entry = module.entry();
  const HloInstruction* old = entry->root();
  entry->set_root(results.size() == 1 ? results[0] : MakeTuple(entry, results));
  ModuleHeader& header = module.mutable_header();
  header.input_output_alias.clear();
  if (!header.entry_computation_layout) return;
  Shape& declared = header.entry_computation_layout->result;
  std::vector<Shape> shapes;
  for (const HloInstruction* result : results) {
    const auto found = std::ranges::find(old->operands(), result);
    const bool was_result =
        old->opcode() == kTuple && found != old->operands().end();
    shapes.push_back(
        was_result ? declared.tuple_shapes(found - old->operands().begin())
                   : result->shape());
  }
  declared = shapes.size() == 1 ? shapes[0] : Shape::Tuple(shapes);
}

// An edit changes a program at one instruction, and says whether it could.
using Edit = bool (*)(Program&, HloInstruction*);

bool DropDonation(Program& program, HloInstruction* hlo) {
  auto& aliases = program.module->mutable_header().input_output_alias;
  return hlo->is_root() && !std::exchange(aliases, {}).empty();
}

bool DropLayouts(Program& program, HloInstruction* hlo) {
  auto& layouts = program.module->mutable_header().entry_computation_layout;
  return hlo->is_root() && std::exchange(layouts, std::nullopt).has_value();
}

bool MakeRoot(Program& program, HloInstruction* hlo) {
  if (hlo->is_root() || hlo->operands().empty() || IsApproximate(hlo)) {
    return false;
  }
  SetResults(*program.module, {hlo});
  return true;
}

bool DropResult(Program& program, HloInstruction* hlo) {
  const HloInstruction* root = hlo->parent()->root();
  if (root->opcode() != kTuple) return false;
  std::vector<HloInstruction*> results(root->operands().begin(),
                                       root->operands().end());
  if (std::erase(results, hlo) == 0 || results.empty()) return false;
  SetResults(*program.module, results);
  return true;
}

bool MakeParameter(Program& program, HloInstruction* hlo) {
  if (hlo->is_root() || hlo->operands().empty() || !hlo->shape().is_array() ||
      IsApproximate(hlo)) {
    return false;
  }
  HloComputation* entry = hlo->parent();
  HloInstruction* root = entry->root();
  entry->set_root(hlo);
  const absl::StatusOr<Literal> value =
      Evaluate(*program.module, program.arguments);
  entry->set_root(root);
  if (!value.ok()) return false;
  hlo->ReplaceAllUsesWith(entry->AddParameter(hlo->shape()));
  program.arguments.push_back(*value);
  if (auto& layout =
          program.module->mutable_header().entry_computation_layout) {
    layout->parameters.push_back(hlo->shape());
  }
  return true;
}

// Puts a loop's body, a call's callee or one of the branches in its place.
template <int kBranch>
bool Open(Program& /*program*/, HloInstruction* hlo) {
  const std::vector<HloComputation*> callees = hlo->called_computations();
  HloInstruction* result = nullptr;
  if (hlo->opcode() == kConditional && kBranch < std::ssize(callees)) {
    result = InlineComputation(*callees[kBranch], hlo->parent(),
                               {hlo->operand(kBranch + 1)});
  } else if ((hlo->opcode() == kWhile || hlo->opcode() == kCall) &&
             kBranch == 0) {
    result = InlineComputation(*callees.back(), hlo->parent(), hlo->operands());
  }
  if (result != nullptr) hlo->ReplaceAllUsesWith(result);
  return result != nullptr;
}

}  // namespace

Program Shrink(Program program, absl::FunctionRef<bool(const Program&)> fails) {
  // Tries the edit at each instruction, from the first or from the last.
  const auto apply = [&](Edit edit, bool from_last) {
    bool shrank = false;
    for (int64_t i = 0; i < program.module->entry()->instruction_count(); ++i) {
      Program candidate = program.Clone();
      std::vector<HloInstruction*> order =
          candidate.module->entry()->PostOrder();
      if (from_last) std::ranges::reverse(order);
      if (!edit(candidate, order[i])) continue;
      candidate.Prune();
      if (!fails(candidate)) continue;
      program = std::move(candidate);
      shrank = true;
    }
    return shrank;
  };
  for (bool shrank = true; shrank;) {
    shrank = apply(MakeRoot, /*from_last=*/false);
    for (const Edit edit : {DropDonation, DropLayouts, DropResult,
                            MakeParameter, Open<0>, Open<1>, Open<2>}) {
      shrank |= apply(edit, /*from_last=*/true);
    }
  }
  return program;
}

}  // namespace xla::fuzz
