// Identities of elementwise operations. Each holds for NaN, the infinities and
// both zeros: x + 0 is not x for floats, and x * 0 is not 0.
#include <cmath>
#include <cstdint>
#include <limits>

#include "absl/algorithm/container.h"
#include "xla/hlo/builder.h"
#include "xla/passes/algsimp/rules.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();

// The value of a splat of a real type, or null.
const Literal* SplatValue(HloInstruction* instruction) {
  const HloInstruction* scalar = SplatScalar(instruction);
  return scalar == nullptr || IsComplex(scalar->shape().element_type())
             ? nullptr
             : &scalar->literal();
}

// For floats the sign of a zero counts.
bool Is(HloInstruction* instruction, double value) {
  const Literal* splat = SplatValue(instruction);
  return splat != nullptr && splat->GetAsDouble(0) == value &&
         (!IsFloat(splat->element_type()) ||
          std::signbit(splat->GetAsDouble(0)) == std::signbit(value));
}

// Whether it is the type's lowest value, or its highest.
bool IsExtreme(HloInstruction* instruction, bool highest) {
  const Literal* splat = SplatValue(instruction);
  if (splat == nullptr) return false;
  const PrimitiveType type = splat->element_type();
  if (IsFloat(type)) return Is(instruction, highest ? kInfinity : -kInfinity);
  return splat->GetAsInt64(0) ==
         (highest ? static_cast<int64_t>(MaxInteger(type)) : MinInteger(type));
}

bool IsAllOnes(HloInstruction* instruction) {
  return IsSignedInteger(instruction->shape().element_type())
             ? Is(instruction, -1)
             : IsExtreme(instruction, /*highest=*/true);
}

// Rules for `x op c` where the operands could be swapped.
HloInstruction* SimplifyCommutative(HloOpcode opcode, HloInstruction* x,
                                    HloInstruction* c) {
  const bool is_float = IsFloat(x->shape().element_type());
  switch (opcode) {
    case HloOpcode::kAdd:
      return Is(c, -0.0) ? x : nullptr;
    case HloOpcode::kMultiply:
      if (!is_float && Is(c, 0)) return c;
      return Is(c, 1) ? x : nullptr;
    case HloOpcode::kMaximum:
      return x == c || IsExtreme(c, /*highest=*/false) ? x : nullptr;
    case HloOpcode::kMinimum:
      return x == c || IsExtreme(c, /*highest=*/true) ? x : nullptr;
    case HloOpcode::kAnd:
      if (Is(c, 0)) return c;
      return x == c || IsAllOnes(c) ? x : nullptr;
    case HloOpcode::kOr:
      if (IsAllOnes(c)) return c;
      return x == c || Is(c, 0) ? x : nullptr;
    case HloOpcode::kXor:
      return Is(c, 0) ? x : nullptr;
    default:
      return nullptr;
  }
}

// Three roundings are within the error of the power function, in f32 and f64.
HloInstruction* SmallPower(HloInstruction* x, HloInstruction* y) {
  auto times = [](HloInstruction* a, HloInstruction* b) {
    return MakeBinary(HloOpcode::kMultiply, a, b);
  };
  if (Is(y, 2)) return times(x, x);
  const PrimitiveType type = x->shape().element_type();
  if (!IsFloat(type) || BitWidth(type) < 32) return nullptr;
  if (Is(y, 3)) return times(times(x, x), x);
  if (!Is(y, 4)) return nullptr;
  HloInstruction* square = times(x, x);
  return times(square, square);
}

// Dividing by a power of two is multiplying by its exact reciprocal.
HloInstruction* SimplifyDivide(HloInstruction* x, HloInstruction* divisor) {
  if (Is(divisor, 1)) return x;
  const Literal* splat = SplatValue(divisor);
  if (splat == nullptr || !IsFloat(splat->element_type())) return nullptr;
  const double reciprocal = 1 / splat->GetAsDouble(0);
  int exponent = 0;
  if (std::abs(std::frexp(splat->GetAsDouble(0), &exponent)) != 0.5 ||
      !std::isnormal(reciprocal) ||
      Literal::Scalar(splat->element_type(), reciprocal).GetAsDouble(0) !=
          reciprocal) {
    return nullptr;
  }
  return MakeBinary(HloOpcode::kMultiply, x,
                    MakeSplat(x->parent(), x->shape(), reciprocal));
}

HloInstruction* SimplifyBinary(HloOpcode opcode, HloInstruction* x,
                               HloInstruction* y) {
  switch (opcode) {
    case HloOpcode::kSubtract:
    case HloOpcode::kShiftLeft:
    case HloOpcode::kShiftRightArithmetic:
    case HloOpcode::kShiftRightLogical:
      return Is(y, 0) ? x : nullptr;
    case HloOpcode::kDivide:
      return SimplifyDivide(x, y);
    case HloOpcode::kPower:
      if (Is(y, 1)) return x;
      return SmallPower(x, y);
    default:
      if (HloInstruction* simpler = SimplifyCommutative(opcode, x, y)) {
        return simpler;
      }
      return SimplifyCommutative(opcode, y, x);
  }
}

// Whether a later conversion cannot tell that this one happened. One from an
// integer to a float can: what would have wrapped then saturates.
bool Widens(PrimitiveType from, PrimitiveType to) {
  if (from == PrimitiveType::kPred) return !IsComplex(to) && BitWidth(to) >= 16;
  if (IsInteger(from) && IsInteger(to)) {
    return MinInteger(to) <= MinInteger(from) &&
           MaxInteger(from) <= MaxInteger(to);
  }
  if (!IsFloat(from) || !IsFloat(to) || BitWidth(to) < 16) return false;
  return FormatOf(from).exponent_bits <= FormatOf(to).exponent_bits &&
         FormatOf(from).mantissa_bits <= FormatOf(to).mantissa_bits &&
         (BitWidth(from) >= 16 || BitWidth(to) >= 32);
}

HloInstruction* SimplifyUnary(const HloInstruction* instruction,
                              HloInstruction* x) {
  const PrimitiveType type = instruction->shape().element_type();
  const bool is_repeated = x->opcode() == instruction->opcode();
  switch (instruction->opcode()) {
    case HloOpcode::kConvert:
      if (type == x->shape().element_type()) return x;
      return is_repeated && Widens(x->operand(0)->shape().element_type(),
                                   x->shape().element_type())
                 ? MakeConvert(x->operand(0), type)
                 : nullptr;
    case HloOpcode::kBitcastConvert:
      if (instruction->shape() == x->shape()) return x;
      return is_repeated && instruction->shape() == x->operand(0)->shape()
                 ? x->operand(0)
                 : nullptr;
    case HloOpcode::kNegate:
    case HloOpcode::kNot:
      return is_repeated ? x->operand(0) : nullptr;
    case HloOpcode::kAbs:
      return is_repeated ? x : nullptr;
    default:
      return nullptr;
  }
}

HloInstruction* SimplifySelect(HloInstruction* predicate,
                               HloInstruction* on_true,
                               HloInstruction* on_false) {
  if (on_true == on_false || Is(predicate, 1)) return on_true;
  if (Is(predicate, 0)) return on_false;
  if (predicate->opcode() == HloOpcode::kNot) {
    return MakeSelect(predicate->operand(0), on_false, on_true);
  }
  if (on_true->shape() == predicate->shape() && Is(on_false, 0)) {
    return MakeBinary(HloOpcode::kAnd, predicate, on_true);
  }
  return nullptr;
}

// Afterwards all operands of an elementwise operation have its dimensions.
HloInstruction* BroadcastScalarOperands(const HloInstruction* instruction) {
  const Shape& shape = instruction->shape();
  const auto is_implicit = [&](const HloInstruction* operand) {
    return operand->shape().rank() != shape.rank();
  };
  if (absl::c_none_of(instruction->operands(), is_implicit)) return nullptr;
  HloInstruction::List operands;
  for (HloInstruction* operand : instruction->operands()) {
    operands.push_back(is_implicit(operand)
                           ? MakeBroadcast(operand, shape.dimensions())
                           : operand);
  }
  return instruction->parent()->AddClone(*instruction, operands);
}

}  // namespace

HloInstruction* SimplifyArithmetic(HloInstruction* instruction) {
  const absl::Span<HloInstruction* const> operands = instruction->operands();
  if (operands.size() == 1) return SimplifyUnary(instruction, operands[0]);
  if (!instruction->IsElementwise() || !instruction->shape().is_array()) {
    return nullptr;
  }
  if (HloInstruction* explicit_form = BroadcastScalarOperands(instruction)) {
    return explicit_form;
  }
  if (instruction->opcode() == HloOpcode::kSelect) {
    return SimplifySelect(operands[0], operands[1], operands[2]);
  }
  if (operands.size() != 2) return nullptr;
  return SimplifyBinary(instruction->opcode(), operands[0], operands[1]);
}

}  // namespace xla
