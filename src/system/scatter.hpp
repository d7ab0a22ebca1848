#pragma once

#include "linalg/extended_matrix.hpp"
#include "system/system.hpp"

namespace ridgeback::engine {

using linalg::Extended;
using linalg::ExtendedMatrix;

/// The weight, means and centred products of some rows, on the host: all that least squares needs
/// of them. The columns are the terms and then the targets. Folds, batches and machines all use
/// its one merge.
struct Scatter {
  /// Of a centred system in the primal form. The products get no low parts.
  static Scatter of(const System& system);

  /// Takes in other rows with the same columns, in double-double if the products have low parts.
  /// Changes nothing if it throws.
  void merge(const Scatter& other);
  /// products += v·vᵀ, for a column v in the columns' units.
  void add_outer(const ExtendedMatrix& v);
  /// Moves to other powers of two.
  void change_units(const VectorXd& new_unit, double new_weight_unit);

  [[nodiscard]] Index terms() const { return products.high.cols(); }
  [[nodiscard]] Index targets() const { return squares.high.rows(); }
  [[nodiscard]] bool has_low_parts() const { return products.low.size() > 0; }
  /// Of any two columns but two different targets; only with low parts.
  [[nodiscard]] Extended product(Index i, Index j) const {
    if (i < j) std::swap(i, j);
    return j < terms() ? products(i, j) : squares(j - terms());
  }
  /// Each column's product with itself.
  [[nodiscard]] VectorXd diagonal() const;
  /// In the user's units.
  [[nodiscard]] VectorXd deviations() const;

  Index rows = 0;  ///< Of positive weight.
  /// Weights are counted in this power of two.
  double weight_unit = 1;
  double weight = 0;
  double squared_weight = 0;
  Scalar scalar = float64;  ///< What the terms were rounded to.
  ExtendedMatrix means;     ///< In the user's units.
  VectorXd unit;            ///< A power of two for each column.
  /// columns × terms, in those units; 0 above the diagonal.
  ExtendedMatrix products;
  /// Of the targets, whose products with each other are never needed.
  ExtendedMatrix squares;
  /// The relative error of the products in any direction, where it is known.
  double error = 0;
  std::optional<Index> first_unscaled;  ///< For a fit; see RowSource::Shape.
};

/// A scatter whose products are about the objective's centre: the means, or else 0.
struct Centred {
  Centred(Scatter about_means, bool fit_intercept);

  Scatter scatter;
  Columns x, y;
};

}  // namespace ridgeback::engine
