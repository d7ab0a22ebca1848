#pragma once

#include "fit/decomposition.hpp"

namespace ridgeback::engine {

/// Leave-one-out for rows whose 1 − h is too small to be found by subtraction.
///
/// The other rows are fitted once. Seen from that fit, these rows' residuals r have covariance
/// K = diag(1/w) + Z(E + α)⁻¹Zᵀ + NNᵀ/α + 1/W, where Z and N are their parts inside and outside
/// the others' span. Then eᵢ = (K⁻¹r)ᵢ/(K⁻¹)ᵢᵢ and 1 − hᵢ = (K⁻¹)ᵢᵢ/wᵢ, without cancellation.
class HighLeverage {
 public:
  HighLeverage(const Decomposition& all, const std::vector<Index>& rows);

  /// The errors (rows × targets) and leverages. All is in the units of the whole fit's engine.
  [[nodiscard]] std::pair<MatrixXd, VectorXd> at(double alpha, Range targets) const;
  [[nodiscard]] const VectorXd& weights() const { return weights_; }

 private:
  const System& system_;
  VectorXd weights_, eigenvalues_;
  MatrixXd inside_, outside_, projections_, targets_;
  double intercept_variance_ = 0;
  double least_alpha_ = 0;
};

}  // namespace ridgeback::engine
