#include "xla/codegen/kernel_compiler.h"

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "absl/strings/ascii.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "llvm/Support/Threading.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/MLIRContext.h"
#include "mlir/IR/OwningOpRef.h"
#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/codegen/backend/backend.h"
#include "xla/codegen/emitter/emitter.h"
#include "xla/codegen/scalar/elementwise.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/structure.h"

namespace xla {
namespace {

// A batch shares the cost of setting up MLIR, LLVM and the assembler. Sizes do
// not depend on the number of threads, so neither does the output.
constexpr int64_t kKernelsPerBatch = 6;
constexpr int64_t kMaxBatches = 64;

struct Source {
  const HloInstruction* fusion;  // The first that needs the kernel.
  std::string name;
};

struct Plan {
  std::vector<Source> kernels;
  std::vector<int> kernel_of_fusion;
  std::vector<absl::Span<const Source>> batches;  // Runs of `kernels`.
};

// A valid symbol for both vendors, which a profile can trace to its fusion.
std::string KernelName(size_t index, const HloInstruction& fusion) {
  std::string name = absl::StrCat("k", index, "_", fusion.name());
  std::ranges::replace_if(
      name, [](char c) { return !absl::ascii_isalnum(c); }, '_');
  return name;
}

absl::StatusOr<Plan> MakePlan(absl::Span<const HloInstruction* const> fusions) {
  Plan plan;
  absl::flat_hash_map<std::pair<std::string, std::string>, int> known;
  for (const HloInstruction* fusion : fusions) {
    const HloComputation& body = *fusion->fused_computation();
    std::string config = fusion->backend_config();
    for (const OutputAlias& alias : fusion->output_operand_aliasing()) {
      absl::StrAppend(&config, ";", absl::StrJoin(alias.output_index, ","), "=",
                      alias.operand_number);
    }
    const auto [entry, is_new] =
        known.try_emplace({Fingerprint(body), std::move(config)},
                          static_cast<int>(plan.kernels.size()));
    plan.kernel_of_fusion.push_back(entry->second);
    if (!is_new) continue;
    // From the root back, so that a parameter is blamed only if nothing else
    // is.
    const std::vector<HloInstruction*> order = body.PostOrder();
    for (const HloInstruction* instruction : llvm::reverse(order)) {
      XLA_RETURN_IF_ERROR(CheckElementTypes(*instruction));
    }
    plan.kernels.push_back({fusion, KernelName(plan.kernels.size(), *fusion)});
  }
  absl::Span<const Source> rest = plan.kernels;
  for (int64_t left =
           std::min(CeilDiv(std::ssize(rest), kKernelsPerBatch), kMaxBatches);
       left > 0; --left) {
    plan.batches.push_back(rest.first(CeilDiv(std::ssize(rest), left)));
    rest.remove_prefix(plan.batches.back().size());
  }
  return plan;
}

// Runs tasks 0 to count - 1, and gives the error of the first that fails.
absl::Status RunInParallel(size_t count, int threads,
                           absl::FunctionRef<absl::Status(size_t)> task) {
  std::vector<absl::Status> results(count);
  std::atomic<size_t> next = 0;
  const auto work = [&] {
    for (size_t i = next++; i < count; i = next++) {
      results[i] = task(i);
      if (!results[i].ok()) next = count;  // All earlier tasks have started.
    }
  };
  const size_t workers = std::min<size_t>(
      count, llvm::hardware_concurrency(threads).compute_thread_count());
  std::vector<std::thread> helpers;
  for (size_t i = 1; i < workers; ++i) helpers.emplace_back(work);
  work();
  for (std::thread& helper : helpers) helper.join();
  for (const absl::Status& result : results) XLA_RETURN_IF_ERROR(result);
  return absl::OkStatus();
}

// An MLIR module with a context of its own, for one thread.
class Batch {
 public:
  Batch() {
    LoadEmitterDialects(context_);
    LoadBackendDialects(context_);
    module_ = mlir::ModuleOp::create(mlir::UnknownLoc::get(&context_));
  }

  absl::Status Emit(absl::Span<const Source> sources,
                    const DeviceDescription& device) {
    for (const Source& source : sources) {
      XLA_RETURN_IF_ERROR(
          EmitKernel(module(), *source.fusion, source.name, device));
    }
    return absl::OkStatus();
  }

  mlir::ModuleOp module() { return *module_; }

 private:
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module_;
};

struct CompiledBatch {
  std::vector<KernelLaunch> launches;
  DeviceCode code;
};

absl::Status CompileBatch(absl::Span<const Source> sources,
                          const DeviceDescription& device, bool machine_code,
                          CompiledBatch& out) {
  Batch batch;
  XLA_RETURN_IF_ERROR(batch.Emit(sources, device));
  XLA_ASSIGN_OR_RETURN(out.launches, LowerKernels(batch.module(), device));
  if (out.launches.size() != sources.size()) {
    return Internal(sources.size(), " fusions gave ", out.launches.size(),
                    " kernels");
  }
  if (machine_code) {
    XLA_ASSIGN_OR_RETURN(out.code, CompileToObject(batch.module(), device));
    return absl::OkStatus();
  }
  XLA_ASSIGN_OR_RETURN(out.code, CompileForSimulator(batch.module(), device));
  for (const KernelLaunch& launch : out.launches) {
    out.code.kernels[launch.name] = {};
  }
  return absl::OkStatus();
}

absl::StatusOr<std::string> DumpBatch(absl::Span<const Source> sources,
                                      const DeviceDescription& device,
                                      KernelStage stage) {
  std::string text;
  if (stage == KernelStage::kTiles) {
    for (const Source& source : sources) {
      XLA_ASSIGN_OR_RETURN(const std::string tiles,
                           DescribeTiles(*source.fusion, device));
      absl::StrAppend(&text, "kernel ", source.name, "\n", tiles);
    }
    return text;
  }
  Batch batch;
  XLA_RETURN_IF_ERROR(batch.Emit(sources, device));
  if (stage == KernelStage::kMlir) {
    llvm::raw_string_ostream stream(text);
    batch.module().print(stream);
    return text;
  }
  XLA_RETURN_IF_ERROR(LowerKernels(batch.module(), device).status());
  return stage == KernelStage::kLlvm
             ? CompileToLlvmText(batch.module(), device)
             : CompileToAssembly(batch.module(), device);
}

}  // namespace

absl::StatusOr<CompiledKernels> CompileKernels(
    absl::Span<const HloInstruction* const> fusions,
    const DeviceDescription& device, const KernelCompilerOptions& options) {
  XLA_RETURN_IF_ERROR(CheckBackendIsBuilt(device));
  XLA_ASSIGN_OR_RETURN(Plan plan, MakePlan(fusions));
  std::vector<CompiledBatch> batches(plan.batches.size());
  XLA_RETURN_IF_ERROR(
      RunInParallel(batches.size(), options.threads, [&](size_t i) {
        return CompileBatch(plan.batches[i], device, options.machine_code,
                            batches[i]);
      }));

  CompiledKernels result;
  result.kernel_of_fusion = std::move(plan.kernel_of_fusion);
  for (auto& [launches, code] : batches) {
    if (options.machine_code) XLA_RETURN_IF_ERROR(LinkObject(code, device));
    for (KernelLaunch& launch : launches) {
      const auto found = code.kernels.find(launch.name);
      if (found == code.kernels.end()) {
        return Internal("the assembler does not report on ", launch.name);
      }
      result.kernels.push_back({
          .name = std::move(launch.name),
          .binary = static_cast<int>(result.binaries.size()),
          .blocks = launch.blocks,
          .threads = launch.threads,
          .shared_bytes = launch.shared_bytes,
          .tensor_maps = std::move(launch.tensor_maps),
          .registers = found->second.registers,
          .spill_bytes = found->second.spill_bytes,
          .static_shared_bytes = found->second.static_shared_bytes,
      });
    }
    result.binaries.push_back({std::move(code.image), std::move(code.ptx)});
  }
  return result;
}

absl::StatusOr<std::string> DumpKernels(
    absl::Span<const HloInstruction* const> fusions,
    const DeviceDescription& device, KernelStage stage) {
  XLA_ASSIGN_OR_RETURN(const Plan plan, MakePlan(fusions));
  std::vector<std::string> texts(plan.batches.size());
  XLA_RETURN_IF_ERROR(
      RunInParallel(texts.size(), /*threads=*/0, [&](size_t i) -> absl::Status {
        XLA_ASSIGN_OR_RETURN(texts[i],
                             DumpBatch(plan.batches[i], device, stage));
        return absl::OkStatus();
      }));
  return absl::StrJoin(texts, "");
}

}  // namespace xla
