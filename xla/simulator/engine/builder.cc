#include "xla/simulator/engine/builder.h"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/simulator/engine/floating_point.h"

namespace xla::sim {

Builder::Builder(std::string name, int lanes) : blocks_(1) {
  program_.name = std::move(name);
  program_.lanes = lanes;
}

// Compilers do pack an undefined half beside a good one, so even an unset
// register must have no bits above its width.
void Builder::PoisonUnsetRegisters() {
  std::vector<Instruction>& code = program_.code;
  std::vector<Instruction> moves;
  for (Register r : FindUnsetRegisters(code, register_bits_.size())) {
    if (register_bits_[r] == 0) continue;
    moves.push_back(
        {.out = {r}, .in = {Constant(kPoison & LowBits(register_bits_[r]))}});
  }
  for (Instruction& instruction : code) {
    if (instruction.opcode == Opcode::kJump)
      instruction.immediate += moves.size();
  }
  code.insert(code.begin(), moves.begin(), moves.end());
}

Program Builder::Finish() && {
  guard_ = kNoRegister;
  if (!BlockEnded()) Emit({.opcode = Opcode::kExit});
  program_.code = Linearize(std::move(blocks_));
  PoisonUnsetRegisters();
  program_.register_count =
      CompactRegisters(program_.code, register_bits_.size());
  program_.static_shared_bytes =
      RoundUp(program_.static_shared_bytes, dynamic_shared_alignment_);
  program_.swaps_words = absl::c_any_of(program_.code, [](const auto& step) {
    return step.opcode == Opcode::kCompareAndSwap &&
           step.operation.type.bits == 32;
  });
  return std::move(program_);
}

void Builder::BeginSource(int source, bool counted) {
  source_ = source;
  unplaced_weight_ += counted;
  guard_ = just_computed_ = kNoRegister;
}

void Builder::SetGuard(Register guard, bool negated) {
  guard_ = guard;
  guard_negated_ = negated;
}

int Builder::NewBlock() {
  blocks_.emplace_back();
  return blocks_.size() - 1;
}

bool Builder::BlockEnded() const {
  const BasicBlock& block = blocks_[block_];
  return !block.empty() && block.back().opcode >= Opcode::kJump &&
         block.back().guard == kNoRegister;
}

void Builder::StartBlock(int block) {
  guard_ = just_computed_ = kNoRegister;
  if (!BlockEnded()) Jump(block);
  block_ = block;
}

Register Builder::NewRegister(int bits) {
  register_bits_.push_back(bits);
  return register_bits_.size() - 1;
}

Register Builder::Intern(const std::vector<uint64_t>& lanes) {
  auto [it, added] = constants_.try_emplace(lanes, ~constants_.size());
  if (added) absl::c_copy(lanes, std::back_inserter(program_.constants));
  return it->second;
}

Register Builder::Constant(uint64_t value) {
  return Intern(std::vector<uint64_t>(program_.lanes, value));
}

Register Builder::FloatConstant(Type type, double value) {
  uint64_t bits;
  Encode(type, Rounding::kNearestEven, &value, &bits, 1);
  return Constant(bits);
}

Register Builder::PerLane(absl::FunctionRef<uint64_t(int)> value) {
  std::vector<uint64_t> lanes(program_.lanes);
  for (int lane = 0; lane < program_.lanes; ++lane) lanes[lane] = value(lane);
  return Intern(lanes);
}

Register Builder::LaneId() {
  return PerLane([](int lane) { return lane; });
}

void Builder::Append(Instruction instruction) {
  if (BlockEnded()) block_ = NewBlock();  // Unreachable code.
  instruction.source = source_;
  instruction.weight = std::exchange(unplaced_weight_, 0);
  blocks_[block_].push_back(std::move(instruction));
  just_computed_ = kNoRegister;
}

void Builder::Emit(Instruction instruction) {
  instruction.guard = guard_;
  instruction.guard_negated = guard_negated_;
  instruction.uniform_address =
      instruction.space == Space::kParameter && instruction.in[0] < 0 &&
      instruction.in[0] ==
          Constant(program_.constants[~instruction.in[0] * program_.lanes]);
  const bool jumps = instruction.opcode == Opcode::kJump;
  Append(std::move(instruction));
  if (jumps && guard_ != kNoRegister) StartBlock(NewBlock());
}

Registers Builder::EmitResults(Instruction instruction, int count) {
  Registers results(count);
  for (Register& result : results) result = NewRegister();
  instruction.out = results;
  Emit(std::move(instruction));
  return results;
}

Register Builder::EmitResult(Instruction instruction) {
  return EmitResults(std::move(instruction), 1)[0];
}

void Builder::Assign(Register target, Register value) {
  if (value != just_computed_) return Emit({.out = {target}, .in = {value}});
  Instruction& last = blocks_[block_].back();
  last.out[0] = target;
  last.guard = guard_;
  last.guard_negated = guard_negated_;
  just_computed_ = kNoRegister;
}

Register Builder::Compute(const Operation& operation, Registers in) {
  if (absl::c_all_of(in, [](Register r) { return r < 0; })) {
    auto lanes = [&](size_t i) {
      return &program_.constants[~in[i < in.size() ? i : 0] * program_.lanes];
    };
    std::vector<uint64_t> result(program_.lanes);
    Evaluate(operation, lanes(0), lanes(1), lanes(2), result.data(),
             program_.lanes);
    return Intern(result);
  }
  Register result = NewRegister();
  Append({.operation = operation, .out = {result}, .in = std::move(in)});
  return just_computed_ = result;
}

Register Builder::Compute(Op op, Type type, Registers in) {
  return Compute({.op = op, .type = type}, std::move(in));
}

Register Builder::Convert(Type to, Type from, Register value) {
  if (to == from || (!to.is_float() && from.kind == Type::kUnsigned &&
                     to.bits >= from.bits)) {
    return value;
  }
  return Compute({.op = Op::kConvert, .type = to, .from = from}, {value});
}

Register Builder::Compare(int relations, Type type, Register a, Register b) {
  return Compute({.op = Op::kCompare,
                  .type = type,
                  .relations = static_cast<uint8_t>(relations)},
                 {a, b});
}

Register Builder::Select(Register condition, Register if_true,
                         Register if_false) {
  if (condition == Constant(1)) return if_true;
  if (condition == Constant(0)) return if_false;
  return Compute(Op::kSelect, kU64, {condition, if_true, if_false});
}

Register Builder::Not(Type type, Register value) {
  return Compute(Op::kXor, kU64, {value, Constant(LowBits(type.bits))});
}

Register Builder::Negate(Type type, Register value) {
  if (!type.is_float()) return Compute(Op::kSub, type, {Constant(0), value});
  return Compute(Op::kXor, kU64, {value, Constant(type.sign_bit())});
}

Register Builder::Abs(Type type, Register value) {
  if (type.is_float()) return Extract(value, 0, type.bits - 1);
  return Compute(Op::kMax, Signed(type.bits), {value, Negate(type, value)});
}

Register Builder::CopySign(Type type, Register magnitude, Register sign) {
  Register bit = Compute(Op::kAnd, kU64, {sign, Constant(type.sign_bit())});
  return Compute(Op::kOr, kU64, {Abs(type, magnitude), bit});
}

Register Builder::IsInClass(Type type, Register value, Register classes) {
  Register bit = Compute(Op::kClassify, type, {value});
  return Compare(kGreater, kU32, Compute(Op::kAnd, kU32, {bit, classes}),
                 Constant(0));
}

Register Builder::Extract(Register value, int first_bit, int bits) {
  return Compute(Op::kShiftRight, Unsigned(bits), {value, Constant(first_bit)});
}

Register Builder::Pack(absl::Span<const Register> parts, int bits) {
  Register result = parts[0];
  for (size_t i = 1; i < parts.size(); ++i) {
    Register shifted =
        Compute(Op::kShiftLeft, kU64, {parts[i], Constant(i * bits)});
    result = Compute(Op::kOr, kU64, {result, shifted});
  }
  return result;
}

Register Builder::ReadSpecial(Special special, int axis) {
  Register result = NewRegister();
  Append({.opcode = Opcode::kSpecial,
          .special = special,
          .immediate = axis,
          .out = {result}});
  return just_computed_ = result;
}

int Builder::AddMatrixForm(std::string_view name,
                           absl::FunctionRef<MatrixForm()> make) {
  auto [it, added] = matrix_forms_.try_emplace(name, matrix_forms_.size());
  if (added) program_.matrix_forms.push_back(make());
  return it->second;
}

int64_t Builder::AddParameter(int64_t bytes, int64_t alignment) {
  int offset = RoundUp(program_.parameter_bytes, alignment);
  program_.parameters.push_back({offset, static_cast<int>(bytes)});
  program_.parameter_bytes = offset + bytes;
  return offset;
}

int64_t Builder::AllocateLocal(int64_t bytes, int64_t alignment) {
  int64_t offset = RoundUp(program_.local_bytes, alignment);
  program_.local_bytes = offset + bytes;
  return offset;
}

int64_t Builder::AllocateShared(int64_t bytes, int64_t alignment) {
  int64_t offset = RoundUp(program_.static_shared_bytes, alignment);
  program_.static_shared_bytes = offset + bytes;
  return offset;
}

Register Builder::DynamicShared(int64_t alignment) {
  dynamic_shared_alignment_ = std::max(dynamic_shared_alignment_, alignment);
  return ReadSpecial(Special::kDynamicSharedBase);
}

}  // namespace xla::sim
