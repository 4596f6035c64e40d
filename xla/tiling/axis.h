// The axes of a kernel's iteration space.
#ifndef XLA_TILING_AXIS_H_
#define XLA_TILING_AXIS_H_

#include <bit>
#include <cstdint>
#include <utility>

#include "absl/container/inlined_vector.h"
#include "xla/indexing/symbolic_expr.h"

namespace xla {

// In an expression, the variables below this are axes. The rest are values
// that the kernel loads, such as the indices of a gather.
inline constexpr int kMaxAxes = 64;

using AxisList = absl::InlinedVector<int, 8>;

class AxisSet {
 public:
  class Iterator {
   public:
    explicit Iterator(uint64_t left) : left_(left) {}
    int operator*() const { return std::countr_zero(left_); }
    void operator++() { left_ &= left_ - 1; }
    bool operator==(const Iterator&) const = default;

   private:
    uint64_t left_;
  };

  AxisSet() = default;
  static AxisSet Of(int axis) { return AxisSet(uint64_t{1} << axis); }
  // The axes that `expr` names, leaving out loaded values.
  static AxisSet In(const SymbolicExpr& expr) {
    AxisSet axes;
    expr.ForEachAtom([&](const SymbolicExpr::Atom& atom) {
      if (atom.is_variable() && atom.variable < kMaxAxes) {
        axes |= Of(atom.variable);
      }
    });
    return axes;
  }

  bool empty() const { return bits_ == 0; }
  int size() const { return std::popcount(bits_); }
  bool contains(int axis) const { return (bits_ >> axis & 1) != 0; }
  bool contains(AxisSet other) const { return (other - *this).empty(); }
  bool overlaps(AxisSet other) const { return !(*this & other).empty(); }
  Iterator begin() const { return Iterator(bits_); }
  Iterator end() const { return Iterator(0); }
  AxisList ToList() const {
    AxisList list;
    for (int axis : *this) list.push_back(axis);
    return list;
  }

  AxisSet operator|(AxisSet b) const { return AxisSet(bits_ | b.bits_); }
  AxisSet operator&(AxisSet b) const { return AxisSet(bits_ & b.bits_); }
  AxisSet operator-(AxisSet b) const { return AxisSet(bits_ & ~b.bits_); }
  AxisSet& operator|=(AxisSet b) { return *this = *this | b; }
  bool operator==(const AxisSet&) const = default;
  template <typename H>
  friend H AbslHashValue(H hash, AxisSet axes) {
    return H::combine(std::move(hash), axes.bits_);
  }

 private:
  explicit AxisSet(uint64_t bits) : bits_(bits) {}

  uint64_t bits_ = 0;
};

}  // namespace xla

#endif  // XLA_TILING_AXIS_H_
