// PTX as it is written. Every string_view points into the module's text.
#ifndef XLA_SIMULATOR_PTX_SYNTAX_H_
#define XLA_SIMULATOR_PTX_SYNTAX_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/status/statusor.h"
#include "xla/simulator/engine/operation.h"
#include "xla/simulator/engine/program.h"

namespace xla::sim::ptx {

// A type such as "u32", or two packed in one register, such as "f16x2".
struct DataType {
  int bits() const { return element.bits * count; }

  Type element;
  int count = 1;
};

std::optional<DataType> ParseType(std::string_view name);

struct Operand {
  enum Kind {
    kName,     // name, or name+value
    kInteger,  // value
    kF32,      // the bits in value
    kF64,
    kAddress,  // [name+value], [value], or [name, {elements}]
    kList,     // {a, b} or (a, b)
    kPair,     // a|b
  };

  Kind kind = kName;
  std::string_view name;
  uint64_t value = 0;
  bool negated = false;
  std::vector<Operand> elements;
};

// The bits of a number when it is used as a `type`.
uint64_t LiteralBits(const Operand& number, Type type);

struct Variable {
  int64_t bytes() const { return type.bits() / 8 * elements; }

  std::string_view name;
  std::string_view space;  // "reg", "param", "shared", ...
  DataType type;
  int64_t alignment = 1;
  int64_t elements = 1;
  int numbered = 0;  // %r<3> declares %r0, %r1 and %r2.
  bool external = false;
  std::vector<uint8_t> initializer;
};

struct Statement {
  enum Kind {
    kInstruction,
    kDeclaration,
    kLabel,
    kBranchTargets,  // A named list of labels, as operands.
    kOpenScope,
    kCloseScope,
  };

  Kind kind = kInstruction;
  int line = 0;
  std::string_view name;  // Of the label, or the opcode with its modifiers.
  std::optional<Operand> guard;
  std::vector<Operand> operands;
  std::vector<Variable> variables;
};

struct Function {
  std::string_view name;
  bool is_kernel = false;
  std::vector<Variable> results, parameters;
  std::optional<Dim3> max_block_size, required_block_size;
  std::string_view body;  // With its braces. Parsed only when needed.
  int body_line = 0;
};

struct Module {
  std::string_view target;
  absl::flat_hash_map<std::string_view, Variable> variables;
  absl::flat_hash_map<std::string_view, Function> functions;
};

absl::StatusOr<Module> ParseModule(std::string_view text);
absl::StatusOr<std::vector<Statement>> ParseBody(const Function& function);

}  // namespace xla::sim::ptx

#endif  // XLA_SIMULATOR_PTX_SYNTAX_H_
