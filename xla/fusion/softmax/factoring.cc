#include "xla/fusion/softmax/factoring.h"

#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/fusion/softmax/neighbours.h"
#include "xla/hlo/builder.h"
#include "xla/indexing/operand_indexing.h"
#include "xla/passes/rewrite.h"

namespace xla {
namespace {

using Set = absl::flat_hash_set<const HloInstruction*>;

// A term that squares itself is visited twice at each level.
constexpr int kMostVisits = 64;

class Factorizer {
 public:
  Factorizer(absl::Span<const SplitExponential> exponentials,
             const Set& after_maximum, FactoredSum& sum)
      : exponentials_(exponentials), after_maximum_(after_maximum), sum_(sum) {}

  bool Run() {
    const std::vector<int64_t> sizes = ReducedSizes(*sum_.sum);
    const Shape& result = sum_.sum->shape();
    const int count = static_cast<int>(sizes.size());
    if (count + result.rank() > kMaxAxes || result.element_count() == 0) {
      return false;
    }
    for (int i = 0; i < count; ++i) along_ |= AxisSet::Of(i);
    const std::optional<Factors> factors =
        Visit({sum_.sum->operand(sum_.operand),
               OperandIndexing(*sum_.sum, sum_.operand,
                               FreeIndex(result.dimensions(), count),
                               FreeIndex(sizes))
                   .index});
    if (!factors || !factors->has_weight) return false;
    sum_.varying = factors->varying;
    sum_.constant = factors->constant;
    return true;
  }

 private:
  // Null is one. `constant` is of the wide type, and `varying` of the term's.
  struct Factors {
    HloInstruction* varying = nullptr;
    HloInstruction* constant = nullptr;
    bool has_weight = false;
  };

  PrimitiveType wide() const {
    return exponentials_[0].row_factor->shape().element_type();
  }

  std::optional<Factors> Visit(const Element& term) {
    std::optional<Factors> factors = Separate(term);
    sum_.is_cramped |= factors && factors->has_weight &&
                       term.hlo->shape().element_type() == PrimitiveType::kF16;
    return factors;
  }

  std::optional<Factors> Separate(const Element& term) {
    HloInstruction* hlo = term.hlo;
    const PrimitiveType type = hlo->shape().element_type();
    if (++visits_ > kMostVisits || !HoldsWeights(type) ||
        BitWidth(type) > BitWidth(wide())) {
      return std::nullopt;
    }
    if (term.IsConstantAlong(along_)) {
      return Factors{.constant = As(wide(), hlo)};
    }
    if (!after_maximum_.contains(hlo)) {
      sum_.has_factor = true;
      return Factors{.varying = hlo};
    }
    switch (hlo->opcode()) {
      case HloOpcode::kExp:
        return VisitExponential(term);
      case HloOpcode::kMultiply:
      case HloOpcode::kDivide:
        return VisitProduct(term);
      case HloOpcode::kSelect:
        return VisitSelect(term);
      case HloOpcode::kConvert:
      case HloOpcode::kNegate:
        return VisitUnary(term);
      default:
        return OnlyMoves(*hlo) ? VisitUnary(term) : std::nullopt;
    }
  }

  std::optional<Factors> VisitExponential(Element term) {
    const auto* split = absl::c_find_if(exponentials_, [&](const auto& each) {
      return each.exponential.exp() == term.hlo;
    });
    if (split == exponentials_.end() || sum_.source) return std::nullopt;
    const Exponential& exponential = split->exponential;
    for (const auto& step : exponential.path) term = term.Operand(step.operand);
    const std::vector<int64_t> rows = OtherDimensions(
        std::ssize(term.index), {exponential.maximum->dimensions()});
    if (term.VariablesOf(rows).overlaps(along_)) return std::nullopt;
    sum_.source = split;
    sum_.score_index = std::move(term.index);
    return Factors{split->weight, split->row_factor, /*has_weight=*/true};
  }

  std::optional<Factors> VisitUnary(const Element& term) {
    std::optional<Factors> factors = Visit(term.Operand(0));
    if (!factors || !factors->varying) return std::nullopt;
    const HloInstruction& hlo = *term.hlo;
    factors->varying = hlo.parent()->AddClone(hlo, {factors->varying});
    if (OnlyMoves(hlo)) {
      if (factors->constant) factors->constant = Redo(hlo, {factors->constant});
      if (factors->has_weight) sum_.moves.push_back(&hlo);
    }
    return factors;
  }

  std::optional<Factors> VisitProduct(const Element& term) {
    const std::optional<Factors> a = Visit(term.Operand(0));
    const std::optional<Factors> b = a ? Visit(term.Operand(1)) : std::nullopt;
    if (!b) return std::nullopt;
    const HloOpcode opcode = term.hlo->opcode();
    const bool divides = opcode == HloOpcode::kDivide;
    if (divides && b->has_weight) return std::nullopt;
    auto combine = [&](HloInstruction* x, HloInstruction* y) {
      if (!divides || !y) return Times(x, y);
      return MakeBinary(opcode, x ? x : SplatLike(y, 1), y);
    };
    return Factors{combine(a->varying, b->varying),
                   combine(a->constant, b->constant),
                   a->has_weight || b->has_weight};
  }

  // A select between a term and zero.
  std::optional<Factors> VisitSelect(const Element& term) {
    HloInstruction* select = term.hlo;
    const int kept = SplatValueOf(select->operand(2)) == 0 ? 1 : 2;
    if (SplatValueOf(select->operand(3 - kept)) != 0) return std::nullopt;
    std::optional<Factors> factors = Visit(term.Operand(kept));
    if (!factors || !factors->has_weight) return std::nullopt;
    const bool is_constant = term.Operand(0).IsConstantAlong(along_);
    if (!is_constant && after_maximum_.contains(select->operand(0))) {
      return std::nullopt;
    }
    sum_.is_masked |= !is_constant;
    HloInstruction*& factor =
        is_constant ? factors->constant : factors->varying;
    std::vector<HloInstruction*> operands(3, select->operand(0));
    operands[kept] = factor;
    operands[3 - kept] = SplatLike(factor, 0);
    factor = Redo(*select, operands);
    return factors;
  }

  const absl::Span<const SplitExponential> exponentials_;
  const Set& after_maximum_;
  FactoredSum& sum_;
  AxisSet along_;
  int visits_ = 0;
};

}  // namespace

HloInstruction* FactoredSum::Move(HloInstruction* array) const {
  for (const HloInstruction* move : moves) array = Redo(*move, {array});
  return array;
}

std::optional<FactoredSum> Factor(
    HloInstruction* sum, absl::Span<const SplitExponential> exponentials,
    const Set& after_maximum) {
  FactoredSum factored = {.sum = sum, .operand = 0};
  if (sum->opcode() == HloOpcode::kDot) {
    factored.operand = after_maximum.contains(sum->operand(0)) ? 0 : 1;
    if (after_maximum.contains(sum->operand(1 - factored.operand))) {
      return std::nullopt;
    }
  } else if (!IsReduceBy(*sum, HloOpcode::kAdd) ||
             SplatValueOf(sum->operand(1)) != 0) {
    return std::nullopt;
  }
  if (!HoldsWeights(sum->shape().element_type()) ||
      sum->operand(factored.operand)->shape().element_count() == 0 ||
      !Factorizer(exponentials, after_maximum, factored).Run()) {
    return std::nullopt;
  }
  return factored;
}

std::vector<int64_t> SummedDimensions(const HloInstruction& sum,
                                      int64_t operand) {
  if (sum.opcode() == HloOpcode::kReduce) {
    return {sum.dimensions().begin(), sum.dimensions().end()};
  }
  const DotDimensionNumbers numbers = sum.dot_dimension_numbers();
  return operand == 0 ? numbers.lhs_contracting_dimensions
                      : numbers.rhs_contracting_dimensions;
}

HloInstruction* AtResult(const HloInstruction& sum, int64_t operand,
                         HloInstruction* array) {
  const Shape& shape = array->shape();
  const std::vector<int64_t> summed = SummedDimensions(sum, operand);
  std::vector<int64_t> order;
  if (sum.opcode() == HloOpcode::kDot) {
    const DotDimensionNumbers numbers = sum.dot_dimension_numbers();
    order = operand == 0 ? numbers.lhs_batch_dimensions
                         : numbers.rhs_batch_dimensions;
  }
  std::vector<int64_t> places(order.size());
  absl::c_iota(places, 0);
  const std::vector<int64_t> free =
      OtherDimensions(shape.rank(), {order, summed});
  int64_t next =
      operand == 0 ? std::ssize(order) : sum.shape().rank() - std::ssize(free);
  for (int64_t dimension : free) {
    order.push_back(dimension);
    places.push_back(next++);
  }
  const std::vector<int64_t> sizes = SizesOf(shape, order);

  std::vector<int64_t> limits(shape.dimensions().begin(),
                              shape.dimensions().end());
  for (int64_t dimension : summed) {
    limits[dimension] = 1;
    order.push_back(dimension);
  }
  HloInstruction* first =
      MakeSlice(array, std::vector<int64_t>(limits.size()), limits);
  return MakeBroadcast(MakeReshape(MakeTranspose(first, order), sizes),
                       sum.shape().dimensions(), places);
}

}  // namespace xla
