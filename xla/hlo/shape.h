// The type of an HLO value: an array, a token, or a tuple of shapes.
#ifndef XLA_HLO_SHAPE_H_
#define XLA_HLO_SHAPE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "xla/hlo/primitive_type.h"

namespace xla {

using DimensionVector = absl::InlinedVector<int64_t, 4>;

// The path through nested tuples to one of their parts.
using ShapeIndex = std::vector<int64_t>;

struct Layout {
  static Layout RowMajor(int64_t rank);
  bool operator==(const Layout&) const = default;

  DimensionVector minor_to_major;
  // Tiles, element size, memory space and so on, as written after the colon
  // of `{1,0:T(8,128)S(1)}`.
  std::string details = {};
};

class Shape {
 public:
  // The size of a dimension written `?`.
  static constexpr int64_t kUnbounded = -1;

  // The empty tuple.
  Shape() = default;
  Shape(PrimitiveType type, absl::Span<const int64_t> dimensions)
      : element_type_(type),
        dimensions_(dimensions.begin(), dimensions.end()) {}
  static Shape Scalar(PrimitiveType type) { return Shape(type, {}); }
  static Shape Token() { return Scalar(PrimitiveType::kToken); }
  static Shape Tuple(std::vector<Shape> elements);
  // `b(array)`, which holds its array as its one tuple shape.
  static Shape Buffer(Shape array);

  PrimitiveType element_type() const { return element_type_; }
  bool is_tuple() const { return element_type_ == PrimitiveType::kTuple; }
  bool is_token() const { return element_type_ == PrimitiveType::kToken; }
  bool is_array() const { return IsArrayType(element_type_); }
  bool is_scalar() const { return is_array() && dimensions_.empty(); }

  absl::Span<const int64_t> dimensions() const { return dimensions_; }
  int64_t dimensions(int64_t i) const { return dimensions_[i]; }
  int64_t rank() const { return static_cast<int64_t>(dimensions_.size()); }
  int64_t element_count() const;
  // Of a tuple, the sum over its leaves.
  int64_t byte_size() const;

  // A dynamic dimension, `<=N`, has N as its size.
  bool is_dynamic_dimension(int64_t i) const;
  void set_dynamic_dimension(int64_t i);
  // Whether this array has a dynamic dimension.
  bool is_dynamic() const { return !dynamic_dimensions_.empty(); }

  const std::vector<Shape>& tuple_shapes() const { return tuple_shapes_; }
  const Shape& tuple_shapes(int64_t i) const { return tuple_shapes_[i]; }
  int64_t tuple_size() const {
    return static_cast<int64_t>(tuple_shapes_.size());
  }
  const Shape& subshape(absl::Span<const int64_t> index) const;
  Shape& mutable_subshape(absl::Span<const int64_t> index);

  // Everything that is not a tuple, depth first.
  std::vector<Shape> Leaves() const;
  int64_t leaf_count() const;
  void ForEachLeaf(
      absl::FunctionRef<void(const Shape&, const ShapeIndex&)> visit) const;

  // An array with no layout is row-major.
  bool has_layout() const { return layout_.has_value(); }
  const std::optional<Layout>& layout() const { return layout_; }
  void set_layout(std::optional<Layout> layout) { layout_ = std::move(layout); }
  DimensionVector minor_to_major() const;
  // Of a tuple, whether all its leaves are.
  bool is_row_major() const;

  Shape WithType(PrimitiveType type) const;
  // These two apply to every leaf.
  Shape WithoutLayout() const;
  Shape WithRowMajorLayout() const;

  // Ignores layouts; SameLayout compares those.
  bool operator==(const Shape& other) const;
  // Whether two equal shapes also place their elements alike.
  bool SameLayout(const Shape& other) const;

  std::string ToString(bool with_layout = false) const;
  void AppendTo(std::string& out, bool with_layout) const;

  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Shape& shape) {
    sink.Append(shape.ToString());
  }

 private:
  PrimitiveType element_type_ = PrimitiveType::kTuple;
  DimensionVector dimensions_;
  std::vector<bool> dynamic_dimensions_;  // Empty if none is.
  std::vector<Shape> tuple_shapes_;
  std::optional<Layout> layout_;
};

// Whether the array's size in bytes fits an int64_t with room to spare, even
// if its empty dimensions are left out.
bool HasRepresentableSize(const Shape& array);

// Whether `values` holds each of 0 .. values.size() - 1 once.
bool IsPermutation(absl::Span<const int64_t> values);

}  // namespace xla

#endif  // XLA_HLO_SHAPE_H_
