// An output that is to replace a parameter takes that parameter's buffer, which
// saves a copy and may be worth another schedule. Any other output takes the
// buffer of a temporary array that it is computed from element for element,
// which saves memory.
#include "xla/gpu/buffer_sharing.h"

#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/container/flat_hash_map.h"
#include "xla/gpu/dataflow.h"
#include "xla/gpu/rescheduler.h"
#include "xla/tiling/overwrite.h"

namespace xla {
namespace {

// To spare less memory than this is not worth a second variant of a kernel.
constexpr int64_t kLeastSparedBytes = 1 << 10;

class Sharer {
 public:
  Sharer(const HloModule& module, const DeviceDescription& device)
      : device_(device),
        dataflow_(module),
        rescheduler_(device),
        reads_left_(dataflow_.value_count()) {}

  bool Run() && {
    for (const Dataflow::Scope& scope : dataflow_.scopes()) Walk(scope);
    return changed_;
  }

 private:
  void Walk(const Dataflow::Scope& scope) {
    const std::vector<HloInstruction*> order =
        scope.computation->instructions();
    for (const HloInstruction* hlo : order) {
      for (const ValueId id : dataflow_.ReadBy(hlo)) ++reads_left_[id];
    }
    for (const ValueId id : dataflow_.ValuesOf(scope.computation->root())) {
      ++reads_left_[id];
    }
    for (const Delivery& delivery : scope.deliveries) {
      if (delivery.replaces) {
        replaced_by_.emplace(dataflow_.value(delivery.value).head,
                             *delivery.replaces);
      }
    }
    for (HloInstruction* hlo : order) {
      if (hlo->opcode() == HloOpcode::kFusion && InPlaceOutputs(*hlo).empty()) {
        Share(*hlo);
      }
      for (const ValueId id : dataflow_.ReadBy(hlo)) --reads_left_[id];
    }
  }

  void Share(HloInstruction& fusion) {
    const Dataflow::Values& outputs = dataflow_.ValuesOf(&fusion);
    std::vector<SharedBuffer> shared;
    for (int output = 0; output < std::ssize(outputs); ++output) {
      for (int operand = 0; operand < fusion.operand_count(); ++operand) {
        const ValueId old = dataflow_.ValuesOf(fusion.operand(operand))[0];
        if (old == Dataflow::kEmpty || reads_left_[old] != 1 ||
            dataflow_.value(old).bytes !=
                dataflow_.value(outputs[output]).bytes ||
            absl::c_any_of(shared, [&](SharedBuffer taken) {
              return taken.operand == operand;
            })) {
          continue;
        }
        shared.push_back({output, operand});
        if (Accepts(fusion, shared, outputs[output], old)) break;
        shared.pop_back();
      }
    }
    if (shared.empty()) return;
    std::vector<ShapeIndex> indices;
    fusion.shape().ForEachLeaf([&](const Shape&, const ShapeIndex& index) {
      indices.push_back(index);
    });
    std::vector<OutputAlias> aliases;
    aliases.reserve(shared.size());
    for (const auto [output, operand] : shared) {
      aliases.push_back({indices[output], operand, {}});
    }
    fusion.Set(Attribute::kOutputToOperandAliasing, std::move(aliases));
    changed_ = true;
  }

  // Decides on the last of `shared`, which would put `value` over `old`.
  bool Accepts(HloInstruction& fusion, absl::Span<const SharedBuffer> shared,
               ValueId value, ValueId old) {
    const ValueId head = dataflow_.value(old).head;
    const int64_t bytes = dataflow_.value(old).bytes;
    const auto replaced = replaced_by_.find(value);
    if (replaced == replaced_by_.end()) {
      if (dataflow_.IsGiven(head) || bytes < kLeastSparedBytes) return false;
      const SymbolicTiledHloComputation* graph = rescheduler_.GraphOf(fusion);
      return graph &&
             ReadsElementForElement(*graph, shared.back().operand,
                                    shared.back().output) &&
             rescheduler_.Keep(fusion, shared);
    }
    if (replaced->second != head) return false;
    if (rescheduler_.Keep(fusion, shared)) return true;
    const Rescheduler::Fit* own = rescheduler_.Keep(fusion, {});
    if (!own || !own->is_plain) return false;
    const Rescheduler::Fit* other = rescheduler_.Choose(fusion, shared);
    const double copy_seconds =
        kLaunchSeconds +
        2 * static_cast<double>(bytes) / device_.memory_bytes_per_second;
    if (!other || other->cost.seconds > own->cost.seconds + copy_seconds) {
      return false;
    }
    fusion.set_backend_config(other->schedule.ToString());
    return true;
  }

  const DeviceDescription& device_;
  const Dataflow dataflow_;
  Rescheduler rescheduler_;
  std::vector<int> reads_left_;
  // The parameter in whose buffer a chain must end, by the chain's head.
  absl::flat_hash_map<ValueId, ValueId> replaced_by_;
  bool changed_ = false;
};

}  // namespace

bool ShareBuffers(HloModule& module, const DeviceDescription& device) {
  return Sharer(module, device).Run();
}

}  // namespace xla
