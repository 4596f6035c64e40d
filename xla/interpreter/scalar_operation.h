// What elementwise operations do to one element.
#ifndef XLA_INTERPRETER_SCALAR_OPERATION_H_
#define XLA_INTERPRETER_SCALAR_OPERATION_H_

#include <cstdint>

#include "xla/hlo/instruction.h"
#include "xla/hlo/opcode.h"
#include "xla/hlo/primitive_type.h"
#include "xla/interpreter/element.h"

namespace xla::interpreter {

// Float operations are done in double and rounded once to their type.
class ScalarOperation {
 public:
  explicit ScalarOperation(const HloInstruction& elementwise);

  // Operands that the operation does not have are ignored.
  Element operator()(Element a, Element b, Element c) const;

 private:
  Element OnComplex(Element a, Element b, Element c) const;
  Bits OnReals(Bits a, Bits b, Bits c) const;
  Bits OnFloats(HloOpcode opcode, Bits a, Bits b) const;
  Bits OnIntegers(HloOpcode opcode, Bits a, Bits b) const;
  bool Compare(Bits a, Bits b) const;

  HloOpcode opcode_;
  PrimitiveType type_;  // Of the operands that are data.
  PrimitiveType result_type_;
  bool is_float_;
  bool is_complex_;
  bool is_signed_;
  int width_;
  ComparisonDirection direction_;
  bool is_total_order_;
  int64_t exponent_bits_;
  int64_t mantissa_bits_;
};

// Rounds the mantissa to nearest even, and then takes what lies outside the
// normal range of the narrower exponent to zero or infinity.
Bits ReducePrecision(PrimitiveType type, Bits bits, int64_t exponent_bits,
                     int64_t mantissa_bits);

// A key that orders integers by value, and floats from -NaN through -0 and 0 to
// NaN.
uint64_t TotalOrderKey(PrimitiveType type, Bits bits);

}  // namespace xla::interpreter

#endif  // XLA_INTERPRETER_SCALAR_OPERATION_H_
