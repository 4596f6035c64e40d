// What says nothing on one device with one stream.
#include "xla/passes/expanders/expansions.h"
#include "xla/passes/rewrite.h"

namespace xla::expanders {

Expansion ExpandSingleDevice(HloInstruction* hlo) {
  const bool is_id = hlo->opcode() == HloOpcode::kPartitionId ||
                     hlo->opcode() == HloOpcode::kReplicaId;
  return is_id ? MakeZeros(hlo->parent(), hlo->shape()) : hlo->operand(0);
}

}  // namespace xla::expanders
