#include "xla/tiling/shared_layout.h"

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/base/math.h"

namespace xla {
namespace {

constexpr int kBankBytes = 4;
constexpr int kRowBytes = 128;

// ldmatrix reads up to four matrices of eight 16-byte rows. A lane gives the
// address of one row and gets 4 bytes of each matrix.
std::optional<SharedAccess> PlanMatrixLoad(const TileLayout& layout,
                                           const Columns& contiguous,
                                           int element_bytes) {
  if (element_bytes > kBankBytes) return std::nullopt;
  const size_t packed = Log2Floor(kBankBytes / element_bytes);
  if (layout.registers.size() < packed) return std::nullopt;
  const size_t moved = std::min(packed + 2, layout.registers.size());
  const auto* registers = layout.registers.begin();

  // Four lanes share a run of 16 bytes, and eight such groups make a warp.
  Columns run(registers, registers + packed);
  run.insert(run.end(), layout.lanes.begin(), layout.lanes.begin() + 2);
  const Columns groups(layout.lanes.begin() + 2, layout.lanes.end());

  SharedAccess access = {.kind = SharedAccess::Kind::kMatrix,
                         .moved = Columns(registers, registers + moved),
                         .lanes = groups,
                         .phase_bits = 3};
  if (element_bytes == 2 && contiguous == groups) {
    access.kind = SharedAccess::Kind::kTransposedMatrix;
    access.lanes = run;
  } else if (contiguous != run) {
    return std::nullopt;
  }
  access.lanes.insert(access.lanes.end(), registers + packed,
                      registers + moved);
  access.lanes.resize(layout.lanes.size());
  return access;
}

absl::Span<const TilePoint> Phase(const SharedAccess& access) {
  return absl::MakeConstSpan(access.lanes).subspan(0, access.phase_bits);
}

SharedLayout Swizzle(const Columns& contiguous, const TileLayout& writer,
                     const TileLayout& reader, const SharedLayoutWish& wish) {
  SharedAccess wide = PlanSharedAccess(writer, contiguous, wish.element_bytes);
  SharedAccess narrow = PlanSharedAccess(reader, contiguous, wish.element_bytes,
                                         wish.matrix_loads);
  if (narrow.phase_bits < wide.phase_bits) std::swap(wide, narrow);

  SharedLayout layout;
  TilePoint left = writer.bits();
  auto append = [&](TilePoint bit) {
    if ((left & bit) == 0) return;
    left &= ~bit;
    layout.offsets.push_back(uint64_t{1} << layout.bits.size());
    layout.bits.push_back(bit);
  };
  for (TilePoint bit : contiguous) append(bit);
  for (TilePoint bit : Phase(wide)) append(bit);
  while (left != 0) append(left & -left);

  const size_t first_row_bit = Log2Floor(kRowBytes / wish.element_bytes);
  const TilePoint phase = BitsOf(Phase(narrow));
  size_t bank = contiguous.size();
  for (size_t row = first_row_bit; row < layout.bits.size(); ++row) {
    if ((layout.bits[row] & phase) == 0) continue;
    while (bank < first_row_bit && (layout.bits[bank] & phase) != 0) ++bank;
    if (bank == first_row_bit) break;
    layout.offsets[row] ^= uint64_t{1} << bank++;
  }
  return layout;
}

int Rank(Columns columns) {
  int rank = 0;
  for (auto* pivot = columns.begin(); pivot != columns.end(); ++pivot) {
    rank += *pivot != 0;
    for (auto* later = pivot + 1; later != columns.end(); ++later) {
      *later = std::min(*later, *later ^ *pivot);
    }
  }
  return rank;
}

// The cycles and instructions that one element of `layout` takes.
double AccessCost(const SharedLayout& shared, const TileLayout& layout,
                  int element_bytes, bool matrix_loads) {
  const SharedAccess access =
      PlanSharedAccess(layout, shared.ContiguousBits(element_bytes),
                       element_bytes, matrix_loads);
  Columns words, banks;
  for (TilePoint bit : Phase(access)) {
    words.push_back(shared.Offset(bit) * element_bytes / kBankBytes);
    banks.push_back(words.back() % (kRowBytes / kBankBytes));
  }
  const int count = 1 << access.moved.size();
  const int phases = std::max(1, count * element_bytes / kBankBytes);
  return (1.0 + 2 * (phases << (Rank(words) - Rank(banks)))) / count;
}

}  // namespace

uint64_t SharedLayout::Offset(TilePoint point) const {
  uint64_t offset = 0;
  for (size_t i = 0; i < bits.size(); ++i) {
    if (point & bits[i]) offset ^= offsets[i];
  }
  return offset;
}

Columns SharedLayout::ContiguousBits(int element_bytes) const {
  uint64_t swizzled = kVectorBytes / element_bytes | element_count();
  for (size_t i = 0; i < bits.size(); ++i) {
    swizzled |= offsets[i] ^ uint64_t { 1 } << i;
  }
  return Columns(bits.begin(), bits.begin() + std::countr_zero(swizzled));
}

SharedAccess PlanSharedAccess(const TileLayout& layout,
                              const Columns& contiguous, int element_bytes,
                              bool matrix_loads) {
  if (matrix_loads) {
    if (auto access = PlanMatrixLoad(layout, contiguous, element_bytes)) {
      return *std::move(access);
    }
  }
  const TilePoint held = BitsOf(layout.registers);
  const Columns moved(contiguous.begin(),
                      absl::c_find_if(contiguous, [&](TilePoint bit) {
                        return (held & bit) == 0;
                      }));
  const int bytes = std::max(kBankBytes, element_bytes << moved.size());
  return {.kind = SharedAccess::Kind::kVector,
          .moved = moved,
          .lanes = layout.lanes,
          .phase_bits = Log2Floor(kRowBytes / bytes)};
}

SharedLayout ChooseSharedLayout(const TileShape& shape,
                                const TileLayout& writer,
                                const TileLayout& reader,
                                const SharedLayoutWish& wish) {
  const int bytes = wish.element_bytes;
  // The low bits of any axis may be the contiguous ones.
  std::vector<Columns> candidates;
  for (int axis = 0; axis < shape.axis_count(); ++axis) {
    Columns bits;
    for (int i = 0; i < shape.BitCount(axis) && bytes << i < kVectorBytes;
         ++i) {
      if ((writer.bits() & shape.Bit(axis, i)) == 0) break;
      bits.push_back(shape.Bit(axis, i));
      candidates.push_back(bits);
    }
  }
  candidates.emplace_back();
  if (wish.keep_written_vector && !writer.registers.empty()) {
    const int axis = shape.AxisOf(writer.registers[0]);
    const TilePoint vector = shape.LowBits(
        axis, writer.VectorSize(shape, axis, kVectorBytes / bytes));
    std::erase_if(candidates, [&](const Columns& bits) {
      return (vector & ~BitsOf(bits)) != 0;
    });
  }
  SharedLayout best;
  double lowest = std::numeric_limits<double>::infinity();
  for (const Columns& contiguous : candidates) {
    SharedLayout layout = Swizzle(contiguous, writer, reader, wish);
    // An element is written once, and may be read by several warps.
    const double cost = AccessCost(layout, writer, bytes, false) +
                        AccessCost(layout, reader, bytes, wish.matrix_loads) *
                            (1 << absl::c_count(reader.warps, TilePoint{0}));
    if (cost < lowest) {
      best = std::move(layout);
      lowest = cost;
    }
  }
  return best;
}

SharedLayout RowsInOrder(const TileLayout& layout, TilePoint along) {
  const TilePoint others = layout.bits() & ~along;
  const TilePoint below = (layout.lanes[0] & others) != 0 ? others : 0;
  SharedLayout order;
  for (TilePoint bits : {below, along, others & ~below}) {
    for (; bits != 0; bits &= bits - 1) {
      order.offsets.push_back(uint64_t{1} << order.bits.size());
      order.bits.push_back(bits & -bits);
    }
  }
  return order;
}

Columns ConversionRounds(const TileLayout& from, const TileLayout& to,
                         int element_bytes) {
  int64_t bytes = int64_t{element_bytes} << std::popcount(from.bits());
  const TilePoint held = BitsOf(from.registers);
  Columns rounds;
  for (auto bit = to.registers.rbegin();
       bit != to.registers.rend() && bytes > kConversionBufferBytes; ++bit) {
    if ((*bit & held) == 0) continue;
    rounds.push_back(*bit);
    bytes /= 2;
  }
  return rounds;
}

int64_t ConversionBytes(const TileLayout& from, const TileLayout& to,
                        int element_bytes) {
  if (from.SameThreads(to)) return 0;
  return (int64_t{element_bytes} << std::popcount(from.bits())) >>
         ConversionRounds(from, to, element_bytes).size();
}

}  // namespace xla
