#include "xla/executable/wire.h"

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace xla {
namespace {

// A field starts with its tag times 8, plus one of these.
constexpr uint64_t kNumber = 0;
constexpr uint64_t kBytes = 2;

void AppendVarint(std::string& out, uint64_t value) {
  for (; value >= 0x80; value >>= 7) {
    out.push_back(static_cast<char>(value | 0x80));
  }
  out.push_back(static_cast<char>(value));
}

std::optional<uint64_t> ConsumeVarint(std::string_view& in) {
  uint64_t value = 0;
  for (int shift = 0; shift < 64 && !in.empty(); shift += 7) {
    const uint64_t byte = static_cast<uint8_t>(in.front());
    in.remove_prefix(1);
    value |= (byte & 0x7f) << shift;
    if (byte < 0x80) return value;
  }
  return std::nullopt;
}

}  // namespace

void AppendNumberField(std::string& record, uint64_t tag, uint64_t number) {
  AppendVarint(record, tag * 8 + kNumber);
  AppendVarint(record, number);
}

void AppendBytesField(std::string& record, uint64_t tag,
                      std::string_view bytes) {
  AppendVarint(record, tag * 8 + kBytes);
  AppendVarint(record, bytes.size());
  record.append(bytes);
}

std::optional<std::vector<WireField>> SplitFields(std::string_view record) {
  std::vector<WireField> fields;
  while (!record.empty()) {
    const std::optional<uint64_t> key = ConsumeVarint(record);
    const std::optional<uint64_t> value = ConsumeVarint(record);
    if (!key || !value) return std::nullopt;
    if (*key % 8 == kNumber) {
      fields.push_back({*key / 8, false, *value, {}});
    } else if (*key % 8 == kBytes && *value <= record.size()) {
      fields.push_back({*key / 8, true, 0, record.substr(0, *value)});
      record.remove_prefix(*value);
    } else {
      return std::nullopt;
    }
  }
  return fields;
}

}  // namespace xla
