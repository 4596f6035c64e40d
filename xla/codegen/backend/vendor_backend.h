// The steps of the back end in which NVIDIA and AMD differ.
#ifndef XLA_CODEGEN_BACKEND_VENDOR_BACKEND_H_
#define XLA_CODEGEN_BACKEND_VENDOR_BACKEND_H_

#include <memory>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "xla/codegen/backend/device_code.h"
#include "xla/target/device_description.h"

namespace llvm {
class Function;
class Module;
class TargetMachine;
enum class CodeGenFileType;
}  // namespace llvm

namespace xla {

class VendorBackend {
 public:
  virtual ~VendorBackend() = default;

  virtual absl::StatusOr<std::unique_ptr<llvm::TargetMachine>> CreateMachine(
      const DeviceDescription& device) const = 0;

  // Gives `kernel` its calling convention and its fixed block size.
  virtual void MarkKernel(llvm::Function& kernel, int threads) const = 0;

  // The bitcode of the vendor's math library.
  virtual std::string_view MathLibrary() const = 0;

  // Runs after the math library is linked and before any pass.
  virtual void Prepare(llvm::Module& module,
                       const DeviceDescription& device) const = 0;

  // Module passes, in opt's syntax, for before inlining and after optimizing.
  virtual std::string_view EarlyPasses() const = 0;
  virtual std::string_view LatePasses() const = 0;

  virtual absl::StatusOr<DeviceCode> Assemble(
      llvm::Module& module, llvm::TargetMachine& machine) const = 0;

  // What a simulator loads, without the machine code that it would not run.
  virtual absl::StatusOr<DeviceCode> PackForSimulator(
      llvm::Module& module, llvm::TargetMachine& machine) const = 0;

  virtual absl::Status Link(DeviceCode& code) const = 0;
};

// Each is defined only in a build that is configured for its vendor.
const VendorBackend& NvidiaBackend();
const VendorBackend& AmdBackend();

// The target must have been initialized.
absl::StatusOr<std::unique_ptr<llvm::TargetMachine>> CreateTargetMachine(
    std::string_view triple, std::string_view cpu, std::string_view features);

// Runs LLVM's code generator, which changes `module`.
absl::StatusOr<std::string> GenerateCode(llvm::Module& module,
                                         llvm::TargetMachine& machine,
                                         llvm::CodeGenFileType type);

}  // namespace xla

#endif  // XLA_CODEGEN_BACKEND_VENDOR_BACKEND_H_
