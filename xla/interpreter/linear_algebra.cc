// Factorizations, solves and Fourier transforms. They run on complex doubles,
// and are rounded once.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <iterator>
#include <numbers>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/types/span.h"
#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"

namespace xla::interpreter {
namespace {

constexpr PrimitiveType kWide = PrimitiveType::kC128;

Literal WithMatricesTransposed(const Literal& array) {
  std::vector<int64_t> order = OtherDimensions(array.shape().rank(), {});
  std::swap(order[order.size() - 2], order.back());
  return Transposed(array, order);
}

// Replaces a matrix with its factor, reading only its lower triangle. Fails if
// it is not positive definite.
bool Factorize(Complex* a, int64_t n) {
  for (int64_t i = 0; i < n; ++i) {
    for (int64_t j = 0; j <= i; ++j) {
      Complex rest = a[i * n + j];
      for (int64_t k = 0; k < j; ++k)
        rest -= a[i * n + k] * std::conj(a[j * n + k]);
      if (j == i && !(rest.real() > 0)) return false;
      a[i * n + j] =
          j == i ? std::sqrt(rest.real()) : rest / a[j * n + j].real();
    }
    std::fill(a + i * n + i + 1, a + i * n + n, 0);
  }
  return true;
}

// Replaces b with the x for which a x = b. T is double where that will do, so
// that an infinity makes no NaN in an imaginary part.
template <typename T>
void Substitute(const Literal& a, Literal& b, bool is_lower, bool is_unit) {
  const int64_t n = a.shape().dimensions().back();
  const int64_t columns = b.shape().dimensions().back();
  for (int64_t matrix = 0; matrix * n * n < a.element_count(); ++matrix) {
    const T* factors = &a.data<T>()[matrix * n * n];
    T* x = &b.mutable_data<T>()[matrix * n * columns];
    for (int64_t step = 0; step < n; ++step) {
      const int64_t i = is_lower ? step : n - 1 - step;
      for (int64_t k = is_lower ? 0 : i + 1; k < (is_lower ? i : n); ++k) {
        for (int64_t j = 0; j < columns; ++j)
          x[i * columns + j] -= factors[i * n + k] * x[k * columns + j];
      }
      for (int64_t j = 0; j < columns && !is_unit; ++j)
        x[i * columns + j] /= factors[i * n + i];
    }
  }
}

// Cooley and Tukey's transform, split by the least prime factor. `roots` are
// the powers of a root of unity whose order is a multiple of the length.
std::vector<Complex> Transform(const std::vector<Complex>& signal,
                               absl::Span<const Complex> roots) {
  const int64_t n = std::ssize(signal);
  if (n == 1) return signal;
  int64_t radix = 2;
  while (n % radix != 0) ++radix;
  const int64_t root_step = std::ssize(roots) / n;
  std::vector<Complex> spectrum(n);
  std::vector<Complex> part(n / radix);
  for (int64_t first = 0; first < radix; ++first) {
    for (int64_t i = 0; i < n / radix; ++i) part[i] = signal[first + i * radix];
    part = Transform(part, roots);
    for (int64_t k = 0; k < n; ++k)
      spectrum[k] += part[k % (n / radix)] * roots[first * k % n * root_step];
  }
  return spectrum;
}

void TransformAlong(Literal& array, int64_t dimension, bool is_inverse) {
  const Shape shape = array.shape();
  const int64_t n = shape.dimensions(dimension);
  const auto length = static_cast<double>(n);
  const int64_t stride = View::Of(shape).strides[dimension];
  const std::vector<int64_t> others =
      OtherDimensions(shape.rank(), {{dimension}});
  const View rows = View::Of(shape).Along(others);
  std::vector<Complex> roots(n);
  for (int64_t i = 0; i < n; ++i) {
    const double turns = static_cast<double>(is_inverse ? i : -i) / length;
    roots[i] = std::polar(1.0, 2 * std::numbers::pi * turns);
  }
  const absl::Span<Complex> values = array.mutable_data<Complex>();
  std::vector<Complex> row(n);
  ForEachIndex(SizesOf(shape, others), [&](Ints place, int64_t) {
    const int64_t start = rows.PositionOf(place);
    for (int64_t i = 0; i < n; ++i) row[i] = values[start + i * stride];
    row = Transform(row, roots);
    for (int64_t i = 0; i < n; ++i)
      values[start + i * stride] = is_inverse ? row[i] / length : row[i];
  });
}

}  // namespace

Literal Cholesky(const HloInstruction& instruction, const Literal& operand) {
  // The transpose of an upper factor is the lower factor of the transpose.
  const bool is_lower = instruction.GetBool(Attribute::kLower);
  Literal result =
      Converted(is_lower ? operand : WithMatricesTransposed(operand), kWide);
  const int64_t n = operand.shape().dimensions().back();
  const absl::Span<Complex> values = result.mutable_data<Complex>();
  for (int64_t start = 0; start < std::ssize(values); start += n * n) {
    if (!Factorize(&values[start], n))
      std::fill_n(&values[start], n * n, Complex(std::nan(""), std::nan("")));
  }
  return Converted(is_lower ? result : WithMatricesTransposed(result),
                   operand.element_type());
}

Literal TriangularSolve(const HloInstruction& instruction, const Literal& a,
                        const Literal& b) {
  const std::string_view form =
      NameOfValue(instruction, Attribute::kTransposeA);
  const bool is_complex = IsComplex(a.element_type());
  const PrimitiveType type = is_complex ? kWide : PrimitiveType::kF64;
  // x a = b is the transpose of a' x' = b'.
  const bool is_left = instruction.GetBool(Attribute::kLeftSide);
  const bool transposes_a = (form != "NO_TRANSPOSE") == is_left;
  Literal factors =
      Converted(transposes_a ? WithMatricesTransposed(a) : a, type);
  if (form == "ADJOINT" && is_complex) {
    for (Complex& z : factors.mutable_data<Complex>()) z = std::conj(z);
  }
  Literal x = Converted(is_left ? b : WithMatricesTransposed(b), type);
  (is_complex
       ? Substitute<Complex>
       : Substitute<double>)(factors, x,
                             instruction.GetBool(Attribute::kLower) !=
                                 transposes_a,
                             instruction.GetBool(Attribute::kUnitDiagonal));
  return Converted(is_left ? x : WithMatricesTransposed(x), b.element_type());
}

Literal Fft(const HloInstruction& instruction, const Literal& operand) {
  const std::string_view kind = NameOfValue(instruction, Attribute::kFftType);
  const bool is_inverse = kind == "IFFT" || kind == "IRFFT";
  const Shape& shape = instruction.shape();
  const int64_t last = shape.rank() - 1;
  const Ints lengths = instruction.GetInts(Attribute::kFftLength);
  Literal array = Converted(operand, kWide);
  for (int64_t i = shape.rank() - std::ssize(lengths); i < last; ++i)
    TransformAlong(array, i, is_inverse);
  if (kind == "IRFFT") {
    // The missing half of each row mirrors the given one.
    array = Resized(array, shape.dimensions());
    const absl::Span<Complex> values = array.mutable_data<Complex>();
    const int64_t n = lengths.back();
    for (int64_t row = 0; row < std::ssize(values); row += n) {
      for (int64_t i = n / 2 + 1; i < n; ++i)
        values[row + i] = std::conj(values[row + n - i]);
    }
  }
  TransformAlong(array, last, is_inverse);
  return Converted(Resized(array, shape.dimensions()), shape.element_type());
}

}  // namespace xla::interpreter
