// Walks a fusion from its roots, and carries indices down to the loads.
#ifndef XLA_TILING_SYMBOLIC_BUILDER_H_
#define XLA_TILING_SYMBOLIC_BUILDER_H_

#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/status/statusor.h"
#include "xla/tiling/held_rows.h"
#include "xla/tiling/symbolic_tiled_hlo.h"

namespace xla {

// How the loops of a fusion are made of axes. At first each dimension of the
// root, and each reduced dimension, is an axis of its own.
struct AxisPlan {
  struct Owner {
    bool operator==(const Owner&) const = default;

    const HloInstruction* hlo = nullptr;
    bool of_result = false;
  };

  std::vector<int64_t> sizes;
  // The inner point of each reduction, the index of each later root that has
  // axes of its own, and under null the first root's index.
  std::vector<std::pair<Owner, SymbolicIndex>> loops;
  // The values that are computed a row at a time, and the axes of those rows.
  std::optional<HeldRows> held_rows;
  SymbolicIndex row_axes;
  // The last build gave up after it had mended the plan.
  bool is_stale = false;
  // From the last build: sets of axes that are in use side by side.
  std::vector<AxisSet> live_together;
};

// Adds to `plan` the loops that it lacks.
absl::StatusOr<SymbolicTiledHloComputation> BuildSymbolicGraph(
    const FusionView& view, AxisPlan& plan);

// The work of BuildSymbolicGraph, whose methods are spread over several files.
class SymbolicGraphBuilder {
 public:
  SymbolicGraphBuilder(const FusionView& view, AxisPlan& plan)
      : view_(view), plan_(plan) {}

  absl::StatusOr<SymbolicTiledHloComputation> Build() &&;

 private:
  using Node = SymbolicTiledHloInstruction;
  using Kind = Node::Kind;
  using Result = absl::StatusOr<const Node*>;

  struct NodeHash {
    size_t operator()(const Node* node) const;
  };
  struct NodeEqual {
    bool operator()(const Node* a, const Node* b) const;
  };

  // Where a visit is: in the function of a loop, stepping along an axis.
  struct Step {
    const HloInstruction* loop = nullptr;
    int axis = -1;
  };
  using VisitKey = std::tuple<const HloInstruction*, int, IndexingMap>;

  // A kCarried, and its element of the state.
  struct Carried {
    int id;
    SymbolicIndex index;
  };

  bool Contains(const HloInstruction& hlo) const {
    return step_.loop || view_.contains(&hlo);
  }
  VisitKey KeyOf(const HloInstruction& hlo, IndexingMap map) const {
    return {&hlo, step_.axis, std::move(map)};
  }

  // symbolic_builder.cc
  absl::StatusOr<SymbolicExpr> NewAxis(int64_t size);
  static const HloInstruction& UpdateOf(const HloInstruction& hlo);
  static const Shape& FirstArray(const HloInstruction& hlo);
  absl::StatusOr<SymbolicIndex> LoopOf(const HloInstruction* hlo,
                                       absl::Span<const int64_t> sizes,
                                       bool of_result = false);
  // The axes that an expression depends on, through loaded values too.
  AxisSet AxesBehind(const SymbolicExpr& expr, Node::List* clamps = nullptr);
  AxisSet AxesBehind(absl::Span<const SymbolicExpr> exprs);
  const Node* Add(Node node);
  const Node* Select(const Predicate& condition, const Node* on_true,
                     const Node* on_false);
  Result Visit(const HloInstruction& hlo, IndexingMap map);
  // Reads an operand, or `otherwise` where the operand has no such element.
  Result VisitOperand(const HloInstruction& hlo, int64_t operand,
                      const IndexingMap& map,
                      absl::Span<const SymbolicExpr> inner = {},
                      const Node* otherwise = nullptr);
  absl::StatusOr<SymbolicIndex> VisitStarts(const HloInstruction& hlo,
                                            const IndexingMap& map);
  Result Translate(const HloInstruction& hlo, const IndexingMap& map);
  Result TranslateElementwise(const HloInstruction& hlo, const IndexingMap& map,
                              PrimitiveType type);
  Result TranslateConcatenate(const HloInstruction& hlo,
                              const IndexingMap& map);
  Result TranslateReduction(const HloInstruction& hlo, const IndexingMap& map,
                            PrimitiveType type);
  // Every result depends on a whole row, so one axis must run through just
  // that.
  Result TranslateAlong(Kind kind, const HloInstruction& hlo,
                        const IndexingMap& map, int64_t dimension);
  const Node* Zero(PrimitiveType type);
  const Node* ResultOf(const Node* reduce, int64_t number);
  void Store(const HloInstruction& root, const Node* value,
             const IndexingMap& target, AxisSet axes);
  absl::Status StoreRoot(const HloInstruction& root, const IndexingMap& map);
  absl::Status StoreUpdate(const HloInstruction& root,
                           const SymbolicIndex& index);
  // Whether the axes in `position` count through `count` elements, once each.
  bool IsEnumeration(const SymbolicExpr& position, int64_t count) const;
  // A later root is written where the work so far computes all of it, or else
  // element for element beside the first root, which is at `first` of `count`,
  // or beside a load. Failing those it gets axes of its own, which refinement
  // unifies with the others where they step through one array alike.
  absl::StatusOr<IndexingMap> PlaceLaterRoot(const HloInstruction& root,
                                             const SymbolicExpr& first,
                                             int64_t count);
  std::optional<IndexingMap> BesideALoad(const HloInstruction& root) const;
  // Works out what needs all of the axes to be known.
  void Finish();

  // symbolic_rows.cc
  // Whether one axis runs through `dimension`, and through nothing else.
  bool RunsAlongRows(const IndexingMap& map, const Shape& shape,
                     int64_t dimension);
  // Whether an operand is computed all along its concatenation, so that what it
  // has in common with the others is computed once.
  bool SharesParts(const HloInstruction& concatenate, int64_t operand) const;
  std::optional<HeldRow> RowToHold(const HloInstruction& hlo,
                                   const IndexingMap& map);
  // An axis for held rows of this length, other than those `beside`.
  absl::StatusOr<SymbolicExpr> RowAxis(int64_t length, AxisSet beside);
  Result TranslateHeld(const HloInstruction& hlo, const IndexingMap& map,
                       const HeldRow& held);
  void FinishRows();

  // symbolic_loops.cc
  bool IsLoopResult(const HloInstruction& hlo) const;
  Result VisitIn(Step step, const HloInstruction& hlo,
                 const SymbolicIndex& index);
  // The row of an input of a `scan` that has several steps, one after another.
  std::optional<HeldRow> ChunkOf(const HloInstruction& hlo) const;
  Result TranslateLoopResult(const HloInstruction& result,
                             const IndexingMap& map);
  Result TranslateLoopParameter(const HloInstruction& parameter,
                                const IndexingMap& map);
  // As a later root.
  absl::StatusOr<SymbolicIndex> IndexOfLoopResult(const HloInstruction& result);

  const FusionView& view_;
  AxisPlan& plan_;
  SymbolicTiledHloComputation graph_;
  AxisSet root_axes_;
  int depth_ = 0;
  absl::flat_hash_set<const Node*, NodeHash, NodeEqual> nodes_;
  absl::flat_hash_map<VisitKey, const Node*> visited_;
  Step step_;
  absl::flat_hash_map<const HloInstruction*, int> step_axes_;
  std::vector<Carried> carried_;
  std::vector<std::pair<const HloInstruction*, SymbolicIndex>> root_visits_;
};

}  // namespace xla

#endif  // XLA_TILING_SYMBOLIC_BUILDER_H_
