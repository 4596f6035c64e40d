// Shapes, layouts and literals.
#include <cstdint>
#include <cstring>
#include <iterator>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/ascii.h"
#include "xla/base/status.h"
#include "xla/hlo/proto/conversion.h"
#include "xla/hlo/text/value_parser.h"

namespace xla::proto {
namespace {

using ElementType = xla::PrimitiveType;

// An unbounded dimension, or the `*` in a tile.
constexpr int64_t kNoSize = std::numeric_limits<int64_t>::min();

absl::StatusOr<ElementType> ReadType(PrimitiveType in) {
  if (in == OPAQUE_TYPE) return ElementType::kOpaque;
  const std::string name = absl::AsciiStrToLower(PrimitiveType_Name(in));
  if (const auto type = ParsePrimitiveType(name)) return *type;
  return InvalidArgument("unknown element type ",
                         name.empty() ? absl::StrCat(in) : name);
}

PrimitiveType WriteType(ElementType type) {
  PrimitiveType out = OPAQUE_TYPE;
  PrimitiveType_Parse(absl::AsciiStrToUpper(PrimitiveTypeName(type)), &out);
  return out;
}

// Layouts.

absl::StatusOr<std::string> PrintDetails(const LayoutProto& in) {
  for (int level : in.dim_level_types()) {
    if (level != DIM_DENSE)
      return Unimplemented("sparse layouts are not supported");
  }
  std::string text = in.tiles().empty() ? "" : "T";
  for (const TileProto& tile : in.tiles()) {
    absl::StrAppend(&text, "(",
                    Join(tile.dimensions(), ",",
                         [](int64_t size) {
                           return size == kNoSize ? "*" : absl::StrCat(size);
                         }),
                    ")");
  }
  const auto add = [&](bool is_given, std::string_view letter,
                       const auto& value) {
    if (is_given) absl::StrAppend(&text, letter, "(", value, ")");
  };
  add(in.tail_padding_alignment_in_elements() > 1, "L",
      in.tail_padding_alignment_in_elements());
  for (const auto& [letter, type] :
       {std::pair("#", in.index_primitive_type()),
        std::pair("*", in.pointer_primitive_type())}) {
    add(type != PRIMITIVE_TYPE_INVALID, letter,
        absl::AsciiStrToLower(PrimitiveType_Name(type)));
  }
  add(in.element_size_in_bits() != 0, "E", in.element_size_in_bits());
  add(in.memory_space() != 0, "S", in.memory_space());
  if (!in.split_configs().empty()) text += "SC";
  for (const SplitConfigProto& split : in.split_configs()) {
    absl::StrAppend(&text, "(", split.dimension(), ":",
                    absl::StrJoin(split.split_indices(), ","), ")");
  }
  add(in.dynamic_shape_metadata_prefix_bytes() != 0, "M",
      in.dynamic_shape_metadata_prefix_bytes());
  return text;
}

// Reads what stands in one pair of parentheses after `letter`.
void ScanDetail(Scanner& scanner, std::string_view letter, LayoutProto& out) {
  const auto scan_type = [&] {
    const auto type = ParsePrimitiveType(scanner.AcceptIdentifier());
    if (!type) scanner.FailExpected("an element type");
    return WriteType(type.value_or(ElementType::kPred));
  };
  if (letter == "T") {
    TileProto& tile = *out.add_tiles();
    do {
      tile.add_dimensions(scanner.Accept('*') ? kNoSize : scanner.ReadInt());
    } while (scanner.Accept(','));
  } else if (letter == "L") {
    out.set_tail_padding_alignment_in_elements(scanner.ReadInt());
  } else if (letter == "#") {
    out.set_index_primitive_type(scan_type());
  } else if (letter == "*") {
    out.set_pointer_primitive_type(scan_type());
  } else if (letter == "E") {
    out.set_element_size_in_bits(scanner.ReadInt());
  } else if (letter == "S") {
    out.set_memory_space(scanner.ReadInt());
  } else if (letter == "SC") {
    SplitConfigProto& split = *out.add_split_configs();
    split.set_dimension(scanner.ReadInt());
    scanner.Expect(':');
    do {
      split.add_split_indices(scanner.ReadInt());
    } while (scanner.Accept(','));
  } else if (letter == "M") {
    out.set_dynamic_shape_metadata_prefix_bytes(scanner.ReadInt());
  } else {
    scanner.Fail(scanner.Offset(),
                 absl::StrCat("a proto has no place for ", letter, "(...)"));
  }
}

absl::Status WriteLayout(const Shape& array, LayoutProto& out) {
  for (int64_t i : array.minor_to_major()) out.add_minor_to_major(i);
  out.set_tail_padding_alignment_in_elements(1);
  const std::optional<Layout>& layout = array.layout();
  if (!layout || layout->details.empty()) return absl::OkStatus();
  return ScanWhole("layout", layout->details, [&](Scanner& scanner) {
    while (!scanner.AtEnd()) {
      const std::string_view letter = scanner.ReadUpTo('(');
      while (scanner.Accept('(')) {
        ScanDetail(scanner, letter, out);
        scanner.Expect(')');
      }
    }
  });
}

absl::Status ReadLayout(const LayoutProto& in, Shape& array) {
  Layout layout = {{in.minor_to_major().begin(), in.minor_to_major().end()}};
  XLA_ASSIGN_OR_RETURN(layout.details, PrintDetails(in));
  if (layout == Layout()) return absl::OkStatus();
  if (std::ssize(layout.minor_to_major) != array.rank() ||
      !IsPermutation(layout.minor_to_major)) {
    return InvalidArgument("the layout ",
                           Bracketed('{', in.minor_to_major(), '}'),
                           " must list each dimension of ", array, " once");
  }
  array.set_layout(std::move(layout));
  return absl::OkStatus();
}

// Literals.

// Calls `visit` with each element's position in row-major order within `sizes`,
// and with its position in an array that is stored as `stored` says.
void ForEachElement(absl::Span<const int64_t> sizes, const Shape& stored,
                    absl::FunctionRef<void(int64_t, int64_t)> visit) {
  DimensionVector strides(sizes.size());
  int64_t stride = 1;
  int64_t count = 1;
  for (int64_t dimension : stored.minor_to_major()) {
    strides[dimension] = stride;
    stride *= stored.dimensions(dimension);
    count *= sizes[dimension];
  }
  for (int64_t i = 0; i < count; ++i) {
    int64_t position = 0;
    for (int64_t d = stored.rank() - 1, rest = i; d >= 0; rest /= sizes[d--])
      position += rest % sizes[d] * strides[d];
    visit(i, position);
  }
}

// Each type has a field of its name. Those that protobuf has no number for are
// little-endian bytes, with a whole byte for each element under 8 bits.
const google::protobuf::FieldDescriptor* BytesField(ElementType type) {
  return LiteralProto::descriptor()->FindFieldByName(absl::StrCat(type, "s"));
}

template <typename T>
std::string_view View(const google::protobuf::RepeatedField<T>& numbers) {
  if (numbers.empty()) return {};
  return {reinterpret_cast<const char*>(numbers.data()),
          numbers.size() * sizeof(T)};
}

template <typename T>
void Fill(std::string_view bytes, google::protobuf::RepeatedField<T>* numbers) {
  numbers->Resize(static_cast<int>(bytes.size() / sizeof(T)), T());
  if (!bytes.empty())
    std::memcpy(numbers->mutable_data(), bytes.data(), bytes.size());
}

std::string_view GetBytes(const LiteralProto& in, ElementType type,
                          std::string& scratch) {
  switch (type) {
    case ElementType::kPred:
      return View(in.preds());
    case ElementType::kS32:
      return View(in.s32s());
    case ElementType::kS64:
      return View(in.s64s());
    case ElementType::kU32:
      return View(in.u32s());
    case ElementType::kU64:
      return View(in.u64s());
    case ElementType::kF32:
      return View(in.f32s());
    case ElementType::kF64:
      return View(in.f64s());
    case ElementType::kC64:
      return View(in.c64s());
    case ElementType::kC128:
      return View(in.c128s());
    default:
      return LiteralProto::GetReflection()->GetStringReference(
          in, BytesField(type), &scratch);
  }
}

void SetBytes(std::string bytes, ElementType type, LiteralProto& out) {
  switch (type) {
    case ElementType::kPred:
      return Fill(bytes, out.mutable_preds());
    case ElementType::kS32:
      return Fill(bytes, out.mutable_s32s());
    case ElementType::kS64:
      return Fill(bytes, out.mutable_s64s());
    case ElementType::kU32:
      return Fill(bytes, out.mutable_u32s());
    case ElementType::kU64:
      return Fill(bytes, out.mutable_u64s());
    case ElementType::kF32:
      return Fill(bytes, out.mutable_f32s());
    case ElementType::kF64:
      return Fill(bytes, out.mutable_f64s());
    case ElementType::kC64:
      return Fill(bytes, out.mutable_c64s());
    case ElementType::kC128:
      return Fill(bytes, out.mutable_c128s());
    default:
      LiteralProto::GetReflection()->SetString(&out, BytesField(type),
                                               std::move(bytes));
  }
}

absl::StatusOr<Literal> ReadArray(const LiteralProto& in, const Shape& shape) {
  const ElementType type = shape.element_type();
  const int64_t width = ByteWidth(type);
  if (absl::c_linear_search(shape.dimensions(), Shape::kUnbounded))
    return InvalidArgument("a literal cannot have the shape ", shape);
  std::string scratch;
  const std::string_view bytes = GetBytes(in, type, scratch);
  if (std::ssize(bytes) != shape.WithoutLayout().byte_size()) {
    return InvalidArgument("a literal of shape ", shape, " takes ",
                           shape.WithoutLayout().byte_size(), " bytes, but ",
                           bytes.size(), " are given");
  }
  DimensionVector sizes(shape.dimensions().begin(), shape.dimensions().end());
  if (shape.is_dynamic() && !in.dynamic_sizes().empty()) {
    sizes.assign(in.dynamic_sizes().begin(), in.dynamic_sizes().end());
    if (!absl::c_equal(sizes, shape.dimensions(),
                       [](int64_t size, int64_t bound) {
                         return size >= 0 && size <= bound;
                       })) {
      return InvalidArgument("a literal of shape ", shape,
                             " cannot have the sizes ",
                             Bracketed('[', sizes, ']'));
    }
  }
  Literal literal(Shape(type, sizes));
  uint8_t* const data = literal.mutable_bytes().data();
  ForEachElement(sizes, shape, [&](int64_t i, int64_t stored) {
    std::memcpy(data + i * width, bytes.data() + stored * width, width);
    if (BitWidth(type) < 8) data[i] &= (1 << BitWidth(type)) - 1;
  });
  return literal;
}

}  // namespace

absl::StatusOr<Shape> ReadShape(const ShapeProto& in) {
  XLA_ASSIGN_OR_RETURN(const ElementType type, ReadType(in.element_type()));
  std::vector<Shape> elements;
  for (const ShapeProto& element : in.tuple_shapes()) {
    XLA_ASSIGN_OR_RETURN(elements.emplace_back(), ReadShape(element));
  }
  if (type == ElementType::kTuple) return Shape::Tuple(std::move(elements));
  if (type == ElementType::kBuffer) {
    if (elements.size() != 1 || !elements[0].is_array())
      return InvalidArgument("a buffer holds one array");
    return Shape::Buffer(elements[0]);
  }
  if (!IsArrayType(type)) return Shape::Scalar(type);

  if (in.dimensions_size() > kMaxRank)
    return InvalidArgument("an array has over ", kMaxRank, " dimensions");
  DimensionVector sizes;
  for (int64_t size : in.dimensions()) {
    if (size < 0 && size != kNoSize)
      return InvalidArgument("an array has a dimension of size ", size);
    sizes.push_back(size == kNoSize ? Shape::kUnbounded : size);
  }
  Shape shape(type, sizes);
  for (int i = 0; i < shape.rank(); ++i) {
    if (sizes[i] == Shape::kUnbounded ||
        (i < in.is_dynamic_dimension_size() && in.is_dynamic_dimension(i)))
      shape.set_dynamic_dimension(i);
  }
  if (!HasRepresentableSize(shape))
    return InvalidArgument(shape, " is too large to address");
  XLA_RETURN_IF_ERROR(ReadLayout(in.layout(), shape));
  return shape;
}

absl::Status WriteShape(const Shape& shape, ShapeProto& out) {
  out.set_element_type(WriteType(shape.element_type()));
  for (const Shape& element : shape.tuple_shapes())
    XLA_RETURN_IF_ERROR(WriteShape(element, *out.add_tuple_shapes()));
  if (!shape.is_array()) return absl::OkStatus();
  for (int64_t i = 0; i < shape.rank(); ++i) {
    const int64_t size = shape.dimensions(i);
    out.add_dimensions(size == Shape::kUnbounded ? kNoSize : size);
    out.add_is_dynamic_dimension(shape.is_dynamic_dimension(i));
  }
  return WriteLayout(shape, *out.mutable_layout());
}

absl::StatusOr<Literal> ReadLiteral(const LiteralProto& in) {
  XLA_ASSIGN_OR_RETURN(const Shape shape, ReadShape(in.shape()));
  if (shape.is_array()) return ReadArray(in, shape);
  if (shape.is_token()) return Literal(shape);
  if (!shape.is_tuple())
    return InvalidArgument("a literal cannot have the shape ", shape);
  if (in.tuple_literals_size() != shape.tuple_size()) {
    return InvalidArgument("a literal of shape ", shape, " has ",
                           in.tuple_literals_size(), " elements");
  }
  std::vector<Literal> elements;
  for (const LiteralProto& element : in.tuple_literals()) {
    XLA_ASSIGN_OR_RETURN(elements.emplace_back(), ReadLiteral(element));
  }
  return Literal::Tuple(std::move(elements));
}

absl::Status WriteLiteral(const Literal& literal, const Shape& shape,
                          LiteralProto& out) {
  XLA_RETURN_IF_ERROR(WriteShape(shape, *out.mutable_shape()));
  for (int64_t i = 0; i < shape.tuple_size(); ++i) {
    XLA_RETURN_IF_ERROR(WriteLiteral(literal.tuple_element(i),
                                     shape.tuple_shapes(i),
                                     *out.add_tuple_literals()));
  }
  if (!shape.is_array()) return absl::OkStatus();
  if (shape.WithoutLayout().byte_size() > std::numeric_limits<int32_t>::max())
    return InvalidArgument("a proto cannot be over 2 GiB");
  const int64_t width = ByteWidth(shape.element_type());
  const uint8_t* const data = literal.bytes().data();
  std::string bytes(shape.WithoutLayout().byte_size(), '\0');
  ForEachElement(shape.dimensions(), shape, [&](int64_t i, int64_t stored) {
    std::memcpy(bytes.data() + stored * width, data + i * width, width);
  });
  SetBytes(std::move(bytes), shape.element_type(), out);
  if (shape.is_dynamic())
    out.mutable_dynamic_sizes()->Assign(shape.dimensions().begin(),
                                        shape.dimensions().end());
  return absl::OkStatus();
}

}  // namespace xla::proto
