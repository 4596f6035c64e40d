#include "xla/codegen/backend/vendor_backend.h"

#include <memory>
#include <string>
#include <string_view>

#include "llvm/ADT/SmallString.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/IR/DiagnosticHandler.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/DiagnosticPrinter.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/raw_ostream.h"
#include "llvm/Target/TargetMachine.h"
#include "xla/base/status.h"

namespace xla {
namespace {

// Keeps errors. LLVM's own handler would print them and end the process.
struct ErrorCollector : llvm::DiagnosticHandler {
  bool handleDiagnostics(const llvm::DiagnosticInfo& info) override {
    if (info.getSeverity() == llvm::DS_Error) {
      llvm::raw_string_ostream stream(errors);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      info.print(printer);
      stream << "\n";
    }
    return true;
  }

  std::string errors;
};

}  // namespace

absl::StatusOr<std::unique_ptr<llvm::TargetMachine>> CreateTargetMachine(
    std::string_view triple, std::string_view cpu, std::string_view features) {
  const llvm::Triple parsed{llvm::StringRef(triple)};
  std::string error;
  const llvm::Target* target =
      llvm::TargetRegistry::lookupTarget(parsed, error);
  if (target == nullptr) return Internal(error);
  return std::unique_ptr<llvm::TargetMachine>(target->createTargetMachine(
      parsed, cpu, features, llvm::TargetOptions(), llvm::Reloc::PIC_));
}

absl::StatusOr<std::string> GenerateCode(llvm::Module& module,
                                         llvm::TargetMachine& machine,
                                         llvm::CodeGenFileType type) {
  auto handler = std::make_unique<ErrorCollector>();
  const std::string& errors = handler->errors;
  module.getContext().setDiagnosticHandler(std::move(handler));

  llvm::SmallString<0> code;
  llvm::raw_svector_ostream stream(code);
  llvm::legacy::PassManager passes;
  passes.add(new llvm::TargetLibraryInfoWrapperPass(module.getTargetTriple()));
  if (machine.addPassesToEmitFile(passes, stream, nullptr, type)) {
    return Internal("LLVM has no code generator for ",
                    machine.getTargetCPU().str());
  }
  passes.run(module);
  if (!errors.empty()) return Internal("LLVM cannot generate code: ", errors);
  return std::string(code);
}

}  // namespace xla
