// NumPy's .npz archives, which hold the arrays arr_0, arr_1, ... in logical
// index order. Types that NumPy lacks are raw bytes, one element to an item.
#ifndef XLA_TOOLS_SUPPORT_NPZ_H_
#define XLA_TOOLS_SUPPORT_NPZ_H_

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"

namespace xla {

// Reads one array for each of `shapes`, which are a program's parameters with
// tuples flattened. A wrong count, shape or type names the parameter.
absl::StatusOr<std::vector<Literal>> ReadNpz(const std::string& path,
                                             absl::Span<const Shape> shapes);

// Writes atomically. The literals are arrays, not tuples.
absl::Status WriteNpz(const std::string& path,
                      absl::Span<const Literal> arrays);

}  // namespace xla

#endif  // XLA_TOOLS_SUPPORT_NPZ_H_
