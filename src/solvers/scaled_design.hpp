#pragma once

#include "data/compressed.hpp"
#include "solvers/scaling.hpp"

namespace ridgeback::engine {

using RowMatrix = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

/// The design A and the targets b of a Scaling, known through products with the source's rows.
/// Sparse rows stay sparse: (X − 1cᵀ)v is Xv − cᵀv. It runs on the processor.
class ScaledDesign {
 public:
  /// Measures the rows. `format` is the way in which sparse terms will mostly be read.
  ScaledDesign(Rows rows, const Objective& objective,
               SparseView::Format format = SparseView::Format::csr);
  /// Held-out rows, in the coordinates of the rows that were fitted.
  ScaledDesign(Rows rows, Scaling scaling);

  [[nodiscard]] RowMatrix targets(Range some) const;
  [[nodiscard]] RowMatrix times(const RowMatrix& u) const;
  [[nodiscard]] RowMatrix transposed_times(RowMatrix r) const;
  /// AᵀA·u, in one pass.
  [[nodiscard]] RowMatrix gram_times(const RowMatrix& u) const;
  /// Writes the given columns of A into a column-major matrix.
  void write_columns(std::span<const Index> terms, const linalg::Output& target) const;

  /// The uncentred, unscaled terms by rows or by columns; null if they are dense.
  [[nodiscard]] const data::Compressed* sparse(SparseView::Format format) const;
  /// The relative error of a product, which centring after the product amplifies.
  [[nodiscard]] double noise() const;

  Rows rows;
  VectorXd root_shares;  ///< √(wᵢ/W)

 private:
  [[nodiscard]] Columns measure_terms(bool centred, SparseView::Format format) const;
  /// How many spreads the farthest centre is from 0.
  [[nodiscard]] double farthest_centre() const;
  /// Whether blocks are centred before they are multiplied.
  [[nodiscard]] bool packs() const;
  /// With `u`, computes A·u and keeps it in `by_row` if given; without, takes `by_row` as it is.
  /// With `by_term`, then multiplies by Aᵀ.
  void pass(const RowMatrix* u, RowMatrix* by_row, RowMatrix* by_term) const;
  /// Aᵀ·r for dense terms that lie by columns.
  [[nodiscard]] MatrixXd transposed_by_panels(const RowMatrix& r) const;

  mutable std::shared_ptr<const data::Compressed> sparse_rows_, sparse_columns_;
  std::optional<data::RowSource::Factors> factors_ = rows.source->factors();

 public:
  Scaling scaling;
};

}  // namespace ridgeback::engine
