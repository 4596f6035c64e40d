// What cublasLtMatmul computes, and what its documentation demands.
#ifndef XLA_SIMULATOR_CUBLAS_PRODUCT_H_
#define XLA_SIMULATOR_CUBLAS_PRODUCT_H_

#include <cstdint>

#include "absl/status/status.h"
#include "xla/simulator/engine/global_memory.h"

namespace xla::sim::cublas {

// The library's numbers, here and below.
enum DataType : int {
  kReal32F = 0,
  kReal64F = 1,
  kReal16F = 2,
  kReal8I = 3,
  kReal32I = 10,
  kReal16BF = 14,
  kRealE4M3 = 28,
  kRealE5M2 = 29,
};

enum ComputeType : int {
  kCompute32F = 68,
  kCompute64F = 70,
  kCompute32I = 72,
  kCompute32FFastTf32 = 77,
};

// Column-major matrices. Distances are in elements.
struct Layout {
  bool operator==(const Layout&) const = default;

  int type;
  uint64_t rows;
  uint64_t columns;
  int64_t leading_dimension;
  int32_t batch_count = 1;
  int64_t batch_stride = 0;
};

struct Operation {
  bool operator==(const Operation&) const = default;

  int compute_type;
  int scale_type;
  int32_t transpose_a = 0;
  int32_t transpose_b = 0;
};

// D = op(A) * op(B).
struct Product {
  bool operator==(const Product&) const = default;

  uint64_t m() const { return d.rows; }
  uint64_t n() const { return d.columns; }
  uint64_t k() const { return operation.transpose_a ? a.rows : a.columns; }

  Operation operation;
  Layout a, b, d;
};

// InvalidArgument if it is impossible, and Unimplemented if the library has no
// kernel for it on a chip of this compute capability.
absl::Status Check(const Product& product, int capability);

// The least alignment, in bytes, that the documentation allows for a pointer.
uint32_t LeastAlignment(const Product& product, const Layout& matrix);

// Rounds as much as the compute type allows. With `rounds_partial_sums`, also
// as much as a split sum in the result's type does. The error names a matrix
// that is out of bounds or uninitialized, or that overlaps the result.
absl::Status Multiply(const Product& product, bool rounds_partial_sums,
                      uint64_t a, uint64_t b, uint64_t d, GlobalMemory& memory);

}  // namespace xla::sim::cublas

#endif  // XLA_SIMULATOR_CUBLAS_PRODUCT_H_
