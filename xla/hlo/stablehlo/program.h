// A StableHLO program in MLIR's generic form: what a reader of any encoding
// makes, and what is converted to HLO. Operations and attributes have the names
// that the generic syntax gives them.
#ifndef XLA_HLO_STABLEHLO_PROGRAM_H_
#define XLA_HLO_STABLEHLO_PROGRAM_H_

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "xla/hlo/literal.h"
#include "xla/hlo/shape.h"
#include "xla/hlo/source_location.h"

namespace xla::stablehlo {

// A constant tensor. If all elements are equal, `value` may be just a scalar.
struct Elements {
  Shape type;
  Literal value;
};

struct Attr {
  enum class Kind : uint8_t {
    kInteger,  // Also a boolean, and a unit attribute, which is 1.
    kFloat,
    kString,      // Also an enumerator, a symbol, or an element type's name.
    kList,        // Also a dense array.
    kDictionary,  // Also a structure, such as dimension numbers.
    kElements,
    kTypes,  // A type, or the results of a function type.
  };

  static Attr Integer(int64_t value);
  static Attr String(std::string_view value);
  static Attr List(std::vector<Attr> items = {});
  static Attr Integers(const std::vector<int64_t>& values);

  // For dictionaries.
  const Attr* Find(std::string_view name) const;
  void Set(std::string_view name, Attr value);

  Kind kind = Kind::kDictionary;
  std::string key;  // Its name in the dictionary that holds it.
  int64_t integer = 0;
  double real = 0;
  std::string text;  // Of a dictionary too, as MLIR prints it.
  std::vector<Attr> items;
  std::shared_ptr<const Elements> elements;
  std::vector<Shape> types;
};

// What an MLIR location says about the user's program.
struct Origin {
  // As HloInstruction::metadata has it.
  std::string ToMetadata() const;

  std::string op_type;
  std::string op_name;
  std::string file;
  int64_t line = 0;
  int64_t column = 0;
  int64_t end_line = 0;
  int64_t end_column = 0;
};

// Values are numbered from 0 across the whole program.
using ValueId = int64_t;

struct Argument {
  ValueId id = 0;
  Shape type;
  std::shared_ptr<const Origin> origin;
};

struct Operation;

// StableHLO's regions have one block.
struct Region {
  std::vector<Argument> arguments;
  std::vector<Operation> operations;
};

struct Operation {
  std::string name;
  std::vector<ValueId> operands;
  ValueId first_result = 0;  // The others follow it.
  std::vector<Shape> result_types;
  Attr attributes;  // With the properties.
  std::vector<Region> regions;
  SourceLocation location;
  std::shared_ptr<const Origin> origin;
};

struct Program {
  Operation module;  // Has one region.
  int64_t value_count = 0;
};

}  // namespace xla::stablehlo

#endif  // XLA_HLO_STABLEHLO_PROGRAM_H_
