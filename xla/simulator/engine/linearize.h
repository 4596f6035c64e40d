// Turns a control-flow graph into the code of a Program.
#ifndef XLA_SIMULATOR_ENGINE_LINEARIZE_H_
#define XLA_SIMULATOR_ENGINE_LINEARIZE_H_

#include <vector>

#include "xla/simulator/engine/program.h"

namespace xla::sim {

// Ends in an unguarded jump, exit or trap. Jumps name blocks by their index.
using BasicBlock = std::vector<Instruction>;

// Lays out the blocks that are reachable from the first. Every jump goes
// forward, but for one at the very end of each loop. A warp that always runs
// its hindmost lanes therefore reconverges as early as it can.
std::vector<Instruction> Linearize(std::vector<BasicBlock> blocks);

// The registers that some path reads before it has set them, in order.
Registers FindUnsetRegisters(std::vector<Instruction>& code,
                             int register_count);

// Renumbers registers so that those which are never live together share a
// number, which keeps a warp in the host's cache. Returns how many remain.
int CompactRegisters(std::vector<Instruction>& code, int register_count);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_LINEARIZE_H_
