#include "xla/hlo/attribute.h"

#include <iterator>
#include <string_view>

namespace xla {
namespace {

using enum Attribute;
using Syntax = AttributeSyntax;
using Names = std::string_view[];

constexpr Names kDirections = {"EQ", "NE", "GE", "GT", "LE", "LT"};
constexpr Names kComparisonTypes = {"FLOAT", "TOTALORDER", "SIGNED",
                                    "UNSIGNED"};
constexpr Names kPrecisions = {"default", "high", "highest"};
constexpr Names kFusionKinds = {"kLoop", "kInput", "kOutput", "kCustom"};
constexpr Names kFftTypes = {"FFT", "IFFT", "RFFT", "IRFFT"};
constexpr Names kTransposes = {"TRANSPOSE_INVALID", "NO_TRANSPOSE", "TRANSPOSE",
                               "ADJOINT"};
constexpr Names kDistributions = {"rng_invalid", "rng_uniform", "rng_normal"};
constexpr Names kRngAlgorithms = {"rng_default", "rng_three_fry", "rng_philox"};
constexpr Names kSchedules = {"SCHEDULE_NONE", "SCHEDULE_LATEST",
                              "SCHEDULE_EARLIEST"};
constexpr Names kApiVersions = {
    "API_VERSION_UNSPECIFIED", "API_VERSION_ORIGINAL",
    "API_VERSION_STATUS_RETURNING", "API_VERSION_STATUS_RETURNING_UNIFIED",
    "API_VERSION_TYPED_FFI"};
constexpr Names kDotAlgorithms = {"unset",
                                  "dot_any_f8_any_f8_f32",
                                  "dot_any_f8_any_f8_f32_fast_accum",
                                  "dot_f16_f16_f16",
                                  "dot_f16_f16_f32",
                                  "dot_bf16_bf16_bf16",
                                  "dot_bf16_bf16_f32",
                                  "dot_bf16_bf16_f32_x3",
                                  "dot_bf16_bf16_f32_x6",
                                  "dot_tf32_tf32_f32",
                                  "dot_tf32_tf32_f32_x3",
                                  "dot_f32_f32_f32",
                                  "dot_f64_f64_f64",
                                  "dot_bf16_bf16_f32_x9"};

constexpr AttributeInfo kAttributes[] = {
    {kParameterNumber, "parameter_number", Syntax::kInt},
    {kLiteral, "literal", Syntax::kLiteral},
    {kChannelId, "channel_id", Syntax::kInt},
    {kReplicaGroups, "replica_groups", Syntax::kText},
    {kSourceTargetPairs, "source_target_pairs", Syntax::kText},
    {kConstrainLayout, "constrain_layout", Syntax::kBool},
    {kIsHostTransfer, "is_host_transfer", Syntax::kBool},
    {kDimensions, "dimensions", Syntax::kInts},
    {kUseGlobalDeviceIds, "use_global_device_ids", Syntax::kBool},
    {kIndex, "index", Syntax::kInt},
    {kIotaDimension, "iota_dimension", Syntax::kInt},
    {kDirection, "direction", Syntax::kEnum, kDirections},
    {kComparisonType, "type", Syntax::kEnum, kComparisonTypes},
    {kSlice, "slice", Syntax::kSlice},
    {kDynamicSliceSizes, "dynamic_slice_sizes", Syntax::kInts},
    {kPadding, "padding", Syntax::kPadding},
    {kWindow, "window", Syntax::kWindow},
    {kDimLabels, "dim_labels", Syntax::kDimLabels},
    {kFeatureGroupCount, "feature_group_count", Syntax::kInt},
    {kBatchGroupCount, "batch_group_count", Syntax::kInt},
    {kLhsBatchDims, "lhs_batch_dims", Syntax::kInts},
    {kLhsContractingDims, "lhs_contracting_dims", Syntax::kInts},
    {kRhsBatchDims, "rhs_batch_dims", Syntax::kInts},
    {kRhsContractingDims, "rhs_contracting_dims", Syntax::kInts},
    {kLhsRaggedDims, "lhs_ragged_dims", Syntax::kInts},
    {kRhsGroupDims, "rhs_group_dims", Syntax::kInts},
    {kOperandPrecision, "operand_precision", Syntax::kEnums, kPrecisions},
    {kOffsetDims, "offset_dims", Syntax::kInts},
    {kCollapsedSliceDims, "collapsed_slice_dims", Syntax::kInts},
    {kStartIndexMap, "start_index_map", Syntax::kInts},
    {kOperandBatchingDims, "operand_batching_dims", Syntax::kInts},
    {kStartIndicesBatchingDims, "start_indices_batching_dims", Syntax::kInts},
    {kUpdateWindowDims, "update_window_dims", Syntax::kInts},
    {kInsertedWindowDims, "inserted_window_dims", Syntax::kInts},
    {kScatterDimsToOperandDims, "scatter_dims_to_operand_dims", Syntax::kInts},
    {kInputBatchingDims, "input_batching_dims", Syntax::kInts},
    {kScatterIndicesBatchingDims, "scatter_indices_batching_dims",
     Syntax::kInts},
    {kIndexVectorDim, "index_vector_dim", Syntax::kInt},
    {kSliceSizes, "slice_sizes", Syntax::kInts},
    {kIndicesAreSorted, "indices_are_sorted", Syntax::kBool},
    {kUniqueIndices, "unique_indices", Syntax::kBool},
    {kIsStable, "is_stable", Syntax::kBool},
    {kK, "k", Syntax::kInt},
    {kLargest, "largest", Syntax::kBool},
    {kExponentBits, "exponent_bits", Syntax::kInt},
    {kMantissaBits, "mantissa_bits", Syntax::kInt},
    {kEpsilon, "epsilon", Syntax::kFloat},
    {kFeatureIndex, "feature_index", Syntax::kInt},
    {kFftType, "fft_type", Syntax::kEnum, kFftTypes},
    {kFftLength, "fft_length", Syntax::kInts},
    {kLeftSide, "left_side", Syntax::kBool},
    {kLower, "lower", Syntax::kBool},
    {kUnitDiagonal, "unit_diagonal", Syntax::kBool},
    {kTransposeA, "transpose_a", Syntax::kEnum, kTransposes},
    {kDistribution, "distribution", Syntax::kEnum, kDistributions},
    {kRngAlgorithm, "algorithm", Syntax::kEnum, kRngAlgorithms},
    {kDotAlgorithm, "algorithm", Syntax::kEnum, kDotAlgorithms},
    {kDelta, "delta", Syntax::kInt},
    {kNumCarries, "num_carries", Syntax::kInt},
    {kIsReverse, "is_reverse", Syntax::kBool},
    {kIsAssociative, "is_associative", Syntax::kBool},
    {kFusionKind, "kind", Syntax::kEnum, kFusionKinds},
    {kCustomCallTarget, "custom_call_target", Syntax::kString},
    {kOperandLayoutConstraints, "operand_layout_constraints", Syntax::kShapes},
    {kCustomCallHasSideEffect, "custom_call_has_side_effect", Syntax::kBool},
    {kOutputToOperandAliasing, "output_to_operand_aliasing", Syntax::kAliases},
    {kApiVersion, "api_version", Syntax::kEnum, kApiVersions},
    {kSchedule, "schedule", Syntax::kEnum, kSchedules},
    {kPaddingType, "padding_type", Syntax::kText},
    {kOpaque, "opaque", Syntax::kString},
    {kAsyncExecutionThread, "async_execution_thread", Syntax::kString},
    {kCrossProgramPrefetchIndex, "cross_program_prefetch_index", Syntax::kInt},
    {kInfeedConfig, "infeed_config", Syntax::kString},
    {kOutfeedShape, "outfeed_shape", Syntax::kShape},
    {kOutfeedConfig, "outfeed_config", Syntax::kString},
    {kDomain, "domain", Syntax::kText},
    {kPermuteSliceSizes, "slice_sizes", Syntax::kText},
    {kResultAccuracy, "result_accuracy", Syntax::kText},
    {kSparsityConfig, "sparsity_config", Syntax::kText},
    {kConvolutionKind, "convolution_kind", Syntax::kText},
    {kToApply, "to_apply", Syntax::kComputation},
    {kCalls, "calls", Syntax::kComputation},
    {kCondition, "condition", Syntax::kComputation},
    {kBody, "body", Syntax::kComputation},
    {kSelect, "select", Syntax::kComputation},
    {kScatter, "scatter", Syntax::kComputation},
    {kTrueComputation, "true_computation", Syntax::kComputation},
    {kFalseComputation, "false_computation", Syntax::kComputation},
    {kBranchComputations, "branch_computations", Syntax::kComputations},
    {kCalledComputations, "called_computations", Syntax::kComputations},
    {kIsComposite, "is_composite", Syntax::kBool},
    {kBackendConfig, "backend_config", Syntax::kString},
    {kParameterReplication, "parameter_replication", Syntax::kText},
    {kSharding, "sharding", Syntax::kText},
    {kOrigin, "origin", Syntax::kText},
    {kFrontendAttributes, "frontend_attributes", Syntax::kText},
    {kStatistics, "statistics", Syntax::kText},
};

constexpr bool IsInEnumOrder() {
  for (int i = 0; i < kAttributeCount; ++i) {
    if (static_cast<int>(kAttributes[i].attribute) != i) return false;
  }
  return std::size(kAttributes) == kAttributeCount;
}
static_assert(IsInEnumOrder());

}  // namespace

const AttributeInfo& InfoOf(Attribute attribute) {
  return kAttributes[static_cast<int>(attribute)];
}

}  // namespace xla
