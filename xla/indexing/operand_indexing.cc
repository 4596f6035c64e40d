#include "xla/indexing/operand_indexing.h"

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/log/check.h"
#include "xla/hlo/dimension_numbers.h"

namespace xla {
namespace {

using Index = absl::Span<const SymbolicExpr>;
using Dimensions = absl::Span<const int64_t>;

SymbolicIndex Pick(Index index, Dimensions dimensions) {
  SymbolicIndex picked;
  for (int64_t dimension : dimensions) picked.push_back(index[dimension]);
  return picked;
}

// Adds the first `values` to `dimensions` of `index`, one to each.
void AddAt(SymbolicIndex& index, Dimensions dimensions, Index values) {
  for (size_t i = 0; i < dimensions.size(); ++i) {
    index[dimensions[i]] += values[i];
  }
}

// Reads a dimension whose `size` elements lie `dilation` apart.
void ReadDilated(IndexingMap& map, int64_t dimension,
                 const SymbolicExpr& position, int64_t size, int64_t dilation) {
  map.valid.RequireWithin(position, {0, (size - 1) * dilation});
  map.valid.RequireWithin(Mod(position, dilation), {0, 0});
  map.index[dimension] = FloorDiv(position, dilation);
}

void ReadWindow(IndexingMap& map, int64_t dimension, int64_t size,
                const WindowDimension& window, const SymbolicExpr& output,
                const SymbolicExpr& offset) {
  ReadDilated(map, dimension,
              output * window.stride + offset * window.window_dilation -
                  window.padding_low,
              size, window.base_dilation);
}

void ReadDotOperand(IndexingMap& map, const HloInstruction& dot, bool is_lhs,
                    Index index, Index inner) {
  const DotDimensionNumbers numbers = dot.dot_dimension_numbers();
  const Dimensions batch =
      is_lhs ? numbers.lhs_batch_dimensions : numbers.rhs_batch_dimensions;
  const Dimensions contracted = is_lhs ? numbers.lhs_contracting_dimensions
                                       : numbers.rhs_contracting_dimensions;
  const std::vector<int64_t> free =
      OtherDimensions(std::ssize(map.index), {batch, contracted});
  AddAt(map.index, batch, index);
  AddAt(map.index, contracted, inner);
  AddAt(map.index, free,
        is_lhs ? index.subspan(batch.size()) : index.last(free.size()));
}

// A convolution's `inner` is the window's offsets, then the input feature.
void ReadConvolutionInput(IndexingMap& map, const HloInstruction& conv,
                          Index index, Index inner) {
  const auto& numbers = conv.convolution_dimension_numbers();
  const Shape& input = conv.operand(0)->shape();
  auto group_start = [&](int64_t groups, int64_t input_dimension) {
    const int64_t feature = numbers.output_feature_dimension;
    if (groups == 1) return SymbolicExpr(0);
    return FloorDiv(index[feature], conv.shape().dimensions(feature) / groups) *
           (input.dimensions(input_dimension) / groups);
  };
  map.index[numbers.input_batch_dimension] =
      group_start(conv.batch_group_count(), numbers.input_batch_dimension) +
      index[numbers.output_batch_dimension];
  map.index[numbers.input_feature_dimension] =
      group_start(conv.feature_group_count(), numbers.input_feature_dimension) +
      inner.back();
  for (size_t i = 0; i < conv.window().size(); ++i) {
    const int64_t dimension = numbers.input_spatial_dimensions[i];
    ReadWindow(map, dimension, input.dimensions(dimension), conv.window()[i],
               index[numbers.output_spatial_dimensions[i]], inner[i]);
  }
}

void ReadConvolutionKernel(IndexingMap& map, const HloInstruction& conv,
                           Index index, Index inner) {
  const auto& numbers = conv.convolution_dimension_numbers();
  map.index[numbers.kernel_input_feature_dimension] = inner.back();
  map.index[numbers.kernel_output_feature_dimension] =
      index[numbers.output_feature_dimension];
  for (size_t i = 0; i < conv.window().size(); ++i) {
    const WindowDimension& window = conv.window()[i];
    map.index[numbers.kernel_spatial_dimensions[i]] =
        window.window_reversal ? window.size - 1 - inner[i] : inner[i];
  }
}

// What gather and scatter have in common: windows of an array, placed by an
// array of indices, against a dense array (the result, or the updates).
struct Windows {
  explicit Windows(const HloInstruction& hlo) {
    const Shape& array = hlo.operand(0)->shape();
    if (hlo.opcode() == HloOpcode::kGather) {
      const GatherDimensionNumbers n = hlo.gather_dimension_numbers();
      indices_operand = 1;
      in_dense = n.offset_dims;
      in_array = OtherDimensions(
          array.rank(), {n.collapsed_slice_dims, n.operand_batching_dims});
      started = n.start_index_map;
      batch_in_array = n.operand_batching_dims;
      batch_in_indices = n.start_indices_batching_dims;
      vector_dimension = n.index_vector_dim;
      sizes.assign(hlo.gather_slice_sizes().begin(),
                   hlo.gather_slice_sizes().end());
    } else {
      const ScatterDimensionNumbers n = hlo.scatter_dimension_numbers();
      indices_operand = hlo.operand_count() / 2;
      in_dense = n.update_window_dims;
      in_array = OtherDimensions(
          array.rank(), {n.inserted_window_dims, n.input_batching_dims});
      started = n.scatter_dims_to_operand_dims;
      batch_in_array = n.input_batching_dims;
      batch_in_indices = n.scatter_indices_batching_dims;
      vector_dimension = n.index_vector_dim;
      sizes.assign(array.rank(), 1);
      for (size_t i = 0; i < in_array.size(); ++i) {
        sizes[in_array[i]] =
            hlo.operands().back()->shape().dimensions(in_dense[i]);
      }
    }
    indices_rank = hlo.operand(indices_operand)->shape().rank();
  }

  // The element of the indices that holds one `component` of a window's start.
  SymbolicIndex IndicesIndex(Index dense, int64_t component) const {
    SymbolicIndex index =
        Pick(dense, OtherDimensions(std::ssize(dense), {in_dense}));
    if (vector_dimension < indices_rank) {
      index.insert(index.begin() + vector_dimension, component);
    }
    return index;
  }

  SymbolicIndex ArrayIndex(Index dense, Index starts) const {
    SymbolicIndex index(sizes.size());
    AddAt(index, in_array, Pick(dense, in_dense));
    AddAt(index, started, starts);
    AddAt(index, batch_in_array,
          Pick(IndicesIndex(dense, 0), batch_in_indices));
    return index;
  }

  int64_t indices_operand;
  int64_t indices_rank;
  int64_t vector_dimension;
  std::vector<int64_t> sizes;  // Of a window, in the array's dimensions.
  // The window's dimensions, and those of the batch, in each place.
  std::vector<int64_t> in_dense, in_array;
  std::vector<int64_t> batch_in_array, batch_in_indices;
  std::vector<int64_t> started;  // The array's dimensions that indices set.
};

}  // namespace

IndexingMap OperandIndexing(const HloInstruction& hlo, int64_t operand,
                            Index index, Index inner) {
  const Shape& shape = hlo.operand(operand)->shape();
  const int64_t rank = shape.rank();
  IndexingMap map = {.index = SymbolicIndex(rank), .valid = {}};
  if (rank == 0) return map;
  switch (hlo.opcode()) {
    case HloOpcode::kBroadcast:
      for (int64_t i = 0; i < rank; ++i) {
        if (shape.dimensions(i) > 1) map.index[i] = index[hlo.dimensions(i)];
      }
      break;
    case HloOpcode::kBitcast:
    case HloOpcode::kReshape:
      map.index = Delinearize(Linearize(index, hlo.shape().dimensions()),
                              shape.dimensions());
      break;
    case HloOpcode::kTranspose:
      AddAt(map.index, hlo.dimensions(), index);
      break;
    case HloOpcode::kReverse:
      map.index.assign(index.begin(), index.end());
      for (int64_t i : hlo.dimensions()) {
        map.index[i] = shape.dimensions(i) - 1 - index[i];
      }
      break;
    case HloOpcode::kSlice:
      for (int64_t i = 0; i < rank; ++i) {
        map.index[i] =
            index[i] * hlo.slice_strides()[i] + hlo.slice_starts()[i];
      }
      break;
    case HloOpcode::kPad:
      for (int64_t i = 0; i < rank; ++i) {
        const PaddingDimension& padding = hlo.padding_config()[i];
        ReadDilated(map, i, index[i] - padding.edge_padding_low,
                    shape.dimensions(i), padding.interior_padding + 1);
      }
      break;
    case HloOpcode::kConcatenate: {
      const int64_t along = hlo.concatenate_dimension();
      int64_t start = 0;
      for (const HloInstruction* before : hlo.operands().first(operand)) {
        start += before->shape().dimensions(along);
      }
      map.index.assign(index.begin(), index.end());
      ReadDilated(map, along, index[along] - start, shape.dimensions(along), 1);
      break;
    }
    case HloOpcode::kDynamicSlice:
      for (int64_t i = 0; i < rank; ++i) map.index[i] = index[i] + inner[i];
      break;
    case HloOpcode::kDynamicUpdateSlice:
      map.index.assign(index.begin(), index.end());
      for (int64_t i = 0; i < rank && operand == 1; ++i) {
        ReadDilated(map, i, index[i] - inner[i], shape.dimensions(i), 1);
      }
      break;
    case HloOpcode::kGather:
      map.index = Windows(hlo).ArrayIndex(index, inner);
      break;
    case HloOpcode::kReduce:
      AddAt(map.index, OtherDimensions(rank, {hlo.dimensions()}), index);
      AddAt(map.index, hlo.dimensions(), inner);
      break;
    case HloOpcode::kReduceWindow:
      for (int64_t i = 0; i < rank; ++i) {
        ReadWindow(map, i, shape.dimensions(i), hlo.window()[i], index[i],
                   inner[i]);
      }
      break;
    case HloOpcode::kDot:
      ReadDotOperand(map, hlo, operand == 0, index, inner);
      break;
    case HloOpcode::kConvolution:
      (operand == 0 ? ReadConvolutionInput : ReadConvolutionKernel)(
          map, hlo, index, inner);
      break;
    default:
      CHECK_EQ(std::ssize(index), rank) << hlo.name() << " is not elementwise";
      map.index.assign(index.begin(), index.end());
  }
  return map;
}

std::vector<int64_t> ReducedSizes(const HloInstruction& hlo) {
  const Shape& first = hlo.operand(0)->shape();
  if (hlo.opcode() == HloOpcode::kReduce) {
    return SizesOf(first, hlo.dimensions());
  }
  if (hlo.opcode() == HloOpcode::kDot) {
    return SizesOf(first,
                   hlo.dot_dimension_numbers().lhs_contracting_dimensions);
  }
  std::vector<int64_t> sizes;
  for (const WindowDimension& window : hlo.window()) {
    sizes.push_back(window.size);
  }
  if (hlo.opcode() == HloOpcode::kConvolution) {
    sizes.push_back(hlo.operand(1)->shape().dimensions(
        hlo.convolution_dimension_numbers().kernel_input_feature_dimension));
  }
  return sizes;
}

std::optional<Cumulation> AsCumulation(const HloInstruction& hlo) {
  if (hlo.opcode() != HloOpcode::kReduceWindow) return std::nullopt;
  std::optional<Cumulation> found;
  for (int64_t i = 0; i < std::ssize(hlo.window()); ++i) {
    const WindowDimension& window = hlo.window()[i];
    if (window == WindowDimension()) continue;
    const int64_t size = hlo.operand(0)->shape().dimensions(i);
    const bool is_reversed =
        window == WindowDimension{.size = size, .padding_high = size - 1};
    if (found ||
        (!is_reversed &&
         window != WindowDimension{.size = size, .padding_low = size - 1})) {
      return std::nullopt;
    }
    found = {i, is_reversed};
  }
  return found;
}

std::vector<StartIndex> StartIndices(const HloInstruction& hlo, Index index) {
  const Shape& array = hlo.operand(0)->shape();
  std::vector<StartIndex> starts;
  const bool is_update = hlo.opcode() == HloOpcode::kDynamicUpdateSlice;
  if (is_update || hlo.opcode() == HloOpcode::kDynamicSlice) {
    const Shape& window = is_update ? hlo.operand(1)->shape() : hlo.shape();
    for (int64_t i = 0; i < array.rank(); ++i) {
      starts.push_back(
          {.operand = i + (is_update ? 2 : 1),
           .index = {},
           .clamp = {0, array.dimensions(i) - window.dimensions(i)}});
    }
    return starts;
  }
  const Windows windows(hlo);
  const int64_t margin = hlo.opcode() == HloOpcode::kScatter ? 1 : 0;
  for (int64_t dimension : windows.started) {
    const int64_t last = array.dimensions(dimension) - windows.sizes[dimension];
    starts.push_back({.operand = windows.indices_operand,
                      .index = windows.IndicesIndex(index, std::ssize(starts)),
                      .clamp = {-margin, last + margin}});
  }
  return starts;
}

IndexingMap UpdateIndexing(const HloInstruction& hlo, Index index,
                           Index starts) {
  IndexingMap map;
  if (hlo.opcode() == HloOpcode::kDynamicUpdateSlice) {
    for (size_t i = 0; i < index.size(); ++i) {
      map.index.push_back(index[i] + starts[i]);
    }
    return map;
  }
  map.index = Windows(hlo).ArrayIndex(index, starts);
  const std::vector<StartIndex> limits = StartIndices(hlo, index);
  for (size_t i = 0; i < starts.size(); ++i) {
    map.valid.RequireWithin(starts[i], {0, limits[i].clamp.upper - 1});
  }
  return map;
}

}  // namespace xla
