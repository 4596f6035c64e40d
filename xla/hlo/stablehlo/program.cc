#include "xla/hlo/stablehlo/program.h"

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace xla::stablehlo {

Attr Attr::Integer(int64_t value) {
  Attr attr;
  attr.kind = Kind::kInteger;
  attr.integer = value;
  return attr;
}

Attr Attr::String(std::string_view value) {
  Attr attr;
  attr.kind = Kind::kString;
  attr.text = value;
  return attr;
}

Attr Attr::List(std::vector<Attr> items) {
  Attr attr;
  attr.kind = Kind::kList;
  attr.items = std::move(items);
  return attr;
}

Attr Attr::Integers(const std::vector<int64_t>& values) {
  Attr list = List();
  for (int64_t value : values) list.items.push_back(Integer(value));
  return list;
}

const Attr* Attr::Find(std::string_view name) const {
  for (const Attr& item : items) {
    if (item.key == name) return &item;
  }
  return nullptr;
}

void Attr::Set(std::string_view name, Attr value) {
  value.key = name;
  std::erase_if(items, [&](const Attr& item) { return item.key == name; });
  items.push_back(std::move(value));
}

std::string Origin::ToMetadata() const {
  std::vector<std::string> fields;
  const auto add_text = [&](std::string_view name, std::string_view value) {
    if (!value.empty())
      fields.push_back(absl::StrCat(name, "=\"", absl::CEscape(value), "\""));
  };
  const auto add_number = [&](std::string_view name, int64_t value) {
    if (value != 0) fields.push_back(absl::StrCat(name, "=", value));
  };
  add_text("op_type", op_type);
  add_text("op_name", op_name);
  add_text("source_file", file);
  add_number("source_line", line);
  add_number("source_end_line", end_line);
  add_number("source_column", column);
  add_number("source_end_column", end_column);
  if (fields.empty()) return "";
  return absl::StrCat("{", absl::StrJoin(fields, " "), "}");
}

}  // namespace xla::stablehlo
