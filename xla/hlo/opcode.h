// Every HLO opcode, and the one table that describes them.
#ifndef XLA_HLO_OPCODE_H_
#define XLA_HLO_OPCODE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "xla/hlo/attribute.h"

namespace xla {

enum class HloOpcode : uint8_t {
  kAbs,
  kAcos,
  kAcosh,
  kAdd,
  kAddDependency,
  kAfterAll,
  kAllGather,
  kAllGatherDone,
  kAllGatherStart,
  kAllReduce,
  kAllReduceDone,
  kAllReduceStart,
  kAllToAll,
  kAnd,
  kAsin,
  kAsinh,
  kAsyncDone,
  kAsyncStart,
  kAsyncUpdate,
  kAtan2,
  kAtanh,
  kBatchNormGrad,
  kBatchNormInference,
  kBatchNormTraining,
  kBitcast,
  kBitcastConvert,
  kBroadcast,
  kCall,
  kCbrt,
  kCeil,
  kCholesky,
  kClamp,
  kClz,
  kCollectiveBroadcast,
  kCollectivePermute,
  kCollectivePermuteDone,
  kCollectivePermuteStart,
  kCompare,
  kComplex,
  kConcatenate,
  kConditional,
  kConstant,
  kConvert,
  kConvolution,
  kCopy,
  kCopyDone,
  kCopyStart,
  kCos,
  kCosh,
  kCustomCall,
  kDivide,
  kDomain,
  kDot,
  kDynamicReshape,
  kDynamicSlice,
  kDynamicUpdateSlice,
  kErf,
  kExp,
  kExpm1,
  kFft,
  kFloor,
  kFusion,
  kGather,
  kGetDimensionSize,
  kGetTupleElement,
  kImag,
  kInfeed,
  kIota,
  kIsFinite,
  kLog,
  kLog1p,
  kLogistic,
  kMap,
  kMaximum,
  kMinimum,
  kMulhi,
  kMultiply,
  kNegate,
  kNot,
  kOptimizationBarrier,
  kOr,
  kOutfeed,
  kPad,
  kParameter,
  kPartitionId,
  kPopulationCount,
  kPower,
  kRaggedAllToAll,
  kRaggedDot,
  kReal,
  kRecv,
  kRecvDone,
  kReduce,
  kReducePrecision,
  kReduceScatter,
  kReduceWindow,
  kRemainder,
  kReplicaId,
  kReshape,
  kReverse,
  kRng,
  kRngBitGenerator,
  kRngGetAndUpdateState,
  kRoundNearestAfz,
  kRoundNearestEven,
  kRsqrt,
  kScaledDot,
  kScan,
  kScatter,
  kSelect,
  kSelectAndScatter,
  kSend,
  kSendDone,
  kSetDimensionSize,
  kShiftLeft,
  kShiftRightArithmetic,
  kShiftRightLogical,
  kSign,
  kSin,
  kSinh,
  kSlice,
  kSort,
  kSqrt,
  kStochasticConvert,
  kSubtract,
  kTan,
  kTanh,
  kTopK,
  kTranspose,
  kTriangularSolve,
  kTuple,
  kWhile,
  kXor,
};
inline constexpr int kOpcodeCount = static_cast<int>(HloOpcode::kXor) + 1;

enum class OpcodeKind : uint8_t {
  kElementwise,  // Each element comes from the operands' at the same index.
  kMovement,     // Picks or rearranges elements, or their bits.
  kCompute,      // Any other pure function of arrays.
  kStructure,    // Names, groups or orders values.
  kCall,         // Runs other code on whole arrays.
  kEffect,       // Reads or changes state outside the module.
  kCollective,
};

inline constexpr int kVariadic = -1;

struct OpcodeInfo {
  HloOpcode opcode;
  std::string_view name;
  int arity;
  OpcodeKind kind;
  std::vector<Attribute> required = {};
  std::vector<Attribute> optional = {};  // Beside those for which IsCommon.
};

const OpcodeInfo& InfoOf(HloOpcode opcode);

// The name in HLO text, such as "exponential".
std::string_view HloOpcodeName(HloOpcode opcode);
std::optional<HloOpcode> ParseHloOpcode(std::string_view name);

template <typename Sink>
void AbslStringify(Sink& sink, HloOpcode opcode) {
  sink.Append(HloOpcodeName(opcode));
}

// Not copy, map or bitcast-convert. The bounds of a clamp and the predicate of
// a select may be scalars.
bool IsElementwise(HloOpcode opcode);

// The attribute that `opcode` takes under this name.
std::optional<Attribute> FindAttribute(HloOpcode opcode, std::string_view name);

}  // namespace xla

#endif  // XLA_HLO_OPCODE_H_
