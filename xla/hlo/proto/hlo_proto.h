// Reads and writes XLA's HloModuleProto, HloProto and HloSnapshot.
#ifndef XLA_HLO_PROTO_HLO_PROTO_H_
#define XLA_HLO_PROTO_HLO_PROTO_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/statusor.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/module.h"

namespace xla {

// Each message holds the one before it.
enum class ProtoMessage : uint8_t { kHloModuleProto, kHloProto, kHloSnapshot };

struct ProtoFormat {
  bool operator==(const ProtoFormat&) const = default;

  ProtoMessage message = ProtoMessage::kHloModuleProto;
  bool is_text = false;
};

// A module and, if it comes from an HloSnapshot, one run of it.
struct Snapshot {
  std::unique_ptr<HloModule> module;
  std::vector<Literal> arguments = {};
  std::optional<Literal> result = {};
  std::string execution_platform = {};
};

// Looks only at the start of `content`. Nothing if it is no proto.
std::optional<ProtoFormat> DetectProtoFormat(std::string_view content);

// Checks as much as ParseHloModule does; VerifyHloModule checks the rest.
// `filename` is for messages.
absl::StatusOr<Snapshot> ReadProto(std::string_view content, ProtoFormat format,
                                   std::string_view filename = "<proto>");

// Fails if something that the graph keeps as text is malformed.
absl::StatusOr<std::string> WriteProto(const Snapshot& snapshot,
                                       ProtoFormat format);

}  // namespace xla

#endif  // XLA_HLO_PROTO_HLO_PROTO_H_
