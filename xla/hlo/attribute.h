// The attributes that instructions carry: their names, syntax and values.
#ifndef XLA_HLO_ATTRIBUTE_H_
#define XLA_HLO_ATTRIBUTE_H_

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "absl/types/span.h"
#include "xla/hlo/dimension_numbers.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"

namespace xla {

class HloComputation;

// In the order in which they are printed.
enum class Attribute : uint8_t {
  kParameterNumber,
  kLiteral,
  kChannelId,
  kReplicaGroups,
  kSourceTargetPairs,
  kConstrainLayout,
  kIsHostTransfer,
  kDimensions,
  kUseGlobalDeviceIds,
  kIndex,
  kIotaDimension,
  kDirection,
  kComparisonType,
  kSlice,
  kDynamicSliceSizes,
  kPadding,
  kWindow,
  kDimLabels,
  kFeatureGroupCount,
  kBatchGroupCount,
  kLhsBatchDims,
  kLhsContractingDims,
  kRhsBatchDims,
  kRhsContractingDims,
  kLhsRaggedDims,
  kRhsGroupDims,
  kOperandPrecision,
  kOffsetDims,
  kCollapsedSliceDims,
  kStartIndexMap,
  kOperandBatchingDims,
  kStartIndicesBatchingDims,
  kUpdateWindowDims,
  kInsertedWindowDims,
  kScatterDimsToOperandDims,
  kInputBatchingDims,
  kScatterIndicesBatchingDims,
  kIndexVectorDim,
  kSliceSizes,
  kIndicesAreSorted,
  kUniqueIndices,
  kIsStable,
  kK,
  kLargest,
  kExponentBits,
  kMantissaBits,
  kEpsilon,
  kFeatureIndex,
  kFftType,
  kFftLength,
  kLeftSide,
  kLower,
  kUnitDiagonal,
  kTransposeA,
  kDistribution,
  kRngAlgorithm,
  kDotAlgorithm,
  kDelta,
  kNumCarries,
  kIsReverse,
  kIsAssociative,
  kFusionKind,
  kCustomCallTarget,
  kOperandLayoutConstraints,
  kCustomCallHasSideEffect,
  kOutputToOperandAliasing,
  kApiVersion,
  kSchedule,
  kPaddingType,
  kOpaque,
  kAsyncExecutionThread,
  kCrossProgramPrefetchIndex,
  kInfeedConfig,
  kOutfeedShape,
  kOutfeedConfig,
  kDomain,
  kPermuteSliceSizes,
  kResultAccuracy,
  kSparsityConfig,
  kConvolutionKind,
  kToApply,
  kCalls,
  kCondition,
  kBody,
  kSelect,
  kScatter,
  kTrueComputation,
  kFalseComputation,
  kBranchComputations,
  kCalledComputations,
  kIsComposite,
  kBackendConfig,
  kParameterReplication,
  kSharding,
  kOrigin,
  kFrontendAttributes,
  kStatistics,
};
inline constexpr int kAttributeCount =
    static_cast<int>(Attribute::kStatistics) + 1;

// Any instruction may carry these.
constexpr bool IsCommon(Attribute attribute) {
  return attribute >= Attribute::kBackendConfig;
}
// These do not bear on what an instruction computes.
constexpr bool IsAnnotation(Attribute attribute) {
  return attribute > Attribute::kBackendConfig;
}

// How an attribute is written, and what its AttributeValue holds.
enum class AttributeSyntax : uint8_t {
  kBool,          // bool
  kInt,           // int64_t
  kInts,          // vector<int64_t>
  kEnum,          // int64_t, a position in AttributeInfo::values
  kEnums,         // vector<int64_t>, likewise
  kFloat,         // double
  kString,        // string, without quotes or escapes
  kText,          // string, kept as written and not interpreted
  kComputation,   // vector<HloComputation*> of one
  kComputations,  // vector<HloComputation*>
  kShape,         // vector<Shape> of one
  kShapes,        // vector<Shape>
  kLiteral,       // Literal
  kSlice,         // SliceBounds
  kPadding,       // PaddingConfig
  kWindow,        // Window
  kDimLabels,     // ConvolutionDimensionNumbers
  kAliases,       // vector<OutputAlias>
};

using AttributeValue =
    std::variant<bool, int64_t, std::vector<int64_t>, double, std::string,
                 std::vector<HloComputation*>, std::vector<Shape>, Literal,
                 SliceBounds, PaddingConfig, Window,
                 ConvolutionDimensionNumbers, std::vector<OutputAlias>>;

struct AttributeInfo {
  Attribute attribute;
  std::string_view name;
  AttributeSyntax syntax;
  absl::Span<const std::string_view> values = {};
};

const AttributeInfo& InfoOf(Attribute attribute);

// Each of these is in the order of its attribute's `values`.
enum class ComparisonDirection : uint8_t { kEq, kNe, kGe, kGt, kLe, kLt };
enum class ComparisonType : uint8_t { kFloat, kTotalOrder, kSigned, kUnsigned };
enum class Precision : uint8_t { kDefault, kHigh, kHighest };
enum class FusionKind : uint8_t { kLoop, kInput, kOutput, kCustom };

}  // namespace xla

#endif  // XLA_HLO_ATTRIBUTE_H_
