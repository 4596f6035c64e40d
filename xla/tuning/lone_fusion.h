// A fusion apart from the module that it is in.
#ifndef XLA_TUNING_LONE_FUSION_H_
#define XLA_TUNING_LONE_FUSION_H_

#include <cstddef>
#include <memory>
#include <string>

#include "xla/hlo/instruction.h"
#include "xla/hlo/module.h"

namespace xla {

inline constexpr size_t kDigestDigits = 32;

// Names what a fusion computes, whatever its names, metadata and schedule.
// Tuning files store it, so unlike Fingerprint it comes from HLO's text, which
// is the same in every release.
std::string FusionDigest(const HloInstruction& fusion);

// A module whose root is a copy of `fusion`. What that updates in place is
// donated, so the module is one launch.
std::unique_ptr<HloModule> ExtractFusion(const HloInstruction& fusion);

}  // namespace xla

#endif  // XLA_TUNING_LONE_FUSION_H_
