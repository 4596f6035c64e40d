// Barriers, shuffles, votes and matrix products.
#include <optional>
#include <string_view>
#include <utility>

#include "xla/simulator/ptx/context.h"

namespace xla::sim::ptx {
namespace {

// Reads a member mask, and checks at run time that those lanes are present.
Register Converge(Context& c, int index) {
  c.Require("sync");
  const Register members = c.Read(index, kU32);
  c.builder().Emit({.opcode = Opcode::kCheckConverged, .in = {members}});
  return members;
}

void Barrier(Context& c) {
  if (c.Take("warp")) {
    Converge(c, 0);
    return c.builder().Emit({.opcode = Opcode::kWarpBarrier});
  }
  c.Ignore({"cta", "aligned"});
  c.Require("sync");
  c.Integer(0);
  if (c.operand_count() > 1) {
    c.Fail("the simulator has no barriers for a part of a block");
  }
  c.builder().Emit({.opcode = Opcode::kBarrier});
}

void Shuffle(Context& c) {
  Builder& b = c.builder();
  c.Require("b32");
  Converge(c, 4);
  const Register lane = b.LaneId(), control = c.Read(3, kU32);
  const Register operand = b.Extract(c.Read(2, kU32), 0, 5);
  // The segment's bits come from the lane, and the others from `low`.
  const Register segment = b.Extract(control, 8, 5);
  auto in_segment = [&](Register low) {
    return b.Compute(Op::kOr, kU32,
                     {b.Compute(Op::kAnd, kU32, {lane, segment}),
                      b.Compute(Op::kAnd, kU32, {low, b.Not(kU32, segment)})});
  };
  const Register bound = in_segment(b.Extract(control, 0, 5));
  const std::optional<Op> mode = c.TakeOneOf<Op>(
      {{"up", Op::kSub}, {"down", Op::kAdd}, {"bfly", Op::kXor}});
  if (!mode) c.Require("idx");
  Register source =
      mode ? b.Compute(*mode, kS32, {lane, operand}) : in_segment(operand);
  const Register valid = b.Compare(
      kEqual | (mode == Op::kSub ? kGreater : kLess), kS32, source, bound);
  source = b.Select(valid, source, lane);
  const Operand& target = c.operand(0);
  const bool pair = target.kind == Operand::kPair;
  c.EmitTo(
      {pair ? &target.elements[0] : &target, 1}, kU32,
      {.opcode = Opcode::kPermute,
       .in = {c.Read(1, kU32), source, b.Constant(kPoison & LowBits(32))}});
  if (pair) c.Write(target.elements[1], kPred, valid);
}

Register Ballot(Builder& b, Register predicate, Register members) {
  Register lanes = b.EmitResult({.opcode = Opcode::kBallot, .in = {predicate}});
  return b.Compute(Op::kAnd, kU32, {lanes, members});
}

void Vote(Context& c) {
  Builder& b = c.builder();
  const Register members = Converge(c, 2), predicate = c.Read(1, kPred);
  const Type type = c.TakeType();
  auto none = [&](Register which) {
    return b.Compare(kEqual, kU32, Ballot(b, which, members), b.Constant(0));
  };
  if (c.Take("ballot")) return c.Write(type, Ballot(b, predicate, members));
  if (c.Take("any")) return c.Write(type, b.Not(kPred, none(predicate)));
  const Register all = none(b.Not(kPred, predicate));
  if (c.Take("all")) return c.Write(type, all);
  c.Require("uni");
  c.Write(type, b.Compute(Op::kOr, kPred, {all, none(predicate)}));
}

void Reduce(Context& c) {
  Builder& b = c.builder();
  const Type type = c.TakeType();
  const std::optional<Op> op = c.TakeOneOf<Op>({{"add", Op::kAdd},
                                                {"min", Op::kMin},
                                                {"max", Op::kMax},
                                                {"and", Op::kAnd},
                                                {"or", Op::kOr},
                                                {"xor", Op::kXor}});
  if (!op || type.is_float()) return c.Refuse();
  const Register present = Ballot(b, b.Constant(1), Converge(c, 2));
  const Register others = b.Compute(
      Op::kAnd, kU32,
      {present, b.PerLane([](int lane) { return ~(uint64_t{1} << lane); })});
  const Register own = c.Read(1, type);
  Register value = own;
  for (int lane = 0; lane < 32; ++lane) {
    const Register other = b.EmitResult(
        {.opcode = Opcode::kPermute, .in = {own, b.Constant(lane)}});
    value = b.Select(b.Extract(others, lane, 1),
                     b.Compute(*op, type, {value, other}), value);
  }
  c.Write(type, value);
}

// The "Matrix Fragments for mma" sections of the PTX ISA, for n = 8. A lane is
// number lane % 4 of group lane / 4, and a register holds `packed` elements
// that are neighbours along k.
MatrixForm MmaForm(int m, int k, Type a, Type b, Type accumulator) {
  const int packed = a.bits > 16 ? 1 : 32 / a.bits;
  auto along_k = [=](int lane, int element, int step) {
    return (step * 4 + lane % 4) * packed + element % packed;
  };
  return {
      m,
      8,
      k,
      Fragment(m, k, 32, a, packed,
               [&](int lane, int element) -> Fragment::Position {
                 const int r = element / packed;
                 return {lane / 4 + r % 2 * 8, along_k(lane, element, r / 2)};
               }),
      Fragment(k, 8, 32, b, packed,
               [&](int lane, int element) -> Fragment::Position {
                 return {along_k(lane, element, element / packed), lane / 4};
               }),
      Fragment(m, 8, 32, accumulator, 1,
               [](int lane, int element) -> Fragment::Position {
                 return {lane / 4 + element / 2 * 8,
                         lane % 4 * 2 + element % 2};
               })};
}

void MultiplyMatrices(Context& c) {
  for (auto modifier : {"sync", "aligned", "row", "col"}) c.Require(modifier);
  const auto [m, k] = c.TakeOneOf<std::pair<int, int>>({{"m8n8k4", {8, 4}},
                                                        {"m16n8k4", {16, 4}},
                                                        {"m16n8k8", {16, 8}},
                                                        {"m16n8k16", {16, 16}},
                                                        {"m16n8k32", {16, 32}}})
                          .value_or(std::pair(0, 0));
  const Type d = c.TakeType(), a = c.TakeType(), b = c.TakeType();
  // Only bytes may be of two formats.
  const bool bytes = a.bits == 8 && b.bits == 8 && a.is_float() == b.is_float();
  const bool known_types = a.is_float() ? (a == b || bytes) && a != kF32 &&
                                              d == (a == kF64 ? a : kF32)
                                        : bytes && d == kS32;
  const int row_bits = k * (a == kTf32 ? 32 : a.bits);
  if (c.TakeType() != d || !known_types || (m == 8) != (a == kF64) ||
      (row_bits != 128 && row_bits != 256)) {
    return c.Refuse();
  }
  const int index = c.builder().AddMatrixForm(
      c.name(), [&] { return MmaForm(m, k, a, b, d); });
  const MatrixForm& form = c.builder().program().matrix_forms[index];
  Instruction product = {
      .opcode = Opcode::kMatrix,
      .operation = {.saturate = d == kS32 && c.Take("satfinite")},
      .immediate = index};
  int position = 0;
  for (const Fragment* fragment : {&form.a, &form.b, &form.c}) {
    for (const Operand& part : c.Elements(++position, fragment->registers)) {
      product.in.push_back(
          c.Read(part, fragment == &form.c || d == kF64 ? d : kU32));
    }
  }
  c.EmitTo(c.Elements(0, form.c.registers), d, product);
}

void ActiveMask(Context& c) {
  c.Require("b32");
  c.EmitTo(c.Elements(0, 1), kU32,
           {.opcode = Opcode::kBallot, .in = {c.builder().Constant(1)}});
}

constexpr std::pair<std::string_view, void (*)(Context&)> kForms[] = {
    {"bar", Barrier},          {"barrier", Barrier},
    {"shfl", Shuffle},         {"vote", Vote},
    {"redux", Reduce},         {"activemask", ActiveMask},
    {"mma", MultiplyMatrices},
};

}  // namespace

bool TranslateWarpOperation(Context& c) {
  for (auto [opcode, translate] : kForms) {
    if (opcode != c.opcode()) continue;
    translate(c);
    return true;
  }
  return false;
}

}  // namespace xla::sim::ptx
