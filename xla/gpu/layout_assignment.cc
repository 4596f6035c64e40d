#include "xla/gpu/layout_assignment.h"

#include <cstdint>
#include <string>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/status.h"
#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

// A memory space does not move elements; tiles and packing do.
absl::Status CheckDense(const Shape& shape) {
  for (const Shape& leaf : shape.Leaves()) {
    if (leaf.has_layout() &&
        leaf.layout()->details.find_first_of("TE") != std::string::npos) {
      return Unimplemented("the layout of ",
                           leaf.ToString(/*with_layout=*/true),
                           " is not supported on GPUs yet");
    }
  }
  return absl::OkStatus();
}

DimensionVector MajorToMinor(const Shape& shape) {
  DimensionVector order = shape.minor_to_major();
  absl::c_reverse(order);
  return order;
}

// The row-major shape with the same bytes.
Shape PhysicalShape(const Shape& shape) {
  return {shape.element_type(), SizesOf(shape, MajorToMinor(shape))};
}

HloInstruction* ToPhysical(HloInstruction* logical, const Shape& shape) {
  return MakeTranspose(logical, MajorToMinor(shape));
}

HloInstruction* ToLogical(HloInstruction* physical, const Shape& shape) {
  const DimensionVector order = MajorToMinor(shape);
  DimensionVector inverse(order.size());
  for (int64_t i = 0; i < shape.rank(); ++i) inverse[order[i]] = i;
  return MakeTranspose(physical, inverse);
}

absl::Status ExpandBitcast(HloInstruction* bitcast) {
  const Shape& from = bitcast->operand(0)->shape();
  const Shape& to = bitcast->shape();
  XLA_RETURN_IF_ERROR(CheckDense(from));
  XLA_RETURN_IF_ERROR(CheckDense(to));
  if (!from.is_array() || !to.is_array() ||
      BitWidth(from.element_type()) != BitWidth(to.element_type()) ||
      from.element_count() != to.element_count()) {
    return Unimplemented("a bitcast from ", from, " to ", to,
                         " is not supported on GPUs yet");
  }
  HloInstruction* bytes = MakeReshape(ToPhysical(bitcast->operand(0), from),
                                      PhysicalShape(to).dimensions());
  if (from.element_type() != to.element_type()) {
    bytes = MakeBitcastConvert(bytes, to.element_type());
  }
  bitcast->parent()->ReplaceInstruction(bitcast, ToLogical(bytes, to));
  return absl::OkStatus();
}

void AdaptParameter(HloInstruction* parameter, const Shape& shape) {
  if (shape.is_row_major()) return;
  parameter->set_shape(shape);
  const std::vector<HloInstruction*> users(parameter->users().begin(),
                                           parameter->users().end());
  std::vector<HloInstruction*> leaves = SplitIntoLeaves(parameter);
  for (HloInstruction*& leaf : leaves) {
    const Shape& stored = leaf->shape();
    if (stored.is_row_major()) continue;
    leaf = ToLogical(MakeBitcast(leaf, PhysicalShape(stored)), stored);
    leaf->CopyOriginFrom(*parameter);
  }
  HloInstruction* adapted = JoinLeaves(parameter->parent(), shape, leaves);
  for (HloInstruction* user : users) parameter->ReplaceUseWith(user, adapted);
  if (parameter->is_root()) parameter->parent()->set_root(adapted);
}

void AdaptResult(HloComputation* entry, const Shape& shape) {
  if (shape.is_row_major()) return;
  const std::vector<Shape> stored = shape.Leaves();
  std::vector<HloInstruction*> leaves = SplitIntoLeaves(entry->root());
  for (size_t i = 0; i < leaves.size(); ++i) {
    if (stored[i].is_row_major()) continue;
    HloInstruction* physical = ToPhysical(leaves[i], stored[i]);
    physical->CopyOriginFrom(*leaves[i]);
    leaves[i] = MakeBitcast(physical, stored[i]);
  }
  entry->set_root(JoinLeaves(entry, shape, leaves));
}

}  // namespace

absl::Status AssignLayouts(HloModule& module) {
  const ProgramShape layouts = module.entry_computation_layout();
  module.set_entry_computation_layout(layouts);
  module.set_is_scheduled(false);
  for (HloComputation* computation : module.computations()) {
    // Users first, so that a bitcast still finds its operand's layout.
    std::vector<HloInstruction*> order = computation->PostOrder();
    absl::c_reverse(order);
    for (HloInstruction* instruction : order) {
      if (instruction->opcode() == HloOpcode::kBitcast) {
        XLA_RETURN_IF_ERROR(ErrorAt(*instruction, ExpandBitcast(instruction)));
      } else {
        instruction->set_shape(instruction->shape().WithoutLayout());
      }
    }
  }

  HloComputation* entry = module.entry();
  for (HloInstruction* parameter : entry->parameters()) {
    const Shape& shape = layouts.parameters[parameter->parameter_number()];
    XLA_RETURN_IF_ERROR(ErrorAt(*parameter, CheckDense(shape)));
    AdaptParameter(parameter, shape);
  }
  XLA_RETURN_IF_ERROR(ErrorAt(*entry->root(), CheckDense(layouts.result)));
  AdaptResult(entry, layouts.result);
  return absl::OkStatus();
}

}  // namespace xla
