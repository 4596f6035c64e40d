// The front end for AMD: the LLVM IR that a code object was compiled from.
#ifndef XLA_SIMULATOR_AMDGPU_CODE_OBJECT_H_
#define XLA_SIMULATOR_AMDGPU_CODE_OBJECT_H_

#include <memory>
#include <string_view>

#include "absl/status/statusor.h"
#include "xla/simulator/engine/code_module.h"
#include "xla/simulator/engine/global_memory.h"

namespace xla::sim {

// `image` is an HSACO with bitcode in its .llvmbc section. Fails with
// kFailedPrecondition if it is for another target, and kDataLoss if it is
// something else.
absl::StatusOr<std::unique_ptr<CodeModule>> LoadCodeObject(
    const char* image, std::string_view target, int lanes,
    GlobalMemory& memory);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_AMDGPU_CODE_OBJECT_H_
