// The part of cuBLASLt's interface that the runtime uses. driver_api_test.py
// compares these declarations with the library's header.
#ifndef XLA_RUNTIME_CUDA_CUBLAS_LT_API_H_
#define XLA_RUNTIME_CUDA_CUBLAS_LT_API_H_

#include <cstddef>
#include <cstdint>

#include "xla/runtime/driver_library.h"
#include "xla/runtime/handles.h"

namespace xla::cublas {

struct Context;
struct Layout;
struct Operation;
struct Preference;

struct Algorithm {
  uint64_t data[8];
};

struct Heuristic {
  Algorithm algorithm;
  size_t workspace_bytes;
  int status;
  float waves;
  int reserved[4];
};

#define XLA_CUBLAS_CONSTANTS(X)                                   \
  X(kSuccess, 0, CUBLAS_STATUS_SUCCESS)                           \
  X(kF32, 0, CUDA_R_32F)                                          \
  X(kF64, 1, CUDA_R_64F)                                          \
  X(kF16, 2, CUDA_R_16F)                                          \
  X(kS8, 3, CUDA_R_8I)                                            \
  X(kS32, 10, CUDA_R_32I)                                         \
  X(kBF16, 14, CUDA_R_16BF)                                       \
  X(kE4M3, 28, CUDA_R_8F_E4M3)                                    \
  X(kE5M2, 29, CUDA_R_8F_E5M2)                                    \
  X(kComputeF32, 68, CUBLAS_COMPUTE_32F)                          \
  X(kComputeF64, 70, CUBLAS_COMPUTE_64F)                          \
  X(kComputeS32, 72, CUBLAS_COMPUTE_32I)                          \
  X(kComputeTf32, 77, CUBLAS_COMPUTE_32F_FAST_TF32)               \
  X(kAsStored, 0, CUBLAS_OP_N)                                    \
  X(kTransposed, 1, CUBLAS_OP_T)                                  \
  X(kTransformA, 3, CUBLASLT_MATMUL_DESC_TRANSA)                  \
  X(kTransformB, 4, CUBLASLT_MATMUL_DESC_TRANSB)                  \
  X(kBatchCount, 5, CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT)           \
  X(kBatchStride, 6, CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET) \
  X(kMaxWorkspace, 1, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES)   \
  X(kSplitSchemes, 3, CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK) \
  X(kAlignmentA, 5, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES)   \
  X(kAlignmentB, 6, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES)   \
  X(kAlignmentC, 7, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES)   \
  X(kAlignmentD, 8, CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES)   \
  X(kSplitInComputeType, 2, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE)

#define XLA_DEFINE(name, value, theirs) inline constexpr int name = value;
XLA_CUBLAS_CONSTANTS(XLA_DEFINE)
#undef XLA_DEFINE

struct Api {
  EntryPoint<int(Context**)> create;
  EntryPoint<int(Context*)> destroy;
  EntryPoint<const char*(int)> status_name;
  // The type, rows, columns and leading dimension.
  EntryPoint<int(Layout**, int, uint64_t, uint64_t, int64_t)> layout_create;
  EntryPoint<int(Layout*, int, const void*, size_t)> layout_set;
  EntryPoint<int(Layout*)> layout_destroy;
  // The type of the sums, and that of alpha and beta.
  EntryPoint<int(Operation**, int, int)> operation_create;
  EntryPoint<int(Operation*, int, const void*, size_t)> operation_set;
  EntryPoint<int(Operation*)> operation_destroy;
  EntryPoint<int(Preference**)> preference_create;
  EntryPoint<int(Preference*, int, const void*, size_t)> preference_set;
  EntryPoint<int(Preference*)> preference_destroy;
  EntryPoint<int(Context*, Operation*, Layout*, Layout*, Layout*, Layout*,
                 Preference*, int, Heuristic*, int*)>
      heuristic;
  // D = alpha * A * B + beta * C. The arguments come in the order alpha, A, B,
  // beta, C, D, and then the workspace with its size.
  EntryPoint<int(Context*, Operation*, const void*, DevicePointer, Layout*,
                 DevicePointer, Layout*, const void*, DevicePointer, Layout*,
                 DevicePointer, Layout*, const Algorithm*, DevicePointer,
                 size_t, Stream*)>
      matmul;
};

#define XLA_CUBLAS_ENTRY_POINTS(X)                        \
  X(create, cublasLtCreate)                               \
  X(destroy, cublasLtDestroy)                             \
  X(status_name, cublasLtGetStatusName)                   \
  X(layout_create, cublasLtMatrixLayoutCreate)            \
  X(layout_set, cublasLtMatrixLayoutSetAttribute)         \
  X(layout_destroy, cublasLtMatrixLayoutDestroy)          \
  X(operation_create, cublasLtMatmulDescCreate)           \
  X(operation_set, cublasLtMatmulDescSetAttribute)        \
  X(operation_destroy, cublasLtMatmulDescDestroy)         \
  X(preference_create, cublasLtMatmulPreferenceCreate)    \
  X(preference_set, cublasLtMatmulPreferenceSetAttribute) \
  X(preference_destroy, cublasLtMatmulPreferenceDestroy)  \
  X(heuristic, cublasLtMatmulAlgoGetHeuristic)            \
  X(matmul, cublasLtMatmul)

}  // namespace xla::cublas

#endif  // XLA_RUNTIME_CUDA_CUBLAS_LT_API_H_
