// The work of cuTensorMapEncodeTiled.
#ifndef XLA_SIMULATOR_TENSOR_MAP_ENCODING_H_
#define XLA_SIMULATOR_TENSOR_MAP_ENCODING_H_

#include <cuda.h>

#include "absl/status/status.h"

namespace xla::sim {

struct TensorMapRequest {
  CUtensorMapDataType type;
  cuuint32_t rank;
  const void* address;
  const cuuint64_t *sizes, *strides;
  const cuuint32_t *box, *element_strides;
  CUtensorMapInterleave interleave;
  CUtensorMapSwizzle swizzle;
  CUtensorMapL2promotion promotion;
  CUtensorMapFloatOOBfill fill;
};

// Refuses what cuda.h forbids, and what the simulator cannot run.
absl::Status EncodeTensorMap(const TensorMapRequest& request, CUtensorMap* out);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_TENSOR_MAP_ENCODING_H_
