// The rules for operations that combine or compare elements, and so must be
// kept from seeing the padding.
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/status.h"
#include "xla/hlo/builder.h"
#include "xla/hlo/module.h"
#include "xla/passes/dynamic/padded.h"
#include "xla/passes/rewrite.h"

namespace xla::dynamic {
namespace {

// A scalar that leaves the reduction as it is, or null if none is known. The
// initial value counts once, and need not be one.
HloInstruction* Neutral(const HloComputation& reducer, HloInstruction* init) {
  const HloInstruction* root = reducer.root();
  if (!absl::c_is_permutation(root->operands(), reducer.parameters()))
    return nullptr;
  const auto constant = [&](double value) {
    return MakeConvert(MakeScalar(init->parent(), PrimitiveType::kF32, value),
                       init->shape().element_type());
  };
  switch (root->opcode()) {
    case HloOpcode::kAnd:
    case HloOpcode::kMaximum:
    case HloOpcode::kMinimum:
    case HloOpcode::kOr:
      return init;
    case HloOpcode::kAdd:
    case HloOpcode::kXor:
      return constant(-0.0);
    case HloOpcode::kMultiply:
      return constant(1);
    default:
      return nullptr;
  }
}

// Reduces one more array, which says whether each element is in range, and
// passes over those that are not.
HloComputation* SkippingPadding(const HloComputation& reducer) {
  HloComputation* wrapper = reducer.parent()->AddComputation(reducer.name());
  const int64_t count = reducer.parameter_count() / 2;
  std::vector<HloInstruction*> arguments;
  std::vector<HloInstruction*> has;
  for (const HloInstruction* parameter : reducer.parameters()) {
    arguments.push_back(wrapper->AddParameter(parameter->shape()));
    if (std::ssize(arguments) % count == 0)
      has.push_back(wrapper->AddParameter(Shape::Scalar(PrimitiveType::kPred)));
  }
  std::vector<HloInstruction*> results =
      SplitIntoLeaves(InlineComputation(reducer, wrapper, arguments));
  for (int64_t i = 0; i < count; ++i) {
    results[i] =
        MakeSelect(has[0], MakeSelect(has[1], results[i], arguments[i]),
                   arguments[count + i]);
  }
  results.push_back(MakeBinary(HloOpcode::kOr, has[0], has[1]));
  wrapper->set_root(MakeTuple(wrapper, results));
  return wrapper;
}

// Gives `hlo` a pred array as one more result, and returns the others.
HloInstruction* AddUnusedResult(HloInstruction* hlo) {
  const Shape shape = hlo->shape();
  std::vector<Shape> shapes = shape.Leaves();
  shapes.emplace_back(PrimitiveType::kPred, shapes[0].dimensions());
  hlo->set_shape(Shape::Tuple(shapes));
  std::vector<HloInstruction*> results = SplitIntoLeaves(hlo);
  results.pop_back();
  return JoinLeaves(hlo->parent(), shape, results);
}

// Keeps a reduce or a reduce-window from the padding along `dimensions`.
HloInstruction* ReduceInRange(HloInstruction* hlo, const Padded& input,
                              absl::Span<const int64_t> dimensions) {
  HloInstruction* in_range = InRange(input, dimensions);
  if (in_range == nullptr) return hlo;
  if (HloInstruction* fill = hlo->operand_count() == 2
                                 ? Neutral(*hlo->to_apply(), hlo->operand(1))
                                 : nullptr) {
    hlo->ReplaceOperand(0, Mask(input, dimensions, fill));
    return hlo;
  }
  std::vector<HloInstruction*> operands(hlo->operands().begin(),
                                        hlo->operands().end());
  operands.insert(operands.begin() + hlo->operand_count() / 2, in_range);
  operands.push_back(MakeScalar(hlo->parent(), PrimitiveType::kPred, 1));
  hlo->set_operands(operands);
  hlo->SetComputation(Attribute::kToApply, SkippingPadding(*hlo->to_apply()));
  return AddUnusedResult(hlo);
}

// How many places a window has along a dimension of this size.
HloInstruction* Places(HloInstruction* size, const WindowDimension& w) {
  if (size == nullptr || w == WindowDimension()) return size;
  const Int dilated = Max((Int(size) - 1) * w.base_dilation + 1, kZero);
  const int64_t span = (w.size - 1) * w.window_dilation + 1;
  const Int room = dilated + (w.padding_low + w.padding_high - span + w.stride);
  return (Max(room, kZero) / w.stride).hlo();
}

// The dimensions along which a window does more than pick the same element.
std::vector<int64_t> WindowedDimensions(const Window& window) {
  std::vector<int64_t> dimensions;
  for (int64_t i = 0; i < std::ssize(window); ++i) {
    if (window[i] != WindowDimension()) dimensions.push_back(i);
  }
  return dimensions;
}

bool AnyIsDynamic(const Sizes& sizes, absl::Span<const int64_t> dimensions) {
  return absl::c_any_of(dimensions,
                        [&](int64_t i) { return sizes[i] != nullptr; });
}

// Takes two more arguments, which say whether each element is in range, and
// puts those that are not last.
HloComputation* PaddingLast(const HloComputation& less) {
  HloComputation* wrapper = less.parent()->AddComputation(less.name());
  std::vector<HloInstruction*> arguments;
  for (const HloInstruction* parameter : less.parameters())
    arguments.push_back(wrapper->AddParameter(parameter->shape()));
  const Shape pred = Shape::Scalar(PrimitiveType::kPred);
  HloInstruction* has_a = wrapper->AddParameter(pred);
  HloInstruction* has_b = wrapper->AddParameter(pred);
  HloInstruction* is_less = InlineComputation(less, wrapper, arguments);
  wrapper->set_root(MakeSelect(And(has_a, has_b), is_less, has_a));
  return wrapper;
}

// Component `i` of the index vectors, for each element of `updates`.
Int StartOf(int64_t i, HloInstruction* indices, const HloInstruction* updates,
            const ScatterDimensionNumbers& n) {
  const Shape& shape = updates->shape();
  const auto batch = OtherDimensions(shape.rank(), {n.update_window_dims});
  HloInstruction* starts = ToInt(indices).hlo();
  if (const int64_t rank = indices->shape().rank(); n.index_vector_dim < rank) {
    std::vector<int64_t> first(rank);
    std::vector<int64_t> limits =
        SizesOf(indices->shape(), OtherDimensions(rank, {}));
    first[n.index_vector_dim] = i;
    limits[n.index_vector_dim] = i + 1;
    starts =
        MakeReshape(MakeSlice(starts, first, limits), SizesOf(shape, batch));
  }
  return MakeBroadcast(starts, shape.dimensions(), batch);
}

int64_t Find(absl::Span<const int64_t> values, int64_t value) {
  const auto found = absl::c_find(values, value);
  return found == values.end() ? -1 : found - values.begin();
}

}  // namespace

Result Convolution(HloInstruction* hlo, Operands in) {
  const ConvolutionDimensionNumbers& n = hlo->convolution_dimension_numbers();
  Padded input = in[0];
  Padded kernel = in[1];
  if (AnyIsDynamic(kernel.sizes, n.kernel_spatial_dimensions))
    return Unimplemented("the kernel's spatial dimensions cannot be dynamic");
  HloInstruction* features =
      Agree(input.sizes[n.input_feature_dimension],
            kernel.sizes[n.kernel_input_feature_dimension]);
  Sizes sizes(input.sizes.size());
  sizes[n.output_batch_dimension] = input.sizes[n.input_batch_dimension];
  sizes[n.output_feature_dimension] =
      kernel.sizes[n.kernel_output_feature_dimension];
  const bool has_outputs = sizes[n.output_feature_dimension] != nullptr;
  if ((hlo->feature_group_count() > 1 &&
       (has_outputs || features != nullptr)) ||
      (hlo->batch_group_count() > 1 &&
       (has_outputs || sizes[n.output_batch_dimension] != nullptr)))
    return Unimplemented(
        "a dimension that is split into groups cannot be dynamic");

  std::vector<int64_t> summed = n.input_spatial_dimensions;
  for (size_t i = 0; i < summed.size(); ++i) {
    sizes[n.output_spatial_dimensions[i]] =
        Places(input.sizes[summed[i]], hlo->window()[i]);
  }
  summed.push_back(n.input_feature_dimension);
  input.sizes[n.input_feature_dimension] = features;
  kernel.sizes[n.kernel_input_feature_dimension] = features;
  hlo->ReplaceOperand(0, Mask(input, summed));
  hlo->ReplaceOperand(1, Mask(kernel, {n.kernel_input_feature_dimension}));
  return Padded{hlo, sizes};
}

// Both sides are masked, since zero times NaN is no zero.
Result Dot(HloInstruction* hlo, Operands in) {
  const DotDimensionNumbers n = hlo->dot_dimension_numbers();
  Padded lhs = in[0];
  Padded rhs = in[1];
  for (size_t i = 0; i < n.lhs_contracting_dimensions.size(); ++i) {
    HloInstruction*& a = lhs.sizes[n.lhs_contracting_dimensions[i]];
    HloInstruction*& b = rhs.sizes[n.rhs_contracting_dimensions[i]];
    a = b = Agree(a, b);
  }
  hlo->ReplaceOperand(0, Mask(lhs, n.lhs_contracting_dimensions));
  hlo->ReplaceOperand(1, Mask(rhs, n.rhs_contracting_dimensions));
  Sizes sizes;
  for (size_t i = 0; i < n.lhs_batch_dimensions.size(); ++i) {
    sizes.push_back(Agree(lhs.sizes[n.lhs_batch_dimensions[i]],
                          rhs.sizes[n.rhs_batch_dimensions[i]]));
  }
  for (int64_t i :
       OtherDimensions(std::ssize(lhs.sizes),
                       {n.lhs_batch_dimensions, n.lhs_contracting_dimensions}))
    sizes.push_back(lhs.sizes[i]);
  for (int64_t i :
       OtherDimensions(std::ssize(rhs.sizes),
                       {n.rhs_batch_dimensions, n.rhs_contracting_dimensions}))
    sizes.push_back(rhs.sizes[i]);
  return Padded{hlo, sizes};
}

Result Reduce(HloInstruction* hlo, Operands in) {
  const Padded input = {in[0].data, Agree(in)};
  Sizes sizes;
  for (int64_t i :
       OtherDimensions(std::ssize(input.sizes), {hlo->dimensions()}))
    sizes.push_back(input.sizes[i]);
  return Padded{ReduceInRange(hlo, input, hlo->dimensions()), sizes};
}

Result ReduceWindow(HloInstruction* hlo, Operands in) {
  const Padded input = {in[0].data, Agree(in)};
  Sizes sizes;
  for (size_t i = 0; i < input.sizes.size(); ++i)
    sizes.push_back(Places(input.sizes[i], hlo->window()[i]));
  return Padded{ReduceInRange(hlo, input, WindowedDimensions(hlo->window())),
                sizes};
}

// Becomes a scatter of single elements, so that each can be dropped by itself:
// one that is padding, or whose window does not fit, goes to -1.
Result Scatter(HloInstruction* hlo, Operands in) {
  const ScatterDimensionNumbers n = hlo->scatter_dimension_numbers();
  const int64_t count = std::ssize(in) / 2;
  const Padded operand = {in[0].data, Agree(in.first(count))};
  const Padded& indices = in[count];
  Padded updates = {in.back().data, Agree(in.last(count))};
  const int64_t rank = std::ssize(operand.sizes);
  const int64_t update_rank = std::ssize(updates.sizes);
  const int64_t index_rank = std::ssize(indices.sizes);
  if (rank == 0)
    return Unimplemented("dynamic updates of a scalar are not supported");
  if (n.index_vector_dim < index_rank &&
      indices.sizes[n.index_vector_dim] != nullptr)
    return Unimplemented("index_vector_dim cannot be dynamic");

  const auto batch = OtherDimensions(update_rank, {n.update_window_dims});
  const auto index_batch = OtherDimensions(index_rank, {{n.index_vector_dim}});
  for (size_t i = 0; i < batch.size(); ++i)
    updates.sizes[batch[i]] =
        Agree(updates.sizes[batch[i]], indices.sizes[index_batch[i]]);

  const auto kept =
      OtherDimensions(rank, {n.inserted_window_dims, n.input_batching_dims});
  HloInstruction* is_valid = nullptr;
  std::vector<Int> places;
  for (int64_t d = 0; d < rank; ++d) {
    Int start = Int(kZero).Like(updates.data);
    if (const int64_t i = Find(n.scatter_dims_to_operand_dims, d); i >= 0)
      start = StartOf(i, indices.data, updates.data, n);
    if (const int64_t i = Find(n.input_batching_dims, d); i >= 0)
      start = Position(
          updates.data,
          batch[Find(index_batch, n.scatter_indices_batching_dims[i])]);
    const Int size = SizeOf(operand, d);
    Int extent = 1;
    places.push_back(start);
    if (const int64_t i = Find(kept, d); i >= 0) {
      const int64_t window = n.update_window_dims[i];
      extent = Min(SizeOf(updates, window), size);
      updates.sizes[window] = extent.hlo();
      places.back() = start + Position(updates.data, window);
    }
    is_valid = And(is_valid, Less(-1, start));
    is_valid = And(is_valid, Less(start, size - extent + 1));
  }
  is_valid = And(is_valid, InRange(updates, OtherDimensions(update_rank, {})));

  std::vector<int64_t> column =
      SizesOf(updates.data->shape(), OtherDimensions(update_rank, {}));
  column.push_back(1);
  std::vector<HloInstruction*> columns;
  columns.reserve(places.size());
  for (const Int& place : places) {
    columns.push_back(MakeReshape(
        MakeSelect(is_valid, place.hlo(), Int(-1).Like(is_valid)), column));
  }
  hlo->ReplaceOperand(count, MakeConcatenate(columns, update_rank));
  hlo->set_scatter_dimension_numbers(
      {.inserted_window_dims = OtherDimensions(rank, {}),
       .scatter_dims_to_operand_dims = OtherDimensions(rank, {}),
       .index_vector_dim = update_rank});
  hlo->Clear(Attribute::kIndicesAreSorted);
  hlo->Clear(Attribute::kUniqueIndices);
  return Padded{hlo, operand.sizes};
}

Result SelectAndScatter(HloInstruction* hlo, Operands in) {
  const Sizes sizes = Agree(in);
  if (AnyIsDynamic(sizes, WindowedDimensions(hlo->window())))
    return Unimplemented("its window cannot move along a dynamic dimension");
  return Padded{hlo, sizes};
}

Result Sort(HloInstruction* hlo, Operands in) {
  const Sizes sizes = Agree(in);
  HloInstruction* in_range = InRange({in[0].data, sizes}, hlo->dimensions());
  if (in_range == nullptr) return Padded{hlo, sizes};
  hlo->AppendOperand(in_range);
  hlo->SetComputation(Attribute::kToApply, PaddingLast(*hlo->to_apply()));
  return Padded{AddUnusedResult(hlo), sizes};
}

// The padding gets the value that comes last, and loses ties by its position.
Result TopK(HloInstruction* hlo, Operands in) {
  Sizes sizes = in[0].sizes;
  if (sizes.back() == nullptr) return Padded{hlo, sizes};
  const PrimitiveType type = in[0].data->shape().element_type();
  Literal last(Shape::Scalar(type));
  if (!IsFloat(type)) {
    last.SetBits(0, hlo->largest() ? MinInteger(type) : MaxInteger(type));
  } else if (FormatOf(type).specials !=
                 FloatFormat::Specials::kNanIsNegativeZero &&
             type != PrimitiveType::kF8E8M0FNU) {
    const uint64_t ones = ~uint64_t{0} >> (64 - BitWidth(type));
    last.SetBits(0, hlo->largest() ? ones : ones >> 1);
  } else {
    return Unimplemented("a dynamic row of ", type, " is not supported");
  }
  hlo->ReplaceOperand(0, Mask(in[0], {std::ssize(sizes) - 1},
                              MakeConstant(hlo->parent(), last)));
  hlo->Clear(Attribute::kIsStable);
  sizes.back() = Min(sizes.back(), hlo->k()).hlo();
  return Padded{hlo, sizes};
}

}  // namespace xla::dynamic
