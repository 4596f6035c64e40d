// What a loop does to its state, and which values of a counted loop's body move
// in step with its trips.
#ifndef XLA_FUSION_LOOP_WINDOWS_H_
#define XLA_FUSION_LOOP_WINDOWS_H_

#include <cstdint>
#include <optional>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "xla/hlo/instruction.h"

namespace xla {

// An integer that is `first + step * trip`, and never wraps.
struct Progression {
  int64_t At(int64_t trip) const { return first + step * trip; }

  int64_t first;
  int64_t step;
};

// A window that moves along one dimension, and is never clamped there.
struct MovingWindow {
  int64_t dimension;
  int64_t step;
  std::vector<int64_t> starts;  // The lowest on any trip.
  std::vector<int64_t> sizes;
};

class LoopWindows {
 public:
  // The loop takes a tuple of arrays, and its body returns one.
  LoopWindows(const HloInstruction& loop, int64_t trips);

  bool IsInvariant(const HloInstruction& hlo) const {
    return invariants_.contains(&hlo);
  }
  std::optional<Progression> ProgressionOf(const HloInstruction& hlo) const;
  // Of an element of the state.
  std::optional<Progression> CounterAt(int64_t element) const;
  // Of an instruction that has a WindowOfArray.
  std::optional<MovingWindow> WindowOf(const HloInstruction& hlo) const;

 private:
  std::optional<Progression> Derive(const HloInstruction& hlo) const;
  // The value of a comparison, if it is the same on all trips.
  std::optional<bool> Decide(const HloInstruction& compare) const;
  std::optional<Progression> IfInRange(Progression values, PrimitiveType type,
                                       int64_t last_trip) const;

  const HloInstruction& loop_;
  const int64_t trips_;
  absl::flat_hash_set<const HloInstruction*> invariants_;
  absl::flat_hash_map<const HloInstruction*, Progression> progressions_;
};

// The element of the state that `hlo` reads, or -1.
int64_t StateElementOf(const HloInstruction& hlo);
// Whether the loop computes a tuple of arrays from one, with no control flow.
bool IsStraightLine(const HloInstruction& loop);
// Of an element of such a loop's result.
bool IsUsed(const HloInstruction& loop, int64_t element);
bool IsUnchanged(const HloInstruction& loop, int64_t element);

}  // namespace xla

#endif  // XLA_FUSION_LOOP_WINDOWS_H_
