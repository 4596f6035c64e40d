#include "xla/interpreter/comparison.h"

#include <algorithm>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "xla/hlo/literal.h"

namespace xla {
namespace {

using Complex = std::complex<double>;

std::string DescribeElement(const Literal& actual, const Literal& expected,
                            int64_t position) {
  const Shape& shape = expected.shape();
  std::vector<int64_t> index(shape.rank());
  for (int64_t i = shape.rank() - 1, rest = position; i >= 0;
       rest /= shape.dimensions(i--))
    index[i] = rest % shape.dimensions(i);
  std::string text =
      absl::StrCat("element [", absl::StrJoin(index, ","), "] is ");
  actual.AppendElement(position, text);
  text += ", expected ";
  expected.AppendElement(position, text);
  return text;
}

void FindMismatches(const Literal& actual, const Literal& expected,
                    absl::FunctionRef<bool(int64_t)> is_right,
                    LiteralComparison& result) {
  const int64_t count = expected.element_count();
  for (int64_t i = 0; i < count; ++i) {
    if (!is_right(i) && result.mismatch_count++ == 0)
      result.mismatch = DescribeElement(actual, expected, i);
  }
  if (result.mismatch_count > 0)
    absl::StrAppend(&result.mismatch, " (", result.mismatch_count, " of ",
                    count, " are wrong)");
}

bool IsFinite(Complex z) {
  return std::isfinite(z.real()) && std::isfinite(z.imag());
}

bool IsNan(Complex z) { return std::isnan(z.real()) || std::isnan(z.imag()); }

Complex ValueAt(const Literal& array, int64_t i) {
  switch (array.element_type()) {
    case PrimitiveType::kC64:
      return array.data<std::complex<float>>()[i];
    case PrimitiveType::kC128:
      return array.data<Complex>()[i];
    default:
      return array.GetAsDouble(i);
  }
}

LiteralComparison CompareArrays(const Literal& actual, const Literal& expected,
                                double tolerance) {
  LiteralComparison result;
  // Norms grow by hypot, since the squares of doubles may overflow.
  double error_norm = 0;
  double norm = 0;
  int64_t finite_count = 0;
  for (int64_t i = 0, count = expected.element_count(); i < count; ++i) {
    const Complex a = ValueAt(actual, i);
    const Complex e = ValueAt(expected, i);
    if (!IsFinite(a) || !IsFinite(e)) {
      if (a != e && !(IsNan(a) && IsNan(e))) result.max_error = HUGE_VAL;
      continue;
    }
    error_norm = std::hypot(error_norm, std::abs(a - e));
    norm = std::hypot(norm, std::abs(e));
    result.max_error = std::max(result.max_error, std::abs(a - e));
    ++finite_count;
  }
  result.relative_error = error_norm == 0 ? 0 : error_norm / norm;

  const double typical =
      norm / std::sqrt(static_cast<double>(std::max<int64_t>(finite_count, 1)));
  const auto is_right = [&](int64_t i) {
    if (!IsFloat(ComponentType(expected.element_type())))
      return actual.GetBits(i) == expected.GetBits(i);
    const Complex a = ValueAt(actual, i);
    const Complex e = ValueAt(expected, i);
    if (a == e || (IsNan(a) && IsNan(e))) return true;
    return IsFinite(a) && IsFinite(e) &&
           std::abs(a - e) <= 10 * tolerance * (std::abs(e) + typical);
  };
  FindMismatches(actual, expected, is_right, result);
  if (result.matches() && result.relative_error > tolerance) {
    result.mismatch = absl::StrCat("the relative error is ",
                                   result.relative_error, ", over ", tolerance);
  }
  return result;
}

}  // namespace

LiteralComparison CompareLiterals(const Literal& actual,
                                  const Literal& expected, double tolerance) {
  LiteralComparison total;
  if (actual.shape() != expected.shape()) {
    total.mismatch = absl::StrCat("the shape is ", actual.shape(),
                                  ", expected ", expected.shape());
    return total;
  }
  const std::vector<Literal> actual_leaves = actual.Leaves();
  const std::vector<Literal> expected_leaves = expected.Leaves();
  for (size_t i = 0; i < expected_leaves.size(); ++i) {
    if (!expected_leaves[i].shape().is_array()) continue;
    const LiteralComparison leaf =
        CompareArrays(actual_leaves[i], expected_leaves[i], tolerance);
    total.relative_error = std::max(total.relative_error, leaf.relative_error);
    total.max_error = std::max(total.max_error, leaf.max_error);
    total.mismatch_count += leaf.mismatch_count;
    if (total.matches() && !leaf.matches()) {
      total.mismatch = expected.shape().is_tuple()
                           ? absl::StrCat("array ", i, ": ", leaf.mismatch)
                           : leaf.mismatch;
    }
  }
  return total;
}

double DefaultTolerance(PrimitiveType type) {
  switch (ComponentType(type)) {
    case PrimitiveType::kF64:
      return 1e-9;
    case PrimitiveType::kF32:
      return 2e-3;
    case PrimitiveType::kF16:
      return 5e-3;
    case PrimitiveType::kBF16:
      return 3e-2;
    default:
      return IsFloat(type) ? std::scalbn(1.0, -FormatOf(type).mantissa_bits)
                           : 0;
  }
}

}  // namespace xla
