// What the compiler tells a user about its decisions.
#ifndef XLA_OPTIONS_REMARKS_H_
#define XLA_OPTIONS_REMARKS_H_

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace xla {

class HloInstruction;

enum class RemarkKind : uint8_t {
  kRewrite,   // A rewrite that may change values.
  kNotFused,  // Why a fusion that a user would expect was not made.
  kTuning,    // What tuning chose, and what it could not use.
};

// "rewrite", "not_fused" or "tuning".
std::string_view RemarkKindName(RemarkKind kind);

struct Remark {
  bool operator==(const Remark&) const = default;

  RemarkKind kind;
  std::string instruction;  // Empty if it is about no one instruction.
  // "model.py:12" from the metadata, or else the line of the module's text.
  // Empty if neither is known.
  std::string source;
  std::string text;  // A sentence.
};

// The remarks on one module, in the order in which they were made.
class Remarks {
 public:
  // `hlo` must still be in its module.
  void Add(RemarkKind kind, const HloInstruction& hlo, std::string sentence);
  void Add(Remark remark);

  const std::vector<Remark>& list() const { return list_; }

 private:
  std::string SourceOf(const HloInstruction& hlo);

  std::vector<Remark> list_;
  // The place of each stack frame in the module's tables, once one is needed.
  std::optional<std::vector<std::string>> frames_;
};

}  // namespace xla

#endif  // XLA_OPTIONS_REMARKS_H_
