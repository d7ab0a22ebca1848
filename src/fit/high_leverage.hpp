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
  /// `base` is the fit to all other rows, with the scales that `kept_scales` gives.
  HighLeverage(const Decomposition& all, const Decomposition& base, const data::RowSource& rows);

  /// A refit holds the whole fit's scales fixed.
  static VectorXd kept_scales(const System& all);
  /// Adds row i's errors at one penalty to the three sums of each target.
  void add_losses(const MatrixXd& errors, Index i, Eigen::Ref<MatrixXd> sums) const;

  /// The errors (rows × targets) and leverages. All is in the units of the whole fit's engine.
  [[nodiscard]] std::pair<MatrixXd, VectorXd> at(double alpha, Range targets) const;

 private:
  const System& system_;
  VectorXd weights_, eigenvalues_;
  MatrixXd inside_, outside_, projections_, targets_;
  double intercept_variance_ = 0;
  double least_alpha_ = 0;
};

}  // namespace ridgeback::engine
