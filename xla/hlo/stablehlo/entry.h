// The attributes of @main's arguments and results: layouts and donation.
#ifndef XLA_HLO_STABLEHLO_ENTRY_H_
#define XLA_HLO_STABLEHLO_ENTRY_H_

#include "xla/hlo/stablehlo/site.h"

namespace xla::stablehlo {

// Puts them into the module's header. `main` has been converted.
void ConvertEntryAttributes(const Site& main);

}  // namespace xla::stablehlo

#endif  // XLA_HLO_STABLEHLO_ENTRY_H_
