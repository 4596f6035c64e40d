// Hopper's instructions: wgmma, TMA, mbarriers, and what warps with different
// jobs need.
#include <optional>
#include <string_view>
#include <utility>

#include "absl/strings/str_cat.h"
#include "xla/simulator/engine/tensor_map.h"
#include "xla/simulator/ptx/context.h"

namespace xla::sim::ptx {
namespace {

// A block is a cluster of one.
bool TakeShared(Context& c) {
  return c.Take("shared") || c.Take("shared::cta") || c.Take("shared::cluster");
}

void RequireWholeWarp(Context& c) {
  c.Require("sync");
  c.Require("aligned");
}

bool ReadFlag(Context& c, int index, int64_t off, int64_t on) {
  const int64_t value = c.Integer(index);
  if (value != off && value != on) {
    c.Fail(absl::StrCat("operand ", index + 1, " must be ", off, " or ", on));
  }
  return value == on;
}

void MultiplyInGroup(Context& c) {
  c.Require("mma_async");
  const Type d = c.TakeType();
  GroupProduct form = {.a = c.TakeType(), .b = c.TakeType()};
  const bool floats = form.a.is_float();
  const int bits = form.a == kTf32 ? 32 : form.a.bits;
  const bool same_types = bits == 8
                              ? form.b.bits == 8 && form.b.is_float() == floats
                              : form.a == form.b && floats && form.a.bits <= 19;
  int n = 256;
  while (n > 0 && !c.Take(absl::StrCat("m64n", n, "k", 256 / bits))) n -= 8;
  if (n == 0 || !same_types || d != (floats ? kF32 : kS32)) return c.Refuse();

  Instruction product = {.opcode = Opcode::kGroupProduct};
  for (const Operand& part : c.Elements(0, n / 2)) {
    product.in.push_back(c.Read(part, d));
  }
  product.in.push_back(c.Read(3, kPred));
  product.in.push_back(c.Read(2, kU64));
  form.a_in_registers = c.operand(1).kind == Operand::kList;
  for (const Operand& part : c.Elements(1, form.a_in_registers ? 4 : 1)) {
    product.in.push_back(c.Read(part, form.a_in_registers ? kU32 : kU64));
  }
  int next = 4;
  if (floats) {
    form.negates = ReadFlag(c, 4, 1, -1) != ReadFlag(c, 5, 1, -1);
    next = 6;
  } else {
    form.saturates = c.Take("satfinite");
  }
  if (bits == 16) {
    if (!form.a_in_registers) form.a_transposed = ReadFlag(c, next++, 0, 1);
    form.b_transposed = ReadFlag(c, next, 0, 1);
  }
  std::vector<GroupProduct>& forms = c.builder().program().group_products;
  product.immediate = forms.size();
  forms.push_back(form);
  c.EmitTo(c.Elements(0, n / 2), d, product);
}

void WarpGroupMatrix(Context& c) {
  Builder& b = c.builder();
  RequireWholeWarp(c);
  if (c.Take("fence")) return b.Emit({.opcode = Opcode::kFenceProducts});
  if (c.Take("commit_group"))
    return b.Emit({.opcode = Opcode::kCommitProducts});
  if (!c.Take("wait_group")) return MultiplyInGroup(c);
  b.Emit({.opcode = Opcode::kWaitForProducts, .immediate = c.Integer(0)});
}

void Mbarrier(Context& c) {
  Builder& b = c.builder();
  c.Require("b64");
  c.Ignore({"cta", "cluster"});
  Instruction step = {.space =
                          TakeShared(c) ? Space::kShared : Space::kGeneric};
  const bool initializes = c.Take("init");
  if (initializes || c.Take("inval")) {
    step.opcode = Opcode::kInitializeMbarrier;
    step.in = {c.ReadAddress(0)};
    if (initializes) step.in.push_back(c.Read(1, kU32));
    return b.Emit(step);
  }
  if (c.Take("try_wait") || c.Take("test_wait")) {
    c.Take("acquire");
    // The state that an arrival returns is the number of its phase.
    const Type phase = c.Take("parity") ? kU32 : kU64;
    step.opcode = Opcode::kWaitAtMbarrier;
    step.in = {c.ReadAddress(1), c.Read(2, phase)};
    if (c.operand_count() > 3) c.Read(3, kU32);  // A time limit.
    return c.EmitTo(c.Elements(0, 1), kPred, step);
  }
  step.opcode = Opcode::kArriveAtMbarrier;
  if (!c.Take("arrive")) {
    c.Require("expect_tx");
    c.Take("relaxed");
    step.in = {c.ReadAddress(0), b.Constant(0), c.Read(1, kU32)};
    return void(b.EmitResult(step));
  }
  c.Take("release");
  step.in = {c.ReadAddress(1), b.Constant(1), b.Constant(0)};
  if (c.Take("expect_tx")) {
    step.in[2] = c.Read(2, kU32);
  } else if (c.operand_count() > 2) {
    step.in[1] = c.Read(2, kU32);
  }
  c.EmitTo(c.Elements(0, 1), kU64, step);
}

void CopyBulk(Context& c) {
  Builder& b = c.builder();
  c.Require("async");
  if (c.Take("commit_group")) return b.Emit({.opcode = Opcode::kCommitStores});
  if (c.Take("wait_group")) {
    c.Take("read");
    return b.Emit(
        {.opcode = Opcode::kWaitForStores, .immediate = c.Integer(0)});
  }
  c.Require("tensor");
  c.Require("global");
  c.Take("tile");
  int rank = TensorMap::kMaxRank;
  while (rank > 0 && !c.Take(absl::StrCat(rank, "d"))) --rank;
  const bool loads = c.Take("mbarrier::complete_tx::bytes");
  if (!loads) c.Require("bulk_group");
  const std::vector<Operand>& coordinates = c.operand(loads).elements;
  if (!TakeShared(c) || rank == 0) return c.Refuse();
  if (std::ssize(coordinates) != rank) {
    return c.Fail(absl::StrCat("expected ", rank, " coordinates"));
  }
  Instruction copy = {
      .opcode = loads ? Opcode::kLoadTensor : Opcode::kStoreTensor,
      .space = Space::kShared,
      .immediate = rank,
      .in = {c.ReadAddress(!loads), c.ReadAddress(loads)}};
  for (const Operand& coordinate : coordinates) {
    copy.in.push_back(c.Read(coordinate, kU32));
  }
  if (loads) copy.in.push_back(c.ReadAddress(2));
  if (c.Take("L2::cache_hint")) c.operand(2 + loads);
  b.Emit(copy);
}

// Elects the lowest member.
void Elect(Context& c) {
  Builder& b = c.builder();
  c.Require("sync");
  const Operand& results = c.operand(0);
  if (results.kind != Operand::kPair) return c.Fail("expected two results");
  const Register members = c.Read(1, kU32);
  b.Emit({.opcode = Opcode::kCheckConverged, .in = {members}});
  const Register leader = b.Compute(
      Op::kLeadingZeros, kU32, {b.Compute(Op::kReverseBits, kU32, {members})});
  c.Write(results.elements[1], kPred,
          b.Compare(kEqual, kU32, leader, b.LaneId()));
  c.Write(results.elements[0], kU32, leader);
}

// The simulator's registers are not limited.
void SetRegisterLimit(Context& c) {
  RequireWholeWarp(c);
  c.Require("u32");
  if (!c.Take("inc")) c.Require("dec");
  const int64_t count = c.Integer(0);
  if (count < 24 || count > 256 || count % 8 != 0) {
    c.Fail("the count must be a multiple of 8 from 24 to 256");
  }
}

void NamedBarrier(Context& c) {
  c.Ignore({"cta", "aligned"});
  const bool waits = !c.Take("arrive");
  if (waits) c.Require("sync");
  Instruction barrier = {.opcode = Opcode::kNamedBarrier,
                         .immediate = waits,
                         .in = {c.Read(0, kU32)}};
  if (!waits || c.operand_count() > 1) barrier.in.push_back(c.Read(1, kU32));
  c.builder().Emit(barrier);
}

// All but barrier 0 for the whole block, which every thread must reach at the
// same instruction.
bool IsNamedBarrier(Context& c) {
  if ((c.opcode() != "bar" && c.opcode() != "barrier") ||
      c.name().ends_with(".warp.sync")) {
    return false;
  }
  return c.operand_count() != 1 || c.operand(0).kind != Operand::kInteger ||
         c.operand(0).value != 0;
}

constexpr std::pair<std::string_view, void (*)(Context&)> kForms[] = {
    {"wgmma", WarpGroupMatrix},
    {"mbarrier", Mbarrier},
    {"elect", Elect},
    {"setmaxnreg", SetRegisterLimit},
};

}  // namespace

bool TranslateAsynchronous(Context& c) {
  for (auto [opcode, translate] : kForms) {
    if (opcode != c.opcode()) continue;
    translate(c);
    return true;
  }
  if (IsNamedBarrier(c)) {
    NamedBarrier(c);
  } else if (c.opcode() == "cp" && c.Take("bulk")) {
    CopyBulk(c);
  } else if (c.opcode() == "fence" && c.Take("proxy")) {
    c.Require("async");
    TakeShared(c);
    c.builder().Emit({.opcode = Opcode::kProxyFence});
  } else if (c.opcode() == "fence" && c.Take("mbarrier_init")) {
    c.Require("release");
    c.Require("cluster");
  } else {
    return false;
  }
  return true;
}

}  // namespace xla::sim::ptx
