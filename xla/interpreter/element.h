// One element of any type, complex ones included.
#ifndef XLA_INTERPRETER_ELEMENT_H_
#define XLA_INTERPRETER_ELEMENT_H_

#include <complex>
#include <cstdint>

#include "xla/hlo/literal.h"
#include "xla/hlo/primitive_type.h"

namespace xla::interpreter {

// An element of a real type, as Literal::GetBits gives it.
using Bits = uint64_t;
// The same for any type. A complex number has its real part in its low half.
using Element = unsigned __int128;
using Complex = std::complex<double>;

Element ReadElement(const Literal& array, int64_t i);
void WriteElement(Literal& array, int64_t i, Element element);

// A real type has no imaginary part: it reads as 0, and is dropped on writing.
Complex DecodeComplex(PrimitiveType type, Element element);
Element EncodeComplex(PrimitiveType type, Complex value);

// HLO's `convert` between any two types.
Element Convert(PrimitiveType from, PrimitiveType to, Element element);

}  // namespace xla::interpreter

#endif  // XLA_INTERPRETER_ELEMENT_H_
