// What the translation of a single PTX instruction works with.
#ifndef XLA_SIMULATOR_PTX_CONTEXT_H_
#define XLA_SIMULATOR_PTX_CONTEXT_H_

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "absl/functional/function_ref.h"
#include "xla/simulator/engine/builder.h"
#include "xla/simulator/ptx/syntax.h"

namespace xla::sim::ptx {

struct Symbol {
  enum Kind { kRegister, kVariable, kLabel, kBranchTargets };

  Kind kind;
  Register value = kNoRegister;  // The register, or the variable's address.
  int bits = 64;
  Space space = Space::kGeneric;
  int block = 0;
  const std::vector<Operand>* targets = nullptr;
};

// Methods never fail outright: they note the first error and return something
// harmless. A modifier or an operand that nothing asks for is an error too, so
// no part of an instruction is ever ignored.
class Context {
 public:
  using Lookup = absl::FunctionRef<std::optional<Symbol>(std::string_view)>;

  Context(const Statement& statement, Lookup lookup, Builder& builder);

  Builder& builder() { return builder_; }
  std::string_view name() const { return statement_.name; }
  std::string_view opcode() const { return opcode_; }

  // Each of these consumes a modifier.
  bool Take(std::string_view modifier);
  void Require(std::string_view modifier);
  void Ignore(std::initializer_list<std::string_view> modifiers);
  template <typename T>
  std::optional<T> TakeOneOf(
      std::initializer_list<std::pair<std::string_view, T>> choices) {
    for (const auto& [modifier, value] : choices) {
      if (Take(modifier)) return value;
    }
    return std::nullopt;
  }
  DataType TakeDataType();
  Type TakeType();  // Not a packed one.

  int operand_count() const { return statement_.operands.size(); }
  const Operand& operand(int index);
  // The `count` members of a list, or a scalar if the count is one.
  absl::Span<const Operand> Elements(int index, int count);
  int64_t Integer(int index);
  Symbol Find(std::string_view name, Symbol::Kind kind);
  std::optional<Space> SpaceOf(std::string_view variable);
  bool IsPredicate(std::string_view name);

  Register Read(const Operand& source, Type type);
  Register Read(int index, Type type) { return Read(operand(index), type); }
  // Extends `value` if the register is wider than `type`.
  void Write(const Operand& target, Type type, Register value);
  void Write(Type type, Register value) { Write(operand(0), type, value); }
  // Emits an instruction whose results, of `type`, go to `targets`.
  void EmitTo(absl::Span<const Operand> targets, Type type,
              Instruction instruction);
  // Returns the register part of an address; the operand holds the offset.
  Register Base(const Operand& address);
  // Returns the whole of the address that is operand `index`.
  Register ReadAddress(int index);

  void Fail(std::string_view error);
  void Refuse() { Fail("the simulator does not know this instruction"); }
  // Returns the error, or "".
  std::string Finish();

 private:
  std::optional<Register> ReadSpecialRegister(std::string_view name);

  const Statement& statement_;
  Lookup lookup_;
  Builder& builder_;
  std::string_view opcode_;
  std::vector<std::string_view> modifiers_;
  int operands_used_ = 0;
  std::string error_;
};

// Each translates the instruction if it belongs to its family, and says whether
// it did.
bool TranslateArithmetic(Context& context);
bool TranslateAsynchronous(Context& context);
bool TranslateBitOperation(Context& context);
bool TranslateMemoryAccess(Context& context);
bool TranslateWarpOperation(Context& context);

}  // namespace xla::sim::ptx

#endif  // XLA_SIMULATOR_PTX_CONTEXT_H_
