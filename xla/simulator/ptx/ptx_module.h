// The front end for NVIDIA: PTX text.
#ifndef XLA_SIMULATOR_PTX_PTX_MODULE_H_
#define XLA_SIMULATOR_PTX_PTX_MODULE_H_

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "xla/simulator/engine/code_module.h"
#include "xla/simulator/engine/global_memory.h"

namespace xla::sim {

// `capability` is the device's, as in 90 for sm_90a. Fails with
// kFailedPrecondition if the text's target does not suit it.
absl::StatusOr<std::unique_ptr<CodeModule>> LoadPtx(std::string text,
                                                    int capability,
                                                    GlobalMemory& memory);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_PTX_PTX_MODULE_H_
