#pragma once

// The lines of a regression table, as weighted sums of a fit's coefficients.

#include "inference/inverse_root.hpp"
#include "inference/regression.hpp"

namespace ridgeback::stats {

/// The options' contrasts or the usual ones, with the smooth terms' means added to the intercept.
/// Throws InvalidInput if a contrast or a smooth term names a term that the system lacks.
std::vector<Contrast> contrasts_of(const System& system, const InferenceOptions& options);

VectorXd values_of(const std::vector<Contrast>& contrasts, const Regression& regression,
                   Index target);

/// What the contrasts' errors under one fit are made of. It borrows both, and keeps what belongs to
/// the last penalty that it was asked about.
class ContrastErrors {
 public:
  ContrastErrors(const Regression& regression, const std::vector<Contrast>& contrasts);

  [[nodiscard]] const Regression& regression() const { return regression_; }
  /// As in null_space.hpp.
  [[nodiscard]] const VectorXd& free_norms() const { return free_norms_; }
  /// Outside the span of the rows the posterior is the prior, of variance σ²/alpha. This is each
  /// contrast's error from there, for a σ of 1 in the engine's units; NaN if it has no prior.
  [[nodiscard]] VectorXd prior_errors(Index target) const;

  const InverseRoot& root(Index target);
  /// From the root's directions to the contrasts, each divided by its unit.
  const MatrixXd& map(Index target);
  const MatrixXd& map_times_gram(Index target);
  [[nodiscard]] VectorXd units(Index target) const {
    return units_ * regression_.system.y.unit[target];
  }

 private:
  const Regression& regression_;
  const std::vector<Contrast>& contrasts_;
  VectorXd free_norms_, units_;
  std::optional<InverseRoot> root_;
  MatrixXd map_, map_times_gram_;
};

}  // namespace ridgeback::stats
