#include "xla/hlo/shape.h"

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "xla/base/math.h"
#include "xla/hlo/primitive_type.h"

namespace xla {
namespace {

void VisitLeaves(
    const Shape& shape, ShapeIndex& index,
    absl::FunctionRef<void(const Shape&, const ShapeIndex&)> visit) {
  if (!shape.is_tuple()) return visit(shape, index);
  for (int64_t i = 0; i < shape.tuple_size(); ++i) {
    index.push_back(i);
    VisitLeaves(shape.tuple_shapes(i), index, visit);
    index.pop_back();
  }
}

void AppendLayout(const Layout& layout, std::string& out) {
  if (layout.minor_to_major.empty() && layout.details.empty()) return;
  const char* separator = "";
  out += '{';
  for (int64_t dimension : layout.minor_to_major) {
    absl::StrAppend(&out, std::exchange(separator, ","), dimension);
  }
  if (!layout.details.empty()) absl::StrAppend(&out, ":", layout.details);
  out += '}';
}

}  // namespace

Layout Layout::RowMajor(int64_t rank) {
  Layout layout;
  for (int64_t i = rank - 1; i >= 0; --i) layout.minor_to_major.push_back(i);
  return layout;
}

Shape Shape::Tuple(std::vector<Shape> elements) {
  Shape shape;
  shape.tuple_shapes_ = std::move(elements);
  return shape;
}

Shape Shape::Buffer(Shape array) {
  Shape shape = Scalar(PrimitiveType::kBuffer);
  shape.tuple_shapes_.push_back(std::move(array));
  return shape;
}

int64_t Shape::element_count() const { return Product(dimensions_); }

int64_t Shape::byte_size() const {
  // An element size such as E(4) packs several elements into a byte.
  const int bits = BitWidth(element_type_);
  if (bits > 0 && bits < 8 && has_layout() &&
      absl::StrContains(layout_->details, absl::StrCat("E(", bits, ")"))) {
    return CeilDiv(element_count(), 8 / bits);
  }
  int64_t size = element_count() * ByteWidth(element_type_);
  for (const Shape& element : tuple_shapes_) size += element.byte_size();
  return size;
}

bool Shape::is_dynamic_dimension(int64_t i) const {
  return is_dynamic() && dynamic_dimensions_[i];
}

void Shape::set_dynamic_dimension(int64_t i) {
  dynamic_dimensions_.resize(dimensions_.size());
  dynamic_dimensions_[i] = true;
}

const Shape& Shape::subshape(absl::Span<const int64_t> index) const {
  const Shape* shape = this;
  for (int64_t i : index) shape = &shape->tuple_shapes_[i];
  return *shape;
}

Shape& Shape::mutable_subshape(absl::Span<const int64_t> index) {
  Shape* shape = this;
  for (int64_t i : index) shape = &shape->tuple_shapes_[i];
  return *shape;
}

std::vector<Shape> Shape::Leaves() const {
  std::vector<Shape> leaves;
  ForEachLeaf(
      [&](const Shape& leaf, const ShapeIndex&) { leaves.push_back(leaf); });
  return leaves;
}

int64_t Shape::leaf_count() const {
  if (!is_tuple()) return 1;
  int64_t count = 0;
  for (const Shape& element : tuple_shapes_) count += element.leaf_count();
  return count;
}

void Shape::ForEachLeaf(
    absl::FunctionRef<void(const Shape&, const ShapeIndex&)> visit) const {
  ShapeIndex index;
  VisitLeaves(*this, index, visit);
}

DimensionVector Shape::minor_to_major() const {
  return layout_ ? layout_->minor_to_major
                 : Layout::RowMajor(rank()).minor_to_major;
}

bool Shape::is_row_major() const {
  if (is_tuple())
    return absl::c_all_of(tuple_shapes_,
                          [](const Shape& s) { return s.is_row_major(); });
  return !layout_ || std::is_sorted(layout_->minor_to_major.rbegin(),
                                    layout_->minor_to_major.rend());
}

Shape Shape::WithType(PrimitiveType type) const {
  Shape shape = *this;
  shape.element_type_ = type;
  return shape;
}

Shape Shape::WithoutLayout() const {
  Shape shape(element_type_, dimensions_);
  shape.dynamic_dimensions_ = dynamic_dimensions_;
  for (const Shape& element : tuple_shapes_)
    shape.tuple_shapes_.push_back(element.WithoutLayout());
  return shape;
}

Shape Shape::WithRowMajorLayout() const {
  Shape shape(element_type_, dimensions_);
  shape.dynamic_dimensions_ = dynamic_dimensions_;
  if (is_array()) shape.layout_ = Layout::RowMajor(rank());
  for (const Shape& element : tuple_shapes_)
    shape.tuple_shapes_.push_back(element.WithRowMajorLayout());
  return shape;
}

bool Shape::operator==(const Shape& other) const {
  return element_type_ == other.element_type_ &&
         dimensions_ == other.dimensions_ &&
         dynamic_dimensions_ == other.dynamic_dimensions_ &&
         tuple_shapes_ == other.tuple_shapes_;
}

bool Shape::SameLayout(const Shape& other) const {
  if (!is_array()) {
    return absl::c_equal(
        tuple_shapes_, other.tuple_shapes_,
        [](const Shape& a, const Shape& b) { return a.SameLayout(b); });
  }
  if (layout_ && other.layout_) return layout_ == other.layout_;
  const Shape& laid_out = layout_ ? *this : other;
  return !laid_out.layout_ ||
         (laid_out.is_row_major() && laid_out.layout_->details.empty());
}

std::string Shape::ToString(bool with_layout) const {
  std::string text;
  AppendTo(text, with_layout);
  return text;
}

void Shape::AppendTo(std::string& out, bool with_layout) const {
  if (is_tuple() || element_type_ == PrimitiveType::kBuffer) {
    out += is_tuple() ? "(" : "b(";
    for (int64_t i = 0; i < tuple_size(); ++i) {
      if (i > 0) out += ", ";
      tuple_shapes_[i].AppendTo(out, with_layout);
    }
    out += ')';
    return;
  }
  out += PrimitiveTypeName(element_type_);
  out += '[';
  for (int64_t i = 0; i < rank(); ++i) {
    if (i > 0) out += ',';
    if (dimensions_[i] == kUnbounded) {
      out += '?';
    } else {
      absl::StrAppend(&out, is_dynamic_dimension(i) ? "<=" : "",
                      dimensions_[i]);
    }
  }
  out += ']';
  if (with_layout && layout_) AppendLayout(*layout_, out);
}

bool HasRepresentableSize(const Shape& array) {
  constexpr int64_t kLimit = int64_t{1} << 56;
  int64_t size = std::max(ByteWidth(array.element_type()), 1);
  for (int64_t dimension : array.dimensions()) {
    if (__builtin_mul_overflow(size, std::max<int64_t>(dimension, 1), &size) ||
        size > kLimit)
      return false;
  }
  return true;
}

bool IsPermutation(absl::Span<const int64_t> values) {
  absl::InlinedVector<bool, 16> seen(values.size());
  for (int64_t value : values) {
    if (value < 0 || value >= std::ssize(values) || seen[value]) return false;
    seen[value] = true;
  }
  return true;
}

}  // namespace xla
