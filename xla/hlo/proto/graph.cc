// Modules, computations, and the edges between instructions.
#include <cstdint>
#include <iterator>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "absl/container/flat_hash_set.h"
#include "absl/strings/ascii.h"
#include "xla/base/status.h"
#include "xla/hlo/proto/conversion.h"
#include "xla/hlo/shape_inference.h"

namespace xla::proto {
namespace {

// The attributes that `called_computation_ids` fills, in its order.
std::vector<Attribute> CalleeAttributes(const HloInstruction& instruction) {
  using enum Attribute;
  switch (instruction.opcode()) {
    case HloOpcode::kWhile:
      return {kBody, kCondition};
    case HloOpcode::kCustomCall:
      return {kCalledComputations};
    case HloOpcode::kConditional:
      if (instruction.operand_count() > 0 &&
          instruction.operand(0)->shape().element_type() ==
              xla::PrimitiveType::kPred)
        return {kTrueComputation, kFalseComputation};
      return {kBranchComputations};
    default:
      std::vector<Attribute> all = InfoOf(instruction.opcode()).required;
      std::erase_if(all, [](Attribute attribute) {
        return InfoOf(attribute).syntax != AttributeSyntax::kComputation;
      });
      return all;
  }
}

// These take their computation from the async-start.
bool ContinuesAsync(const HloInstruction& instruction) {
  return instruction.opcode() == HloOpcode::kAsyncUpdate ||
         instruction.opcode() == HloOpcode::kAsyncDone;
}

// Makes names unique, and fit for HLO text. A repeated one gets the lowest free
// suffix, as it does in XLA.
class Names {
 public:
  std::string Take(std::string name) {
    for (char& c : name) {
      if (!absl::ascii_isalnum(c) && c != '.' && c != '-') c = '_';
    }
    if (!absl::ascii_isalpha(name[0]) && name[0] != '_') name.insert(0, "_");
    if (taken_.insert(name).second) return name;
    const size_t dot = name.find_last_not_of("0123456789");
    const std::string stem = name[dot] == '.' ? name.substr(0, dot) : name;
    int64_t& suffix =
        next_suffixes_.emplace(stem, taken_.contains(stem)).first->second;
    do {
      name = absl::StrCat(stem, ".", suffix++);
    } while (!taken_.insert(name).second);
    return name;
  }

 private:
  absl::flat_hash_set<std::string> taken_;
  absl::flat_hash_map<std::string, int64_t> next_suffixes_;
};

// As in XLA, everything is defined before its use, so there can be no cycle.
class Reader {
 public:
  absl::StatusOr<std::unique_ptr<HloModule>> Read(const HloModuleProto& in) {
    module_ = std::make_unique<HloModule>(Names().Take(in.name()));
    module_->set_is_scheduled(in.has_schedule());
    for (const HloScheduleProto::Entry& entry : in.schedule().sequences())
      schedules_[entry.key()] = &entry.value().instruction_ids();
    for (const HloComputationProto& computation : in.computations()) {
      if (const absl::Status s = ReadComputation(computation); !s.ok())
        return WithContext("in %" + computation.name(), s);
    }
    const auto entry = computations_.find(in.entry_computation_id());
    if (entry == computations_.end()) {
      return InvalidArgument("the entry's id is ", in.entry_computation_id(),
                             ", but no computation has it");
    }
    module_->set_entry(entry->second);
    XLA_RETURN_IF_ERROR(ReadHeader(in, module_->mutable_header()));
    return std::move(module_);
  }

 private:
  static absl::Status ReadHeader(const HloModuleProto& in,
                                 ModuleHeader& header) {
    if (in.has_host_program_shape()) {
      ProgramShape layout;
      for (const ShapeProto& shape : in.host_program_shape().parameters()) {
        XLA_ASSIGN_OR_RETURN(layout.parameters.emplace_back(),
                             ReadShape(shape));
      }
      XLA_ASSIGN_OR_RETURN(layout.result,
                           ReadShape(in.host_program_shape().result()));
      header.entry_computation_layout = std::move(layout);
    }
    for (const auto& alias : in.input_output_alias().entries()) {
      header.input_output_alias.push_back(
          {ToVector(alias.output_shape_index()), alias.parameter_number(),
           ToVector(alias.parameter_shape_index()),
           alias.kind() == MUST_ALIAS});
    }
    const std::string donors =
        Join(in.buffer_donor().entries(), ", ", [](const auto& donor) {
          return absl::StrCat(
              "(", donor.parameter_number(), ", ",
              Bracketed('{', donor.parameter_shape_index(), '}'), ")");
        });
    if (!donors.empty())
      header.other_attributes.emplace_back("buffer_donor", "{" + donors + "}");
    if (!in.frontend_attributes().map().empty()) {
      header.other_attributes.emplace_back(
          "frontend_attributes",
          PrintFrontendAttributes(in.frontend_attributes()));
    }
    header.source_tables = PrintSourceTables(in.stack_frame_index());
    return absl::OkStatus();
  }

  absl::Status ReadComputation(const HloComputationProto& in) {
    HloComputation* computation =
        module_->AddNamedComputation(computation_names_.Take(in.name()));
    if (in.execution_thread() != kMainThread)
      computation->set_execution_thread(in.execution_thread());
    instructions_ = {};
    Names names;
    for (const HloInstructionProto& instruction : in.instructions()) {
      const absl::Status status = ReadInstruction(
          instruction, names.Take(instruction.name()), *computation);
      if (!status.ok())
        return WithContext(instruction.opcode() + " %" + instruction.name(),
                           status);
    }
    XLA_ASSIGN_OR_RETURN(HloInstruction * root, Find("the root", in.root_id()));
    computation->set_root(root);
    XLA_RETURN_IF_ERROR(NumberParameters(*computation));
    if (const auto found = schedules_.find(in.id()); found != schedules_.end())
      XLA_RETURN_IF_ERROR(ReadSchedule(*found->second, *computation));
    if (!computations_.emplace(in.id(), computation).second)
      return InvalidArgument("another computation has the id ", in.id());
    return absl::OkStatus();
  }

  static absl::Status NumberParameters(HloComputation& computation) {
    std::vector<HloInstruction*> parameters = computation.instructions();
    std::erase_if(parameters, [](const HloInstruction* instruction) {
      return instruction->opcode() != HloOpcode::kParameter;
    });
    std::vector<HloInstruction*> by_number(parameters.size());
    for (HloInstruction* parameter : parameters) {
      const int64_t number = parameter->parameter_number();
      if (number < 0 || number >= std::ssize(by_number) ||
          by_number[number] != nullptr) {
        return InvalidArgument("%", parameter->name(), " is parameter ", number,
                               ", but each of 0 to ", by_number.size() - 1,
                               " must occur once");
      }
      by_number[number] = parameter;
    }
    computation.set_parameters(std::move(by_number));
    return absl::OkStatus();
  }

  absl::Status ReadSchedule(const Ints& ids, HloComputation& computation) {
    std::vector<HloInstruction*> order;
    for (int64_t id : ids) {
      XLA_ASSIGN_OR_RETURN(order.emplace_back(),
                           Find("a step of the schedule", id));
    }
    if (order.size() != instructions_.size() ||
        absl::flat_hash_set<int64_t>(ids.begin(), ids.end()).size() !=
            order.size())
      return InvalidArgument("the schedule must list each instruction once");
    computation.SetInstructionOrder(order);
    return absl::OkStatus();
  }

  absl::StatusOr<HloInstruction*> Find(std::string_view what, int64_t id) {
    const auto found = instructions_.find(id);
    if (found != instructions_.end()) return found->second;
    return InvalidArgument(what, " has the id ", id,
                           ", which no instruction before it has");
  }

  absl::Status ReadInstruction(const HloInstructionProto& in, std::string name,
                               HloComputation& computation) {
    const std::optional<HloOpcode> opcode = ParseHloOpcode(in.opcode());
    if (!opcode) return InvalidArgument("unknown opcode");
    XLA_ASSIGN_OR_RETURN(Shape shape, ReadShape(in.shape()));
    HloInstruction::List operands;
    for (int64_t id : in.operand_ids()) {
      XLA_ASSIGN_OR_RETURN(operands.emplace_back(), Find("an operand", id));
    }
    HloInstruction* instruction = computation.AddNamedInstruction(
        std::move(name), *opcode, std::move(shape), operands);
    for (int64_t id : in.control_predecessor_ids()) {
      XLA_ASSIGN_OR_RETURN(HloInstruction * predecessor,
                           Find("a control predecessor", id));
      instruction->AddControlPredecessor(predecessor);
    }
    if (!instructions_.emplace(in.id(), instruction).second)
      return InvalidArgument("another instruction has the id ", in.id());
    instruction->set_metadata(PrintMetadata(in.metadata()));
    XLA_RETURN_IF_ERROR(ReadAttributes(in, *instruction));
    XLA_RETURN_IF_ERROR(ReadCallees(in, *instruction));
    return CheckAgainstOpcodeTable(*instruction);
  }

  absl::Status ReadCallees(const HloInstructionProto& in,
                           HloInstruction& instruction) {
    if (ContinuesAsync(instruction)) return absl::OkStatus();
    std::vector<HloComputation*> callees;
    for (int64_t id : in.called_computation_ids()) {
      const auto found = computations_.find(id);
      if (found == computations_.end()) {
        return InvalidArgument("a callee has the id ", id,
                               ", which no computation before this one has");
      }
      callees.push_back(found->second);
    }
    const std::vector<Attribute> attributes = CalleeAttributes(instruction);
    if (attributes.size() == 1 &&
        InfoOf(attributes[0]).syntax == AttributeSyntax::kComputations) {
      if (!callees.empty()) instruction.Set(attributes[0], std::move(callees));
      return absl::OkStatus();
    }
    if (callees.size() != attributes.size()) {
      return InvalidArgument("it names ", callees.size(),
                             " computations, but calls ", attributes.size());
    }
    for (size_t i = 0; i < callees.size(); ++i)
      instruction.SetComputation(attributes[i], callees[i]);
    return absl::OkStatus();
  }

  std::unique_ptr<HloModule> module_;
  Names computation_names_;
  absl::flat_hash_map<int64_t, const Ints*> schedules_;
  absl::flat_hash_map<int64_t, HloComputation*> computations_;
  // Of the computation being read.
  absl::flat_hash_map<int64_t, HloInstruction*> instructions_;
};

absl::Status WriteSignature(const ProgramShape& signature,
                            ProgramShapeProto& out) {
  for (const Shape& shape : signature.parameters)
    XLA_RETURN_IF_ERROR(WriteShape(shape, *out.add_parameters()));
  for (size_t i = 0; i < signature.parameters.size(); ++i)
    out.add_parameter_names(absl::StrCat("p", i));
  return WriteShape(signature.result, *out.mutable_result());
}

void ScanDonors(Scanner& scanner, HloBufferDonorProto& out) {
  scanner.ReadList('{', '}', [&] {
    auto& donor = *out.add_entries();
    scanner.Expect('(');
    donor.set_parameter_number(scanner.ReadInt());
    scanner.Expect(',');
    ScanInts(scanner, '{', '}', donor.mutable_parameter_shape_index());
    scanner.Expect(')');
  });
}

// XLA wants names to be unique in the module, and older versions want that of
// ids too.
class Writer {
 public:
  explicit Writer(const HloModule& module)
      : module_(module), instruction_ids_(module.instruction_id_bound()) {}

  absl::Status Write(HloModuleProto& out) {
    const std::vector<HloComputation*> computations = module_.PostOrder();
    for (const HloComputation* computation : computations)
      XLA_RETURN_IF_ERROR(
          WriteComputation(*computation, *out.add_computations()));
    if (module_.is_scheduled()) out.mutable_schedule();
    for (HloComputationProto& computation : *out.mutable_computations()) {
      computation.set_is_fusion_computation(fused_.contains(computation.id()));
      if (!module_.is_scheduled() || computation.is_fusion_computation())
        continue;
      HloScheduleProto::Entry& entry = *out.mutable_schedule()->add_sequences();
      entry.set_key(computation.id());
      for (const HloInstructionProto& step : computation.instructions())
        entry.mutable_value()->add_instruction_ids(step.id());
    }
    return WriteHeader(module_.header(), out);
  }

 private:
  absl::Status WriteHeader(const ModuleHeader& header, HloModuleProto& out) {
    out.set_name(header.name);
    out.set_entry_computation_name(module_.entry()->name());
    out.set_entry_computation_id(computation_ids_[module_.entry()]);
    XLA_RETURN_IF_ERROR(WriteSignature(module_.entry_computation_layout(),
                                       *out.mutable_host_program_shape()));
    for (const OutputAlias& alias : header.input_output_alias) {
      auto& entry = *out.mutable_input_output_alias()->add_entries();
      Assign(alias.output_index, entry.mutable_output_shape_index());
      entry.set_parameter_number(alias.operand_number);
      Assign(alias.operand_index, entry.mutable_parameter_shape_index());
      entry.set_kind(alias.must_alias ? MUST_ALIAS : MAY_ALIAS);
    }
    // The others are options of the compiler, which no module proto holds.
    for (const auto& [name, text] : header.other_attributes) {
      if (name == "buffer_donor") {
        XLA_RETURN_IF_ERROR(ScanWhole(name, text, [&](Scanner& scanner) {
          ScanDonors(scanner, *out.mutable_buffer_donor());
        }));
      } else if (name == "frontend_attributes") {
        XLA_RETURN_IF_ERROR(ScanWhole(name, text, [&](Scanner& scanner) {
          ScanFrontendAttributes(scanner, *out.mutable_frontend_attributes());
        }));
      }
    }
    if (header.source_tables.empty()) return absl::OkStatus();
    return ScanWhole("source tables", header.source_tables, [&](Scanner& s) {
      ScanSourceTables(s, *out.mutable_stack_frame_index());
    });
  }

  absl::Status WriteComputation(const HloComputation& computation,
                                HloComputationProto& out) {
    out.set_name(computation.name());
    out.set_id(std::ssize(computation_ids_) + 1);
    computation_ids_[&computation] = out.id();
    out.set_execution_thread(computation.execution_thread());
    for (const HloInstruction* instruction : computation.PostOrder()) {
      XLA_RETURN_IF_ERROR(
          ErrorAt(*instruction,
                  WriteInstruction(*instruction, *out.add_instructions())));
    }
    out.set_root_id(instruction_ids_[computation.root()->unique_id()]);
    ProgramShape signature = {{}, computation.root()->shape()};
    for (const HloInstruction* parameter : computation.parameters())
      signature.parameters.push_back(parameter->shape());
    return WriteSignature(signature, *out.mutable_program_shape());
  }

  absl::Status WriteInstruction(const HloInstruction& instruction,
                                HloInstructionProto& out) {
    out.set_name(names_.Take(instruction.name()));
    out.set_opcode(HloOpcodeName(instruction.opcode()));
    out.set_id(instruction_ids_[instruction.unique_id()] = ++last_id_);
    XLA_RETURN_IF_ERROR(WriteShape(instruction.shape(), *out.mutable_shape()));
    for (const HloInstruction* operand : instruction.operands())
      out.add_operand_ids(instruction_ids_[operand->unique_id()]);
    for (const HloInstruction* before : instruction.control_predecessors())
      out.add_control_predecessor_ids(instruction_ids_[before->unique_id()]);

    std::vector<HloComputation*> callees = instruction.called_computations();
    if (instruction.opcode() == HloOpcode::kWhile) absl::c_reverse(callees);
    if (ContinuesAsync(instruction)) callees.clear();
    for (const HloComputation* callee : callees) {
      out.add_called_computation_ids(computation_ids_[callee]);
      if (instruction.opcode() == HloOpcode::kFusion)
        fused_.insert(computation_ids_[callee]);
    }
    if (!instruction.metadata().empty()) {
      XLA_RETURN_IF_ERROR(
          ScanWhole("metadata", instruction.metadata(), [&](Scanner& scanner) {
            ScanMetadata(scanner, *out.mutable_metadata());
          }));
    }
    return WriteAttributes(instruction, out);
  }

  const HloModule& module_;
  std::vector<int64_t> instruction_ids_;
  int64_t last_id_ = 0;
  Names names_;
  absl::flat_hash_map<const HloComputation*, int64_t> computation_ids_;
  absl::flat_hash_set<int64_t> fused_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<HloModule>> ReadModule(
    const HloModuleProto& in) {
  return Reader().Read(in);
}

absl::Status WriteModule(const HloModule& module, HloModuleProto& out) {
  return Writer(module).Write(out);
}

}  // namespace xla::proto
