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
constexpr int64_t kLeastProductDepth = 8 * kProductTileSide;
// For the column sums of a kernel whose blocks hold whole rows.
constexpr int64_t kRowBlocksPerCore = 2;
constexpr int64_t kLeastRowsPerBlock = 16;
constexpr size_t kMostNeighbours = 128;

struct Cut {
  // Whole vectors, and if possible no padding.
  Cut(int64_t size, int64_t wanted_parts)
      : Cut(size, wanted_parts, size > 64 * wanted_parts ? 8 : 1) {}
  Cut(int64_t size, int64_t wanted_parts, int64_t step) : size(size) {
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

// Whether the rows, of which `reduce` sums the columns, are reduced too: those
// of its input, or of an array joined to that element for element.
bool HasReducedRows(const HloInstruction& reduce) {
  const Shape& input = reduce.operand(0)->shape();
  const std::vector<int64_t> row =
      OtherDimensions(input.rank(), {reduce.dimensions()});
  if (row.empty() || row.front() != std::ssize(reduce.dimensions())) {
    return false;
  }
  std::vector<const HloInstruction*> found = {reduce.operand(0)};
  auto add = [&](const HloInstruction* hlo) {
    if (hlo->opcode() != HloOpcode::kBroadcast &&
        hlo->shape().dimensions() == input.dimensions() &&
        !absl::c_linear_search(found, hlo)) {
      found.push_back(hlo);
    }
  };
  for (size_t i = 0; i < std::min(found.size(), kMostNeighbours); ++i) {
    const HloInstruction* hlo = found[i];
    for (const HloInstruction* user : hlo->users()) {
      if (user->IsElementwise()) add(user);
      if (user->opcode() == HloOpcode::kReduce &&
          absl::c_is_permutation(user->dimensions(), row)) {
        return true;
      }
    }
    if (hlo->IsElementwise()) absl::c_for_each(hlo->operands(), add);
  }
  return false;
}

// Partial sums over a few rows each, which the kernel that reduces those rows
// can make on its way. A barrier keeps the total out of that kernel.
bool SplitBesideRows(HloInstruction* reduce, const DeviceDescription& device) {
  if (reduce->operand_count() != 2 || !HasReducedRows(*reduce)) return false;
  HloInstruction* input = reduce->operand(0);
  const int64_t columns = reduce->shape().element_count();
  const int64_t rows = input->shape().element_count() / columns;
  const int64_t wanted =
      std::min(kRowBlocksPerCore * device.cores, rows / kLeastRowsPerBlock);
  if (wanted < kLeastParts) return false;
  const Cut cut(rows, wanted, /*step=*/1);
  HloComputation* computation = reduce->parent();
  HloInstruction* init = reduce->operand(1);
  HloInstruction* partial =
      MakeReduce(cut.Apply(MakeReshape(input, {rows, columns}), 0, init), init,
                 {1}, reduce->to_apply());
  HloInstruction* kept = computation->AddInstruction(
      HloOpcode::kOptimizationBarrier, partial->shape(), {partial});
  computation->ReplaceInstruction(
      reduce, MakeReshape(MakeReduce(kept, init, {0}, reduce->to_apply()),
                          reduce->shape().dimensions()));
  return true;
}

// The sum of `partial` over `dimension`, as `type`.
HloInstruction* AddParts(HloInstruction* partial, int64_t dimension,
                         PrimitiveType type) {
  HloComputation* computation = partial->parent();
  const PrimitiveType wide = partial->shape().element_type();
  HloInstruction* total =
      MakeReduce(partial, MakeScalar(computation, wide, 0), {dimension},
                 MakeReducer(computation->parent(), HloOpcode::kAdd, wide));
  return wide == type ? total : MakeConvert(total, type);
}

void NoteSplit(const HloInstruction& product, int64_t terms, int64_t parts,
               const CompileOptions& options) {
  if (!IsFloat(product.shape().element_type())) return;
  options.Note(
      RemarkKind::kRewrite, product,
      absl::StrCat("Split-K: its sum of ", terms, " terms is taken in ", parts,
                   " parts, which a second kernel adds."));
}

// Cuts each of the `groups` runs of dimension `from` into `parts`, and makes
// the part the outermost digit of dimension `to`.
HloInstruction* MoveParts(HloInstruction* array, int64_t from, int64_t groups,
                          int64_t parts, int64_t to) {
  const absl::Span<const int64_t> old = array->shape().dimensions();
  std::vector<int64_t> sizes(old.begin(), old.end()), digits = sizes;
  digits[from] /= groups * parts;
  digits.insert(digits.begin() + from, {groups, parts});
  std::vector<int64_t> order;
  for (int64_t d = 0; d < std::ssize(old); ++d) {
    if (d == to) order.push_back(from + 1);
    if (d == from) order.push_back(from);
    order.push_back(d < from ? d : d + 2);
  }
  sizes[from] /= parts;
  sizes[to] *= parts;
  return MakeReshape(MakeTranspose(MakeReshape(array, digits), order), sizes);
}

}  // namespace

void SplitLongReduction(HloInstruction* reduce,
                        const DeviceDescription& device) {
  const absl::Span<const int64_t> reduced = reduce->dimensions();
  if (reduced.empty() || SplitBesideRows(reduce, device)) return;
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
      size / kLeastProductDepth,
      WantedParts(batch * CeilDiv(rows, side) * CeilDiv(columns, side),
                  lhs.byte_size() + dot->operand(1)->shape().byte_size(),
                  device));
  if (wanted < kLeastParts) return;

  // The parts become the first batch dimension.
  const Cut cut(size, wanted);
  NoteSplit(*dot, size, cut.parts, options);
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
  computation->ReplaceInstruction(dot, AddParts(partial, 0, type));
}

// The parts are runs of input features, which in a weight gradient are the
// batch. They become further groups.
void SplitLongConvolution(HloInstruction* conv, const DeviceDescription& device,
                          const CompileOptions& options) {
  const auto& numbers = conv->convolution_dimension_numbers();
  const Shape& result = conv->shape();
  const Shape& kernel = conv->operand(1)->shape();
  const PrimitiveType type = result.element_type();
  if (type == PrimitiveType::kPred || result.element_count() == 0) return;
  const int64_t output = numbers.output_feature_dimension;
  const bool by_batch = conv->batch_group_count() > 1;
  const int64_t groups =
      conv->batch_group_count() * conv->feature_group_count();
  const int64_t rows = result.element_count() / result.dimensions(output);
  const int64_t columns = result.dimensions(output) / groups;
  const int64_t terms = kernel.element_count() / result.dimensions(output);
  const int64_t features =
      kernel.dimensions(numbers.kernel_input_feature_dimension);
  const int64_t blocks =
      CeilDiv(rows, kProductTileSide) *
      (columns == 1 ? CeilDiv(groups, kResultsSideBySide)
                    : groups * CeilDiv(columns, kProductTileSide));
  const int64_t wanted = WantedParts(
      blocks, conv->operand(0)->shape().byte_size() + kernel.byte_size(),
      device);
  if (wanted < kLeastParts) return;
  // Under a small window, the features alone must fill a product's depth.
  const int64_t step = terms / features < kProductTileSide ? 16 : 1;
  int64_t parts =
      std::min({features, terms / kLeastProductDepth, wanted + wanted / 2});
  while (parts > 1 && features % (parts * step) != 0) --parts;
  if (parts <= 1) return;

  NoteSplit(*conv, terms, parts, options);
  const Arrays operands = {
      MoveParts(conv->operand(0), numbers.input_feature_dimension,
                conv->feature_group_count(), parts,
                by_batch ? numbers.input_batch_dimension
                         : numbers.input_feature_dimension),
      MoveParts(conv->operand(1), numbers.kernel_input_feature_dimension, 1,
                parts, numbers.kernel_output_feature_dimension)};
  std::vector<int64_t> sizes(result.dimensions().begin(),
                             result.dimensions().end());
  std::vector<int64_t> grouped = sizes;
  grouped[output] *= parts;
  sizes.insert(sizes.begin() + output, parts);
  HloInstruction* partial = conv->parent()->AddClone(
      *conv, Shape(SummedType(type), grouped), operands);
  partial->Set(
      by_batch ? Attribute::kBatchGroupCount : Attribute::kFeatureGroupCount,
      groups * parts);
  conv->parent()->ReplaceInstruction(
      conv, AddParts(MakeReshape(partial, sizes), output, type));
}

}  // namespace xla
