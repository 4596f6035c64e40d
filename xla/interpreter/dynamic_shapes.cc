#include "xla/interpreter/dynamic_shapes.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/types/span.h"
#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/module.h"
#include "xla/hlo/shape_inference.h"
#include "xla/interpreter/array.h"

namespace xla::interpreter {
namespace {

using enum HloOpcode;

bool IsMarked(const Shape& shape) {
  return shape.is_dynamic() || absl::c_any_of(shape.tuple_shapes(), IsMarked);
}

std::vector<int64_t> Sizes(const Literal& array) {
  return Concatenated({array.shape().dimensions()});
}

void Resize(Literal& array, int64_t dimension, int64_t size) {
  std::vector<int64_t> sizes = Sizes(array);
  sizes[dimension] = size;
  array = Resized(array, sizes);
}

// Dimensions that must agree are cut to the shorter, since one of them is often
// a broadcast, which has the size of the bound.
void Agree(Literal& a, Ints of_a, Literal& b, Ints of_b) {
  for (size_t i = 0; i < of_a.size(); ++i) {
    const int64_t size =
        std::min(a.shape().dimensions(of_a[i]), b.shape().dimensions(of_b[i]));
    Resize(a, of_a[i], size);
    Resize(b, of_b[i], size);
  }
}

// Scalars take no part.
void AllAgree(absl::Span<Literal> arrays, Ints except = {}) {
  for (Literal& a : arrays) {
    const std::vector<int64_t> all =
        OtherDimensions(a.shape().rank(), {except});
    for (Literal& b : arrays) {
      if (b.shape().rank() == a.shape().rank()) Agree(a, all, b, all);
    }
  }
}

void AgreeInScatter(const HloInstruction& scatter,
                    absl::Span<Literal> operands) {
  const ScatterDimensionNumbers n = scatter.scatter_dimension_numbers();
  const size_t count = operands.size() / 2;
  Literal& indices = operands[count];
  Literal& updates = operands.back();
  AllAgree(operands.first(count));
  AllAgree(operands.last(count));
  Agree(
      indices, OtherDimensions(indices.shape().rank(), {{n.index_vector_dim}}),
      updates, OtherDimensions(updates.shape().rank(), {n.update_window_dims}));
  const std::vector<int64_t> kept =
      OtherDimensions(operands[0].shape().rank(),
                      {n.inserted_window_dims, n.input_batching_dims});
  for (size_t i = 0; i < kept.size(); ++i) {
    const int64_t window = n.update_window_dims[i];
    Resize(updates, window,
           std::min(updates.shape().dimensions(window),
                    operands[0].shape().dimensions(kept[i])));
  }
  AllAgree(operands.last(count));
}

void MakeOperandsAgree(const HloInstruction& instruction,
                       absl::Span<Literal> operands) {
  switch (instruction.opcode()) {
    case kConcatenate:
      return AllAgree(operands, instruction.dimensions());
    case kConvolution: {
      const auto& n = instruction.convolution_dimension_numbers();
      if (instruction.feature_group_count() > 1) return;
      return Agree(operands[0], {n.input_feature_dimension}, operands[1],
                   {n.kernel_input_feature_dimension});
    }
    case kDot: {
      const DotDimensionNumbers n = instruction.dot_dimension_numbers();
      Agree(operands[0], n.lhs_batch_dimensions, operands[1],
            n.rhs_batch_dimensions);
      return Agree(operands[0], n.lhs_contracting_dimensions, operands[1],
                   n.rhs_contracting_dimensions);
    }
    case kMap:
    case kReduce:
    case kReduceWindow:
    case kSort:
      return AllAgree(operands);
    case kScatter:
      return AgreeInScatter(instruction, operands);
    default:
      if (instruction.IsElementwise()) AllAgree(operands);
  }
}

// A slice that spans a whole dimension has its run-time size. Any other keeps
// its own, and what it reads past the end is zero.
void FitSliceSizes(HloInstruction& copy, Attribute attribute, Ints bounds,
                   Literal& operand) {
  std::vector<int64_t> sizes = Concatenated({copy.GetInts(attribute)});
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    const int64_t size = operand.shape().dimensions(i);
    if (sizes[i] == bounds[i] && bounds[i] > 1) sizes[i] = size;
    Resize(operand, i, std::max(size, sizes[i]));
  }
  copy.SetInts(attribute, sizes);
}

// Likewise a slice of one element is always there.
void FitSlice(HloInstruction& copy, Literal& operand) {
  SliceBounds slice = copy.slice_bounds();
  for (int64_t i = 0; i < operand.shape().rank(); ++i) {
    const int64_t size = operand.shape().dimensions(i);
    if (copy.shape().dimensions(i) == 1) {
      Resize(operand, i, std::max(size, slice.limits[i]));
    } else {
      slice.starts[i] = std::min(slice.starts[i], size);
      slice.limits[i] = std::min(slice.limits[i], size);
    }
  }
  copy.Set(Attribute::kSlice, std::move(slice));
}

// A reshape regroups runs of dimensions. Within a run, the size that varies is
// the one that is marked, or else the outermost that is not 1.
std::vector<int64_t> ReshapedSizes(const HloInstruction& reshape, Ints actual) {
  const Ints from = reshape.operand(0)->shape().dimensions();
  const Shape& to = reshape.shape();
  std::vector<int64_t> sizes = Concatenated({to.dimensions()});
  if (to.element_count() == 0) return sizes;
  int64_t out = 0;
  for (size_t in = 0; in < from.size() && out < to.rank();) {
    int64_t bound = 1;
    int64_t count = 1;
    int64_t covered = 1;
    int64_t varying = out;
    do {
      if (bound <= covered) {
        bound *= from[in];
        count *= actual[in++];
      } else {
        if (sizes[varying] == 1 ||
            (to.is_dynamic_dimension(out) && !to.is_dynamic_dimension(varying)))
          varying = out;
        covered *= sizes[out++];
      }
    } while (bound != covered);
    if (bound > 1) sizes[varying] = count / (bound / sizes[varying]);
  }
  return sizes;
}

// Makes the attributes and the declared shape of `copy` suit the operands.
void FitToOperands(const HloInstruction& original, HloInstruction& copy,
                   absl::Span<Literal> operands) {
  const PrimitiveType type = original.shape().element_type();
  switch (original.opcode()) {
    case kBroadcast: {
      std::vector<int64_t> sizes = Concatenated({copy.shape().dimensions()});
      for (int64_t i = 0; i < operands[0].shape().rank(); ++i)
        sizes[copy.dimensions(i)] = operands[0].shape().dimensions(i);
      return copy.set_shape(Shape(type, sizes));
    }
    case kDynamicSlice:
    case kGather:
      return FitSliceSizes(
          copy,
          copy.opcode() == kGather ? Attribute::kSliceSizes
                                   : Attribute::kDynamicSliceSizes,
          original.operand(0)->shape().dimensions(), operands[0]);
    case kDynamicUpdateSlice:
      for (int64_t i = 0; i < operands[0].shape().rank(); ++i) {
        Resize(operands[1], i,
               std::min(operands[0].shape().dimensions(i),
                        operands[1].shape().dimensions(i)));
      }
      return;
    case kReshape:
      return copy.set_shape(
          Shape(type, ReshapedSizes(original, Sizes(operands[0]))));
    case kSlice:
      return FitSlice(copy, operands[0]);
    case kTopK:
      return copy.Set(Attribute::kK,
                      std::min(copy.k(), Sizes(operands[0]).back()));
    default:
      return;
  }
}

int64_t ClampedSize(const Literal& size, int64_t bound) {
  return std::clamp<int64_t>(size.GetAsInt64(0), 0, bound);
}

Literal DynamicReshape(const HloInstruction& instruction, Values operands) {
  const PrimitiveType type = operands[0].element_type();
  std::vector<int64_t> sizes = Concatenated({instruction.shape().dimensions()});
  for (size_t i = 0; i < sizes.size(); ++i)
    sizes[i] = ClampedSize(operands[i + 1], sizes[i]);
  const Literal flat =
      operands[0].Reinterpret(Shape(type, {operands[0].element_count()}));
  return Resized(flat, {Product(sizes)}).Reinterpret(Shape(type, sizes));
}

}  // namespace

bool Fits(const Shape& value, const Shape& declared) {
  if (value.element_type() != declared.element_type() ||
      value.rank() != declared.rank())
    return false;
  for (int64_t i = 0; i < value.rank(); ++i) {
    if (declared.is_dynamic_dimension(i)
            ? value.dimensions(i) > declared.dimensions(i)
            : value.dimensions(i) != declared.dimensions(i))
      return false;
  }
  return absl::c_equal(value.tuple_shapes(), declared.tuple_shapes(), Fits);
}

Literal Unmarked(const Literal& value) {
  if (!IsMarked(value.shape())) return value;
  std::vector<Literal> leaves = value.Leaves();
  for (Literal& leaf : leaves) {
    if (leaf.shape().is_dynamic())
      leaf = leaf.Reinterpret(Shape(leaf.element_type(), Sizes(leaf)));
  }
  return Literal::FromLeaves(value.shape(), leaves);
}

bool IsPaddingCall(const HloInstruction& instruction) {
  return instruction.custom_call_target() == "PadToStatic" ||
         instruction.custom_call_target() == "SliceToDynamic";
}

absl::Status CheckPaddingCall(const HloInstruction& instruction) {
  std::vector<Shape> padded;
  for (const HloInstruction* operand : instruction.operands())
    padded.push_back(operand->shape());
  std::vector<Shape> dynamic = {instruction.shape()};
  if (instruction.custom_call_target() == "PadToStatic")
    dynamic = std::exchange(padded, instruction.shape().tuple_shapes());
  if (dynamic.size() == 1 && dynamic[0].is_array()) {
    std::vector<Shape> expected(dynamic[0].rank() + 1,
                                Shape::Scalar(PrimitiveType::kS32));
    expected[0] = Shape(dynamic[0].element_type(), dynamic[0].dimensions());
    if (absl::c_equal(expected, padded, Fits)) return absl::OkStatus();
  }
  return InvalidArgument(instruction.custom_call_target(),
                         " relates one array to its padded form and an s32[] "
                         "for each dimension");
}

Literal PaddingCall(const HloInstruction& instruction, Values operands) {
  const Shape& shape = instruction.shape();
  if (shape.is_tuple()) {
    std::vector<Literal> parts = {
        Resized(operands[0], shape.tuple_shapes(0).dimensions())};
    for (int64_t size : operands[0].shape().dimensions())
      parts.push_back(Literal::IntegerScalar(PrimitiveType::kS32, size));
    return Literal::Tuple(std::move(parts));
  }
  Literal array = operands[0];
  for (int64_t i = 0; i < shape.rank(); ++i) {
    if (shape.is_dynamic_dimension(i))
      Resize(array, i, ClampedSize(operands[i + 1], shape.dimensions(i)));
  }
  return array;
}

bool IsStatic(const HloInstruction& instruction, Values operands) {
  const HloOpcode opcode = instruction.opcode();
  if (opcode == kDynamicReshape || opcode == kSetDimensionSize) return false;
  for (int64_t i = 0; i < instruction.operand_count(); ++i) {
    if (operands[i].shape().dimensions() !=
        instruction.operand(i)->shape().dimensions())
      return false;
  }
  return !IsMarked(instruction.shape());
}

absl::StatusOr<Literal> RunDynamic(
    const HloInstruction& instruction, std::vector<Literal> operands,
    absl::FunctionRef<Literal(const HloInstruction&, std::vector<Literal>)>
        run_static) {
  if (instruction.opcode() == kDynamicReshape)
    return DynamicReshape(instruction, operands);
  if (instruction.opcode() == kSetDimensionSize) {
    const int64_t dimension = instruction.dimensions(0);
    Resize(operands[0], dimension,
           ClampedSize(operands[1], instruction.shape().dimensions(dimension)));
    return operands[0];
  }
  HloModule scratch("scratch");
  HloComputation& computation = *scratch.AddComputation("scratch");
  std::vector<HloInstruction*> parameters;
  parameters.reserve(operands.size());
  for (const Literal& operand : operands)
    parameters.push_back(computation.AddParameter(operand.shape()));
  HloInstruction& copy = *computation.AddClone(instruction, parameters);
  MakeOperandsAgree(instruction, absl::MakeSpan(operands));
  FitToOperands(instruction, copy, absl::MakeSpan(operands));
  for (size_t i = 0; i < operands.size(); ++i)
    parameters[i]->set_shape(operands[i].shape());
  absl::StatusOr<Shape> shape = InferShape(copy);
  if (!shape.ok()) return WithContext("at its run-time sizes", shape.status());
  // A bitcast's layouts would be lost, but it accepts no other size either.
  if (instruction.opcode() == kBitcast)
    return Unmarked(run_static(instruction, std::move(operands)));
  copy.set_shape(*std::move(shape));
  return Unmarked(run_static(copy, std::move(operands)));
}

}  // namespace xla::interpreter
