// Matrix instructions: D = A x B + C, with the elements spread over a warp.
#ifndef XLA_SIMULATOR_ENGINE_MATRIX_H_
#define XLA_SIMULATOR_ENGINE_MATRIX_H_

#include <cstdint>
#include <vector>

#include "absl/functional/function_ref.h"
#include "xla/simulator/engine/operation.h"

namespace xla::sim {

// How one matrix lies in registers.
struct Fragment {
  struct Position {
    int row, column;
  };

  // With several `copies`, that many lanes hold each element.
  Fragment(int rows, int columns, int lanes, Type type, int per_register,
           absl::FunctionRef<Position(int lane, int element)> position,
           int copies = 1);

  Type type;
  int per_register;
  int copies;
  int registers;
  // The row-major index of each element of each lane; lanes vary fastest.
  std::vector<uint16_t> indices;
};

struct MatrixForm {
  int m, n, k;
  Fragment a, b, c;  // D is laid out as C, one element to a register.
};

// Whether the lanes that hold one element of A or B have the same bits for it.
bool CopiesAgree(const MatrixForm& form, const uint64_t* const* in, int lanes);

// `in` holds the registers of A, B and C in that order. `out` may overlap it.
// Integer sums wrap unless they `saturate`.
void MultiplyMatrices(const MatrixForm& form, const uint64_t* const* in,
                      uint64_t* const* out, int lanes, bool saturate);

}  // namespace xla::sim

#endif  // XLA_SIMULATOR_ENGINE_MATRIX_H_
