#include "xla/tiling/held_rows.h"

#include <algorithm>
#include <cstdlib>
#include <numeric>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/btree_set.h"
#include "absl/container/flat_hash_set.h"
#include "absl/container/node_hash_map.h"
#include "xla/base/math.h"
#include "xla/indexing/operand_indexing.h"
#include "xla/tiling/axis.h"

namespace xla {
namespace {

using Positions = absl::Span<const SymbolicExpr>;

// Rows closer together than this are held as one, which keeps vectors long.
constexpr int64_t kLeastStride = 16;
// What a row is cut to when no axis ends with it.
constexpr int64_t kUsualRow = 4096;
// A deeper product wants the matrix unit, whose tiles are not rows.
constexpr int64_t kDeepestProduct = 64;
// An array that is broadcast more than this, such as a table of signs, is no
// level of a chain.
constexpr int64_t kMostReuse = 16;
constexpr size_t kMostReads = 64;

const Shape& ArrayOf(const HloInstruction& hlo) {
  return hlo.shape().is_tuple() ? hlo.shape().tuple_shapes(0) : hlo.shape();
}

// What the roots reach, users first.
std::vector<const HloInstruction*> UsersFirst(const FusionView& view) {
  std::vector<const HloInstruction*> order;
  absl::flat_hash_set<const HloInstruction*> seen;
  std::vector<std::pair<const HloInstruction*, int64_t>> stack;
  for (const HloInstruction* root : view.roots) {
    if (seen.insert(root).second) stack.emplace_back(root, 0);
    while (!stack.empty()) {
      auto& [hlo, next] = stack.back();
      if (!view.contains(hlo) || next == hlo->operand_count()) {
        order.push_back(hlo);
        stack.pop_back();
      } else if (const HloInstruction* operand = hlo->operand(next++);
                 seen.insert(operand).second) {
        stack.emplace_back(operand, 0);
      }
    }
  }
  absl::c_reverse(order);
  return order;
}

bool MovesWithinRows(const HloInstruction& hlo) {
  switch (hlo.opcode()) {
    case HloOpcode::kConcatenate:
    case HloOpcode::kGather:
    case HloOpcode::kPad:
    case HloOpcode::kReverse:
    case HloOpcode::kSlice:
    case HloOpcode::kTranspose:
      return true;
    default:
      return false;
  }
}

bool IsButterfly(const HloInstruction& hlo) {
  if (hlo.opcode() != HloOpcode::kDot) return false;
  const std::vector<int64_t> depth = ReducedSizes(hlo);
  return depth.size() == 1 && depth[0] > 1 && depth[0] <= kLargestRadix;
}

// Whether `part` is the same at all positions, and is made of whole axes that
// `rest` does not use.
template <typename Part, typename Rest>
bool IsSeparate(Positions positions, Part part, Rest rest) {
  const SymbolicExpr common = part(positions[0]);
  return CountDivisions(common) == 0 &&
         absl::c_all_of(positions, [&](const SymbolicExpr& position) {
           return part(position) == common &&
                  !AxisSet::In(common).overlaps(AxisSet::In(rest(position)));
         });
}

// The shortest row that all of `positions` lie in.
std::optional<HeldRow> CommonRow(Positions positions, int64_t count) {
  absl::btree_set<int64_t> cuts = {1, count};
  for (const SymbolicExpr& position : positions) {
    for (const SymbolicExpr::Term& term : position.terms()) {
      const int64_t cut = std::abs(term.coefficient);
      if (count % cut == 0) cuts.insert(cut);
      if (const int64_t end = cut * (term.atom.range.upper + 1);
          end > 0 && count % end == 0) {
        cuts.insert(end);
      }
    }
  }
  const auto span = absl::c_find_if(cuts, [&](int64_t cut) {
    return IsSeparate(
        positions,
        [&](const auto& at) { return JoinDigits(FloorDiv(at, cut)); },
        [&](const auto& at) { return Mod(at, cut); });
  });
  for (auto cut = cuts.rbegin(); span != cuts.end() && cut != cuts.rend();
       ++cut) {
    if (*cut >= *span || *span % *cut != 0) continue;
    const HeldRow row = {.length = *span / *cut, .stride = *cut};
    const bool is_worth_a_stride =
        row.stride >= kLeastStride || *span > kLongestHeldRow;
    if (row.length <= kLongestHeldRow &&
        (row.stride == 1 || is_worth_a_stride) &&
        IsSeparate(
            positions, [&](const auto& at) { return row.Inner(at); },
            [&](const auto& at) { return row.Place(at); })) {
      return row;
    }
  }
  // An axis runs through many rows, and will be split where they end.
  for (HeldRow row = {.length = std::min(kUsualRow, count & -count),
                      .stride = 1};
       row.length <= kLongestHeldRow && count % row.length == 0;
       row.length *= 2) {
    if (absl::c_all_of(positions, [&](const SymbolicExpr& position) {
          return row.Outer(position) == row.Outer(positions[0]);
        })) {
      return row;
    }
  }
  return std::nullopt;
}

// Gives arrays of one size one row that contains each one's own, if there is
// such a row. The levels of a chain then share an axis.
HeldRows WithCommonRows(HeldRows held) {
  struct Extent {
    int64_t stride = 0;
    int64_t span = 1;
  };
  absl::flat_hash_map<int64_t, Extent> extents;
  for (const auto& [hlo, row] : held) {
    Extent& extent = extents[hlo->shape().element_count()];
    extent.stride = std::gcd(extent.stride, row.stride);
    extent.span = std::lcm(extent.span, row.stride * row.length);
  }
  for (auto& [hlo, row] : held) {
    const auto [stride, span] = extents.at(hlo->shape().element_count());
    if (span / stride <= kLongestHeldRow) {
      row = {.length = span / stride, .stride = stride};
    }
  }
  return held;
}

// Carries the indices of all reads down from the roots, as the symbolic
// builder will, but sees each value after all of its users.
class RowFinder {
 public:
  explicit RowFinder(const FusionView& view) : view_(view) {}

  HeldRows Find() && {
    const std::vector<const HloInstruction*> order = UsersFirst(view_);
    if (absl::c_count_if(order, [&](const HloInstruction* hlo) {
          return view_.contains(hlo) &&
                 (MovesWithinRows(*hlo) || IsButterfly(*hlo));
        }) < 2) {
      return {};
    }
    int deepest = 0;
    for (const HloInstruction* hlo : order) {
      Reads& reads = reads_[hlo];
      const bool is_root = absl::c_linear_search(view_.roots, hlo);
      if (is_root && UpdatesInPlace(*hlo)) {
        ReadWhole(*hlo->operand(hlo->opcode() == HloOpcode::kScatter ? 2 : 1));
        continue;
      }
      if (is_root && reads.indices.empty()) ReadWhole(*hlo);
      if (reads.indices.size() > kMostReads) return {};
      if (reads.indices.size() > 1) HoldIfRepeated(*hlo, reads);
      deepest = std::max(deepest, reads.rows_above);
      for (const SymbolicIndex& index : reads.indices) {
        if (view_.contains(hlo) && !ReadOperands(*hlo, index)) return {};
      }
    }
    return deepest > 1 ? WithCommonRows(std::move(held_)) : HeldRows();
  }

 private:
  struct Reads {
    std::vector<SymbolicIndex> indices;
    int rows_above = 0;  // The longest chain of held rows down to here.
    // Each read is a term of a butterfly, and so serves several results.
    bool is_mixed = false;
  };

  // Loops of one size share an axis where they can, as they will in the kernel.
  SymbolicExpr AxisOfSize(int64_t size, Positions beside) {
    AxisSet taken;
    for (const SymbolicExpr& expr : beside) taken |= AxisSet::In(expr);
    int axis = 0;
    while (axis < std::ssize(sizes_) &&
           (sizes_[axis] != size || taken.contains(axis))) {
      ++axis;
    }
    if (axis == kMaxAxes) return 0;
    if (axis == std::ssize(sizes_)) sizes_.push_back(size);
    return SymbolicExpr::Variable(axis, {0, size - 1});
  }

  SymbolicIndex AxesOfSizes(absl::Span<const int64_t> sizes,
                            SymbolicIndex beside) {
    for (int64_t size : sizes) beside.push_back(AxisOfSize(size, beside));
    return {beside.end() - std::ssize(sizes), beside.end()};
  }

  void Read(const HloInstruction& hlo, SymbolicIndex index, int rows_above) {
    Reads& reads = reads_[&hlo];
    reads.rows_above = std::max(reads.rows_above, rows_above);
    index = WrapIntoBounds(std::move(index), ArrayOf(hlo).dimensions());
    if (!absl::c_linear_search(reads.indices, index)) {
      reads.indices.push_back(std::move(index));
    }
  }

  void ReadWhole(const HloInstruction& hlo) {
    const Shape& first = ArrayOf(*view_.roots[0]);
    const Shape& shape = ArrayOf(hlo);
    const auto like =
        (first.element_count() == shape.element_count() ? first : shape)
            .dimensions();
    Read(
        hlo,
        Delinearize(Linearize(AxesOfSizes(like, {}), like), shape.dimensions()),
        0);
  }

  void HoldIfRepeated(const HloInstruction& hlo, Reads& reads) {
    if (hlo.shape().is_tuple() ||
        hlo.shape().element_count() * kMostReuse <
            ArrayOf(*view_.roots[0]).element_count() ||
        (view_.contains(&hlo) && (hlo.opcode() == HloOpcode::kBroadcast ||
                                  hlo.opcode() == HloOpcode::kIota))) {
      return;
    }
    const auto dimensions = hlo.shape().dimensions();
    SymbolicIndex positions;
    for (const SymbolicIndex& index : reads.indices) {
      positions.push_back(PositionOf(index, dimensions));
    }
    const auto row = CommonRow(positions, hlo.shape().element_count());
    if (!row || row->length == 1) return;
    double points = 0;
    for (const SymbolicExpr& position : positions) {
      double count = 1;
      for (int axis : AxisSet::In(row->Place(position))) count *= sizes_[axis];
      points += count;
    }
    if (!reads.is_mixed && points <= static_cast<double>(row->length)) return;

    held_.emplace(&hlo, *row);
    const SymbolicExpr place =
        AxisOfSize(row->length, {row->Move(positions[0], 0)});
    reads.indices = {Delinearize(row->Move(positions[0], place), dimensions)};
    if (!view_.contains(&hlo) || !IsOnlyLoaded(hlo)) ++reads.rows_above;
  }

  // Whether to repeat it is just to load again, as for a filter's padded input.
  bool IsOnlyLoaded(const HloInstruction& hlo) const {
    const HloInstruction* source = &hlo;
    while (view_.contains(source) && (source->opcode() == HloOpcode::kPad ||
                                      source->opcode() == HloOpcode::kConvert ||
                                      source->opcode() == HloOpcode::kReshape ||
                                      source->opcode() == HloOpcode::kSlice)) {
      source = source->operand(0);
    }
    const auto is_input = [&](auto* part) { return !view_.contains(part); };
    return is_input(source) || (source->opcode() == HloOpcode::kConcatenate &&
                                absl::c_all_of(source->operands(), is_input));
  }

  // False if rows are not held in a kernel with this instruction.
  bool ReadOperands(const HloInstruction& hlo, SymbolicIndex index) {
    const int rows_above = reads_[&hlo].rows_above;
    auto read_all_at_index = [&] {
      for (const HloInstruction* operand : hlo.operands()) {
        if (operand->shape().is_scalar()) continue;
        Read(*operand, index, rows_above);
      }
      return true;
    };
    auto read_whole_rows = [&](int64_t dimension) {
      index[dimension] = 0;
      index[dimension] = AxisOfSize(ArrayOf(hlo).dimensions(dimension), index);
      return read_all_at_index();
    };
    std::vector<int64_t> inner_sizes;
    int64_t arrays = hlo.operand_count();
    switch (hlo.opcode()) {
      case HloOpcode::kGetTupleElement:
        return hlo.operand(0)->opcode() != HloOpcode::kScan &&
               hlo.operand(0)->opcode() != HloOpcode::kWhile &&
               read_all_at_index();
      case HloOpcode::kSort:
        return read_whole_rows(hlo.sort_dimension());
      case HloOpcode::kReduceWindow: {
        const std::optional<Cumulation> scan = AsCumulation(hlo);
        return scan && read_whole_rows(scan->dimension);
      }
      case HloOpcode::kDot:
        if (Product(ReducedSizes(hlo)) > kDeepestProduct) return false;
        [[fallthrough]];
      case HloOpcode::kReduce:
        inner_sizes = ReducedSizes(hlo);
        break;
      case HloOpcode::kDynamicSlice:
      case HloOpcode::kDynamicUpdateSlice:
      case HloOpcode::kGather:
        arrays = hlo.opcode() == HloOpcode::kDynamicUpdateSlice ? 2 : 1;
        for (const StartIndex& start : StartIndices(hlo, index)) {
          Read(*hlo.operand(start.operand), start.index, rows_above);
          inner_sizes.push_back(start.clamp.upper + 1);
        }
        break;
      case HloOpcode::kBitcastConvert:
        return hlo.operand(0)->shape().rank() == hlo.shape().rank() &&
               read_all_at_index();
      case HloOpcode::kBitcast:
      case HloOpcode::kBroadcast:
      case HloOpcode::kConstant:
      case HloOpcode::kCopy:
      case HloOpcode::kIota:
      case HloOpcode::kReshape:
        break;
      default:
        if (!hlo.IsElementwise() && !MovesWithinRows(hlo)) return false;
    }
    if (IsButterfly(hlo)) {
      // Each term is a read of its own, which shows the rows that it mixes.
      const int64_t data = hlo.operand(0)->shape().element_count() <
                           hlo.operand(1)->shape().element_count();
      reads_[hlo.operand(data)].is_mixed = true;
      for (int64_t term = 0; term < inner_sizes[0]; ++term) {
        Read(*hlo.operand(data),
             OperandIndexing(hlo, data, index, {SymbolicExpr(term)}).index,
             rows_above);
      }
      return true;
    }
    const SymbolicIndex inner = AxesOfSizes(inner_sizes, index);
    for (int64_t i = 0; i < arrays; ++i) {
      if (hlo.operand(i)->shape().element_count() == 0) return false;
      IndexingMap read = OperandIndexing(hlo, i, index, inner);
      if (read.valid.never()) continue;
      Read(*hlo.operand(i), std::move(read.index), rows_above);
    }
    return true;
  }

  const FusionView& view_;
  std::vector<int64_t> sizes_;
  absl::node_hash_map<const HloInstruction*, Reads> reads_;
  HeldRows held_;
};

}  // namespace

HeldRows FindHeldRows(const FusionView& view) { return RowFinder(view).Find(); }

SymbolicExpr PositionOf(absl::Span<const SymbolicExpr> index,
                        absl::Span<const int64_t> dimensions) {
  SymbolicExpr position = Linearize(index, dimensions);
  AxisSet divided;
  bool subtracts = false;
  for (const auto& [atom, coefficient] : position.terms()) {
    subtracts |= coefficient < 0;
    if (atom.dividend) divided |= AxisSet::In(*atom.dividend);
  }
  if (!subtracts || divided.empty()) return position;

  // Terms that cancel in part do so outright once each bit is a variable.
  constexpr int kFirstDigit = 1 << 24;
  SymbolicIndex digits;
  absl::flat_hash_map<int, SymbolicExpr> sums;
  const SymbolicExpr in_digits = position.Substitute([&](const auto& variable) {
    SymbolicExpr whole({variable, 1});
    if (variable.variable >= kMaxAxes || !divided.contains(variable.variable)) {
      return whole;
    }
    const auto [sum, is_new] = sums.try_emplace(variable.variable);
    const int64_t size = variable.range.upper + 1;
    for (int64_t weight = 1; is_new && weight < size;) {
      const int64_t base = size / weight % 2 == 0 ? 2 : size / weight;
      sum->second +=
          SymbolicExpr::Variable(kFirstDigit + static_cast<int>(digits.size()),
                                 {0, base - 1}) *
          weight;
      digits.push_back(Mod(FloorDiv(whole, weight), base));
      weight *= base;
    }
    return sum->second;
  });
  return in_digits.Substitute([&](const auto& variable) {
    return variable.variable < kFirstDigit
               ? SymbolicExpr({variable, 1})
               : digits[variable.variable - kFirstDigit];
  });
}

SymbolicIndex WrapIntoBounds(SymbolicIndex index,
                             absl::Span<const int64_t> dimensions) {
  for (size_t i = 0; i < index.size(); ++i) {
    if (dimensions[i] > 0 &&
        !Interval{0, dimensions[i] - 1}.Contains(index[i].range())) {
      index[i] = Mod(index[i], dimensions[i]);
    }
  }
  return index;
}

}  // namespace xla
