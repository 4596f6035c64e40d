// The shapes of products, factorizations, transforms and normalizations.
#include <cstdint>
#include <iterator>
#include <string_view>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "xla/base/status.h"
#include "xla/hlo/shape_rules.h"

namespace xla::shape_rules {
namespace {

// The dimensions `rhs_dropped` appear in no product.
absl::StatusOr<Shape> Contraction(const HloInstruction& instruction,
                                  Dimensions rhs_dropped) {
  const Shape& lhs = ShapeOf(instruction, 0);
  const Shape& rhs = ShapeOf(instruction, 1);
  const auto [lhs_contracting, rhs_contracting, lhs_batch, rhs_batch] =
      instruction.dot_dimension_numbers();
  const std::vector<int64_t> rhs_bound =
      Joined(Joined(rhs_batch, rhs_contracting), rhs_dropped);
  XLA_RETURN_IF_ERROR(CheckDimensions("lhs batch and contracting dimensions",
                                      Joined(lhs_batch, lhs_contracting),
                                      lhs.rank()));
  XLA_RETURN_IF_ERROR(CheckDimensions(
      rhs_dropped.empty() ? "rhs batch and contracting dimensions"
                          : "rhs batch, contracting and group dimensions",
      rhs_bound, rhs.rank()));
  XLA_REQUIRE(SizesOf(lhs, lhs_contracting) == SizesOf(rhs, rhs_contracting),
              "the contracting dimensions have the sizes ",
              Braced(SizesOf(lhs, lhs_contracting)), " in ", lhs, ", but ",
              Braced(SizesOf(rhs, rhs_contracting)), " in ", rhs);
  XLA_REQUIRE(SizesOf(lhs, lhs_batch) == SizesOf(rhs, rhs_batch),
              "the batch dimensions have the sizes ",
              Braced(SizesOf(lhs, lhs_batch)), " in ", lhs, ", but ",
              Braced(SizesOf(rhs, rhs_batch)), " in ", rhs);
  XLA_ASSIGN_OR_RETURN(const PrimitiveType type, ProductType(instruction));
  const std::vector<int64_t> lhs_kept = Joined(
      lhs_batch, OtherDimensions(lhs.rank(), {lhs_batch, lhs_contracting}));
  return Shape(type,
               Joined(SizesOf(lhs, lhs_kept),
                      SizesOf(rhs, OtherDimensions(rhs.rank(), {rhs_bound}))));
}

// The groups are the same everywhere, or vary over the batch and over the
// dimensions of the ragged one's kind that come before it.
absl::Status CheckGroupSizes(const HloInstruction& instruction,
                             int64_t ragged) {
  const Shape& lhs = ShapeOf(instruction, 0);
  const Shape& sizes = ShapeOf(instruction, 2);
  const DotDimensionNumbers numbers = instruction.dot_dimension_numbers();
  const std::vector<int64_t>& batch = numbers.lhs_batch_dimensions;
  const std::vector<int64_t>& contracting = numbers.lhs_contracting_dimensions;
  std::vector<int64_t> outer =
      Joined(batch, absl::c_linear_search(contracting, ragged)
                        ? contracting
                        : OtherDimensions(lhs.rank(), {batch, contracting}));
  outer.erase(absl::c_find(outer, ragged), outer.end());
  XLA_REQUIRE(IsInteger(sizes.element_type()) && sizes.rank() > 0,
              Describe(instruction, 2), ", but must have rows of integers");
  const Dimensions rows = sizes.dimensions().first(sizes.rank() - 1);
  XLA_REQUIRE(rows.empty() || rows == SizesOf(lhs, outer),
              Describe(instruction, 2), ", but must have one row, or ",
              Braced(SizesOf(lhs, outer)), " of them");
  return absl::OkStatus();
}

absl::Status CheckSquareMatrices(const HloInstruction& instruction) {
  const Shape& a = ShapeOf(instruction, 0);
  XLA_REQUIRE(IsFloat(ComponentType(a.element_type())), "it is not defined on ",
              a.element_type());
  XLA_REQUIRE(
      a.rank() >= 2 && a.dimensions(a.rank() - 2) == a.dimensions().back(),
      Describe(instruction, 0), ", but must hold square matrices");
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<PrimitiveType> ProductType(const HloInstruction& instruction) {
  const size_t precisions =
      instruction.GetInts(Attribute::kOperandPrecision).size();
  XLA_REQUIRE(precisions == 0 || precisions == 2, "operand_precision has ",
              precisions, " entries for 2 operands");
  if (instruction.shape().is_array()) return instruction.shape().element_type();
  const PrimitiveType lhs = ShapeOf(instruction, 0).element_type();
  const PrimitiveType rhs = ShapeOf(instruction, 1).element_type();
  return BitWidth(rhs) > BitWidth(lhs) ? rhs : lhs;
}

absl::StatusOr<Shape> Dot(const HloInstruction& instruction) {
  return Contraction(instruction, {});
}

absl::StatusOr<Shape> RaggedDot(const HloInstruction& instruction) {
  const Dimensions ragged = instruction.GetInts(Attribute::kLhsRaggedDims);
  const Dimensions group = instruction.GetInts(Attribute::kRhsGroupDims);
  XLA_REQUIRE(ragged.size() == 1, "lhs_ragged_dims must have one entry");
  XLA_RETURN_IF_ERROR(CheckDimensions("lhs_ragged_dims", ragged,
                                      ShapeOf(instruction, 0).rank()));
  XLA_ASSIGN_OR_RETURN(Shape product, Contraction(instruction, group));
  XLA_RETURN_IF_ERROR(CheckGroupSizes(instruction, ragged[0]));
  const int64_t groups = ShapeOf(instruction, 2).dimensions().back();
  const bool is_contracting = absl::c_linear_search(
      instruction.GetInts(Attribute::kLhsContractingDims), ragged[0]);
  if (is_contracting ||
      absl::c_linear_search(instruction.GetInts(Attribute::kLhsBatchDims),
                            ragged[0])) {
    XLA_REQUIRE(group.empty(),
                "rhs_group_dims must be empty when a batch or contracting "
                "dimension is ragged");
  } else {
    XLA_REQUIRE(SizesOf(ShapeOf(instruction, 1), group) == std::vector{groups},
                "rhs_group_dims must name one dimension of the size ", groups,
                ": ", Describe(instruction, 1));
  }
  if (!is_contracting) return product;
  return Shape(product.element_type(), Joined({groups}, product.dimensions()));
}

absl::StatusOr<Shape> ScaledDot(const HloInstruction& instruction) {
  const auto divides = [](int64_t blocks, int64_t size) {
    return blocks == 0 ? size == 0 : size % blocks == 0;
  };
  for (int64_t i = 0; i < 4; ++i) {
    XLA_REQUIRE(!IsComplex(ShapeOf(instruction, i).element_type()),
                Describe(instruction, i), ", but must be real");
  }
  for (int64_t i = 0; i < 2; ++i) {
    const Shape& scale = ShapeOf(instruction, i + 2);
    XLA_REQUIRE(
        scale.is_scalar() ||
            absl::c_equal(scale.dimensions(),
                          ShapeOf(instruction, i).dimensions(), divides),
        "a scale is a scalar or has sizes that divide its operand's, "
        "but ",
        Describe(instruction, i), " and ", Describe(instruction, i + 2));
  }
  return Contraction(instruction, {});
}

absl::StatusOr<Shape> Cholesky(const HloInstruction& instruction) {
  XLA_RETURN_IF_ERROR(CheckSquareMatrices(instruction));
  return ShapeOf(instruction, 0);
}

absl::StatusOr<Shape> TriangularSolve(const HloInstruction& instruction) {
  XLA_RETURN_IF_ERROR(CheckSquareMatrices(instruction));
  XLA_REQUIRE(instruction.GetInt(Attribute::kTransposeA) != 0,
              "transpose_a must be NO_TRANSPOSE, TRANSPOSE or ADJOINT");
  const Shape& a = ShapeOf(instruction, 0);
  const Shape& b = ShapeOf(instruction, 1);
  std::vector<int64_t> sizes = Joined({}, a.dimensions());
  const int64_t free =
      a.rank() - (instruction.GetBool(Attribute::kLeftSide) ? 1 : 2);
  if (b.rank() == a.rank()) sizes[free] = b.dimensions(free);
  XLA_RETURN_IF_ERROR(
      CheckOperandIs(instruction, 1, Shape(a.element_type(), sizes)));
  return b;
}

absl::StatusOr<Shape> Fft(const HloInstruction& instruction) {
  const Shape& input = ShapeOf(instruction, 0);
  const PrimitiveType real = ComponentType(input.element_type());
  const std::string_view kind =
      InfoOf(Attribute::kFftType)
          .values[instruction.GetInt(Attribute::kFftType)];
  const Dimensions length = instruction.GetInts(Attribute::kFftLength);
  XLA_REQUIRE(!length.empty() && length.size() <= 3 &&
                  std::ssize(length) <= input.rank() && length.back() >= 0,
              "fft_length ", Braced(length),
              " must give the sizes of the last 1 to 3 dimensions: ",
              Describe(instruction, 0));
  XLA_REQUIRE(real == PrimitiveType::kF32 || real == PrimitiveType::kF64,
              "it is not defined on ", real);
  const PrimitiveType complex =
      real == PrimitiveType::kF32 ? PrimitiveType::kC64 : PrimitiveType::kC128;

  std::vector<int64_t> sizes =
      Joined(Joined({}, input.dimensions().first(input.rank() - length.size())),
             length);
  const Shape signal(kind == "RFFT" || kind == "IRFFT" ? real : complex, sizes);
  // A real signal's spectrum is symmetric, so only half of it is kept.
  if (signal.element_type() == real && sizes.back() > 0)
    sizes.back() = sizes.back() / 2 + 1;
  const Shape spectrum(complex, sizes);
  const bool is_inverse = kind == "IFFT" || kind == "IRFFT";
  XLA_RETURN_IF_ERROR(
      CheckOperandIs(instruction, 0, is_inverse ? spectrum : signal));
  return is_inverse ? signal : spectrum;
}

absl::StatusOr<Shape> BatchNorm(const HloInstruction& instruction) {
  const Shape& input = ShapeOf(instruction, 0);
  const int64_t feature = instruction.GetInt(Attribute::kFeatureIndex);
  XLA_REQUIRE(IsFloat(input.element_type()), "it is not defined on ",
              input.element_type());
  XLA_RETURN_IF_ERROR(
      CheckDimensions("feature_index", {feature}, input.rank()));
  const Shape features(input.element_type(), {input.dimensions(feature)});
  for (int64_t i = 1; i < instruction.operand_count(); ++i) {
    const bool is_gradient =
        instruction.opcode() == HloOpcode::kBatchNormGrad && i == 4;
    XLA_RETURN_IF_ERROR(
        CheckOperandIs(instruction, i, is_gradient ? input : features));
  }
  if (instruction.opcode() == HloOpcode::kBatchNormInference) return input;
  return Shape::Tuple({input, features, features});
}

}  // namespace xla::shape_rules
