#include "xla/interpreter/scalar_function.h"

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/types/span.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"

namespace xla::interpreter {
namespace {

bool IsPlain(const HloInstruction* instruction) {
  const HloOpcode opcode = instruction->opcode();
  if (opcode == HloOpcode::kTuple) return instruction->is_root();
  return instruction->shape().is_scalar() &&
         (IsElementwise(opcode) || opcode == HloOpcode::kParameter ||
          opcode == HloOpcode::kConstant);
}

bool IsFloatSum(const HloComputation& computation) {
  const HloInstruction& root = *computation.root();
  return root.opcode() == HloOpcode::kAdd &&
         IsFloat(root.shape().element_type()) &&
         absl::c_is_permutation(root.operands(), computation.parameters());
}

}  // namespace

ScalarFunction::ScalarFunction(const HloComputation& computation, Runner run)
    : computation_(computation),
      run_(std::move(run)),
      is_float_sum_(IsFloatSum(computation)),
      results_(computation.root()->shape().leaf_count()) {
  const std::vector<HloInstruction*> order = computation.PostOrder();
  if (!absl::c_all_of(order, IsPlain)) return;
  absl::flat_hash_map<const HloInstruction*, int64_t> register_of;
  registers_.resize(order.size());
  int64_t next_register = computation.parameter_count();
  for (const HloInstruction* instruction : order) {
    const bool is_parameter = instruction->opcode() == HloOpcode::kParameter;
    const int64_t result =
        is_parameter ? instruction->parameter_number() : next_register++;
    register_of[instruction] = result;
    if (instruction->opcode() == HloOpcode::kConstant)
      registers_[result] = ReadElement(instruction->literal(), 0);
    if (!instruction->IsElementwise()) continue;
    Step step = {ScalarOperation(*instruction), {}, result};
    for (int64_t i = 0; i < instruction->operand_count(); ++i)
      step.operands[i] = register_of.at(instruction->operand(i));
    steps_.push_back(step);
  }
  const HloInstruction* root = computation.root();
  for (int64_t i = 0; i < std::ssize(results_); ++i) {
    result_registers_.push_back(
        register_of.at(root->shape().is_tuple() ? root->operand(i) : root));
  }
}

absl::Span<const Element> ScalarFunction::operator()(
    absl::Span<const Element> arguments) {
  if (registers_.empty()) {
    std::vector<Literal> literals;
    for (const HloInstruction* parameter : computation_.parameters()) {
      WriteElement(literals.emplace_back(parameter->shape()), 0,
                   arguments[parameter->parameter_number()]);
    }
    absl::c_transform(run_(computation_, std::move(literals)).Leaves(),
                      results_.begin(),
                      [](const Literal& leaf) { return ReadElement(leaf, 0); });
    return results_;
  }
  absl::c_copy(arguments, registers_.begin());
  for (const auto& [operation, operands, result] : steps_) {
    registers_[result] =
        operation(registers_[operands[0]], registers_[operands[1]],
                  registers_[operands[2]]);
  }
  for (size_t i = 0; i < results_.size(); ++i)
    results_[i] = registers_[result_registers_[i]];
  return results_;
}

Accumulator::Accumulator(ScalarFunction& reducer, size_t array_count)
    : reducer_(reducer), arguments_(2 * array_count) {}

void Accumulator::Start(absl::Span<const Literal> arrays, int64_t i) {
  if (reducer_.is_float_sum()) sum_ = arrays[0].GetAsDouble(i);
  for (size_t k = 0; k < arrays.size(); ++k)
    arguments_[k] = ReadElement(arrays[k], i);
}

void Accumulator::Add(absl::Span<const Literal> arrays, int64_t i) {
  if (reducer_.is_float_sum()) {
    sum_ += arrays[0].GetAsDouble(i);
    return;
  }
  for (size_t k = 0; k < arrays.size(); ++k)
    arguments_[arrays.size() + k] = ReadElement(arrays[k], i);
  absl::c_copy(reducer_(arguments_), arguments_.begin());
}

void Accumulator::Store(absl::Span<Literal> arrays, int64_t i) const {
  if (reducer_.is_float_sum()) return arrays[0].SetFromDouble(i, sum_);
  for (size_t k = 0; k < arrays.size(); ++k)
    WriteElement(arrays[k], i, arguments_[k]);
}

}  // namespace xla::interpreter
