// Metadata and the other annotations that the graph keeps as text.
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "xla/hlo/proto/conversion.h"

namespace xla::proto {
namespace {

using google::protobuf::FieldDescriptor;
using google::protobuf::Message;

std::string Quoted(std::string_view text) {
  return absl::StrCat("\"", absl::CEscape(text), "\"");
}

// With all the digits that it takes to read it back.
std::string PrintDouble(double value) {
  std::string text;
  Literal::Scalar(xla::PrimitiveType::kF64, value).AppendValue(text);
  return text;
}

// Reads `{name=value ...}`, with commas or without. `scan_value` gets the name.
void ScanPairs(Scanner& scanner,
               absl::FunctionRef<void(std::string_view)> scan_value) {
  scanner.Expect('{');
  while (scanner.ok() && !scanner.Accept('}')) {
    const std::string_view name = scanner.ReadUpTo('=');
    scanner.Expect('=');
    scan_value(name);
    scanner.Accept(',');
  }
}

// Appends ` name=value` for each 32-bit integer and string of `message`.
void PrintFields(const Message& message, bool with_defaults, std::string& out) {
  const google::protobuf::Reflection& reflection = *message.GetReflection();
  for (int i = 0; i < message.GetDescriptor()->field_count(); ++i) {
    const FieldDescriptor* field = message.GetDescriptor()->field(i);
    if (field->is_repeated() || field->message_type() != nullptr ||
        !(with_defaults || reflection.HasField(message, field)))
      continue;
    absl::StrAppend(&out, " ", field->name(), "=",
                    field->cpp_type() == FieldDescriptor::CPPTYPE_STRING
                        ? Quoted(reflection.GetString(message, field))
                        : absl::StrCat(reflection.GetInt32(message, field)));
  }
}

// The inverse for one field. Skips those that XLA's messages no longer have.
void ScanField(Scanner& scanner, std::string_view name, Message& out) {
  const FieldDescriptor* field = out.GetDescriptor()->FindFieldByName(name);
  if (field == nullptr) {
    scanner.ReadText();
  } else if (field->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    out.GetReflection()->SetString(&out, field, scanner.ReadString());
  } else {
    out.GetReflection()->SetInt32(&out, field,
                                  static_cast<int32_t>(scanner.ReadInt()));
  }
}

// Turns " a b" into "{a b}".
std::string Braced(std::string_view items) {
  return items.empty() ? "" : absl::StrCat("{", items.substr(1), "}");
}

std::string PrintRow(const Message& row) {
  std::string text;
  PrintFields(row, /*with_defaults=*/true, text);
  return Braced(text);
}

void ScanRow(Scanner& scanner, Message& row) {
  ScanPairs(scanner,
            [&](std::string_view name) { ScanField(scanner, name, row); });
}

// Text counts a frame's parent from 1 for none, where a proto counts from 0.
void ShiftParent(StackFrameIndexProto::StackFrame& frame, int64_t by) {
  frame.set_parent_frame_id(static_cast<int32_t>(frame.parent_frame_id() + by));
}

std::string PrintOriginAt(const OriginalValueProto& in, const Shape& shape,
                          ShapeIndex& index) {
  if (shape.is_tuple()) {
    index.push_back(-1);
    const std::string text =
        Join(shape.tuple_shapes(), ", ", [&](const Shape& element) {
          ++index.back();
          return PrintOriginAt(in, element, index);
        });
    index.pop_back();
    return absl::StrCat("(", text, ")");
  }
  for (const OriginalValueElementProto& element : in.elements()) {
    if (!element.has_original_array() ||
        !absl::c_equal(element.shape_index(), index))
      continue;
    const OriginalArrayProto& array = element.original_array();
    return absl::StrCat("{", Quoted(array.instruction_name()),
                        array.shape_index().empty()
                            ? ""
                            : " " + Bracketed('{', array.shape_index(), '}'),
                        "}");
  }
  return "{}";
}

void ScanOriginAt(Scanner& scanner, ShapeIndex& index,
                  OriginalValueProto& out) {
  if (scanner.Peek() == '(') {
    index.push_back(0);
    scanner.ReadList('(', ')', [&] {
      ScanOriginAt(scanner, index, out);
      ++index.back();
    });
    index.pop_back();
    return;
  }
  OriginalValueElementProto& element = *out.add_elements();
  element.mutable_shape_index()->Assign(index.begin(), index.end());
  scanner.Expect('{');
  if (scanner.Accept('}')) return;
  OriginalArrayProto& array = *element.mutable_original_array();
  array.set_instruction_name(scanner.ReadString());
  if (scanner.Peek() == '{')
    ScanInts(scanner, '{', '}', array.mutable_shape_index());
  scanner.Expect('}');
}

}  // namespace

std::string PrintMetadata(const OpMetadata& in) {
  std::string text;
  PrintFields(in, /*with_defaults=*/false, text);
  if (!in.profile_type().empty())
    text += " profile_type=" + Bracketed('{', in.profile_type(), '}');
  if (in.has_metadata_payload())
    text += " metadata_payload=" + Quoted(in.metadata_payload().value());
  return Braced(text);
}

void ScanMetadata(Scanner& scanner, OpMetadata& out) {
  ScanPairs(scanner, [&](std::string_view name) {
    if (name == "profile_type") {
      ScanInts(scanner, '{', '}', out.mutable_profile_type());
    } else if (name == "metadata_payload") {
      out.mutable_metadata_payload()->set_value(scanner.ReadString());
    } else {
      ScanField(scanner, name, out);
    }
  });
}

std::string PrintSourceTables(const StackFrameIndexProto& in) {
  if (in.ByteSizeLong() == 0) return "";
  const auto table = [](std::string text, const auto& rows, auto print) {
    for (int i = 0; i < rows.size(); ++i)
      absl::StrAppend(&text, "\n", i + 1, " ", print(rows[i]));
    return text;
  };
  return absl::StrJoin({table("FileNames", in.file_names(), Quoted),
                        table("FunctionNames", in.function_names(), Quoted),
                        table("FileLocations", in.file_locations(), PrintRow),
                        table("StackFrames", in.stack_frames(),
                              [](StackFrameIndexProto::StackFrame frame) {
                                ShiftParent(frame, 1);
                                return PrintRow(frame);
                              })},
                       "\n\n");
}

void ScanSourceTables(Scanner& scanner, StackFrameIndexProto& out) {
  const auto table = [&](std::string_view title,
                         absl::FunctionRef<void()> scan_row) {
    if (!scanner.AcceptWord(title)) return;
    for (int64_t row = 1; absl::ascii_isdigit(scanner.Peek()); ++row) {
      if (const size_t start = scanner.Offset(); scanner.ReadInt() != row)
        scanner.Fail(start, absl::StrCat("expected row ", row));
      scan_row();
    }
  };
  table("FileNames", [&] { out.add_file_names(scanner.ReadString()); });
  table("FunctionNames", [&] { out.add_function_names(scanner.ReadString()); });
  table("FileLocations", [&] { ScanRow(scanner, *out.add_file_locations()); });
  table("StackFrames", [&] {
    StackFrameIndexProto::StackFrame& frame = *out.add_stack_frames();
    ScanRow(scanner, frame);
    if (frame.parent_frame_id() > 0) ShiftParent(frame, -1);
  });
}

std::string PrintFrontendAttributes(const FrontendAttributes& in) {
  if (in.map().empty()) return "";
  // XLA writes a map in any order.
  std::vector<std::pair<std::string, std::string>> pairs;
  for (const FrontendAttributes::Entry& entry : in.map()) {
    pairs.emplace_back(entry.key(), IsBareJson(entry.value())
                                        ? entry.value()
                                        : Quoted(entry.value()));
  }
  absl::c_sort(pairs);
  return "{" + absl::StrJoin(pairs, ",", absl::PairFormatter("=")) + "}";
}

void ScanFrontendAttributes(Scanner& scanner, FrontendAttributes& out) {
  ScanPairs(scanner, [&](std::string_view name) {
    FrontendAttributes::Entry& entry = *out.add_map();
    entry.set_key(name);
    entry.set_value(scanner.Peek() == '{' ? std::string(scanner.ReadBraces())
                                          : scanner.ReadString());
  });
}

std::string PrintStatistics(const StatisticsViz& in) {
  if (in.statistics().empty()) return "";
  std::string text =
      absl::StrCat("{visualizing_index=", in.stat_index_to_visualize());
  for (const Statistic& statistic : in.statistics()) {
    absl::StrAppend(&text, ",", statistic.stat_name(), "=",
                    PrintDouble(statistic.stat_val()));
  }
  return text + "}";
}

void ScanStatistics(Scanner& scanner, StatisticsViz& out) {
  ScanPairs(scanner, [&](std::string_view name) {
    if (name == "visualizing_index")
      return out.set_stat_index_to_visualize(scanner.ReadInt());
    Statistic& statistic = *out.add_statistics();
    statistic.set_stat_name(name);
    statistic.set_stat_val(scanner.ReadDouble());
  });
}

std::string PrintOrigin(const OriginalValueProto& in, const Shape& shape) {
  if (in.is_synthetic_call()) return "{[synthetic_call]}";
  if (in.elements().empty()) return "";
  ShapeIndex index;
  return "{" + PrintOriginAt(in, shape, index) + "}";
}

void ScanOrigin(Scanner& scanner, OriginalValueProto& out) {
  ShapeIndex index;
  scanner.ReadList('{', '}', [&] {
    if (scanner.Accept("[synthetic_call]"))
      return out.set_is_synthetic_call(true);
    ScanOriginAt(scanner, index, out);
  });
}

std::string PrintAccuracy(const ResultAccuracy& in) {
  if (!in.has_tolerance())
    return in.mode() == ResultAccuracy::HIGHEST ? "{mode=highest}" : "";
  return absl::StrCat("{tolerance={atol=", PrintDouble(in.tolerance().atol()),
                      ",rtol=", PrintDouble(in.tolerance().rtol()),
                      ",ulps=", in.tolerance().ulps(), "}}");
}

void ScanAccuracy(Scanner& scanner, ResultAccuracy& out) {
  const auto scan_bound = [&](std::string_view name) {
    ResultAccuracy::Tolerance& tolerance = *out.mutable_tolerance();
    if (name == "atol") return tolerance.set_atol(scanner.ReadDouble());
    if (name == "rtol") return tolerance.set_rtol(scanner.ReadDouble());
    if (name == "ulps") return tolerance.set_ulps(scanner.ReadInt());
    scanner.Fail(scanner.Offset(), "a tolerance has atol, rtol and ulps");
  };
  ScanPairs(scanner, [&](std::string_view name) {
    if (name == "tolerance") return ScanPairs(scanner, scan_bound);
    ResultAccuracy::Mode mode = ResultAccuracy::DEFAULT;
    if (name != "mode" ||
        !ResultAccuracy::Mode_Parse(
            absl::AsciiStrToUpper(scanner.AcceptIdentifier()), &mode))
      scanner.Fail(scanner.Offset(), "expected a mode or a tolerance");
    out.set_mode(mode);
  });
}

std::string PrintSparsity(const SparsityConfig& in) {
  std::string text;
  const auto add = [&](std::string_view name,
                       const SparsityConfig::TensorSparsityConfig& side) {
    absl::StrAppend(&text, " ", name, "={sparsity=", side.num_non_zero(), "x",
                    side.block_size(), " dimension=", side.dimension(),
                    " stride=", side.stride(), "}");
  };
  if (in.has_lhs()) add("lhs", in.lhs());
  if (in.has_rhs()) add("rhs", in.rhs());
  return Braced(text);
}

void ScanSparsity(Scanner& scanner, SparsityConfig& out) {
  ScanPairs(scanner, [&](std::string_view operand) {
    if (operand != "lhs" && operand != "rhs")
      scanner.Fail(scanner.Offset(), "only lhs and rhs can be sparse");
    auto& side = operand == "lhs" ? *out.mutable_lhs() : *out.mutable_rhs();
    ScanPairs(scanner, [&](std::string_view name) {
      if (name == "dimension") return side.set_dimension(scanner.ReadInt());
      if (name == "stride") return side.set_stride(scanner.ReadInt());
      side.set_num_non_zero(scanner.ReadInt());
      scanner.Expect('x');
      side.set_block_size(scanner.ReadInt());
    });
  });
}

}  // namespace xla::proto
