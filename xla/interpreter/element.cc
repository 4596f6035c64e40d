#include "xla/interpreter/element.h"

#include <bit>
#include <cstdint>
#include <cstring>

#include "xla/hlo/element_conversion.h"

namespace xla::interpreter {

Element ReadElement(const Literal& array, int64_t i) {
  if (array.element_type() != PrimitiveType::kC128) return array.GetBits(i);
  Element element = 0;
  std::memcpy(&element, &array.bytes()[i * sizeof(Element)], sizeof(Element));
  return element;
}

void WriteElement(Literal& array, int64_t i, Element element) {
  if (array.element_type() != PrimitiveType::kC128)
    return array.SetBits(i, static_cast<Bits>(element));
  std::memcpy(&array.mutable_bytes()[i * sizeof(Element)], &element,
              sizeof(Element));
}

Complex DecodeComplex(PrimitiveType type, Element element) {
  const PrimitiveType part = ComponentType(type);
  const int width = BitWidth(part);
  const auto decode = [&](Element bits) {
    return std::bit_cast<double>(ConvertElement(
        part, PrimitiveType::kF64, LowBits(static_cast<Bits>(bits), width)));
  };
  return {decode(element), IsComplex(type) ? decode(element >> width) : 0};
}

Element EncodeComplex(PrimitiveType type, Complex value) {
  const PrimitiveType part = ComponentType(type);
  const auto encode = [&](double x) -> Element {
    return ConvertElement(PrimitiveType::kF64, part, std::bit_cast<Bits>(x));
  };
  if (!IsComplex(type)) return encode(value.real());
  return encode(value.real()) | encode(value.imag()) << BitWidth(part);
}

Element Convert(PrimitiveType from, PrimitiveType to, Element element) {
  if (from == to) return element;
  if (IsComplex(from)) return EncodeComplex(to, DecodeComplex(from, element));
  return ConvertElement(from, ComponentType(to), static_cast<Bits>(element));
}

}  // namespace xla::interpreter
