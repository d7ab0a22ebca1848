#pragma once

#include "solvers/direct/decomposition.hpp"

namespace ridgeback::engine {

/// Adds a row's errors at one penalty to the three sums of each target.
void add_losses(const Eigen::RowVectorXd& errors, double weight, Eigen::Ref<MatrixXd> sums);

/// Leave-one-out for rows whose 1 − h is too small to be found by subtraction.
///
/// The other rows are fitted once. Seen from that fit, these rows' residuals r have covariance
/// K = diag(1/w) + U·diag(e/(e + α))·Uᵀ + NNᵀ/α + 1/W, where U and N are their parts inside and
/// outside the others' span. Then eᵢ = (K⁻¹r)ᵢ/(K⁻¹)ᵢᵢ and 1 − hᵢ = (K⁻¹)ᵢᵢ/wᵢ, without
/// cancellation.
class HighLeverage {
 public:
  /// For penalties from `least_alpha` up.
  HighLeverage(const Decomposition& whole, const std::vector<Index>& rows, double least_alpha);
  /// `others` has all other rows, with the whole's kept scales.
  HighLeverage(const Decomposition& whole, System others,
               std::shared_ptr<const data::RowSource> source, double least_alpha);

  /// The errors (rows × targets) and leverages. All is in the units of the whole fit's engine.
  [[nodiscard]] std::pair<MatrixXd, VectorXd> at(double alpha, Range targets) const;
  /// Whether more rows reach outside the others' span than there are directions there, at a penalty
  /// so small that rounding among them would count. Fewer rows should then be held out at once.
  [[nodiscard]] bool is_tangled(double alpha) const;
  [[nodiscard]] const VectorXd& weights() const { return weights_; }

 private:
  int threads_;
  bool is_small_;
  double vanishing_alpha_;
  Index lost_ = 0;
  VectorXd weights_, eigenvalues_;
  MatrixXd inside_, outside_, projections_, start_;
  bool starts_from_residuals_ = false;
  double intercept_variance_ = 0;
};

/// Leave-one-out for a few rows by its definition: a fit without each.
class RowRefits {
 public:
  RowRefits(const Decomposition& whole, const std::vector<Index>& rows);

  /// As HighLeverage::at. The leverages are taken to be 1.
  [[nodiscard]] std::pair<MatrixXd, VectorXd> at(double alpha, Range targets) const;

 private:
  const System& whole_;
  std::vector<Decomposition> fits_;
  std::vector<Rows> held_;
};

}  // namespace ridgeback::engine
