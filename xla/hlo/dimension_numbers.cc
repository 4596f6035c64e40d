#include "xla/hlo/dimension_numbers.h"

#include <cstdint>
#include <initializer_list>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "xla/hlo/shape.h"

namespace xla {

std::vector<int64_t> OtherDimensions(
    int64_t rank, std::initializer_list<absl::Span<const int64_t>> lists) {
  std::vector<int64_t> others;
  for (int64_t i = 0; i < rank; ++i) {
    const auto holds_i = [i](absl::Span<const int64_t> list) {
      return absl::c_linear_search(list, i);
    };
    if (absl::c_none_of(lists, holds_i)) others.push_back(i);
  }
  return others;
}

std::vector<int64_t> SizesOf(const Shape& shape,
                             absl::Span<const int64_t> dimensions) {
  std::vector<int64_t> sizes;
  sizes.reserve(dimensions.size());
  for (int64_t i : dimensions) sizes.push_back(shape.dimensions(i));
  return sizes;
}

}  // namespace xla
