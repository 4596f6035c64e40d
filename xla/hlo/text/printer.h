// Writes HLO text that both ParseHloModule and XLA read back without loss.
#ifndef XLA_HLO_TEXT_PRINTER_H_
#define XLA_HLO_TEXT_PRINTER_H_

#include <string>

#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/module.h"

namespace xla {

std::string PrintHloModule(const HloModule& module);

// Without its callees.
std::string PrintHloComputation(const HloComputation& computation);

// One line, without a newline or ROOT.
std::string PrintHloInstruction(const HloInstruction& instruction);

}  // namespace xla

#endif  // XLA_HLO_TEXT_PRINTER_H_
