// Cuts the rows of a softmax into parts that blocks can take side by side.
//
// The parts are interleaved, in runs of about a tile. Keys past a sequence's
// length then take as much work from one part as from another.
#ifndef XLA_FUSION_SOFTMAX_ROW_PARTS_H_
#define XLA_FUSION_SOFTMAX_ROW_PARTS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "xla/fusion/softmax/factoring.h"
#include "xla/target/device_description.h"

namespace xla {

class RowParts {
 public:
  // Set if `product`, a dot, has too few results to fill the device.
  static std::optional<RowParts> For(const FactoredSum& product,
                                     const DeviceDescription& device);

  // Keys that must first become a softmax of their own, or 0.
  int64_t tail() const { return tail_; }
  int64_t count() const { return count_; }
  int64_t score_dimension() const { return score_dimension_; }

  // Makes three dimensions of one: the round, the part, and the place in a run.
  HloInstruction* Cut(HloInstruction* array, int64_t dimension) const;
  // Where `dimensions` are after that. The cut one gives its round and place.
  static std::vector<int64_t> After(int64_t cut,
                                    absl::Span<const int64_t> dimensions);

  // Which of the sum's dimensions is the cut one, if one is just that.
  std::optional<int64_t> PlaceIn(const FactoredSum& sum) const;

 private:
  int64_t score_dimension_ = 0;
  int64_t size_ = 0;
  int64_t count_ = 1;
  int64_t run_ = 1;
  int64_t tail_ = 0;
};

}  // namespace xla

#endif  // XLA_FUSION_SOFTMAX_ROW_PARTS_H_
