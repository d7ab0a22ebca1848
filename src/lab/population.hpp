#pragma once

#include "lab/experiment.hpp"

namespace ridgeback::lab {

/// The design's rows as a population to draw from. Then Σ = ΦᵀΦ/n is known exactly, and so is the
/// bound R on a row's norm that the guarantee for stochastic gradients needs.
class Population {
 public:
  /// Unless the design is the user's own, centres it and gives column j the variance 1/j^decay.
  Population(const Settings& settings, Result& result, double decay);

  /// Rows of the design, drawn with replacement. A count of 0 is as many as it has.
  [[nodiscard]] Eigen::MatrixXd draw(Index repeat, Index count = 0) const;
  /// (θ−θ*)ᵀΣ(θ−θ*) for each column θ.
  [[nodiscard]] Eigen::VectorXd excess(const Eigen::MatrixXd& thetas,
                                       const Eigen::VectorXd& theta_star) const;
  [[nodiscard]] double squared_radius() const { return squared_radius_; }
  /// (4/rows)(σ√d + R‖θ*‖)², for a pass from θ = 0 with the step 1/(4R²).
  [[nodiscard]] double sgd_bound(double rows, double theta_norm) const;

 private:
  const Result& result_;
  double squared_radius_;
};

/// Calls measure(repeat) for each repeat, and gives the means of the `size` numbers that it
/// returns.
Estimate over_repeats(const Settings& settings, const Result& result, Index size,
                      const std::function<Eigen::VectorXd(Index)>& measure);

/// `size` entries of an estimate, from `first`.
Estimate part_of(const Estimate& estimate, Index first, Index size);

}  // namespace ridgeback::lab
