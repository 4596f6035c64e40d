// MFMA and WMMA, after AMD's CDNA and RDNA 3 instruction set guides.
#include <array>
#include <iterator>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "llvm/IR/IntrinsicsAMDGPU.h"
#include "xla/simulator/amdgpu/translator.h"

namespace xla::sim::amdgpu {
namespace {

namespace ids = llvm::Intrinsic;

struct Form {
  Type sum() const { return a == kF64 ? kF64 : a.is_float() ? kF32 : kS32; }
  // Bytes are packed in words, whatever type the intrinsic has for them.
  int per_register() const { return a.bits == 8 ? 4 : 1; }

  ids::ID id;
  int size;  // Both m and n.
  int k;
  Type a;
  Type b = a;
  bool is_wmma = false;
};

constexpr Type kS8 = Signed(8);

// The forms whose names mix fp8 and bf8 are left out, as nothing confirms them:
// Triton 3.6 passes their operands in the opposite order to the name's.
constexpr Form kForms[] = {
    {ids::amdgcn_mfma_f32_16x16x16f16, 16, 16, kF16},
    {ids::amdgcn_mfma_f32_16x16x32_f16, 16, 32, kF16},
    {ids::amdgcn_mfma_f32_32x32x8f16, 32, 8, kF16},
    {ids::amdgcn_mfma_f32_16x16x16bf16_1k, 16, 16, kBf16},
    {ids::amdgcn_mfma_f32_16x16x32_bf16, 16, 32, kBf16},
    {ids::amdgcn_mfma_f32_32x32x8bf16_1k, 32, 8, kBf16},
    {ids::amdgcn_mfma_f32_16x16x4f32, 16, 4, kF32},
    {ids::amdgcn_mfma_f32_32x32x2f32, 32, 2, kF32},
    {ids::amdgcn_mfma_f32_16x16x8_xf32, 16, 8, kTf32},
    {ids::amdgcn_mfma_f32_32x32x4_xf32, 32, 4, kTf32},
    {ids::amdgcn_mfma_f64_16x16x4f64, 16, 4, kF64},
    {ids::amdgcn_mfma_i32_16x16x16i8, 16, 16, kS8},
    {ids::amdgcn_mfma_i32_16x16x32_i8, 16, 32, kS8},
    {ids::amdgcn_mfma_i32_16x16x64_i8, 16, 64, kS8},
    {ids::amdgcn_mfma_f32_16x16x32_fp8_fp8, 16, 32, kE4m3, kE4m3},
    {ids::amdgcn_mfma_f32_16x16x32_bf8_bf8, 16, 32, kE5m2, kE5m2},
    {ids::amdgcn_mfma_scale_f32_16x16x128_f8f6f4, 16, 128, kE4m3},
    {ids::amdgcn_wmma_f32_16x16x16_f16, 16, 16, kF16, kF16, true},
    {ids::amdgcn_wmma_f32_16x16x16_bf16, 16, 16, kBf16, kBf16, true},
    {ids::amdgcn_wmma_i32_16x16x16_iu8, 16, 16, kS8, kS8, true},
};

// Lane l has row l % size of A and that column of B and of C. The groups of
// `size` lanes take turns at C's rows. In MFMA they divide k into runs, and in
// WMMA each has all of it.
MatrixForm Layout(const Form& form, int lanes) {
  const int size = form.size, groups = lanes / size;
  const int copies = form.is_wmma ? groups : 1;
  const int rows = form.is_wmma || form.a == kF64 ? 1 : 4;
  auto along_k = [&](int lane, int element) {
    return element + (form.is_wmma ? 0 : lane / size * (form.k / groups));
  };
  return {size,
          size,
          form.k,
          Fragment(
              size, form.k, lanes, form.a, form.per_register(),
              [&](int lane, int element) -> Fragment::Position {
                return {lane % size, along_k(lane, element)};
              },
              copies),
          Fragment(
              form.k, size, lanes, form.b, form.per_register(),
              [&](int lane, int element) -> Fragment::Position {
                return {along_k(lane, element), lane % size};
              },
              copies),
          Fragment(size, size, lanes, form.sum(), 1,
                   [&](int lane, int element) -> Fragment::Position {
                     const int turn = element / rows * groups + lane / size;
                     return {turn * rows + element % rows, lane % size};
                   })};
}

}  // namespace

Registers Translator::MultiplyMatrices(const llvm::IntrinsicInst& call) {
  const std::string_view name = call.getCalledFunction()->getName();
  const int lanes = b_.program().lanes;
  const Form* known = absl::c_find_if(
      kForms, [&](const Form& f) { return f.id == call.getIntrinsicID(); });
  if (known == std::end(kForms) || lanes != (known->is_wmma ? 32 : 64)) {
    return Refuse(name);
  }
  Form form = *known;
  Instruction product = {.opcode = Opcode::kMatrix};
  std::array<int, 3> operands = {0, 1, 2};
  if (form.id == ids::amdgcn_wmma_i32_16x16x16_iu8) {
    // A flag before each operand says whether it is signed.
    operands = {1, 3, 4};
    if (!Immediate(call, 0)) form.a = Unsigned(8);
    if (!Immediate(call, 2)) form.b = Unsigned(8);
    product.operation.saturate = Immediate(call, 5);
  } else if (form.id == ids::amdgcn_mfma_scale_f32_16x16x128_f8f6f4) {
    // Constant zeros for both scales select the instruction that has none.
    auto is_zero = [&](int i) {
      const auto* scale = llvm::dyn_cast<llvm::Constant>(call.getArgOperand(i));
      return scale != nullptr && scale->isNullValue();
    };
    if (!is_zero(6) || !is_zero(8) || Immediate(call, 3) > 1 ||
        Immediate(call, 4) > 1) {
      return Refuse("MFMA with scales, or on floats of under 8 bits");
    }
    if (Immediate(call, 3)) form.a = kE5m2;
    if (Immediate(call, 4)) form.b = kE5m2;
  } else if (!form.is_wmma &&
             (Immediate(call, 3) || Immediate(call, 4) || Immediate(call, 5))) {
    return Refuse("the broadcast controls of MFMA");
  }
  // This chip's 8-bit floats are not the standard ones.
  if (target_ == "gfx942" && form.a.is_float() && form.a.bits == 8) {
    form.a.nan = form.b.nan = Type::kNegativeZero;
  }
  product.immediate = b_.AddMatrixForm(
      absl::StrCat(name, form.a.is_signed(), form.b.is_signed(),
                   form.a == kE5m2, form.b == kE5m2),
      [&] { return Layout(form, lanes); });
  for (int i : operands) {
    const llvm::Value* operand = call.getArgOperand(i);
    Registers parts = Get(operand);
    if (i != operands[2] && operand->getType()->isIntegerTy(64)) {
      parts = Repack(parts, 64, 0, 32, 2);
    }
    absl::c_copy(parts, std::back_inserter(product.in));
  }
  return b_.EmitResults(product, RegisterCount(call.getType()));
}

}  // namespace xla::sim::amdgpu
