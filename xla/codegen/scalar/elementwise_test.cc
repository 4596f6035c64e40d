// Runs every operation on every type through the back end and the simulator,
// and compares with the interpreter.
#include "xla/codegen/scalar/elementwise.h"

#include <cmath>
#include <cstdint>
#include <limits>
#include <memory>
#include <random>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "mlir/IR/BuiltinOps.h"
#include "mlir/IR/Verifier.h"
#include "mlir/Parser/Parser.h"
#include "xla/codegen/backend/backend.h"
#include "xla/hlo/element_conversion.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/text/printer.h"
#include "xla/interpreter/interpreter.h"
#include "xla/runtime/host_run.h"
#include "xla/runtime/platform.h"

namespace xla {
namespace {

using enum PrimitiveType;
using ::testing::HasSubstr;

constexpr PrimitiveType kTypes[] = {
    kPred,       kS2,       kS4,       kS8,         kS16,           kS32,
    kS64,        kU2,       kU4,       kU8,         kU16,           kU32,
    kU64,        kF16,      kBF16,     kF32,        kF64,           kF4E2M1FN,
    kF8E3M4,     kF8E4M3,   kF8E4M3FN, kF8E4M3FNUZ, kF8E4M3B11FNUZ, kF8E5M2,
    kF8E5M2FNUZ, kF8E8M0FNU};
constexpr int kEdges = 32;  // All pairs of these, and as many random values.
constexpr int kCount = 2 * kEdges * kEdges;
constexpr int kThreads = 128;

// A module with the parameters x, y and z, whose root gathers one instance of
// each operation that is defined on `type`.
std::unique_ptr<HloModule> AllOperations(PrimitiveType type) {
  std::string body;
  std::vector<std::string> names;
  std::vector<std::string> shapes;
  const auto add = [&](PrimitiveType result, std::string_view text) {
    names.push_back(absl::StrCat("v", names.size()));
    shapes.push_back(absl::StrCat(result, "[", kCount, "]"));
    absl::StrAppend(&body, names.back(), " = ", shapes.back(), " ", text, "\n");
  };
  const auto add_each = [&](std::string_view operands, std::string_view list) {
    for (std::string_view name : absl::StrSplit(list, ' ')) {
      add(type, absl::StrCat(name, operands));
    }
  };
  for (const char* direction : {"EQ", "NE", "GE", "GT", "LE", "LT"}) {
    const auto compare = absl::StrCat("compare(x, y), direction=", direction);
    add(kPred, compare);
    if (IsFloat(type)) add(kPred, compare + ", type=TOTALORDER");
  }
  add(type, "select(v0, y, z)");
  add(type, "clamp(x, y, z)");
  add(type, "copy(x)");
  add_each("(x, y)", "add multiply maximum minimum");
  for (const PrimitiveType to : kTypes) {
    add(to, "convert(x)");
    if (BitWidth(to) == BitWidth(type)) add(to, "bitcast-convert(x)");
  }
  if (type != kPred) {
    add_each("(x)", "abs negate sign");
    add_each("(x, y)", "subtract divide remainder power");
  }
  if (!IsFloat(type)) {
    add(type, "not(x)");
    add_each("(x, y)", "and or xor");
  }
  if (IsInteger(type)) {
    add_each("(x)", "count-leading-zeros popcnt");
    add_each("(x, y)",
             "mulhi shift-left shift-right-arithmetic shift-right-logical");
  }
  if (IsFloat(type)) {
    add_each(
        "(x)",
        "acos acosh asin asinh atanh cbrt ceil cosine cosh erf exponential "
        "exponential-minus-one floor imag log log-plus-one logistic real "
        "round-nearest-afz round-nearest-even rsqrt sine sinh sqrt tan "
        "tanh");
    add(type, "atan2(x, y)");
    add(*ParsePrimitiveType(absl::StrCat("u", BitWidth(type))),
        "bitcast-convert(y)");
    // A copy, as `names` grows.
    // NOLINTNEXTLINE(performance-unnecessary-copy-initialization)
    const std::string random = names.back();
    for (const PrimitiveType to : {kS4, kS8, kU32, kBF16, kF8E4M3FN}) {
      add(to, absl::StrCat("stochastic-convert(x, ", random, ")"));
    }
    add(kPred, "is-finite(x)");
    for (const char* format : {"5, mantissa_bits=2", "8, mantissa_bits=7",
                               "2, mantissa_bits=0", "11, mantissa_bits=52"}) {
      add(type, absl::StrCat("reduce-precision(x), exponent_bits=", format));
    }
  }
  const std::string shape = absl::StrCat(type, "[", kCount, "]");
  return ParseHloModule(absl::StrCat("HloModule m\nENTRY e {\nx = ", shape,
                                     " parameter(0)\ny = ", shape,
                                     " parameter(1)\nz = ", shape,
                                     " parameter(2)\n", body, "ROOT r = (",
                                     absl::StrJoin(shapes, ", "), ") tuple(",
                                     absl::StrJoin(names, ", "), ")\n}"))
      .value();
}

// The bits of kEdges values at which operations change their behaviour.
std::vector<uint64_t> EdgeValues(PrimitiveType type) {
  const int width = BitWidth(type);
  const uint64_t top = uint64_t{1} << (width - 1);
  std::vector<uint64_t> edges;
  if (IsFloat(type)) {
    const double infinity = std::numeric_limits<double>::infinity();
    edges = {1, LowBits(EncodeFloat(type, infinity) - 1, width)};
    for (const double value :
         {0.0, 0.5, 0.625, 1.0, 2.5, 3.0, 88.0, 128.0, 256.0, 0x1p15, 0x1p31,
          0x1p63, infinity, std::numeric_limits<double>::quiet_NaN()}) {
      edges.push_back(EncodeFloat(type, value));
    }
    for (int i = 0; i < kEdges / 2; ++i) edges.push_back(edges[i] ^ top);
    return edges;
  }
  edges = {0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 63, 64, 65, 100, top - 2, top - 1};
  for (int i = 0; i < kEdges / 2; ++i) edges.push_back(~edges[i]);
  for (uint64_t& edge : edges) edge &= top - 1 + top;
  return edges;
}

std::vector<Literal> Inputs(PrimitiveType type) {
  const std::vector<uint64_t> edges = EdgeValues(type);
  std::vector<Literal> inputs(3, Literal(Shape(type, {kCount})));
  for (int i = 0; i < kEdges * kEdges; ++i) {
    inputs[0].SetBits(i, edges[i / kEdges]);
    inputs[1].SetBits(i, edges[i % kEdges]);
    inputs[2].SetBits(i, edges[(i / kEdges + 3 * i) % kEdges]);
  }
  std::mt19937_64 random(static_cast<int>(type));
  for (Literal& input : inputs) {
    for (int i = kEdges * kEdges; i < kCount; ++i) {
      input.SetBits(i, random() >> (64 - BitWidth(type)));
      if (!IsFloat(type) || BitWidth(type) <= 8 || i % 4 == 0) continue;
      const auto digits = static_cast<double>(static_cast<int64_t>(random()));
      input.SetFromDouble(i, std::ldexp(digits, i % 11 - 66));  // Up to 128.
    }
  }
  // Every value of a type that has few.
  for (int i = 0; BitWidth(type) <= 8 && i < 1 << BitWidth(type); ++i) {
    inputs[0].SetBits(kCount - 1 - i, i);
  }
  return inputs;
}

int AllowedUlps(const HloInstruction& instruction) {
  const bool approximate =
      instruction.opcode() == HloOpcode::kDivide ||
      instruction.opcode() == HloOpcode::kPower ||
      instruction.opcode() == HloOpcode::kAtan2 ||
      (instruction.opcode() != HloOpcode::kSqrt &&
       FindAttribute(instruction.opcode(), "result_accuracy").has_value());
  if (!approximate) return 0;
  return BitWidth(instruction.shape().element_type()) <= 16 ? 1 : 4;
}

bool Matches(const HloInstruction& instruction, uint64_t actual,
             uint64_t expected) {
  const PrimitiveType type = instruction.shape().element_type();
  if (actual == expected || !IsFloat(type)) return actual == expected;
  const double value = DecodeFloat(type, actual);
  const double wanted = DecodeFloat(type, expected);
  if (std::isnan(value) || std::isnan(wanted)) {
    return std::isnan(value) && std::isnan(wanted);
  }
  // This type writes a NaN, whose sign is open, as a zero.
  if (type == kF4E2M1FN && value == 0 && wanted == 0) {
    return instruction.opcode() != HloOpcode::kConvert;
  }
  // Where e^-x overflows, the logistic function gives 0 for a denormal.
  if (instruction.opcode() == HloOpcode::kLogistic && actual == 0) {
    return expected >> FormatOf(type).mantissa_bits == 0;
  }
  const uint64_t ulps = std::max(actual, expected) - std::min(actual, expected);
  return ulps <= static_cast<uint64_t>(AllowedUlps(instruction));
}

class Kernels {
 public:
  Kernels() {
    context_.allowUnregisteredDialects();
    LoadBackendDialects(context_);
  }

  // Parses `text`, and puts `computation` in place of its "test.call".
  absl::Status Build(std::string_view text, const HloComputation& computation) {
    module_ = mlir::parseSourceString<mlir::ModuleOp>(text, &context_);
    mlir::Operation* call = nullptr;
    module_->walk([&](mlir::Operation* op) {
      if (op->getName().getStringRef() == "test.call") call = op;
    });
    mlir::ImplicitLocOpBuilder b(call->getLoc(), call);
    auto results = EmitScalarComputation(b, computation, call->getOperands());
    if (!results.ok()) return results.status();
    EXPECT_TRUE(mlir::ValueRange(*results).getTypes() ==
                call->getResultTypes());
    call->replaceAllUsesWith(*results);
    call->erase();
    EXPECT_TRUE(mlir::succeeded(mlir::verify(*module_)));
    return absl::OkStatus();
  }

  std::string TypeName(PrimitiveType type) {
    mlir::Builder b(&context_);
    std::string name;
    llvm::raw_string_ostream(name) << ElementType(b, type);
    return name;
  }

  mlir::ModuleOp module() { return *module_; }

 private:
  mlir::MLIRContext context_{mlir::MLIRContext::Threading::DISABLED};
  mlir::OwningOpRef<mlir::ModuleOp> module_;
};

// The same graph on scalars.
std::unique_ptr<HloModule> OnScalars(const HloModule& module) {
  return ParseHloModule(
             absl::StrReplaceAll(PrintHloModule(module),
                                 {{absl::StrCat("[", kCount, "]{0}"), "[]"},
                                  {absl::StrCat("[", kCount, "]"), "[]"}}))
      .value();
}

// A kernel in which each thread takes one element of each of `arrays`, of
// which the first three are read and the rest written.
std::string KernelText(Kernels& kernels, const std::vector<Shape>& arrays,
                       bool nvidia) {
  std::vector<std::string> parameters;
  std::vector<std::string> types;
  std::string loads;
  std::string stores;
  for (size_t i = 0; i < arrays.size(); ++i) {
    const PrimitiveType type = arrays[i].element_type();
    parameters.push_back(absl::StrCat("%p", i, ": !llvm.ptr<1>"));
    types.push_back(kernels.TypeName(type));
    std::string text =
        "%a$N = llvm.getelementptr %p$N[%i] : (!llvm.ptr<1>, i32) -> "
        "!llvm.ptr<1>, $T\n";
    if (i < 3) {
      text += type == kPred ? "%b$N = llvm.load %a$N : !llvm.ptr<1> -> i8\n"
                              "%x$N = llvm.trunc %b$N : i8 to i1\n"
                            : "%x$N = llvm.load %a$N : !llvm.ptr<1> -> $T\n";
    } else {
      text += type == kPred ? "%b$N = llvm.zext %r#$R : i1 to i8\n"
                              "llvm.store %b$N, %a$N : i8, !llvm.ptr<1>\n"
                            : "llvm.store %r#$R, %a$N : $T, !llvm.ptr<1>\n";
    }
    (i < 3 ? loads : stores) +=
        absl::StrReplaceAll(text, {{"$N", absl::StrCat(i)},
                                   {"$R", absl::StrCat(i - 3)},
                                   {"$T", types.back()}});
  }
  return absl::StrCat(
      "llvm.func @k(", absl::StrJoin(parameters, ", "),
      ") attributes {tile.threads = ", kThreads, "} {\n",
      nvidia ? "%t = nvvm.read.ptx.sreg.tid.x : i32\n"
               "%g = nvvm.read.ptx.sreg.ctaid.x : i32\n"
             : "%t = rocdl.workitem.id.x : i32\n"
               "%g = rocdl.workgroup.id.x : i32\n",
      "%n = arith.constant ", kThreads, " : i32\n",
      "%first = arith.muli %g, %n : i32\n%i = arith.addi %first, %t : i32\n",
      loads, "%r:", arrays.size() - 3, " = \"test.call\"(%x0, %x1, %x2) : (",
      absl::StrJoin(types.begin(), types.begin() + 3, ", "), ") -> (",
      absl::StrJoin(types.begin() + 3, types.end(), ", "), ")\n", stores,
      "llvm.return\n}");
}

Executable OneLaunch(const DeviceCode& code, std::string_view target,
                     const std::vector<Shape>& arrays) {
  Executable executable;
  executable.target = target;
  executable.binaries.push_back({Blob(code.image), Blob(code.ptx)});
  executable.kernels.push_back({.name = "k", .block_size = kThreads});
  LaunchThunk launch = {.blocks = kCount / kThreads};
  for (int i = 0; i < std::ssize(arrays); ++i) {
    const bool written = i >= 3;
    const int64_t size = arrays[i].byte_size();
    executable.allocations.push_back(
        {written ? Allocation::Kind::kOutput : Allocation::Kind::kParameter,
         size});
    (written ? executable.signature.results : executable.signature.parameters)
        .push_back({arrays[i].WithRowMajorLayout(), i, written ? 0 : i});
    launch.arguments.push_back({{i, 0, size}, written});
  }
  executable.thunks.push_back({"k", launch});
  return executable;
}

class ElementwiseTest
    : public testing::TestWithParam<std::tuple<const char*, PrimitiveType>> {};

TEST_P(ElementwiseTest, AgreesWithTheInterpreter) {
  const auto [target, type] = GetParam();
  const DeviceDescription& device = *FindDevice(target).value();
  if (!CheckBackendIsBuilt(device).ok()) GTEST_SKIP();
  const std::unique_ptr<HloModule> module = AllOperations(type);
  const HloInstruction& root = *module->entry()->root();
  const std::vector<Literal> inputs = Inputs(type);
  std::vector<Shape> arrays(3, inputs[0].shape());
  for (const Shape& shape : root.shape().tuple_shapes()) {
    arrays.push_back(shape);
  }

  Kernels kernels;
  ASSERT_EQ(kernels.Build(
                KernelText(kernels, arrays, device.vendor == Vendor::kNvidia),
                *OnScalars(*module)->entry()),
            absl::OkStatus());
  DeviceCode code = CompileToObject(kernels.module(), device).value();
  ASSERT_EQ(LinkObject(code, device), absl::OkStatus());
  const auto simulator = OpenSimulator(target);
  ASSERT_EQ(simulator.status(), absl::OkStatus());
  const auto actual =
      RunExecutable(**simulator, OneLaunch(code, target, arrays), inputs);
  ASSERT_EQ(actual.status(), absl::OkStatus());

  const std::vector<Literal> expected = Evaluate(*module, inputs)->Leaves();
  for (int64_t k = 0; k < root.operand_count(); ++k) {
    for (int i = 0; i < kCount; ++i) {
      if (Matches(*root.operand(k), (*actual)[k].GetBits(i),
                  expected[k].GetBits(i))) {
        continue;
      }
      ADD_FAILURE() << PrintHloInstruction(*root.operand(k)) << " gives "
                    << (*actual)[k].Element(i).ToString() << ", not "
                    << expected[k].Element(i).ToString()
                    << ", at x = " << inputs[0].Element(i).ToString()
                    << ", y = " << inputs[1].Element(i).ToString();
      break;
    }
  }
}

std::string CaseName(
    const testing::TestParamInfo<ElementwiseTest::ParamType>& info) {
  return absl::StrCat(std::get<0>(info.param), "_", std::get<1>(info.param));
}

INSTANTIATE_TEST_SUITE_P(, ElementwiseTest,
                         testing::Combine(testing::Values("sm_90a", "gfx942"),
                                          testing::ValuesIn(kTypes)),
                         CaseName);
// sm_80 lacks the bf16 arithmetic that later chips have.
INSTANTIATE_TEST_SUITE_P(
    Older, ElementwiseTest,
    testing::Combine(testing::Values("sm_80"),
                     testing::Values(kS64, kF16, kBF16, kF32, kF64, kF8E4M3FN)),
    CaseName);

// Text in which `computation` is called on tensors.
std::string TensorCall(Kernels& kernels, const HloComputation& computation) {
  const auto name = [&](std::string* out, const Shape& shape) {
    absl::StrAppend(out, "tensor<2x4x", kernels.TypeName(shape.element_type()),
                    ">");
  };
  std::vector<Shape> inputs;
  std::vector<std::string> uses;
  for (const HloInstruction* parameter : computation.parameters()) {
    for (const Shape& leaf : parameter->shape().Leaves()) {
      uses.push_back(absl::StrCat("%x#", inputs.size()));
      inputs.push_back(leaf);
    }
  }
  const std::string types = absl::StrJoin(inputs, ", ", name);
  return absl::StrCat(
      "%x:", inputs.size(), " = \"test.source\"() : () -> (", types, ")\n",
      "\"test.call\"(", absl::StrJoin(uses, ", "), ") : (", types, ") -> (",
      absl::StrJoin(computation.root()->shape().Leaves(), ", ", name), ")");
}

absl::Status BuildOnTensors(Kernels& kernels, const HloModule& module) {
  const HloComputation& entry = *module.entry();
  return kernels.Build(TensorCall(kernels, entry), entry);
}

TEST(ScalarComputationTest, EveryOperationTakesTensors) {
  for (const PrimitiveType type : kTypes) {
    Kernels kernels;
    EXPECT_EQ(BuildOnTensors(kernels, *OnScalars(*AllOperations(type))),
              absl::OkStatus());
  }
}

TEST(ScalarComputationTest, FollowsTuplesCallsAndConstants) {
  Kernels kernels;
  ASSERT_EQ(BuildOnTensors(kernels, *ParseHloModule(R"(HloModule m
    pair {
      c = f32[] constant(-0)
      d = u8[] constant(200)
      ROOT t = (f32[], u8[]) tuple(c, d)
    }
    ENTRY e {
      p = ((s32[], f16[]), f32[]) parameter(0)
      x = f32[] get-tuple-element(p), index=1
      inner = (s32[], f16[]) get-tuple-element(p), index=0
      both = (f32[], u8[]) call(), to_apply=pair
      c = f32[] get-tuple-element(both), index=0
      c1 = f32[1] broadcast(c), dimensions={}
      c0 = f32[] reshape(c1)
      y = f32[] subtract(x, c0)
      ROOT r = (f32[], (s32[], f16[]), (f32[], u8[])) tuple(y, inner, both)
    })")
                                         .value()),
            absl::OkStatus());
  std::string text;
  llvm::raw_string_ostream(text) << kernels.module();
  EXPECT_THAT(text, HasSubstr("dense<-0.000000e+00> : tensor<2x4xf32>"));
  EXPECT_THAT(text, HasSubstr("dense<-56> : tensor<2x4xi8>"));
  EXPECT_THAT(text, HasSubstr("arith.subf %0#2, %cst"));
}

TEST(ScalarComputationTest, NamesWhatItCannotDo) {
  const auto error = [](std::string_view line) {
    Kernels kernels;
    const auto module = ParseHloModule(absl::StrCat(
        "HloModule m\nENTRY e {\nx = f32[] parameter(0)\nbad = ", line,
        "\nROOT r = f32[] negate(x)\n}"));
    return std::string(BuildOnTensors(kernels, *module.value()).message());
  };
  EXPECT_THAT(error("c64[] convert(x)"), HasSubstr("%bad: the type c64"));
  EXPECT_THAT(error("f32[2] broadcast(x), dimensions={}"),
              HasSubstr("%bad: an array"));
  EXPECT_THAT(error("f32[] dot(x, x)"), HasSubstr("dot %bad: this operation"));
}

}  // namespace
}  // namespace xla
