// The lexer of HLO text.
#ifndef XLA_HLO_TEXT_SCANNER_H_
#define XLA_HLO_TEXT_SCANNER_H_

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "absl/functional/function_ref.h"
#include "absl/status/status.h"
#include "xla/hlo/source_location.h"

namespace xla {

// What a token is depends on where it stands (`0x1` may be two window sizes),
// so the parser asks for the kind that it expects. Every read first skips white
// space and comments.
//
// The first error sticks and moves the scanner to the end of the text, where
// every read gives an empty value. So callers test ok() only in loops, and
// before they rely on a value.
class Scanner {
 public:
  // Bounds the parser's recursion, and that of all code on shapes.
  static constexpr int kMaxDepth = 100;

  // Counts one level of nesting while it lives.
  class Nesting {
   public:
    explicit Nesting(Scanner& scanner);
    ~Nesting() { --scanner_.depth_; }
    Nesting(const Nesting&) = delete;
    Nesting& operator=(const Nesting&) = delete;

   private:
    Scanner& scanner_;
  };

  Scanner(std::string_view text, std::string_view filename);

  bool ok() const { return status_.ok(); }
  const absl::Status& status() const { return status_; }
  void Fail(size_t offset, std::string_view message);
  // "expected `what`, found ...", at the next token.
  void FailExpected(std::string_view what);

  // Of the next token.
  size_t Offset() {
    SkipSpace();
    return position_;
  }
  void Rewind(size_t offset) {
    if (ok()) position_ = offset;
  }
  SourceLocation LocationAt(size_t offset) const { return {file_, offset}; }
  std::string_view TextSince(size_t offset) const {
    return text_.substr(offset, position_ - offset);
  }
  size_t remaining() const { return text_.size() - position_; }
  bool AtEnd() { return Offset() == text_.size(); }

  // The first character of the next token, or 0 at the end.
  char Peek() { return At(Offset()); }
  // The very next character, even if it is a space.
  char PeekAdjacent() const { return At(position_); }

  bool Accept(char c) {
    if (Peek() != c) return false;
    ++position_;
    return true;
  }
  bool AcceptAdjacent(char c) { return PeekAdjacent() == c && Accept(c); }
  bool Accept(std::string_view symbols);
  bool AcceptWord(std::string_view word);
  void Expect(char c);
  void Expect(std::string_view symbols);

  // Reads `open`, items with commas between them, and `close`.
  void ReadList(char open, char close, absl::FunctionRef<void()> read_item);

  // Letters, digits and `_.-`, starting with a letter or `_`. Empty if the next
  // token is something else.
  std::string_view AcceptIdentifier();
  std::string_view ReadIdentifier(std::string_view what);
  // An identifier after an optional `%`.
  std::string_view ReadName(std::string_view what);
  // Letters, digits and `?`, such as `b01f`.
  std::string_view AcceptLabels();
  // Everything before the next `end`, without the space around it.
  std::string_view ReadUpTo(char end);

  bool ReadBool();
  int64_t ReadInt();
  uint64_t ReadUnsigned(int base = 10);
  // A decimal number or `inf`, with a sign or not.
  double ReadDouble();
  // Resolves its escapes.
  std::string ReadString();
  // From a `{` to the `}` that matches it, as written.
  std::string_view ReadBraces();
  // Any attribute value, as written but for its outer line breaks.
  std::string ReadText();

 private:
  // The text's terminating zero stands for the end.
  char At(size_t offset) const { return file_->text[offset]; }
  void SkipSpace() {
    if (At(position_) == ' ') ++position_;
    if (At(position_) <= ' ' || At(position_) == '/') SkipSpaceAndComments();
  }
  void SkipSpaceAndComments();
  bool SkipComment();
  void SkipString();
  // If `folded` is given, appends the text there, with each outer line break
  // and the space around it as one space.
  void SkipBrackets(std::string* folded);
  template <typename Integer>
  Integer ReadInteger(int base);

  std::shared_ptr<const SourceFile> file_;
  std::string_view text_;
  size_t position_ = 0;
  int depth_ = 0;
  absl::Status status_;
};

// Whether `text` reads back the same without quotes, and keeps to one line.
bool IsBareJson(std::string_view text);

}  // namespace xla

#endif  // XLA_HLO_TEXT_SCANNER_H_
