#include "xla/testing/fuzz/shrink.h"

#include <algorithm>
#include <utility>
#include <vector>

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

void ClearHeader(Program& program) {
  program.module->mutable_header() = {.name = program.module->name()};
}

// An edit changes a program at one instruction, and says whether it could.
using Edit = bool (*)(Program&, HloInstruction*);

bool DropHeader(Program& program, HloInstruction* hlo) {
  const ModuleHeader header = program.module->header();
  ClearHeader(program);
  return hlo->is_root() && (header.entry_computation_layout ||
                            !header.input_output_alias.empty());
}

bool MakeRoot(Program& program, HloInstruction* hlo) {
  if (hlo->is_root() || hlo->operands().empty() || IsApproximate(hlo)) {
    return false;
  }
  ClearHeader(program);
  hlo->parent()->set_root(hlo);
  return true;
}

bool DropResult(Program& program, HloInstruction* hlo) {
  HloInstruction* root = hlo->parent()->root();
  if (root->opcode() != kTuple || root->operand_count() < 3) return false;
  std::vector<HloInstruction*> results(root->operands().begin(),
                                       root->operands().end());
  if (std::erase(results, hlo) == 0 || results.empty()) return false;
  std::vector<Shape> shapes;
  shapes.reserve(results.size());
  for (const HloInstruction* result : results)
    shapes.push_back(result->shape());
  ClearHeader(program);
  root->set_operands(results);
  root->set_shape(Shape::Tuple(shapes));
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
    for (const Edit edit :
         {DropHeader, DropResult, MakeParameter, Open<0>, Open<1>, Open<2>}) {
      shrank |= apply(edit, /*from_last=*/true);
    }
  }
  return program;
}

}  // namespace xla::fuzz
