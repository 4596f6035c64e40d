#include "xla/fusion/softmax/row_parts.h"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"
#include "xla/hlo/builder.h"
#include "xla/indexing/operand_indexing.h"

namespace xla {
namespace {

constexpr int64_t kRowsPerBlock = 64;
constexpr int64_t kKeysPerRun = 128;
constexpr int64_t kLeastKeysPerPart = 256;
// With fewer, a causal mask would leave parts with no key.
constexpr int64_t kLeastKeysPerRow = 16;
constexpr int64_t kBlocksPerCore = 4;
// The values must be this many times as large as the partial results.
constexpr int64_t kLeastTrafficRatio = 16;

}  // namespace

std::optional<RowParts> RowParts::For(const FactoredSum& product,
                                      const DeviceDescription& device) {
  const HloInstruction& dot = *product.sum;
  const int64_t keys = Product(ReducedSizes(dot));
  const int64_t batch =
      Product(SizesOf(dot.operand(0)->shape(),
                      dot.dot_dimension_numbers().lhs_batch_dimensions));
  const int64_t rows = product.varying->shape().element_count() / keys / batch;
  const int64_t blocks = batch * CeilDiv(rows, kRowsPerBlock);
  if (blocks >= 2 * device.cores || keys < kLeastKeysPerRow * rows) {
    return std::nullopt;
  }
  // Partial results that stay in the cache cost little.
  const int64_t partial_bytes =
      std::max(dot.operand(1 - product.operand)->shape().byte_size() /
                   kLeastTrafficRatio,
               device.l2_bytes / 8);
  const int64_t most = std::min(
      {CeilDiv(kBlocksPerCore * device.cores, blocks), keys / kLeastKeysPerPart,
       partial_bytes / dot.shape().WithType(PrimitiveType::kF32).byte_size()});

  const Exponential& exponential = product.source->exponential;
  const Shape& scores = exponential.x()->shape();
  const absl::Span<const int64_t> row = exponential.maximum->dimensions();
  RowParts parts;
  parts.score_dimension_ = *absl::c_max_element(row, [&](int64_t a, int64_t b) {
    return scores.dimensions(a) < scores.dimensions(b);
  });
  parts.size_ = scores.dimensions(parts.score_dimension_);
  if (!parts.PlaceIn(product)) return std::nullopt;
  const int64_t run = CeilDiv(kKeysPerRun, PowerOfTwoCeil(keys / parts.size_));
  const int64_t runs = parts.size_ / run;
  if (std::min(most, runs) <= 1) return std::nullopt;
  parts.run_ = run;
  parts.count_ = std::min(most, runs);
  const int64_t wanted = parts.count_;
  while (parts.size_ % (parts.count_ * run) != 0 &&
         kBlocksPerCore * (parts.count_ - 1) >= wanted && parts.count_ > 2) {
    --parts.count_;
  }
  if (parts.size_ % (parts.count_ * run) == 0) return parts;

  // Parts side by side need only divide the length.
  for (parts.count_ = wanted; 2 * parts.count_ >= wanted && parts.count_ > 1;
       --parts.count_) {
    parts.run_ = parts.size_ / parts.count_;
    if (parts.size_ % parts.count_ == 0) return parts;
  }
  parts.tail_ = parts.size_ % wanted;
  return parts;
}

HloInstruction* RowParts::Cut(HloInstruction* array, int64_t dimension) const {
  const absl::Span<const int64_t> old = array->shape().dimensions();
  std::vector<int64_t> sizes(old.begin(), old.end());
  sizes[dimension] = run_;
  sizes.insert(sizes.begin() + dimension, {size_ / count_ / run_, count_});
  return MakeReshape(array, sizes);
}

std::vector<int64_t> RowParts::After(int64_t cut,
                                     absl::Span<const int64_t> dimensions) {
  std::vector<int64_t> moved;
  for (int64_t dimension : dimensions) {
    if (dimension == cut) moved.push_back(cut);
    moved.push_back(dimension < cut ? dimension : dimension + 2);
  }
  return moved;
}

std::optional<int64_t> RowParts::PlaceIn(const FactoredSum& sum) const {
  const std::vector<int64_t> sizes = ReducedSizes(*sum.sum);
  const SymbolicIndex along = FreeIndex(sizes);
  for (int64_t i = 0; i < std::ssize(sizes); ++i) {
    if (sizes[i] == size_ && sum.score_index[score_dimension_] == along[i]) {
      return i;
    }
  }
  return std::nullopt;
}

}  // namespace xla
