// Computes symbolic expressions, each once, in 32 bits where its range allows.
#ifndef XLA_CODEGEN_LOWERING_INDEX_BUILDER_H_
#define XLA_CODEGEN_LOWERING_INDEX_BUILDER_H_

#include <vector>

#include "absl/container/flat_hash_map.h"
#include "llvm/ADT/DenseMap.h"
#include "xla/codegen/lowering/target_ops.h"
#include "xla/indexing/indexing_map.h"

namespace xla {

class IndexBuilder {
 public:
  // What is computed during its life is forgotten afterwards. Every nested
  // region needs one, as its values are not visible outside.
  class Scope {
   public:
    explicit Scope(IndexBuilder& index) : index_(index) {
      index_.scopes_.emplace_back();
    }
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope() { index_.scopes_.pop_back(); }

   private:
    IndexBuilder& index_;
  };

  explicit IndexBuilder(Builder& b) : b_(b), scopes_(1) {}

  // The variable for an i32 or i64 that stays in `range`.
  SymbolicExpr Variable(mlir::Value value, Interval range);

  mlir::Value Emit(const SymbolicExpr& expr, unsigned bits);
  // An i1, or null if the predicate always holds.
  mlir::Value Emit(const Predicate& predicate);

 private:
  struct Known {
    absl::flat_hash_map<SymbolicExpr, mlir::Value> sums;
    absl::flat_hash_map<Predicate, mlir::Value> predicates;
  };

  mlir::Value EmitSum(const SymbolicExpr& expr, unsigned bits);
  mlir::Value EmitAtom(const SymbolicExpr::Atom& atom);

  Builder& b_;
  std::vector<mlir::Value> variables_;
  llvm::DenseMap<mlir::Value, SymbolicExpr> variable_of_;
  std::vector<Known> scopes_;
};

// Sign-extends or truncates.
mlir::Value CastInteger(Builder& b, mlir::Value value, unsigned bits);

}  // namespace xla

#endif  // XLA_CODEGEN_LOWERING_INDEX_BUILDER_H_
