#include "xla/hlo/literal.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <iterator>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/log/check.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "xla/hlo/element_conversion.h"
#include "xla/hlo/primitive_type.h"
#include "xla/hlo/shape.h"

namespace xla {
namespace {

static_assert(std::endian::native == std::endian::little);

template <typename T>
uint64_t Load(const uint8_t* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

void AppendNan(PrimitiveType type, uint64_t bits, bool negative,
               std::string& out) {
  const FloatFormat& format = FormatOf(type);
  out += negative ? "-nan" : "nan";
  if (format.specials != FloatFormat::Specials::kIeee) return;
  const uint64_t quiet_bit = uint64_t{1} << (format.mantissa_bits - 1);
  const uint64_t payload = bits & (2 * quiet_bit - 1);
  if (payload != quiet_bit)
    absl::StrAppend(&out, "(0x", absl::Hex(payload), ")");
}

// Prints few digits, but enough to read back as `bits`.
void AppendFloat(PrimitiveType type, uint64_t bits, std::string& out) {
  const double value = DecodeFloat(type, bits);
  if (std::isnan(value)) return AppendNan(type, bits, std::signbit(value), out);
  char text[32];
  const bool is_small_integer =
      std::fabs(value) < 1e6 && value == std::trunc(value);
  if (is_small_integer) {
    out.append(text, std::to_chars(text, std::end(text), value,
                                   std::chars_format::fixed)
                         .ptr);
    return;
  }
  if (type == PrimitiveType::kF64) {
    out.append(text, std::to_chars(text, std::end(text), value,
                                   std::chars_format::general)
                         .ptr);
    return;
  }
  for (int digits = type == PrimitiveType::kF32 ? 6 : 4;; ++digits) {
    char* end = std::to_chars(text, std::end(text), value,
                              std::chars_format::general, digits)
                    .ptr;
    double read = 0;
    std::from_chars(text, end, read);
    if (read == value || EncodeFloat(type, read) == bits) {
      out.append(text, end);
      return;
    }
  }
}

// Prints the block of `literal` that starts at element `next` and spans the
// dimensions from `dimension` on.
void AppendBlock(const Literal& literal, int64_t dimension, int64_t& next,
                 std::string& out) {
  if (dimension == literal.shape().rank())
    return literal.AppendElement(next++, out);
  out += '{';
  for (int64_t i = 0; i < literal.shape().dimensions(dimension); ++i) {
    if (i > 0) out += ", ";
    AppendBlock(literal, dimension + 1, next, out);
  }
  out += '}';
}

Literal TakeLeaves(const Shape& shape, absl::Span<const Literal>& leaves) {
  if (!shape.is_tuple()) {
    CHECK(!leaves.empty());
    Literal leaf = leaves.front();
    leaves.remove_prefix(1);
    return leaf;
  }
  std::vector<Literal> elements;
  for (const Shape& element : shape.tuple_shapes())
    elements.push_back(TakeLeaves(element, leaves));
  return Literal::Tuple(std::move(elements));
}

}  // namespace

Literal::Literal(const Shape& shape)
    : shape_(shape.WithoutLayout()), width_(ByteWidth(shape.element_type())) {
  if (shape.is_array())
    bytes_ = std::make_shared<std::vector<uint8_t>>(shape_.byte_size());
  for (const Shape& element : shape.tuple_shapes())
    elements_.emplace_back(element);
}

Literal Literal::Tuple(std::vector<Literal> elements) {
  std::vector<Shape> shapes;
  shapes.reserve(elements.size());
  for (const Literal& element : elements) shapes.push_back(element.shape());
  Literal tuple;
  tuple.shape_ = Shape::Tuple(std::move(shapes));
  tuple.elements_ = std::move(elements);
  return tuple;
}

Literal Literal::FromLeaves(const Shape& shape,
                            absl::Span<const Literal> leaves) {
  return TakeLeaves(shape, leaves);
}

Literal Literal::Scalar(PrimitiveType type, double value) {
  return FromDoubles(Shape::Scalar(type), {value});
}

Literal Literal::IntegerScalar(PrimitiveType type, int64_t value) {
  return FromInt64s(Shape::Scalar(type), {value});
}

Literal Literal::FromDoubles(const Shape& shape,
                             absl::Span<const double> values) {
  CHECK(std::ssize(values) == shape.element_count());
  Literal literal(shape);
  for (int64_t i = 0; i < std::ssize(values); ++i)
    literal.SetFromDouble(i, values[i]);
  return literal;
}

Literal Literal::FromInt64s(const Shape& shape,
                            absl::Span<const int64_t> values) {
  CHECK(std::ssize(values) == shape.element_count());
  Literal literal(shape);
  for (int64_t i = 0; i < std::ssize(values); ++i)
    literal.SetFromInt64(i, values[i]);
  return literal;
}

std::vector<Literal> Literal::Leaves() const {
  if (!shape_.is_tuple()) return {*this};
  std::vector<Literal> leaves;
  for (const Literal& element : elements_) {
    for (Literal& leaf : element.Leaves()) leaves.push_back(std::move(leaf));
  }
  return leaves;
}

absl::Span<const uint8_t> Literal::bytes() const {
  if (bytes_ == nullptr) return {};
  return *bytes_;
}

absl::Span<uint8_t> Literal::mutable_bytes() {
  if (bytes_ == nullptr) return {};
  if (bytes_.use_count() > 1)
    bytes_ = std::make_shared<std::vector<uint8_t>>(*bytes_);
  return absl::MakeSpan(*bytes_);
}

uint64_t Literal::GetBits(int64_t i) const {
  const uint8_t* address = bytes_->data() + i * width_;
  switch (width_) {
    case 1:
      if (element_type() == PrimitiveType::kPred) return *address != 0;
      return *address & ((1 << BitWidth(element_type())) - 1);
    case 2:
      return Load<uint16_t>(address);
    case 4:
      return Load<uint32_t>(address);
    default:
      return Load<uint64_t>(address);
  }
}

void Literal::SetBits(int64_t i, uint64_t bits) {
  uint8_t* address = mutable_bytes().data() + i * width_;
  switch (width_) {
    case 1:
      *address = bits & ((1 << BitWidth(element_type())) - 1);
      break;
    case 2:
      std::memcpy(address, &bits, 2);
      break;
    case 4:
      std::memcpy(address, &bits, 4);
      break;
    default:
      std::memcpy(address, &bits, 8);
  }
}

double Literal::GetAsDouble(int64_t i) const {
  return std::bit_cast<double>(
      ConvertElement(element_type(), PrimitiveType::kF64, GetBits(i)));
}

int64_t Literal::GetAsInt64(int64_t i) const {
  return static_cast<int64_t>(
      ConvertElement(element_type(), PrimitiveType::kS64, GetBits(i)));
}

void Literal::SetFromDouble(int64_t i, double value) {
  SetBits(i, ConvertElement(PrimitiveType::kF64, element_type(),
                            std::bit_cast<uint64_t>(value)));
}

void Literal::SetFromInt64(int64_t i, int64_t value) {
  SetBits(i, ConvertElement(PrimitiveType::kS64, element_type(), value));
}

Literal Literal::Reinterpret(const Shape& shape) const {
  Literal literal;
  literal.shape_ = shape.WithoutLayout();
  CHECK(shape.is_array() && literal.shape_.byte_size() == shape_.byte_size());
  literal.width_ = ByteWidth(shape.element_type());
  literal.bytes_ = bytes_;
  return literal;
}

Literal Literal::Element(int64_t i) const {
  Literal scalar(Shape::Scalar(element_type()));
  std::memcpy(scalar.mutable_bytes().data(), bytes().data() + i * width_,
              width_);
  return scalar;
}

bool Literal::IsSplat() const {
  const absl::Span<const uint8_t> all = bytes();
  return !all.empty() &&
         std::equal(all.begin() + width_, all.end(), all.begin());
}

bool Literal::operator==(const Literal& other) const {
  return shape_ == other.shape_ && elements_ == other.elements_ &&
         (bytes_ == other.bytes_ || bytes() == other.bytes());
}

std::string Literal::ToString() const {
  std::string text = absl::StrCat(shape_, " ");
  AppendValue(text);
  return text;
}

void Literal::AppendValue(std::string& out) const {
  if (shape_.is_array()) {
    int64_t next = 0;
    return AppendBlock(*this, 0, next, out);
  }
  out += '(';
  for (const Literal& element : elements_) {
    if (&element != elements_.data()) out += ", ";
    element.AppendValue(out);
  }
  out += ')';
}

void Literal::AppendElement(int64_t i, std::string& out) const {
  const PrimitiveType type = element_type();
  if (IsFloat(type)) {
    AppendFloat(type, GetBits(i), out);
  } else if (IsComplex(type)) {
    const Literal parts =
        Element(i).Reinterpret(Shape(ComponentType(type), {2}));
    out += '(';
    parts.AppendElement(0, out);
    out += ", ";
    parts.AppendElement(1, out);
    out += ')';
  } else if (type == PrimitiveType::kPred) {
    out += GetBits(i) != 0 ? "true" : "false";
  } else if (IsSignedInteger(type)) {
    absl::StrAppend(&out, GetAsInt64(i));
  } else {
    absl::StrAppend(&out, GetBits(i));
  }
}

}  // namespace xla
