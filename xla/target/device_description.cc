#include "xla/target/device_description.h"

#include <string_view>
#include <vector>

#include "absl/strings/str_join.h"
#include "xla/base/status.h"

namespace xla {
namespace {

using enum MatrixUnit;
using enum Vendor;

constexpr int kKiB = 1 << 10;
constexpr int64_t kMiB = 1 << 20;

// clang-format off
constexpr DeviceDescription kDevices[] = {
  // target   vendor   matrix    warp cores threads registers shared: block, core    L2         bytes/s  f32      matrix
  {"sm_80",   kNvidia, kAmpere,  32,  108,  2048,   65536,    163 * kKiB, 164 * kKiB, 40 * kMiB, 2.04e12, 19.5e12, 312e12},   // A100
  {"sm_89",   kNvidia, kAda,     32,  142,  1536,   65536,    99 * kKiB,  100 * kKiB, 96 * kMiB, 0.86e12, 91.6e12, 362e12},   // L40S
  {"sm_90a",  kNvidia, kAda,     32,  132,  2048,   65536,    227 * kKiB, 228 * kKiB, 50 * kMiB, 3.35e12, 67e12,   989e12},   // H100 SXM
  {"sm_100",  kNvidia, kAda,     32,  148,  2048,   65536,    227 * kKiB, 228 * kKiB, 126 * kMiB, 7.7e12, 75e12,   2250e12},  // B200
  {"sm_120",  kNvidia, kAda,     32,  170,  1536,   65536,    99 * kKiB,  100 * kKiB, 96 * kMiB, 1.79e12, 105e12,  210e12},   // RTX 5090
  {"gfx90a",  kAmd,    kCdna2,   64,  104,  2048,   131072,   64 * kKiB,  64 * kKiB,  8 * kMiB,  1.64e12, 22.6e12, 181e12},   // MI210
  {"gfx942",  kAmd,    kCdna3,   64,  304,  2048,   131072,   64 * kKiB,  64 * kKiB,  32 * kMiB, 5.3e12,  163e12,  1307e12},  // MI300X
  {"gfx950",  kAmd,    kCdna4,   64,  256,  2048,   131072,   160 * kKiB, 160 * kKiB, 32 * kMiB, 8e12,    157e12,  2500e12},  // MI355X
  {"gfx1100", kAmd,    kRdna3,   32,  96,   1024,   98304,    64 * kKiB,  64 * kKiB,  6 * kMiB,  0.96e12, 61e12,   123e12},   // RX 7900 XTX
};
// clang-format on

}  // namespace

absl::Span<const DeviceDescription> AllDevices() { return kDevices; }

absl::StatusOr<const DeviceDescription*> FindDevice(std::string_view target) {
  std::vector<std::string_view> known;
  for (const DeviceDescription& device : kDevices) {
    if (device.target == target) return &device;
    known.push_back(device.target);
  }
  return InvalidArgument("unknown target '", target, "'; the targets are ",
                         absl::StrJoin(known, ", "));
}

}  // namespace xla
