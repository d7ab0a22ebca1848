#pragma once

// Where terms depend on each other, the fit is the one of least norm in the penalty's metric, and
// the terms' sizes in that metric may be many powers of ten apart. An orthogonal decomposition then
// mixes the rounding of large terms into small ones. So the dependencies are kept in echelon form,
// in which a term that takes no part has exactly 0, and everything else is derived from that form
// entry by entry. This follows Hough and Vavasis's complete orthogonal decomposition (1997).

#include "linalg/blas.hpp"
#include "linalg/extended_matrix.hpp"
#include "system/system.hpp"

namespace ridgeback::engine {

/// The dependent terms as combinations of the kept ones, on either side of a system.
class Dependencies {
 public:
  Dependencies() = default;
  /// `r` has a column for each term, in the engine's units, and its columns `kept` make an upper
  /// triangle. `residuals` are what it lacks of each `dependent` column, relative to its norm.
  /// Those columns of `r` are rewritten to agree with the result.
  Dependencies(const System& system, MatrixXd& r, std::vector<Index> kept,
               std::vector<Index> dependent, const VectorXd& residuals);

  /// Falling by their size in the metric.
  [[nodiscard]] const std::vector<Index>& kept() const { return kept_; }
  [[nodiscard]] Index count() const { return std::ssize(dependent_); }
  /// The combinations of terms that vanish, in the engine's units: terms × count.
  [[nodiscard]] linalg::ExtendedMatrix combinations() const;
  /// An orthonormal basis of them in the metric.
  [[nodiscard]] MatrixXd null_basis() const;
  /// The SVD of `columns` in the metric, within the coefficients of least norm. `columns` has one
  /// for each term, in the engine's units. `graded` is as for linalg::svd.
  [[nodiscard]] linalg::blas::Svd svd(const MatrixXd& columns, bool& graded) const;

  /// The relative error that the combinations leave in the coefficients of least norm.
  double error = 0;
  /// The most that is left of a dependent term, relative to its norm.
  double largest_residual = 0;

 private:
  /// A(:, dependent) = A(:, kept)·shares, in the metric.
  [[nodiscard]] MatrixXd shares_in_metric() const;

  std::vector<Index> kept_, dependent_;
  linalg::ExtendedMatrix shares_;
  VectorXd metric_;
  int threads_ = 1;
};

}  // namespace ridgeback::engine
