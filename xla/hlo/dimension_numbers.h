// The structured attributes of instructions. Fields have XLA's names.
#ifndef XLA_HLO_DIMENSION_NUMBERS_H_
#define XLA_HLO_DIMENSION_NUMBERS_H_

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/shape.h"

namespace xla {

struct SliceBounds {
  bool operator==(const SliceBounds&) const = default;

  std::vector<int64_t> starts;
  std::vector<int64_t> limits;
  std::vector<int64_t> strides;
};

struct PaddingDimension {
  bool operator==(const PaddingDimension&) const = default;

  int64_t edge_padding_low = 0;
  int64_t edge_padding_high = 0;
  int64_t interior_padding = 0;
};
using PaddingConfig = std::vector<PaddingDimension>;

struct WindowDimension {
  bool operator==(const WindowDimension&) const = default;

  int64_t size = 1;
  int64_t stride = 1;
  int64_t padding_low = 0;
  int64_t padding_high = 0;
  int64_t window_dilation = 1;  // `rhs_dilate`
  int64_t base_dilation = 1;    // `lhs_dilate`
  bool window_reversal = false;
};
using Window = std::vector<WindowDimension>;

struct DotDimensionNumbers {
  std::vector<int64_t> lhs_contracting_dimensions = {};
  std::vector<int64_t> rhs_contracting_dimensions = {};
  std::vector<int64_t> lhs_batch_dimensions = {};
  std::vector<int64_t> rhs_batch_dimensions = {};
};

struct ConvolutionDimensionNumbers {
  bool operator==(const ConvolutionDimensionNumbers&) const = default;

  int64_t input_batch_dimension = 0;
  int64_t input_feature_dimension = 0;
  std::vector<int64_t> input_spatial_dimensions;
  int64_t kernel_input_feature_dimension = 0;
  int64_t kernel_output_feature_dimension = 0;
  std::vector<int64_t> kernel_spatial_dimensions;
  int64_t output_batch_dimension = 0;
  int64_t output_feature_dimension = 0;
  std::vector<int64_t> output_spatial_dimensions;
};

struct GatherDimensionNumbers {
  std::vector<int64_t> offset_dims = {};
  std::vector<int64_t> collapsed_slice_dims = {};
  std::vector<int64_t> start_index_map = {};
  std::vector<int64_t> operand_batching_dims = {};
  std::vector<int64_t> start_indices_batching_dims = {};
  int64_t index_vector_dim = 0;
};

struct ScatterDimensionNumbers {
  std::vector<int64_t> update_window_dims = {};
  std::vector<int64_t> inserted_window_dims = {};
  std::vector<int64_t> scatter_dims_to_operand_dims = {};
  std::vector<int64_t> input_batching_dims = {};
  std::vector<int64_t> scatter_indices_batching_dims = {};
  int64_t index_vector_dim = 0;
};

// A part of a result that shares its buffer with a part of an operand, or, for
// a module, of a parameter.
struct OutputAlias {
  bool operator==(const OutputAlias&) const = default;

  ShapeIndex output_index;
  int64_t operand_number = 0;
  ShapeIndex operand_index;
  bool must_alias = false;
};

// The dimensions below `rank` that are in none of `lists`, ascending.
std::vector<int64_t> OtherDimensions(
    int64_t rank, std::initializer_list<absl::Span<const int64_t>> lists);

// The sizes of `dimensions` in `shape`.
std::vector<int64_t> SizesOf(const Shape& shape,
                             absl::Span<const int64_t> dimensions);

}  // namespace xla

#endif  // XLA_HLO_DIMENSION_NUMBERS_H_
