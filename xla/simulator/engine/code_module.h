// A loaded binary, of either vendor.
#ifndef XLA_SIMULATOR_ENGINE_CODE_MODULE_H_
#define XLA_SIMULATOR_ENGINE_CODE_MODULE_H_

#include <string_view>

#include "absl/status/statusor.h"
#include "xla/simulator/engine/program.h"

namespace xla::sim {

class CodeModule {
 public:
  virtual ~CodeModule() = default;

  // Fails with kNotFound if there is no such kernel. The program must not
  // outlive the module.
  virtual absl::StatusOr<Program> Translate(std::string_view kernel) = 0;
};

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_CODE_MODULE_H_
