// How many times a while loop runs its body.
#ifndef XLA_PASSES_TRIP_COUNT_H_
#define XLA_PASSES_TRIP_COUNT_H_

#include <cstdint>
#include <optional>

#include "xla/hlo/instruction.h"

namespace xla {

// Knows a loop whose condition compares a counter with a constant, where the
// counter starts at a constant, steps by a constant, and does not wrap.
std::optional<int64_t> DeriveTripCount(const HloInstruction& loop);

// As `backend_config={"known_trip_count":{"n":"N"}}`.
std::optional<int64_t> KnownTripCount(const HloInstruction& loop);
void SetKnownTripCount(HloInstruction& loop, int64_t count);

}  // namespace xla

#endif  // XLA_PASSES_TRIP_COUNT_H_
