// Steps that pick, rearrange or replace elements.
#include <algorithm>
#include <iterator>
#include <vector>

#include "xla/testing/fuzz/steps.h"

namespace xla::fuzz {
namespace {

using enum HloOpcode;

// By how much a step may multiply the size of `x`.
int64_t Room(Hlo x) { return 4096 / std::max<int64_t>(CountOf(x), 16); }

Ints WindowSizes(Random& random, Hlo x) {
  Ints sizes = DimensionsOf(x);
  for (int64_t& size : sizes) {
    if (size > 0 && random.OneIn(2)) size = random.Size(size);
  }
  return sizes;
}

std::vector<Hlo> Starts(Scope& scope, Hlo x, const Ints& sizes) {
  const Shape scalar = Shape::Scalar(scope.random().IndexType());
  std::vector<Hlo> starts;
  starts.reserve(sizes.size());
  for (int64_t i = 0; i < RankOf(x); ++i) {
    starts.push_back(
        scope.Indices(scalar, x->shape().dimensions(i) - sizes[i]));
  }
  return starts;
}

// What a gather and a scatter share: windows of an array at a batch of indices.
struct Windows {
  GatherDimensionNumbers numbers;
  Ints sizes;
  Ints batch;        // The sizes of the indices, without the index vector.
  Ints index_sizes;  // With it, unless it is implicit.
  Ints gathered;     // The sizes of all the windows together.
  int64_t most_index = 0;
};

// Chooses which dimensions of `x` are indexed, batched and collapsed.
void ChooseRoles(Random& random, Hlo x, Windows& windows) {
  GatherDimensionNumbers& numbers = windows.numbers;
  for (const int64_t i : random.Permutation(RankOf(x))) {
    const int64_t size = x->shape().dimensions(i);
    const bool is_first = numbers.start_index_map.empty();
    if (!is_first && random.OneIn(5)) {
      numbers.operand_batching_dims.push_back(i);
      windows.sizes[i] = 1;
      continue;
    }
    const bool is_indexed = is_first || random.OneIn(3);
    if (is_indexed ? !random.OneIn(3) : random.OneIn(6)) {
      windows.sizes[i] = 1;
      if (!random.OneIn(4)) numbers.collapsed_slice_dims.push_back(i);
    }
    if (!is_indexed) continue;
    numbers.start_index_map.push_back(i);
    windows.most_index =
        is_first ? size - windows.sizes[i]
                 : std::min(windows.most_index, size - windows.sizes[i] + 1);
  }
  std::ranges::sort(numbers.operand_batching_dims);
  std::ranges::sort(numbers.collapsed_slice_dims);
}

Windows RandomWindows(Random& random, Hlo x) {
  Windows windows;
  GatherDimensionNumbers& numbers = windows.numbers;
  windows.sizes = WindowSizes(random, x);
  ChooseRoles(random, x, windows);

  Ints batch = SizesOf(x->shape(), numbers.operand_batching_dims);
  const int64_t taken = Shape(TypeOf(x), batch).element_count() *
                        Shape(TypeOf(x), windows.sizes).element_count();
  for (const int64_t size :
       random.Sizes(random.OneOf({0, 1, 1, 1, 2}),
                    std::min<int64_t>(4096 / taken, 200))) {
    batch.push_back(size);
  }
  const int64_t batch_rank = std::ssize(batch);
  const Ints places = random.Permutation(batch_rank);
  windows.batch.resize(batch_rank);
  for (int64_t i = 0; i < batch_rank; ++i) windows.batch[places[i]] = batch[i];

  const int64_t components = std::ssize(numbers.start_index_map);
  windows.index_sizes = windows.batch;
  numbers.index_vector_dim = batch_rank;
  if (components > 1 || random.OneIn(2)) {
    if (random.OneIn(2))
      numbers.index_vector_dim = random.Below(batch_rank + 1);
    windows.index_sizes.insert(
        windows.index_sizes.begin() + numbers.index_vector_dim, components);
  }
  for (size_t i = 0; i < numbers.operand_batching_dims.size(); ++i) {
    numbers.start_indices_batching_dims.push_back(
        places[i] + (places[i] >= numbers.index_vector_dim ? 1 : 0));
  }

  const Ints kept = OtherDimensions(
      RankOf(x), {numbers.collapsed_slice_dims, numbers.operand_batching_dims});
  numbers.offset_dims =
      random.Subset(batch_rank + std::ssize(kept), std::ssize(kept));
  windows.gathered = windows.batch;
  for (size_t i = 0; i < kept.size(); ++i) {
    windows.gathered.insert(windows.gathered.begin() + numbers.offset_dims[i],
                            windows.sizes[kept[i]]);
  }
  return windows;
}

// Indices at which no two windows overlap, since their first components differ.
Hlo DisjointIndices(Scope& scope, const Windows& windows) {
  Random& random = scope.random();
  const Shape shape(PrimitiveType::kS32, windows.index_sizes);
  const int64_t components = std::ssize(windows.numbers.start_index_map);
  int64_t inner = 1;
  for (int64_t i = windows.numbers.index_vector_dim + 1; i < shape.rank();
       ++i) {
    inner *= shape.dimensions(i);
  }
  const int64_t spacing = windows.sizes[windows.numbers.start_index_map[0]];
  Ints slots = random.Permutation(std::max(shape.element_count() / components,
                                           windows.most_index / spacing + 3));
  Literal indices = random.WholeNumbers(shape, 0, windows.most_index);
  for (int64_t i = 0; i < shape.element_count(); ++i) {
    if (i / inner % components != 0) continue;
    indices.SetFromInt64(i, (slots.back() - 1) * spacing);
    slots.pop_back();
  }
  return scope.Input(indices);
}

HloComputation* MakeOverwrite(HloModule* module, PrimitiveType type) {
  HloComputation* function = module->AddComputation("overwrite");
  function->AddParameter(Shape::Scalar(type));
  function->set_root(function->AddParameter(Shape::Scalar(type)));
  return function;
}

Hlo MakeScatter(Scope& scope, const Windows& windows,
                absl::Span<const Hlo> operands, HloComputation* function) {
  const GatherDimensionNumbers& numbers = windows.numbers;
  const Hlo scatter = scope.Add(kScatter, operands);
  scatter->set_scatter_dimension_numbers(
      {numbers.offset_dims, numbers.collapsed_slice_dims,
       numbers.start_index_map, numbers.operand_batching_dims,
       numbers.start_indices_batching_dims, numbers.index_vector_dim});
  scatter->SetComputation(Attribute::kToApply, function);
  return WithInferredShape(scatter);
}

}  // namespace

Hlo Broadcast(Scope& scope, Hlo x) {
  Random& random = scope.random();
  const Ints added = random.Sizes(random.OneOf({0, 1, 1, 1, 2}), Room(x));
  const int64_t rank = RankOf(x) + std::ssize(added);
  Ints places = random.Permutation(rank);
  if (!random.OneIn(4)) std::sort(places.begin(), places.begin() + RankOf(x));
  Ints sizes(rank);
  for (int64_t i = 0; i < rank; ++i) {
    sizes[places[i]] =
        i < RankOf(x) ? x->shape().dimensions(i) : added[i - RankOf(x)];
  }
  places.resize(RankOf(x));
  return MakeBroadcast(x, sizes, places);
}

// Merges neighbours, and splits what results, perhaps at other places.
Hlo Reshape(Scope& scope, Hlo x) {
  Random& random = scope.random();
  Ints merged;
  for (const int64_t size : DimensionsOf(x)) {
    if (!merged.empty() && random.OneIn(2)) {
      merged.back() *= size;
    } else if (size != 1 || random.OneIn(2)) {
      merged.push_back(size);
    }
  }
  Ints sizes;
  for (int64_t size : merged) {
    while (size > 1 && random.OneIn(2)) {
      int64_t factor = random.Size(size);
      while (size % factor != 0) --factor;
      sizes.push_back(size / factor);
      size = factor;
    }
    sizes.push_back(size);
  }
  if (random.OneIn(8)) sizes.push_back(1);
  return MakeReshape(x, sizes);
}

Hlo Transpose(Scope& scope, Hlo x) {
  if (RankOf(x) < 2) return nullptr;
  const Ints order = scope.random().Permutation(RankOf(x));
  return std::ranges::is_sorted(order) ? nullptr : MakeTranspose(x, order);
}

// As in a module that has had its layouts assigned.
Hlo Bitcast(Scope& scope, Hlo x) {
  const auto arranged = [&](Shape shape) {
    shape.set_layout(scope.random().AnyLayout(shape.rank()));
    return shape;
  };
  const Hlo copy = MakeCopy(x);
  copy->set_shape(arranged(x->shape()));
  const Hlo bitcast = MakeBitcast(copy, arranged(Reshape(scope, x)->shape()));
  return scope.WithBound(scope.Add(kCopy, {bitcast}), scope.Bound(x));
}

Hlo Reverse(Scope& scope, Hlo x) {
  return MakeReverse(x, scope.random().Subset(RankOf(x)));
}

Hlo Slice(Scope& scope, Hlo x) {
  Random& random = scope.random();
  const Ints sizes = WindowSizes(random, x);
  SliceBounds bounds;
  for (int64_t i = 0; i < RankOf(x); ++i) {
    const int64_t spare = x->shape().dimensions(i) - sizes[i];
    bounds.starts.push_back(
        random.OneOf<int64_t>({0, spare, random.Between(0, spare)}));
    bounds.limits.push_back(bounds.starts[i] +
                            (random.OneIn(60) ? 0 : sizes[i]));
    bounds.strides.push_back(random.OneOf({1, 1, 1, 1, 2, 3}));
  }
  return MakeSlice(x, bounds.starts, bounds.limits, bounds.strides);
}

Hlo Pad(Scope& scope, Hlo x) {
  Random& random = scope.random();
  PaddingConfig padding;
  for (const int64_t size : DimensionsOf(x)) {
    PaddingDimension& pad = padding.emplace_back();
    if (random.OneIn(3)) continue;
    const auto edge = [&] {
      return random.OneOf<int64_t>(
          {0, 1, random.Size(16), -random.Between(0, size / 2)});
    };
    pad = {edge(), edge(), random.OneOf({0, 0, 0, 1, 2})};
  }
  const Shape scalar = Shape::Scalar(TypeOf(x));
  const bool is_zero =
      TypeOf(x) != PrimitiveType::kF8E8M0FNU && random.OneIn(2);
  return MakePad(x, is_zero ? scope.Splat(scalar, 0) : scope.Operand(scalar),
                 padding);
}

Hlo Concatenate(Scope& scope, Hlo x) {
  if (RankOf(x) == 0) return nullptr;
  Random& random = scope.random();
  const int64_t axis = random.Below(RankOf(x));
  std::vector<Hlo> parts = {x};
  for (int more = random.OneOf({1, 1, 1, 2, 4}); more > 0; --more) {
    Ints sizes = DimensionsOf(x);
    if (!random.OneIn(3)) sizes[axis] = random.Size(sizes[axis] + 3);
    if (random.OneIn(30)) sizes[axis] = 0;
    const Hlo part = scope.Operand(Shape(TypeOf(x), sizes));
    parts.insert(parts.begin() + random.Between(0, std::ssize(parts)), part);
  }
  return MakeConcatenate(parts, axis);
}

Hlo DynamicSlice(Scope& scope, Hlo x) {
  const Ints sizes = WindowSizes(scope.random(), x);
  return MakeDynamicSlice(x, Starts(scope, x, sizes), sizes);
}

Hlo DynamicUpdateSlice(Scope& scope, Hlo x) {
  Random& random = scope.random();
  Hlo update = x;
  if (RankOf(x) > 0 && random.OneIn(3)) {
    Ints sizes = DimensionsOf(x);
    int64_t& size = sizes[random.Below(RankOf(x))];
    size += random.Size(size + 2);
    x = scope.Operand(Shape(TypeOf(x), sizes));
  } else if (random.OneIn(3)) {
    // The update reads what it overwrites, or another part of that array.
    update = DynamicSlice(scope, x);
    update = scope.Convert(Binary(scope, update), TypeOf(x));
  } else {
    update = scope.Operand(Shape(TypeOf(x), WindowSizes(random, x)));
  }
  return MakeDynamicUpdateSlice(x, update,
                                Starts(scope, x, DimensionsOf(update)));
}

Hlo Gather(Scope& scope, Hlo x) {
  if (RankOf(x) == 0 || CountOf(x) == 0) return nullptr;
  const Windows windows = RandomWindows(scope.random(), x);
  const Hlo indices =
      scope.Indices(Shape(scope.random().IndexType(), windows.index_sizes),
                    windows.most_index);
  const Hlo gather = scope.Add(kGather, {x, indices});
  gather->set_gather_dimension_numbers(windows.numbers);
  gather->SetInts(Attribute::kSliceSizes, windows.sizes);
  return scope.WithBound(WithInferredShape(gather), scope.Bound(x));
}

Hlo Scatter(Scope& scope, Hlo x) {
  if (RankOf(x) == 0 || CountOf(x) == 0) return nullptr;
  Random& random = scope.random();
  const Windows windows = RandomWindows(random, x);
  if (random.OneIn(3)) {
    const Hlo updates = scope.Operand(Shape(TypeOf(x), windows.gathered));
    const Hlo scatter = MakeScatter(
        scope, windows, {x, DisjointIndices(scope, windows), updates},
        MakeOverwrite(scope.module(), TypeOf(x)));
    if (random.OneIn(2)) scatter->Set(Attribute::kUniqueIndices, true);
    return scope.WithBound(scatter,
                           std::max(scope.Bound(x), scope.Bound(updates)));
  }

  const HloOpcode fold = RandomFold(random, TypeOf(x));
  const int64_t terms = Shape(TypeOf(x), windows.batch).element_count() + 1;
  double bound = kAnything;
  if (fold == kAdd) {
    x = scope.TameForSum(x, terms, ExactLimit(TypeOf(x)));
    bound = ExactLimit(TypeOf(x)) / static_cast<double>(terms);
  }
  const Hlo updates = scope.Operand(Shape(TypeOf(x), windows.gathered), bound);
  const Hlo indices = scope.Indices(
      Shape(random.IndexType(), windows.index_sizes), windows.most_index);
  if (random.OneIn(6)) {
    const PrimitiveType type = random.IndexType();
    return MakeScatter(
        scope, windows,
        {x, scope.Operand(x->shape().WithType(type)), indices, updates,
         scope.Operand(updates->shape().WithType(type))},
        MakePairFold(scope.module(), fold, TypeOf(x), RandomFold(random, type),
                     type));
  }
  return scope.WithBound(
      MakeScatter(scope, windows, {x, indices, updates},
                  MakeReducer(scope.module(), fold, TypeOf(x))),
      std::max(scope.Bound(x), scope.Bound(updates)) *
          static_cast<double>(fold == kAdd ? terms : 1));
}

}  // namespace xla::fuzz
