#include "xla/tiling/symbolic_builder.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/hash/hash.h"
#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/indexing/operand_indexing.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;
using Kind = Node::Kind;
using Result = absl::StatusOr<const Node*>;

// An instruction is visited once for each index at which it is read, and that
// can double with every level of a graph.
constexpr size_t kMaxVisits = 2048;
// The walks over a kernel's graphs recurse.
constexpr int kMaxDepth = 512;

auto Identity(const Node* node) {
  return std::tie(node->kind, node->hlo, node->type, node->operands,
                  node->address, node->condition, node->clamp.lower,
                  node->clamp.upper, node->number, node->along);
}

// Whether its operands take turns, an element each.
bool Interleaves(const HloInstruction& concatenate) {
  constexpr int64_t kMostOperands = 16;
  const auto sizes = concatenate.shape().dimensions();
  return concatenate.operand_count() <= kMostOperands &&
         Product(sizes.subspan(concatenate.concatenate_dimension())) ==
             concatenate.operand_count() &&
         absl::c_all_of(concatenate.operands(), [&](const HloInstruction* x) {
           return x->shape().dimensions(concatenate.concatenate_dimension()) ==
                  1;
         });
}

AxisSet AxesNamedIn(absl::Span<const SymbolicExpr> exprs) {
  AxisSet axes;
  for (const SymbolicExpr& expr : exprs) axes |= AxisSet::In(expr);
  return axes;
}

}  // namespace

size_t SymbolicGraphBuilder::NodeHash::operator()(const Node* node) const {
  return absl::HashOf(Identity(node));
}

bool SymbolicGraphBuilder::NodeEqual::operator()(const Node* a,
                                                 const Node* b) const {
  return Identity(a) == Identity(b);
}

absl::StatusOr<SymbolicTiledHloComputation> SymbolicGraphBuilder::Build() && {
  plan_.live_together.clear();
  const HloInstruction& first = *view_.roots[0];
  const Shape& shape =
      UpdatesInPlace(first) ? UpdateOf(first).shape() : FirstArray(first);
  XLA_ASSIGN_OR_RETURN(const SymbolicIndex index,
                       LoopOf(nullptr, shape.dimensions()));
  root_axes_ = AxesNamedIn(index);
  XLA_RETURN_IF_ERROR(UpdatesInPlace(first) ? StoreUpdate(first, index)
                                            : StoreRoot(first, {index, {}}));
  for (const HloInstruction* root : absl::MakeSpan(view_.roots).subspan(1)) {
    XLA_ASSIGN_OR_RETURN(
        const IndexingMap other,
        PlaceLaterRoot(*root, Linearize(index, shape.dimensions()),
                       shape.element_count()));
    XLA_RETURN_IF_ERROR(StoreRoot(*root, other));
  }
  Finish();
  return std::move(graph_);
}

const HloInstruction& SymbolicGraphBuilder::UpdateOf(
    const HloInstruction& hlo) {
  return *hlo.operand(hlo.opcode() == HloOpcode::kScatter ? 2 : 1);
}
const Shape& SymbolicGraphBuilder::FirstArray(const HloInstruction& hlo) {
  return hlo.shape().is_tuple() ? hlo.shape().tuple_shapes(0) : hlo.shape();
}

absl::StatusOr<SymbolicExpr> SymbolicGraphBuilder::NewAxis(int64_t size) {
  if (size == 0) return Unimplemented("a kernel over an empty array");
  if (size == 1) return SymbolicExpr(0);
  if (plan_.sizes.size() == kMaxAxes) {
    return Unimplemented("a kernel with over ", kMaxAxes, " axes");
  }
  plan_.sizes.push_back(size);
  return SymbolicExpr::Variable(static_cast<int>(plan_.sizes.size()) - 1,
                                {0, size - 1});
}

absl::StatusOr<SymbolicIndex> SymbolicGraphBuilder::LoopOf(
    const HloInstruction* hlo, absl::Span<const int64_t> sizes,
    bool of_result) {
  const AxisPlan::Owner owner = {hlo, of_result};
  for (const auto& [known, index] : plan_.loops) {
    if (known == owner) return index;
  }
  SymbolicIndex index;
  for (int64_t size : sizes) {
    XLA_ASSIGN_OR_RETURN(index.emplace_back(), NewAxis(size));
  }
  plan_.loops.emplace_back(owner, index);
  return index;
}

AxisSet SymbolicGraphBuilder::AxesBehind(const SymbolicExpr& expr,
                                         Node::List* clamps) {
  AxisSet axes = AxisSet::In(expr);
  expr.ForEachAtom([&](const SymbolicExpr::Atom& atom) {
    if (atom.variable < kMaxAxes) return;
    const Node* clamp = graph_.instructions[atom.variable - kMaxAxes].get();
    axes |= clamp->axes;
    if (clamps && !absl::c_linear_search(*clamps, clamp)) {
      clamps->push_back(clamp);
    }
  });
  return axes;
}

AxisSet SymbolicGraphBuilder::AxesBehind(absl::Span<const SymbolicExpr> exprs) {
  AxisSet axes;
  for (const SymbolicExpr& expr : exprs) axes |= AxesBehind(expr);
  return axes;
}

const Node* SymbolicGraphBuilder::Add(Node node) {
  if (const auto known = nodes_.find(&node); known != nodes_.end()) {
    return *known;
  }
  node.id = static_cast<int>(graph_.instructions.size());
  node.axes |= AxesBehind(node.address, &node.clamps);
  for (const SymbolicExpr& constraint : node.condition.constraints()) {
    node.axes |= AxesBehind(constraint, &node.clamps);
  }
  for (const Node* operand : node.operands) {
    node.axes |= node.kind == Kind::kReindex ? operand->axes - node.along
                                             : operand->axes;
  }
  plan_.live_together.push_back(node.axes | node.reduced);
  node.axes = node.axes - node.reduced;
  graph_.sequential |= node.reduced | node.along;
  const bool is_ordered =
      node.kind == Kind::kScan || node.kind == Kind::kCarried;
  (is_ordered ? graph_.ordered : graph_.whole) |= node.along;
  graph_.instructions.push_back(std::make_unique<Node>(std::move(node)));
  return *nodes_.insert(graph_.instructions.back().get()).first;
}

const Node* SymbolicGraphBuilder::Select(const Predicate& condition,
                                         const Node* on_true,
                                         const Node* on_false) {
  // A masked load gives zero already.
  const bool is_zero = on_false->kind == Kind::kZero ||
                       (on_false->kind == Kind::kConstant &&
                        on_false->hlo->literal().GetBits(0) == 0);
  if (is_zero && on_true->kind == Kind::kLoad &&
      on_true->condition.Implies(condition)) {
    return on_true;
  }
  return Add({.kind = Kind::kSelect,
              .type = on_true->type,
              .operands = {on_true, on_false},
              .condition = condition});
}

Result SymbolicGraphBuilder::Visit(const HloInstruction& hlo, IndexingMap map) {
  // What is read in bounds anyway need not depend on more axes for a mask.
  if (!map.valid.always() &&
      IsInBounds(map.index, FirstArray(hlo).dimensions())) {
    const AxisSet used = AxesBehind(map.index);
    map.valid.DropIf([&](const SymbolicExpr& constraint) {
      return !AxesBehind(constraint).overlaps(used);
    });
  }
  VisitKey key = KeyOf(hlo, std::move(map));
  const IndexingMap& read = std::get<IndexingMap>(key);
  if (const auto known = visited_.find(key); known != visited_.end()) {
    return known->second;
  }
  if (visited_.size() > kMaxVisits) {
    return Unimplemented("a kernel that reads its values at over ", kMaxVisits,
                         " indices");
  }
  if (++depth_ > kMaxDepth) {
    return Unimplemented("a kernel over ", kMaxDepth, " instructions deep");
  }
  const std::optional<HeldRow> row = RowToHold(hlo, read);
  XLA_ASSIGN_OR_RETURN(const Node* node, row ? TranslateHeld(hlo, read, *row)
                                             : Translate(hlo, read));
  --depth_;
  if (view_.roots.size() > 1 && read.valid.always() &&
      absl::c_linear_search(view_.roots, &hlo)) {
    root_visits_.emplace_back(&hlo, read.index);
  }
  visited_.emplace(std::move(key), node);
  return node;
}

Result SymbolicGraphBuilder::VisitOperand(const HloInstruction& hlo,
                                          int64_t operand,
                                          const IndexingMap& map,
                                          absl::Span<const SymbolicExpr> inner,
                                          const Node* otherwise) {
  IndexingMap read = OperandIndexing(hlo, operand, map.index, inner);
  const Predicate present = read.valid;
  read.valid.Require(map.valid);
  if (otherwise && read.valid.never()) return otherwise;
  if (hlo.opcode() == HloOpcode::kConcatenate && SharesParts(hlo, operand)) {
    read = {WrapIntoBounds(std::move(read.index),
                           hlo.operand(operand)->shape().dimensions()),
            {}};
  }
  XLA_ASSIGN_OR_RETURN(const Node* node,
                       Visit(*hlo.operand(operand), std::move(read)));
  return otherwise && !present.always() ? Select(present, node, otherwise)
                                        : node;
}

absl::StatusOr<SymbolicIndex> SymbolicGraphBuilder::VisitStarts(
    const HloInstruction& hlo, const IndexingMap& map) {
  SymbolicIndex starts;
  for (const auto& [operand, index, clamp] : StartIndices(hlo, map.index)) {
    if (clamp.lower == clamp.upper) {
      starts.push_back(clamp.lower);
      continue;
    }
    XLA_ASSIGN_OR_RETURN(const Node* start,
                         Visit(*hlo.operand(operand), {index, map.valid}));
    if (start->kind == Kind::kConstant) {
      int64_t value = start->hlo->literal().GetAsInt64(0);
      if (value < 0 && IsUnsignedInteger(start->type)) value = clamp.upper;
      starts.push_back(std::clamp(value, clamp.lower, clamp.upper));
      continue;
    }
    const bool is_wide = clamp.upper > MaxInteger(PrimitiveType::kS32);
    const Node* clamped =
        Add({.kind = Kind::kClamp,
             .type = is_wide ? PrimitiveType::kS64 : PrimitiveType::kS32,
             .operands = {start},
             .clamp = clamp});
    starts.push_back(SymbolicExpr::Variable(clamped->variable(), clamp));
  }
  return starts;
}

Result SymbolicGraphBuilder::Translate(const HloInstruction& hlo,
                                       const IndexingMap& map) {
  const PrimitiveType type = FirstArray(hlo).element_type();
  if (!Contains(hlo)) {
    return Add({.kind = Kind::kLoad,
                .hlo = &hlo,
                .type = type,
                .address = Linearize(map.index, hlo.shape().dimensions()),
                .condition = map.valid});
  }
  switch (hlo.opcode()) {
    case HloOpcode::kConstant:
      if (hlo.shape().element_count() != 1) break;
      return Add({.kind = Kind::kConstant, .hlo = &hlo, .type = type});
    case HloOpcode::kIota:
      return Add({.kind = Kind::kIota,
                  .type = type,
                  .address = map.index[hlo.iota_dimension()]});
    case HloOpcode::kBitcast:
      if (hlo.operand(0)->shape().element_type() != type) break;
      [[fallthrough]];
    case HloOpcode::kBroadcast:
    case HloOpcode::kCopy:
    case HloOpcode::kReshape:
    case HloOpcode::kReverse:
    case HloOpcode::kSlice:
    case HloOpcode::kTranspose:
      return VisitOperand(hlo, 0, map);
    case HloOpcode::kPad: {
      XLA_ASSIGN_OR_RETURN(const Node* padding, VisitOperand(hlo, 1, map));
      return VisitOperand(hlo, 0, map, {}, padding);
    }
    case HloOpcode::kConcatenate:
      return TranslateConcatenate(hlo, map);
    case HloOpcode::kDynamicSlice:
    case HloOpcode::kGather: {
      XLA_ASSIGN_OR_RETURN(const SymbolicIndex starts, VisitStarts(hlo, map));
      return VisitOperand(hlo, 0, map, starts);
    }
    case HloOpcode::kDynamicUpdateSlice: {
      XLA_ASSIGN_OR_RETURN(const SymbolicIndex starts, VisitStarts(hlo, map));
      XLA_ASSIGN_OR_RETURN(const Node* old, VisitOperand(hlo, 0, map));
      return VisitOperand(hlo, 1, map, starts, old);
    }
    case HloOpcode::kSort:
      return TranslateAlong(Kind::kSort, hlo, map, hlo.sort_dimension());
    case HloOpcode::kReduceWindow:
      if (const auto scan = AsCumulation(hlo)) {
        return TranslateAlong(Kind::kScan, hlo, map, scan->dimension);
      }
      [[fallthrough]];
    case HloOpcode::kConvolution:
    case HloOpcode::kDot:
    case HloOpcode::kReduce:
      return TranslateReduction(hlo, map, type);
    case HloOpcode::kParameter:
      return TranslateLoopParameter(hlo, map);
    case HloOpcode::kGetTupleElement: {
      if (IsLoopResult(hlo)) return TranslateLoopResult(hlo, map);
      if (step_.loop && hlo.operand(0)->opcode() == HloOpcode::kParameter) {
        return TranslateLoopParameter(hlo, map);
      }
      XLA_ASSIGN_OR_RETURN(const Node* tuple, Visit(*hlo.operand(0), map));
      if (!tuple->has_results()) break;
      return ResultOf(tuple, hlo.tuple_index());
    }
    case HloOpcode::kBitcastConvert:
      if (hlo.operand(0)->shape().rank() != hlo.shape().rank()) break;
      return TranslateElementwise(hlo, map, type);
    default:
      if (hlo.IsElementwise()) return TranslateElementwise(hlo, map, type);
  }
  return Unimplemented("this ", hlo.opcode(),
                       " is not yet supported in a kernel");
}

Result SymbolicGraphBuilder::TranslateElementwise(const HloInstruction& hlo,
                                                  const IndexingMap& map,
                                                  PrimitiveType type) {
  Node node = {.kind = Kind::kElementwise, .hlo = &hlo, .type = type};
  for (int64_t i = 0; i < hlo.operand_count(); ++i) {
    XLA_ASSIGN_OR_RETURN(node.operands.emplace_back(),
                         VisitOperand(hlo, i, map));
  }
  return Add(std::move(node));
}

Result SymbolicGraphBuilder::TranslateConcatenate(const HloInstruction& hlo,
                                                  const IndexingMap& map) {
  const Node* rest = nullptr;
  for (int64_t i = hlo.operand_count() - 1; i >= 0; --i) {
    IndexingMap read = OperandIndexing(hlo, i, map.index);
    if (read.valid.never()) continue;
    if (Interleaves(hlo)) {
      // Neighbours need every operand, so a mask would save nothing, and it
      // would keep the loads from being shared and from being vectors.
      read.index[hlo.concatenate_dimension()] = 0;
      XLA_ASSIGN_OR_RETURN(const Node* lane,
                           Visit(*hlo.operand(i), {read.index, map.valid}));
      rest = rest ? Select(read.valid, lane, rest) : lane;
      continue;
    }
    XLA_ASSIGN_OR_RETURN(rest, VisitOperand(hlo, i, map, {}, rest));
  }
  return rest ? rest : Zero(hlo.shape().element_type());
}

Result SymbolicGraphBuilder::TranslateReduction(const HloInstruction& hlo,
                                                const IndexingMap& map,
                                                PrimitiveType type) {
  XLA_ASSIGN_OR_RETURN(const SymbolicIndex inner,
                       LoopOf(&hlo, ReducedSizes(hlo)));
  const bool is_product = hlo.opcode() == HloOpcode::kDot ||
                          hlo.opcode() == HloOpcode::kConvolution;
  Node node = {.kind = is_product ? Kind::kContract : Kind::kReduce,
               .hlo = &hlo,
               .type = type,
               .reduced = AxesNamedIn(inner)};
  const AxisSet outer =
      AxesBehind(map.index) | AxesBehind(map.valid.constraints());
  if (outer.overlaps(node.reduced)) {
    return Unimplemented("a reduction indexed by one of its own axes");
  }
  plan_.live_together.push_back(outer | node.reduced);

  const int64_t inputs = is_product ? 2 : hlo.operand_count() / 2;
  node.operands.resize(hlo.operand_count());
  for (int64_t i = 0; i < inputs; ++i) {
    const Node* padding = nullptr;
    if (!is_product) {
      XLA_ASSIGN_OR_RETURN(padding, VisitOperand(hlo, inputs + i, map));
      node.operands[inputs + i] = padding;
    } else if (hlo.opcode() == HloOpcode::kConvolution && i == 0) {
      padding = Zero(hlo.operand(i)->shape().element_type());
    }
    XLA_ASSIGN_OR_RETURN(node.operands[i],
                         VisitOperand(hlo, i, map, inner, padding));
  }
  const Node* added = Add(std::move(node));
  return is_product || hlo.shape().is_tuple() ? added : ResultOf(added, 0);
}

Result SymbolicGraphBuilder::TranslateAlong(Kind kind,
                                            const HloInstruction& hlo,
                                            const IndexingMap& map,
                                            int64_t dimension) {
  const Shape& shape = FirstArray(hlo);
  const AxisSet along = AxisSet::In(map.index[dimension]);
  if (!RunsAlongRows(map, shape, dimension)) {
    return Unimplemented("no axis runs along the rows of ", hlo.name());
  }
  Node node = {.kind = kind,
               .hlo = &hlo,
               .type = shape.element_type(),
               .along = along,
               .axes = along};
  for (const HloInstruction* operand : hlo.operands()) {
    XLA_ASSIGN_OR_RETURN(
        node.operands.emplace_back(),
        Visit(*operand, operand->shape().is_scalar() ? IndexingMap() : map));
  }
  const Node* added = Add(std::move(node));
  return hlo.shape().is_tuple() ? added : ResultOf(added, 0);
}

const Node* SymbolicGraphBuilder::Zero(PrimitiveType type) {
  return Add({.kind = Kind::kZero, .type = type});
}

const Node* SymbolicGraphBuilder::ResultOf(const Node* reduce, int64_t number) {
  const Shape& shape = reduce->hlo->shape();
  return Add({.kind = Kind::kResult,
              .type = (shape.is_tuple() ? shape.tuple_shapes(number) : shape)
                          .element_type(),
              .operands = {reduce},
              .number = number});
}

void SymbolicGraphBuilder::Store(const HloInstruction& root, const Node* value,
                                 const IndexingMap& target, AxisSet axes) {
  graph_.stores.push_back(
      Add({.kind = Kind::kStore,
           .hlo = &root,
           .type = value->type,
           .operands = {value},
           .address = Linearize(target.index, FirstArray(root).dimensions()),
           .condition = target.valid,
           .number = std::ssize(graph_.stores),
           .axes = axes}));
}

absl::Status SymbolicGraphBuilder::StoreRoot(const HloInstruction& root,
                                             const IndexingMap& map) {
  XLA_ASSIGN_OR_RETURN(const Node* value, Visit(root, map));
  for (int64_t i = 0; i < root.shape().leaf_count(); ++i) {
    Store(root, root.shape().is_tuple() ? ResultOf(value, i) : value, map,
          AxesNamedIn(map.index));
  }
  return absl::OkStatus();
}

absl::Status SymbolicGraphBuilder::StoreUpdate(const HloInstruction& root,
                                               const SymbolicIndex& index) {
  if (view_.roots.size() > 1 || root.shape().is_tuple()) {
    return Unimplemented("an update in place with several results");
  }
  const IndexingMap map = {.index = index, .valid = {}};
  XLA_ASSIGN_OR_RETURN(const SymbolicIndex starts, VisitStarts(root, map));
  XLA_ASSIGN_OR_RETURN(const Node* value, Visit(UpdateOf(root), map));
  Store(root, value, UpdateIndexing(root, index, starts), root_axes_);
  return absl::OkStatus();
}

bool SymbolicGraphBuilder::IsEnumeration(const SymbolicExpr& position,
                                         int64_t count) const {
  int64_t covered = 1;
  const auto terms = position.terms();
  for (size_t i = 0; i < terms.size(); ++i) {
    const auto* next = absl::c_find_if(terms, [&](const auto& t) {
      return t.coefficient == covered && t.atom.is_variable() &&
             t.atom.variable < kMaxAxes;
    });
    if (next == terms.end()) return false;
    covered *= plan_.sizes[next->atom.variable];
  }
  return covered == count && position.constant() == 0;
}

std::optional<IndexingMap> SymbolicGraphBuilder::BesideALoad(
    const HloInstruction& root) const {
  absl::flat_hash_set<const HloInstruction*> reached = {&root};
  for (std::vector<const HloInstruction*> left = {&root}; !left.empty();) {
    const HloInstruction* hlo = left.back();
    left.pop_back();
    if (!view_.contains(hlo)) continue;
    for (const HloInstruction* operand : hlo->operands()) {
      if (reached.insert(operand).second) left.push_back(operand);
    }
  }
  const Shape& shape = FirstArray(root);
  for (const auto& load : graph_.instructions) {
    if (load->kind != Kind::kLoad || !reached.contains(load->hlo) ||
        load->hlo->shape().element_count() != shape.element_count() ||
        !load->axes.contains(root_axes_)) {
      continue;
    }
    // The axes may run on into padding.
    const int64_t covered = load->address.range().upper + 1;
    Predicate valid;
    valid.RequireWithin(load->address, {0, shape.element_count() - 1});
    if (covered >= shape.element_count() && valid == load->condition &&
        IsEnumeration(load->address, covered)) {
      return IndexingMap{Delinearize(load->address, shape.dimensions()), valid};
    }
  }
  return std::nullopt;
}

absl::StatusOr<IndexingMap> SymbolicGraphBuilder::PlaceLaterRoot(
    const HloInstruction& root, const SymbolicExpr& first, int64_t count) {
  if (UpdatesInPlace(root)) {
    return Unimplemented("an update in place with several results");
  }
  const Shape& shape = FirstArray(root);
  for (const auto& [hlo, index] : root_visits_) {
    if (hlo == &root && IsEnumeration(Linearize(index, shape.dimensions()),
                                      shape.element_count())) {
      return IndexingMap{index, {}};
    }
  }
  if (IsLoopResult(root)) {
    XLA_ASSIGN_OR_RETURN(const SymbolicIndex index, IndexOfLoopResult(root));
    graph_.sequential |= AxesNamedIn(index) - root_axes_;
    return IndexingMap{index, {}};
  }
  if (shape.element_count() == count) {
    return IndexingMap{Delinearize(first, shape.dimensions()), {}};
  }
  if (std::optional<IndexingMap> beside = BesideALoad(root)) return *beside;
  XLA_ASSIGN_OR_RETURN(const SymbolicIndex own,
                       LoopOf(&root, shape.dimensions(), /*of_result=*/true));
  graph_.sequential |= AxesNamedIn(own) - root_axes_;
  return IndexingMap{own, {}};
}

void SymbolicGraphBuilder::Finish() {
  FinishRows();
  graph_.axis_sizes = plan_.sizes;
  graph_.parallel = root_axes_ - graph_.sequential;
  for (const auto& node : graph_.instructions) {
    if (node->kind == Kind::kStore) {
      // Many blocks may compute a small output. The first one writes it.
      for (int axis : graph_.parallel - node->axes) {
        node->condition.RequireWithin(
            SymbolicExpr::Variable(axis, {0, plan_.sizes[axis] - 1}), {0, 0});
      }
      node->axes |= graph_.parallel;
    }
    if (node->is_access()) {
      AxisSet irregular;
      for (const Node* clamp : node->clamps) irregular |= clamp->axes;
      node->access = Access::Analyze(node->address, node->condition, irregular,
                                     plan_.sizes, ByteWidth(node->type));
      if (node->is_atomic()) node->access.vector_size = 1;
    }
    if (node->kind == Kind::kLoad) {
      node->largest_load = node.get();
    } else if (!node->is_reduction() && node->axes.contains(node->along)) {
      node->largest_load = graph_.LargestLoadUnder(*node);
    }
  }
}

absl::StatusOr<SymbolicTiledHloComputation> BuildSymbolicGraph(
    const FusionView& view, AxisPlan& plan) {
  if (!plan.held_rows) plan.held_rows = FindHeldRows(view);
  while (true) {
    auto graph = SymbolicGraphBuilder(view, plan).Build();
    if (!std::exchange(plan.is_stale, false)) return graph;
  }
}

}  // namespace xla
