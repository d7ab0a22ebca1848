#pragma once

#include "solvers/direct/factors/dependencies.hpp"

namespace ridgeback::engine {

/// R with RᵀR = AᵀA, as accurate as a QR factorisation of A and cut at the rank.
struct Factor {
  Index rank = 0;
  /// rank × order. In the dual form it is absent until `metric_factor` is called.
  MatrixXd r;
  /// The columns of `r` that make an upper triangle, in order.
  std::vector<Index> pivots;
  /// Of the terms, and so absent from a factor of the dual form.
  Dependencies dependencies;
  /// The condition number of AᵀA at that rank, after scaling.
  double condition = 1;
  /// The relative error left in the small eigenvalues of RᵀR.
  double error = 0;
  /// The part of it that came with the pivots, and so does not fall as a penalty grows.
  double pivot_error = 0;
  /// How far what was dropped reaches into the weakest kept directions, relative to them.
  double leak = 0;
};

/// The relative error that rounding the rows leaves in a system of this condition number.
inline double error_of_rows(double condition) {
  return 10 * gram_noise(float64) * std::sqrt(condition);
}

/// Decides the rank, for a system whose Gram matrix is in double. Directions that the Gram matrix
/// cannot resolve are measured again on the rows.
Factor decide_rank(const System& system);

/// In the dual form the rank is decided on evenly scaled terms. This gives the factor of the
/// system's own A, which may have more rows than the rank.
Factor metric_factor(const System& system);

/// In the dual form, the terms themselves in place of R: `r` is the centred and weighted design,
/// in the engine's units. Unlike the Gram matrix of the rows, it keeps small terms beside large
/// ones.
Factor factor_of_terms(const System& system, Index rank);

}  // namespace ridgeback::engine
