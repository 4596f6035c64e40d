// What the compiler knows about a GPU.
#ifndef XLA_TARGET_DEVICE_DESCRIPTION_H_
#define XLA_TARGET_DEVICE_DESCRIPTION_H_

#include <cstdint>
#include <string_view>

#include "absl/status/statusor.h"
#include "absl/types/span.h"

namespace xla {

enum class Vendor : uint8_t { kNvidia, kAmd };

// The generation of matrix instructions that the emitter uses.
enum class MatrixUnit : uint8_t {
  kAmpere,
  kAda,
  kCdna2,
  kCdna3,
  kCdna4,
  kRdna3
};

// Rates are the data sheet's peaks for a typical card with the architecture.
struct DeviceDescription {
  // ldmatrix and cp.async.
  bool has_matrix_loads() const { return vendor == Vendor::kNvidia; }
  bool has_async_copies() const { return vendor == Vendor::kNvidia; }
  // wgmma and TMA.
  bool has_warp_groups() const { return target == "sm_90a"; }

  std::string_view target;  // "sm_90a", "gfx942".
  Vendor vendor;
  MatrixUnit matrix_unit;
  int warp_size;
  int cores;  // Streaming multiprocessors or compute units.
  int threads_per_core;
  int registers_per_core;  // 32-bit.
  int shared_bytes_per_block;
  int shared_bytes_per_core;
  int64_t l2_bytes;
  double memory_bytes_per_second;
  double f32_flops;
  double f16_matrix_flops;
};

absl::Span<const DeviceDescription> AllDevices();

// The error for an unknown target lists the known ones.
absl::StatusOr<const DeviceDescription*> FindDevice(std::string_view target);

}  // namespace xla

#endif  // XLA_TARGET_DEVICE_DESCRIPTION_H_
