// Arithmetic on arrays of lanes. A lane is 64 bits wide whatever its type, and
// the bits above the type's width are always zero.
#ifndef XLA_SIMULATOR_ENGINE_OPERATION_H_
#define XLA_SIMULATOR_ENGINE_OPERATION_H_

#include <cstdint>

// Compiles a function a second time for the host's vector unit, where the
// baseline of the architecture lacks it. The loader picks one.
#if defined(__x86_64__)
#define XLA_SIM_VECTORIZED \
  __attribute__((target_clones("arch=x86-64-v3", "default")))
#else
#define XLA_SIM_VECTORIZED
#endif

namespace xla::sim {

inline constexpr int kMaxLanes = 64;

constexpr uint64_t LowBits(int count) {
  return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1;
}

struct Type {
  enum Kind : uint8_t { kUnsigned, kSigned, kFloat };
  // Most 8-bit floats have no infinity, and give up just one pattern to NaN.
  enum Nan : uint8_t { kIeee, kAllOnes, kNegativeZero };

  constexpr bool is_float() const { return kind == kFloat; }
  constexpr bool is_signed() const { return kind == kSigned; }
  constexpr uint64_t sign_bit() const { return uint64_t{1} << (bits - 1); }
  constexpr uint64_t infinity() const {
    return LowBits(bits - 1) & ~LowBits(mantissa_bits);
  }
  bool operator==(const Type&) const = default;

  Kind kind = kUnsigned;
  uint8_t bits = 64;
  uint8_t mantissa_bits = 0;
  Nan nan = kIeee;
};

constexpr Type Unsigned(int bits) {
  return {Type::kUnsigned, static_cast<uint8_t>(bits)};
}
constexpr Type Signed(int bits) {
  return {Type::kSigned, static_cast<uint8_t>(bits)};
}
inline constexpr Type kPred = Unsigned(1);
inline constexpr Type kU32 = Unsigned(32);
inline constexpr Type kS32 = Signed(32);
inline constexpr Type kU64 = Unsigned(64);
// These four can be decoded, but not encoded.
inline constexpr Type kE4m3 = {Type::kFloat, 8, 3, Type::kAllOnes};
inline constexpr Type kE5m2 = {Type::kFloat, 8, 2};
inline constexpr Type kE4m3Fnuz = {Type::kFloat, 8, 3, Type::kNegativeZero};
inline constexpr Type kE5m2Fnuz = {Type::kFloat, 8, 2, Type::kNegativeZero};
inline constexpr Type kF16 = {Type::kFloat, 16, 10};
inline constexpr Type kBf16 = {Type::kFloat, 16, 7};
inline constexpr Type kTf32 = {Type::kFloat, 19, 10};
inline constexpr Type kF32 = {Type::kFloat, 32, 23};
inline constexpr Type kF64 = {Type::kFloat, 64, 52};

enum class Op : uint8_t {
  // For integers and floats.
  kMove,
  kSelect,  // a ? b : c
  kConvert,
  kCompare,
  kAdd,
  kSub,
  kMul,
  kMulAdd,
  kDiv,
  kRem,
  kMin,  // For floats, kMin and kMax prefer a number to a NaN.
  kMax,
  // For integers.
  kMulHigh,
  kAnd,
  kOr,
  kXor,
  kShiftLeft,  // Both shifts clamp the amount to the width.
  kShiftRight,
  kPopCount,
  kLeadingZeros,
  kReverseBits,
  kPickBytes,  // PTX's prmt.
  // For floats.
  kMinOrNan,
  kMaxOrNan,
  kSqrt,
  kRsqrt,
  kExp2,
  kLog2,
  kSin,
  kCos,
  kTanh,
  kRoundToIntegral,
  kLdexp,     // b is an s32.
  kFraction,  // The two results of frexp.
  kExponent,
  kClassify,  // One bit, numbered as for llvm.is.fpclass.
};

enum class Rounding : uint8_t { kNearestEven, kNearestAway, kZero, kDown, kUp };

// A comparison is the set of relations for which it is true.
enum Relation : uint8_t {
  kEqual = 1,
  kGreater = 2,
  kLess = 4,
  kUnordered = 8,
};

struct Operation {
  Op op = Op::kMove;
  Type type;  // Of the operands; for kConvert, of the result.
  Type from;  // The operand of kConvert.
  Rounding rounding = Rounding::kNearestEven;
  uint8_t relations = 0;
  bool flush_subnormals = false;
  bool saturate = false;  // To an integer's range, or to [0, 1].
};

// Computes `lanes` results. `out` overlaps no operand. Every operation is
// defined on all inputs, so idle lanes may hold anything.
void Evaluate(const Operation& operation, const uint64_t* a, const uint64_t* b,
              const uint64_t* c, uint64_t* out, int lanes);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_OPERATION_H_
