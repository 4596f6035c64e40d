// Runs an executable on values that the host holds.
#ifndef XLA_RUNTIME_HOST_RUN_H_
#define XLA_RUNTIME_HOST_RUN_H_

#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/executable/executable.h"
#include "xla/hlo/literal.h"
#include "xla/runtime/device.h"
#include "xla/runtime/executor.h"

namespace xla {

// The device memory for one run.
struct StagedBuffers {
  ExecutionBuffers buffers;
  std::vector<DeviceBuffer> memory;
};

// Here an array with dynamic dimensions has its run-time size, so the sizes
// that follow it in the signature are neither arguments nor results.
std::vector<Shape> ArgumentShapes(const Signature& signature);

// Allocates, and uploads one array for each of ArgumentShapes, in its entry
// layout. A result that aliases a parameter gets that one's buffer.
absl::StatusOr<StagedBuffers> StageArguments(
    const LoadedExecutable& loaded, Stream* stream,
    absl::Span<const Literal> arguments);

// Waits for the stream, and downloads the signature's results.
absl::StatusOr<std::vector<Literal>> FetchResults(
    const LoadedExecutable& loaded, Stream* stream,
    const ExecutionBuffers& buffers);

// Stages, runs and fetches. Arguments and results are arrays: tuples are
// flattened and tokens left out, as in the signature.
absl::StatusOr<std::vector<Literal>> RunExecutable(
    const LoadedExecutable& loaded, absl::Span<const Literal> arguments);

// Loads first.
absl::StatusOr<std::vector<Literal>> RunExecutable(
    Device& device, const Executable& executable,
    absl::Span<const Literal> arguments);

}  // namespace xla

#endif  // XLA_RUNTIME_HOST_RUN_H_
