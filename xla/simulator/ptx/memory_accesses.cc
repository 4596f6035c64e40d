// Loads, stores, atomics and asynchronous copies.
#include <optional>
#include <string_view>

#include "xla/simulator/engine/global_memory.h"
#include "xla/simulator/ptx/context.h"

namespace xla::sim::ptx {
namespace {

Space TakeSpace(Context& c) {
  return c
      .TakeOneOf<Space>({{"global", Space::kGlobal},
                         {"const", Space::kGlobal},
                         {"shared", Space::kShared},
                         {"shared::cta", Space::kShared},
                         {"local", Space::kLocal},
                         {"param", Space::kParameter}})
      .value_or(Space::kGeneric);
}

// Returns whether the access is a strong one, which may meet others.
bool TakeOrdering(Context& c) {
  c.Ignore({"weak", "cta", "gpu", "sys"});
  return c.Take("relaxed") || c.Take("acquire") || c.Take("release") ||
         c.Take("acq_rel") || c.Take("volatile");
}

void IgnoreCacheHints(Context& c) {
  c.Ignore({"ca", "cg", "cs", "lu", "cv", "wb", "wt", "L1::evict_normal",
            "L1::evict_unchanged", "L1::evict_first", "L1::evict_last",
            "L1::no_allocate", "L2::64B", "L2::128B", "L2::256B"});
  if (c.Take("L2::cache_hint")) c.operand(c.operand_count() - 1);
}

int TakeVectorSize(Context& c) {
  return c.TakeOneOf<int>({{"v2", 2}, {"v4", 4}, {"v8", 8}}).value_or(1);
}

// Starts an instruction with its space and its address.
Instruction Accessing(Context& c, Opcode opcode, Type type, int index) {
  const Operand& address = c.operand(index);
  Instruction access = {.opcode = opcode,
                        .operation = {.type = type},
                        .space = TakeSpace(c),
                        .immediate = static_cast<int64_t>(address.value),
                        .in = {c.Base(address)}};
  // The parameters of a call are local variables here.
  if (std::optional<Space> space = c.SpaceOf(address.name)) {
    access.space = *space;
  }
  if (type.bits % 8 != 0) c.Refuse();
  return access;
}

void LoadOrStore(Context& c, bool loads) {
  const Type type = c.TakeType();
  const int count = TakeVectorSize(c);
  if (count * type.bits > 256) c.Refuse();
  Instruction access =
      Accessing(c, loads ? Opcode::kLoad : Opcode::kStore, type, loads ? 1 : 0);
  access.atomic = TakeOrdering(c);
  IgnoreCacheHints(c);
  if (loads) {
    c.Take("nc");
    return c.EmitTo(c.Elements(0, count), type, access);
  }
  for (const Operand& value : c.Elements(1, count)) {
    access.in.push_back(c.Read(value, type));
  }
  c.builder().Emit(access);
}

void Atomic(Context& c, bool returns) {
  Builder& b = c.builder();
  const DataType type = c.TakeDataType();
  const Type element = type.element, whole = Unsigned(type.bits());
  const int count = TakeVectorSize(c);
  const int address = returns ? 1 : 0;
  Instruction atomic = Accessing(c, Opcode::kAtomic, element, address);
  TakeOrdering(c);
  IgnoreCacheHints(c);
  if (c.Take("cas")) {
    atomic.opcode = Opcode::kCompareAndSwap;
    atomic.in.push_back(c.Read(2, element));
    atomic.in.push_back(c.Read(3, element));
    return c.EmitTo(c.Elements(0, 1), element, atomic);
  }
  const std::optional<Op> op = c.TakeOneOf<Op>({{"add", Op::kAdd},
                                                {"min", Op::kMin},
                                                {"max", Op::kMax},
                                                {"and", Op::kAnd},
                                                {"or", Op::kOr},
                                                {"xor", Op::kXor},
                                                {"exch", Op::kMove}});
  if (!op || (element.is_float() && *op >= Op::kAnd)) return c.Refuse();
  atomic.operation.op = *op;
  // Additions of f32 flush subnormals in global memory only.
  atomic.operation.flush_subnormals =
      !c.Take("noftz") && element == kF32 && atomic.space != Space::kShared;
  atomic.in.push_back(kNoRegister);
  // Each element is atomic by itself.
  Registers results;
  for (const Operand& operand : c.Elements(address + 1, count)) {
    const Register value = c.Read(operand, type.count == 1 ? element : whole);
    Registers parts;
    for (int part = 0; part < type.count; ++part) {
      atomic.in[1] = b.Extract(value, part * element.bits, element.bits);
      parts.push_back(b.EmitResult(atomic));
      atomic.immediate += element.bits / 8;
    }
    results.push_back(b.Pack(parts, element.bits));
  }
  for (int i = 0; returns && i < count; ++i) {
    c.Write(c.Elements(0, count)[i], whole, results[i]);
  }
}

void ConvertAddress(Context& c) {
  Builder& b = c.builder();
  const Op op = c.Take("to") ? Op::kSub : Op::kAdd;
  const Register window = b.Constant(WindowBase(TakeSpace(c)));
  c.Require("u64");
  c.Write(kU64, b.Compute(op, kU64, {c.Read(1, kU64), window}));
}

void CopyAsync(Context& c) {
  Builder& b = c.builder();
  c.Require("async");
  if (c.Take("commit_group")) return b.Emit({.opcode = Opcode::kCommitCopies});
  if (c.Take("wait_group")) {
    return b.Emit(
        {.opcode = Opcode::kWaitForCopies, .immediate = c.Integer(0)});
  }
  if (c.Take("wait_all")) {
    b.Emit({.opcode = Opcode::kCommitCopies});
    return b.Emit({.opcode = Opcode::kWaitForCopies});
  }
  const bool skips_l1 = c.Take("cg");
  if (!skips_l1) c.Require("ca");
  c.Require("global");
  if (TakeSpace(c) != Space::kShared) c.Refuse();
  const int64_t bytes = c.Integer(2);
  if (bytes != 16 && (skips_l1 || (bytes != 4 && bytes != 8))) {
    c.Fail("the size must be 16, or with .ca also 4 or 8");
  }
  const bool has_policy = c.Take("L2::cache_hint");
  if (has_policy) c.operand(c.operand_count() - 1);
  IgnoreCacheHints(c);
  Register source_bytes = b.Constant(bytes);
  if (c.operand_count() > 3 + has_policy) {
    source_bytes = c.IsPredicate(c.operand(3).name)
                       ? b.Select(c.Read(3, kPred), b.Constant(0), source_bytes)
                       : c.Read(3, kU32);
  }
  b.Emit({.opcode = Opcode::kCopyAsync,
          .immediate = bytes,
          .in = {c.ReadAddress(0), c.ReadAddress(1), source_bytes}});
}

void LoadOrStoreMatrix(Context& c, bool loads) {
  for (auto modifier : {"sync", "aligned", "m8n8", "b16"}) c.Require(modifier);
  const std::optional<int> count =
      c.TakeOneOf<int>({{"x1", 1}, {"x2", 2}, {"x4", 4}});
  if (!count) return c.Refuse();
  Instruction access =
      Accessing(c, loads ? Opcode::kLoadMatrix : Opcode::kStoreMatrix, kU32,
                loads ? 1 : 0);
  access.transposed = c.Take("trans");
  if (loads) return c.EmitTo(c.Elements(0, *count), kU32, access);
  for (const Operand& value : c.Elements(1, *count)) {
    access.in.push_back(c.Read(value, kU32));
  }
  c.builder().Emit(access);
}

}  // namespace

bool TranslateMemoryAccess(Context& c) {
  const std::string_view opcode = c.opcode();
  if (opcode == "ld" || opcode == "ldu" || opcode == "st") {
    LoadOrStore(c, opcode != "st");
  } else if (opcode == "atom" || opcode == "red") {
    Atomic(c, opcode == "atom");
  } else if (opcode == "cvta") {
    ConvertAddress(c);
  } else if (opcode == "cp") {
    CopyAsync(c);
  } else if (opcode == "ldmatrix" || opcode == "stmatrix") {
    LoadOrStoreMatrix(c, opcode == "ldmatrix");
  } else if (opcode == "membar" || opcode == "fence") {
    // Every access is complete before the next one starts.
    c.Ignore({"sc", "gl"});
    TakeOrdering(c);
  } else {
    return false;
  }
  return true;
}

}  // namespace xla::sim::ptx
