#include "xla/simulator/engine/linearize.h"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>
#include <vector>

namespace xla::sim {
namespace {

bool IsJump(const Instruction& instruction) {
  return instruction.opcode == Opcode::kJump;
}

std::vector<int> ReversePostorder(const std::vector<BasicBlock>& blocks) {
  std::vector<int> order;
  std::vector<bool> seen(blocks.size());
  std::vector<std::pair<int, size_t>> stack = {{0, 0}};
  seen[0] = true;
  while (!stack.empty()) {
    auto& [block, next] = stack.back();
    if (next == blocks[block].size()) {
      order.push_back(block);
      stack.pop_back();
      continue;
    }
    const Instruction& instruction = blocks[block][next++];
    if (IsJump(instruction) && !seen[instruction.immediate]) {
      seen[instruction.immediate] = true;
      stack.emplace_back(instruction.immediate, 0);
    }
  }
  std::reverse(order.begin(), order.end());
  return order;
}

// Gives each loop one new block for its backward jump, and returns an order
// that is topological and keeps each loop in one piece.
std::vector<int> OrderBlocks(std::vector<BasicBlock>& blocks) {
  const std::vector<int> reachable = ReversePostorder(blocks);
  std::vector<int> rank(blocks.size());
  std::vector<std::vector<int>> predecessors(blocks.size());
  for (size_t i = 0; i < reachable.size(); ++i) {
    rank[reachable[i]] = i;
    for (const Instruction& instruction : blocks[reachable[i]]) {
      if (IsJump(instruction)) {
        predecessors[instruction.immediate].push_back(reachable[i]);
      }
    }
  }
  // A block sorts by the ranks of its loops' headers, and then by its own.
  std::vector<std::vector<int>> keys(blocks.size());
  std::vector<int> order = reachable;
  for (int header : reachable) {
    std::vector<int> work;
    const int latch = blocks.size();
    for (int block : predecessors[header]) {
      if (rank[block] < rank[header]) continue;
      work.push_back(block);
      for (Instruction& jump : blocks[block]) {
        if (IsJump(jump) && jump.immediate == header) jump.immediate = latch;
      }
    }
    keys[header].push_back(rank[header]);
    if (work.empty()) continue;
    blocks.push_back({{.opcode = Opcode::kJump, .immediate = header}});
    keys.push_back(keys[header]);
    keys.back().push_back(std::numeric_limits<int>::max());
    order.push_back(latch);
    while (!work.empty()) {
      int block = work.back();
      work.pop_back();
      std::vector<int>& key = keys[block];
      if (rank[block] <= rank[header]) continue;
      if (!key.empty() && key.back() == rank[header]) continue;
      key.push_back(rank[header]);
      work.insert(work.end(), predecessors[block].begin(),
                  predecessors[block].end());
    }
  }
  std::sort(order.begin(), order.end(),
            [&](int a, int b) { return keys[a] < keys[b]; });
  return order;
}

template <typename Visit>
void ForEachRegister(Instruction& instruction, Visit visit) {
  if (instruction.guard >= 0 && instruction.guard != kNoRegister) {
    visit(instruction.guard, false);
  }
  for (Register& r : instruction.in) {
    if (r >= 0) visit(r, false);
  }
  for (Register& r : instruction.out) visit(r, true);
}

struct Lifetime {
  int first = -1, last = -1;
  // It is set and used within one basic block, so no loop carries it.
  bool local = false;
};

std::vector<Lifetime> FindLifetimes(std::vector<Instruction>& code,
                                    int register_count) {
  const int size = code.size();
  std::vector<bool> starts_block(size + 1);
  std::vector<int> loop_end(size, -1);
  for (int pc = 0; pc < size; ++pc) {
    if (!IsJump(code[pc])) continue;
    starts_block[code[pc].immediate] = true;
    if (code[pc].immediate <= pc) loop_end[code[pc].immediate] = pc;
  }
  // The extent of the outermost loop around each instruction.
  std::vector<int> begin(size), end(size);
  for (int pc = 0, first = 0, last = -1; pc < size; ++pc) {
    if (pc > last) first = pc;
    last = std::max({last, pc, loop_end[pc]});
    begin[pc] = first;
    end[first] = last;
  }
  std::vector<Lifetime> lifetimes(register_count);
  for (int pc = 0, block_start = 0; pc < size; ++pc) {
    if (starts_block[pc]) block_start = pc;
    ForEachRegister(code[pc], [&](Register r, bool written) {
      Lifetime& life = lifetimes[r];
      if (life.first < 0) {
        life.first = pc;
        life.local = written && code[pc].guard == kNoRegister;
      }
      if (life.first < block_start) life.local = false;
      life.last = pc;
    });
  }
  for (Lifetime& life : lifetimes) {
    if (life.first < 0 || life.local) continue;
    life.first = begin[life.first];
    life.last = end[begin[life.last]];
  }
  return lifetimes;
}

}  // namespace

std::vector<Instruction> Linearize(std::vector<BasicBlock> blocks) {
  const std::vector<int> order = OrderBlocks(blocks);
  std::vector<Instruction> code;
  std::vector<int> start(blocks.size());
  for (size_t i = 0; i < order.size(); ++i) {
    BasicBlock& block = blocks[order[i]];
    if (i + 1 < order.size() && IsJump(block.back()) &&
        block.back().immediate == order[i + 1] && block.back().weight == 0) {
      block.pop_back();
    }
    start[order[i]] = code.size();
    for (Instruction& instruction : block) {
      code.push_back(std::move(instruction));
    }
  }
  for (Instruction& instruction : code) {
    if (IsJump(instruction))
      instruction.immediate = start[instruction.immediate];
  }
  return code;
}

Registers FindUnsetRegisters(std::vector<Instruction>& code,
                             int register_count) {
  // A bit for each register that may be unset. Going round a loop only sets
  // more, so backward jumps need no attention.
  using Bits = std::vector<uint64_t>;
  const size_t words = register_count / 64 + 1;
  Bits unset(words, ~uint64_t{0}), found(words);
  std::map<int64_t, Bits> at_target;
  auto merge = [&](const Bits& from, Bits& into) {
    into.resize(words);
    for (size_t i = 0; i < words; ++i) into[i] |= from[i];
  };
  for (int64_t pc = 0; pc < std::ssize(code); ++pc) {
    if (auto node = at_target.extract(pc)) merge(node.mapped(), unset);
    Instruction& instruction = code[pc];
    const bool always = instruction.guard == kNoRegister;
    ForEachRegister(instruction, [&](Register r, bool written) {
      const uint64_t bit = uint64_t{1} << r % 64;
      if (!written) found[r / 64] |= unset[r / 64] & bit;
      if (written && always) unset[r / 64] &= ~bit;
    });
    if (IsJump(instruction) && instruction.immediate > pc)
      merge(unset, at_target[instruction.immediate]);
    if (always && instruction.opcode >= Opcode::kJump) unset.assign(words, 0);
  }
  Registers registers;
  for (Register r = 0; r < register_count; ++r) {
    if (found[r / 64] >> r % 64 & 1) registers.push_back(r);
  }
  return registers;
}

int CompactRegisters(std::vector<Instruction>& code, int register_count) {
  const std::vector<Lifetime> lifetimes = FindLifetimes(code, register_count);
  std::vector<Registers> born(code.size()), dying(code.size());
  for (Register r = 0; r < register_count; ++r) {
    if (lifetimes[r].first < 0) continue;
    born[lifetimes[r].first].push_back(r);
    dying[lifetimes[r].last].push_back(r);
  }
  std::vector<Register> renamed(register_count), spare;
  int count = 0;
  for (size_t pc = 0; pc < code.size(); ++pc) {
    for (Register r : born[pc]) {
      if (spare.empty()) spare.push_back(count++);
      renamed[r] = spare.back();
      spare.pop_back();
    }
    for (Register r : dying[pc]) spare.push_back(renamed[r]);
    ForEachRegister(code[pc], [&](Register& r, bool) { r = renamed[r]; });
  }
  return count;
}

}  // namespace xla::sim
