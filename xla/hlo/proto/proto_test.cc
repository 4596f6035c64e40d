#include <random>
#include <string>
#include <string_view>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_replace.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "xla/hlo/proto/hlo_proto.h"
#include "xla/hlo/text/parser.h"
#include "xla/hlo/text/printer.h"
#include "xla/hlo/verifier.h"

namespace xla {
namespace {

using ::testing::HasSubstr;

// Every kind of attribute, spelled as the reader of protos spells it.
constexpr std::string_view kEverything = R"hlo(
HloModule m, is_scheduled=true, input_output_alias={{}: (0, {}, must-alias)}, entry_computation_layout={(f32[4,4]{0,1}, s32[<=4,?]{1,0})->f32[4,4]{1,0}}, buffer_donor={(1, {})}, frontend_attributes={a="b"}

FileNames
1 "a.py"

FunctionNames
1 "f"

FileLocations
1 {file_name_id=1 function_name_id=1 line=3 end_line=4 column=0 end_column=9}

StackFrames
1 {file_location_id=1 parent_frame_id=1}

f { ROOT x = f32[] parameter(0) }, execution_thread="side"
g { ROOT y = f32[] parameter(0) }
h { ROOT z = f32[] parameter(0) }
ENTRY e {
  q = s32[<=4,?]{1,0} parameter(1), parameter_replication={true}
  p = f32[4,4]{0,1:T(2,*)(2)L(4)E(32)S(1)SC(0:1,2)M(8)} parameter(0), sharding={devices=[2,2,2]<=[2,4]T(1,0) last_tile_dims={manual} shard_as 3 metadata={{op_name="a"}}}
  c = (s4[3]{0}, bf16[2,2]{0,1}, c64[], pred[0]{0}) constant(({-1, 2, 7}, {{1, 2}, {3, -inf}}, (1, 2), {})), sharding={{replicated}, {maximal device=1}, {devices=[2,1]1,0}, {unknown}}
  big = f32[100]{0} constant({...})
  t = pred[] constant(true), metadata={op_name="a\"b" source_line=3 stack_frame_id=1 profile_type={1} metadata_payload="x"}
  n = f32[] exponential(p), result_accuracy={tolerance={atol=0.5,rtol=0,ulps=2}}, control-predecessors={c}, statistics={visualizing_index=1,a=2.5}, origin={{"a" {1,2}}}
  m = f32[] negate(p), sharding={mesh['a'=2,'b'=4], device_ids=([2,4]T(1,0)), [{'a', ?}, {'b':(1)2}], manual={'b':(2)2}}, frontend_attributes={a="{",b={"x":1}}, backend_config="\377"
  cv = f32[] convolution(p, p), window={size=2 stride=2 pad=1_-1 lhs_dilate=3 rhs_dilate=4 rhs_reversal=1}, dim_labels=b?0f_o0i->0fb, feature_group_count=2, operand_precision={high,highest}, convolution_kind=dgrad, sparsity_config={rhs={sparsity=2x4 dimension=1 stride=1}}
  d = f32[] ragged-dot(p, p, p), lhs_contracting_dims={1}, rhs_contracting_dims={0}, lhs_ragged_dims={0}, algorithm=dot_bf16_bf16_f32_x9
  ga = f32[] gather(p, p), offset_dims={1}, collapsed_slice_dims={}, start_index_map={0}, index_vector_dim=0, slice_sizes={1,2}, indices_are_sorted=true
  sc = f32[] scatter(p, p, p), update_window_dims={}, inserted_window_dims={0}, scatter_dims_to_operand_dims={0}, index_vector_dim=2, to_apply=f
  w = f32[] while(p), condition=f, body=g
  ss = f32[] select-and-scatter(p, p, p), select=g, scatter=f
  if = f32[] conditional(t, p, p), true_computation=g, false_computation=f
  fu = f32[] fusion(p), kind=kInput, calls=h, output_to_operand_aliasing={{}: (0, {})}
  cc = f32[] custom-call(p), custom_call_target="t", literal=s32[2]{0} {1, 2}, operand_layout_constraints={f32[4,4]{0,1}}, api_version=API_VERSION_TYPED_FFI, padding_type=PADDING_SAME, called_computations={f,g}
  a1 = f32[] all-reduce(p), channel_id=2, replica_groups={{0,1},{2,3}}, to_apply=f
  a2 = f32[] all-to-all(p), replica_groups=[2,2]<=[2,2]T(1,0)
  a3 = f32[] all-to-all(p), replica_groups=mesh['a'=2], device_ids=(1,0) {'a'}
  cp = f32[] collective-permute(p), source_target_pairs={{0,1},{1,0}}
  do = f32[] domain(p), domain={kind="sharding", entry={manual}, exit={maximal_mesh[device_id=3]}}
  cs = f32[] copy-start(p), cross_program_prefetch_index=0
  k = f32[] topk(p), k=2, largest=false
  io = f32[] iota(), iota_dimension=1
  lt = pred[] compare(p, p), direction=LT, type=TOTALORDER
  ch = f32[] cholesky(p), lower=true
  tr = f32[] triangular-solve(p, p), lower=true, transpose_a=ADJOINT
  bn = f32[] batch-norm-training(p, p, p), epsilon=0.25, feature_index=1
  sn = f32[] scan(p, p), dimensions={0}, num_carries=1, is_associative=false, to_apply=f
  pa = f32[] pad(p, p), padding=1_-2_3x0_0_0
  ROOT s = f32[] slice(p), slice={[0:2], [1:4:2]}
})hlo";

Snapshot Parsed(std::string_view text) {
  return {ParseHloModule(text).value()};
}

absl::StatusOr<Snapshot> Read(std::string_view content) {
  const auto format = DetectProtoFormat(content);
  if (!format) return absl::NotFoundError("no proto");
  return ReadProto(content, *format, "m.pb");
}

TEST(ProtoTest, EveryFormatIsDetectedAndLosesNothing) {
  const Snapshot original = Parsed(kEverything);
  for (const ProtoMessage message :
       {ProtoMessage::kHloModuleProto, ProtoMessage::kHloProto,
        ProtoMessage::kHloSnapshot}) {
    for (const bool is_text : {false, true}) {
      const ProtoFormat format = {message, is_text};
      const std::string content = WriteProto(original, format).value();
      EXPECT_EQ(DetectProtoFormat(content), format);
      const absl::StatusOr<Snapshot> read = Read(content);
      ASSERT_TRUE(read.ok()) << read.status();
      EXPECT_EQ(PrintHloModule(*read->module),
                PrintHloModule(*original.module));
      EXPECT_TRUE(read->module->has_elided_constants());
    }
  }
}

TEST(ProtoTest, EveryAttributeOfEveryOpcodeHasAField) {
  for (int i = 0; i < kOpcodeCount; ++i) {
    const std::string content = absl::StrCat(
        "computations { instructions { shape { element_type: F32 } opcode: '",
        static_cast<HloOpcode>(i), "' dimensions: 0 comparison_direction: 'EQ'",
        " fusion_kind: 'kLoop' outfeed_shape { element_type: F32 } } }");
    const absl::Status status = Read(content).status();
    EXPECT_THAT(status.message(), testing::AnyOf("", HasSubstr("it takes"),
                                                 HasSubstr("it names")));
  }
}

TEST(ProtoTest, OtherFormatsAreNotTakenForProtos) {
  for (const std::string_view text :
       {"", "\nHloModule m: e { a = f32[] constant(1) }",
        "hlo { a = f32[] constant(1) }", "name (a: f32[]) -> f32[] {",
        "#loc = loc(unknown)\nmodule { func.func @main() }"}) {
    EXPECT_EQ(DetectProtoFormat(text), std::nullopt) << text;
  }
}

std::string FromHex(std::string_view hex) {
  std::string bytes;
  EXPECT_TRUE(absl::HexStringToBytes(hex, &bytes));
  return bytes;
}

// Put together from the field numbers, so that it depends on no writer.
TEST(ProtoTest, ReadsTheWireFormat) {
  const std::string content = FromHex(
      "0a016d"                // name: "m"
      "1a2d0a0165"            // computations { name: "e"
      "1226"                  //   instructions {
      "0a0163"                //     name: "c"
      "1208636f6e7374616e74"  //     opcode: "constant"
      "1a021004"              //     shape: s32[]
      "42070a021004220107"    //     literal: s32[] 7
      "980205"                //     id: 5
      "fa3f06756e75736564"    //     field 1023, which is unknown }
      "3005");                //   root_id: 5 }
  const absl::StatusOr<Snapshot> read = Read(content);
  ASSERT_TRUE(read.ok()) << read.status();
  EXPECT_EQ(PrintHloInstruction(*read->module->entry()->root()),
            "%c = s32[] constant(7)");
}

constexpr std::string_view kSmall = R"(# A comment.
name: "m" from_the_future { x: 1 y: [A, B] } payloads: "config"
computations {
  name: "e" root_id: 2
  instructions {
    name: "c" opcode: "constant" id: 1
    shape { element_type: S32 dimensions: [2, 2] }
    literal {
      shape { element_type: S32 dimensions: [2, 2] layout { minor_to_major: [0, 1] } }
      s32s: [1, 2, 3, 4]
    }
  }
  instructions {
    name: "a b" opcode: "negate" id: 2 operand_ids: 1 newer_field: "x"
    shape { element_type: S32 dimensions: [2, 2] }
    backend_config_payload { id: 0 }
  }
})";

TEST(ProtoTest, ReadsTextWithUnknownFieldsLayoutsAndPayloads) {
  const absl::StatusOr<Snapshot> read = Read(kSmall);
  ASSERT_TRUE(read.ok()) << read.status();
  const HloInstruction& root = *read->module->entry()->root();
  EXPECT_EQ(root.name(), "a_b");
  EXPECT_EQ(root.backend_config(), "config");
  EXPECT_EQ(root.operand(0)->literal(),
            ParseLiteral("s32[2,2] {{1, 3}, {2, 4}}").value());
}

TEST(ProtoTest, NamesWhatIsMalformed) {
  const struct {
    std::string_view from, to, message;
  } cases[] = {
      {"operand_ids: 1", "operand_ids: 9",
       "m.pb: in %e: negate %a b: an operand has the id 9"},
      {"operand_ids: 1", "operand_ids: 2", "no instruction before it"},
      {"operand_ids: 1", "operand_ids: [1, 1]", "takes 1 operand"},
      {"operand_ids: 1", "operand_ids: 1 control_predecessor_ids: 2",
       "a control predecessor has the id 2"},
      {"\"negate\"", "\"call\" called_computation_ids: 0",
       "no computation before this one"},
      {"\"negate\"", "\"while\"", "it names 0 computations, but calls 2"},
      {"\"negate\"", "\"frob\"", "unknown opcode"},
      {"\"negate\"", "\"fft\" fft_type: 9", "fft_type: unknown value 9"},
      {"\" id: 2", "\" id: 1", "another instruction has the id 1"},
      {"root_id: 2", "root_id: 3", "the root has the id 3"},
      {"name: \"m\"", "entry_computation_id: 4", "the entry's id is 4"},
      {"name: \"m\"",
       "schedule { sequences { value { instruction_ids: [1, 1] } } }",
       "each instruction once"},
      {"[1, 2, 3, 4]", "[1, 2, 3]", "takes 16 bytes, but 12 are given"},
      {"[2, 2] }", "[2, 3] }", "it is s32[2,2], not s32[2,3]"},
      {"[2, 2]", "[2, -2]", "a dimension of size -2"},
      {"[0, 1]", "[0, 0]", "must list each dimension"},
      {"{ id: 0 }", "{ id: 1 }", "a payload that the module lacks"},
      {"root_id: 2", "root_id: two", "m.pb:4:22: "},
  };
  for (const auto& [from, to, message] : cases) {
    EXPECT_THAT(
        Read(absl::StrReplaceAll(kSmall, {{from, to}})).status().message(),
        HasSubstr(message));
  }
}

TEST(ProtoTest, WrittenNamesAreUniqueInTheModule) {
  const Snapshot original =
      Parsed("f { p = f32[] parameter(0) } e { p = f32[] parameter(0) }");
  const Snapshot read = Read(WriteProto(original, {}).value()).value();
  EXPECT_EQ(read.module->entry()->root()->name(), "p.1");
}

TEST(ProtoTest, NamesAnAnnotationThatCannotBeWritten) {
  EXPECT_THAT(WriteProto(Parsed("a = f32[] constant(1), sharding={odd}"), {})
                  .status()
                  .message(),
              HasSubstr("constant %a: sharding:1:2: expected a part"));
}

TEST(ProtoTest, SnapshotsKeepValuesOfEveryType) {
  Snapshot snapshot = Parsed("a = f32[] constant(1)");
  for (int i = 0; IsArrayType(static_cast<PrimitiveType>(i)); ++i) {
    Literal value(Shape(static_cast<PrimitiveType>(i), {3}));
    value.mutable_bytes()[1] = 1;
    snapshot.arguments.push_back(value);
  }
  snapshot.result = Literal::Tuple(snapshot.arguments);
  const Snapshot read =
      Read(WriteProto(snapshot, {ProtoMessage::kHloSnapshot}).value()).value();
  EXPECT_EQ(read.arguments, snapshot.arguments);
  EXPECT_EQ(read.result, snapshot.result);
}

TEST(ProtoTest, DamagedBytesGiveAModuleOrAnError) {
  const std::string content = WriteProto(Parsed(kEverything), {}).value();
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed)
  int refused = 0;
  for (int i = 0; i < 500; ++i) {
    std::string damaged = content;
    damaged[random() % damaged.size()] ^= static_cast<char>(1 << random() % 7);
    const absl::StatusOr<Snapshot> read = ReadProto(damaged, {});
    refused += !read.ok();
    if (!read.ok()) continue;
    EXPECT_FALSE(PrintHloModule(*read->module).empty());
    VerifyHloModule(*read->module).IgnoreError();
  }
  EXPECT_GT(refused, 100);
  EXPECT_THAT(Read(content.substr(0, 100)).status().message(),
              HasSubstr("cut short"));
}

}  // namespace
}  // namespace xla
