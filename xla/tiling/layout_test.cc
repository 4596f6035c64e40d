#include <algorithm>
#include <bit>
#include <cstdint>
#include <map>
#include <random>
#include <set>
#include <vector>

#include "gtest/gtest.h"
#include "xla/tiling/matrix_unit.h"
#include "xla/tiling/shared_layout.h"
#include "xla/tiling/tile_layout.h"

namespace xla {
namespace {

// The most words that one phase of an access asks of a single bank.
int WorstBank(const SharedLayout& shared, const TileLayout& layout, int bytes,
              bool matrix_loads = false) {
  const SharedAccess access = PlanSharedAccess(
      layout, shared.ContiguousBits(bytes), bytes, matrix_loads);
  const int run = access.kind == SharedAccess::Kind::kVector
                      ? bytes << access.moved.size()
                      : kVectorBytes;
  std::map<uint64_t, std::set<uint64_t>> banks;
  for (int lane = 0; lane < 1 << access.phase_bits; ++lane) {
    const uint64_t start = shared.Offset(Apply(access.lanes, lane)) * bytes;
    for (uint64_t byte = start; byte < start + run; ++byte) {
      banks[byte / 4 % 32].insert(byte / 4);
    }
  }
  size_t worst = 0;
  for (const auto& [bank, words] : banks) worst = std::max(worst, words.size());
  return static_cast<int>(worst);
}

TEST(TileLayoutTest, LanesFollowMemoryAfterTheVector) {
  const TileShape shape({4, 64});
  const TileLayout layout =
      CoalescedLayout(shape, {32, 1}, {.order = {1, 0}, .vector_size = 4});
  EXPECT_EQ(layout.ToString(shape),
            "registers(d1:1 d1:2 d0:2) lanes(d1:4 d1:8 d1:16 d1:32 d0:1) "
            "warps()");
  EXPECT_EQ(layout.VectorSize(shape, 1, 8), 4);
  EXPECT_EQ(layout.Project(shape.Bits(0)).ToString(shape),
            "registers(d0:2) lanes(- - - - d0:1) warps()");
}

TEST(SharedLayoutTest, EveryPointGetsItsOwnOffsetAndVectorsStayWhole) {
  for (int seed = 0; seed < 2000; ++seed) {
    std::mt19937 random(seed);
    const TileShape shape(
        {1 << random() % 6, 1 << random() % 5, 1 << random() % 4});
    const ThreadShape threads = {32 << random() % 2, 1 << random() % 3};
    auto draw = [&] {
      CoalescingWish wish = {.order = {0, 1, 2},
                             .vector_size = 1 << random() % 4,
                             .in_registers = random()};
      std::shuffle(wish.order.begin(), wish.order.end(), random);
      return CoalescedLayout(shape, threads, wish);
    };
    const int bytes = 1 << random() % 4;
    const TileLayout writer = draw();
    const SharedLayout shared =
        ChooseSharedLayout(shape, writer, draw(), {.element_bytes = bytes});
    const Columns contiguous = shared.ContiguousBits(bytes);
    const uint64_t run = uint64_t{1} << contiguous.size();
    std::set<uint64_t> offsets;
    for (TilePoint point = 0; point <= writer.bits(); ++point) {
      offsets.insert(shared.Offset(point));
      ASSERT_EQ(Apply(contiguous, shared.Offset(point) % run),
                point & BitsOf(contiguous));
    }
    ASSERT_EQ(offsets.size(), writer.bits() + 1);
    ASSERT_EQ(*offsets.rbegin(), writer.bits());
  }
}

TEST(SharedLayoutTest, TransposesHaveNoBankConflicts) {
  const TileShape shape({64, 64});
  for (int bytes : {1, 2, 4, 8}) {
    const int64_t vector = std::min(8, kVectorBytes / bytes);
    const TileLayout rows = CoalescedLayout(
        shape, {32, 4}, {.order = {1, 0}, .vector_size = vector});
    const TileLayout columns = CoalescedLayout(
        shape, {32, 4}, {.order = {0, 1}, .vector_size = vector});
    const SharedLayout shared =
        ChooseSharedLayout(shape, rows, columns, {.element_bytes = bytes});
    EXPECT_EQ(WorstBank(shared, rows, bytes), 1) << bytes;
    EXPECT_EQ(WorstBank(shared, columns, bytes), 1) << bytes;
  }
}

TEST(SharedLayoutTest, MatrixOperandsLoadWithoutConflictsInEitherOrder) {
  const MatrixInstruction& mma =
      *FindMatrixInstruction(**FindDevice("sm_80"), "bf16 x bf16");
  const MatrixAxes axes = {.row = 0, .column = 1, .depth = 2};
  for (int64_t depth : {16, 32, 64}) {
    const TileShape shape({128, 64, depth});
    const TileLayout sums = AccumulatorLayout(mma, shape, axes, 4);
    for (const AxisList& order :
         std::vector<AxisList>{{2, 0}, {0, 2}, {2, 1}, {1, 2}}) {
      const int kept = std::min(order[0], order[1]);
      const TileLayout writer =
          CoalescedLayout(shape, {32, 4}, {.order = order, .vector_size = 8});
      const TileLayout reader = OperandLayout(mma, shape, axes, kept, sums,
                                              PlainDepthOrder(shape, axes));
      const SharedLayout shared =
          ChooseSharedLayout(shape, writer, reader,
                             {.element_bytes = 2,
                              .matrix_loads = true,
                              .keep_written_vector = true});
      EXPECT_EQ(
          PlanSharedAccess(reader, shared.ContiguousBits(2), 2, true).kind,
          order[0] == kept ? SharedAccess::Kind::kTransposedMatrix
                           : SharedAccess::Kind::kMatrix);
      EXPECT_EQ(WorstBank(shared, writer, 2), 1);
      EXPECT_EQ(WorstBank(shared, reader, 2, true), 1);
    }
  }
}

}  // namespace
}  // namespace xla
