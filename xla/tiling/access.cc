#include "xla/tiling/access.h"

#include <algorithm>
#include <cstdlib>
#include <limits>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"

namespace xla {
namespace {

bool IsVector(const SymbolicExpr& address, const Predicate& condition, int axis,
              int64_t axis_size, int64_t size) {
  if (axis_size % size != 0) return false;
  constexpr int kElement = std::numeric_limits<int>::max();
  const SymbolicExpr element = SymbolicExpr::Variable(kElement, {0, size - 1});
  const SymbolicExpr split =
      SymbolicExpr::Variable(axis, {0, axis_size / size - 1}) * size + element;
  auto in_vector = [&](const SymbolicExpr& expr) {
    return expr.Substitute([&](const SymbolicExpr::Atom& variable) {
      return variable.variable == axis ? split : SymbolicExpr({variable, 1});
    });
  };
  const SymbolicExpr first = in_vector(address) - element;
  return !first.Uses(kElement) && Mod(first, size) == 0 &&
         absl::c_none_of(condition.constraints(), [&](const auto& constraint) {
           return FloorDiv(in_vector(constraint), size).Uses(kElement);
         });
}

int64_t EstimateStride(const SymbolicExpr& address, int axis, int64_t size) {
  auto distance_to = [&](int64_t coordinate) {
    return std::abs(address.Evaluate([&](int variable) {
      return variable == axis ? coordinate : 0;
    }) - address.Evaluate([](int) { return 0; }));
  };
  const int64_t step = distance_to(1);
  return step != 0 ? step : std::max<int64_t>(1, distance_to(size - 1) / size);
}

}  // namespace

Access Access::Analyze(const SymbolicExpr& address, const Predicate& condition,
                       AxisSet irregular, absl::Span<const int64_t> axis_sizes,
                       int element_bytes) {
  Access access;
  access.element_bytes = element_bytes;
  access.strides.resize(axis_sizes.size());
  for (int axis : irregular) access.strides[axis] = kIrregular;
  for (int axis : AxisSet::In(address) - irregular) {
    access.strides[axis] = EstimateStride(address, axis, axis_sizes[axis]);
    if (access.strides[axis] != 1) continue;
    for (int64_t size = kVectorBytes; size > access.vector_size; size /= 2) {
      if (IsVector(address, condition, axis, axis_sizes[axis], size)) {
        access.vector_axis = axis;
        access.vector_size = size;
      }
    }
  }
  return access;
}

AxisList Access::Order(AxisSet axes) const {
  AxisList order = axes.ToList();
  absl::c_sort(order, [&](int a, int b) {
    auto key = [&](int axis) {
      return std::tuple(axis != vector_axis, strides[axis] == 0, strides[axis],
                        -axis);
    };
    return key(a) < key(b);
  });
  return order;
}

int64_t Access::VectorSize(const TileShape& shape,
                           const TileLayout& layout) const {
  return layout.VectorSize(
      shape, vector_axis,
      std::min<int64_t>(vector_size, kVectorBytes / element_bytes));
}

TilePoint Access::RequestBits(const TileShape& shape,
                              const TileLayout& layout) const {
  const int64_t size = VectorSize(shape, layout);
  return BitsOf(layout.lanes) |
         (size > 1 ? shape.LowBits(vector_axis, size) : 0);
}

int64_t Access::CountRuns(const TileShape& shape, TilePoint bits,
                          int64_t run_bytes) const {
  absl::InlinedVector<double, 16> steps;
  for (; bits != 0; bits &= bits - 1) {
    const TilePoint bit = bits & -bits;
    const int axis = shape.AxisOf(bit);
    if (strides[axis] == 0) continue;
    steps.push_back(static_cast<double>(strides[axis]) * element_bytes *
                    static_cast<double>(shape.Coordinate(bit, axis)));
  }
  absl::c_sort(steps);
  // Short steps stretch one span of memory, and long ones repeat it.
  const auto run = static_cast<double>(run_bytes);
  double span = element_bytes;
  int64_t spans = 1;
  for (double step : steps) {
    if (step < run || step <= span) {
      span += step;
    } else {
      spans *= 2;
    }
  }
  return spans * CeilDiv(static_cast<int64_t>(span), run_bytes);
}

}  // namespace xla
