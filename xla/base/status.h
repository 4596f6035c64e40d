// Short ways to make and to pass on an absl::Status.
#ifndef XLA_BASE_STATUS_H_
#define XLA_BASE_STATUS_H_

#include <string_view>
#include <utility>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/str_cat.h"

#define XLA_RETURN_IF_ERROR(...)                                   \
  do {                                                             \
    if (absl::Status xla_status = (__VA_ARGS__); !xla_status.ok()) \
      return xla_status;                                           \
  } while (false)

#define XLA_CONCAT_INNER(a, b) a##b
#define XLA_CONCAT(a, b) XLA_CONCAT_INNER(a, b)
#define XLA_ASSIGN_OR_RETURN_INNER(result, target, ...) \
  auto result = (__VA_ARGS__);                          \
  if (!result.ok()) return std::move(result).status();  \
  target = *std::move(result)
#define XLA_ASSIGN_OR_RETURN(target, ...)                               \
  XLA_ASSIGN_OR_RETURN_INNER(XLA_CONCAT(xla_result_, __LINE__), target, \
                             __VA_ARGS__)

namespace xla {

// The input is wrong. The arguments are joined as by absl::StrCat.
template <typename... Parts>
absl::Status InvalidArgument(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

// The input is right, but Tegula cannot handle it.
template <typename... Parts>
absl::Status Unimplemented(const Parts&... parts) {
  return absl::UnimplementedError(absl::StrCat(parts...));
}

// Tegula is wrong.
template <typename... Parts>
absl::Status Internal(const Parts&... parts) {
  return absl::InternalError(absl::StrCat(parts...));
}

// The same error, with the place where it arose in front.
inline absl::Status WithContext(std::string_view place,
                                const absl::Status& error) {
  return absl::Status(error.code(), absl::StrCat(place, ": ", error.message()));
}

}  // namespace xla

#endif  // XLA_BASE_STATUS_H_
