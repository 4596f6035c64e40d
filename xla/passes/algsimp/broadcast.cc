// Rules that leave each broadcast as late as it can be, and as one instruction
// whose dimensions ascend.
#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/hlo/builder.h"
#include "xla/passes/algsimp/rules.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

using Dimensions = absl::Span<const int64_t>;

// Here a "long" dimension is one whose size is not 1.
std::vector<int64_t> LongDimensions(const Shape& shape) {
  std::vector<int64_t> dimensions;
  for (int64_t i = 0; i < shape.rank(); ++i) {
    if (shape.dimensions(i) != 1) dimensions.push_back(i);
  }
  return dimensions;
}

std::vector<int64_t> LongSizes(const Shape& shape) {
  return SizesOf(shape, LongDimensions(shape));
}

bool IsUnitReshape(const HloInstruction* instruction) {
  return instruction->opcode() == HloOpcode::kReshape &&
         LongSizes(instruction->shape()) ==
             LongSizes(instruction->operand(0)->shape());
}

// An array that only repeats another, or gives it other unit dimensions.
struct View {
  HloInstruction* source;
  std::vector<int64_t> places;  // Of the source's long dimensions; ascending.
};

std::optional<View> AsView(const HloInstruction* instruction) {
  if (IsUnitReshape(instruction)) {
    return View{instruction->operand(0), LongDimensions(instruction->shape())};
  }
  if (instruction->opcode() != HloOpcode::kBroadcast ||
      !absl::c_is_sorted(instruction->dimensions())) {
    return std::nullopt;
  }
  View view = {instruction->operand(0), {}};
  for (const int64_t i : LongDimensions(view.source->shape())) {
    view.places.push_back(instruction->dimensions(i));
  }
  if (IsUnitReshape(view.source)) view.source = view.source->operand(0);
  return view;
}

// The dimensions of a broadcast of the source as it is, if the result has a
// place for each of the source's unit dimensions too.
std::optional<std::vector<int64_t>> PlaceAllDimensions(const View& view,
                                                       Dimensions sizes) {
  std::vector<int64_t> dimensions;
  size_t next_long = 0;
  int64_t free = 0;
  for (const int64_t size : view.source->shape().dimensions()) {
    const int64_t end = next_long < view.places.size() ? view.places[next_long]
                                                       : std::ssize(sizes);
    if (size != 1) {
      free = view.places[next_long++];
    } else {
      while (free < end && sizes[free] != 1) ++free;
      if (free == end) return std::nullopt;
    }
    dimensions.push_back(free++);
  }
  return dimensions;
}

HloInstruction* Materialize(const View& view, Dimensions sizes) {
  if (const auto dimensions = PlaceAllDimensions(view, sizes)) {
    return dimensions->size() == sizes.size()
               ? view.source
               : MakeBroadcast(view.source, sizes, *dimensions);
  }
  return MakeBroadcast(
      MakeReshape(view.source, LongSizes(view.source->shape())), sizes,
      view.places);
}

// Broadcasts `operand` to `places`, which may be in any order.
HloInstruction* TransposeThenBroadcast(HloInstruction* operand,
                                       Dimensions sizes, Dimensions places) {
  std::vector<int64_t> order(places.size());
  absl::c_iota(order, 0);
  absl::c_sort(order,
               [&](int64_t a, int64_t b) { return places[a] < places[b]; });
  std::vector<int64_t> sorted(places.begin(), places.end());
  absl::c_sort(sorted);
  return MakeBroadcast(MakeTranspose(operand, order), sizes, sorted);
}

HloInstruction* SimplifyBroadcast(const HloInstruction* broadcast) {
  HloInstruction* operand = broadcast->operand(0);
  const Shape& shape = broadcast->shape();
  const Dimensions sizes = shape.dimensions();
  if (operand->opcode() == HloOpcode::kBroadcast) {
    std::vector<int64_t> places;
    for (const int64_t i : operand->dimensions()) {
      places.push_back(broadcast->dimensions(i));
    }
    return MakeBroadcast(operand->operand(0), sizes, places);
  }
  const std::optional<View> view = AsView(broadcast);
  if (!view) {
    return TransposeThenBroadcast(operand, sizes, broadcast->dimensions());
  }
  if (shape == operand->shape()) return operand;
  if (shape.element_count() == operand->shape().element_count() &&
      operand->shape().rank() > 0) {
    return MakeReshape(operand, sizes);
  }
  const bool can_shed_reshape =
      view->source != operand &&
      (PlaceAllDimensions(*view, sizes) ||
       operand->shape().rank() > std::ssize(view->places));
  return can_shed_reshape ? Materialize(*view, sizes) : nullptr;
}

// A reshape regroups runs of dimensions. It can go first if no run mixes the
// source's dimensions with repeated ones.
HloInstruction* ReshapeFirst(const HloInstruction* reshape, const View& view) {
  const Shape& from = reshape->operand(0)->shape();
  const Shape& to = reshape->shape();
  const std::vector<int64_t> inputs = LongDimensions(from);
  const std::vector<int64_t> outputs = LongDimensions(to);
  std::vector<int64_t> places;
  int64_t consumed = 1;
  int64_t produced = 1;
  bool from_source = false;
  for (size_t i = 0, o = 0; i < inputs.size() || o < outputs.size();) {
    if (consumed > produced) {
      if (from_source) places.push_back(outputs[o]);
      produced *= to.dimensions(outputs[o++]);
      continue;
    }
    const bool is_source = absl::c_linear_search(view.places, inputs[i]);
    if (consumed < produced && is_source != from_source) return nullptr;
    from_source = is_source;
    consumed *= from.dimensions(inputs[i++]);
  }
  return MakeBroadcast(MakeReshape(view.source, SizesOf(to, places)),
                       to.dimensions(), places);
}

HloInstruction* TransposeFirst(const HloInstruction* transpose) {
  const HloInstruction* broadcast = transpose->operand(0);
  const Dimensions order = transpose->dimensions();
  std::vector<int64_t> places;
  for (const int64_t place : broadcast->dimensions()) {
    places.push_back(absl::c_find(order, place) - order.begin());
  }
  return TransposeThenBroadcast(broadcast->operand(0),
                                transpose->shape().dimensions(), places);
}

HloInstruction* SliceFirst(const HloInstruction* slice) {
  const HloInstruction* broadcast = slice->operand(0);
  SliceBounds bounds;
  for (const int64_t place : broadcast->dimensions()) {
    bounds.starts.push_back(slice->slice_starts()[place]);
    bounds.limits.push_back(slice->slice_limits()[place]);
    bounds.strides.push_back(slice->slice_strides()[place]);
  }
  return MakeBroadcast(MakeSlice(broadcast->operand(0), bounds.starts,
                                 bounds.limits, bounds.strides),
                       slice->shape().dimensions(), broadcast->dimensions());
}

HloInstruction* ReverseFirst(const HloInstruction* reverse) {
  const HloInstruction* broadcast = reverse->operand(0);
  std::vector<int64_t> reversed;
  for (int64_t i = 0; i < std::ssize(broadcast->dimensions()); ++i) {
    if (absl::c_linear_search(reverse->dimensions(),
                              broadcast->dimensions(i))) {
      reversed.push_back(i);
    }
  }
  return MakeBroadcast(MakeReverse(broadcast->operand(0), reversed),
                       reverse->shape().dimensions(), broadcast->dimensions());
}

// Where all operands are views, computes each distinct element once.
HloInstruction* ElementwiseFirst(const HloInstruction* instruction) {
  const Shape& shape = instruction->shape();
  std::vector<View> views;
  std::vector<int64_t> used;
  for (const HloInstruction* operand : instruction->operands()) {
    std::optional<View> view = AsView(operand);
    if (!view) return nullptr;
    used.insert(used.end(), view->places.begin(), view->places.end());
    views.push_back(*std::move(view));
  }
  absl::c_sort(used);
  used.erase(std::unique(used.begin(), used.end()), used.end());

  // If the sources agree on a shape, use that, and no reshape is needed.
  Shape inner(shape.element_type(), SizesOf(shape, used));
  const auto widest =
      absl::c_find_if(views, [&](const View& v) { return v.places == used; });
  const bool sources_agree =
      widest != views.end() && absl::c_all_of(views, [&](const View& v) {
        return v.places.empty() ||
               (v.places == used && v.source->shape().dimensions() ==
                                        widest->source->shape().dimensions());
      });
  if (sources_agree && !used.empty()) {
    inner = Shape(shape.element_type(), widest->source->shape().dimensions());
  }
  if (inner == shape ||
      (!sources_agree && inner.element_count() == shape.element_count())) {
    return nullptr;
  }

  const std::vector<int64_t> inner_places = LongDimensions(inner);
  HloInstruction::List operands;
  for (View& view : views) {
    for (int64_t& place : view.places) {
      place = inner_places[absl::c_find(used, place) - used.begin()];
    }
    operands.push_back(Materialize(view, inner.dimensions()));
  }
  return Materialize(
      {instruction->parent()->AddClone(*instruction, inner, operands), used},
      shape.dimensions());
}

}  // namespace

HloInstruction* SimplifyBroadcasts(HloInstruction* instruction) {
  if (instruction->opcode() == HloOpcode::kBroadcast) {
    return SimplifyBroadcast(instruction);
  }
  if (ActsElementwise(*instruction)) return ElementwiseFirst(instruction);
  if (instruction->operands().empty() ||
      instruction->operand(0)->opcode() != HloOpcode::kBroadcast) {
    return nullptr;
  }
  const std::optional<View> view = AsView(instruction->operand(0));
  if (!view) return nullptr;
  switch (instruction->opcode()) {
    case HloOpcode::kReshape:
      return ReshapeFirst(instruction, *view);
    case HloOpcode::kTranspose:
      return TransposeFirst(instruction);
    case HloOpcode::kSlice:
      return SliceFirst(instruction);
    case HloOpcode::kReverse:
      return ReverseFirst(instruction);
    case HloOpcode::kDynamicSlice:
      return view->places.empty()
                 ? Materialize(*view, instruction->shape().dimensions())
                 : nullptr;
    default:
      return nullptr;
  }
}

}  // namespace xla
