#include "xla/tools/support/npz.h"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "xla/base/file.h"
#include "xla/base/status.h"
#include "xla/runtime/relayout.h"
#include "xla/tools/support/zip.h"

namespace xla {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

std::string MemberName(size_t index) {
  return absl::StrCat("arr_", index, ".npy");
}

// NumPy's code for the type, without the byte order: "f4".
std::string TypeCode(PrimitiveType type) {
  std::string_view kind = "V";
  if (type == PrimitiveType::kPred) {
    kind = "b";
  } else if (IsInteger(type) && BitWidth(type) >= 8) {
    kind = IsSignedInteger(type) ? "i" : "u";
  } else if (IsComplex(type)) {
    kind = "c";
  } else if (type == PrimitiveType::kF16 || BitWidth(type) >= 32) {
    kind = "f";
  }
  return absl::StrCat(kind, ByteWidth(type));
}

struct NpyArray {
  std::string_view type_code;
  bool big_endian = false;
  bool fortran_order = false;
  DimensionVector dimensions;
  std::string_view data;
};

// In the header, a Python dict, what lies between `open` and `close` after the
// key. With no `open`, it is a bare word.
absl::StatusOr<std::string_view> Lookup(std::string_view header,
                                        std::string_view key,
                                        std::string_view open,
                                        std::string_view close) {
  const std::string label = absl::StrCat("'", key, "':");
  if (const size_t at = header.find(label); at != std::string_view::npos) {
    header = absl::StripAsciiWhitespace(header.substr(at + label.size()));
    if (absl::ConsumePrefix(&header, open)) {
      return header.substr(0, header.find_first_of(close));
    }
  }
  return InvalidArgument("its header has no plain '", key, "'");
}

absl::StatusOr<NpyArray> ParseNpy(std::string_view file) {
  if (!absl::ConsumePrefix(&file, kNpyMagic) || file.size() < 6) {
    return InvalidArgument("it is not a NumPy array");
  }
  const size_t width = file[0] == 1 ? 2 : 4;  // By the major version.
  uint32_t header_size = 0;
  std::memcpy(&header_size, &file[2], width);
  file.remove_prefix(2 + width);
  const std::string_view header = file.substr(0, header_size);

  NpyArray array;
  array.data = file.substr(header.size());
  XLA_ASSIGN_OR_RETURN(auto type, Lookup(header, "descr", "'", "'"));
  array.big_endian = type.starts_with('>');
  array.type_code =
      type.substr(std::min(type.size(), type.find_first_not_of("<>|=")));
  XLA_ASSIGN_OR_RETURN(auto order, Lookup(header, "fortran_order", "", ",} "));
  array.fortran_order = order == "True";
  XLA_ASSIGN_OR_RETURN(auto sizes, Lookup(header, "shape", "(", ")"));
  for (std::string_view size :
       absl::StrSplit(sizes, ',', absl::SkipWhitespace())) {
    if (!absl::SimpleAtoi(size, &array.dimensions.emplace_back())) {
      return InvalidArgument("its header has a malformed 'shape'");
    }
  }
  return array;
}

// Brings the bytes to the one form that a Literal allows.
void Normalize(const NpyArray& array, Literal& literal) {
  const PrimitiveType type = literal.element_type();
  const absl::Span<uint8_t> bytes = literal.mutable_bytes();
  if (array.big_endian) {
    const size_t width = ByteWidth(ComponentType(type));
    for (size_t i = 0; i < bytes.size(); i += width) {
      std::ranges::reverse(bytes.subspan(i, width));
    }
  }
  if (type == PrimitiveType::kPred) {
    for (uint8_t& byte : bytes) byte = byte != 0;
  } else if (const int bits = BitWidth(type); bits < 8) {
    for (uint8_t& byte : bytes) byte &= (1 << bits) - 1;
  }
}

absl::StatusOr<Literal> ReadArray(const ZipMember& member, Shape shape) {
  std::string storage;
  XLA_ASSIGN_OR_RETURN(auto file, ExtractZipMember(member, storage));
  XLA_ASSIGN_OR_RETURN(const NpyArray array, ParseNpy(file));
  const PrimitiveType type = shape.element_type();
  // ml_dtypes gives this one type the kind of a float.
  const bool alias = type == PrimitiveType::kF8E5M2 && array.type_code == "f1";
  if (array.type_code != TypeCode(type) && !alias) {
    return InvalidArgument("its NumPy type is '", array.type_code, "', not '",
                           TypeCode(type), "' (", type, ")");
  }
  if (!FitsBounds(Shape(type, array.dimensions), shape)) {
    return InvalidArgument("its shape is [",
                           absl::StrJoin(array.dimensions, ","), "]");
  }
  shape = Shape(type, array.dimensions);
  if (std::ssize(array.data) != shape.byte_size()) {
    return InvalidArgument("it holds ", array.data.size(), " bytes, not ",
                           shape.byte_size());
  }
  Literal literal(shape);
  std::ranges::copy(array.data, literal.mutable_bytes().begin());
  Normalize(array, literal);
  Layout layout = Layout::RowMajor(shape.rank());
  if (array.fortran_order) std::ranges::reverse(layout.minor_to_major);
  shape.set_layout(layout);
  return ToLogicalOrder(literal, shape);
}

absl::StatusOr<std::vector<Literal>> ReadArrays(
    std::string_view archive, absl::Span<const Shape> shapes) {
  XLA_ASSIGN_OR_RETURN(const std::vector<ZipMember> members, ListZip(archive));
  if (members.size() > shapes.size()) {
    return InvalidArgument("it holds ", members.size(),
                           " arrays, but there is no parameter ",
                           shapes.size());
  }
  absl::flat_hash_map<std::string_view, const ZipMember*> by_name;
  for (const ZipMember& member : members) by_name[member.name] = &member;

  std::vector<Literal> arrays;
  for (size_t i = 0; i < shapes.size(); ++i) {
    const std::string place =
        absl::StrCat("arr_", i, ", for parameter ", i, " (", shapes[i], ")");
    const auto member = by_name.find(MemberName(i));
    if (member == by_name.end()) return InvalidArgument(place, ", is missing");
    const absl::StatusOr<Literal> array = ReadArray(*member->second, shapes[i]);
    if (!array.ok()) return WithContext(place, array.status());
    arrays.push_back(*array);
  }
  return arrays;
}

std::string NpyHeader(const Shape& shape) {
  const std::string code = TypeCode(shape.element_type());
  const bool ordered = code[0] != 'V' && ByteWidth(shape.element_type()) > 1;
  std::string dict = absl::StrCat("{'descr': '", ordered ? "<" : "|", code,
                                  "', 'fortran_order': False, 'shape': (",
                                  absl::StrJoin(shape.dimensions(), ", "),
                                  shape.rank() == 1 ? "," : "", "), }");
  std::string header = absl::StrCat(kNpyMagic, std::string_view("\1\0", 2));
  constexpr size_t kAlignment = 64;
  dict.append(-(header.size() + 2 + dict.size() + 1) % kAlignment, ' ');
  dict += '\n';
  header += static_cast<char>(dict.size());
  header += static_cast<char>(dict.size() >> 8);
  return header + dict;
}

}  // namespace

absl::StatusOr<std::vector<Literal>> ReadNpz(const std::string& path,
                                             absl::Span<const Shape> shapes) {
  XLA_ASSIGN_OR_RETURN(const std::string archive, ReadFile(path));
  auto arrays = ReadArrays(archive, shapes);
  if (!arrays.ok()) return WithContext(path, arrays.status());
  return arrays;
}

absl::Status WriteNpz(const std::string& path,
                      absl::Span<const Literal> arrays) {
  std::deque<std::string> headers;
  std::vector<ZipInput> inputs;
  for (const Literal& array : arrays) {
    if (!array.shape().is_array()) {
      return InvalidArgument(path, ": cannot store a ", array.shape());
    }
    const absl::Span<const uint8_t> bytes = array.bytes();
    inputs.push_back(
        {MemberName(inputs.size()),
         {headers.emplace_back(NpyHeader(array.shape())),
          {reinterpret_cast<const char*>(bytes.data()), bytes.size()}}});
  }
  return WriteZip(path, inputs);
}

}  // namespace xla
