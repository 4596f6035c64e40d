// What a front end uses to make a Program.
#ifndef XLA_SIMULATOR_ENGINE_BUILDER_H_
#define XLA_SIMULATOR_ENGINE_BUILDER_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "xla/simulator/engine/linearize.h"
#include "xla/simulator/engine/program.h"

namespace xla::sim {

class Builder {
 public:
  Builder(std::string name, int lanes);

  Program& program() { return program_; }
  Program Finish() &&;

  // Starts the translation of one source instruction.
  void BeginSource(int source, bool counted = true);
  // Applies to Emit, Assign and Jump until the next source instruction.
  void SetGuard(Register guard, bool negated);

  int NewBlock();
  // Falls through from the current block, unless that has ended.
  void StartBlock(int block);
  void Jump(int block) { Emit({.opcode = Opcode::kJump, .immediate = block}); }

  // With a width, the register holds poison until it is set.
  Register NewRegister(int bits = 0);
  Register Constant(uint64_t value);
  Register FloatConstant(Type type, double value);
  Register PerLane(absl::FunctionRef<uint64_t(int lane)> value);
  Register LaneId();

  void Emit(Instruction instruction);
  // Emits an instruction with `count` new registers as its results.
  Registers EmitResults(Instruction instruction, int count);
  Register EmitResult(Instruction instruction);
  // `value` must not be used afterwards if Compute has just returned it.
  void Assign(Register target, Register value);

  // These fold constants, and ignore the guard.
  Register Compute(const Operation& operation, Registers in);
  Register Compute(Op op, Type type, Registers in);
  Register Convert(Type to, Type from, Register value);
  Register Compare(int relations, Type type, Register a, Register b);
  Register Select(Register condition, Register if_true, Register if_false);
  Register Not(Type type, Register value);
  Register Negate(Type type, Register value);
  Register Abs(Type type, Register value);
  Register CopySign(Type type, Register magnitude, Register sign);
  Register IsInClass(Type type, Register value, Register classes);
  Register Extract(Register value, int first_bit, int bits);
  // Joins parts of `bits` each, the first lowest.
  Register Pack(absl::Span<const Register> parts, int bits);
  Register ReadSpecial(Special special, int axis = 0);

  // Returns the index of the form with this name, which is made only once.
  int AddMatrixForm(std::string_view name,
                    absl::FunctionRef<MatrixForm()> make);

  // These return an offset in their space.
  int64_t AddParameter(int64_t bytes, int64_t alignment);
  int64_t AllocateLocal(int64_t bytes, int64_t alignment);
  int64_t AllocateShared(int64_t bytes, int64_t alignment);
  Register DynamicShared(int64_t alignment);

 private:
  void Append(Instruction instruction);
  void PoisonUnsetRegisters();
  bool BlockEnded() const;
  Register Intern(const std::vector<uint64_t>& lanes);

  Program program_;
  std::vector<BasicBlock> blocks_;
  int block_ = 0;
  std::vector<uint8_t> register_bits_;
  absl::flat_hash_map<std::vector<uint64_t>, Register> constants_;
  absl::flat_hash_map<std::string, int> matrix_forms_;
  int64_t dynamic_shared_alignment_ = 1;

  int source_ = 0;
  int unplaced_weight_ = 0;
  Register guard_ = kNoRegister;
  bool guard_negated_ = false;
  Register just_computed_ = kNoRegister;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_BUILDER_H_
