// One node of an HLO graph.
#ifndef XLA_HLO_INSTRUCTION_H_
#define XLA_HLO_INSTRUCTION_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/container/inlined_vector.h"
#include "absl/status/status.h"
#include "absl/types/span.h"
#include "xla/hlo/attribute.h"
#include "xla/hlo/dimension_numbers.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/opcode.h"
#include "xla/hlo/shape.h"
#include "xla/hlo/source_location.h"

namespace xla {

class HloComputation;

// Made and owned by an HloComputation; see also builder.h. The accessor of an
// attribute that is absent gives its default.
class HloInstruction {
 public:
  using List = absl::InlinedVector<HloInstruction*, 2>;
  using Attributes = std::vector<std::pair<Attribute, AttributeValue>>;

  HloInstruction(const HloInstruction&) = delete;
  HloInstruction& operator=(const HloInstruction&) = delete;

  HloOpcode opcode() const { return opcode_; }
  bool IsElementwise() const { return xla::IsElementwise(opcode_); }
  // Whether it must run even if nothing uses it. Looks inside callees.
  bool HasSideEffect() const;

  const Shape& shape() const { return shape_; }
  void set_shape(Shape shape) { shape_ = std::move(shape); }

  // Unique in the computation. Names that Tegula makes are unique in the
  // module.
  const std::string& name() const { return name_; }
  // Renames it to `base` with a unique suffix.
  void Rename(std::string_view base);
  // Unique in the module, and below HloModule::instruction_id_bound.
  int64_t unique_id() const { return unique_id_; }
  // Null once removed.
  HloComputation* parent() const { return parent_; }
  bool is_removed() const { return parent_ == nullptr; }
  bool is_root() const;

  // Graph edges.

  absl::Span<HloInstruction* const> operands() const { return operands_; }
  HloInstruction* operand(int64_t i) const { return operands_[i]; }
  int64_t operand_count() const {
    return static_cast<int64_t>(operands_.size());
  }
  // Each user once, in the order in which they became users.
  absl::Span<HloInstruction* const> users() const { return users_; }
  int64_t user_count() const { return static_cast<int64_t>(users_.size()); }

  // None of these checks shapes.
  void ReplaceOperand(int64_t i, HloInstruction* replacement);
  void set_operands(absl::Span<HloInstruction* const> operands);
  void AppendOperand(HloInstruction* operand);
  // Changes each of `user`'s operands that is this one.
  void ReplaceUseWith(HloInstruction* user, HloInstruction* replacement);
  // Also as the root, but not as an operand of `replacement` itself.
  void ReplaceAllUsesWith(HloInstruction* replacement);

  absl::Span<HloInstruction* const> control_predecessors() const {
    return control_predecessors_;
  }
  absl::Span<HloInstruction* const> control_successors() const {
    return control_successors_;
  }
  bool HasControlDependencies() const {
    return !control_predecessors_.empty() || !control_successors_.empty();
  }
  void AddControlPredecessor(HloInstruction* predecessor);
  void DropControlDependencies();

  // Where it came from.

  const SourceLocation& location() const { return location_; }
  void set_location(SourceLocation location) {
    location_ = std::move(location);
  }
  // As written, with its braces, or empty.
  const std::string& metadata() const { return metadata_; }
  void set_metadata(std::string metadata) { metadata_ = std::move(metadata); }
  bool has_origin() const { return location_.known() || !metadata_.empty(); }
  // Copies the location and the metadata.
  void CopyOriginFrom(const HloInstruction& other);

  // Any attribute. AttributeSyntax says which type each holds.

  // Sorted by attribute.
  const Attributes& attributes() const { return attributes_; }
  bool Has(Attribute attribute) const { return Find(attribute) != nullptr; }
  const AttributeValue* Find(Attribute attribute) const;
  void Set(Attribute attribute, AttributeValue value);
  void Clear(Attribute attribute);
  bool GetBool(Attribute attribute, bool otherwise = false) const;
  int64_t GetInt(Attribute attribute, int64_t otherwise = 0) const;
  absl::Span<const int64_t> GetInts(Attribute attribute) const;
  void SetInts(Attribute attribute, absl::Span<const int64_t> values);
  const std::string& GetString(Attribute attribute) const;
  HloComputation* GetComputation(Attribute attribute) const;
  void SetComputation(Attribute attribute, HloComputation* computation);

  // Attributes by name.

  int64_t parameter_number() const {
    return GetInt(Attribute::kParameterNumber);
  }
  // See HloModule::has_elided_constants for those written `{...}`.
  const Literal& literal() const;
  bool is_elided_constant() const { return is_elided_constant_; }
  void set_is_elided_constant() { is_elided_constant_ = true; }
  int64_t tuple_index() const { return GetInt(Attribute::kIndex); }
  int64_t iota_dimension() const { return GetInt(Attribute::kIotaDimension); }

  absl::Span<const int64_t> dimensions() const {
    return GetInts(Attribute::kDimensions);
  }
  int64_t dimensions(int64_t i) const { return dimensions()[i]; }
  void set_dimensions(absl::Span<const int64_t> dimensions) {
    SetInts(Attribute::kDimensions, dimensions);
  }
  int64_t concatenate_dimension() const { return dimensions(0); }
  int64_t sort_dimension() const { return dimensions(0); }

  ComparisonDirection comparison_direction() const;
  // If none is written, the one that the operands' type implies.
  ComparisonType comparison_type() const;
  int64_t exponent_bits() const { return GetInt(Attribute::kExponentBits); }
  int64_t mantissa_bits() const { return GetInt(Attribute::kMantissaBits); }

  const SliceBounds& slice_bounds() const;
  absl::Span<const int64_t> slice_starts() const {
    return slice_bounds().starts;
  }
  absl::Span<const int64_t> slice_limits() const {
    return slice_bounds().limits;
  }
  absl::Span<const int64_t> slice_strides() const {
    return slice_bounds().strides;
  }
  absl::Span<const int64_t> dynamic_slice_sizes() const {
    return GetInts(Attribute::kDynamicSliceSizes);
  }
  const PaddingConfig& padding_config() const;
  const Window& window() const;

  DotDimensionNumbers dot_dimension_numbers() const;
  void set_dot_dimension_numbers(const DotDimensionNumbers& numbers);
  const ConvolutionDimensionNumbers& convolution_dimension_numbers() const;
  int64_t feature_group_count() const {
    return GetInt(Attribute::kFeatureGroupCount, 1);
  }
  int64_t batch_group_count() const {
    return GetInt(Attribute::kBatchGroupCount, 1);
  }
  Precision operand_precision(int64_t operand) const;
  // Such as "dot_bf16_bf16_f32", or empty.
  std::string_view algorithm() const;

  GatherDimensionNumbers gather_dimension_numbers() const;
  void set_gather_dimension_numbers(const GatherDimensionNumbers& numbers);
  absl::Span<const int64_t> gather_slice_sizes() const {
    return GetInts(Attribute::kSliceSizes);
  }
  ScatterDimensionNumbers scatter_dimension_numbers() const;
  void set_scatter_dimension_numbers(const ScatterDimensionNumbers& numbers);
  bool indices_are_sorted() const {
    return GetBool(Attribute::kIndicesAreSorted);
  }
  bool unique_indices() const { return GetBool(Attribute::kUniqueIndices); }

  bool is_stable() const { return GetBool(Attribute::kIsStable); }
  int64_t k() const { return GetInt(Attribute::kK); }
  bool largest() const { return GetBool(Attribute::kLargest, true); }

  HloComputation* to_apply() const {
    return GetComputation(Attribute::kToApply);
  }
  HloComputation* fused_computation() const {
    return GetComputation(Attribute::kCalls);
  }
  FusionKind fusion_kind() const;
  HloComputation* while_condition() const {
    return GetComputation(Attribute::kCondition);
  }
  HloComputation* while_body() const {
    return GetComputation(Attribute::kBody);
  }
  HloComputation* select() const { return GetComputation(Attribute::kSelect); }
  HloComputation* scatter() const {
    return GetComputation(Attribute::kScatter);
  }
  // With a pred selector, the true branch and then the false one.
  std::vector<HloComputation*> branch_computations() const {
    return called_computations();
  }
  // In the order of Attribute: a while's condition comes before its body.
  std::vector<HloComputation*> called_computations() const;
  void set_called_computation(int64_t i, HloComputation* computation);

  const std::string& custom_call_target() const {
    return GetString(Attribute::kCustomCallTarget);
  }
  // Whether it is a custom call that only annotates its operand for a
  // partitioner, and so on one device is the identity.
  bool IsShardingAnnotation() const;
  const std::vector<OutputAlias>& output_operand_aliasing() const;

  const std::string& backend_config() const {
    return GetString(Attribute::kBackendConfig);
  }
  void set_backend_config(std::string config) {
    Set(Attribute::kBackendConfig, std::move(config));
  }

 private:
  friend class HloComputation;
  friend class HloModule;

  HloInstruction(HloOpcode opcode, Shape shape)
      : opcode_(opcode), shape_(std::move(shape)) {}

  template <typename T>
  const T& GetOrEmpty(Attribute attribute) const;

  HloOpcode opcode_;
  bool is_elided_constant_ = false;
  int64_t unique_id_ = 0;
  size_t slot_ = 0;  // In the parent's list.
  HloComputation* parent_ = nullptr;
  List operands_;
  List users_;
  List control_predecessors_;
  List control_successors_;
  Shape shape_;
  Attributes attributes_;
  std::string name_;
  std::string metadata_;
  SourceLocation location_;
};

// "file:line:column: opcode %name: cause", then the line and a caret.
std::string FormatDiagnostic(const HloInstruction& instruction,
                             std::string_view cause);

// `status` with its message put in that form. An OK status passes through.
absl::Status ErrorAt(const HloInstruction& instruction,
                     const absl::Status& status);

}  // namespace xla

#endif  // XLA_HLO_INSTRUCTION_H_
