#include "xla/gpu/library_product.h"

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "xla/hlo/computation.h"
#include "xla/hlo/widening.h"
#include "xla/indexing/symbolic_expr.h"
#include "xla/tiling/matrix_unit.h"
#include "xla/tiling/symbolic_tiled_hlo.h"
#include "xla/tiling/tiled_hlo.h"

namespace xla {
namespace {

using enum PrimitiveType;
using Node = SymbolicTiledHloInstruction;

constexpr std::string_view kOwnKernelMark = R"({prefers="own_kernel"})";
// At the device's peak. A shorter product ends before its launch is paid for.
constexpr double kLeastSeconds = 2e-6;

enum Array : uint8_t { kLhs, kRhs, kResult, kArrayCount };
using Accesses = std::array<const Node*, kArrayCount>;
using Addresses = std::array<SymbolicExpr, kArrayCount>;

// An axis, and how far a step along it goes in each array.
struct Dimension {
  int64_t size = 1;
  std::array<int64_t, kArrayCount> strides = {};
};
using Dimensions = std::vector<Dimension>;

bool IsConvert(const Node& node) {
  return node.kind == Node::Kind::kElementwise &&
         node.hlo->opcode() == HloOpcode::kConvert;
}

const Node* SkipWidening(const Node* node) {
  while (IsConvert(*node) &&
         HoldsExactly(node->type, node->operands[0]->type)) {
    node = node->operands[0];
  }
  return node;
}

bool IsPlainAccess(const Node* node) {
  return node->is_access() && node->condition.always() && node->clamps.empty();
}

// Splits an axis that an address divides, as it does one that was merged from
// several. Says whether there was such an axis.
bool SplitAnAxis(std::vector<int64_t>& sizes, Addresses& addresses) {
  int axis = -1;
  int64_t inner = 0;
  for (const SymbolicExpr& address : addresses) {
    address.ForEachAtom([&](const SymbolicExpr::Atom& atom) {
      if (atom.is_variable() || atom.dividend->terms().size() != 1) return;
      const int divided = atom.dividend->terms()[0].atom.variable;
      if (divided >= 0 && sizes[divided] > atom.divisor &&
          sizes[divided] % atom.divisor == 0) {
        axis = divided;
        inner = atom.divisor;
      }
    });
  }
  if (axis < 0) return false;
  sizes.push_back(std::exchange(sizes[axis], inner) / inner);
  const auto variable = [&](int id) {
    return SymbolicExpr::Variable(id, {0, sizes[id] - 1});
  };
  const SymbolicExpr outer = variable(static_cast<int>(sizes.size()) - 1);
  for (SymbolicExpr& address : addresses) {
    address = address.Substitute([&](const SymbolicExpr::Atom& atom) {
      return variable(atom.variable) +
             (atom.variable == axis ? outer * inner : 0);
    });
  }
  return true;
}

// Axes that nest in the same way in all three arrays make one dimension. There
// are none unless each address is a sum of strides.
Dimensions DimensionsOf(const SymbolicTiledHloComputation& graph,
                        const Accesses& accesses) {
  std::vector<int64_t> sizes(graph.axis_count(), 1);
  for (const int axis : graph.parallel | graph.sequential) {
    sizes[axis] = graph.axis_sizes[axis];
  }
  Addresses addresses = {accesses[kLhs]->address, accesses[kRhs]->address,
                         accesses[kResult]->address};
  while (SplitAnAxis(sizes, addresses)) {
  }
  Dimensions axes;
  for (const int64_t size : sizes) axes.push_back({size});
  for (int i = 0; i < kArrayCount; ++i) {
    for (const auto& [atom, stride] : addresses[i].terms()) {
      if (!atom.is_variable() || stride < 0) return {};
      axes[atom.variable].strides[i] = stride;
    }
  }
  std::erase_if(axes, [](const Dimension& d) { return d.size == 1; });
  std::ranges::sort(axes, {}, &Dimension::strides);
  Dimensions joined;
  for (const Dimension& outer : axes) {
    const auto inner = absl::c_find_if(joined, [&](const Dimension& d) {
      return absl::c_equal(d.strides, outer.strides, [&](int64_t a, int64_t b) {
        return a * d.size == b;
      });
    });
    if (inner == joined.end()) {
      joined.push_back(outer);
    } else {
      inner->size *= outer.size;
    }
  }
  return joined;
}

// Removes the longest dimension that runs through every array but `absent`.
std::optional<Dimension> Take(Dimensions& dimensions, Array absent) {
  auto best = dimensions.end();
  for (auto it = dimensions.begin(); it != dimensions.end(); ++it) {
    if (it->strides[absent] != 0 || absl::c_count(it->strides, 0) != 1)
      continue;
    if (best == dimensions.end() || it->size > best->size) best = it;
  }
  if (best == dimensions.end()) return std::nullopt;
  const Dimension taken = *best;
  dimensions.erase(best);
  return taken;
}

std::optional<LibraryProduct> Describe(const SymbolicTiledHloComputation& graph,
                                       const Accesses& accesses,
                                       int result_argument) {
  Dimensions rest = DimensionsOf(graph, accesses);
  const std::optional<Dimension> rows = Take(rest, kRhs);
  const std::optional<Dimension> columns = Take(rest, kLhs);
  const std::optional<Dimension> depth = Take(rest, kResult);
  if (!rows || !columns || !depth || rest.size() > 1) return std::nullopt;
  const Dimension batch = rest.empty() ? Dimension() : rest[0];
  if (batch.size > 1 && batch.strides[kResult] == 0) return std::nullopt;

  LibraryProduct product = {.batch = batch.size,
                            .rows = rows->size,
                            .columns = columns->size,
                            .depth = depth->size};
  const auto place = [&](LibraryMatrix& matrix, Array array, Dimension outer,
                         Dimension inner) {
    const Node& access = *accesses[array];
    const bool column_major = inner.strides[array] != 1;
    if (column_major) std::swap(outer, inner);
    matrix = {
        .argument = array == kResult
                        ? result_argument
                        : static_cast<int>(access.hlo->parameter_number()),
        .type = access.type,
        .offset = access.address.constant(),
        .column_major = column_major,
        .leading_dimension = outer.strides[array],
        .batch_stride = batch.strides[array]};
    return inner.strides[array] == 1 && outer.strides[array] >= inner.size;
  };
  if (!place(product.lhs, kLhs, *rows, *depth) ||
      !place(product.rhs, kRhs, *depth, *columns) ||
      !place(product.result, kResult, *rows, *columns) ||
      product.result.column_major) {
    return std::nullopt;
  }
  return product;
}

// From the tables in the documentation of cublasLtMatmul.
bool HasTypes(const LibraryProduct& product, const DeviceDescription& device) {
  const PrimitiveType lhs = product.lhs.type, rhs = product.rhs.type;
  const PrimitiveType result = product.result.type;
  if (lhs == kF8E4M3FN || rhs == kF8E4M3FN) {
    const PrimitiveType other = lhs == kF8E4M3FN ? rhs : lhs;
    return device.matrix_unit != MatrixUnit::kAmpere &&
           (other == kF8E4M3FN || other == kF8E5M2) &&
           (result == kF16 || result == kBF16 || result == kF32);
  }
  if (lhs != rhs) return false;
  if (lhs == kS8) return result == kS32;
  if (lhs == kF16 || lhs == kBF16) return result == lhs || result == kF32;
  return (lhs == kF32 || lhs == kF64) && result == lhs;
}

bool HasLayouts(const LibraryProduct& product) {
  if (std::max({product.batch, product.rows, product.columns, product.depth,
                product.lhs.leading_dimension, product.rhs.leading_dimension,
                product.result.leading_dimension}) >
      std::numeric_limits<int32_t>::max()) {
    return false;
  }
  if (ByteWidth(product.lhs.type) > 1) return true;
  // Bytes must lie in aligned runs along the sum.
  constexpr int64_t kRun = 16;
  for (const LibraryMatrix& m : {product.lhs, product.rhs, product.result}) {
    if (m.offset % kRun != 0 || m.leading_dimension % kRun != 0 ||
        m.batch_stride % kRun != 0) {
      return false;
    }
  }
  return !product.lhs.column_major && product.rhs.column_major &&
         product.depth % kRun == 0 && product.columns % kRun == 0;
}

bool IsLargeAndComputeBound(const SymbolicTiledHloComputation& graph,
                            const Accesses& accesses,
                            const MatrixInstruction* instruction,
                            const DeviceDescription& device) {
  const double peak =
      instruction ? instruction->relative_speed * device.f16_matrix_flops
                  : device.f32_flops;
  double bytes = 0;
  for (const Node* access : accesses) bytes += graph.BytesOf(*access);
  return 2 * graph.PointCount(graph.parallel | graph.sequential) / peak >=
         std::max(kLeastSeconds, bytes / device.memory_bytes_per_second);
}

}  // namespace

std::optional<LibraryProduct> LibraryAlternative(
    const HloInstruction& fusion, const DeviceDescription& device) {
  const HloComputation& body = *fusion.fused_computation();
  const auto is_product = [](const HloInstruction* hlo) {
    return hlo->opcode() == HloOpcode::kDot ||
           hlo->opcode() == HloOpcode::kConvolution;
  };
  if (device.vendor != Vendor::kNvidia || !fusion.shape().is_array() ||
      UpdatesInPlace(*body.root()) ||
      !fusion.output_operand_aliasing().empty() ||
      absl::c_count_if(body.instructions(), is_product) != 1) {
    return std::nullopt;
  }
  const auto graph = SymbolicTiledHloComputation::Analyze(FusionView::Of(body));
  if (!graph.ok() || graph->stores.size() != 1) return std::nullopt;

  const Node* store = graph->stores[0];
  const Node* sum = store->operands[0];
  // The library rounds an f32 sum once, as this conversion does.
  if (IsConvert(*sum) && sum->operands[0]->type == kF32 && IsFloat(sum->type)) {
    sum = sum->operands[0];
  }
  if (sum->kind != Node::Kind::kContract) return std::nullopt;
  Accesses accesses = {SkipWidening(sum->operands[0]),
                       SkipWidening(sum->operands[1]), store};
  const MatrixInstruction* instruction = MatrixInstructionFor(*sum, device);
  if (!absl::c_all_of(accesses, IsPlainAccess) ||
      !IsLargeAndComputeBound(*graph, accesses, instruction, device)) {
    return std::nullopt;
  }

  const int result_argument = static_cast<int>(fusion.operand_count());
  auto product = Describe(*graph, accesses, result_argument);
  if (!product) {
    // A transposed result is the product of the operands in the other order.
    std::swap(accesses[kLhs], accesses[kRhs]);
    product = Describe(*graph, accesses, result_argument);
  }
  if (!product || !HasTypes(*product, device) || !HasLayouts(*product)) {
    return std::nullopt;
  }
  product->may_round_to_tf32 =
      product->lhs.type == kF32 && instruction && instruction->rounds_operands;
  product->preferred =
      fusion.GetString(Attribute::kFrontendAttributes) != kOwnKernelMark;
  return product;
}

void PreferOwnKernel(HloInstruction& fusion) {
  fusion.Set(Attribute::kFrontendAttributes, std::string(kOwnKernelMark));
}

}  // namespace xla
