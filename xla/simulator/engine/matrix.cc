#include "xla/simulator/engine/matrix.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>

#include "xla/simulator/engine/floating_point.h"

namespace xla::sim {
namespace {

constexpr int kMaxElements = 16 * 128;

float Float(uint32_t bits) { return std::bit_cast<float>(bits); }

template <Type kType>
const float* ValuesOfBytes() {
  static const std::array<float, 256> values = [] {
    std::array<float, 256> all;
    for (uint64_t bits = 0; bits < all.size(); ++bits) {
      double value;
      Decode(kType, &bits, &value, 1);
      all[bits] = value;
    }
    return all;
  }();
  return values.data();
}

// Every type of operand but f64 is exact as a float.
XLA_SIM_VECTORIZED void Gather(const Fragment& fragment,
                               const uint64_t* const* registers, int lanes,
                               float* __restrict matrix) {
  const Type type = fragment.type;
  float values[kMaxElements];
  int count = 0;
  auto each = [&](auto decode) __attribute__((always_inline)) {
    for (int r = 0; r < fragment.registers; ++r) {
      for (int part = 0; part < fragment.per_register; ++part, count += lanes) {
#pragma clang loop interleave_count(1)
        for (int i = 0; i < lanes; ++i) {
          values[count + i] = decode(static_cast<uint32_t>(registers[r][i]) >>
                                     part * type.bits);
        }
      }
    }
  };
  if (type == kF16) {
    each([](uint16_t bits) -> float { return std::bit_cast<_Float16>(bits); });
  } else if (type == kBf16) {
    each([](uint32_t bits) { return Float(bits << 16); });
  } else if (type.is_float() && type.bits == 8) {
    const float* table = type == kE4m3       ? ValuesOfBytes<kE4m3>()
                         : type == kE5m2     ? ValuesOfBytes<kE5m2>()
                         : type == kE4m3Fnuz ? ValuesOfBytes<kE4m3Fnuz>()
                                             : ValuesOfBytes<kE5m2Fnuz>();
    each([=](uint8_t bits) { return table[bits]; });
  } else if (type.is_float()) {
    // TF32 is the upper bits of a 32-bit register.
    const uint32_t kept = ~LowBits(32 - type.bits);
    each([=](uint32_t bits) { return Float(bits & kept); });
  } else {
    const int sign = type.is_signed() ? 0x80 : 0;
    each([=](uint8_t bits) -> float { return (bits ^ sign) - sign; });
  }
  const uint16_t* indices = fragment.indices.data();
#pragma unroll 8
  for (int i = 0; i < count; ++i) matrix[indices[i]] = values[i];
}

XLA_SIM_VECTORIZED void Accumulate(const MatrixForm& form, const float* a,
                                   const float* b, float* __restrict c) {
  // Every form's m and n are multiples of this tile, which fits in registers.
  constexpr int kTile = 8;
  using Row = float __attribute__((ext_vector_type(kTile)));
  const int64_t m = form.m, n = form.n, depth = form.k;
  for (int64_t i = 0; i < m; i += kTile) {
    for (int64_t j = 0; j < n; j += kTile) {
      Row sums[kTile];
      for (int r = 0; r < kTile; ++r)
        sums[r] = *reinterpret_cast<Row*>(c + (i + r) * n + j);
      for (int64_t k = 0; k < depth; ++k) {
        const Row row = *reinterpret_cast<const Row*>(b + k * n + j);
        for (int r = 0; r < kTile; ++r) {
          sums[r] = __builtin_elementwise_fma(Row(a[(i + r) * depth + k]), row,
                                              sums[r]);
        }
      }
      for (int r = 0; r < kTile; ++r)
        *reinterpret_cast<Row*>(c + (i + r) * n + j) = sums[r];
    }
  }
}

void MultiplyDoubles(const MatrixForm& form, const uint64_t* const* in,
                     uint64_t* const* out, int lanes) {
  double a[kMaxElements], b[kMaxElements], c[kMaxElements];
  auto gather = [&](const Fragment& fragment, double* matrix) {
    for (int i = 0; i < fragment.registers * lanes; ++i) {
      matrix[fragment.indices[i]] =
          std::bit_cast<double>(in[i / lanes][i % lanes]);
    }
    in += fragment.registers;
  };
  gather(form.a, a);
  gather(form.b, b);
  gather(form.c, c);
  for (int i = 0; i < form.m * form.n; ++i) {
    const int index = form.c.indices[i];
    double sum = c[index];
    for (int k = 0; k < form.k; ++k) {
      sum = std::fma(a[index / form.n * form.k + k],
                     b[k * form.n + index % form.n], sum);
    }
    out[i / lanes][i % lanes] = std::bit_cast<uint64_t>(
        std::isnan(sum) ? std::numeric_limits<double>::quiet_NaN() : sum);
  }
}

}  // namespace

Fragment::Fragment(int rows, int columns, int lanes, Type type,
                   int per_register,
                   absl::FunctionRef<Position(int, int)> position, int copies)
    : type(type),
      per_register(per_register),
      copies(copies),
      registers(copies * rows * columns / lanes / per_register) {
  for (int element = 0; element < registers * per_register; ++element) {
    for (int lane = 0; lane < lanes; ++lane) {
      auto [row, column] = position(lane, element);
      indices.push_back(row * columns + column);
    }
  }
}

bool CopiesAgree(const MatrixForm& form, const uint64_t* const* in, int lanes) {
  const int distinct = lanes / form.a.copies;
  return std::all_of(in, in + form.a.registers + form.b.registers,
                     [&](const uint64_t* r) {
                       return std::equal(r + distinct, r + lanes, r);
                     });
}

void MultiplyMatrices(const MatrixForm& form, const uint64_t* const* in,
                      uint64_t* const* out, int lanes, bool saturate) {
  if (form.c.type == kF64) return MultiplyDoubles(form, in, out, lanes);
  alignas(64) float a[kMaxElements], b[kMaxElements], c[kMaxElements];
  const uint64_t* const* addends = in + form.a.registers + form.b.registers;
  Gather(form.a, in, lanes, a);
  Gather(form.b, in + form.a.registers, lanes, b);
  // A sum of products of bytes is exact as a float, but an s32 addend is not.
  const bool floats = form.c.type.is_float();
  if (floats) {
    Gather(form.c, addends, lanes, c);
  } else {
    std::fill_n(c, form.m * form.n, 0);
  }
  Accumulate(form, a, b, c);
  const uint16_t* indices = form.c.indices.data();
  uint32_t results[kMaxElements];
  const int count = form.m * form.n;
  if (floats) {
    for (int i = 0; i < count; ++i)
      c[i] = std::isnan(c[i]) ? Float(0x7fffffff) : c[i];
#pragma unroll 8
    for (int i = 0; i < count; ++i)
      results[i] = std::bit_cast<uint32_t>(c[indices[i]]);
  } else {
    for (int i = 0; i < count; ++i) {
      const int64_t sum = static_cast<int64_t>(c[indices[i]]) +
                          static_cast<int32_t>(addends[i / lanes][i % lanes]);
      results[i] =
          saturate ? std::clamp<int64_t>(sum, INT32_MIN, INT32_MAX) : sum;
    }
  }
  for (int r = 0; r < form.c.registers; ++r)
    std::copy_n(results + r * lanes, lanes, out[r]);
}

}  // namespace xla::sim
