// Translates arith, math and scf straight to LLVM IR.
//
// MLIR's usual way is to rewrite them into the llvm dialect first. That builds
// every operation twice, and splits a long block at each scf.if in it.
#ifndef XLA_CODEGEN_BACKEND_TRANSLATION_H_
#define XLA_CODEGEN_BACKEND_TRANSLATION_H_

#include "mlir/IR/DialectRegistry.h"

namespace xla {

// Adds the three dialects, and lets mlir::translateModuleToLLVMIR take them.
void RegisterScalarTranslations(mlir::DialectRegistry& registry);

}  // namespace xla

#endif  // XLA_CODEGEN_BACKEND_TRANSLATION_H_
