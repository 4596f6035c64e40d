// Moves, logic, shifts and bit fields.
#include <string_view>
#include <utility>
#include <vector>

#include "xla/simulator/ptx/context.h"

namespace xla::sim::ptx {
namespace {

void Move(Context& c, Type type) {
  Builder& b = c.builder();
  const Operand &target = c.operand(0), &source = c.operand(1);
  const bool packs = source.kind == Operand::kList;
  if (!packs && target.kind != Operand::kList) {
    return c.Write(type, c.Read(source, type));
  }
  const std::vector<Operand>& parts = (packs ? source : target).elements;
  if (parts.empty() || parts.size() == 3 || parts.size() > 4) return c.Refuse();
  const Type part = Unsigned(type.bits / parts.size());
  Registers values;
  for (size_t i = 0; i < parts.size(); ++i) {
    if (packs) {
      values.push_back(c.Read(parts[i], part));
    } else if (parts[i].name != "_") {
      c.Write(parts[i], part,
              b.Extract(c.Read(source, type), i * part.bits, part.bits));
    }
  }
  if (packs) c.Write(type, b.Pack(values, part.bits));
}

Register ReadByte(Context& c, int index) {
  return c.builder().Extract(c.Read(index, kU32), 0, 8);
}

Register MaskOfLength(Builder& b, Register length) {
  Register bit = b.Compute(Op::kShiftLeft, kU64, {b.Constant(1), length});
  return b.Compute(Op::kSub, kU64, {bit, b.Constant(1)});
}

void ExtractField(Context& c, Type type) {
  Builder& b = c.builder();
  const Register value = c.Read(1, type), position = ReadByte(c, 2);
  const Register mask = MaskOfLength(b, ReadByte(c, 3));
  Register field = b.Compute(Op::kShiftRight, type, {value, position});
  field = b.Compute(Op::kAnd, type, {field, mask});
  if (type.is_signed()) {
    Register lower = b.Compute(Op::kShiftRight, kU64, {mask, b.Constant(1)});
    Register sign = b.Compute(Op::kXor, type, {mask, lower});
    field = b.Compute(Op::kSub, type,
                      {b.Compute(Op::kXor, type, {field, sign}), sign});
  }
  c.Write(type, field);
}

void InsertField(Context& c, Type type) {
  Builder& b = c.builder();
  const Register position = ReadByte(c, 3), into = c.Read(2, type);
  const Register mask = b.Compute(Op::kShiftLeft, type,
                                  {MaskOfLength(b, ReadByte(c, 4)), position});
  Register field = b.Compute(Op::kShiftLeft, type, {c.Read(1, type), position});
  Register change = b.Compute(Op::kXor, type, {field, into});
  change = b.Compute(Op::kAnd, type, {change, mask});
  c.Write(type, b.Compute(Op::kXor, type, {into, change}));
}

// Reads a count of bits, as .clamp or .wrap limits it.
Register ReadAmount(Context& c, int index) {
  Builder& b = c.builder();
  const Register amount = c.Read(index, kU32);
  if (c.Take("wrap")) return b.Extract(amount, 0, 5);
  c.Require("clamp");
  return b.Compute(Op::kMin, kU32, {amount, b.Constant(32)});
}

void FunnelShift(Context& c, Type) {
  Builder& b = c.builder();
  const Register both = b.Pack({c.Read(1, kU32), c.Read(2, kU32)}, 32);
  Register amount = ReadAmount(c, 3);
  if (!c.Take("r")) {
    c.Require("l");
    amount = b.Compute(Op::kSub, kU32, {b.Constant(32), amount});
  }
  c.Write(kU32, b.Compute(Op::kShiftRight, kU32, {both, amount}));
}

void ExtendField(Context& c, Type type) {
  Builder& b = c.builder();
  const Register amount = ReadAmount(c, 2);
  const Register unused = b.Compute(Op::kSub, kU32, {b.Constant(32), amount});
  Register top = b.Compute(Op::kShiftLeft, type, {c.Read(1, type), unused});
  c.Write(type, b.Compute(Op::kShiftRight, type, {top, unused}));
}

// Bit 4a + 2b + c of the table is the result for those bits of the operands.
void LookUpTable(Context& c, Type type) {
  Builder& b = c.builder();
  const int64_t table = c.Integer(4);
  Register result = b.Constant(0);
  for (int row = 0; row < 8; ++row) {
    if (!(table >> row & 1)) continue;
    Register term = b.Constant(LowBits(type.bits));
    for (int i = 0; i < 3; ++i) {
      Register value = c.Read(1 + i, type);
      if (!(row >> (2 - i) & 1)) value = b.Not(type, value);
      term = b.Compute(Op::kAnd, type, {term, value});
    }
    result = b.Compute(Op::kOr, type, {result, term});
  }
  c.Write(type, result);
}

void FindTopBit(Context& c, Type type) {
  Builder& b = c.builder();
  Register value = c.Read(1, type);
  if (type.is_signed()) {
    Register sign = b.Compute(Op::kShiftRight, type, {value, b.Constant(63)});
    value = b.Compute(Op::kXor, type, {value, sign});
  }
  const Register zeros = b.Compute(Op::kLeadingZeros, type, {value});
  if (!c.Take("shiftamt")) {
    const Register top = b.Constant(type.bits - 1);
    return c.Write(kU32, b.Compute(Op::kSub, kU32, {top, zeros}));
  }
  const Register none = b.Compare(kEqual, type, value, b.Constant(0));
  c.Write(kU32, b.Select(none, b.Constant(LowBits(32)), zeros));
}

template <Op kOp>
void Logic(Context& c, Type type) {
  c.Write(type,
          c.builder().Compute(kOp, type, {c.Read(1, type), c.Read(2, type)}));
}

template <Op kOp>
void Shift(Context& c, Type type) {
  c.Write(type,
          c.builder().Compute(kOp, type, {c.Read(1, type), c.Read(2, kU32)}));
}

template <Op kOp>
void Unary(Context& c, Type type) {
  c.Write(kOp == Op::kReverseBits ? type : kU32,
          c.builder().Compute(kOp, type, {c.Read(1, type)}));
}

void Not(Context& c, Type type) {
  c.Write(type, c.builder().Not(type, c.Read(1, type)));
}

void Select(Context& c, Type type) {
  c.Write(type, c.builder().Select(c.Read(3, kPred), c.Read(1, type),
                                   c.Read(2, type)));
}

void PickBytes(Context& c, Type type) {
  c.Write(type, c.builder().Compute(
                    Op::kPickBytes, type,
                    {c.Read(1, type), c.Read(2, type), c.Read(3, type)}));
}

constexpr std::pair<std::string_view, void (*)(Context&, Type)> kForms[] = {
    {"mov", Move},
    {"selp", Select},
    {"and", Logic<Op::kAnd>},
    {"or", Logic<Op::kOr>},
    {"xor", Logic<Op::kXor>},
    {"not", Not},
    {"lop3", LookUpTable},
    {"shl", Shift<Op::kShiftLeft>},
    {"shr", Shift<Op::kShiftRight>},
    {"shf", FunnelShift},
    {"bfe", ExtractField},
    {"bfi", InsertField},
    {"szext", ExtendField},
    {"prmt", PickBytes},
    {"popc", Unary<Op::kPopCount>},
    {"clz", Unary<Op::kLeadingZeros>},
    {"brev", Unary<Op::kReverseBits>},
    {"bfind", FindTopBit},
};

}  // namespace

bool TranslateBitOperation(Context& c) {
  for (auto [opcode, translate] : kForms) {
    if (opcode != c.opcode()) continue;
    const Type type = c.TakeType();
    if (type.is_float() && translate != Move && translate != Select) {
      c.Refuse();
    } else {
      translate(c, type);
    }
    return true;
  }
  return false;
}

}  // namespace xla::sim::ptx
