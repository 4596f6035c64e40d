// What the files of this package share. Each pair of functions is inverse.
#ifndef XLA_HLO_PROTO_CONVERSION_H_
#define XLA_HLO_PROTO_CONVERSION_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/module.h"
#include "xla/hlo/proto/hlo.pb.h"
#include "xla/hlo/shape.h"
#include "xla/hlo/text/scanner.h"

namespace xla::proto {

// The execution thread that the graph leaves unnamed.
inline constexpr std::string_view kMainThread = "main";

template <typename T>
using Repeated = google::protobuf::RepeatedPtrField<T>;
using Ints = google::protobuf::RepeatedField<int64_t>;

inline std::vector<int64_t> ToVector(const Ints& ints) {
  return {ints.begin(), ints.end()};
}
inline void Assign(const std::vector<int64_t>& values, Ints* out) {
  out->Assign(values.begin(), values.end());
}

// The texts that `print` makes of `items`, with `separator` between them.
template <typename Items, typename Print>
std::string Join(const Items& items, std::string_view separator, Print print) {
  return absl::StrJoin(items, separator, [&](std::string* out, const auto& x) {
    absl::StrAppend(out, print(x));
  });
}

// Such as "[2,4]".
template <typename Items>
std::string Bracketed(char open, const Items& items, char close) {
  return open + absl::StrJoin(items, ",") + close;
}
template <typename Field>
void ScanInts(Scanner& scanner, char open, char close, Field* field) {
  scanner.ReadList(open, close, [&] { field->Add(scanner.ReadInt()); });
}

// graph.cc

absl::StatusOr<std::unique_ptr<HloModule>> ReadModule(const HloModuleProto& in);
absl::Status WriteModule(const HloModule& module, HloModuleProto& out);

// attributes.cc: all of an instruction's attributes but its callees.

absl::Status ReadAttributes(const HloInstructionProto& in,
                            HloInstruction& instruction);
absl::Status WriteAttributes(const HloInstruction& instruction,
                             HloInstructionProto& out);

// fields.cc: an attribute that is one field of numbers, or one string.

absl::Status ReadField(const HloInstructionProto& proto, Attribute attribute,
                       HloInstruction& instruction);
void WriteField(const HloInstruction& instruction, Attribute attribute,
                HloInstructionProto& proto);

// data.cc

absl::StatusOr<Shape> ReadShape(const ShapeProto& in);
absl::Status WriteShape(const Shape& shape, ShapeProto& out);
// An array with dynamic dimensions is cut to its sizes, if it has any.
absl::StatusOr<Literal> ReadLiteral(const LiteralProto& in);
// `shape` is the literal's, with the layouts in which to store it.
absl::Status WriteLiteral(const Literal& literal, const Shape& shape,
                          LiteralProto& out);

// The rest converts what the graph keeps as text. A Print function gives the
// empty string for what is absent, and a Scan function reports to its scanner.

// Runs `scan` over all of `text`, which errors call `what`.
absl::Status ScanWhole(std::string_view what, std::string_view text,
                       absl::FunctionRef<void(Scanner&)> scan);

// annotations.cc

std::string PrintMetadata(const OpMetadata& in);
void ScanMetadata(Scanner& scanner, OpMetadata& out);
std::string PrintSourceTables(const StackFrameIndexProto& in);
void ScanSourceTables(Scanner& scanner, StackFrameIndexProto& out);
std::string PrintFrontendAttributes(const FrontendAttributes& in);
void ScanFrontendAttributes(Scanner& scanner, FrontendAttributes& out);
std::string PrintStatistics(const StatisticsViz& in);
void ScanStatistics(Scanner& scanner, StatisticsViz& out);
std::string PrintOrigin(const OriginalValueProto& in, const Shape& shape);
void ScanOrigin(Scanner& scanner, OriginalValueProto& out);
std::string PrintAccuracy(const ResultAccuracy& in);
void ScanAccuracy(Scanner& scanner, ResultAccuracy& out);
std::string PrintSparsity(const SparsityConfig& in);
void ScanSparsity(Scanner& scanner, SparsityConfig& out);

// devices.cc

absl::StatusOr<std::string> PrintSharding(const OpSharding& in);
void ScanSharding(Scanner& scanner, OpSharding& out);
absl::StatusOr<std::string> PrintDomain(const HloInstructionProto& in);
void ScanDomain(Scanner& scanner, HloInstructionProto& out);
absl::StatusOr<std::string> PrintReplicaGroups(const HloInstructionProto& in);
void ScanReplicaGroups(Scanner& scanner, HloInstructionProto& out);

}  // namespace xla::proto

#endif  // XLA_HLO_PROTO_CONVERSION_H_
