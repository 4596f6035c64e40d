#include "xla/indexing/symbolic_expr.h"

#include <array>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "gtest/gtest.h"
#include "xla/base/math.h"
#include "xla/indexing/indexing_map.h"

namespace xla {
namespace {

constexpr int kVariables = 3;
using Point = std::array<int64_t, kVariables>;

SymbolicExpr Axis(int id, int64_t size) {
  return SymbolicExpr::Variable(id, {0, size - 1});
}

// An expression beside the plain arithmetic that it was built from.
struct Sample {
  SymbolicExpr expr;
  std::function<int64_t(const Point&)> value;
};

class Sampler {
 public:
  explicit Sampler(int seed) : random_(seed) {
    for (Interval& range : ranges_) {
      range.lower = Pick({0, 0, 0, -3, 2});
      range.upper = range.lower + Pick({0, 1, 2, 3, 5, 7, 11});
    }
  }

  int64_t Pick(const std::vector<int64_t>& choices) {
    return choices[random_() % choices.size()];
  }

  Sample Next(int depth) {
    if (depth == 0) {
      const int id = static_cast<int>(random_() % kVariables);
      return {SymbolicExpr::Variable(id, ranges_[id]),
              [id](const Point& point) { return point[id]; }};
    }
    const Sample a = Next(depth - 1);
    const int64_t c = Pick({1, 2, 2, 3, 4, 4, 6, 8, 12, 16, 24});
    switch (random_() % 6) {
      case 0:
        return {FloorDiv(a.expr, c), [f = a.value, c](const Point& point) {
                  return FloorDiv(f(point), c);
                }};
      case 1:
        return {Mod(a.expr, c), [f = a.value, c](const Point& point) {
                  return FloorMod(f(point), c);
                }};
      case 2:
        return {5 - a.expr - c, [f = a.value, c](const Point& point) {
                  return 5 - f(point) - c;
                }};
      default: {
        const Sample b = Next(static_cast<int>(random_() % depth));
        return {JoinDigits(a.expr * c + b.expr),
                [f = a.value, g = b.value, c](const Point& point) {
                  return f(point) * c + g(point);
                }};
      }
    }
  }

  std::vector<Point> AllPoints() const {
    std::vector<Point> points;
    for (int64_t i = ranges_[0].lower; i <= ranges_[0].upper; ++i) {
      for (int64_t j = ranges_[1].lower; j <= ranges_[1].upper; ++j) {
        for (int64_t k = ranges_[2].lower; k <= ranges_[2].upper; ++k) {
          points.push_back({i, j, k});
        }
      }
    }
    return points;
  }

 private:
  std::mt19937 random_;
  std::array<Interval, kVariables> ranges_;
};

TEST(SymbolicExprTest, SimplificationKeepsEveryValueAndRangesHoldThem) {
  for (int seed = 0; seed < 20000; ++seed) {
    Sampler sampler(seed);
    const Sample sample = sampler.Next(1 + seed % 6);
    const Interval range = sample.expr.range();
    for (const Point& point : sampler.AllPoints()) {
      const int64_t value = sample.value(point);
      ASSERT_EQ(sample.expr.Evaluate([&](int id) { return point[id]; }), value)
          << "seed " << seed << ": " << sample.expr.ToString();
      ASSERT_TRUE(range.Contains({value, value})) << "seed " << seed;
    }
  }
}

TEST(SymbolicExprTest, SubstitutionComposes) {
  for (int seed = 0; seed < 3000; ++seed) {
    Sampler sampler(seed);
    const Sample outer = sampler.Next(4);
    const Sample inner = sampler.Next(2);
    // The modulo keeps the replacement within the variable's range.
    Interval range = {};
    const SymbolicExpr composed =
        outer.expr.Substitute([&](const SymbolicExpr::Atom& variable) {
          if (variable.variable != 0) return SymbolicExpr({variable, 1});
          range = variable.range;
          return Mod(inner.expr, range.upper - range.lower + 1) + range.lower;
        });
    for (const Point& point : sampler.AllPoints()) {
      Point moved = point;
      if (outer.expr.Uses(0)) {
        moved[0] = FloorMod(inner.value(point), range.upper - range.lower + 1) +
                   range.lower;
      }
      ASSERT_EQ(composed.Evaluate([&](int id) { return point[id]; }),
                outer.value(moved))
          << "seed " << seed;
    }
  }
}

TEST(PredicateTest, HoldsExactlyWhereItsBoundsDo) {
  for (int seed = 0; seed < 10000; ++seed) {
    Sampler sampler(seed);
    const Sample a = sampler.Next(1 + seed % 3);
    const Sample b = sampler.Next(1);
    const int64_t lower = sampler.Pick({-8, 0, 1, 4, 16});
    const Interval bounds = {lower, lower + sampler.Pick({-1, 0, 3, 7, 23})};
    Predicate predicate;
    predicate.RequireWithin(a.expr, bounds);
    predicate.RequireNonNegative(b.expr);
    for (const Point& point : sampler.AllPoints()) {
      ASSERT_EQ(predicate.Evaluate([&](int id) { return point[id]; }),
                bounds.Contains({a.value(point), a.value(point)}) &&
                    b.value(point) >= 0)
          << "seed " << seed;
    }
  }
}

TEST(SymbolicExprTest, RangesRemoveDivisions) {
  const SymbolicExpr i = Axis(0, 100), j = Axis(1, 8);
  EXPECT_EQ(FloorDiv(i * 8 + j, 8), i);
  EXPECT_EQ(Mod(i * 8 + j, 8), j);
  EXPECT_EQ(FloorDiv(i * 8 + j, 32).ToString(), "d0 floordiv 4");
  EXPECT_EQ(Mod(i * 8 + j, 32).ToString(), "d1 + (d0 mod 4) * 8");
  EXPECT_EQ(FloorDiv(FloorDiv(i, 2), 5), FloorDiv(i, 10));
  EXPECT_EQ((7 - j * 2).ToString(), "-d1 * 2 + 7");
}

TEST(PredicateTest, DropsWhatCannotChangeTheOutcome) {
  const SymbolicExpr i = Axis(0, 100), j = Axis(1, 8);
  Predicate predicate;
  predicate.RequireWithin(i * 8 + j, {16, 799});
  predicate.RequireNonNegative(i - 1);
  ASSERT_EQ(predicate.constraints().size(), 1);
  EXPECT_EQ(predicate.constraints()[0], i - 2);
  predicate.RequireNonNegative(j - 8);
  EXPECT_TRUE(predicate.never());
}

TEST(IndexingMapTest, AnyChainOfReshapesKeepsThePositionPlain) {
  const std::vector<std::vector<int64_t>> shapes = {
      {360},      {2, 180},      {8, 45}, {3, 4, 30},       {5, 1, 8, 9},
      {6, 6, 10}, {2, 3, 4, 15}, {45, 8}, {1, 10, 1, 36, 1}};
  for (const auto& first : shapes) {
    SymbolicIndex index;
    for (int64_t size : first) {
      index.push_back(Axis(static_cast<int>(index.size()), size));
    }
    const SymbolicExpr position = Linearize(index, first);
    for (const auto& second : shapes) {
      EXPECT_EQ(Linearize(Delinearize(position, second), second).ToString(),
                position.ToString());
    }
  }
}

}  // namespace
}  // namespace xla
