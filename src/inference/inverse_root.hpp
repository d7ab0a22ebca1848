#pragma once

#include "solvers/direct/decomposition.hpp"

namespace ridgeback::stats {

using namespace engine;

/// S with SSᵀ the inverse of AᵀWA + penalty within the rank, for A = [1 X] with X centred.
///
/// Every variance is a sum of squares of a product with S, so none suffers cancellation. With an
/// intercept, the first column of S is the only one without slopes.
class InverseRoot {
 public:
  /// `alpha` is in the engine's units, as is all else.
  InverseRoot(const Decomposition& decomposition, double alpha);

  [[nodiscard]] Index directions() const { return high.cols(); }
  /// The same map onto the user's intercept and slopes: the first row is [1, −centre]·S.
  [[nodiscard]] MatrixXd uncentred() const;

  double alpha;
  MatrixXd high, low;  ///< (1 + terms) × directions. `low` is empty unless `extended`.
  /// SᵀAᵀWAS: the identity for least squares, and close to diag(e/(e + α)) for ridge.
  MatrixXd gram;
  bool measured = false;  ///< The spectrum was too coarse, and S was corrected on the rows.
  bool extended = false;  ///< Products with S cancel so much that they need double-double.
  double error = 0;       ///< In a leverage.

 private:
  void correct(const VectorXd& penalty);

  const System* system_;
};

}  // namespace ridgeback::stats
