#include "xla/passes/expanders/expr.h"

#include <algorithm>
#include <limits>
#include <numeric>

#include "xla/base/math.h"
#include "xla/hlo/builder.h"
#include "xla/passes/rewrite.h"

namespace xla::expanders {
namespace {

int64_t Wrap(int64_t dimension, int64_t rank) {
  return dimension < 0 ? dimension + rank : dimension;
}

Ints CommonSizes(const Exprs& operands) {
  Ints sizes;
  for (const Expr x : operands) {
    if (x.rank() > std::ssize(sizes)) {
      sizes.insert(sizes.begin(), x.rank() - sizes.size(), 1);
    }
    for (int64_t d = -x.rank(); d < 0; ++d) {
      if (x.size(d) != 1) sizes.end()[d] = x.size(d);
    }
  }
  return sizes;
}

// Both terms and then `more`, all of the same sizes.
std::vector<HloInstruction*> Align(Term a, Term b, const Exprs& more = {}) {
  const Expr model = a.ExpressionOr(b);
  Exprs operands = {a.Resolve(model, model.type()),
                    b.Resolve(model, model.type())};
  operands.insert(operands.end(), more.begin(), more.end());
  const Ints sizes = CommonSizes(operands);
  for (Expr& x : operands) x = x.BroadcastTo(sizes);
  return ToInstructions(operands);
}

std::vector<HloInstruction*> Starts(Expr x, int64_t dimension, Expr position) {
  std::vector<HloInstruction*> starts(x.rank(),
                                      Full(x, position.type(), {}, 0).hlo());
  starts[Wrap(dimension, x.rank())] = position.hlo();
  return starts;
}

}  // namespace

Ints ToInts(absl::Span<const int64_t> values) {
  return {values.begin(), values.end()};
}

Ints Range(int64_t begin, int64_t end) {
  Ints range(end - begin);
  std::iota(range.begin(), range.end(), begin);
  return range;
}

Ints Join(const std::vector<Ints>& lists) {
  Ints all;
  for (const Ints& list : lists)
    all.insert(all.end(), list.begin(), list.end());
  return all;
}

PrimitiveType IndexType(int64_t bound) {
  return bound <= std::numeric_limits<int32_t>::max() ? PrimitiveType::kS32
                                                      : PrimitiveType::kS64;
}

PrimitiveType WorkingType(PrimitiveType type) {
  return IsFloat(type) && BitWidth(type) < 32 ? PrimitiveType::kF32 : type;
}

int64_t Expr::size(int64_t dimension) const {
  return hlo_->shape().dimensions(Wrap(dimension, rank()));
}

Expr Expr::As(PrimitiveType to) const {
  return to == type() ? hlo_ : MakeConvert(hlo_, to);
}

Expr Expr::Reshape(const Ints& to) const {
  return to == sizes() ? hlo_ : MakeReshape(hlo_, to);
}

Expr Expr::Unsqueeze(int64_t dimension) const {
  Ints to = sizes();
  to.insert(to.begin() + Wrap(dimension, rank() + 1), 1);
  return Reshape(to);
}

Expr Expr::Squeeze(int64_t dimension) const {
  Ints to = sizes();
  to.erase(to.begin() + Wrap(dimension, rank()));
  return Reshape(to);
}

Expr Expr::Transpose(const Ints& permutation) const {
  return std::ranges::is_sorted(permutation) ? hlo_
                                             : MakeTranspose(hlo_, permutation);
}

Expr Expr::Group(const std::vector<Ints>& groups) const {
  Ints to;
  for (const Ints& group : groups) {
    to.push_back(Product(SizesOf(hlo_->shape(), group)));
  }
  return Transpose(Join(groups)).Reshape(to);
}

Expr Expr::Reverse(int64_t dimension) const {
  return MakeReverse(hlo_, {Wrap(dimension, rank())});
}

Expr Expr::Slice(int64_t dimension, int64_t begin, int64_t end) const {
  Ints starts(rank()), limits = sizes();
  starts[Wrap(dimension, rank())] = begin;
  limits[Wrap(dimension, rank())] = end;
  return MakeSlice(hlo_, starts, limits);
}

Expr Expr::At(int64_t dimension, Expr position) const {
  Ints to = sizes();
  to[Wrap(dimension, rank())] = 1;
  return MakeDynamicSlice(hlo_, Starts(*this, dimension, position), to);
}

Expr Expr::With(int64_t dimension, Expr position, Expr slice) const {
  return MakeDynamicUpdateSlice(hlo_, slice.hlo(),
                                Starts(*this, dimension, position));
}

Expr Expr::BroadcastTo(const Ints& to) const {
  if (to == sizes()) return *this;
  Ints kept, places;
  for (int64_t d = -rank(); d < 0; ++d) {
    if (size(d) == 1) continue;
    kept.push_back(size(d));
    places.push_back(std::ssize(to) + d);
  }
  return MakeBroadcast(Reshape(kept).hlo(), to, places);
}

Expr Expr::Along(int64_t dimension, const Ints& to) const {
  return MakeBroadcast(hlo_, to, {Wrap(dimension, std::ssize(to))});
}

Expr Expr::Repeat(const Ints& factors) const {
  Ints split, places, merged;
  for (int64_t d = 0; d < rank(); ++d) {
    places.push_back(std::ssize(split));
    split.push_back(size(d));
    if (factors[d] != 1) split.push_back(factors[d]);
    merged.push_back(size(d) * factors[d]);
  }
  return Expr(MakeBroadcast(hlo_, split, places)).Reshape(merged);
}

Exprs ToExprs(absl::Span<HloInstruction* const> instructions) {
  return {instructions.begin(), instructions.end()};
}

std::vector<HloInstruction*> ToInstructions(const Exprs& expressions) {
  std::vector<HloInstruction*> instructions;
  instructions.reserve(expressions.size());
  for (const Expr x : expressions) instructions.push_back(x.hlo());
  return instructions;
}

Expr Term::Resolve(Expr near, PrimitiveType type) const {
  if (const Expr* expression = std::get_if<Expr>(&value_)) return *expression;
  const PrimitiveType real = ComponentType(type);
  const int64_t* integer = std::get_if<int64_t>(&value_);
  return Lift(
      MakeConstant(near.hlo()->parent(),
                   integer ? Literal::IntegerScalar(real, *integer)
                           : Literal::Scalar(real, std::get<double>(value_))),
      type);
}

Expr Term::ExpressionOr(const Term& other) const {
  return std::get<Expr>(std::holds_alternative<Expr>(value_) ? value_
                                                             : other.value_);
}

Expr Full(Expr near, PrimitiveType type, const Ints& sizes, Term value) {
  return value.Resolve(near, type).BroadcastTo(sizes);
}

Expr Iota(Expr near, PrimitiveType type, const Ints& sizes) {
  return Expr(MakeIota(near.hlo()->parent(), Shape(type, {Product(sizes)}), 0))
      .Reshape(sizes);
}

Expr Unary(HloOpcode opcode, Expr x) { return MakeUnary(opcode, x.hlo()); }

Expr Binary(HloOpcode opcode, Term a, Term b) {
  const auto operands = Align(a, b);
  return MakeBinary(opcode, operands[0], operands[1]);
}

Expr Compare(ComparisonDirection direction, Term a, Term b) {
  const auto operands = Align(a, b);
  return MakeCompare(direction, operands[0], operands[1]);
}

Expr Where(Expr condition, Term on_true, Term on_false) {
  const auto operands = Align(on_true, on_false, {condition});
  return MakeSelect(operands[2], operands[0], operands[1]);
}

Expr Real(Expr x) {
  return IsComplex(x.type()) ? Unary(HloOpcode::kReal, x) : x;
}

Expr Conjugate(Expr x) {
  if (!IsComplex(x.type())) return x;
  const Expr imaginary = Unary(HloOpcode::kNegate, Imag(x));
  return Complex(Real(x), imaginary);
}

Expr Lift(Expr real, PrimitiveType type) {
  const Expr part = real.As(ComponentType(type));
  return IsComplex(type) ? Complex(part, 0) : part;
}

Expr Scale(Expr x, Term factor) {
  if (!IsComplex(x.type())) return x * factor;
  const Expr real = Real(x) * factor;
  return Complex(real, Imag(x) * factor);
}

Expr Pad(Expr x, Term value, const PaddingConfig& padding) {
  return MakePad(x.hlo(), value.Resolve(x, x.type()).hlo(), padding);
}

Expr Pad(Expr x, Term value, int64_t dimension, int64_t low, int64_t high) {
  PaddingConfig padding(x.rank());
  padding[Wrap(dimension, x.rank())] = {low, high};
  return Pad(x, value, padding);
}

Expr Concatenate(const Exprs& parts, int64_t dimension) {
  return MakeConcatenate(ToInstructions(parts),
                         Wrap(dimension, parts[0].rank()));
}

Expr Take(Expr x, Expr indices, int64_t batch_rank) {
  const Ints rest = SizesOf(x.hlo()->shape(), Range(batch_rank + 1, x.rank()));
  HloInstruction* gather = x.hlo()->parent()->AddInstruction(
      HloOpcode::kGather, Shape(x.type(), Join({indices.sizes(), rest})),
      {x.hlo(), indices.hlo()});
  gather->set_gather_dimension_numbers({
      .offset_dims = Range(indices.rank(), gather->shape().rank()),
      .collapsed_slice_dims = {batch_rank},
      .start_index_map = {batch_rank},
      .operand_batching_dims = Range(0, batch_rank),
      .start_indices_batching_dims = Range(0, batch_rank),
      .index_vector_dim = indices.rank(),
  });
  gather->SetInts(Attribute::kSliceSizes,
                  Join({Ints(batch_rank + 1, 1), rest}));
  return gather;
}

Expr Sum(Expr x, const Ints& dimensions) {
  HloModule* module = x.hlo()->parent()->parent();
  return MakeReduce(x.hlo(), Full(x, x.type(), {}, 0).hlo(), dimensions,
                    MakeReducer(module, HloOpcode::kAdd, x.type()));
}

Expr Dot(Expr a, Expr b, const DotDimensionNumbers& numbers) {
  HloInstruction* dot = MakeDot(a.hlo(), b.hlo(), numbers, a.type());
  dot->SetInts(Attribute::kOperandPrecision,
               Ints(2, static_cast<int64_t>(Precision::kHighest)));
  return dot;
}

Expr MatMul(Expr a, Expr b) { return Dot(a, b, {{2}, {1}, {0}, {0}}); }

Expr DotLike(const HloInstruction& model, Expr a, Expr b,
             const DotDimensionNumbers& numbers, PrimitiveType type) {
  HloInstruction* dot = MakeDot(a.hlo(), b.hlo(), numbers, type);
  for (const Attribute attribute :
       {Attribute::kOperandPrecision, Attribute::kDotAlgorithm}) {
    if (model.Has(attribute)) dot->Set(attribute, *model.Find(attribute));
  }
  return dot;
}

Expr Tuple(const Exprs& elements) {
  return MakeTuple(elements[0].hlo()->parent(), ToInstructions(elements));
}

Exprs Untuple(Expr tuple) {
  HloInstruction* hlo = tuple.hlo();
  if (hlo->opcode() == HloOpcode::kTuple) return ToExprs(hlo->operands());
  Exprs elements;
  for (int64_t i = 0; i < hlo->shape().tuple_size(); ++i) {
    elements.emplace_back(MakeGetTupleElement(hlo, i));
  }
  return elements;
}

}  // namespace xla::expanders
