// Tagged records, in the wire format of Protocol Buffers. That library alone is
// larger than the whole runtime may be.
#ifndef XLA_EXECUTABLE_WIRE_H_
#define XLA_EXECUTABLE_WIRE_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace xla {

struct WireField {
  uint64_t tag = 0;
  bool is_bytes = false;
  uint64_t number = 0;
  std::string_view bytes;
};

void AppendNumberField(std::string& record, uint64_t tag, uint64_t number);
void AppendBytesField(std::string& record, uint64_t tag,
                      std::string_view bytes);

// Nothing if the record is malformed.
std::optional<std::vector<WireField>> SplitFields(std::string_view record);

}  // namespace xla

#endif  // XLA_EXECUTABLE_WIRE_H_
