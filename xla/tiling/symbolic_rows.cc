// Rows that a block computes once, along an axis of their own, and re-indexes.
#include <algorithm>
#include <bit>
#include <cstdlib>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "xla/base/math.h"
#include "xla/base/status.h"
#include "xla/indexing/operand_indexing.h"
#include "xla/tiling/symbolic_builder.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;

// A block that wrote only part of a short axis would leave the same rows, or
// the same loop, for other blocks to compute again.
constexpr int64_t kLongestSharingAxis = 32;

// Writes each axis as a sum of bits, and sees if the place is one too.
std::optional<BitMoves> FindBitMoves(const Node& reindex,
                                     absl::Span<const int64_t> sizes) {
  const AxisSet axes = AxisSet::In(reindex.address);
  if (!reindex.clamps.empty() ||
      axes.overlaps(reindex.operands[0]->axes - reindex.along)) {
    return std::nullopt;
  }
  constexpr int kBits = 64;
  const SymbolicExpr place =
      JoinDigits(reindex.address.Substitute([&](const auto& axis) {
        SymbolicExpr sum;
        for (int i = 0; int64_t{1} << i < sizes[axis.variable]; ++i) {
          sum += SymbolicExpr::Variable(axis.variable * kBits + i, {0, 1}) *
                 (int64_t{1} << i);
        }
        return sum;
      }));
  const Interval row = {0, PowerOfTwoCeil(sizes[*reindex.along.begin()]) - 1};
  if (!row.Contains(place.range())) return std::nullopt;
  BitMoves bits = {.moves = {}, .flipped = place.constant()};
  int64_t reached = 0;
  for (const auto& [atom, coefficient] : place.terms()) {
    const int64_t weight = std::abs(coefficient);
    if (!atom.is_variable() || weight != PowerOfTwoCeil(weight) ||
        (reached & weight) != 0 ||
        ((bits.flipped & weight) != 0) != (coefficient < 0)) {
      return std::nullopt;
    }
    reached |= weight;
    bits.moves.push_back({.axis = atom.variable / kBits,
                          .from = atom.variable % kBits,
                          .to = Log2Floor(weight)});
  }
  return bits;
}

// The arrays that `hlo` is computed from element for element, short of splats.
absl::flat_hash_set<const HloInstruction*> TermsOf(const HloInstruction& hlo,
                                                   const FusionView& view) {
  absl::flat_hash_set<const HloInstruction*> terms;
  for (std::vector<const HloInstruction*> left = {&hlo}; !left.empty();) {
    const HloInstruction* term = left.back();
    left.pop_back();
    const bool is_splat = term->opcode() == HloOpcode::kBroadcast &&
                          term->operand(0)->shape().is_scalar();
    if (!is_splat && terms.insert(term).second && view.contains(term) &&
        term->IsElementwise()) {
      left.insert(left.end(), term->operands().begin(), term->operands().end());
    }
  }
  return terms;
}

// As the two halves of a rotation have.
bool HaveCommonTerms(const HloInstruction& a, const HloInstruction& b,
                     const FusionView& view) {
  const auto terms = TermsOf(a, view);
  return absl::c_any_of(TermsOf(b, view), [&](const HloInstruction* term) {
    return terms.contains(term);
  });
}

}  // namespace

bool SymbolicGraphBuilder::RunsAlongRows(const IndexingMap& map,
                                         const Shape& shape,
                                         int64_t dimension) {
  SymbolicIndex row = map.index;
  const SymbolicExpr place = std::exchange(row[dimension], 0);
  const AxisSet along = AxisSet::In(place);
  return along.size() == 1 &&
         IsEnumeration(place, shape.dimensions(dimension)) &&
         !along.overlaps(AxesBehind(row) | AxesBehind(map.valid.constraints()));
}

bool SymbolicGraphBuilder::SharesParts(const HloInstruction& concatenate,
                                       int64_t operand) const {
  const HloInstruction& part = *concatenate.operand(operand);
  // A slice of a held row has nothing to compute.
  if (part.opcode() == HloOpcode::kSlice &&
      plan_.held_rows->contains(part.operand(0))) {
    return false;
  }
  if (!Contains(part) || part.shape().element_count() == 0) return false;
  return step_.loop || !plan_.held_rows->empty() ||
         (concatenate.operand_count() == 2 &&
          HaveCommonTerms(*concatenate.operand(0), *concatenate.operand(1),
                          view_));
}

std::optional<HeldRow> SymbolicGraphBuilder::RowToHold(
    const HloInstruction& hlo, const IndexingMap& map) {
  if (hlo.shape().is_tuple()) return std::nullopt;
  const bool is_inside = Contains(hlo);
  const HloInstruction& source =
      is_inside && hlo.opcode() == HloOpcode::kGetTupleElement ? *hlo.operand(0)
                                                               : hlo;
  const std::optional<Cumulation> scan =
      source.opcode() == HloOpcode::kReduceWindow ? AsCumulation(source)
                                                  : std::nullopt;
  if (is_inside && (scan || source.opcode() == HloOpcode::kSort)) {
    const int64_t dimension = scan ? scan->dimension : source.sort_dimension();
    const auto sizes = hlo.shape().dimensions();
    if (sizes[dimension] == 1 || RunsAlongRows(map, hlo.shape(), dimension)) {
      return std::nullopt;
    }
    return HeldRow{.length = sizes[dimension],
                   .stride = Product(sizes.subspan(dimension + 1))};
  }
  const auto held = plan_.held_rows->find(&hlo);
  if (held == plan_.held_rows->end()) return ChunkOf(hlo);
  return held->second;
}

absl::StatusOr<SymbolicExpr> SymbolicGraphBuilder::RowAxis(int64_t length,
                                                           AxisSet beside) {
  // A step then computes its outputs and its next state as one.
  for (int axis :
       step_.loop ? root_axes_ - beside - graph_.ordered : AxisSet()) {
    if (plan_.sizes[axis] == length) {
      return SymbolicExpr::Variable(axis, {0, length - 1});
    }
  }
  for (const SymbolicExpr& axis : plan_.row_axes) {
    if (axis.terms().size() == 1 && IsEnumeration(axis, length) &&
        !beside.overlaps(AxisSet::In(axis))) {
      return axis;
    }
  }
  XLA_ASSIGN_OR_RETURN(const SymbolicExpr axis, NewAxis(length));
  return plan_.row_axes.emplace_back(axis);
}

SymbolicGraphBuilder::Result SymbolicGraphBuilder::TranslateHeld(
    const HloInstruction& hlo, const IndexingMap& map, const HeldRow& held) {
  if (held.length > kLongestHeldRow) {
    return Unimplemented("the rows of ", hlo.name(), " are too long to hold");
  }
  const auto dimensions = hlo.shape().dimensions();
  const SymbolicExpr position =
      PositionOf(WrapIntoBounds(map.index, dimensions), dimensions);
  const AxisSet beside = AxesBehind(held.Move(position, 0));
  XLA_ASSIGN_OR_RETURN(const SymbolicExpr own, RowAxis(held.length, beside));
  const AxisSet along = AxisSet::In(own);
  plan_.live_together.push_back(beside | along);

  const IndexingMap whole_row = {
      .index = Delinearize(held.Move(position, own), dimensions), .valid = {}};
  const VisitKey key = KeyOf(hlo, whole_row);
  if (!visited_.contains(key)) {
    XLA_ASSIGN_OR_RETURN(const Node* computed, Translate(hlo, whole_row));
    visited_.emplace(key, computed);
  }
  const Node* row = visited_.at(key);
  const SymbolicExpr place = held.Place(position);
  // Even a read in place is a kReindex, so that all get the row in one layout.
  if (!row->axes.contains(along)) return row;

  const AxisSet reading = AxisSet::In(place) - beside;
  double points = 1;
  for (int axis : reading) points *= static_cast<double>(plan_.sizes[axis]);
  if (points <= kLongestHeldRow) graph_.whole |= reading;
  return Add({.kind = Kind::kReindex,
              .hlo = &hlo,
              .type = row->type,
              .operands = {row},
              .address = place,
              .along = along});
}

void SymbolicGraphBuilder::FinishRows() {
  AxisSet sharing;
  bool has_shared_work = false;
  // How far into its rows each value is read. Only a sort's matters.
  std::vector<int64_t> read(graph_.instructions.size());
  constexpr int64_t kAll = std::numeric_limits<int64_t>::max();
  for (const Carried& carried : carried_) {
    read[graph_.instructions[carried.id]->next->id] = kAll;
  }
  for (auto it = graph_.instructions.rbegin(); it != graph_.instructions.rend();
       ++it) {
    Node& node = **it;
    int64_t limit = node.kind == Kind::kResult ? read[node.id] : kAll;
    if (node.kind == Kind::kSort) {
      const int64_t size = plan_.sizes[*node.along.begin()];
      node.number = PowerOfTwoCeil(std::clamp<int64_t>(read[node.id], 1, size));
    } else if (node.kind == Kind::kReindex) {
      node.bit_moves = FindBitMoves(node, plan_.sizes);
      if (node.operands[0]->kind == Kind::kResult &&
          node.operands[0]->operands[0]->along == node.along) {
        limit = node.address.range().upper + 1;
      }
    } else if (node.kind == Kind::kCarried) {
      // State stays in registers, so no loop may step through it.
      graph_.whole |= (node.axes - node.along) & graph_.sequential;
    }
    if (node.kind == Kind::kReindex || node.kind == Kind::kCarried) {
      has_shared_work = true;
      sharing |= node.axes;
    }
    for (const Node* operand : node.operands) {
      read[operand->id] = std::max(read[operand->id], limit);
    }
  }
  for (int axis : has_shared_work ? root_axes_ - sharing : AxisSet()) {
    if (plan_.sizes[axis] <= kLongestSharingAxis) {
      graph_.whole |= AxisSet::Of(axis);
    }
  }
  graph_.sequential |= graph_.whole;
}

}  // namespace xla
