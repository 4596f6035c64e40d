// Shardings, meshes and replica groups, which the graph keeps as text.
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <string>
#include <string_view>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "xla/base/status.h"
#include "xla/hlo/proto/conversion.h"

namespace xla::proto {
namespace {

using Axes = Repeated<AxisRefProto>;

// `[2,4]T(1,0)`: the numbers from 0 up, reshaped and transposed.
template <typename Permutation>
std::string PrintIota(const Ints& sizes, const Permutation& permutation) {
  return Bracketed('[', sizes, ']') +
         (permutation.size() > 1 ? "T" + Bracketed('(', permutation, ')') : "");
}

template <typename Permutation>
void ScanIota(Scanner& scanner, Ints* sizes, Permutation* permutation) {
  ScanInts(scanner, '[', ']', sizes);
  if (scanner.Accept('T')) return ScanInts(scanner, '(', ')', permutation);
  permutation->Resize(sizes->size(), 0);
  std::iota(permutation->begin(), permutation->end(), 0);
}

// Meshes.

std::string PrintMesh(const MeshProto& in) {
  if (in.axes().empty() && in.device_ids_size() == 1)
    return absl::StrCat("maximal_mesh[device_id=", in.device_ids(0), "]");
  std::string text =
      "mesh[" +
      Join(in.axes(), ",",
           [](const MeshProto::MeshAxis& axis) {
             return absl::StrCat("'", axis.name(), "'=", axis.size());
           }) +
      "]";
  const MeshProto::IotaTransform& iota = in.iota_transform();
  if (iota.reshape_dims_size() > 1) {
    absl::StrAppend(&text, ", device_ids=(",
                    PrintIota(iota.reshape_dims(), iota.transpose_perm()), ")");
  } else if (!in.device_ids().empty()) {
    text += ", device_ids=" + Bracketed('(', in.device_ids(), ')');
  }
  return text;
}

std::string_view ScanAxisName(Scanner& scanner) {
  scanner.Expect('\'');
  const std::string_view name = scanner.ReadUpTo('\'');
  scanner.Expect('\'');
  return name;
}

void ScanMesh(Scanner& scanner, MeshProto& out) {
  if (scanner.Accept("maximal_mesh[device_id=")) {
    out.add_device_ids(scanner.ReadInt());
    return scanner.Expect(']');
  }
  scanner.Expect("mesh");
  scanner.ReadList('[', ']', [&] {
    MeshProto::MeshAxis& axis = *out.add_axes();
    axis.set_name(ScanAxisName(scanner));
    scanner.Expect('=');
    axis.set_size(scanner.ReadInt());
  });
  const size_t end = scanner.Offset();
  if (!scanner.Accept(',') || !scanner.Accept("device_ids="))
    return scanner.Rewind(end);
  scanner.ReadList('(', ')', [&] {
    if (scanner.Peek() != '[') return out.add_device_ids(scanner.ReadInt());
    MeshProto::IotaTransform& iota = *out.mutable_iota_transform();
    ScanIota(scanner, iota.mutable_reshape_dims(),
             iota.mutable_transpose_perm());
  });
}

// `{'a', 'b':(1)2, ?}`, where the `?` leaves it open to more axes.
absl::StatusOr<std::string> PrintAxes(const MeshProto& mesh, const Axes& axes,
                                      bool is_closed = true) {
  std::vector<std::string> parts;
  for (const AxisRefProto& axis : axes) {
    const int64_t index = axis.mesh_axis_index();
    if (index < 0 || index >= mesh.axes_size())
      return InvalidArgument(PrintMesh(mesh), " has no axis ", index);
    parts.push_back("'" + mesh.axes(static_cast<int>(index)).name() + "'");
    if (axis.has_sub_axis_info()) {
      absl::StrAppend(&parts.back(), ":(", axis.sub_axis_info().pre_size(), ")",
                      axis.sub_axis_info().size());
    }
  }
  if (!is_closed) parts.emplace_back("?");
  return "{" + absl::StrJoin(parts, ", ") + "}";
}

// Says whether the list is closed.
bool ScanAxes(Scanner& scanner, const MeshProto& mesh, Axes& out) {
  bool is_closed = true;
  scanner.ReadList('{', '}', [&] {
    if (scanner.Accept('?')) {
      is_closed = false;
      return;
    }
    const size_t start = scanner.Offset();
    const std::string_view name = ScanAxisName(scanner);
    const auto found = absl::c_find_if(
        mesh.axes(), [&](const auto& axis) { return axis.name() == name; });
    if (found == mesh.axes().end())
      scanner.Fail(start, "the mesh has no such axis");
    AxisRefProto& axis = *out.Add();
    axis.set_mesh_axis_index(found - mesh.axes().begin());
    if (!scanner.Accept(":(")) return;
    axis.mutable_sub_axis_info()->set_pre_size(scanner.ReadInt());
    scanner.Expect(')');
    axis.mutable_sub_axis_info()->set_size(scanner.ReadInt());
  });
  return is_closed;
}

// Shardings.

std::string PrintMetadataList(std::string_view separator,
                              const Repeated<OpMetadata>& list) {
  if (list.empty()) return "";
  const std::string text = Join(list, ", ", [](const OpMetadata& metadata) {
    const std::string one = PrintMetadata(metadata);
    return one.empty() ? "{}" : one;
  });
  return absl::StrCat(separator, "metadata={", text, "}");
}

// A list of one may leave out the outer braces.
void ScanMetadataList(Scanner& scanner, Repeated<OpMetadata>& out) {
  const size_t start = scanner.Offset();
  const bool is_list = scanner.Accept('{') && scanner.Peek() == '{';
  scanner.Rewind(start);
  if (!is_list) return ScanMetadata(scanner, *out.Add());
  scanner.ReadList('{', '}', [&] { ScanMetadata(scanner, *out.Add()); });
}

absl::StatusOr<std::string> PrintNamed(const NamedShardingProto& in) {
  std::string text = PrintMesh(in.mesh());
  if (text.starts_with("maximal"))
    return text + PrintMetadataList(", ", in.metadata());
  std::vector<std::string> dimensions;
  for (const auto& dimension : in.dim_shardings()) {
    XLA_ASSIGN_OR_RETURN(
        dimensions.emplace_back(),
        PrintAxes(in.mesh(), dimension.axes(), dimension.is_closed()));
  }
  std::string lists;
  for (const auto& [name, axes] :
       {std::pair("replicated", &in.replicated_axes()),
        std::pair("unreduced", &in.unreduced_axes()),
        std::pair("manual", &in.manual_axes())}) {
    XLA_ASSIGN_OR_RETURN(const std::string list, PrintAxes(in.mesh(), *axes));
    if (!axes->empty()) absl::StrAppend(&lists, ", ", name, "=", list);
  }
  text += dimensions.empty() && lists.empty()
              ? ", replicated"
              : ", [" + absl::StrJoin(dimensions, ", ") + "]" + lists;
  return text + PrintMetadataList(", ", in.metadata());
}

void ScanNamed(Scanner& scanner, NamedShardingProto& out) {
  ScanMesh(scanner, *out.mutable_mesh());
  // With no list, the word applies to the whole mesh.
  const auto scan_axes = [&](Axes& axes) {
    if (scanner.Accept('=')) {
      ScanAxes(scanner, out.mesh(), axes);
    } else if (&axes != &out.replicated_axes()) {
      for (int i = 0; i < out.mesh().axes_size(); ++i)
        axes.Add()->set_mesh_axis_index(i);
    }
  };
  while (scanner.Accept(',')) {
    if (scanner.AcceptWord("replicated")) {
      scan_axes(*out.mutable_replicated_axes());
    } else if (scanner.AcceptWord("unreduced")) {
      scan_axes(*out.mutable_unreduced_axes());
    } else if (scanner.AcceptWord("manual")) {
      scan_axes(*out.mutable_manual_axes());
    } else if (scanner.Accept("metadata=")) {
      ScanMetadataList(scanner, *out.mutable_metadata());
    } else {
      scanner.ReadList('[', ']', [&] {
        auto& dimension = *out.add_dim_shardings();
        dimension.set_is_closed(
            ScanAxes(scanner, out.mesh(), *dimension.mutable_axes()));
      });
    }
  }
}

std::string PrintType(int type) {
  return absl::AsciiStrToLower(OpSharding::Type_Name(type));
}

OpSharding::Type ScanType(Scanner& scanner) {
  const size_t start = scanner.Offset();
  OpSharding::Type type = OpSharding::REPLICATED;
  if (!OpSharding::Type_Parse(absl::AsciiStrToUpper(scanner.AcceptIdentifier()),
                              &type)) {
    scanner.Rewind(start);
    scanner.FailExpected("a part of a sharding");
  }
  return type;
}

std::string PrintTiles(const OpSharding& in) {
  std::string text =
      "devices=" + Bracketed('[', in.tile_assignment_dimensions(), ']');
  text +=
      in.iota_reshape_dims().empty()
          ? absl::StrJoin(in.tile_assignment_devices(), ",")
          : "<=" + PrintIota(in.iota_reshape_dims(), in.iota_transpose_perm());
  if (in.replicate_on_last_tile_dim()) text += " last_tile_dim_replicate";
  if (!in.last_tile_dims().empty())
    text +=
        " last_tile_dims={" + Join(in.last_tile_dims(), ", ", PrintType) + "}";
  return text;
}

void ScanTiles(Scanner& scanner, OpSharding& out) {
  out.set_type(OpSharding::OTHER);
  ScanInts(scanner, '[', ']', out.mutable_tile_assignment_dimensions());
  if (scanner.Accept("<=")) {
    return ScanIota(scanner, out.mutable_iota_reshape_dims(),
                    out.mutable_iota_transpose_perm());
  }
  do {
    out.add_tile_assignment_devices(scanner.ReadInt());
  } while (scanner.Accept(','));
}

void ScanShardingPart(Scanner& scanner, OpSharding& out) {
  if (scanner.Accept("devices=")) {
    ScanTiles(scanner, out);
  } else if (scanner.Accept("device=")) {
    out.add_tile_assignment_devices(scanner.ReadInt());
  } else if (scanner.AcceptWord("last_tile_dim_replicate")) {
    out.set_replicate_on_last_tile_dim(true);
  } else if (scanner.Accept("last_tile_dims=")) {
    scanner.ReadList('{', '}',
                     [&] { out.add_last_tile_dims(ScanType(scanner)); });
  } else if (scanner.Accept("metadata=")) {
    ScanMetadataList(scanner, *out.mutable_metadata());
  } else if (const bool is_like = scanner.AcceptWord("shard_like");
             is_like || scanner.AcceptWord("shard_as")) {
    out.set_is_shard_group(true);
    out.set_shard_group_type(is_like ? OpSharding::LIKE : OpSharding::AS);
    out.set_shard_group_id(scanner.ReadInt());
  } else {
    out.set_type(ScanType(scanner));
  }
}

}  // namespace

absl::StatusOr<std::string> PrintSharding(const OpSharding& in) {
  if (in.has_named_sharding()) {
    XLA_ASSIGN_OR_RETURN(const std::string text,
                         PrintNamed(in.named_sharding()));
    return "{" + text + "}";
  }
  if (in.type() == OpSharding::TUPLE) {
    std::vector<std::string> elements;
    for (const OpSharding& element : in.tuple_shardings()) {
      XLA_ASSIGN_OR_RETURN(elements.emplace_back(), PrintSharding(element));
    }
    return "{" + absl::StrJoin(elements, ", ") + "}";
  }
  if (!OpSharding::Type_IsValid(in.type()))
    return InvalidArgument("unknown type of sharding ", in.type());
  std::string text =
      in.type() == OpSharding::OTHER ? PrintTiles(in) : PrintType(in.type());
  if (in.type() == OpSharding::MAXIMAL) {
    if (in.tile_assignment_devices_size() != 1)
      return InvalidArgument("a maximal sharding names one device");
    absl::StrAppend(&text, " device=", in.tile_assignment_devices(0));
  }
  if (in.is_shard_group()) {
    absl::StrAppend(
        &text,
        in.shard_group_type() == OpSharding::AS ? " shard_as " : " shard_like ",
        in.shard_group_id());
  }
  return "{" + text + PrintMetadataList(" ", in.metadata()) + "}";
}

void ScanSharding(Scanner& scanner, OpSharding& out) {
  const size_t start = scanner.Offset();
  scanner.Expect('{');
  const bool is_tuple = scanner.Peek() == '{' || scanner.Peek() == '}';
  const bool is_named =
      scanner.Accept("mesh") || scanner.Accept("maximal_mesh");
  scanner.Rewind(start);
  if (is_tuple) out.set_type(OpSharding::TUPLE);
  scanner.ReadList('{', '}', [&] {
    if (is_tuple) return ScanSharding(scanner, *out.add_tuple_shardings());
    if (is_named) return ScanNamed(scanner, *out.mutable_named_sharding());
    while (scanner.ok() && scanner.Peek() != '}')
      ScanShardingPart(scanner, out);
  });
}

// What text calls the entry, a proto calls the exit.
absl::StatusOr<std::string> PrintDomain(const HloInstructionProto& in) {
  std::string entry = "{}";
  std::string exit = "{}";
  if (in.has_domain_exit_sharding()) {
    XLA_ASSIGN_OR_RETURN(entry, PrintSharding(in.domain_exit_sharding()));
  }
  if (in.has_domain_entry_sharding()) {
    XLA_ASSIGN_OR_RETURN(exit, PrintSharding(in.domain_entry_sharding()));
  }
  return absl::StrCat("{kind=\"sharding\", entry=", entry, ", exit=", exit,
                      "}");
}

void ScanDomain(Scanner& scanner, HloInstructionProto& out) {
  scanner.ReadList('{', '}', [&] {
    if (scanner.Accept("entry="))
      return ScanSharding(scanner, *out.mutable_domain_exit_sharding());
    if (scanner.Accept("exit="))
      return ScanSharding(scanner, *out.mutable_domain_entry_sharding());
    scanner.Expect("kind=\"sharding\"");
  });
}

absl::StatusOr<std::string> PrintReplicaGroups(const HloInstructionProto& in) {
  if (in.has_mesh_axes_replica_group_list()) {
    const auto& groups = in.mesh_axes_replica_group_list();
    XLA_ASSIGN_OR_RETURN(const std::string axes,
                         PrintAxes(groups.mesh(), groups.axes()));
    return PrintMesh(groups.mesh()) + " " + axes;
  }
  const CollectiveDeviceListProto& list = in.collective_device_list();
  if (in.has_iota_collective_device_list() ||
      list.has_iota_replica_group_list()) {
    const IotaReplicaGroupListProto& iota =
        list.has_iota_replica_group_list() ? list.iota_replica_group_list()
                                           : in.iota_collective_device_list();
    return absl::StrCat(
        "[", iota.num_replica_groups(), ",", iota.num_devices_per_group(),
        "]<=", PrintIota(iota.iota_reshape_dims(), iota.iota_transpose_perm()));
  }
  const Repeated<ReplicaGroup>& groups =
      in.replica_groups().empty() ? list.replica_groups() : in.replica_groups();
  return "{" +
         Join(groups, ",",
              [](const ReplicaGroup& group) {
                return Bracketed('{', group.replica_ids(), '}');
              }) +
         "}";
}

void ScanReplicaGroups(Scanner& scanner, HloInstructionProto& out) {
  if (scanner.Peek() == '{') {
    CollectiveDeviceListProto& list = *out.mutable_collective_device_list();
    scanner.ReadList('{', '}', [&] {
      ScanInts(scanner, '{', '}',
               list.add_replica_groups()->mutable_replica_ids());
    });
  } else if (scanner.Accept('[')) {
    auto& iota = *out.mutable_iota_collective_device_list();
    iota.set_num_replica_groups(scanner.ReadInt());
    scanner.Expect(',');
    iota.set_num_devices_per_group(scanner.ReadInt());
    scanner.Expect(']');
    scanner.Expect("<=");
    ScanIota(scanner, iota.mutable_iota_reshape_dims(),
             iota.mutable_iota_transpose_perm());
  } else {
    auto& groups = *out.mutable_mesh_axes_replica_group_list();
    ScanMesh(scanner, *groups.mutable_mesh());
    ScanAxes(scanner, groups.mesh(), *groups.mutable_axes());
  }
}

}  // namespace xla::proto
