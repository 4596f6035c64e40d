// Kernels scatter into one array, by atomics and so in any order. A scatter
// that needs more has its updates sorted by target, and ends in scatters that
// write each target once. The updates of one target apply in their own order.
// Many updates of a small array go to copies of it, or their atomics would
// queue for a few cache lines.
#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/hlo/builder.h"
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/expanders/functions.h"

namespace xla::expanders {
namespace {

// The most elements that one round of ScatterInRounds updates.
constexpr int64_t kRoundElements = 1 << 18;

// So few keys are compared in pairs, which needs no kernel of its own.
constexpr int64_t kFewKeys = 64;

constexpr int64_t kDropped = -1;

// So many updates are spread over copies with this many elements in all.
constexpr int64_t kContendingUpdates = 1 << 17;
constexpr int64_t kSpreadElements = 1 << 14;
constexpr int64_t kLeastCopies = 4;
// About a block's updates go to one copy, as a kernel merges those that meet.
constexpr int64_t kUpdatesTogether = 256;

// What gives each result of a combiner.
std::vector<const HloInstruction*> Results(const HloComputation& combiner) {
  const HloInstruction* root = combiner.root();
  if (root->opcode() != HloOpcode::kTuple) return {root};
  return {root->operands().begin(), root->operands().end()};
}

bool Overwrites(const HloComputation& combiner) {
  return absl::c_equal(Results(combiner), combiner.parameters().last(
                                              combiner.parameter_count() / 2));
}

const HloInstruction* SkipFloatConverts(const HloInstruction* hlo) {
  while (hlo->opcode() == HloOpcode::kConvert &&
         IsFloat(hlo->shape().element_type()) &&
         IsFloat(hlo->operand(0)->shape().element_type())) {
    hlo = hlo->operand(0);
  }
  return hlo;
}

// The operation of result i on its own element and update, if that is all it is
// and the order of the updates changes at most the rounding.
std::optional<HloOpcode> Accumulation(const HloComputation& combiner,
                                      int64_t i) {
  using enum HloOpcode;
  const std::vector<const HloInstruction*> results = Results(combiner);
  const int64_t count = combiner.parameter_count() / 2;
  if (std::ssize(results) != count) return std::nullopt;
  const HloInstruction* step = SkipFloatConverts(results[i]);
  constexpr HloOpcode kOpcodes[] = {kAdd, kMultiply, kMinimum, kMaximum,
                                    kAnd, kOr,       kXor,     kSubtract};
  if (!absl::c_linear_search(kOpcodes, step->opcode())) return std::nullopt;
  const HloInstruction* a = SkipFloatConverts(step->operand(0));
  const HloInstruction* b = SkipFloatConverts(step->operand(1));
  if (a != combiner.parameter(i) && step->opcode() != kSubtract)
    std::swap(a, b);
  if (a != combiner.parameter(i) || b != combiner.parameter(count + i)) {
    return std::nullopt;
  }
  return step->opcode();
}

bool IsAssociative(const HloComputation& combiner) {
  return absl::c_all_of(
      Range(0, combiner.parameter_count() / 2), [&](int64_t i) {
        const std::optional<HloOpcode> opcode = Accumulation(combiner, i);
        return opcode && opcode != HloOpcode::kSubtract;
      });
}

// Whether atomics on each array, and on each part of a complex one, will do.
bool SuitsAtomics(const HloComputation& combiner) {
  return absl::c_all_of(
      Range(0, combiner.parameter_count() / 2), [&](int64_t i) {
        const std::optional<HloOpcode> opcode = Accumulation(combiner, i);
        return opcode &&
               (!IsComplex(Expr(combiner.parameter(i)).type()) ||
                opcode == HloOpcode::kAdd || opcode == HloOpcode::kSubtract);
      });
}

// The slices of an array that updates replace. A slice's key is its row-major
// position along `dimensions`, so two slices are the same or do not meet.
struct Slices {
  // [n, dimensions]. Those of kDropped are out of range.
  Expr Indices(Expr array, Expr keys) const {
    Exprs parts;
    int64_t stride = Product(SizesOf(array.hlo()->shape(), dimensions));
    for (const int64_t d : dimensions) {
      stride /= array.size(d);
      const Expr position = keys / stride % array.size(d);
      parts.push_back(Where(keys < 0, keys, position).Unsqueeze(1));
    }
    return Concatenate(parts, 1);
  }

  Expr Read(Expr array, Expr keys) const {
    Ints extents(array.rank(), 1);
    const Ints others = OtherDimensions(array.rank(), {dimensions});
    for (size_t i = 0; i < others.size(); ++i) extents[others[i]] = sizes[i];
    HloInstruction* gather = array.hlo()->parent()->AddInstruction(
        HloOpcode::kGather, Shape(array.type(), Join({keys.sizes(), sizes})),
        {array.hlo(), Indices(array, keys).hlo()});
    gather->set_gather_dimension_numbers(
        {.offset_dims = Range(1, gather->shape().rank()),
         .collapsed_slice_dims = dimensions,
         .start_index_map = dimensions,
         .index_vector_dim = 1});
    gather->SetInts(Attribute::kSliceSizes, extents);
    return gather;
  }

  // The keys that are not dropped must differ.
  Exprs Write(const Exprs& arrays, Expr keys, const Exprs& values) const {
    const Expr indices = Indices(arrays[0], keys);
    Exprs results;
    for (size_t i = 0; i < arrays.size(); ++i) {
      HloInstruction* array = arrays[i].hlo();
      HloInstruction* scatter = array->parent()->AddInstruction(
          HloOpcode::kScatter, array->shape(),
          {array, indices.hlo(), values[i].hlo()});
      scatter->set_scatter_dimension_numbers(
          {.update_window_dims = Range(1, values[i].rank()),
           .inserted_window_dims = dimensions,
           .scatter_dims_to_operand_dims = dimensions,
           .index_vector_dim = 1});
      scatter->Set(Attribute::kUniqueIndices, true);
      const Shape scalar = Shape::Scalar(arrays[i].type());
      scatter->SetComputation(
          Attribute::kToApply,
          MakeFunction(array, "overwrite", {scalar, scalar},
                       [](const Exprs& p) -> Exprs { return {p[1]}; }));
      results.emplace_back(scatter);
    }
    return results;
  }

  // Likewise.
  Exprs Combine(const Exprs& arrays, Expr keys, const Exprs& updates,
                const HloComputation& combiner) const {
    const Exprs old = Each(arrays, [&](Expr x) { return Read(x, keys); });
    return Write(arrays, keys, Map(combiner, Chain(old, updates)));
  }

  Ints dimensions;  // Ascending, and not empty.
  Ints sizes;       // Of a slice, along the other dimensions.
};

// `updates[i][j, ...]` goes to the slice `keys[j]` of `arrays[i]`.
struct KeyedScatter {
  Exprs arrays;
  Expr keys;
  Exprs updates;
  Slices slices;
};

Exprs TakeEach(const Exprs& arrays, Expr order) {
  return Each(arrays, [&](Expr x) { return Take(x, order); });
}

// Combines each update with the earlier ones that have its key. Keys ascend.
Exprs SegmentedScan(Expr keys, const Exprs& updates,
                    const HloComputation& combiner) {
  const int64_t count = std::ssize(updates);
  const Exprs zeros =
      Each(updates, [](Expr x) { return Full(x, x.type(), {}, 0); });
  const Exprs arrays = Chain(updates, {keys.Along(0, updates[0].sizes())});
  return Part(
      Cumulative(
          arrays, Chain(zeros, {Full(keys, keys.type(), {}, kDropped)}), 0,
          [&](const Exprs& a, const Exprs& b) {
            const Exprs both =
                Map(combiner, Chain(Part(a, 0, count), Part(b, 0, count)));
            const Exprs later = WhereEach(a[count] > b[count], a, b);
            return WhereEach(Equal(a[count], b[count]), Chain(both, {a[count]}),
                             later);
          }),
      0, count);
}

// For a combiner that may not be associative. An update's turn is the number of
// earlier ones with its key, and a round applies updates of one turn. Rounds
// have a fixed width, so the work stays linear however the keys repeat.
Exprs ScatterInRounds(const KeyedScatter& scatter, Expr keys, Expr order,
                      const HloComputation& combiner) {
  const int64_t n = keys.size(0), count = std::ssize(scatter.arrays);
  const int64_t width =
      std::clamp<int64_t>(kRoundElements / Product(scatter.slices.sizes), 1, n);
  const Expr place = Iota(keys, order.type(), {n});
  const Expr is_first = Differ(keys, Pad(keys, kDropped, 0, 1, -1));
  const Expr first = Cumulative({Where(is_first | (keys < 0), place, 0)},
                                {Full(keys, place.type(), {}, 0)}, 0,
                                [](const Exprs& a, const Exprs& b) -> Exprs {
                                  return {Max(a[0], b[0])};
                                })[0];
  const Exprs queue = SortByKey({place - first, keys, order});

  const Exprs start = Chain({Full(keys, place.type(), {}, 0)}, queue);
  const Exprs last = While(
      Chain(Chain(scatter.arrays, scatter.updates), start),
      [&](const Exprs& state) { return state[2 * count] < n; },
      [&](const Exprs& state) {
        const Exprs updates = Part(state, count, 2 * count);
        const Expr head = state[2 * count];
        const Exprs waiting = Part(state, 2 * count + 1, std::ssize(state));
        const Expr places = head + Iota(head, head.type(), {width});
        const Exprs round = TakeEach(waiting, places);
        const Expr has_turn = Equal(round[0], waiting[0].At(0, head));
        const Expr is_due = has_turn & (places < n);
        const Expr due = Where(is_due, round[1], kDropped);
        const Exprs arrays = scatter.slices.Combine(
            Part(state, 0, count), due, TakeEach(updates, round[2]), combiner);
        const Expr next = head + Sum(is_due.As(head.type()), {0});
        return Chain(Chain(arrays, updates), Chain({next}, waiting));
      });
  return Part(last, 0, count);
}

// Drops each key that occurs again later.
Expr DropAllButLast(Expr keys) {
  const Expr place = Iota(keys, keys.type(), keys.sizes());
  const Expr is_later = place > place.Unsqueeze(1);
  const Expr repeats = is_later & Equal(keys, keys.Unsqueeze(1));
  return Where(Sum(repeats.As(keys.type()), {1}) > 0, kDropped, keys);
}

Exprs ScatterInOrder(const KeyedScatter& scatter,
                     const HloComputation& combiner) {
  const int64_t n = scatter.keys.size(0);
  if (n <= kFewKeys && Overwrites(combiner)) {
    return scatter.slices.Write(scatter.arrays, DropAllButLast(scatter.keys),
                                scatter.updates);
  }
  const Exprs sorted =
      SortByKey({scatter.keys, Iota(scatter.keys, IndexType(2 * n), {n})});
  const Expr keys = sorted[0], order = sorted[1];
  if (!Overwrites(combiner) && !IsAssociative(combiner)) {
    return ScatterInRounds(scatter, keys, order, combiner);
  }
  const Expr is_last = Differ(keys, Pad(keys, kDropped, 0, -1, 1));
  const Expr targets = Where(is_last, keys, kDropped);
  const Exprs updates = TakeEach(scatter.updates, order);
  if (Overwrites(combiner)) {
    return scatter.slices.Write(scatter.arrays, targets, updates);
  }
  return scatter.slices.Combine(scatter.arrays, targets,
                                SegmentedScan(keys, updates, combiner),
                                combiner);
}

// Windows can overlap along the dimensions that indices move, so there they are
// cut into slices one element thick.
KeyedScatter ToKeyed(const HloInstruction& hlo) {
  const ScatterDimensionNumbers numbers = hlo.scatter_dimension_numbers();
  const int64_t count = hlo.operand_count() / 2;
  const Expr array = hlo.operand(0), update = hlo.operands().back();
  const int64_t vector_at = numbers.index_vector_dim;
  Expr indices = hlo.operand(count);
  if (vector_at == indices.rank()) indices = indices.Unsqueeze(-1);
  const auto place_in = [](const Ints& list,
                           int64_t d) -> std::optional<int64_t> {
    const auto found = absl::c_find(list, d);
    return found == list.end() ? std::nullopt
                               : std::optional(found - list.begin());
  };
  const Ints windowed = OtherDimensions(
      array.rank(),
      {numbers.inserted_window_dims, numbers.input_batching_dims});
  const Ints& started = numbers.scatter_dims_to_operand_dims;

  // The dimensions of the updates that tell slices apart, and those in a slice.
  Ints apart = OtherDimensions(update.rank(), {numbers.update_window_dims}),
       within;
  const Ints of_indices = Range(0, std::ssize(apart));
  Slices slices;
  for (int64_t d = 0; d < array.rank(); ++d) {
    const auto window = place_in(windowed, d);
    const bool is_cut = !window || place_in(started, d) ||
                        (d == array.rank() - 1 && slices.dimensions.empty());
    if (is_cut) slices.dimensions.push_back(d);
    if (window)
      (is_cut ? apart : within).push_back(numbers.update_window_dims[*window]);
  }
  slices.sizes = SizesOf(update.hlo()->shape(), within);

  const Ints sizes = SizesOf(update.hlo()->shape(), apart);
  const PrimitiveType type = IndexType(array.element_count());
  const auto along = [&](int64_t d) {
    return Iota(array, type, {sizes[d]}).Along(d, sizes);
  };
  Expr keys = Full(array, type, sizes, 0);
  Expr is_inside = Full(array, PrimitiveType::kPred, sizes, 1);
  for (const int64_t d : slices.dimensions) {
    keys = keys * array.size(d);
    int64_t extent = 1;
    if (const auto window = place_in(windowed, d)) {
      const int64_t in_update = numbers.update_window_dims[*window];
      extent = update.size(in_update);
      keys = keys + along(*place_in(apart, in_update));
    }
    if (const auto batch = place_in(numbers.input_batching_dims, d)) {
      const int64_t in_indices = numbers.scatter_indices_batching_dims[*batch];
      keys = keys + along(in_indices - (in_indices > vector_at));
    }
    if (const auto i = place_in(started, d)) {
      const Expr column =
          indices.Slice(vector_at, *i, *i + 1).Squeeze(vector_at);
      const Expr start = MakeBroadcast(column.As(PrimitiveType::kS64).hlo(),
                                       sizes, of_indices);
      is_inside = is_inside & (start >= 0);
      is_inside = is_inside & (start <= array.size(d) - extent);
      keys = keys + start.As(type);
    }
  }
  const Ints flat = {Product(sizes)};
  Exprs arrays = ToExprs(hlo.operands().first(count));
  if (array.rank() == 0) {  // A key needs a dimension.
    arrays = Each(arrays, [](Expr x) { return x.Unsqueeze(0); });
    slices.dimensions = {0};
  }
  return {arrays, Where(is_inside, keys, kDropped).Reshape(flat),
          Each(ToExprs(hlo.operands().last(count)),
               [&](Expr x) {
                 return x.Transpose(Join({apart, within}))
                     .Reshape(Join({flat, slices.sizes}));
               }),
          slices};
}

// Whether no two updates can meet: so it is promised, or each batch has one.
bool HasUniqueTargets(const HloInstruction& hlo) {
  const ScatterDimensionNumbers numbers = hlo.scatter_dimension_numbers();
  const Shape& indices = hlo.operand(hlo.operand_count() / 2)->shape();
  const Ints repeating = OtherDimensions(
      indices.rank(),
      {numbers.scatter_indices_batching_dims, {numbers.index_vector_dim}});
  return hlo.unique_indices() || Product(SizesOf(indices, repeating)) == 1;
}

// A scatter for each array, where result i of the combiner reads no other.
Exprs Split(const HloInstruction& hlo) {
  const int64_t count = hlo.operand_count() / 2;
  Exprs results;
  for (int64_t i = 0; i < count; ++i) {
    HloInstruction* array = hlo.operand(i);
    HloInstruction* scatter = hlo.parent()->AddClone(
        hlo, array->shape(),
        {array, hlo.operand(count), hlo.operand(count + 1 + i)});
    const Shape scalar = Shape::Scalar(array->shape().element_type());
    scatter->SetComputation(
        Attribute::kToApply,
        MakeFunction(
            array, "combine", {scalar, scalar}, [&](const Exprs& p) -> Exprs {
              Exprs arguments =
                  Each(ToExprs(hlo.to_apply()->parameters()),
                       [&](Expr x) { return Full(p[0], x.type(), {}, 0); });
              arguments[i] = p[0];
              arguments[count + i] = p[1];
              return {Map(*hlo.to_apply(), arguments)[i]};
            }));
    results.emplace_back(scatter);
  }
  return results;
}

// Whether the order of a scatter's atomics can show in its result.
bool RoundsInOrder(const HloComputation& combiner) {
  const std::optional<HloOpcode> opcode = Accumulation(combiner, 0);
  return IsFloat(Expr(combiner.parameter(0)).type()) &&
         opcode != HloOpcode::kMinimum && opcode != HloOpcode::kMaximum;
}

// The operation that joins the results of two runs of updates.
HloOpcode Joining(const HloComputation& combiner) {
  const HloOpcode opcode = *Accumulation(combiner, 0);
  return opcode == HloOpcode::kSubtract ? HloOpcode::kAdd : opcode;
}

Expr ScatterRepeatably(const HloInstruction& hlo) {
  KeyedScatter scatter = ToKeyed(hlo);
  const HloComputation* combiner = hlo.to_apply();
  if (Accumulation(*combiner, 0) == HloOpcode::kSubtract) {
    scatter.updates[0] = Unary(HloOpcode::kNegate, scatter.updates[0]);
    combiner = MakeReducer(hlo.parent()->parent(), HloOpcode::kAdd,
                           hlo.shape().element_type());
  }
  return ScatterInOrder(scatter, *combiner)[0].Reshape(
      ToInts(hlo.shape().dimensions()));
}

Term IdentityOf(HloOpcode opcode, PrimitiveType type) {
  constexpr double kInfinity = std::numeric_limits<double>::infinity();
  switch (opcode) {
    case HloOpcode::kMultiply:
      return 1;
    case HloOpcode::kAnd:
      return -1;
    case HloOpcode::kMinimum:
      return IsFloat(type) ? Term(kInfinity) : Term(MaxInteger(type));
    case HloOpcode::kMaximum:
      return IsFloat(type) ? Term(-kInfinity) : Term(MinInteger(type));
    default:
      return IsFloat(type) ? Term(-0.0) : Term(0);
  }
}

// Gives `hlo` itself if its updates are too few or too far apart to contend.
Expr SpreadOverCopies(HloInstruction* hlo) {
  const Expr array = hlo->operand(0), updates = hlo->operand(2);
  const PrimitiveType type = array.type();
  const int64_t copies = CeilDiv(kSpreadElements, array.element_count());
  if (copies < kLeastCopies || updates.element_count() < kContendingUpdates ||
      IsComplex(type) || BitWidth(type) < 16) {
    return hlo;
  }
  ScatterDimensionNumbers numbers = hlo->scatter_dimension_numbers();
  const int64_t vector_at = numbers.index_vector_dim;
  Expr indices = hlo->operand(1);
  if (vector_at == indices.rank()) indices = indices.Unsqueeze(-1);
  if (BitWidth(indices.type()) < 32) indices = indices.As(PrimitiveType::kS32);
  Ints sizes = indices.sizes();
  sizes[vector_at] = 1;
  const int64_t run =
      CeilDiv(kUpdatesTogether * Product(sizes), updates.element_count());
  const Expr copy =
      Iota(indices, IndexType(Product(sizes)), sizes) / run % copies;

  for (Ints* dimensions :
       {&numbers.inserted_window_dims, &numbers.scatter_dims_to_operand_dims,
        &numbers.input_batching_dims}) {
    for (int64_t& d : *dimensions) ++d;
    if (dimensions == &numbers.input_batching_dims) continue;
    dimensions->insert(dimensions->begin(), 0);
  }
  const HloOpcode joining = Joining(*hlo->to_apply());
  const Expr identity = Full(array, type, {}, IdentityOf(joining, type));
  const Expr blank = identity.BroadcastTo(Join({{copies}, array.sizes()}));
  HloInstruction* spread = hlo->parent()->AddClone(
      *hlo, blank.hlo()->shape(),
      {blank.hlo(),
       Concatenate({copy.As(indices.type()), indices}, vector_at).hlo(),
       updates.hlo()});
  spread->set_scatter_dimension_numbers(numbers);
  spread->Set(Attribute::kIndicesAreSorted, false);
  return Binary(
      joining, array,
      Expr(MakeReduce(spread, identity.hlo(), {0},
                      MakeReducer(hlo->parent()->parent(), joining, type))));
}

// For a scatter of one array, which a kernel could do as it is.
Expr TameAtomics(HloInstruction* hlo, const CompileOptions& options) {
  const HloComputation& combiner = *hlo->to_apply();
  if (HasUniqueTargets(*hlo) || !SuitsAtomics(combiner)) return hlo;
  return options.exclude_nondeterministic_ops && RoundsInOrder(combiner)
             ? ScatterRepeatably(*hlo)
             : SpreadOverCopies(hlo);
}

}  // namespace

Expr ScatterRows(Expr array, Expr rows, Expr updates,
                 const HloComputation& combiner) {
  const Ints row = SizesOf(array.hlo()->shape(), Range(1, array.rank()));
  return ScatterInOrder({{array}, rows, {updates}, {{0}, row}}, combiner)[0];
}

Expansion ExpandScatter(HloInstruction* hlo, const CompileOptions& options) {
  const HloComputation& combiner = *hlo->to_apply();
  const int64_t count = hlo->operand_count() / 2;
  const auto finish = [&](const Exprs& results) {
    return hlo->shape().is_tuple() ? Tuple(results) : results[0];
  };
  if (Expr(hlo->operands().back()).element_count() == 0) {
    return finish(ToExprs(hlo->operands().first(count)));
  }
  const bool is_unique = HasUniqueTargets(*hlo);
  const bool splits =
      SuitsAtomics(combiner) || (is_unique && Overwrites(combiner));
  if (count == 1 && (splits || is_unique)) return TameAtomics(hlo, options);
  XLA_RETURN_IF_ERROR(CheckElementwise(combiner));
  if (splits) {
    return finish(Each(Split(*hlo), [&](Expr single) {
      const Expr tamed = TameAtomics(single.hlo(), options);
      if (tamed.hlo() != single.hlo()) {
        hlo->parent()->RemoveInstruction(single.hlo());
      }
      return tamed;
    }));
  }
  const KeyedScatter scatter = ToKeyed(*hlo);
  const Exprs results =
      is_unique ? scatter.slices.Combine(scatter.arrays, scatter.keys,
                                         scatter.updates, combiner)
                : ScatterInOrder(scatter, combiner);
  const Ints sizes = Expr(hlo->operand(0)).sizes();
  return finish(Each(results, [&](Expr x) { return x.Reshape(sizes); }));
}

}  // namespace xla::expanders
