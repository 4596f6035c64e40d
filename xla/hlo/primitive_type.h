// Element types, and the bit formats of the floating-point ones.
#ifndef XLA_HLO_PRIMITIVE_TYPE_H_
#define XLA_HLO_PRIMITIVE_TYPE_H_

#include <cstdint>
#include <optional>
#include <string_view>

namespace xla {

enum class PrimitiveType : uint8_t {
  kPred,
  kS1,
  kS2,
  kS4,
  kS8,
  kS16,
  kS32,
  kS64,
  kU1,
  kU2,
  kU4,
  kU8,
  kU16,
  kU32,
  kU64,
  kF16,
  kBF16,
  kF32,
  kF64,
  kF4E2M1FN,
  kF8E3M4,
  kF8E4M3,
  kF8E4M3FN,
  kF8E4M3FNUZ,
  kF8E4M3B11FNUZ,
  kF8E5M2,
  kF8E5M2FNUZ,
  kF8E8M0FNU,
  kC64,
  kC128,
  kToken,
  kOpaque,
  kTuple,
  kBuffer,
};

// The name in HLO text, such as "bf16".
std::string_view PrimitiveTypeName(PrimitiveType type);
std::optional<PrimitiveType> ParsePrimitiveType(std::string_view name);

template <typename Sink>
void AbslStringify(Sink& sink, PrimitiveType type) {
  sink.Append(PrimitiveTypeName(type));
}

// The bits that hold a value: 1 for pred, 0 for what is not an array.
int BitWidth(PrimitiveType type);
// The bytes that an element takes. Types under 8 bits take a whole byte.
int ByteWidth(PrimitiveType type);

bool IsFloat(PrimitiveType type);
bool IsSignedInteger(PrimitiveType type);
bool IsUnsignedInteger(PrimitiveType type);
bool IsInteger(PrimitiveType type);  // Not pred.
bool IsComplex(PrimitiveType type);
bool IsArrayType(PrimitiveType type);

// f32 for c64, f64 for c128, and any other type unchanged.
PrimitiveType ComponentType(PrimitiveType type);

// The range of an integer type or of pred.
int64_t MinInteger(PrimitiveType type);
uint64_t MaxInteger(PrimitiveType type);

struct FloatFormat {
  // How the format spells what is not a finite number.
  enum class Specials : uint8_t {
    kIeee,               // The top exponent holds infinities and NaNs.
    kNanIsAllOnes,       // No infinity.
    kNanIsNegativeZero,  // No infinity, and one zero.
    kNone,
  };
  int exponent_bits = 0;
  int mantissa_bits = 0;  // Without the implicit one.
  int bias = 0;
  Specials specials = Specials::kIeee;
};

const FloatFormat& FormatOf(PrimitiveType float_type);

// Exact. A NaN keeps its sign.
double DecodeFloat(PrimitiveType float_type, uint64_t bits);

// Rounds to nearest, ties to even. Overflow gives infinity if the type has
// one, else NaN if it has one, else the largest value.
uint64_t EncodeFloat(PrimitiveType float_type, double value);

}  // namespace xla

#endif  // XLA_HLO_PRIMITIVE_TYPE_H_
