#pragma once

// Passes over terms that are mostly 0, at a cost that follows their entries. The dense part of a
// block is centred as usual. The sparse part is multiplied as it is, and its centres come in
// through a column of ones.

#include "system/system.hpp"

namespace ridgeback::engine {

/// Whether the source splits its blocks, and the back end can use that.
[[nodiscard]] bool offers_split(const Rows& rows);
/// Whether also the sparse terms' centres are small enough to be subtracted late.
[[nodiscard]] bool can_split(const System& system);
/// Whether, besides, a row's pairs of entries cost far less than its dense outer product.
[[nodiscard]] bool has_few_entries(const System& system);

/// The lower triangle of the Gram matrix of [X Y 1], with rows scaled by √w, for the first
/// `targets` targets. The transforms bring X and Y to their units, and leave the sparse terms
/// unshifted.
[[nodiscard]] Array split_gram(const Rows& rows, const Pass& pass, const Transform& terms,
                               const Transform& of_targets, Index targets);

/// A matrix B, ready for products A·B.
struct SplitFactor {
  SplitFactor() = default;
  SplitFactor(const System& system, const MatrixView& b, Scalar scalar);

  Array dense, sparse;  ///< Row-major, and padded with zeros.
  Index columns = 0;
};

/// One worker's block of A, without its weights.
class SplitRows {
 public:
  explicit SplitRows(const System& system);

  void load(Reader& reader, Range block);
  /// Some of the block's rows times B: row-major, in B's scalar type.
  MatrixView times(const SplitFactor& factor, Range part, Scratch& scratch);
  /// Adds Aᵀv to the sums, for row-major doubles v.
  void add_transposed(const MatrixView& v);
  /// Those sums, which then start anew.
  MatrixXd take_sums(Index columns);

 private:
  const System* system_;
  const std::vector<Index>* dense_terms_;
  Packing packing_;
  data::SplitBlock block_;
  std::vector<double> values_;
  Scratch packed_room_, rounded_room_;
  MatrixView packed_;                  // The dense terms, then 1.
  MatrixXd dense_sums_, sparse_sums_;  // Transposed.
};

}  // namespace ridgeback::engine
