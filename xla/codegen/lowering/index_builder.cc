#include "xla/codegen/lowering/index_builder.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"

namespace xla {
namespace {

using mlir::Value;
using Term = SymbolicExpr::Term;

unsigned BitsFor(const SymbolicExpr& expr) {
  constexpr Interval kInt32 = {std::numeric_limits<int32_t>::min(),
                               std::numeric_limits<int32_t>::max()};
  return kInt32.Contains(expr.range()) ? 32 : 64;
}

int LatestVariable(const Term& term) {
  int latest = -1;
  SymbolicExpr(term).ForEachAtom([&](const SymbolicExpr::Atom& atom) {
    latest = std::max(latest, atom.variable);
  });
  return latest;
}

}  // namespace

Value CastInteger(Builder& b, Value value, unsigned bits) {
  const unsigned from = value.getType().getIntOrFloatBitWidth();
  if (from == bits) return value;
  if (from < bits) return b.create<LLVM::SExtOp>(b.getIntegerType(bits), value);
  return b.create<LLVM::TruncOp>(b.getIntegerType(bits), value);
}

SymbolicExpr IndexBuilder::Variable(Value value, Interval range) {
  const auto [entry, is_new] = variable_of_.try_emplace(
      value,
      SymbolicExpr::Variable(static_cast<int>(variables_.size()), range));
  if (is_new) variables_.push_back(value);
  return entry->second;
}

Value IndexBuilder::Emit(const SymbolicExpr& expr, unsigned bits) {
  if (expr.is_constant()) return IntConstant(b_, expr.constant(), bits);
  for (const Known& known : scopes_) {
    if (const auto it = known.sums.find(expr); it != known.sums.end()) {
      return CastInteger(b_, it->second, bits);
    }
  }
  const Value value = EmitSum(expr, BitsFor(expr));
  scopes_.back().sums.emplace(expr, value);
  return CastInteger(b_, value, bits);
}

// The constant goes last, so that a thread's registers share the rest. Before
// it goes the newest variable, so that what comes earlier can leave a loop.
Value IndexBuilder::EmitSum(const SymbolicExpr& expr, unsigned bits) {
  SymbolicExpr last = expr.constant();
  if (expr.constant() == 0) {
    const auto terms = expr.terms();
    const Term& term =
        *absl::c_max_element(terms, [](const Term& a, const Term& b) {
          return LatestVariable(a) < LatestVariable(b);
        });
    last = SymbolicExpr(term);
    if (last == expr) {
      if (term.coefficient == 1) {
        return CastInteger(b_, EmitAtom(term.atom), bits);
      }
      const Value factor = Emit(SymbolicExpr(Term{term.atom, 1}), bits);
      return b_.create<LLVM::MulOp>(factor,
                                    IntConstant(b_, term.coefficient, bits));
    }
  }
  const Value rest = Emit(expr - last, bits);
  return b_.create<LLVM::AddOp>(rest, Emit(last, bits));
}

Value IndexBuilder::EmitAtom(const SymbolicExpr::Atom& atom) {
  if (atom.is_variable()) return variables_[atom.variable];
  // The simplifier leaves no dividend negative, so unsigned division will do.
  const unsigned bits = BitsFor(*atom.dividend);
  const Value dividend = Emit(*atom.dividend, bits);
  const bool is_mod = atom.kind == SymbolicExpr::Atom::Kind::kMod;
  if (std::has_single_bit(static_cast<uint64_t>(atom.divisor))) {
    if (is_mod) {
      return b_.create<LLVM::AndOp>(dividend,
                                    IntConstant(b_, atom.divisor - 1, bits));
    }
    return b_.create<LLVM::LShrOp>(
        dividend, IntConstant(b_, Log2Floor(atom.divisor), bits));
  }
  const Value divisor = IntConstant(b_, atom.divisor, bits);
  if (is_mod) return b_.create<LLVM::URemOp>(dividend, divisor);
  return b_.create<LLVM::UDivOp>(dividend, divisor);
}

Value IndexBuilder::Emit(const Predicate& predicate) {
  if (predicate.never()) return IntConstant(b_, 0, 1);
  for (const Known& known : scopes_) {
    if (const auto it = known.predicates.find(predicate);
        it != known.predicates.end()) {
      return it->second;
    }
  }
  Value all;
  for (const SymbolicExpr& constraint : predicate.constraints()) {
    // A lower and an upper bound then compare the same value with constants.
    const int64_t sign = constraint.terms()[0].coefficient > 0 ? 1 : -1;
    const SymbolicExpr value = (constraint - constraint.constant()) * sign;
    const unsigned bits = BitsFor(value);
    const Value compared = Emit(value, bits);
    const Value holds = b_.create<LLVM::ICmpOp>(
        sign > 0 ? LLVM::ICmpPredicate::sge : LLVM::ICmpPredicate::sle,
        compared, IntConstant(b_, -constraint.constant() * sign, bits));
    all = all ? b_.create<LLVM::AndOp>(all, holds) : holds;
  }
  return scopes_.back().predicates[predicate] = all;
}

}  // namespace xla
