// Places in HLO text, and the one format of a message about such a place.
#ifndef XLA_HLO_SOURCE_LOCATION_H_
#define XLA_HLO_SOURCE_LOCATION_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

namespace xla {

struct SourceFile {
  std::string name;
  std::string text;
};

struct SourceLocation {
  bool known() const { return file != nullptr; }
  // Both count from 1, and scan the text.
  int64_t line() const;
  int64_t column() const;

  std::shared_ptr<const SourceFile> file;
  size_t offset = 0;
};

// Gives just `message` if the place is not known, and otherwise
//
//   model.hlo:3:18: message
//     y = f32[2] add(x, z)
//                       ^
std::string FormatDiagnostic(const SourceLocation& location,
                             std::string_view message);

}  // namespace xla

#endif  // XLA_HLO_SOURCE_LOCATION_H_
