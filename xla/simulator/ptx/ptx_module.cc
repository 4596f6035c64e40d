#include "xla/simulator/ptx/ptx_module.h"

#include <algorithm>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/strings/ascii.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "xla/base/status.h"
#include "xla/simulator/engine/launch.h"
#include "xla/simulator/ptx/context.h"
#include "xla/simulator/ptx/syntax.h"

namespace xla::sim {
namespace ptx {
namespace {

using Scope = absl::flat_hash_map<std::string, Symbol>;

struct PtxModule final : CodeModule {
  PtxModule(std::string text, GlobalMemory& memory)
      : text(std::move(text)), variables(memory) {}

  absl::StatusOr<Program> Translate(std::string_view kernel) override;

  std::string DescribeLine(int line) const {
    auto lines = absl::StrSplit(text, '\n');
    return absl::StrCat(
        "PTX line ", line, ": ",
        absl::StripAsciiWhitespace(*std::next(lines.begin(), line - 1)));
  }

  const std::string text;
  Module syntax;
  ModuleVariables variables;
  absl::flat_hash_map<std::string_view, uint64_t> addresses;
};

// Translates one kernel, with every call inlined.
class Translator {
 public:
  Translator(PtxModule& module, std::string_view kernel)
      : module_(module), builder_(std::string(kernel), 32) {}

  absl::StatusOr<Program> Translate(const Function& kernel) &&;

 private:
  struct Frame {
    const Function* function;
    int return_block;
    std::vector<Scope> scopes;
  };

  std::optional<Symbol> Find(std::string_view name);
  Symbol Address(Space space, uint64_t address);
  Symbol PlaceVariable(const Variable& variable);
  absl::Status Declare(const Variable& variable);
  void OpenScope(absl::Span<const Statement> rest);
  absl::Status Inline(const Function& function, Scope parameters);
  absl::Status TranslateInstruction(const Statement& statement);
  absl::Status Call(Context& c);
  void BranchByIndex(Context& c);

  PtxModule& module_;
  Builder builder_;
  Scope module_scope_;
  std::vector<Frame> frames_;
};

Symbol Translator::Address(Space space, uint64_t address) {
  return {.kind = Symbol::kVariable,
          .value = builder_.Constant(address),
          .space = space};
}

Symbol Translator::PlaceVariable(const Variable& variable) {
  const int64_t bytes = variable.bytes(), alignment = variable.alignment;
  if (variable.space == "shared") {
    return Address(Space::kShared, builder_.AllocateShared(bytes, alignment));
  }
  return Address(Space::kLocal, builder_.AllocateLocal(bytes, alignment));
}

std::optional<Symbol> Translator::Find(std::string_view name) {
  const std::vector<Scope>& scopes = frames_.back().scopes;
  for (auto scope = scopes.rbegin(); scope != scopes.rend(); ++scope) {
    if (auto it = scope->find(name); it != scope->end()) return it->second;
  }
  if (auto it = module_scope_.find(name); it != module_scope_.end()) {
    return it->second;
  }
  if (auto it = module_.addresses.find(name); it != module_.addresses.end()) {
    return Address(Space::kGlobal, it->second);
  }
  // A kernel has only the shared variables that it mentions.
  auto it = module_.syntax.variables.find(name);
  if (it == module_.syntax.variables.end() || it->second.space != "shared") {
    return std::nullopt;
  }
  if (!it->second.external)
    return module_scope_[name] = PlaceVariable(it->second);
  return Symbol{.kind = Symbol::kVariable,
                .value = builder_.DynamicShared(it->second.alignment),
                .space = Space::kShared};
}

absl::Status Translator::Declare(const Variable& variable) {
  Scope& scope = frames_.back().scopes.back();
  if (variable.space == "reg") {
    auto add = [&](std::string_view name) {
      scope[name] = {Symbol::kRegister,
                     builder_.NewRegister(variable.type.bits()),
                     variable.type.bits()};
    };
    if (variable.numbered == 0) add(variable.name);
    for (int i = 0; i < variable.numbered; ++i) {
      add(absl::StrCat(variable.name, i));
    }
  } else if (variable.space == "local" || variable.space == "param" ||
             variable.space == "shared") {
    scope[variable.name] = PlaceVariable(variable);
  } else {
    return Unimplemented("the simulator does not know .", variable.space,
                         " inside a function");
  }
  return absl::OkStatus();
}

// A label can be used anywhere in its scope, so it is declared at the start.
void Translator::OpenScope(absl::Span<const Statement> rest) {
  Scope& scope = frames_.back().scopes.emplace_back();
  int depth = 0;
  for (const Statement& statement : rest) {
    depth += statement.kind == Statement::kOpenScope;
    depth -= statement.kind == Statement::kCloseScope;
    if (depth == 0) return;
    if (depth > 1) continue;
    if (statement.kind == Statement::kLabel) {
      scope[statement.name] = {.kind = Symbol::kLabel,
                               .block = builder_.NewBlock()};
    } else if (statement.kind == Statement::kBranchTargets) {
      scope[statement.name] = {.kind = Symbol::kBranchTargets,
                               .targets = &statement.operands};
    }
  }
}

absl::Status Translator::Inline(const Function& function, Scope parameters) {
  XLA_ASSIGN_OR_RETURN(const std::vector<Statement> body, ParseBody(function));
  frames_.push_back({&function, builder_.NewBlock(), {std::move(parameters)}});
  for (size_t i = 0; i < body.size(); ++i) {
    const Statement& statement = body[i];
    switch (statement.kind) {
      case Statement::kOpenScope:
        OpenScope(absl::MakeConstSpan(body).subspan(i));
        break;
      case Statement::kCloseScope:
        frames_.back().scopes.pop_back();
        break;
      case Statement::kDeclaration:
        for (const Variable& variable : statement.variables) {
          XLA_RETURN_IF_ERROR(Declare(variable));
        }
        break;
      case Statement::kLabel:
        builder_.StartBlock(Find(statement.name)->block);
        break;
      case Statement::kBranchTargets:
        break;
      case Statement::kInstruction:
        XLA_RETURN_IF_ERROR(TranslateInstruction(statement));
    }
  }
  builder_.StartBlock(frames_.back().return_block);
  frames_.pop_back();
  return absl::OkStatus();
}

absl::Status Translator::Call(Context& c) {
  const bool has_results = c.operand(0).kind == Operand::kList;
  const std::string_view name = c.operand(has_results).name;
  auto it = module_.syntax.functions.find(name);
  if (it == module_.syntax.functions.end()) {
    c.Fail(absl::StrCat("the module does not define '", name, "'"));
    return absl::OkStatus();
  }
  const Function& callee = it->second;
  Scope parameters;
  auto bind = [&](const std::vector<Variable>& formal, int index) {
    if (index == c.operand_count() && formal.empty()) return;
    const std::vector<Operand>& actual = c.operand(index).elements;
    if (actual.size() != formal.size()) return c.Fail("wrong argument count");
    for (size_t i = 0; i < formal.size(); ++i) {
      parameters[formal[i].name] = c.Find(actual[i].name, Symbol::kVariable);
    }
  };
  if (has_results) bind(callee.results, 0);
  bind(callee.parameters, has_results + 1);
  if (absl::c_any_of(frames_,
                     [&](const Frame& f) { return f.function == &callee; })) {
    c.Fail("the simulator does not run recursive functions");
  }
  if (!c.Finish().empty()) return absl::OkStatus();
  // The lanes that the guard lets through jump into the body.
  const int entry = builder_.NewBlock(), after = builder_.NewBlock();
  builder_.Jump(entry);
  builder_.Jump(after);
  builder_.StartBlock(entry);
  XLA_RETURN_IF_ERROR(Inline(callee, std::move(parameters)));
  builder_.StartBlock(after);
  return absl::OkStatus();
}

void Translator::BranchByIndex(Context& c) {
  c.Require("idx");
  const Register index = c.Read(0, kU32);
  const Symbol list = c.Find(c.operand(1).name, Symbol::kBranchTargets);
  if (!list.targets) return;
  const int table = builder_.NewBlock(), after = builder_.NewBlock();
  builder_.Jump(table);
  builder_.Jump(after);
  builder_.StartBlock(table);
  for (size_t i = 0; i < list.targets->size(); ++i) {
    builder_.SetGuard(
        builder_.Compare(kEqual, kU32, index, builder_.Constant(i)), false);
    builder_.Jump(c.Find((*list.targets)[i].name, Symbol::kLabel).block);
  }
  builder_.Emit({.opcode = Opcode::kTrap});
  builder_.StartBlock(after);
}

absl::Status Translator::TranslateInstruction(const Statement& statement) {
  builder_.BeginSource(statement.line);
  auto find = [&](std::string_view name) { return Find(name); };
  Context c(statement, find, builder_);
  const std::string_view opcode = c.opcode();
  if (opcode == "bra" || opcode == "brx" || opcode == "call" ||
      opcode == "ret") {
    c.Take("uni");
  }
  if (opcode == "bra") {
    builder_.Jump(c.Find(c.operand(0).name, Symbol::kLabel).block);
  } else if (opcode == "brx") {
    BranchByIndex(c);
  } else if (opcode == "call") {
    XLA_RETURN_IF_ERROR(Call(c));
  } else if (opcode == "ret" && frames_.size() > 1) {
    builder_.Jump(frames_.back().return_block);
  } else if (opcode == "ret" || opcode == "exit") {
    builder_.Emit({.opcode = Opcode::kExit});
  } else if (opcode == "trap") {
    builder_.Emit({.opcode = Opcode::kTrap});
  } else if (!TranslateAsynchronous(c) && !TranslateBitOperation(c) &&
             !TranslateArithmetic(c) && !TranslateMemoryAccess(c) &&
             !TranslateWarpOperation(c)) {
    c.Refuse();
  }
  const std::string error = c.Finish();
  if (error.empty()) return absl::OkStatus();
  return InvalidArgument(statement.name, ": ", error, "\n  at ",
                         module_.DescribeLine(statement.line));
}

absl::StatusOr<Program> Translator::Translate(const Function& kernel) && {
  module_scope_["%carry"] = {Symbol::kRegister, builder_.NewRegister(1), 1};
  Scope parameters;
  for (const Variable& parameter : kernel.parameters) {
    if (builder_.program().parameter_bytes + parameter.bytes() > 32764) {
      return InvalidArgument("the parameters are larger than 32764 bytes");
    }
    parameters[parameter.name] =
        Address(Space::kParameter,
                builder_.AddParameter(parameter.bytes(), parameter.alignment));
  }
  XLA_RETURN_IF_ERROR(Inline(kernel, std::move(parameters)));
  Program program = std::move(builder_).Finish();
  program.required_block_size = kernel.required_block_size;
  if (kernel.max_block_size)
    program.max_threads = Volume(*kernel.max_block_size);
  program.describe_source = [&module = module_](int line) {
    return module.DescribeLine(line);
  };
  return program;
}

absl::StatusOr<Program> PtxModule::Translate(std::string_view kernel) {
  auto it = syntax.functions.find(kernel);
  if (it == syntax.functions.end() || !it->second.is_kernel) {
    return absl::NotFoundError("the module has no such kernel");
  }
  return Translator(*this, kernel).Translate(it->second);
}

// PTX runs on later chips too, unless it is for one chip (a) or family (f).
bool Suits(std::string_view target, int capability) {
  const bool chip = absl::ConsumeSuffix(&target, "a");
  const bool family = absl::ConsumeSuffix(&target, "f");
  int wanted = 0;
  return absl::ConsumePrefix(&target, "sm_") &&
         absl::SimpleAtoi(target, &wanted) && wanted <= capability &&
         (!chip || wanted == capability) &&
         (!family || wanted / 10 == capability / 10);
}

}  // namespace
}  // namespace ptx

absl::StatusOr<std::unique_ptr<CodeModule>> LoadPtx(std::string text,
                                                    int capability,
                                                    GlobalMemory& memory) {
  auto module = std::make_unique<ptx::PtxModule>(std::move(text), memory);
  XLA_ASSIGN_OR_RETURN(module->syntax, ptx::ParseModule(module->text));
  if (!ptx::Suits(module->syntax.target, capability)) {
    return absl::FailedPreconditionError(absl::StrCat(
        "PTX for ", module->syntax.target, " cannot run on sm_", capability));
  }
  std::vector<std::string_view> names;
  for (const auto& [name, variable] : module->syntax.variables) {
    if (variable.space != "shared" && !variable.external) names.push_back(name);
  }
  absl::c_sort(names);
  for (std::string_view name : names) {
    const ptx::Variable& variable = module->syntax.variables.at(name);
    XLA_ASSIGN_OR_RETURN(
        module->addresses[name],
        module->variables.Add(variable.bytes(), variable.initializer,
                              variable.space == "const"));
  }
  return module;
}

}  // namespace xla::sim
