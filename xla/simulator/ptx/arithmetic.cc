// Arithmetic, comparisons and conversions.
#include <optional>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "xla/simulator/ptx/context.h"

namespace xla::sim::ptx {
namespace {

std::optional<Rounding> TakeRounding(Context& c) {
  return c.TakeOneOf<Rounding>({{"rn", Rounding::kNearestEven},
                                {"rz", Rounding::kZero},
                                {"rm", Rounding::kDown},
                                {"rp", Rounding::kUp}});
}

Operation TakeFloatOperation(Context& c, Op op, Type type) {
  return {.op = op,
          .type = type,
          .rounding = TakeRounding(c).value_or(Rounding::kNearestEven),
          .flush_subnormals = c.Take("ftz"),
          .saturate = c.Take("sat")};
}

Register ReadPart(Context& c, int index, DataType type, int part) {
  if (type.count == 1) return c.Read(index, type.element);
  return c.builder().Extract(c.Read(index, Unsigned(type.bits())),
                             part * type.element.bits, type.element.bits);
}

// Applies `compute` to each element of `arity` operands, packed or not.
void Map(Context& c, DataType type, int arity,
         absl::FunctionRef<Register(Registers)> compute) {
  Registers results;
  for (int part = 0; part < type.count; ++part) {
    Registers in;
    for (int i = 1; i <= arity; ++i) in.push_back(ReadPart(c, i, type, part));
    results.push_back(compute(in));
  }
  c.Write(Unsigned(type.bits()), c.builder().Pack(results, type.element.bits));
}

Register Relu(Builder& b, Type type, Register value) {
  return b.Compute(type.is_float() ? Op::kMaxOrNan : Op::kMax, type,
                   {value, b.Constant(0)});
}

// The "approx" forms give the correctly rounded result, which their error
// bounds allow.
void FloatArithmetic(Context& c, Op op, DataType type, int arity) {
  Builder& b = c.builder();
  if (op == Op::kMin && c.Take("NaN")) op = Op::kMinOrNan;
  if (op == Op::kMax && c.Take("NaN")) op = Op::kMaxOrNan;
  const Operation operation = TakeFloatOperation(c, op, type.element);
  const bool approximate = (op == Op::kDiv || arity == 1) && c.Take("approx");
  const bool relu = op == Op::kMulAdd && c.Take("relu");
  if (op == Op::kDiv) c.Take("full");
  Map(c, type, arity, [&](Registers in) {
    if (op == Op::kDiv && arity == 1) {
      in = {b.FloatConstant(type.element, 1), in[0]};
    } else if (op == Op::kDiv && approximate) {
      // It multiplies by a reciprocal, which is zero for these divisors.
      Register huge = b.Compare(kGreater, kF32, b.Abs(kF32, in[1]),
                                b.FloatConstant(kF32, 0x1p126));
      Register infinity = b.CopySign(kF32, b.Constant(kF32.infinity()), in[1]);
      in[1] = b.Select(huge, infinity, in[1]);
    }
    Register result = b.Compute(operation, in);
    return relu ? Relu(b, type.element, result) : result;
  });
}

// Adds or subtracts with the carry flag, which is a borrow when subtracting.
Register WithCarry(Context& c, Op op, Type type, Register x, Register y,
                   bool carry_in, bool carry_out) {
  Builder& b = c.builder();
  const Register flag = c.Find("%carry", Symbol::kRegister).value;
  const Type bits = Unsigned(type.bits);
  const int wrapped = op == Op::kAdd ? kLess : kGreater;
  Register partial = b.Compute(op, bits, {x, y});
  Register result =
      b.Compute(op, bits, {partial, carry_in ? flag : b.Constant(0)});
  if (carry_out) {
    b.Assign(flag, b.Compute(Op::kOr, kPred,
                             {b.Compare(wrapped, bits, partial, x),
                              b.Compare(wrapped, bits, result, partial)}));
  }
  return result;
}

void IntegerMultiply(Context& c, Type type, bool adds, bool carry_in) {
  Builder& b = c.builder();
  Register x = c.Read(1, type), y = c.Read(2, type);
  Op op = Op::kMul;
  if (type.bits < 64 && c.Take("wide")) {
    const Type wide = {type.kind, static_cast<uint8_t>(2 * type.bits)};
    x = b.Convert(wide, type, x);
    y = b.Convert(wide, type, y);
    type = wide;
  } else if (c.Take("hi")) {
    op = Op::kMulHigh;
  } else {
    c.Require("lo");
  }
  if (!adds) return c.Write(type, b.Compute(op, type, {x, y}));
  const Register z = c.Read(3, type);
  const bool carry_out = c.Take("cc");
  if (op == Op::kMul && !carry_in && !carry_out) {
    return c.Write(type, b.Compute(Op::kMulAdd, type, {x, y, z}));
  }
  c.Write(type, WithCarry(c, Op::kAdd, type, b.Compute(op, type, {x, y}), z,
                          carry_in, carry_out));
}

void IntegerArithmetic(Context& c, Op op, DataType type, bool carry_in) {
  Builder& b = c.builder();
  const Type element = type.element;
  if (op == Op::kMul || op == Op::kMulAdd) {
    if (type.count > 1) c.Refuse();
    return IntegerMultiply(c, element, op == Op::kMulAdd, carry_in);
  }
  const bool carry_out = (op == Op::kAdd || op == Op::kSub) && c.Take("cc");
  const bool relu = (op == Op::kMin || op == Op::kMax) && c.Take("relu");
  Map(c, type, 2, [&](Registers in) {
    if (carry_in || carry_out) {
      return WithCarry(c, op, element, in[0], in[1], carry_in, carry_out);
    }
    Register result = b.Compute(op, element, in);
    return relu ? Relu(b, element, result) : result;
  });
}

void ChangeSign(Context& c) {
  Builder& b = c.builder();
  const DataType type = c.TakeDataType();
  const Type element = type.element;
  const bool flush = element.is_float() && c.Take("ftz");
  Map(c, type, 1, [&](Registers in) {
    if (flush) {
      in[0] =
          b.Compute({.op = Op::kMul, .type = element, .flush_subnormals = true},
                    {in[0], b.FloatConstant(element, 1)});
    }
    return c.opcode() == "neg" ? b.Negate(element, in[0])
                               : b.Abs(element, in[0]);
  });
}

uint8_t TakeRelations(Context& c) {
  std::optional<int> relations =
      c.TakeOneOf<int>({{"eq", kEqual},
                        {"ne", kLess | kGreater},
                        {"lt", kLess},
                        {"le", kLess | kEqual},
                        {"gt", kGreater},
                        {"ge", kGreater | kEqual},
                        {"lo", kLess},
                        {"ls", kLess | kEqual},
                        {"hi", kGreater},
                        {"hs", kGreater | kEqual},
                        {"equ", kUnordered | kEqual},
                        {"neu", kUnordered | kLess | kGreater},
                        {"ltu", kUnordered | kLess},
                        {"leu", kUnordered | kLess | kEqual},
                        {"gtu", kUnordered | kGreater},
                        {"geu", kUnordered | kGreater | kEqual},
                        {"num", kLess | kEqual | kGreater},
                        {"nan", kUnordered}});
  if (!relations) c.Refuse();
  return relations.value_or(0);
}

// Returns one predicate for each packed element. With `complement`, a scalar
// comparison gives its negation as the second.
Registers Comparison(Context& c, DataType type, bool complement) {
  Builder& b = c.builder();
  const Operation compare = {.op = Op::kCompare,
                             .type = type.element,
                             .relations = TakeRelations(c),
                             .flush_subnormals = c.Take("ftz")};
  Registers results;
  for (int part = 0; part < type.count; ++part) {
    results.push_back(b.Compute(
        compare, {ReadPart(c, 1, type, part), ReadPart(c, 2, type, part)}));
  }
  if (complement && type.count == 1)
    results.push_back(b.Not(kPred, results[0]));
  if (std::optional<Op> combine = c.TakeOneOf<Op>(
          {{"and", Op::kAnd}, {"or", Op::kOr}, {"xor", Op::kXor}})) {
    for (Register& result : results) {
      result = b.Compute(*combine, kPred, {result, c.Read(3, kPred)});
    }
  }
  return results;
}

void SetPredicate(Context& c) {
  const Operand& target = c.operand(0);
  const bool pair = target.kind == Operand::kPair;
  const Registers results = Comparison(c, c.TakeDataType(), pair);
  if (!pair) return c.Write(kPred, results[0]);
  c.Write(target.elements[1], kPred, results[1]);
  c.Write(target.elements[0], kPred, results[0]);
}

void Set(Context& c) {
  Builder& b = c.builder();
  const DataType to = c.TakeDataType(), from = c.TakeDataType();
  const int bits = to.bits() / from.count;
  const Register yes = to.element.is_float() ? b.FloatConstant(to.element, 1)
                                             : b.Constant(LowBits(bits));
  Registers results = Comparison(c, from, false);
  for (Register& result : results) {
    result = b.Select(result, yes, b.Constant(0));
  }
  c.Write(Unsigned(to.bits()), b.Pack(results, bits));
}

void TestProperty(Context& c) {
  const std::optional<int> classes = c.TakeOneOf<int>({{"finite", 0x1f8},
                                                       {"infinite", 0x204},
                                                       {"number", 0x3fc},
                                                       {"notanumber", 0x003},
                                                       {"normal", 0x168},
                                                       {"subnormal", 0x090}});
  const Type type = c.TakeType();
  if (!classes || !type.is_float()) return c.Refuse();
  Builder& b = c.builder();
  c.Write(kPred, b.IsInClass(type, c.Read(1, type), b.Constant(*classes)));
}

void Convert(Context& c) {
  Builder& b = c.builder();
  const DataType packed = c.TakeDataType();
  const DataType source = c.TakeDataType();
  const Type to = packed.element, from = source.element;
  if (source.count > 1 && (from.bits != 8 || packed.count == 1)) c.Refuse();
  if (to == kE4m3 || to == kE5m2) return c.Refuse();
  Operation operation = TakeFloatOperation(c, Op::kConvert, to);
  operation.from = from;
  if (c.Take("rna")) operation.rounding = Rounding::kNearestAway;
  if (from.is_float()) {
    if (auto rounding = c.TakeOneOf<Rounding>({{"rni", Rounding::kNearestEven},
                                               {"rzi", Rounding::kZero},
                                               {"rmi", Rounding::kDown},
                                               {"rpi", Rounding::kUp}})) {
      operation.rounding = *rounding;
      if (to == from) operation.op = Op::kRoundToIntegral;
    }
  }
  const bool relu = to.is_float() && c.Take("relu");
  const bool finite = to.is_float() && c.Take("satfinite");
  // The first operand of a packing conversion becomes the upper half.
  Registers results;
  for (int index = packed.count; index > 0; --index) {
    const Register operand =
        source.count == 1
            ? c.Read(index, from)
            : b.Extract(c.Read(1, Unsigned(16)), 8 * (packed.count - index), 8);
    Register value = b.Compute(operation, {operand});
    if (relu) value = Relu(b, to, value);
    if (finite) {
      const Register largest = b.Constant(to.infinity() - 1);
      value = b.Compute(Op::kMinOrNan, to, {value, largest});
      value = b.Compute(Op::kMaxOrNan, to, {value, b.Negate(to, largest)});
    }
    results.push_back(value);
  }
  if (to == kTf32) {
    const Register padding = b.Constant(32 - kTf32.bits);
    return c.Write(kU32,
                   b.Compute(Op::kShiftLeft, kU32, {results[0], padding}));
  }
  c.Write(packed.count == 1 ? to : Unsigned(packed.bits()),
          b.Pack(results, to.bits));
}

struct Form {
  enum Types { kAny, kIntegers, kFloats, kWithCarry };

  std::string_view opcode;
  Op op;
  int arity;
  Types types;
};

constexpr Form kForms[] = {
    {"add", Op::kAdd, 2, Form::kAny},
    {"sub", Op::kSub, 2, Form::kAny},
    {"mul", Op::kMul, 2, Form::kAny},
    {"mad", Op::kMulAdd, 3, Form::kAny},
    {"div", Op::kDiv, 2, Form::kAny},
    {"min", Op::kMin, 2, Form::kAny},
    {"max", Op::kMax, 2, Form::kAny},
    {"rem", Op::kRem, 2, Form::kIntegers},
    {"addc", Op::kAdd, 2, Form::kWithCarry},
    {"subc", Op::kSub, 2, Form::kWithCarry},
    {"madc", Op::kMulAdd, 3, Form::kWithCarry},
    {"fma", Op::kMulAdd, 3, Form::kFloats},
    {"rcp", Op::kDiv, 1, Form::kFloats},
    {"sqrt", Op::kSqrt, 1, Form::kFloats},
    {"rsqrt", Op::kRsqrt, 1, Form::kFloats},
    {"ex2", Op::kExp2, 1, Form::kFloats},
    {"lg2", Op::kLog2, 1, Form::kFloats},
    {"sin", Op::kSin, 1, Form::kFloats},
    {"cos", Op::kCos, 1, Form::kFloats},
    {"tanh", Op::kTanh, 1, Form::kFloats},
};

}  // namespace

bool TranslateArithmetic(Context& c) {
  const std::string_view opcode = c.opcode();
  for (const Form& form : kForms) {
    if (form.opcode != opcode) continue;
    const DataType type = c.TakeDataType();
    const bool is_float = type.element.is_float();
    if (form.types != Form::kAny && is_float != (form.types == Form::kFloats)) {
      c.Refuse();
    } else if (is_float) {
      FloatArithmetic(c, form.op, type, form.arity);
    } else {
      IntegerArithmetic(c, form.op, type, form.types == Form::kWithCarry);
    }
    return true;
  }
  if (opcode == "neg" || opcode == "abs") {
    ChangeSign(c);
  } else if (opcode == "copysign") {
    const Type type = c.TakeType();
    c.Write(type, c.builder().CopySign(type, c.Read(2, type), c.Read(1, type)));
  } else if (opcode == "setp") {
    SetPredicate(c);
  } else if (opcode == "set") {
    Set(c);
  } else if (opcode == "testp") {
    TestProperty(c);
  } else if (opcode == "cvt") {
    Convert(c);
  } else {
    return false;
  }
  return true;
}

}  // namespace xla::sim::ptx
