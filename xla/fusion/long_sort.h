// The parts from which long sorts and top-k are built.
#ifndef XLA_FUSION_LONG_SORT_H_
#define XLA_FUSION_LONG_SORT_H_

#include <cstdint>

#include "absl/types/span.h"
#include "xla/fusion/preparation_rules.h"

namespace xla {

// That one block can sort.
int64_t LongestRow(const Arrays& arrays, bool is_stable,
                   const DeviceDescription& device);

HloInstruction* AddSort(const Arrays& arrays, int64_t dimension,
                        HloComputation* comparator, bool is_stable);
// It has its parameters, but no root yet.
HloComputation* AddComparator(const Arrays& arrays);
// Along the second dimension.
Arrays ConcatenateEach(const Arrays& firsts, const Arrays& seconds);

}  // namespace xla

#endif  // XLA_FUSION_LONG_SORT_H_
