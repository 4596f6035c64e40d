#include "xla/fusion/softmax/joined_scores.h"

#include <cstdint>
#include <numeric>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/fusion/softmax/element.h"
#include "xla/fusion/softmax/factoring.h"
#include "xla/fusion/softmax/neighbours.h"
#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

constexpr int64_t kMostPieces = 4;
constexpr size_t kMostMoves = 64;

bool JoinsScores(HloInstruction* concatenate) {
  if (concatenate->operand_count() > kMostPieces ||
      !HoldsWeights(concatenate->shape().element_type())) {
    return false;
  }
  const Arrays after = Downstream({concatenate}, [](const HloInstruction& hlo) {
    return hlo.IsElementwise();
  });
  auto is_maximum = [&](const HloInstruction* hlo) {
    return IsReduceBy(*hlo, HloOpcode::kMaximum) &&
           absl::c_linear_search(hlo->dimensions(),
                                 concatenate->concatenate_dimension());
  };
  auto feeds_dot = [](HloInstruction* hlo) {
    return hlo->opcode() == HloOpcode::kExp &&
           absl::c_any_of(ReductionsOf(Downstream({hlo}, IsPointwise)), IsDot);
  };
  return absl::c_any_of(ReductionsOf(after), is_maximum) &&
         absl::c_any_of(after, feeds_dot);
}

HloInstruction* Slice(HloInstruction* array, int64_t dimension, int64_t start,
                      int64_t size) {
  if (array->shape().is_scalar()) return array;
  return SliceAlong(array, dimension, start, start + size);
}

// Computes only the slice, from slices of the operands of the first products.
HloInstruction* SliceAtSource(HloInstruction* hlo, int64_t dimension,
                              int64_t start, int64_t size, int& steps_left) {
  if (hlo->shape().is_scalar() || --steps_left < 0)
    return Slice(hlo, dimension, start, size);
  Arrays operands(hlo->operands().begin(), hlo->operands().end());
  auto descend = [&](int64_t operand, int64_t along) {
    operands[operand] =
        SliceAtSource(operands[operand], along, start, size, steps_left);
  };
  if (hlo->IsElementwise()) {
    for (int64_t i = 0; i < hlo->operand_count(); ++i) descend(i, dimension);
  } else if (hlo->opcode() == HloOpcode::kTranspose) {
    descend(0, hlo->dimensions(dimension));
  } else if (IsDot(hlo)) {
    const DotDimensionNumbers numbers = hlo->dot_dimension_numbers();
    const std::vector<int64_t> free[] = {
        OtherDimensions(
            operands[0]->shape().rank(),
            {numbers.lhs_batch_dimensions, numbers.lhs_contracting_dimensions}),
        OtherDimensions(operands[1]->shape().rank(),
                        {numbers.rhs_batch_dimensions,
                         numbers.rhs_contracting_dimensions})};
    int64_t place = dimension - std::ssize(numbers.lhs_batch_dimensions);
    if (place < 0) return Slice(hlo, dimension, start, size);
    const int side = place < std::ssize(free[0]) ? 0 : 1;
    place -= side * std::ssize(free[0]);
    operands[side] = Slice(operands[side], free[side][place], start, size);
  } else {
    return Slice(hlo, dimension, start, size);
  }
  std::vector<int64_t> sizes(hlo->shape().dimensions().begin(),
                             hlo->shape().dimensions().end());
  sizes[dimension] = size;
  return hlo->parent()->AddClone(
      *hlo, Shape(hlo->shape().element_type(), sizes), operands);
}

// Moves a concatenation down past its users, one at a time.
class Separator {
 public:
  explicit Separator(HloInstruction* concatenate) : joins_({concatenate}) {
    for (const HloInstruction* piece : concatenate->operands()) {
      sizes_.push_back(
          piece->shape().dimensions(concatenate->concatenate_dimension()));
    }
  }

  void Run() {
    for (size_t i = 0; i < joins_.size(); ++i) {
      const HloInstruction* joined = joins_[i];
      const int64_t dimension = joined->concatenate_dimension();
      for (HloInstruction* user :
           Arrays(joined->users().begin(), joined->users().end())) {
        if (user->users().empty() && !user->is_root()) continue;
        if (HloInstruction* made = Redone(*user, *joined, dimension)) {
          made->CopyOriginFrom(*user);
          user->ReplaceAllUsesWith(made);
        }
      }
    }
  }

 private:
  // Simplification cancels the slices of a concatenation.
  HloInstruction* Piece(HloInstruction* array, int64_t dimension,
                        size_t i) const {
    const int64_t start =
        std::accumulate(sizes_.begin(), sizes_.begin() + i, int64_t{0});
    return Slice(array, dimension, start, sizes_[i]);
  }

  HloInstruction* Redone(const HloInstruction& user,
                         const HloInstruction& joined, int64_t dimension) {
    if (IsDot(&user)) return SumOfDots(user, joined, dimension);
    if (user.opcode() == HloOpcode::kReduce) return Combined(user, dimension);
    const bool transposes = user.opcode() == HloOpcode::kTranspose;
    if ((!transposes && !user.IsElementwise()) || joins_.size() > kMostMoves) {
      return nullptr;
    }
    int64_t moved = dimension;
    if (transposes) {
      const absl::Span<const int64_t> order = user.dimensions();
      moved = absl::c_find(order, dimension) - order.begin();
    }
    std::vector<int64_t> sizes(user.shape().dimensions().begin(),
                               user.shape().dimensions().end());
    Arrays pieces;
    for (size_t i = 0; i < sizes_.size(); ++i) {
      Arrays operands;
      for (HloInstruction* operand : user.operands()) {
        operands.push_back(Piece(operand, dimension, i));
      }
      sizes[moved] = sizes_[i];
      pieces.push_back(user.parent()->AddClone(
          user, Shape(user.shape().element_type(), sizes), operands));
    }
    return joins_.emplace_back(MakeConcatenate(pieces, moved));
  }

  HloInstruction* Combined(const HloInstruction& reduce,
                           int64_t dimension) const {
    const bool is_sum = IsReduceBy(reduce, HloOpcode::kAdd) &&
                        SplatValueOf(reduce.operand(1)) == 0;
    if ((!is_sum && !IsReduceBy(reduce, HloOpcode::kMaximum)) ||
        !absl::c_linear_search(reduce.dimensions(), dimension)) {
      return nullptr;
    }
    HloInstruction* total = nullptr;
    for (size_t i = 0; i < sizes_.size(); ++i) {
      HloInstruction* part = reduce.parent()->AddClone(
          reduce, {Piece(reduce.operand(0), dimension, i), reduce.operand(1)});
      total = total
                  ? MakeBinary(reduce.to_apply()->root()->opcode(), total, part)
                  : part;
    }
    return total;
  }

  HloInstruction* SumOfDots(const HloInstruction& dot,
                            const HloInstruction& joined,
                            int64_t dimension) const {
    const std::vector<int64_t> summed =
        SummedDimensions(dot, dot.operand(0) == &joined ? 0 : 1);
    const size_t place = absl::c_find(summed, dimension) - summed.begin();
    const PrimitiveType type = dot.shape().element_type();
    if (place == summed.size() || !HoldsWeights(type)) return nullptr;
    const Shape wide =
        dot.shape().WithType(BitWidth(type) < 32 ? PrimitiveType::kF32 : type);
    HloInstruction* total = nullptr;
    for (size_t i = 0; i < sizes_.size(); ++i) {
      auto piece = [&](int side) {
        return Piece(dot.operand(side), SummedDimensions(dot, side)[place], i);
      };
      HloInstruction* part =
          dot.parent()->AddClone(dot, wide, {piece(0), piece(1)});
      total = total ? MakeBinary(HloOpcode::kAdd, total, part) : part;
    }
    return As(type, total);
  }

  Arrays joins_;
  std::vector<int64_t> sizes_;
};

}  // namespace

void SeparateTail(HloInstruction* scores, int64_t dimension, int64_t tail) {
  const int64_t rest = scores->shape().dimensions(dimension) - tail;
  Arrays pieces;
  for (const auto& [start, size] :
       {std::pair<int64_t, int64_t>(0, rest), {rest, tail}}) {
    int steps = kMostMoves;
    pieces.push_back(SliceAtSource(scores, dimension, start, size, steps));
  }
  HloInstruction* joined = MakeConcatenate(pieces, dimension);
  for (HloInstruction* user :
       Arrays(scores->users().begin(), scores->users().end())) {
    if (!absl::c_linear_search(pieces, user)) {
      scores->ReplaceUseWith(user, joined);
    }
  }
  Separator(joined).Run();
}

bool SeparateJoinedScores(HloModule& module) {
  bool changed = false;
  for (HloComputation* computation : module.computations()) {
    for (HloInstruction* hlo : computation->PostOrder()) {
      if (hlo->opcode() != HloOpcode::kConcatenate || !JoinsScores(hlo))
        continue;
      Separator(hlo).Run();
      changed = true;
    }
  }
  return changed;
}

}  // namespace xla
