// A warp group beside the kernel's own, one warp of which issues TMA.
//
// It runs none of the kernel's code but its loops' stages. Before each run of
// such a loop it meets the consumers at a barrier. They leave it an order with
// what it cannot know: the trips to run, and the values from outside the loop.
#ifndef XLA_CODEGEN_LOWERING_PRODUCER_H_
#define XLA_CODEGEN_LOWERING_PRODUCER_H_

#include <cstdint>
#include <vector>

#include "xla/codegen/lowering/box_copies.h"
#include "xla/codegen/lowering/kernel_lowering.h"

namespace xla {

class KernelLowering::Producer {
 public:
  explicit Producer(KernelLowering& kernel);

  // Lowers the kernel's body for the consumers, and then the producer's part.
  void LowerKernel();
  // Has the producer fill the rings for `count` trips from tile `first`.
  void Order(const BoxCopies& copies, const SymbolicExpr& first,
             const SymbolicExpr& count);

 private:
  void LowerConsumers();
  void Send(const Values& order);
  Values Receive(mlir::TypeRange types);
  void Meet();
  // Carries out one order, and gives its count of trips.
  mlir::Value Serve(BoxCopies& copies);

  KernelLowering& kernel_;
  Builder& b_;
  int64_t mailbox_ = 0;  // Where orders lie in shared memory.
  std::vector<BoxCopies> loops_;
};

}  // namespace xla

#endif  // XLA_CODEGEN_LOWERING_PRODUCER_H_
