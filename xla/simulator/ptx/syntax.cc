#include "xla/simulator/ptx/syntax.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <string_view>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "xla/base/status.h"
#include "xla/simulator/engine/floating_point.h"

namespace xla::sim::ptx {
namespace {

constexpr int64_t kMaxElements = int64_t{1} << 32;
constexpr int kMaxRegisters = 1 << 22;

bool IsWordCharacter(char c) {
  return absl::ascii_isalnum(c) || c == '_' || c == '$' || c == '%';
}

// After the first error the parser sees only the end of the text, so that every
// loop ends and no step needs a check of its own.
class Parser {
 public:
  Parser(std::string_view text, int line) : text_(text), line_(line) { Next(); }

  absl::StatusOr<Module> ParseModule();
  absl::StatusOr<std::vector<Statement>> ParseBody();

 private:
  void SkipBlanks();
  void SkipTo(std::string_view end);
  std::string_view Next();
  bool Take(std::string_view token);
  void Expect(std::string_view token);
  void Fail(std::string_view expected);
  std::string_view SkipBraces();

  std::string_view ParseName();
  Operand ParseNumber();
  int64_t ParseCount(int64_t limit);
  Operand ParseScalar();
  Operand ParseOperand();
  std::vector<Operand> ParseOperands();
  Variable ParseVariableType();
  Variable ParseVariable(Variable variable);
  std::vector<Variable> ParseDeclaration();
  std::vector<Variable> ParseParameters();
  Dim3 ParseDim3();
  Function ParseFunction();
  Statement ParseStatement();

  std::string_view text_;   // What follows the current token.
  std::string_view token_;  // Empty at the end.
  int line_;
  absl::Status status_;
};

void Parser::SkipTo(std::string_view end) {
  size_t length = std::min(text_.find(end), text_.size());
  line_ += std::count(text_.begin(), text_.begin() + length, '\n');
  text_.remove_prefix(length);
}

void Parser::SkipBlanks() {
  while (!text_.empty()) {
    if (absl::ascii_isspace(text_[0])) {
      line_ += text_[0] == '\n';
      text_.remove_prefix(1);
    } else if (text_.starts_with("//")) {
      SkipTo("\n");
    } else if (absl::ConsumePrefix(&text_, "/*")) {
      SkipTo("*/");
      absl::ConsumePrefix(&text_, "*/");
    } else {
      return;
    }
  }
}

// A token is a directive, a word with its dotted suffixes, a string, or one
// other character.
std::string_view Parser::Next() {
  SkipBlanks();
  size_t length = text_.empty() ? 0 : 1;
  if (text_.starts_with('"')) {
    length = std::min(text_.find('"', 1), text_.size() - 1) + 1;
  } else if (length > 0 && (text_[0] == '.' || IsWordCharacter(text_[0]))) {
    while (length < text_.size()) {
      if (text_.substr(length).starts_with("::")) {
        length += 2;
      } else if (IsWordCharacter(text_[length]) ||
                 (text_[length] == '.' && text_[0] != '.')) {
        ++length;
      } else {
        break;
      }
    }
  }
  std::string_view previous = std::exchange(token_, text_.substr(0, length));
  text_.remove_prefix(length);
  return previous;
}

bool Parser::Take(std::string_view token) {
  if (token_ != token) return false;
  Next();
  return true;
}

void Parser::Expect(std::string_view token) {
  if (!Take(token)) Fail(absl::StrCat("'", token, "'"));
}

void Parser::Fail(std::string_view expected) {
  status_.Update(InvalidArgument(
      "PTX line ", line_, ": expected ", expected, ", but found ",
      token_.empty() ? "the end"
                     : absl::StrCat("'", token_.substr(0, 80), "'")));
  text_ = token_ = "";
}

std::string_view Parser::SkipBraces() {
  const char* begin = token_.data();
  Expect("{");
  for (int depth = 1; !token_.empty();) {
    std::string_view token = Next();
    depth += (token == "{") - (token == "}");
    if (depth == 0) return {begin, token.data() + 1};
  }
  Fail("'}'");
  return "";
}

std::string_view Parser::ParseName() {
  if (token_.empty() || !IsWordCharacter(token_[0]) ||
      absl::ascii_isdigit(token_[0])) {
    Fail("a name");
  }
  return Next();
}

Operand Parser::ParseNumber() {
  const bool negative = Take("-");
  Operand number = {.kind = Operand::kInteger};
  std::string_view digits = absl::StripSuffix(token_, "U");
  int base = digits.starts_with('0') ? 8 : 10;
  if (base == 8 && digits.size() > 2 && absl::ascii_isalpha(digits[1])) {
    const char letter = absl::ascii_tolower(digits[1]);
    if (letter == 'f') number.kind = Operand::kF32;
    if (letter == 'd') number.kind = Operand::kF64;
    base = letter == 'b' ? 2 : 16;
    digits.remove_prefix(2);
  }
  const char* end = digits.end();
  auto parsed = std::from_chars(digits.begin(), end, number.value, base);
  if (parsed.ec != std::errc() || parsed.ptr != end) {
    double value = 0;
    if (!absl::StrContains(token_, '.') || !absl::SimpleAtod(token_, &value)) {
      Fail("a number");
    }
    number = {.kind = Operand::kF64, .value = std::bit_cast<uint64_t>(value)};
  }
  Next();
  if (negative) {
    number.value = number.kind == Operand::kInteger ? -number.value
                   : number.kind == Operand::kF32
                       ? number.value ^ kF32.sign_bit()
                       : number.value ^ kF64.sign_bit();
  }
  return number;
}

int64_t Parser::ParseCount(int64_t limit) {
  int64_t count = 0;
  if (!absl::SimpleAtoi(token_, &count) || count > limit) {
    Fail(absl::StrCat("a count of at most ", limit));
    return 1;
  }
  Next();
  return count;
}

Operand Parser::ParseScalar() {
  if (token_ == "-" || (!token_.empty() && absl::ascii_isdigit(token_[0]))) {
    return ParseNumber();
  }
  Operand operand = {.negated = Take("!")};
  operand.name = ParseName();
  if (Take("+") || token_ == "-") operand.value = ParseNumber().value;
  return operand;
}

Operand Parser::ParseOperand() {
  if (Take("[")) {
    Operand address = ParseScalar();
    address.kind = Operand::kAddress;
    if (Take(",")) {
      if (token_ != "{") Fail("coordinates");
      address.elements = ParseOperand().elements;
    }
    Expect("]");
    return address;
  }
  if (token_ == "{" || token_ == "(") {
    const std::string_view close = Next() == "{" ? "}" : ")";
    Operand list = {.kind = Operand::kList};
    if (Take(close)) return list;
    do {
      list.elements.push_back(ParseScalar());
    } while (Take(","));
    Expect(close);
    return list;
  }
  Operand first = ParseScalar();
  if (!Take("|")) return first;
  return {.kind = Operand::kPair, .elements = {first, ParseScalar()}};
}

std::vector<Operand> Parser::ParseOperands() {
  std::vector<Operand> operands;
  if (Take(";")) return operands;
  do {
    operands.push_back(ParseOperand());
  } while (Take(","));
  Expect(";");
  return operands;
}

Variable Parser::ParseVariableType() {
  Variable variable = {.space = absl::StripPrefix(Next(), ".")};
  bool typed = false, pointer = false;
  while (token_.starts_with('.')) {
    if (Take(".ptr")) {
      // What follows describes the memory pointed to.
      pointer = true;
      Take(".global") || Take(".shared") || Take(".const") || Take(".local");
    } else if (Take(".align")) {
      int64_t alignment = ParseCount(1 << 20);
      if (!pointer)
        variable.alignment = std::max(variable.alignment, alignment);
    } else if (std::optional<DataType> type = ParseType(token_.substr(1))) {
      variable.type = *type;
      variable.alignment =
          std::max<int64_t>(variable.alignment, type->bits() / 8);
      typed = true;
      Next();
    } else {
      break;
    }
  }
  if (!typed) Fail("a type");
  return variable;
}

Variable Parser::ParseVariable(Variable variable) {
  variable.name = ParseName();
  if (Take("<")) {
    variable.numbered = ParseCount(kMaxRegisters);
    Expect(">");
  }
  while (Take("[")) {
    const int64_t limit =
        kMaxElements / std::max<int64_t>(variable.elements, 1);
    variable.elements *= token_ == "]" ? 0 : ParseCount(limit);
    Expect("]");
  }
  if (!Take("=")) return variable;
  const bool braced = Take("{");
  int64_t count = 0;
  do {
    uint64_t bits = LiteralBits(ParseNumber(), variable.type.element);
    for (int i = 0; i < variable.type.bits(); i += 8) {
      variable.initializer.push_back(bits >> i);
    }
    ++count;
  } while (braced && Take(","));
  if (braced) Expect("}");
  variable.elements = std::max(variable.elements, count);
  return variable;
}

std::vector<Variable> Parser::ParseDeclaration() {
  const Variable common = ParseVariableType();
  std::vector<Variable> variables;
  do {
    variables.push_back(ParseVariable(common));
  } while (Take(","));
  Expect(";");
  return variables;
}

std::vector<Variable> Parser::ParseParameters() {
  std::vector<Variable> parameters;
  if (!Take("(") || Take(")")) return parameters;
  do {
    if (token_ != ".param") Fail("'.param'");
    parameters.push_back(ParseVariable(ParseVariableType()));
  } while (Take(","));
  Expect(")");
  return parameters;
}

Dim3 Parser::ParseDim3() {
  Dim3 size = {1, 1, 1};
  int axis = 0;
  do {
    size[axis++] = ParseCount(1 << 20);
  } while (axis < 3 && Take(","));
  return size;
}

Function Parser::ParseFunction() {
  Function function = {.is_kernel = Next() == ".entry"};
  function.results = ParseParameters();
  function.name = ParseName();
  function.parameters = ParseParameters();
  while (true) {
    if (Take(".maxntid")) {
      function.max_block_size = ParseDim3();
    } else if (Take(".reqntid")) {
      function.required_block_size = ParseDim3();
    } else if (Take(".minnctapersm") || Take(".maxnreg")) {
      ParseNumber();
    } else if (!Take(".noreturn")) {
      break;
    }
  }
  function.body_line = line_;
  if (!Take(";")) function.body = SkipBraces();
  return function;
}

absl::StatusOr<Module> Parser::ParseModule() {
  Module module;
  Expect(".version");
  ParseNumber();
  Expect(".target");
  module.target = ParseName();
  while (Take(",")) ParseName();
  Expect(".address_size");
  Expect("64");
  while (!token_.empty()) {
    const bool external = Take(".extern");
    Take(".visible") || Take(".weak");
    if (token_ == ".entry" || token_ == ".func") {
      Function function = ParseFunction();
      if (!function.body.empty()) module.functions[function.name] = function;
    } else if (token_ == ".global" || token_ == ".const" ||
               token_ == ".shared") {
      for (Variable& variable : ParseDeclaration()) {
        variable.external = external;
        module.variables[variable.name] = variable;
      }
    } else if (token_ == ".file") {
      SkipTo("\n");
      Next();
    } else if (Take(".section")) {
      Next();
      SkipBraces();
    } else {
      Fail("a function or a variable");
    }
  }
  XLA_RETURN_IF_ERROR(status_);
  return module;
}

Statement Parser::ParseStatement() {
  Statement statement = {.line = line_};
  if (token_ == "{" || token_ == "}") {
    statement.kind =
        Next() == "{" ? Statement::kOpenScope : Statement::kCloseScope;
    return statement;
  }
  if (token_.starts_with('.')) {
    statement.kind = Statement::kDeclaration;
    statement.variables = ParseDeclaration();
    return statement;
  }
  if (Take("@")) statement.guard = ParseScalar();
  statement.name = ParseName();
  if (Take(":")) {
    statement.kind = Statement::kLabel;
    if (!Take(".branchtargets")) return statement;
    statement.kind = Statement::kBranchTargets;
  }
  statement.operands = ParseOperands();
  if (!status_.ok()) {
    status_ = InvalidArgument(status_.message(), " in '", statement.name, "'");
  }
  return statement;
}

absl::StatusOr<std::vector<Statement>> Parser::ParseBody() {
  std::vector<Statement> body;
  while (!token_.empty()) {
    if (token_ == ".loc" || token_ == ".pragma") {
      SkipTo(token_ == ".loc" ? "\n" : ";");
      Next();
    } else if (!Take(";")) {
      body.push_back(ParseStatement());
    }
  }
  XLA_RETURN_IF_ERROR(status_);
  return body;
}

}  // namespace

std::optional<DataType> ParseType(std::string_view name) {
  if (name == "pred") return DataType{kPred};
  const int count = absl::ConsumeSuffix(&name, "x2") ? 2 : 1;
  if (name == "e4m3") return DataType{kE4m3, count};
  if (name == "e5m2") return DataType{kE5m2, count};
  if (name == "f16") return DataType{kF16, count};
  if (name == "bf16") return DataType{kBf16, count};
  if (name == "f32") return DataType{kF32, count};
  if (name == "tf32" && count == 1) return DataType{kTf32};
  if (name == "f64" && count == 1) return DataType{kF64};
  int bits = 0;
  if (name.empty() || !absl::StrContains("bsu", name[0]) ||
      !absl::SimpleAtoi(name.substr(1), &bits) ||
      (bits != 16 && (count > 1 || (bits != 8 && bits != 32 && bits != 64)))) {
    return std::nullopt;
  }
  return DataType{name[0] == 's' ? Signed(bits) : Unsigned(bits), count};
}

uint64_t LiteralBits(const Operand& number, Type type) {
  if (type == kPred) return number.value != 0;
  if (number.kind == Operand::kInteger || !type.is_float()) {
    return number.value & LowBits(type.bits);
  }
  const Type written = number.kind == Operand::kF32 ? kF32 : kF64;
  if (written == type) return number.value;
  double value;
  uint64_t bits;
  Decode(written, &number.value, &value, 1);
  Encode(type, Rounding::kNearestEven, &value, &bits, 1);
  return bits;
}

absl::StatusOr<Module> ParseModule(std::string_view text) {
  return Parser(text, 1).ParseModule();
}

absl::StatusOr<std::vector<Statement>> ParseBody(const Function& function) {
  return Parser(function.body, function.body_line).ParseBody();
}

}  // namespace xla::sim::ptx
