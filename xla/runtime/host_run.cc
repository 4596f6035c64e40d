#include "xla/runtime/host_run.h"

#include <cstddef>
#include <cstdint>
#include <vector>

#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/runtime/relayout.h"

namespace xla {
namespace {

// One array for each of the signature's parameters.
absl::StatusOr<std::vector<Literal>> PadToBounds(
    const Signature& signature, absl::Span<const Literal> arguments) {
  const std::vector<Shape> shapes = ArgumentShapes(signature);
  if (arguments.size() != shapes.size()) {
    return InvalidArgument("expected ", shapes.size(), " arguments, but got ",
                           arguments.size());
  }
  std::vector<Literal> padded;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const Shape& given = arguments[i].shape();
    if (!FitsBounds(given, shapes[i])) {
      return InvalidArgument("parameter ", i, " is ", shapes[i],
                             ", but its argument is ", given);
    }
    padded.push_back(Resize(arguments[i], shapes[i].dimensions()));
    for (int64_t d = 0; d < given.rank(); ++d) {
      if (shapes[i].is_dynamic_dimension(d)) {
        padded.push_back(
            Literal::IntegerScalar(PrimitiveType::kS32, given.dimensions(d)));
      }
    }
  }
  return padded;
}

// The inverse, for the signature's results.
absl::StatusOr<std::vector<Literal>> CutToSizes(
    const Signature& signature, absl::Span<const Literal> padded) {
  std::vector<Literal> results;
  for (size_t next = 0; next < padded.size();) {
    const Shape& bounds = signature.results[next].shape;
    const Literal& array = padded[next++];
    DimensionVector sizes;
    for (int64_t d = 0; d < bounds.rank(); ++d) {
      sizes.push_back(bounds.is_dynamic_dimension(d)
                          ? padded[next++].GetAsInt64(0)
                          : bounds.dimensions(d));
    }
    if (const Shape shape(bounds.element_type(), sizes);
        !FitsBounds(shape, bounds)) {
      return Internal("result ", results.size(), " is ", bounds,
                      ", but came out as ", shape);
    }
    results.push_back(Resize(array, sizes));
  }
  return results;
}

}  // namespace

std::vector<Shape> ArgumentShapes(const Signature& signature) {
  std::vector<Shape> shapes;
  for (size_t next = 0; next < signature.parameters.size();) {
    const Shape& shape =
        shapes.emplace_back(signature.parameters[next++].shape);
    for (int64_t d = 0; d < shape.rank(); ++d)
      next += shape.is_dynamic_dimension(d);
  }
  return shapes;
}

absl::StatusOr<StagedBuffers> StageArguments(
    const LoadedExecutable& loaded, Stream* stream,
    absl::Span<const Literal> arguments) {
  const Executable& executable = loaded.executable();
  const Signature& signature = executable.signature;
  XLA_ASSIGN_OR_RETURN(const std::vector<Literal> padded,
                       PadToBounds(signature, arguments));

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
  for (size_t i = 0; i < padded.size(); ++i) {
    const EntryArray& parameter = signature.parameters[i];
    DevicePointer pointer = staged.memory[parameter.allocation].get();
    const Literal physical = ToPhysicalOrder(padded[i], parameter.shape);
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
  return CutToSizes(loaded.executable().signature, results);
}

absl::StatusOr<std::vector<Literal>> RunExecutable(
    const LoadedExecutable& loaded, absl::Span<const Literal> arguments) {
  XLA_ASSIGN_OR_RETURN(const Owned<Stream> stream,
                       loaded.device().CreateStream());
  XLA_ASSIGN_OR_RETURN(const StagedBuffers staged,
                       StageArguments(loaded, stream.get(), arguments));
  XLA_RETURN_IF_ERROR(loaded.Execute(stream.get(), staged.buffers));
  return FetchResults(loaded, stream.get(), staged.buffers);
}

absl::StatusOr<std::vector<Literal>> RunExecutable(
    Device& device, const Executable& executable,
    absl::Span<const Literal> arguments) {
  XLA_ASSIGN_OR_RETURN(const LoadedExecutable loaded,
                       LoadedExecutable::Load(device, executable));
  return RunExecutable(loaded, arguments);
}

}  // namespace xla
