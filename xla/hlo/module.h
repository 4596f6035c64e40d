// A whole program: its computations, and how it meets its caller.
#ifndef XLA_HLO_MODULE_H_
#define XLA_HLO_MODULE_H_

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "xla/hlo/computation.h"
#include "xla/hlo/dimension_numbers.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/shape.h"

namespace xla {

struct ProgramShape {
  std::vector<Shape> parameters;
  Shape result;
};

// What the first line of a module's text says, and the tables after it.
struct ModuleHeader {
  std::string name;
  bool is_scheduled = false;
  // As written. It overrides the layouts of the parameters and the root.
  std::optional<ProgramShape> entry_computation_layout = {};
  std::vector<OutputAlias> input_output_alias = {};
  // The rest, such as `num_partitions` and `buffer_donor`, as written.
  std::vector<std::pair<std::string, std::string>> other_attributes = {};
  // The FileNames, FunctionNames, FileLocations and StackFrames tables that
  // metadata refers to, as written.
  std::string source_tables = {};
  SourceLocation location = {};
};

class HloModule {
 public:
  explicit HloModule(std::string name) : header_{.name = std::move(name)} {}
  HloModule(const HloModule&) = delete;
  HloModule& operator=(const HloModule&) = delete;

  // A deep copy with the same names.
  std::unique_ptr<HloModule> Clone() const;

  const ModuleHeader& header() const { return header_; }
  ModuleHeader& mutable_header() { return header_; }
  const std::string& name() const { return header_.name; }
  // If so, the order of each computation's instructions() is its schedule.
  bool is_scheduled() const { return header_.is_scheduled; }
  void set_is_scheduled(bool is_scheduled) {
    header_.is_scheduled = is_scheduled;
  }
  const std::vector<OutputAlias>& input_output_alias() const {
    return header_.input_output_alias;
  }
  // The header's, or else the shapes of the entry's parameters and root.
  ProgramShape entry_computation_layout() const;
  void set_entry_computation_layout(ProgramShape layout) {
    header_.entry_computation_layout = std::move(layout);
  }

  // Whether a constant was written `{...}`. Its literal is made up, so the
  // module can be compiled but must not be run. Folding does not reset this.
  bool has_elided_constants() const { return has_elided_constants_; }
  void set_has_elided_constants() { has_elided_constants_ = true; }

  HloComputation* entry() const { return entry_; }
  void set_entry(HloComputation* entry) { entry_ = entry; }

  // In the order of addition.
  std::vector<HloComputation*> computations() const;
  // All of them, each after those that it calls.
  std::vector<HloComputation*> PostOrder() const;

  // An empty computation, named `base_name` with a unique suffix.
  HloComputation* AddComputation(std::string_view base_name);
  // For readers of stored modules, which keep names as written.
  HloComputation* AddNamedComputation(std::string name);
  // The clone shares the callees of `original`, unless that lies in another
  // module: then they are cloned too.
  HloComputation* CloneComputation(const HloComputation& original);
  // Destroys what the entry does not reach. Says whether there was any.
  bool RemoveUnusedComputations();

  // `base` without its numeric suffix, and with one that no name has yet.
  std::string UniqueName(std::string_view base);
  // For tables indexed by HloInstruction::unique_id.
  int64_t instruction_id_bound() const { return instruction_id_bound_; }

 private:
  friend class HloComputation;

  void ReserveName(std::string_view name);
  // `originals` has callees first. Returns the clones in the same order.
  std::vector<HloComputation*> CloneAll(
      const std::vector<HloComputation*>& originals, bool keep_names);

  ModuleHeader header_;
  bool has_elided_constants_ = false;
  HloComputation* entry_ = nullptr;
  std::vector<std::unique_ptr<HloComputation>> computations_;
  uint64_t next_suffix_ = 1;
  int64_t instruction_id_bound_ = 0;
};

// `roots` and all that they call, each after those that it calls.
std::vector<HloComputation*> CalleesFirst(
    const std::vector<HloComputation*>& roots);

}  // namespace xla

#endif  // XLA_HLO_MODULE_H_
