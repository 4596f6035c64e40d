#include "xla/gpu/type_expansion.h"

#include <cstdint>
#include <string_view>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

using enum PrimitiveType;

PrimitiveType TypeOf(const HloInstruction* hlo) {
  return hlo->shape().element_type();
}

PrimitiveType UnsignedLike(PrimitiveType type) {
  return *ParsePrimitiveType(absl::StrCat("u", BitWidth(type)));
}

// The pieces of a word lie along the last dimension, the lowest bits first.
HloInstruction* ExpandBitcastConvert(const HloInstruction& hlo) {
  HloComputation* computation = hlo.parent();
  const PrimitiveType from = UnsignedLike(TypeOf(hlo.operand(0)));
  const PrimitiveType to = UnsignedLike(TypeOf(&hlo));
  const bool splits = BitWidth(from) > BitWidth(to);
  const Shape pieces =
      (splits ? &hlo : hlo.operand(0))->shape().WithType(splits ? from : to);
  const int64_t last = pieces.rank() - 1;
  HloInstruction* shifts =
      MakeBinary(HloOpcode::kMultiply, MakeIota(computation, pieces, last),
                 MakeSplat(computation, pieces, BitWidth(splits ? to : from)));

  HloInstruction* bits = MakeBitcastConvert(hlo.operand(0), from);
  if (splits) {
    bits = MakeBroadcast(bits, pieces.dimensions(), OtherDimensions(last, {}));
    bits = As(to, MakeBinary(HloOpcode::kShiftRightLogical, bits, shifts));
  } else {
    bits = MakeReduce(MakeBinary(HloOpcode::kShiftLeft, As(to, bits), shifts),
                      MakeScalar(computation, to, 0), {last},
                      MakeReducer(computation->parent(), HloOpcode::kOr, to));
  }
  return MakeBitcastConvert(bits, TypeOf(&hlo));
}

// The algorithms that are not named here are met by exact products summed in
// f32, which is what a product with an algorithm gets.
HloInstruction* RoundForAlgorithm(std::string_view algorithm,
                                  HloInstruction* operand) {
  if (!IsFloat(TypeOf(operand))) return operand;
  if (absl::StartsWith(algorithm, "dot_f16_f16_")) return As(kF16, operand);
  if (algorithm == "dot_bf16_bf16_bf16" || algorithm == "dot_bf16_bf16_f32") {
    return As(kBF16, operand);
  }
  if (algorithm == "dot_f64_f64_f64") return As(kF64, operand);
  if (algorithm != "dot_tf32_tf32_f32" || BitWidth(TypeOf(operand)) < 32) {
    return operand;
  }
  HloInstruction* rounded =
      MakeUnary(HloOpcode::kReducePrecision, As(kF32, operand));
  rounded->Set(Attribute::kExponentBits, int64_t{8});
  rounded->Set(Attribute::kMantissaBits, int64_t{10});
  return rounded;
}

HloInstruction* ExpandProduct(HloInstruction* product) {
  const HloInstruction::List operands = {
      RoundForAlgorithm(product->algorithm(), product->operand(0)),
      RoundForAlgorithm(product->algorithm(), product->operand(1))};
  // Sums wrap alike in any wider integer.
  const PrimitiveType type = TypeOf(product);
  const PrimitiveType sum = IsInteger(type) && BitWidth(type) < 8 ? kS8 : type;
  if (sum == type && operands == product->operands()) return product;
  return As(type, product->parent()->AddClone(
                      *product, product->shape().WithType(sum), operands));
}

HloInstruction* Expand(HloInstruction* hlo) {
  switch (hlo->opcode()) {
    case HloOpcode::kBitcastConvert:
      return ActsElementwise(*hlo) ? hlo : ExpandBitcastConvert(*hlo);
    case HloOpcode::kConvolution:
    case HloOpcode::kDot:
      return ExpandProduct(hlo);
    default:
      return hlo;
  }
}

}  // namespace

bool ExpandTypes(HloModule& module) {
  bool changed = false;
  for (HloComputation* computation : module.computations()) {
    for (HloInstruction* hlo : computation->PostOrder()) {
      HloInstruction* expanded = Expand(hlo);
      changed |= expanded != hlo;
      computation->ReplaceInstruction(hlo, expanded);
    }
  }
  return changed;
}

}  // namespace xla
