// What elementwise operations do to one element.
#ifndef XLA_INTERPRETER_SCALAR_OPERATION_H_
#define XLA_INTERPRETER_SCALAR_OPERATION_H_

#include <cstdint>

#include "xla/hlo/instruction.h"
#include "xla/hlo/opcode.h"
#include "xla/hlo/primitive_type.h"

namespace xla::interpreter {

// An element of a real type, as Literal::GetBits gives it.
using Bits = uint64_t;

// Float operations are done in double and rounded once to their type.
class ScalarOperation {
 public:
  explicit ScalarOperation(const HloInstruction& elementwise);

  // Operands that the operation does not have are ignored.
  Bits operator()(Bits a, Bits b, Bits c) const;

 private:
  Bits OnFloats(HloOpcode opcode, Bits a, Bits b) const;
  Bits OnIntegers(HloOpcode opcode, Bits a, Bits b) const;
  bool Compare(Bits a, Bits b) const;

  HloOpcode opcode_;
  PrimitiveType type_;  // Of the last operand.
  PrimitiveType result_type_;
  bool is_float_;
  bool is_signed_;
  int width_;
  ComparisonDirection direction_;
  bool is_total_order_;
  int64_t exponent_bits_;
  int64_t mantissa_bits_;
};

// A key that orders integers by value, and floats from -NaN through -0 and 0 to
// NaN.
uint64_t TotalOrderKey(PrimitiveType type, Bits bits);

}  // namespace xla::interpreter

#endif  // XLA_INTERPRETER_SCALAR_OPERATION_H_
