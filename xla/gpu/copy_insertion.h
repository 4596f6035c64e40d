// Adds the copies that let each chain of values have one buffer.
#ifndef XLA_GPU_COPY_INSERTION_H_
#define XLA_GPU_COPY_INSERTION_H_

#include "xla/hlo/module.h"

namespace xla {

// Keeps the order of the instructions, and is right only for that order.
// Afterwards (see dataflow.h for the terms):
// - what is overwritten is writable, and is read neither later nor twice;
// - each delivered array ends a chain of its own, which is either that of the
//   parameter that it replaces, or starts after that parameter's chain is dead.
bool InsertCopies(HloModule& module);

}  // namespace xla

#endif  // XLA_GPU_COPY_INSERTION_H_
