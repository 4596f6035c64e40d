// Reads the parts of HLO text that name nothing. Errors go to the scanner.
#ifndef XLA_HLO_TEXT_VALUE_PARSER_H_
#define XLA_HLO_TEXT_VALUE_PARSER_H_

#include <cstdint>
#include <vector>

#include "absl/status/statusor.h"
#include "xla/hlo/attribute.h"
#include "xla/hlo/dimension_numbers.h"
#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"
#include "xla/hlo/text/scanner.h"

namespace xla {

inline constexpr int64_t kMaxRank = 64;

// A shape that is written a second time may leave out `<=`.
bool SameBounds(const Shape& a, const Shape& b);

bool IsAtShape(Scanner& scanner);
Shape ReadShape(Scanner& scanner);

// The value inside `constant(...)`. Sets `elided` if some array is `{...}`, and
// makes up its elements.
Literal ReadLiteralValue(Scanner& scanner, const Shape& shape, bool& elided);
// What stands in for an elided constant. Each seed gives other values.
absl::StatusOr<Literal> MakeUpLiteral(const Shape& shape, uint64_t seed);
// A shape and a value, or a tuple of those.
Literal ReadLiteral(Scanner& scanner);

std::vector<OutputAlias> ReadAliases(Scanner& scanner);

// For any syntax but kComputation and kComputations.
AttributeValue ReadAttributeValue(Scanner& scanner, const AttributeInfo& info);

}  // namespace xla

#endif  // XLA_HLO_TEXT_VALUE_PARSER_H_
