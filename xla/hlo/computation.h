// A function: a graph of instructions with parameters and one root.
#ifndef XLA_HLO_COMPUTATION_H_
#define XLA_HLO_COMPUTATION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/opcode.h"
#include "xla/hlo/shape.h"

namespace xla {

class HloModule;

// Made and owned by an HloModule.
class HloComputation {
 public:
  HloComputation(const HloComputation&) = delete;
  HloComputation& operator=(const HloComputation&) = delete;

  const std::string& name() const { return name_; }
  HloModule* parent() const { return parent_; }
  bool is_entry() const;

  // Null until set.
  HloInstruction* root() const { return root_; }
  void set_root(HloInstruction* root) { root_ = root; }

  absl::Span<HloInstruction* const> parameters() const { return parameters_; }
  HloInstruction* parameter(int64_t i) const { return parameters_[i]; }
  int64_t parameter_count() const {
    return static_cast<int64_t>(parameters_.size());
  }

  // Both lists are copies, so the graph may change during a loop over them; a
  // removed instruction stays valid and says is_removed.
  //
  // In the order of addition, or of SetInstructionOrder.
  std::vector<HloInstruction*> instructions() const;
  // All of them, dead ones too, each after its operands and control
  // predecessors. It is instructions() whenever that is such an order.
  std::vector<HloInstruction*> PostOrder() const;
  int64_t instruction_count() const { return instruction_count_; }
  // `order` holds each instruction once. In a scheduled module it is the
  // schedule.
  void SetInstructionOrder(absl::Span<HloInstruction* const> order);

  HloInstruction* AddInstruction(
      HloOpcode opcode, Shape shape,
      absl::Span<HloInstruction* const> operands = {});
  // Takes the next parameter number.
  HloInstruction* AddParameter(Shape shape, std::string_view base_name = "p");
  // Copies the attributes and the origin of `original`, which may lie in
  // another computation, but not its control dependencies. Callees are shared.
  // The clone of a parameter takes the next number.
  HloInstruction* AddClone(const HloInstruction& original,
                           absl::Span<HloInstruction* const> operands);
  HloInstruction* AddClone(const HloInstruction& original, Shape shape,
                           absl::Span<HloInstruction* const> operands);

  // For readers of stored modules, which keep names as written. Parameters that
  // are added so must then be given, by number, to set_parameters.
  HloInstruction* AddNamedInstruction(
      std::string name, HloOpcode opcode, Shape shape,
      absl::Span<HloInstruction* const> operands);
  // Renumbers them. `parameters` holds each parameter once.
  void set_parameters(std::vector<HloInstruction*> parameters);

  // It must have no users and not be the root. What it ordered stays ordered,
  // and later parameters are renumbered.
  void RemoveInstruction(HloInstruction* instruction);
  // Also removes the operands that this leaves unused, but never a parameter or
  // what has a side effect or a control dependency.
  void RemoveInstructionAndUnusedOperands(HloInstruction* instruction);
  // Moves the uses and control dependencies of `old` to `replacement`, and
  // removes `old` with its unused operands. New instructions that lead to
  // `replacement` take the origin of `old`.
  void ReplaceInstruction(HloInstruction* old, HloInstruction* replacement);

  // Empty for the main thread.
  const std::string& execution_thread() const { return execution_thread_; }
  void set_execution_thread(std::string thread) {
    execution_thread_ = std::move(thread);
  }

 private:
  friend class HloModule;

  HloComputation(HloModule* parent, std::string name)
      : parent_(parent), name_(std::move(name)) {}

  HloInstruction* Add(std::string name, HloOpcode opcode, Shape shape,
                      absl::Span<HloInstruction* const> operands);

  HloModule* parent_;
  std::string name_;
  std::string execution_thread_;
  HloInstruction* root_ = nullptr;
  std::vector<HloInstruction*> parameters_;
  // Removed instructions keep their slots until SetInstructionOrder.
  std::vector<std::unique_ptr<HloInstruction>> slots_;
  std::vector<std::unique_ptr<HloInstruction>> removed_;
  int64_t instruction_count_ = 0;
};

}  // namespace xla

#endif  // XLA_HLO_COMPUTATION_H_
