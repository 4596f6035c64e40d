#include "xla/simulator/tensor_map_encoding.h"

#include <cstdint>
#include <cstring>

#include "xla/base/status.h"
#include "xla/simulator/engine/tensor_map.h"

namespace xla::sim {
namespace {

// Returns 0 for the types that TMA converts or unpacks.
int ElementBytes(CUtensorMapDataType type) {
  switch (type) {
    case CU_TENSOR_MAP_DATA_TYPE_UINT8:
      return 1;
    case CU_TENSOR_MAP_DATA_TYPE_UINT16:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT16:
    case CU_TENSOR_MAP_DATA_TYPE_BFLOAT16:
      return 2;
    case CU_TENSOR_MAP_DATA_TYPE_UINT32:
    case CU_TENSOR_MAP_DATA_TYPE_INT32:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT32:
      return 4;
    case CU_TENSOR_MAP_DATA_TYPE_UINT64:
    case CU_TENSOR_MAP_DATA_TYPE_INT64:
    case CU_TENSOR_MAP_DATA_TYPE_FLOAT64:
      return 8;
    default:
      return 0;
  }
}

absl::Status AddDimension(const TensorMapRequest& request, uint32_t i,
                          TensorMap& map) {
  map.sizes[i] = request.sizes[i];
  map.box[i] = request.box[i];
  if (map.sizes[i] == 0 || map.sizes[i] > uint64_t{1} << 32) {
    return InvalidArgument("size ", i, " is not from 1 to 2^32");
  }
  if (map.box[i] == 0 || map.box[i] > 256) {
    return InvalidArgument("box size ", i, " is not from 1 to 256");
  }
  if (request.element_strides[i] != 1) {
    return InvalidArgument("the simulator has only element strides of 1");
  }
  if (i == 0) return absl::OkStatus();
  map.strides[i] = request.strides[i - 1];
  if (map.strides[i] % 16 != 0 || map.strides[i] >> 40) {
    return InvalidArgument("stride ", i - 1,
                           " is not a multiple of 16 below 2^40");
  }
  if (map.strides[i] / map.sizes[i - 1] < map.strides[i - 1]) {
    return InvalidArgument("stride ", i - 1,
                           " does not span the dimension before it");
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status EncodeTensorMap(const TensorMapRequest& request,
                             CUtensorMap* out) {
  if (!out || reinterpret_cast<uintptr_t>(out) % 64 != 0) {
    return InvalidArgument("the map must be aligned to 64 bytes");
  }
  TensorMap map = {.address = reinterpret_cast<uintptr_t>(request.address),
                   .rank = request.rank};
  if (map.rank == 0 || map.rank > TensorMap::kMaxRank) {
    return InvalidArgument("the rank is not from 1 to 5");
  }
  if (!request.sizes || (!request.strides && map.rank > 1) || !request.box ||
      !request.element_strides) {
    return InvalidArgument("an array is null");
  }
  if (map.address % 16 != 0) {
    return InvalidArgument("the tensor must be aligned to 16 bytes");
  }
  if (request.promotion > CU_TENSOR_MAP_L2_PROMOTION_L2_256B) {
    return InvalidArgument("there is no such L2 promotion");
  }
  map.strides[0] = ElementBytes(request.type);
  if (map.strides[0] == 0 ||
      request.interleave != CU_TENSOR_MAP_INTERLEAVE_NONE ||
      request.swizzle > CU_TENSOR_MAP_SWIZZLE_128B ||
      request.fill != CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE) {
    return InvalidArgument(
        "the simulator has no converted or packed types, interleaving, "
        "swizzles of wider atoms, or NaN fill");
  }
  for (uint32_t i = 0; i < map.rank; ++i) {
    XLA_RETURN_IF_ERROR(AddDimension(request, i, map));
  }
  map.swizzle_bytes = 16 << request.swizzle;
  const uint64_t row = map.box[0] * map.strides[0];
  if (row % 16 != 0) {
    return InvalidArgument("a row of the box is not a multiple of 16 bytes");
  }
  // The driver allows shorter rows, but does not say how they lie.
  if (request.swizzle != CU_TENSOR_MAP_SWIZZLE_NONE &&
      row != map.swizzle_bytes) {
    return InvalidArgument("a row of the box has ", row,
                           " bytes, and the swizzle ", map.swizzle_bytes);
  }
  std::memcpy(out, &map, sizeof(map));
  return absl::OkStatus();
}

}  // namespace xla::sim
