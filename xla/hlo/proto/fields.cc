// Where the plain attributes lie in an HloInstructionProto.
#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/log/check.h"
#include "absl/strings/str_split.h"
#include "xla/base/status.h"
#include "xla/hlo/proto/conversion.h"

namespace xla::proto {
namespace {

using enum Attribute;
using google::protobuf::FieldDescriptor;
using google::protobuf::Message;
using google::protobuf::Reflection;
using Syntax = AttributeSyntax;

// An attribute that is one field of numbers, or one string.
struct Field {
  Attribute attribute;
  std::string_view path;  // Empty if it is the attribute's name.
  int64_t absent = 0;  // What is stored for an attribute that is not written.
};

// An attribute that is not listed lies in the field of its own name. An enum's
// values are in the order of the proto's.
constexpr Field kFields[] = {
    {kIndex, "tuple_index"},
    {kIotaDimension, "dimensions"},
    {kDirection, "comparison_direction"},
    {kComparisonType, "comparison_type"},
    {kFeatureGroupCount, "", 1},
    {kBatchGroupCount, "", 1},
    {kLhsBatchDims, "dot_dimension_numbers.lhs_batch_dimensions"},
    {kLhsContractingDims, "dot_dimension_numbers.lhs_contracting_dimensions"},
    {kRhsBatchDims, "dot_dimension_numbers.rhs_batch_dimensions"},
    {kRhsContractingDims, "dot_dimension_numbers.rhs_contracting_dimensions"},
    {kLhsRaggedDims, "ragged_dot_dimension_numbers.lhs_ragged_dimensions"},
    {kRhsGroupDims, "ragged_dot_dimension_numbers.rhs_group_dimensions"},
    {kOperandPrecision, "precision_config.operand_precision"},
    {kDotAlgorithm, "precision_config.algorithm"},
    {kOffsetDims, "gather_dimension_numbers."},
    {kCollapsedSliceDims, "gather_dimension_numbers."},
    {kStartIndexMap, "gather_dimension_numbers."},
    {kOperandBatchingDims, "gather_dimension_numbers."},
    {kStartIndicesBatchingDims, "gather_dimension_numbers."},
    {kIndexVectorDim, "gather_dimension_numbers."},
    {kSliceSizes, "gather_slice_sizes"},
    {kUpdateWindowDims, "scatter_dimension_numbers."},
    {kInsertedWindowDims, "scatter_dimension_numbers."},
    {kScatterDimsToOperandDims, "scatter_dimension_numbers."},
    {kInputBatchingDims, "scatter_dimension_numbers."},
    {kScatterIndicesBatchingDims, "scatter_dimension_numbers."},
    {kLargest, "", 1},
    {kLeftSide, "triangular_solve_options."},
    {kLower, "triangular_solve_options."},
    {kUnitDiagonal, "triangular_solve_options."},
    {kTransposeA, "triangular_solve_options."},
    {kRngAlgorithm, "rng_algorithm"},
    {kFusionKind, "fusion_kind"},
    {kApiVersion, "custom_call_api_version", API_VERSION_ORIGINAL},
    {kSchedule, "custom_call_schedule"},
};

// A path that ends in a dot is followed by the attribute's name.
Field FieldOf(Attribute attribute, HloOpcode opcode) {
  if (attribute == kIndexVectorDim && opcode == HloOpcode::kScatter)
    return {attribute, "scatter_dimension_numbers."};
  if (attribute == kLower && opcode == HloOpcode::kCholesky)
    return {attribute, "cholesky_options."};
  if (attribute == kIsStable && opcode == HloOpcode::kTopK)
    return {attribute, "", 1};
  for (const Field& field : kFields) {
    if (field.attribute == attribute) return field;
  }
  return {attribute, ""};
}

// The messages on the way to the field, and then the field.
std::vector<const FieldDescriptor*> Resolve(const Field& field,
                                            HloOpcode opcode) {
  std::vector<std::string_view> names = absl::StrSplit(field.path, '.');
  if (names.back().empty()) names.back() = InfoOf(field.attribute).name;
  if (opcode == HloOpcode::kRaggedDot && names[0] == "dot_dimension_numbers")
    names.insert(names.begin(), "ragged_dot_dimension_numbers");
  std::vector<const FieldDescriptor*> path;
  const google::protobuf::Descriptor* type = HloInstructionProto::descriptor();
  for (const std::string_view name : names) {
    path.push_back(type->FindFieldByName(name));
    CHECK(path.back() != nullptr) << "no field is named " << name;
    type = path.back()->message_type();
  }
  return path;
}

// A field's integers, booleans or enums: one, unless it is repeated.
std::vector<int64_t> GetNumbers(const Message& in, const FieldDescriptor* f) {
  const Reflection& r = *in.GetReflection();
  const bool is_enum = f->cpp_type() == FieldDescriptor::CPPTYPE_ENUM;
  if (!f->is_repeated()) {
    if (is_enum) return {r.GetEnumValue(in, f)};
    if (f->cpp_type() == FieldDescriptor::CPPTYPE_BOOL)
      return {r.GetBool(in, f)};
    return {f->cpp_type() == FieldDescriptor::CPPTYPE_INT32
                ? r.GetInt32(in, f)
                : r.GetInt64(in, f)};
  }
  std::vector<int64_t> numbers(r.FieldSize(in, f));
  for (int i = 0; i < std::ssize(numbers); ++i) {
    numbers[i] = is_enum ? r.GetRepeatedEnumValue(in, f, i)
                         : r.GetRepeatedInt64(in, f, i);
  }
  return numbers;
}

void AddNumber(int64_t number, const FieldDescriptor* f, Message& out) {
  const Reflection& r = *out.GetReflection();
  const auto narrow = static_cast<int32_t>(number);
  switch (f->cpp_type()) {
    case FieldDescriptor::CPPTYPE_ENUM:
      return f->is_repeated() ? r.AddEnumValue(&out, f, narrow)
                              : r.SetEnumValue(&out, f, narrow);
    case FieldDescriptor::CPPTYPE_BOOL:
      return r.SetBool(&out, f, number != 0);
    case FieldDescriptor::CPPTYPE_INT32:
      return r.SetInt32(&out, f, narrow);
    default:
      return f->is_repeated() ? r.AddInt64(&out, f, number)
                              : r.SetInt64(&out, f, number);
  }
}

}  // namespace

absl::Status ReadField(const HloInstructionProto& proto, Attribute attribute,
                       HloInstruction& instruction) {
  const AttributeInfo& info = InfoOf(attribute);
  const Field field = FieldOf(attribute, instruction.opcode());
  const auto path = Resolve(field, instruction.opcode());
  const FieldDescriptor* leaf = path.back();
  const Message* in = &proto;
  for (const FieldDescriptor* step :
       absl::MakeSpan(path).first(path.size() - 1))
    in = &in->GetReflection()->GetMessage(*in, step);
  const bool is_required =
      absl::c_linear_search(InfoOf(instruction.opcode()).required, attribute);

  if (leaf->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    std::string text = in->GetReflection()->GetString(*in, leaf);
    if (text.empty() && !is_required) return absl::OkStatus();
    if (info.syntax == Syntax::kString) {
      instruction.Set(attribute, std::move(text));
      return absl::OkStatus();
    }
    const auto found = absl::c_find(info.values, text);
    if (found == info.values.end())
      return InvalidArgument("unknown value '", text, "'");
    instruction.Set(attribute, int64_t{found - info.values.begin()});
    return absl::OkStatus();
  }

  const std::vector<int64_t> numbers = GetNumbers(*in, leaf);
  for (int64_t number : numbers) {
    if (!info.values.empty() &&
        (number < 0 || number >= std::ssize(info.values)))
      return InvalidArgument("unknown value ", number);
  }
  if (info.syntax == Syntax::kInts) {
    instruction.SetInts(attribute, numbers);
  } else if (info.syntax == Syntax::kEnums) {
    if (absl::c_count(numbers, 0) != std::ssize(numbers))
      instruction.Set(attribute, numbers);
  } else if (numbers.size() != 1) {
    return InvalidArgument("it is one number, not ", numbers.size());
  } else if (leaf->has_presence() ? in->GetReflection()->HasField(*in, leaf)
                                  : is_required || numbers[0] != field.absent) {
    instruction.Set(attribute, info.syntax == Syntax::kBool
                                   ? AttributeValue(numbers[0] != 0)
                                   : AttributeValue(numbers[0]));
  }
  return absl::OkStatus();
}

// XLA wants the enclosing message even if the attribute is absent.
void WriteField(const HloInstruction& instruction, Attribute attribute,
                HloInstructionProto& proto) {
  const AttributeInfo& info = InfoOf(attribute);
  const Field field = FieldOf(attribute, instruction.opcode());
  const auto path = Resolve(field, instruction.opcode());
  const FieldDescriptor* leaf = path.back();
  Message* out = &proto;
  for (const FieldDescriptor* step :
       absl::MakeSpan(path).first(path.size() - 1))
    out = out->GetReflection()->MutableMessage(out, step);

  if (!instruction.Has(attribute)) {
    if (field.absent != 0) AddNumber(field.absent, leaf, *out);
  } else if (leaf->cpp_type() == FieldDescriptor::CPPTYPE_STRING) {
    out->GetReflection()->SetString(
        out, leaf,
        info.syntax == Syntax::kString
            ? instruction.GetString(attribute)
            : std::string(info.values[instruction.GetInt(attribute)]));
  } else if (info.syntax == Syntax::kInts || info.syntax == Syntax::kEnums) {
    for (int64_t number : instruction.GetInts(attribute))
      AddNumber(number, leaf, *out);
  } else {
    AddNumber(info.syntax == Syntax::kBool ? instruction.GetBool(attribute)
                                           : instruction.GetInt(attribute),
              leaf, *out);
  }
}

}  // namespace xla::proto
