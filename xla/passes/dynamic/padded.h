// Arrays that are padded to their bounds, and the rules for operations on them.
#ifndef XLA_PASSES_DYNAMIC_PADDED_H_
#define XLA_PASSES_DYNAMIC_PADDED_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/types/span.h"
#include "xla/hlo/instruction.h"

namespace xla::dynamic {

// An s32[] for each dimension, or null where the size is the bound.
using Sizes = std::vector<HloInstruction*>;

// What lies past the sizes is arbitrary. If `data` is a tuple, all of its
// arrays have these sizes.
struct Padded {
  HloInstruction* data;
  Sizes sizes;
};

// Arithmetic on s32 values. A scalar is broadcast to meet an array.
class Int {
 public:
  Int(HloInstruction* hlo) : hlo_(hlo) {}  // NOLINT(*-explicit-*)
  Int(int64_t value) : value_(value) {}    // NOLINT(*-explicit-*)

  // As an instruction in the computation of `other`, with its dimensions.
  HloInstruction* Like(const HloInstruction* other) const;
  // Null for a constant. Of two operands, at most one may be a constant.
  HloInstruction* hlo() const { return hlo_; }

 private:
  HloInstruction* hlo_ = nullptr;
  int64_t value_ = 0;
};

inline constexpr int64_t kZero = 0;  // A literal 0 would be a pointer too.

Int operator+(Int a, Int b);
Int operator-(Int a, Int b);
Int operator*(Int a, Int b);
Int operator/(Int a, Int b);
Int operator%(Int a, Int b);
Int Min(Int a, Int b);
Int Max(Int a, Int b);
HloInstruction* Less(Int a, Int b);

// Integers of any type as s32, saturating.
Int ToInt(HloInstruction* integers);
// Each element's position along `dimension`.
Int Position(const HloInstruction* array, int64_t dimension);
// The size of a dimension, whether it is dynamic or not.
Int SizeOf(const Padded& array, int64_t dimension);
Int ClampSize(Int size, int64_t bound);

// Dimensions that must agree are cut to the shorter, since one of them is often
// a broadcast, which has the size of the bound.
HloInstruction* Agree(HloInstruction* a, HloInstruction* b);
// The sizes that all of the arrays that are no scalars agree on.
Sizes Agree(absl::Span<const Padded> arrays);

// Either may be null, which is true everywhere.
HloInstruction* And(HloInstruction* a, HloInstruction* b);
// Which elements are no padding along `dimensions`. Null if all are.
HloInstruction* InRange(const Padded& array,
                        absl::Span<const int64_t> dimensions);
// The data with the scalar `fill`, or else zero, as its padding along
// `dimensions`.
HloInstruction* Mask(const Padded& array, absl::Span<const int64_t> dimensions,
                     HloInstruction* fill = nullptr);

// The rules. Each either changes `hlo` and returns it, or returns what stands
// for it. `hlo` has its static shape, and `in` holds its operands.
using Operands = absl::Span<const Padded>;
using Result = absl::StatusOr<Padded>;

// movement.cc
Result BitcastConvert(HloInstruction* hlo, Operands in);
Result Broadcast(HloInstruction* hlo, Operands in);
Result Concatenate(HloInstruction* hlo, Operands in);
Result DynamicReshape(HloInstruction* hlo, Operands in);
Result DynamicSlice(HloInstruction* hlo, Operands in);
Result DynamicUpdateSlice(HloInstruction* hlo, Operands in);
Result Gather(HloInstruction* hlo, Operands in);
Result Pad(HloInstruction* hlo, Operands in);
// The marks in `declared` say where a dimension that is split stays dynamic.
Result Reshape(HloInstruction* hlo, Operands in, const Shape& declared);
Result Reverse(HloInstruction* hlo, Operands in);
Result Slice(HloInstruction* hlo, Operands in);
Result Transpose(HloInstruction* hlo, Operands in);

// compute.cc
Result Convolution(HloInstruction* hlo, Operands in);
Result Dot(HloInstruction* hlo, Operands in);
Result Reduce(HloInstruction* hlo, Operands in);
Result ReduceWindow(HloInstruction* hlo, Operands in);
Result Scatter(HloInstruction* hlo, Operands in);
Result SelectAndScatter(HloInstruction* hlo, Operands in);
Result Sort(HloInstruction* hlo, Operands in);
Result TopK(HloInstruction* hlo, Operands in);

}  // namespace xla::dynamic

#endif  // XLA_PASSES_DYNAMIC_PADDED_H_
