#include "xla/simulator/cublas/product.h"

#include <algorithm>
#include <cstring>
#include <limits>
#include <numeric>
#include <string_view>
#include <vector>

#include "absl/numeric/int128.h"
#include "xla/base/status.h"
#include "xla/simulator/engine/floating_point.h"

namespace xla::sim::cublas {
namespace {

Type TypeOf(const Layout& matrix) {
  switch (matrix.type) {
    case kReal64F:
      return kF64;
    case kReal16F:
      return kF16;
    case kReal16BF:
      return kBf16;
    case kRealE4M3:
      return kE4m3;
    case kRealE5M2:
      return kE5m2;
    case kReal8I:
      return Signed(8);
    case kReal32I:
      return kS32;
    default:
      return kF32;
  }
}

int BytesOf(const Layout& matrix) { return TypeOf(matrix).bits / 8; }

bool IsFp8(int type) { return type == kRealE4M3 || type == kRealE5M2; }

// The rows of the documentation's tables that are modelled.
bool HasKernelFor(const Product& p) {
  const int a = p.a.type, b = p.b.type, d = p.d.type;
  const auto all = [&](int operands, int others) {
    return a == operands && b == operands && d == others &&
           p.operation.scale_type == others;
  };
  switch (p.operation.compute_type) {
    case kCompute64F:
      return all(kReal64F, kReal64F);
    case kCompute32I:
      return all(kReal8I, kReal32I);
    case kCompute32FFastTf32:
      return all(kReal32F, kReal32F);
    case kCompute32F:
      if (p.operation.scale_type != kReal32F) return false;
      if (IsFp8(a) && IsFp8(b)) {
        return (a == kRealE4M3 || b == kRealE4M3) &&
               (d == kReal16F || d == kReal16BF || d == kReal32F);
      }
      return a == b && (d == a || d == kReal32F) &&
             (a == kReal16F || a == kReal16BF || a == kReal32F);
    default:
      return false;
  }
}

absl::Status CheckSizes(const Product& p) {
  const Operation& op = p.operation;
  if ((op.transpose_a ? p.a.columns : p.a.rows) != p.m() ||
      (op.transpose_b ? p.b.rows : p.b.columns) != p.n() ||
      (op.transpose_b ? p.b.columns : p.b.rows) != p.k()) {
    return InvalidArgument("the sizes of A, B and D do not make a product");
  }
  for (const Layout& matrix : {p.a, p.b, p.d}) {
    if (std::min(matrix.rows, matrix.columns) == 0 ||
        std::max(matrix.rows, matrix.columns) >
            std::numeric_limits<int32_t>::max()) {
      return Unimplemented("a size is 0, or does not fit 32 bits");
    }
    if (matrix.leading_dimension < static_cast<int64_t>(matrix.rows)) {
      return InvalidArgument("a leading dimension is less than its rows");
    }
    if (matrix.batch_count < 1 || matrix.batch_count != p.d.batch_count ||
        matrix.batch_stride < 0) {
      return InvalidArgument("the batches of A, B and D are not alike");
    }
  }
  return absl::OkStatus();
}

// The matrices of one argument, in device memory.
class Matrices {
 public:
  static absl::StatusOr<Matrices> Find(std::string_view name,
                                       const Layout& layout, uint64_t address,
                                       GlobalMemory& memory) {
    const absl::uint128 bytes =
        (absl::uint128(layout.batch_count - 1) * layout.batch_stride +
         absl::uint128(layout.columns - 1) * layout.leading_dimension +
         layout.rows) *
        BytesOf(layout);
    Allocation* allocation =
        absl::Uint128High64(bytes) == 0
            ? memory.Holding(address, absl::Uint128Low64(bytes))
            : nullptr;
    if (allocation == nullptr) {
      return InvalidArgument(name, " is out of bounds at ",
                             memory.Describe(address));
    }
    return Matrices(layout, allocation, address - allocation->base(),
                    absl::Uint128Low64(bytes));
  }

  bool Overlaps(const Matrices& other) const {
    return allocation_ == other.allocation_ &&
           start_ < other.start_ + other.bytes_ &&
           other.start_ < start_ + bytes_;
  }

  // One matrix, as runs along the summed dimension.
  absl::StatusOr<std::vector<double>> Read(int batch, bool sums_over_rows,
                                           bool to_tf32) const {
    const uint64_t rows = layout_.rows, columns = layout_.columns;
    std::vector<double> values(rows * columns);
    for (uint64_t column = 0; column < columns; ++column) {
      for (uint64_t row = 0; row < rows; ++row) {
        const uint64_t offset = OffsetOf(batch, row, column);
        const uint64_t byte = offset % Allocation::kPageBytes;
        if (!(allocation_->page(offset).initialized[byte / 64] >> byte % 64 &
              1)) {
          return InvalidArgument("an operand is uninitialized in row ", row,
                                 " of column ", column);
        }
        uint64_t bits = 0;
        std::memcpy(&bits, allocation_->data() + offset, BytesOf(layout_));
        double& value = values[sums_over_rows ? column * rows + row
                                              : row * columns + column];
        Decode(TypeOf(layout_), &bits, &value, 1);
        if (to_tf32) value = RoundedTo(kTf32, value);
      }
    }
    return values;
  }

  void Write(int batch, uint64_t row, uint64_t column, double value) const {
    uint64_t bits = 0;
    if (layout_.type == kReal32I) {
      bits = static_cast<int64_t>(value);
    } else {
      Encode(TypeOf(layout_), Rounding::kNearestEven, &value, &bits, 1);
    }
    const uint64_t offset = OffsetOf(batch, row, column);
    std::memcpy(allocation_->data() + offset, &bits, BytesOf(layout_));
    allocation_->MarkInitialized(offset, BytesOf(layout_));
  }

  static double RoundedTo(Type type, double value) {
    uint64_t bits = 0;
    Encode(type, Rounding::kNearestEven, &value, &bits, 1);
    Decode(type, &bits, &value, 1);
    return value;
  }

 private:
  Matrices(const Layout& layout, Allocation* allocation, uint64_t start,
           uint64_t bytes)
      : layout_(layout),
        allocation_(allocation),
        start_(start),
        bytes_(bytes) {}

  uint64_t OffsetOf(int batch, uint64_t row, uint64_t column) const {
    return start_ +
           BytesOf(layout_) * (batch * layout_.batch_stride +
                               column * layout_.leading_dimension + row);
  }

  Layout layout_;
  Allocation* allocation_;
  uint64_t start_, bytes_;
};

}  // namespace

absl::Status Check(const Product& p, int capability) {
  XLA_RETURN_IF_ERROR(CheckSizes(p));
  if (!HasKernelFor(p)) return Unimplemented("no kernel has these types");
  if (BytesOf(p.a) > 1) return absl::OkStatus();

  if (IsFp8(p.a.type) && capability < 89) {
    return Unimplemented("this chip has no fp8");
  }
  if (!p.operation.transpose_a || p.operation.transpose_b) {
    return Unimplemented("8-bit operands need A transposed, and B not");
  }
  for (const Layout& matrix : {p.a, p.b, p.d}) {
    const int64_t multiple = IsFp8(p.a.type) ? 16 / BytesOf(matrix) : 4;
    if (matrix.rows % multiple != 0 ||
        matrix.leading_dimension % multiple != 0 ||
        matrix.batch_stride % multiple != 0) {
      return Unimplemented("rows and strides must be multiples of ", multiple);
    }
  }
  return absl::OkStatus();
}

uint32_t LeastAlignment(const Product& product, const Layout& matrix) {
  if (IsFp8(product.a.type)) return 16;
  return product.a.type == kReal8I ? 4 : BytesOf(matrix);
}

absl::Status Multiply(const Product& p, bool rounds_partial_sums, uint64_t a,
                      uint64_t b, uint64_t d, GlobalMemory& memory) {
  XLA_ASSIGN_OR_RETURN(const Matrices all_a,
                       Matrices::Find("A", p.a, a, memory));
  XLA_ASSIGN_OR_RETURN(const Matrices all_b,
                       Matrices::Find("B", p.b, b, memory));
  XLA_ASSIGN_OR_RETURN(const Matrices all_d,
                       Matrices::Find("D", p.d, d, memory));
  if (all_d.Overlaps(all_a) || all_d.Overlaps(all_b)) {
    return InvalidArgument("D overlaps an operand");
  }
  const bool tf32 = p.operation.compute_type == kCompute32FFastTf32;
  const uint64_t k = p.k();
  const uint64_t split =
      rounds_partial_sums && TypeOf(p.d).is_float() ? k / 2 : 0;
  for (int batch = 0; batch < p.d.batch_count; ++batch) {
    XLA_ASSIGN_OR_RETURN(const std::vector<double> lhs,
                         all_a.Read(batch, p.operation.transpose_a, tf32));
    XLA_ASSIGN_OR_RETURN(const std::vector<double> rhs,
                         all_b.Read(batch, !p.operation.transpose_b, tf32));
    for (uint64_t column = 0; column < p.n(); ++column) {
      for (uint64_t row = 0; row < p.m(); ++row) {
        const double *x = &lhs[row * k], *y = &rhs[column * k];
        double sum = std::inner_product(x, x + split, y, 0.0);
        if (split > 0) sum = Matrices::RoundedTo(TypeOf(p.d), sum);
        sum += std::transform_reduce(x + split, x + k, y + split, 0.0);
        all_d.Write(batch, row, column, sum);
      }
    }
  }
  return absl::OkStatus();
}

}  // namespace xla::sim::cublas
