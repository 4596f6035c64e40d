// Stored tuning choices. docs/tuning.md describes the format.
#ifndef XLA_TUNING_TUNING_FILE_H_
#define XLA_TUNING_TUNING_FILE_H_

#include <map>
#include <string>
#include <string_view>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

namespace xla {

struct TuningKey {
  auto operator<=>(const TuningKey&) const = default;

  std::string fusion;  // As FusionDigest gives it.
  std::string target;
};

// What was chosen for one kernel. All but the schedule may be empty or zero.
// Schedules stay text, so that a file outlives changes to their fields.
struct TuningEntry {
  bool timed() const { return microseconds > 0; }

  std::string note = {};  // For people.
  std::string axes = {};  // The sizes that the schedule's tiles divide up.
  std::string schedule = {};
  std::string device = {};  // Where it was timed.
  double microseconds = 0;
  // The cost model's choice at the time.
  std::string untuned_schedule = {};
  double untuned_microseconds = 0;
  double library_microseconds = 0;
  std::string prefer = {};  // kPreferKernel or kPreferLibrary.

  std::string place = {};  // "FILE:LINE", if it was read. It is not stored.
};

inline constexpr std::string_view kPreferKernel = "kernel";
inline constexpr std::string_view kPreferLibrary = "library";

using TuningEntries = std::map<TuningKey, TuningEntry>;

std::string PrintTuningFile(const TuningEntries& entries);
absl::StatusOr<TuningEntries> ParseTuningFile(std::string_view text,
                                              std::string_view path);
absl::StatusOr<TuningEntries> ReadTuningFile(const std::string& path);

// Adds to what the file has. An entry replaces the one with its key, unless
// only that one was timed. Any number of processes may do so at once, and a
// reader always sees a whole file.
absl::Status AddToTuningFile(const std::string& path,
                             const TuningEntries& entries);

// Finds the likely faults of a later AddToTuningFile, and writes nothing.
absl::Status CheckCanAddTo(const std::string& path);

}  // namespace xla

#endif  // XLA_TUNING_TUNING_FILE_H_
