// Products on the matrix unit, and the ways in which their operands get there.
//
// An operand is staged in shared memory by the innermost loop that it varies
// in, which need not be the product's own: attention's keys are fetched ahead
// of the loop over keys, and its queries once. A chained operand cannot be
// fetched ahead. It stays in registers if the right threads hold it.
#include <memory>
#include <optional>
#include <utility>

#include "xla/base/math.h"
#include "xla/tiling/group_stages.h"
#include "xla/tiling/tiled_builder.h"

namespace xla {
namespace {

using Node = SymbolicTiledHloInstruction;
using Tile = TiledHloInstruction;

bool IsSwapped(const Node& product, MatrixAxes axes) {
  return !product.operands[0]->axes.contains(axes.row);
}

// The type in which the instruction takes the operand that has `kept_axis`.
PrimitiveType MultipliedType(const Node& product, MatrixAxes axes,
                             int kept_axis, const DeviceDescription& device) {
  const MatrixInstruction& instruction =
      *MatrixInstructionFor(product, device, IsSwapped(product, axes));
  return kept_axis == axes.row ? instruction.lhs_type : instruction.rhs_type;
}

// A load gives zero past the ends of its axes by itself.
bool IsLoadAlong(const Node& operand, int depth_axis) {
  return operand.kind == Node::Kind::kLoad && operand.axes.contains(depth_axis);
}

}  // namespace

const Tile* TiledGraphBuilder::MultiplyOnMatrixUnit(const Scope& scope,
                                                    const Node& product,
                                                    const Tile* accumulator) {
  const MatrixAxes axes = *layouts_.MatrixAxesOf(product);
  const bool swapped = IsSwapped(product, axes);
  const MatrixInstruction* instruction =
      MatrixInstructionFor(product, tiled_.device(), swapped);
  const Node& lhs = *product.operands[swapped ? 1 : 0];
  const Node& rhs = *product.operands[swapped ? 0 : 1];

  const std::optional<TileLayout> held =
      layouts_.OfChained(lhs, AxisSet::Of(axes.row) | AxisSet::Of(axes.depth));
  const std::optional<Columns> held_order =
      held
          ? DepthOrderOf(*held, *instruction, shape_, axes, accumulator->layout)
          : std::nullopt;
  const Columns order =
      held_order ? *held_order : PlainDepthOrder(shape_, axes);
  const Tile* rows = held_order ? Factor(scope, product, lhs, *held)
                                : Resident(scope, product, lhs, order);
  if (!rows) rows = Stage(scope, product, lhs, axes.row, order);
  const Tile* columns = Stage(scope, product, rhs, axes.column, order);
  return Add(scope, {.kind = Kind::kDot,
                     .symbolic = &product,
                     .type = accumulator->type,
                     .layout = accumulator->layout,
                     .operands = {rows, columns, accumulator},
                     .instruction = instruction,
                     .matrix_axes = axes,
                     .depth_order = order,
                     .in_groups = layouts_.IsInGroups(product)});
}

const Tile* TiledGraphBuilder::Resident(const Scope& scope, const Node& product,
                                        const Node& lhs,
                                        const Columns& depth_order) {
  constexpr int kMostBytesPerThread = 128;
  const Scope& home = HomeOf(scope, lhs.axes | product.reduced);
  const MatrixAxes axes = *layouts_.MatrixAxesOf(product);
  if (tiled_.device().vendor != Vendor::kAmd || !scope.is_loop ||
      &home == &scope || lhs.is_chained || !lhs.axes.contains(axes.depth)) {
    return nullptr;
  }
  const MatrixInstruction& instruction =
      *MatrixInstructionFor(product, tiled_.device());
  TileLayout layout = OperandLayout(instruction, shape_, axes, axes.row,
                                    layouts_.OfReduction(product), depth_order);
  layout.registers.insert(layout.registers.end(),
                          depth_order.begin() + Log2Floor(instruction.depth),
                          depth_order.end());
  if (layout.register_count() * ByteWidth(lhs.type) > kMostBytesPerThread) {
    return nullptr;
  }
  return Factor(home, product, lhs, layout);
}

const Tile* TiledGraphBuilder::Factor(const Scope& scope, const Node& product,
                                      const Node& operand,
                                      const TileLayout& layout) {
  const MatrixAxes axes = *layouts_.MatrixAxesOf(product);
  const PrimitiveType type = MultipliedType(
      product, axes, operand.axes.contains(axes.row) ? axes.row : axes.column,
      tiled_.device());
  const Tile* value = Cast(scope, Get(scope, operand, layout), type);
  if (IsLoadAlong(operand, axes.depth)) return value;
  return MaskTail(scope, product, layout, value,
                  Zero(scope, type, layout.Project(0)));
}

const Tile* TiledGraphBuilder::Stage(const Scope& user_scope,
                                     const Node& product, const Node& operand,
                                     int kept_axis,
                                     const Columns& depth_order) {
  const Scope& home =
      HomeOf(user_scope, operand.axes | tiled_.WithTails(product.reduced),
             operand.running);
  const MatrixAxes axes = *layouts_.MatrixAxesOf(product);
  const PrimitiveType type =
      MultipliedType(product, axes, kept_axis, tiled_.device());
  const TileLayout read_layout = OperandLayout(
      *MatrixInstructionFor(product, tiled_.device()), shape_, axes, kept_axis,
      layouts_.OfReduction(product), depth_order);
  TileLayout layout =
      layouts_
          .OfChained(operand, AxisSet::Of(kept_axis) | AxisSet::Of(axes.depth))
          .value_or(layouts_.OfStage(operand, type, kept_axis, axes.depth));
  const bool runs_ahead = home.is_loop && !operand.is_chained;
  GroupStage group;
  if (layouts_.IsInGroups(product)) {
    group = GroupStage::Plan(tiled_, operand, type, layout,
                             layouts_.OfReduction(product), axes, kept_axis,
                             depth_order);
    layout = group.written;
  }
  for (const Tile* known : home.region->instructions) {
    if (known->kind != Kind::kStage || known->symbolic != &operand ||
        known->type != type || !known->group_layout != !group.shared) {
      continue;
    }
    if (group.shared ? known->group_layout->bits == group.shared->bits
                     : *known->read_layout == read_layout) {
      return known;
    }
  }

  if (!runs_ahead) group.box = nullptr;
  const bool is_async =
      group.box ||
      (!group.needs_registers && layouts_.CanCopy(operand, type, axes.depth) &&
       operand.access.VectorSize(shape_, layout) * ByteWidth(type) >= 4);
  // What is not fetched ahead can share values with the rest of its scope.
  const Scope stage =
      OpenScope(&home, runs_ahead ? home.region->axes : AxisSet());
  stage.region->yields = {
      is_async ? Compute(stage, operand, layout)
               : Factor(runs_ahead ? stage : home, product, operand, layout)};
  return Add(home, {.kind = Kind::kStage,
                    .symbolic = &operand,
                    .type = type,
                    .layout = layout,
                    .body = stage.region,
                    .read_layout = std::make_unique<TileLayout>(read_layout),
                    .is_async = is_async,
                    .runs_ahead = runs_ahead,
                    .group_layout = std::move(group.shared),
                    .box = std::move(group.box)});
}

}  // namespace xla
