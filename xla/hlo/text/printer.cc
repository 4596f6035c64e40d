#include "xla/hlo/text/printer.h"

#include <cstdint>
#include <iterator>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/instruction.h"
#include "xla/hlo/module.h"
#include "xla/hlo/text/scanner.h"
#include "xla/hlo/text/value_parser.h"

namespace xla {
namespace {

std::string Labels(int64_t first, int64_t second,
                   absl::Span<const int64_t> spatial,
                   std::string_view letters) {
  std::string labels;
  const auto place = [&](int64_t position, char label) {
    if (position < 0 || position >= kMaxRank) return;
    if (position >= std::ssize(labels)) labels.resize(position + 1, '?');
    labels[position] = label;
  };
  place(first, letters[0]);
  place(second, letters[1]);
  for (int64_t i = 0; i < std::ssize(spatial); ++i)
    place(spatial[i], static_cast<char>('0' + i));
  return labels;
}

class Printer {
 public:
  std::string Take() { return std::move(out_); }

  void PrintModule(const HloModule& module) {
    PrintHeader(module.header());
    for (const HloComputation* computation : module.PostOrder()) {
      out_ += '\n';
      PrintComputation(*computation);
    }
  }

  void PrintComputation(const HloComputation& computation) {
    Add(computation.is_entry() ? "ENTRY %" : "%", computation.name(), " (");
    Join(computation.parameters(), ", ", [&](const HloInstruction* parameter) {
      Add(parameter->name(), ": ", parameter->shape());
    });
    Add(") -> ", computation.root()->shape(), " {\n");
    for (const HloInstruction* instruction : computation.PostOrder()) {
      out_ += instruction->is_root() ? "  ROOT " : "  ";
      PrintInstruction(*instruction);
      out_ += '\n';
    }
    out_ += '}';
    if (!computation.execution_thread().empty()) {
      out_ += ", execution_thread=";
      PrintQuoted(computation.execution_thread());
    }
    out_ += '\n';
  }

  void PrintInstruction(const HloInstruction& instruction) {
    const HloOpcode opcode = instruction.opcode();
    Add("%", instruction.name(), " = ");
    PrintShape(instruction.shape());
    Add(" ", HloOpcodeName(opcode), "(");
    if (opcode == HloOpcode::kParameter) Add(instruction.parameter_number());
    if (opcode == HloOpcode::kConstant)
      PrintConstant(instruction.literal(), instruction.is_elided_constant());
    PrintNames(instruction.operands());
    out_ += ')';
    for (const auto& [attribute, value] : instruction.attributes()) {
      if (attribute == Attribute::kParameterNumber ||
          (attribute == Attribute::kLiteral && opcode == HloOpcode::kConstant))
        continue;
      // A scalar's padding has no spelling.
      if (attribute == Attribute::kPadding &&
          instruction.padding_config().empty())
        continue;
      Add(", ", InfoOf(attribute).name, "=");
      PrintValue(InfoOf(attribute), value);
    }
    if (!instruction.control_predecessors().empty()) {
      out_ += ", control-predecessors={";
      PrintNames(instruction.control_predecessors());
      out_ += '}';
    }
    if (!instruction.metadata().empty())
      Add(", metadata=", instruction.metadata());
  }

 private:
  template <typename... Parts>
  void Add(const Parts&... parts) {
    absl::StrAppend(&out_, parts...);
  }

  template <typename Items, typename Print>
  void Join(const Items& items, std::string_view separator, Print print) {
    std::string_view next;
    for (const auto& item : items) {
      out_ += std::exchange(next, separator);
      print(item);
    }
  }

  void PrintHeader(const ModuleHeader& header) {
    Add("HloModule ", header.name,
        header.is_scheduled ? ", is_scheduled=true" : "");
    if (!header.input_output_alias.empty()) {
      out_ += ", input_output_alias=";
      PrintAliases(header.input_output_alias, /*with_kind=*/true);
    }
    if (const auto& layout = header.entry_computation_layout) {
      out_ += ", entry_computation_layout={(";
      PrintShapes(layout->parameters);
      out_ += ")->";
      PrintShape(layout->result);
      out_ += '}';
    }
    for (const auto& [name, value] : header.other_attributes)
      Add(", ", name, "=", value);
    out_ += '\n';
    if (!header.source_tables.empty()) Add("\n", header.source_tables, "\n");
  }

  void PrintShape(const Shape& shape) {
    shape.AppendTo(out_, /*with_layout=*/true);
  }

  void PrintShapes(const std::vector<Shape>& shapes) {
    Join(shapes, ", ", [&](const Shape& shape) { PrintShape(shape); });
  }

  template <typename Pointers>
  void PrintNames(const Pointers& pointers) {
    Join(pointers, ", ", [&](const auto* named) { Add("%", named->name()); });
  }

  void PrintInts(absl::Span<const int64_t> values) {
    out_ += '{';
    Join(values, ",", [&](int64_t value) { Add(value); });
    out_ += '}';
  }

  void PrintQuoted(std::string_view text) {
    Add("\"", absl::CEscape(text), "\"");
  }

  // If any part of a tuple was elided, all of its arrays are.
  void PrintConstant(const Literal& literal, bool elided) {
    if (literal.shape().is_tuple()) {
      out_ += '(';
      Join(literal.tuple_elements(), ", ",
           [&](const Literal& element) { PrintConstant(element, elided); });
      out_ += ')';
    } else if (elided) {
      out_ += "{...}";
    } else {
      literal.AppendValue(out_);
    }
  }

  void PrintLiteral(const Literal& literal) {
    if (literal.shape().is_tuple()) {
      out_ += '(';
      Join(literal.tuple_elements(), ", ",
           [&](const Literal& element) { PrintLiteral(element); });
      out_ += ')';
      return;
    }
    PrintShape(literal.shape().WithRowMajorLayout());
    out_ += ' ';
    literal.AppendValue(out_);
  }

  void PrintAliases(const std::vector<OutputAlias>& aliases, bool with_kind) {
    out_ += '{';
    Join(aliases, ", ", [&](const OutputAlias& alias) {
      PrintInts(alias.output_index);
      Add(": (", alias.operand_number, ", ");
      PrintInts(alias.operand_index);
      if (with_kind) out_ += alias.must_alias ? ", must-alias" : ", may-alias";
      out_ += ')';
    });
    out_ += '}';
  }

  void PrintSlice(const SliceBounds& bounds) {
    out_ += '{';
    for (size_t i = 0; i < bounds.starts.size(); ++i) {
      Add(i > 0 ? ", [" : "[", bounds.starts[i], ":", bounds.limits[i]);
      if (bounds.strides[i] != 1) Add(":", bounds.strides[i]);
      out_ += ']';
    }
    out_ += '}';
  }

  void PrintPadding(const PaddingConfig& padding) {
    const bool has_interior = absl::c_any_of(
        padding,
        [](const PaddingDimension& p) { return p.interior_padding != 0; });
    Join(padding, "x", [&](const PaddingDimension& p) {
      Add(p.edge_padding_low, "_", p.edge_padding_high);
      if (has_interior) Add("_", p.interior_padding);
    });
  }

  void PrintWindow(const Window& window) {
    using Dimension = WindowDimension;
    // Leaves out a field that has its default in every dimension.
    const auto print_field = [&](std::string_view name, auto text_of) {
      const auto is_default = [&](const Dimension& d) {
        return text_of(d) == text_of(Dimension());
      };
      if (absl::c_all_of(window, is_default)) return;
      Add(" ", name, "=");
      Join(window, "x", [&](const Dimension& d) { Add(text_of(d)); });
    };
    out_ += window.empty() ? "{" : "{size=";
    Join(window, "x", [&](const Dimension& d) { Add(d.size); });
    print_field("stride", [](const Dimension& d) { return d.stride; });
    print_field("pad", [](const Dimension& d) {
      return absl::StrCat(d.padding_low, "_", d.padding_high);
    });
    print_field("lhs_dilate",
                [](const Dimension& d) { return d.base_dilation; });
    print_field("rhs_dilate",
                [](const Dimension& d) { return d.window_dilation; });
    print_field("rhs_reversal",
                [](const Dimension& d) { return int{d.window_reversal}; });
    out_ += '}';
  }

  void PrintDimLabels(const ConvolutionDimensionNumbers& n) {
    Add(Labels(n.input_batch_dimension, n.input_feature_dimension,
               n.input_spatial_dimensions, "bf"),
        "_",
        Labels(n.kernel_input_feature_dimension,
               n.kernel_output_feature_dimension, n.kernel_spatial_dimensions,
               "io"),
        "->",
        Labels(n.output_batch_dimension, n.output_feature_dimension,
               n.output_spatial_dimensions, "bf"));
  }

  void PrintValue(const AttributeInfo& info, const AttributeValue& value) {
    switch (info.syntax) {
      case AttributeSyntax::kBool:
        return Add(std::get<bool>(value) ? "true" : "false");
      case AttributeSyntax::kInt:
        return Add(std::get<int64_t>(value));
      case AttributeSyntax::kInts:
        return PrintInts(std::get<std::vector<int64_t>>(value));
      case AttributeSyntax::kEnum:
        return Add(info.values[std::get<int64_t>(value)]);
      case AttributeSyntax::kEnums:
        out_ += '{';
        Join(std::get<std::vector<int64_t>>(value), ",",
             [&](int64_t i) { Add(info.values[i]); });
        return Add("}");
      case AttributeSyntax::kFloat:
        return Literal::Scalar(PrimitiveType::kF64, std::get<double>(value))
            .AppendValue(out_);
      case AttributeSyntax::kString: {
        const auto& text = std::get<std::string>(value);
        return info.attribute == Attribute::kBackendConfig && IsBareJson(text)
                   ? Add(text)
                   : PrintQuoted(text);
      }
      case AttributeSyntax::kText:
        return Add(std::get<std::string>(value));
      case AttributeSyntax::kComputation:
        return PrintNames(std::get<std::vector<HloComputation*>>(value));
      case AttributeSyntax::kComputations:
        out_ += '{';
        PrintNames(std::get<std::vector<HloComputation*>>(value));
        return Add("}");
      case AttributeSyntax::kShape:
        return PrintShapes(std::get<std::vector<Shape>>(value));
      case AttributeSyntax::kShapes:
        out_ += '{';
        PrintShapes(std::get<std::vector<Shape>>(value));
        return Add("}");
      case AttributeSyntax::kLiteral:
        return PrintLiteral(std::get<Literal>(value));
      case AttributeSyntax::kSlice:
        return PrintSlice(std::get<SliceBounds>(value));
      case AttributeSyntax::kPadding:
        return PrintPadding(std::get<PaddingConfig>(value));
      case AttributeSyntax::kWindow:
        return PrintWindow(std::get<Window>(value));
      case AttributeSyntax::kDimLabels:
        return PrintDimLabels(std::get<ConvolutionDimensionNumbers>(value));
      case AttributeSyntax::kAliases:
        return PrintAliases(std::get<std::vector<OutputAlias>>(value),
                            /*with_kind=*/false);
    }
  }

  std::string out_;
};

}  // namespace

std::string PrintHloModule(const HloModule& module) {
  Printer printer;
  printer.PrintModule(module);
  return printer.Take();
}

std::string PrintHloComputation(const HloComputation& computation) {
  Printer printer;
  printer.PrintComputation(computation);
  return printer.Take();
}

std::string PrintHloInstruction(const HloInstruction& instruction) {
  Printer printer;
  printer.PrintInstruction(instruction);
  return printer.Take();
}

}  // namespace xla
