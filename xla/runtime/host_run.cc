#include "xla/runtime/host_run.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/runtime/relayout.h"

namespace xla {
namespace {

absl::Status CheckArguments(absl::Span<const EntryArray> parameters,
                            absl::Span<const Literal> arguments) {
  if (arguments.size() != parameters.size()) {
    return InvalidArgument("expected ", parameters.size(),
                           " arguments, but got ", arguments.size());
  }
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (arguments[i].shape() != parameters[i].shape) {
      return InvalidArgument("parameter ", i, " is ", parameters[i].shape,
                             ", but its argument is ", arguments[i].shape());
    }
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<StagedBuffers> StageArguments(
    const LoadedExecutable& loaded, Stream* stream,
    absl::Span<const Literal> arguments) {
  const Executable& executable = loaded.executable();
  const Signature& signature = executable.signature;
  XLA_RETURN_IF_ERROR(CheckArguments(signature.parameters, arguments));

  StagedBuffers staged;
  for (const Allocation& allocation : executable.allocations) {
    DeviceBuffer& buffer = staged.memory.emplace_back();
    if (allocation.kind == Allocation::Kind::kConstant) continue;
    XLA_ASSIGN_OR_RETURN(buffer, loaded.device().Allocate(RoundUp(
                                     allocation.size, kAtomicWordBytes)));
    if (allocation.kind == Allocation::Kind::kTemp) {
      staged.buffers.temp = buffer.get();
    }
  }
  for (size_t i = 0; i < arguments.size(); ++i) {
    const EntryArray& parameter = signature.parameters[i];
    DevicePointer pointer = staged.memory[parameter.allocation].get();
    const Literal physical = ToPhysicalOrder(arguments[i], parameter.shape);
    XLA_RETURN_IF_ERROR(loaded.device().Upload(
        stream, pointer, physical.bytes().data(), parameter.shape.byte_size()));
    staged.buffers.parameters.push_back(pointer);
  }
  for (const EntryArray& result : signature.results) {
    staged.buffers.results.push_back(staged.memory[result.allocation].get());
  }
  return staged;
}

absl::StatusOr<std::vector<Literal>> FetchResults(
    const LoadedExecutable& loaded, Stream* stream,
    const ExecutionBuffers& buffers) {
  XLA_RETURN_IF_ERROR(loaded.device().Synchronize(stream));
  std::vector<Literal> results;
  for (const EntryArray& result : loaded.executable().signature.results) {
    Literal physical(result.shape);
    XLA_RETURN_IF_ERROR(loaded.device().Download(
        stream, physical.mutable_bytes().data(),
        buffers.results[results.size()], result.shape.byte_size()));
    results.push_back(ToLogicalOrder(physical, result.shape));
  }
  return results;
}

absl::StatusOr<std::vector<Literal>> RunExecutable(
    Device& device, const Executable& executable,
    absl::Span<const Literal> arguments) {
  XLA_ASSIGN_OR_RETURN(const LoadedExecutable loaded,
                       LoadedExecutable::Load(device, executable));
  XLA_ASSIGN_OR_RETURN(const Owned<Stream> stream, device.CreateStream());
  XLA_ASSIGN_OR_RETURN(const StagedBuffers staged,
                       StageArguments(loaded, stream.get(), arguments));
  XLA_RETURN_IF_ERROR(loaded.Execute(stream.get(), staged.buffers));
  return FetchResults(loaded, stream.get(), staged.buffers);
}

}  // namespace xla
