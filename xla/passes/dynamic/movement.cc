// The rules for operations that pick or rearrange elements.
#include <algorithm>
#include <cstdint>
#include <iterator>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/status.h"
#include "xla/hlo/builder.h"
#include "xla/passes/dynamic/padded.h"
#include "xla/passes/rewrite.h"

namespace xla::dynamic {
namespace {

// Makes room for `extra[i]` more elements at the end of each dimension.
HloInstruction* Extend(HloInstruction* array, absl::Span<const int64_t> extra) {
  PaddingConfig padding;
  for (int64_t count : extra) padding.push_back({.edge_padding_high = count});
  const Shape scalar = Shape::Scalar(array->shape().element_type());
  return MakePad(array, MakeZeros(array->parent(), scalar), padding);
}

// Starts at `start` along one dimension, and at 0 along the others.
std::vector<HloInstruction*> StartsAlong(int64_t dimension, int64_t rank,
                                         Int start) {
  std::vector<HloInstruction*> starts(rank, Int(kZero).Like(start.hlo()));
  starts[dimension] = start.hlo();
  return starts;
}

// A slice that spans a whole dimension has its run-time size. Any other keeps
// its own, and what it reads past the end is zero.
bool Spans(const Padded& array, int64_t dimension, int64_t slice_size) {
  return slice_size > 1 &&
         slice_size == array.data->shape().dimensions(dimension);
}

HloInstruction* MaskForSlices(const Padded& array,
                              absl::Span<const int64_t> slice_sizes) {
  std::vector<int64_t> partial;
  for (int64_t i = 0; i < std::ssize(slice_sizes); ++i) {
    if (!Spans(array, i, slice_sizes[i])) partial.push_back(i);
  }
  return Mask(array, partial);
}

// The elements of `from`, in row-major order, in the array `to` of these sizes.
HloInstruction* Repack(const Padded& from, const Padded& to) {
  const Shape& shape = to.data->shape();
  if (shape.element_count() == 0) return to.data;
  Int rest = Int(kZero).Like(to.data);
  for (int64_t i = 0; i < shape.rank(); ++i) {
    rest = rest * SizeOf(to, i);
    rest = rest + Position(to.data, i);
  }
  Int place = kZero;
  int64_t stride = 1;
  Int count = SizeOf(from, 0);
  for (int64_t i = 1; i < std::ssize(from.sizes); ++i)
    count = count * SizeOf(from, i);
  HloInstruction* exists = Less(rest, count);
  for (int64_t i = std::ssize(from.sizes) - 1; i >= 0; --i) {
    const Int size = Max(SizeOf(from, i), 1);
    place = place + rest % size * stride;
    rest = rest / size;
    stride *= from.data->shape().dimensions(i);
  }
  HloComputation* computation = to.data->parent();
  HloInstruction* gather = computation->AddInstruction(
      HloOpcode::kGather, shape.WithoutLayout(),
      {MakeReshape(from.data, {stride}), place.hlo()});
  gather->set_gather_dimension_numbers({.collapsed_slice_dims = {0},
                                        .start_index_map = {0},
                                        .index_vector_dim = shape.rank()});
  gather->SetInts(Attribute::kSliceSizes, {1});
  return MakeSelect(exists, gather, MakeZeros(computation, shape));
}

// Dimensions that a reshape regroups: both sides have the same product.
struct Run {
  std::vector<int64_t> from;
  std::vector<int64_t> to;
};

// Leaves out dimensions of size 1.
std::vector<Run> FindRuns(const Shape& from, const Shape& to) {
  std::vector<Run> runs;
  int64_t taken = 1;
  int64_t given = 1;
  for (int64_t i = 0, j = 0; i < from.rank(); ++i) {
    if (from.dimensions(i) == 1) continue;
    if (taken == given) runs.emplace_back();
    runs.back().from.push_back(i);
    for (taken *= from.dimensions(i); given < taken; ++j) {
      given *= to.dimensions(j);
      if (to.dimensions(j) != 1) runs.back().to.push_back(j);
    }
  }
  return runs;
}

}  // namespace

Result BitcastConvert(HloInstruction* hlo, Operands in) {
  Sizes sizes = in[0].sizes;
  if (hlo->shape().rank() < std::ssize(sizes) && sizes.back() != nullptr)
    return Unimplemented("the dimension that it joins cannot be dynamic");
  sizes.resize(hlo->shape().rank());
  return Padded{hlo, sizes};
}

Result Broadcast(HloInstruction* hlo, Operands in) {
  Sizes sizes(hlo->shape().rank());
  for (int64_t i = 0; i < std::ssize(in[0].sizes); ++i)
    sizes[hlo->dimensions(i)] = in[0].sizes[i];
  return Padded{hlo, sizes};
}

// Each operand is written over the padding of those before it.
Result Concatenate(HloInstruction* hlo, Operands in) {
  const int64_t along = hlo->concatenate_dimension();
  const int64_t rank = hlo->shape().rank();
  Padded out = {hlo, Agree(in)};
  if (out.sizes[along] == nullptr) return out;
  Int end = SizeOf(in[0], along);
  bool has_gap = in[0].sizes[along] != nullptr;
  for (const Padded& operand : in.subspan(1)) {
    if (has_gap) {
      out.data = MakeDynamicUpdateSlice(out.data, operand.data,
                                        StartsAlong(along, rank, end));
    }
    has_gap |= operand.sizes[along] != nullptr;
    end = end + SizeOf(operand, along);
  }
  out.sizes[along] = end.hlo();
  return out;
}

Result DynamicReshape(HloInstruction* hlo, Operands in) {
  const Shape& shape = hlo->shape();
  Padded out = {MakeReshape(in[0].data, shape.dimensions()), {}};
  for (int64_t i = 0; i < shape.rank(); ++i) {
    // A constant at the bound is how a static dimension is spelled.
    HloInstruction* size = in[i + 1].data;
    const bool is_static = IsKnownConstant(*size) &&
                           size->literal().GetAsInt64(0) >= shape.dimensions(i);
    out.sizes.push_back(is_static ? nullptr
                                  : ClampSize(size, shape.dimensions(i)).hlo());
  }
  if (!in[0].sizes.empty()) out.data = Repack(in[0], out);
  return out;
}

Result DynamicSlice(HloInstruction* hlo, Operands in) {
  const absl::Span<const int64_t> slice_sizes = hlo->dynamic_slice_sizes();
  Sizes sizes(slice_sizes.size());
  hlo->ReplaceOperand(0, MaskForSlices(in[0], slice_sizes));
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    if (Spans(in[0], i, slice_sizes[i])) sizes[i] = in[0].sizes[i];
    const Int last = SizeOf(in[0], i) - slice_sizes[i];
    hlo->ReplaceOperand(i + 1, Min(ToInt(in[i + 1].data), last).hlo());
  }
  return Padded{hlo, sizes};
}

Result DynamicUpdateSlice(HloInstruction* hlo, Operands in) {
  const Padded& update = in[1];
  const int64_t rank = hlo->shape().rank();
  const absl::Span<const int64_t> bounds = update.data->shape().dimensions();
  std::vector<HloInstruction*> starts;
  std::vector<int64_t> extra;
  for (int64_t i = 0; i < rank; ++i) {
    const Int size = SizeOf(in[0], i);
    const Int last = size - SizeOf(update, i);
    starts.push_back(Min(ToInt(in[i + 2].data), last).hlo());
    extra.push_back(update.sizes[i] != nullptr ? bounds[i] : 0);
  }
  HloInstruction* in_range = InRange(update, OtherDimensions(rank, {}));
  if (in_range == nullptr)
    return Padded{MakeDynamicUpdateSlice(in[0].data, update.data, starts),
                  in[0].sizes};
  // The update's padding may reach past the end, and must change nothing.
  HloInstruction* wide = Extend(in[0].data, extra);
  HloInstruction* merged =
      MakeSelect(in_range, update.data, MakeDynamicSlice(wide, starts, bounds));
  return Padded{
      MakeSlice(MakeDynamicUpdateSlice(wide, merged, starts),
                std::vector<int64_t>(rank), hlo->shape().dimensions()),
      in[0].sizes};
}

Result Gather(HloInstruction* hlo, Operands in) {
  const GatherDimensionNumbers n = hlo->gather_dimension_numbers();
  const absl::Span<const int64_t> slice_sizes = hlo->gather_slice_sizes();
  const int64_t index_rank = std::ssize(in[1].sizes);
  const bool has_vector = n.index_vector_dim < index_rank;
  if (has_vector && in[1].sizes[n.index_vector_dim] != nullptr)
    return Unimplemented("index_vector_dim cannot be dynamic");

  Sizes sizes(hlo->shape().rank());
  const auto batch = OtherDimensions(hlo->shape().rank(), {n.offset_dims});
  const auto index_batch = OtherDimensions(index_rank, {{n.index_vector_dim}});
  for (size_t i = 0; i < batch.size(); ++i)
    sizes[batch[i]] = in[1].sizes[index_batch[i]];
  const auto kept =
      OtherDimensions(std::ssize(slice_sizes),
                      {n.collapsed_slice_dims, n.operand_batching_dims});
  for (size_t i = 0; i < kept.size(); ++i) {
    if (Spans(in[0], kept[i], slice_sizes[kept[i]]))
      sizes[n.offset_dims[i]] = in[0].sizes[kept[i]];
  }

  // Starts are clamped to the run-time size.
  for (int64_t i = 0; i < std::ssize(n.start_index_map); ++i) {
    const int64_t dimension = n.start_index_map[i];
    if (in[0].sizes[dimension] == nullptr) continue;
    const Int starts = ToInt(hlo->operand(1));
    HloInstruction* clamped =
        Min(starts, SizeOf(in[0], dimension) - slice_sizes[dimension]).hlo();
    if (has_vector) {
      HloInstruction* component = Position(clamped, n.index_vector_dim).hlo();
      clamped = MakeSelect(MakeCompare(ComparisonDirection::kEq, component,
                                       Int(i).Like(component)),
                           clamped, starts.hlo());
    }
    hlo->ReplaceOperand(1, clamped);
  }
  hlo->ReplaceOperand(0, MaskForSlices(in[0], slice_sizes));
  hlo->Clear(Attribute::kIndicesAreSorted);
  return Padded{hlo, sizes};
}

Result Pad(HloInstruction* hlo, Operands in) {
  Sizes sizes = in[0].sizes;
  std::vector<int64_t> followed;  // Dimensions with padding after their end.
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    const PaddingDimension& p = hlo->padding_config()[i];
    if (sizes[i] == nullptr || p == PaddingDimension()) continue;
    if (p.edge_padding_high > 0) followed.push_back(i);
    const Int interior = Max(Int(sizes[i]) - 1, kZero) * p.interior_padding;
    sizes[i] =
        Max(interior + sizes[i] + (p.edge_padding_low + p.edge_padding_high),
            kZero)
            .hlo();
  }
  hlo->ReplaceOperand(0, Mask(in[0], followed, in[1].data));
  return Padded{hlo, sizes};
}

// Within a run, the size that varies is the one that is marked, or else the
// outermost. Elements move only if an inner dimension is dynamic.
Result Reshape(HloInstruction* hlo, Operands in, const Shape& declared) {
  const Shape& from = in[0].data->shape();
  Padded out = {hlo, Sizes(declared.rank())};
  if (declared.element_count() == 0) return out;
  const auto is_dynamic = [&](int64_t i) { return in[0].sizes[i] != nullptr; };
  const auto is_marked = [&](int64_t i) {
    return declared.is_dynamic_dimension(i);
  };
  bool moves = false;
  for (const Run& run : FindRuns(from, declared)) {
    if (absl::c_none_of(run.from, is_dynamic)) continue;
    if (absl::c_count_if(run.to, is_marked) > 1)
      return Unimplemented(
          "it could split a dynamic dimension in several "
          "ways; dynamic-reshape says which");
    const auto marked = absl::c_find_if(run.to, is_marked);
    const int64_t varying = marked == run.to.end() ? run.to[0] : *marked;
    Int size = 1;
    for (int64_t i : run.from) size = size * SizeOf(in[0], i);
    for (int64_t i : run.to) {
      if (i != varying) size = size / declared.dimensions(i);
    }
    out.sizes[varying] = size.hlo();
    moves |= varying != run.to[0] ||
             std::any_of(run.from.begin() + 1, run.from.end(), is_dynamic);
  }
  if (moves) out.data = Repack(in[0], out);

  // A dimension of at most 1 may empty the array, and so a marked dimension.
  std::vector<int64_t> marked = OtherDimensions(declared.rank(), {});
  std::erase_if(marked, [&](int64_t i) { return !is_marked(i); });
  absl::c_stable_partition(
      marked, [&](int64_t i) { return declared.dimensions(i) == 1; });
  for (int64_t i = 0, next = 0; i < from.rank() && !marked.empty(); ++i) {
    if (from.dimensions(i) != 1 || !is_dynamic(i)) continue;
    const int64_t to = marked[next++ % marked.size()];
    out.sizes[to] = (SizeOf(out, to) * in[0].sizes[i]).hlo();
  }
  return out;
}

// The padding comes first after a reversal, and is shifted out.
Result Reverse(HloInstruction* hlo, Operands in) {
  const Shape& shape = hlo->shape();
  HloInstruction* data = hlo;
  for (int64_t i : hlo->dimensions()) {
    if (in[0].sizes[i] == nullptr) continue;
    std::vector<int64_t> extra(shape.rank());
    extra[i] = shape.dimensions(i);
    const auto starts =
        StartsAlong(i, shape.rank(), extra[i] - Int(in[0].sizes[i]));
    data = MakeDynamicSlice(Extend(data, extra), starts, shape.dimensions());
  }
  return Padded{data, in[0].sizes};
}

// A slice of one element is always there, as for a dynamic slice.
Result Slice(HloInstruction* hlo, Operands in) {
  const SliceBounds& bounds = hlo->slice_bounds();
  Sizes sizes = in[0].sizes;
  std::vector<int64_t> single;
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    if (hlo->shape().dimensions(i) == 1) {
      single.push_back(i);
      sizes[i] = nullptr;
    } else if (sizes[i] != nullptr) {
      const Int length = Min(sizes[i], bounds.limits[i]) - bounds.starts[i];
      const int64_t stride = std::min(bounds.strides[i], bounds.limits[i] + 1);
      sizes[i] = ((Max(length, kZero) + (stride - 1)) / stride).hlo();
    }
  }
  hlo->ReplaceOperand(0, Mask(in[0], single));
  return Padded{hlo, sizes};
}

Result Transpose(HloInstruction* hlo, Operands in) {
  Sizes sizes;
  for (int64_t i : hlo->dimensions()) sizes.push_back(in[0].sizes[i]);
  return Padded{hlo, sizes};
}

}  // namespace xla::dynamic
