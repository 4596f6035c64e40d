#include "xla/simulator/engine/matrix.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "xla/simulator/engine/floating_point.h"

namespace xla::sim {
namespace {

constexpr int kMaxElements = 32 * 32;

void Gather(const Fragment& fragment, const uint64_t* const* registers,
            int lanes, double* matrix) {
  // TF32 operands are the upper bits of a 32-bit register.
  const int ignored_bits = fragment.type == kTf32 ? 32 - kTf32.bits : 0;
  const uint16_t* index = fragment.indices.data();
  double values[kMaxLanes];
  for (int r = 0; r < fragment.registers; ++r) {
    for (int part = 0; part < fragment.per_register; ++part) {
      Decode(fragment.type, registers[r],
             ignored_bits + part * fragment.type.bits, values, lanes);
#pragma unroll 8
      for (int i = 0; i < lanes; ++i) matrix[*index++] = values[i];
    }
  }
}

XLA_SIM_VECTORIZED void Accumulate(const MatrixForm& form, const double* a,
                                   const double* b, double* __restrict c) {
  // Every form's m and n are multiples of this tile, which fits in registers.
  constexpr int kRows = 4;
  using Row = double __attribute__((ext_vector_type(8)));
  const int m = form.m, n = form.n, depth = form.k;
  for (int i = 0; i < m; i += kRows) {
    for (int j = 0; j < n; j += 8) {
      Row sums[kRows];
      for (int r = 0; r < kRows; ++r) {
        sums[r] = *reinterpret_cast<Row*>(c + (i + r) * n + j);
      }
      for (int k = 0; k < depth; ++k) {
        Row row = *reinterpret_cast<const Row*>(b + k * n + j);
        for (int r = 0; r < kRows; ++r) sums[r] += a[(i + r) * depth + k] * row;
      }
      for (int r = 0; r < kRows; ++r) {
        *reinterpret_cast<Row*>(c + (i + r) * n + j) = sums[r];
      }
    }
  }
}

XLA_SIM_VECTORIZED void ScatterF32(const double* matrix, const uint16_t* index,
                                   uint64_t* __restrict out, int lanes) {
  for (int i = 0; i < lanes; ++i) {
    float value = matrix[index[i]];
    out[i] = std::isnan(value) ? 0x7fffffff : std::bit_cast<uint32_t>(value);
  }
}

}  // namespace

Fragment::Fragment(int rows, int columns, int lanes, Type type,
                   int per_register,
                   absl::FunctionRef<Position(int, int)> position)
    : type(type),
      per_register(per_register),
      registers(rows * columns / lanes / per_register) {
  for (int element = 0; element < registers * per_register; ++element) {
    for (int lane = 0; lane < lanes; ++lane) {
      auto [row, column] = position(lane, element);
      indices.push_back(row * columns + column);
    }
  }
}

void MultiplyMatrices(const MatrixForm& form, const uint64_t* const* in,
                      uint64_t* const* out, int lanes, bool saturate) {
  alignas(64) double a[kMaxElements], b[kMaxElements], c[kMaxElements];
  Gather(form.a, in, lanes, a);
  Gather(form.b, in + form.a.registers, lanes, b);
  Gather(form.c, in + form.a.registers + form.b.registers, lanes, c);
  Accumulate(form, a, b, c);
  for (int r = 0; r < form.c.registers; ++r) {
    const uint16_t* index = &form.c.indices[r * lanes];
    if (form.c.type == kF32) {
      ScatterF32(c, index, out[r], lanes);
      continue;
    }
    for (int i = 0; i < lanes; ++i) {
      double sum = c[index[i]];
      if (saturate) sum = std::clamp(sum, -0x1p31, 0x1p31 - 1);
      out[r][i] = static_cast<uint32_t>(static_cast<int64_t>(sum));
    }
  }
}

}  // namespace xla::sim
