// A reduction or a product with too few results to fill the device first makes
// partial results, over parts of its longest reduced dimension.
#include <algorithm>
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "xla/base/math.h"
#include "xla/fusion/preparation_rules.h"
#include "xla/hlo/module.h"

namespace xla {
namespace {

// A block should read at least this much to pay for a second kernel.
constexpr int64_t kBytesPerBlock = 32 << 10;
constexpr int64_t kBlocksPerCore = 4;
constexpr int64_t kLeastParts = 4;
// Results that lie side by side share a block, or loads would not coalesce.
constexpr int64_t kResultsSideBySide = 32;
constexpr int64_t kProductTileSide = 64;

struct Cut {
  // Whole vectors, and if possible no padding.
  Cut(int64_t size, int64_t wanted_parts) : size(size) {
    const int64_t step = size > 64 * wanted_parts ? 8 : 1;
    const int64_t shortest = RoundUp(CeilDiv(size, wanted_parts), step);
    length = shortest;
    while (length < 2 * shortest && size % length != 0) length += step;
    if (size % length != 0) length = shortest;
    parts = CeilDiv(size, length);
  }

  // Turns `dimension` into the parts, followed by their length.
  HloInstruction* Apply(HloInstruction* array, int64_t dimension,
                        HloInstruction* padding) const {
    const Shape& shape = array->shape();
    std::vector<int64_t> sizes(shape.dimensions().begin(),
                               shape.dimensions().end());
    sizes[dimension] = length;
    sizes.insert(sizes.begin() + dimension, parts);
    if (parts * length > size) {
      PaddingConfig config(shape.rank());
      config[dimension].edge_padding_high = parts * length - size;
      array = MakePad(array, padding, config);
    }
    return MakeReshape(array, sizes);
  }

  int64_t size;
  int64_t length;
  int64_t parts;
};

int64_t WantedParts(int64_t blocks, int64_t bytes,
                    const DeviceDescription& device) {
  if (blocks >= device.cores) return 1;
  return std::min(kBlocksPerCore * device.cores, bytes / kBytesPerBlock) /
         blocks;
}

// The place in `dimensions` of the longest one.
size_t Longest(const Shape& shape, absl::Span<const int64_t> dimensions) {
  const std::vector<int64_t> sizes = SizesOf(shape, dimensions);
  return absl::c_max_element(sizes) - sizes.begin();
}

// Where `dimensions` are once the parts have been put in at `cut`.
std::vector<int64_t> After(int64_t cut, absl::Span<const int64_t> dimensions) {
  std::vector<int64_t> moved;
  for (int64_t i : dimensions) moved.push_back(i < cut ? i : i + 1);
  return moved;
}

}  // namespace

void SplitLongReduction(HloInstruction* reduce,
                        const DeviceDescription& device) {
  const absl::Span<const int64_t> reduced = reduce->dimensions();
  if (reduced.empty()) return;
  const Shape& input = reduce->operand(0)->shape();
  const int64_t side_by_side =
      Product(input.dimensions().subspan(*absl::c_max_element(reduced) + 1));
  const int64_t blocks =
      CeilDiv(input.element_count() / Product(SizesOf(input, reduced)),
              std::min(side_by_side, kResultsSideBySide));
  const int64_t dimension = reduced[Longest(input, reduced)];
  const int64_t size = input.dimensions(dimension);
  const int64_t wanted =
      std::min(size, WantedParts(blocks, input.byte_size(), device));
  if (wanted < kLeastParts) return;

  const Cut cut(size, wanted);
  const std::vector<int64_t> inner = After(dimension, reduced);
  const std::vector<int64_t> kept = OtherDimensions(input.rank() + 1, {inner});
  const auto initial = InitialValuesOf(*reduce);
  Arrays operands(reduce->operands().begin(), reduce->operands().end());
  std::vector<Shape> shapes;
  for (size_t i = 0; i < initial.size(); ++i) {
    operands[i] = cut.Apply(operands[i], dimension, initial[i]);
    shapes.emplace_back(operands[i]->shape().element_type(),
                        SizesOf(operands[i]->shape(), kept));
  }
  HloComputation* computation = reduce->parent();
  HloInstruction* partial = computation->AddClone(
      *reduce, shapes.size() == 1 ? shapes[0] : Shape::Tuple(shapes), operands);
  partial->set_dimensions(inner);
  absl::c_copy(SplitIntoLeaves(partial), operands.begin());
  HloInstruction* total = computation->AddClone(*reduce, operands);
  total->set_dimensions({absl::c_find(kept, dimension) - kept.begin()});
  computation->ReplaceInstruction(reduce, total);
}

void SplitLongProduct(HloInstruction* dot, const DeviceDescription& device,
                      const CompileOptions& options) {
  DotDimensionNumbers numbers = dot->dot_dimension_numbers();
  const Shape& lhs = dot->operand(0)->shape();
  const Shape& result = dot->shape();
  const PrimitiveType type = result.element_type();
  if (numbers.lhs_contracting_dimensions.empty() ||
      type == PrimitiveType::kPred) {
    return;
  }
  const int64_t batch = Product(SizesOf(lhs, numbers.lhs_batch_dimensions));
  const int64_t rows =
      lhs.element_count() / batch /
      Product(SizesOf(lhs, numbers.lhs_contracting_dimensions));
  const int64_t columns = result.element_count() / batch / rows;
  const int64_t side =
      std::min(rows, columns) == 1 ? kResultsSideBySide / 4 : kProductTileSide;
  const size_t longest = Longest(lhs, numbers.lhs_contracting_dimensions);
  const int64_t size =
      lhs.dimensions(numbers.lhs_contracting_dimensions[longest]);
  const int64_t wanted = std::min(
      size / (8 * kProductTileSide),
      WantedParts(batch * CeilDiv(rows, side) * CeilDiv(columns, side),
                  lhs.byte_size() + dot->operand(1)->shape().byte_size(),
                  device));
  if (wanted < kLeastParts) return;

  // The parts become the first batch dimension.
  const Cut cut(size, wanted);
  if (IsFloat(type)) {
    options.Note(
        RemarkKind::kRewrite, *dot,
        absl::StrCat("Split-K: its sum of ", size, " terms is taken in ",
                     cut.parts, " parts, which a second kernel adds."));
  }
  HloComputation* computation = dot->parent();
  auto split = [&](HloInstruction* operand, std::vector<int64_t>& batched,
                   std::vector<int64_t>& contracted) {
    const int64_t dimension = contracted[longest];
    contracted = After(dimension, contracted);
    batched = After(dimension, batched);
    batched.insert(batched.begin(), dimension);
    const Shape scalar = Shape::Scalar(operand->shape().element_type());
    return cut.Apply(operand, dimension, MakeZeros(computation, scalar));
  };
  const Arrays operands = {split(dot->operand(0), numbers.lhs_batch_dimensions,
                                 numbers.lhs_contracting_dimensions),
                           split(dot->operand(1), numbers.rhs_batch_dimensions,
                                 numbers.rhs_contracting_dimensions)};
  std::vector<int64_t> sizes = {cut.parts};
  absl::c_copy(result.dimensions(), std::back_inserter(sizes));
  const PrimitiveType wide = SummedType(type);
  HloInstruction* partial =
      computation->AddClone(*dot, Shape(wide, sizes), operands);
  partial->set_dot_dimension_numbers(numbers);
  HloInstruction* total =
      MakeReduce(partial, MakeScalar(computation, wide, 0), {0},
                 MakeReducer(computation->parent(), HloOpcode::kAdd, wide));
  computation->ReplaceInstruction(
      dot, wide == type ? total : MakeConvert(total, type));
}

}  // namespace xla
