// A convolution over a dilated input, which is the gradient of a strided one,
// would mostly multiply the holes. Results a dilation apart meet the same taps,
// so each such phase is a dense convolution with a part of the kernel.
#include <cstdint>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/fusion/preparation_rules.h"

namespace xla {
namespace {

// With fewer multiplications, the holes cost less than further kernels.
constexpr double kLeastWork = 1 << 24;
constexpr int64_t kMostPhases = 16;
// Fewer features than this are multiplied off the matrix unit, at the speed of
// memory.
constexpr int64_t kLeastFeatures = 8;

bool HasPhases(const WindowDimension& window) {
  return window.base_dilation > 1 && window.stride == 1 &&
         window.window_dilation == 1;
}

HloInstruction* InPhases(HloInstruction* conv);

// The results `phase`, `phase` + dilation and so on, along window dimension i.
HloInstruction* Phase(const HloInstruction& conv, size_t i, int64_t phase,
                      const Shape& shape) {
  const auto& numbers = conv.convolution_dimension_numbers();
  Window window = conv.window();
  const WindowDimension whole = window[i];
  const int64_t step = whole.base_dilation;
  const int64_t first = ((whole.padding_low - phase) % step + step) % step;
  if (first >= whole.size) return MakeZeros(conv.parent(), shape);

  const int64_t taps = CeilDiv(whole.size - first, step);
  const int64_t low = (whole.padding_low - phase - first) / step;
  window[i].size = taps;
  window[i].base_dilation = 1;
  window[i].padding_low = low;
  window[i].padding_high =
      shape.dimensions(numbers.output_spatial_dimensions[i]) - 1 + taps - low -
      conv.operand(0)->shape().dimensions(numbers.input_spatial_dimensions[i]);

  const absl::Span<const int64_t> sizes = conv.operand(1)->shape().dimensions();
  std::vector<int64_t> starts(sizes.size()), strides(sizes.size(), 1);
  const int64_t along = numbers.kernel_spatial_dimensions[i];
  starts[along] =
      whole.window_reversal ? (whole.size - 1 - first) % step : first;
  strides[along] = step;
  HloInstruction* dense = conv.parent()->AddClone(
      conv, shape,
      {conv.operand(0), MakeSlice(conv.operand(1), starts, sizes, strides)});
  dense->Set(Attribute::kWindow, window);
  return InPhases(dense);
}

HloInstruction* InPhases(HloInstruction* conv) {
  const Window& window = conv->window();
  const size_t i = absl::c_find_if(window, HasPhases) - window.begin();
  if (i == window.size()) return conv;
  const int64_t step = window[i].base_dilation;
  const int64_t along =
      conv->convolution_dimension_numbers().output_spatial_dimensions[i];
  const Shape& whole = conv->shape();
  std::vector<int64_t> sizes(whole.dimensions().begin(),
                             whole.dimensions().end());
  sizes[along] = CeilDiv(sizes[along], step);
  std::vector<int64_t> stacked = sizes;
  stacked.insert(stacked.begin() + along + 1, 1);
  Arrays phases;
  for (int64_t phase = 0; phase < step; ++phase) {
    phases.push_back(MakeReshape(
        Phase(*conv, i, phase, Shape(whole.element_type(), sizes)), stacked));
  }
  sizes[along] *= step;
  HloInstruction* woven =
      MakeReshape(MakeConcatenate(phases, along + 1), sizes);
  return sizes[along] == whole.dimensions(along)
             ? woven
             : SliceEach({woven}, along, 0, whole.dimensions(along))[0];
}

}  // namespace

bool SplitIntoPhases(HloInstruction* conv) {
  const auto& numbers = conv->convolution_dimension_numbers();
  const int64_t features = conv->operand(1)->shape().dimensions(
      numbers.kernel_input_feature_dimension);
  double work = static_cast<double>(conv->shape().element_count()) *
                static_cast<double>(features);
  int64_t phases = 1;
  for (const WindowDimension& window : conv->window()) {
    work *= static_cast<double>(window.size);
    if (HasPhases(window) && phases <= kMostPhases) {
      phases *= window.base_dilation;
    }
  }
  if (phases == 1 || phases > kMostPhases || work < kLeastWork ||
      features < kLeastFeatures) {
    return false;
  }
  conv->parent()->ReplaceInstruction(conv, InPhases(conv));
  return true;
}

}  // namespace xla
