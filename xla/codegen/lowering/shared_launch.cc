#include "xla/codegen/lowering/shared_launch.h"

#include "mlir/Dialect/SCF/IR/SCF.h"

namespace xla {
namespace {

// A binary search for the part that `block` belongs to.
void Dispatch(Builder& b, llvm::ArrayRef<LoweredPart> parts, mlir::Value block,
              mlir::ValueRange arguments) {
  if (parts.size() == 1) {
    LLVM::LLVMFuncOp function = parts[0].function;
    mlir::Block& body = function.getBody().front();
    for (auto [own, shared] : llvm::zip(body.getArguments(), arguments)) {
      own.replaceAllUsesWith(shared);
    }
    body.back().erase();
    b.getInsertionBlock()->getOperations().splice(b.getInsertionPoint(),
                                                  body.getOperations());
    function.erase();
    return;
  }
  const size_t half = parts.size() / 2;
  auto branch = b.create<mlir::scf::IfOp>(
      b.create<LLVM::ICmpOp>(LLVM::ICmpPredicate::ult, block,
                             IntConstant(b, parts[half].first_block)),
      /*withElseRegion=*/true);
  const mlir::OpBuilder::InsertionGuard guard(b);
  b.setInsertionPointToStart(branch.thenBlock());
  Dispatch(b, parts.take_front(half), block, arguments);
  b.setInsertionPointToStart(branch.elseBlock());
  Dispatch(b, parts.drop_front(half), block, arguments);
}

}  // namespace

void ShareLaunch(llvm::ArrayRef<LoweredPart> parts, const TargetOps& target) {
  if (parts.size() < 2) return;
  LLVM::LLVMFuncOp first = parts[0].function;
  Builder b(first.getLoc(), first);
  auto joined = b.cloneWithoutRegions(first);
  b.setInsertionPointToStart(joined.addEntryBlock(b));
  Dispatch(b, parts, target.BlockId(b), joined.getArguments());
  b.create<LLVM::ReturnOp>(mlir::ValueRange());
}

}  // namespace xla
