#include "xla/interpreter/support.h"

#include <unistd.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"
#include "xla/base/status.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/module.h"

namespace xla::interpreter {
namespace {

// Calls recurse on the host's stack.
constexpr int kMaxCallDepth = 500;

bool HasImplementation(HloOpcode opcode) {
  using enum HloOpcode;
  switch (opcode) {
    case kAddDependency:
    case kAfterAll:
    case kCall:
    case kConditional:
    case kConstant:
    case kConvolution:
    case kCustomCall:
    case kDot:
    case kFusion:
    case kGetTupleElement:
    case kIota:
    case kMap:
    case kOptimizationBarrier:
    case kParameter:
    case kReduce:
    case kReduceWindow:
    case kScatter:
    case kSelectAndScatter:
    case kSort:
    case kTopK:
    case kTuple:
    case kWhile:
      return true;
    case kDynamicReshape:
    case kStochasticConvert:
      return false;
    default:
      return IsElementwise(opcode) ||
             InfoOf(opcode).kind == OpcodeKind::kMovement;
  }
}

absl::Status CheckTypes(const HloInstruction& instruction) {
  const OpcodeKind kind = InfoOf(instruction.opcode()).kind;
  if (kind != OpcodeKind::kElementwise && kind != OpcodeKind::kCompute)
    return absl::OkStatus();
  std::vector<const HloInstruction*> values = {&instruction};
  absl::c_copy(instruction.operands(), std::back_inserter(values));
  for (const HloInstruction* value : values) {
    const PrimitiveType type = value->shape().element_type();
    if (IsComplex(type))
      return Unimplemented("the interpreter does not yet support the type ",
                           type);
  }
  return absl::OkStatus();
}

// A literal gives each element whole bytes, and has no tiles.
absl::Status CheckReinterpretation(const HloInstruction& instruction) {
  const Shape& from = instruction.operand(0)->shape();
  const Shape& to = instruction.shape();
  for (const Shape* shape : {&from, &to}) {
    const bool is_packed =
        BitWidth(from.element_type()) != BitWidth(to.element_type()) &&
        BitWidth(shape->element_type()) < 8 &&
        shape->element_type() != PrimitiveType::kPred;
    const bool is_tiled =
        instruction.opcode() == HloOpcode::kBitcast && shape->has_layout() &&
        shape->layout()->details.find("T(") != std::string::npos;
    if (is_packed || is_tiled)
      return Unimplemented("the interpreter does not yet support the bytes of ",
                           shape->ToString(/*with_layout=*/true));
  }
  return absl::OkStatus();
}

absl::Status CheckFitsMemory(const Shape& shape) {
  static const int64_t memory =
      int64_t{sysconf(_SC_PHYS_PAGES)} * sysconf(_SC_PAGESIZE);
  for (const Shape& element : shape.tuple_shapes())
    XLA_RETURN_IF_ERROR(CheckFitsMemory(element));
  if (shape.byte_size() <= memory) return absl::OkStatus();
  return absl::ResourceExhaustedError(absl::StrCat(
      "its ", shape.byte_size(), " bytes exceed this machine's memory"));
}

absl::Status CheckOne(const HloInstruction& instruction) {
  const HloOpcode opcode = instruction.opcode();
  if (!HasImplementation(opcode))
    return Unimplemented("the interpreter does not yet support the operation ",
                         opcode);
  if (opcode == HloOpcode::kCustomCall && !instruction.IsShardingAnnotation()) {
    return Unimplemented("the interpreter does not support the custom call \"",
                         instruction.custom_call_target(), "\"");
  }
  if (instruction.is_elided_constant())
    return InvalidArgument(
        "its value is elided as {...}, so the module cannot be run");
  if (opcode == HloOpcode::kBitcast || opcode == HloOpcode::kBitcastConvert)
    XLA_RETURN_IF_ERROR(CheckReinterpretation(instruction));
  XLA_RETURN_IF_ERROR(CheckTypes(instruction));
  return CheckFitsMemory(instruction.shape());
}

}  // namespace

absl::Status CheckSupported(
    absl::Span<const HloInstruction* const> instructions) {
  std::vector<HloComputation*> callees;
  for (const HloInstruction* instruction : instructions) {
    XLA_RETURN_IF_ERROR(ErrorAt(*instruction, CheckOne(*instruction)));
    absl::c_copy(instruction->called_computations(),
                 std::back_inserter(callees));
  }
  absl::flat_hash_map<const HloComputation*, int> depths;
  for (const HloComputation* computation : CalleesFirst(callees)) {
    int depth = 1;
    for (const HloInstruction* instruction : computation->instructions()) {
      XLA_RETURN_IF_ERROR(ErrorAt(*instruction, CheckOne(*instruction)));
      for (const HloComputation* callee : instruction->called_computations())
        depth = std::max(depth, depths.at(callee) + 1);
      if (depth > kMaxCallDepth)
        return ErrorAt(
            *instruction,
            Unimplemented("the interpreter does not support calls nested over ",
                          kMaxCallDepth, " deep"));
    }
    depths[computation] = depth;
  }
  return absl::OkStatus();
}

}  // namespace xla::interpreter
