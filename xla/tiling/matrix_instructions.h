// The matrix instructions of each generation of GPU.
#ifndef XLA_TILING_MATRIX_INSTRUCTIONS_H_
#define XLA_TILING_MATRIX_INSTRUCTIONS_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/primitive_type.h"
#include "xla/target/device_description.h"

namespace xla {

// result[row, column] is the sum over depth of
// lhs[row, depth] * rhs[column, depth].
struct MatrixAxes {
  bool operator==(const MatrixAxes&) const = default;

  int row;
  int column;
  int depth;
};

// What one warp multiplies in one step. A thread's neighbouring results lie
// along the column axis.
struct MatrixInstruction {
  struct Bit {
    // Null where the lanes on both sides hold the same elements.
    int MatrixAxes::* axis;
    int index;
  };
  struct Fragment {
    std::vector<Bit> registers;
    std::vector<Bit> lanes;
  };

  int64_t rows;
  int64_t columns;
  int64_t depth;
  Fragment lhs;
  Fragment rhs;
  Fragment result;

  // Such as "bf16 x bf16". No two of a device's have the same.
  std::string name = {};
  PrimitiveType lhs_type = {};
  PrimitiveType rhs_type = {};  // As wide as that.
  PrimitiveType sum_type = {};
  // LLVM's intrinsic, or the PTX where it has none. A step is `calls` of them,
  // which share out each thread's operands in order.
  std::string spelling = {};
  int calls = 1;
  // The speed as a share of the device's f16 matrix peak.
  double relative_speed = 1;
  // Whether the operands lose precision, as f32 does in TF32.
  bool rounds_operands = false;
  // Whether the sums keep fewer bits than their type has.
  bool rounds_sums = false;
};

// The fastest come first.
absl::Span<const MatrixInstruction> MatrixInstructionsOf(
    const DeviceDescription& device);

// Null if the device has none of that name.
const MatrixInstruction* FindMatrixInstruction(const DeviceDescription& device,
                                               std::string_view name);

}  // namespace xla

#endif  // XLA_TILING_MATRIX_INSTRUCTIONS_H_
