// A value held on the host: a constant, an argument or a result.
#ifndef XLA_HLO_LITERAL_H_
#define XLA_HLO_LITERAL_H_

#include <cstdint>
#include <cstring>
#include <memory>
#include <string>
#include <vector>

#include "absl/log/check.h"
#include "absl/types/span.h"
#include "xla/hlo/primitive_type.h"
#include "xla/hlo/shape.h"

namespace xla {

// An array's bytes are dense and in logical row-major order, and its shape has
// no layout. Elements are named by their position in that order. An element of
// under 8 bits lies in the low bits of a byte.
//
// Copies are cheap: they share their bytes until one of them is written to. So
// do not keep the result of a mutable_ call across a copy.
class Literal {
 public:
  // The empty tuple.
  Literal() = default;
  // All bits zero.
  explicit Literal(const Shape& shape);

  static Literal Tuple(std::vector<Literal> elements);
  // The inverse of Leaves.
  static Literal FromLeaves(const Shape& shape,
                            absl::Span<const Literal> leaves);
  // These convert as SetFromDouble and SetFromInt64 do.
  static Literal Scalar(PrimitiveType type, double value);
  static Literal IntegerScalar(PrimitiveType type, int64_t value);
  static Literal FromDoubles(const Shape& shape,
                             absl::Span<const double> values);
  static Literal FromInt64s(const Shape& shape,
                            absl::Span<const int64_t> values);

  const Shape& shape() const { return shape_; }
  PrimitiveType element_type() const { return shape_.element_type(); }
  int64_t element_count() const { return shape_.element_count(); }

  const std::vector<Literal>& tuple_elements() const { return elements_; }
  const Literal& tuple_element(int64_t i) const { return elements_[i]; }
  // Everything that is not a tuple, depth first.
  std::vector<Literal> Leaves() const;

  absl::Span<const uint8_t> bytes() const;
  absl::Span<uint8_t> mutable_bytes();

  // T must be as wide as an element.
  template <typename T>
  absl::Span<const T> data() const {
    CHECK(sizeof(T) == width_);
    return {reinterpret_cast<const T*>(bytes().data()),
            bytes().size() / sizeof(T)};
  }
  template <typename T>
  absl::Span<T> mutable_data() {
    CHECK(sizeof(T) == width_);
    return {reinterpret_cast<T*>(mutable_bytes().data()),
            bytes().size() / sizeof(T)};
  }

  // An element's bits, zero-extended. Not for c128.
  uint64_t GetBits(int64_t i) const;
  void SetBits(int64_t i, uint64_t bits);

  // These four take any real type. Floats round to nearest even. A float
  // becomes an integer by truncation, saturating, and NaN becomes 0. An integer
  // wraps, and a u64 reads as its two's complement. Nonzero is true.
  double GetAsDouble(int64_t i) const;
  int64_t GetAsInt64(int64_t i) const;
  void SetFromDouble(int64_t i, double value);
  void SetFromInt64(int64_t i, int64_t value);

  // The same bytes under another array shape of the same size.
  Literal Reinterpret(const Shape& shape) const;
  // One element as a scalar.
  Literal Element(int64_t i) const;
  // Whether the array has elements, all with the same bits.
  bool IsSplat() const;

  // Bit for bit: a NaN equals itself, and 0 is not -0.
  bool operator==(const Literal& other) const;

  // The shape and the value, as in `f32[2] {1, 2}`.
  std::string ToString() const;
  // As inside `constant(...)`. Reading it back gives the same bits.
  void AppendValue(std::string& out) const;
  void AppendElement(int64_t i, std::string& out) const;

  template <typename Sink>
  friend void AbslStringify(Sink& sink, const Literal& literal) {
    sink.Append(literal.ToString());
  }

 private:
  Shape shape_;
  size_t width_ = 0;  // Of an element, in bytes.
  std::shared_ptr<std::vector<uint8_t>> bytes_;
  std::vector<Literal> elements_;
};

}  // namespace xla

#endif  // XLA_HLO_LITERAL_H_
