// The weights of a softmax, at one FMA and one exp2 each.
#include <numbers>
#include <utility>

#include "mlir/Dialect/Arith/IR/Arith.h"
#include "mlir/Dialect/Math/IR/Math.h"
#include "mlir/Dialect/SCF/IR/SCF.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {
namespace {

namespace arith = mlir::arith;
namespace scf = mlir::scf;
using mlir::Value;

// The FMA takes the scaled shift already rounded. Up to this, that moves a
// weight by under 2^-17 of itself. Past it, as in a row of -1e30, the thread
// subtracts first.
constexpr float kLargestScaledShift = 128;

}  // namespace

void KernelLowering::LowerWeight(tile::WeightOp op) {
  auto constant = [&](double value) -> Value {
    return b_.create<arith::ConstantOp>(
        b_.getF32FloatAttr(static_cast<float>(value)));
  };
  const double scale = op.getScale().convertToDouble() * std::numbers::log2e;
  const Values& scores = RegistersOf(op.getScore());
  const Values& shifts = RegistersOf(op.getShift());
  auto spread = [&](mlir::ValueRange rows) {
    return Rename(rows, tile::LayoutOf(op.getShift()), tile::LayoutOf(op));
  };

  Values terms = scores;
  Value is_far = IntConstant(b_, 0, 1);
  for (Value shift : shifts) {
    terms.push_back(b_.create<arith::MulFOp>(shift, constant(-scale)));
    is_far = b_.create<LLVM::OrOp>(
        is_far,
        b_.create<arith::CmpFOp>(arith::CmpFPredicate::UGT,
                                 b_.create<mlir::math::AbsFOp>(terms.back()),
                                 constant(kLargestScaledShift)));
  }
  auto branch =
      b_.create<scf::IfOp>(mlir::ValueRange(terms).getTypes(), is_far, true);
  {
    const mlir::OpBuilder::InsertionGuard guard(b_);
    b_.setInsertionPointToStart(branch.thenBlock());
    Values near;
    for (const auto [score, shift] : llvm::zip(scores, spread(shifts))) {
      near.push_back(b_.create<arith::SubFOp>(score, shift));
    }
    near.append(shifts.size(), constant(0));
    b_.create<scf::YieldOp>(near);
    b_.setInsertionPointToStart(branch.elseBlock());
    b_.create<scf::YieldOp>(terms);
  }

  const mlir::ValueRange results = branch.getResults();
  const Value factor = constant(scale);
  Values weights;
  for (const auto [score, offset] :
       llvm::zip(results, spread(results.drop_front(scores.size())))) {
    weights.push_back(b_.create<mlir::math::Exp2Op>(
        b_.create<LLVM::FMAOp>(score, factor, offset),
        arith::FastMathFlags::afn));
  }
  Define(op, std::move(weights));
}

}  // namespace xla
