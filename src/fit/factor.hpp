#pragma once

#include "fit/system.hpp"

namespace ridgeback::engine {

/// R with RᵀR = AᵀA, as accurate as a QR factorisation of A and cut at the rank.
struct Factor {
  Index rank = 0;
  /// rank × order. On the rows' side it is absent until `metric_factor` is called.
  MatrixXd r;
  /// Combinations of A's columns that vanish, each exactly 0 on the columns that take no part.
  MatrixXd dependencies;
  /// The condition number of AᵀA at that rank, after scaling.
  double condition = 1;
  /// The relative error left in the small eigenvalues of RᵀR.
  double error = 0;
};

/// Decides the rank, for a system whose Gram matrix is in double. Directions that the Gram matrix
/// cannot resolve are measured again on the rows.
Factor decide_rank(const System& system);

/// On the rows' side the rank is decided on evenly scaled terms. This gives the factor of the
/// system's own A, which may have more rows than the rank.
Factor metric_factor(const System& system);

}  // namespace ridgeback::engine
