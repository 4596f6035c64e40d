// Operations that make each element by itself.
#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "xla/interpreter/array.h"
#include "xla/interpreter/operations.h"
#include "xla/interpreter/scalar_operation.h"

namespace xla::interpreter {

Literal Elementwise(const HloInstruction& instruction, Values operands) {
  const ScalarOperation operation(instruction);
  Literal result(instruction.shape());
  std::array<Element, 3> elements = {};
  for (int64_t i = 0, count = result.element_count(); i < count; ++i) {
    // Clamp and select may have scalars among their operands.
    for (size_t k = 0; k < operands.size(); ++k)
      elements[k] =
          ReadElement(operands[k], operands[k].shape().rank() == 0 ? 0 : i);
    WriteElement(result, i, operation(elements[0], elements[1], elements[2]));
  }
  return result;
}

Literal Iota(const HloInstruction& instruction) {
  Literal result(instruction.shape());
  const int64_t dimension = instruction.iota_dimension();
  ForEachIndex(result.shape().dimensions(), [&](Ints index, int64_t position) {
    WriteElement(
        result, position,
        Convert(PrimitiveType::kS64, result.element_type(), index[dimension]));
  });
  return result;
}

Literal Map(const HloInstruction& instruction, Values operands,
            ScalarFunction function) {
  Literal result(instruction.shape());
  std::vector<Element> elements(operands.size());
  for (int64_t i = 0, count = result.element_count(); i < count; ++i) {
    for (size_t k = 0; k < operands.size(); ++k)
      elements[k] = ReadElement(operands[k], i);
    WriteElement(result, i, function(elements)[0]);
  }
  return result;
}

}  // namespace xla::interpreter
