// Stockham's mixed-radix FFT, in which each stage is a product with a small DFT
// matrix, and Bluestein's convolution for what has only large prime factors.
#include <algorithm>
#include <cmath>
#include <complex>
#include <cstdint>
#include <numbers>
#include <vector>

#include "xla/base/math.h"
#include "xla/hlo/builder.h"
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/rewrite.h"

namespace xla::expanders {
namespace {

// In the order of the attribute's values.
enum class FftType : uint8_t { kFft, kIfft, kRfft, kIrfft };

constexpr int64_t kPreferredRadix = 16;
// A prime above this is cheaper by Bluestein's method.
constexpr int64_t kMaxRadix = 64;
// More roots than this are products from two tables.
constexpr int64_t kMaxTable = 4096;

// The next factor of n to transform, or 0 if it has no small one.
int64_t ChooseRadix(int64_t n) {
  for (int64_t radix = kPreferredRadix; radix > 1; --radix) {
    if (n % radix == 0) return radix;
  }
  for (int64_t radix = kPreferredRadix + 1; radix <= kMaxRadix; ++radix) {
    if (n % radix == 0) return radix;
  }
  return 0;
}

// exp(2 pi i k / n). Whole quarter turns are taken out first, and are exact.
std::complex<double> UnitRoot(int64_t k, int64_t n) {
  const int64_t quarters = FloorDiv(4 * k + n / 2, n);
  std::complex<double> root = std::polar(
      1.0, std::numbers::pi / 2 * static_cast<double>(4 * k - quarters * n) /
               static_cast<double>(n));
  for (int64_t i = 0; i < FloorMod(quarters, 4); ++i) {
    root = {-root.imag(), root.real()};
  }
  return root;
}

// The powers of w = exp(sign 2 pi i / n), in the type and computation of
// `like`.
struct Roots {
  // w^(j k) for j below `rows` and k below `columns`, as a constant.
  Expr Table(int64_t rows, int64_t columns, int64_t first_row = 0) const {
    std::vector<double> real, imaginary;
    for (int64_t j = first_row; j < first_row + rows; ++j) {
      for (int64_t k = 0; k < columns; ++k) {
        const std::complex<double> root = UnitRoot(sign * j * k, n);
        real.push_back(root.real());
        imaginary.push_back(root.imag());
      }
    }
    const Expr first = Constant({rows, columns}, real);
    return Complex(first, Constant({rows, columns}, imaginary));
  }

  // The DFT matrix as a real one, from [j, part] to [k, part].
  Expr Matrix() const {
    std::vector<double> values;
    for (int64_t j = 0; j < n; ++j) {
      for (const std::complex<double> part : {std::complex(1., 0.), {0., 1.}}) {
        for (int64_t k = 0; k < n; ++k) {
          const std::complex<double> z = part * UnitRoot(sign * j * k, n);
          values.insert(values.end(), {z.real(), z.imag()});
        }
      }
    }
    return Constant({n, 2, n, 2}, values);
  }

  // w^e for exponents e below n.
  Expr Power(Expr e) const {
    const auto steps = [&](int64_t step, int64_t count) {
      return Table(1, count, step).Squeeze(0);
    };
    if (n <= kMaxTable) return Take(steps(1, n), e);
    const int64_t split = int64_t{1} << (Log2Floor(n) + 1) / 2;
    const Expr coarse = Take(steps(split, CeilDiv(n, split)), e / split);
    const Expr fine = e % split;
    return coarse * Take(steps(1, split), fine);
  }

  // Table(rows, columns) where their product is n, of any size.
  Expr Twiddles(int64_t rows, int64_t columns) const {
    if (n <= kMaxTable) return Table(rows, columns);
    const Expr j = Iota(like, IndexType(n), {rows, 1});
    return Power(j * Iota(like, IndexType(n), {columns}));
  }

  Expr Constant(const Ints& sizes, const std::vector<double>& values) const {
    const Shape shape(ComponentType(like.type()), sizes);
    return MakeConstant(like.hlo()->parent(),
                        Literal::FromDoubles(shape, values));
  }

  Expr like;
  int64_t n;
  int sign;
};

// Between stages a last dimension holds the real and the imaginary part, so
// that a stage is one product and not four.
Expr Stack(Expr real, Expr imaginary) {
  return Concatenate({real.Unsqueeze(-1), imaginary.Unsqueeze(-1)}, -1);
}

Expr Unstack(Expr parts) {
  const Expr real = parts.Slice(-1, 0, 1).Squeeze(-1);
  return Complex(real, parts.Slice(-1, 1, 2).Squeeze(-1));
}

// Multiplies stacked parts by complex factors.
Expr Rotate(Expr parts, Expr factors) {
  const Expr signs = Iota(parts, parts.type(), {2}) * 2 - 1;
  const Expr crossed =
      parts.Reverse(-1) * (Imag(factors).Unsqueeze(-1) * signs);
  return parts * Real(factors).Unsqueeze(-1) + crossed;
}

Expr Bluestein(Expr x, int sign);

// The unscaled DFT of x[outer, n, inner] along its middle dimension.
Expr Dft(Expr x, int sign) {
  const int64_t outer = x.size(0);
  const Expr real = Real(x);
  Expr parts = Stack(real, Imag(x));
  while (parts.size(1) > 1) {
    const int64_t n = parts.size(1), inner = parts.size(2),
                  radix = ChooseRadix(n);
    if (radix == 0) return Bluestein(Unstack(parts), sign).Reshape(x.sizes());
    // The input's major digit becomes the output's minor one, which joins
    // `inner`: no stage is needed to reverse the digits.
    const int64_t rest = n / radix;
    parts = parts.Reshape({outer, radix, rest, inner, 2});
    parts = Dot(parts, Roots{x, radix, sign}.Matrix(), {{1, 4}, {0, 1}})
                .Transpose({0, 1, 3, 2, 4});
    if (rest > 1) {
      parts =
          Rotate(parts, Roots{x, n, sign}.Twiddles(rest, radix).Unsqueeze(-1));
    }
    parts = parts.Reshape({outer, rest, radix * inner, 2});
  }
  return Unstack(parts).Reshape(x.sizes());
}

// Since j k = (j^2 + k^2 - (k - j)^2) / 2, a DFT is a convolution with a chirp,
// and that may be padded to a power of two.
Expr Bluestein(Expr x, int sign) {
  const int64_t n = x.size(1), padded = PowerOfTwoCeil(2 * n - 1);
  const Expr j = Iota(x, PrimitiveType::kU64, {1, n, 1});
  const Expr chirp =
      Roots{x, 2 * n, sign}.Power((j * j % (2 * n)).As(IndexType(2 * n)));
  const Expr forward = Pad(chirp, 0, 1, 0, padded - (2 * n - 1));
  const Expr filter =
      Dft(Conjugate(Concatenate({forward, chirp.Slice(1, 1, n).Reverse(1)}, 1)),
          -1);
  const Expr spectrum = Dft(Pad(x * chirp, 0, 1, 0, padded - n), -1) * filter;
  return Scale(Dft(spectrum, 1).Slice(1, 0, n) * chirp,
               1 / static_cast<double>(padded));
}

Expr DftAlong(Expr x, int64_t dimension, int sign) {
  const Expr grouped = x.Group(
      {Range(0, dimension), {dimension}, Range(dimension + 1, x.rank())});
  return Dft(grouped, sign).Reshape(x.sizes());
}

// The whole spectrum of n real numbers, from its first half.
Expr Mirror(Expr half, int64_t n) {
  const Expr tail = Conjugate(half.Slice(-1, 1, n - n / 2).Reverse(-1));
  return Concatenate({half.Slice(-1, 0, n / 2 + 1), tail}, -1);
}

}  // namespace

Expansion ExpandFft(HloInstruction* hlo) {
  Expr x = hlo->operand(0);
  const Expr result = hlo;
  if (x.element_count() == 0) return MakeZeros(hlo->parent(), hlo->shape());
  const auto type = static_cast<FftType>(hlo->GetInt(Attribute::kFftType));
  const int64_t last = x.rank() - 1;
  const int64_t first =
      x.rank() - std::ssize(hlo->GetInts(Attribute::kFftLength));

  if (type == FftType::kFft || type == FftType::kRfft) {
    if (!IsComplex(x.type())) x = Lift(x, result.type());
    x = DftAlong(x, last, -1).Slice(last, 0, result.size(last));
    for (int64_t d = first; d < last; ++d) x = DftAlong(x, d, -1);
    return x;
  }
  for (int64_t d = first; d < last; ++d) x = DftAlong(x, d, 1);
  x = type == FftType::kIfft
          ? DftAlong(x, last, 1)
          : Real(DftAlong(Mirror(x, result.size(last)), last, 1));
  const int64_t count = Product(SizesOf(hlo->shape(), Range(first, last + 1)));
  return Scale(x, 1 / static_cast<double>(count));
}

}  // namespace xla::expanders
