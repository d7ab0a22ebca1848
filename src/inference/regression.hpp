#pragma once

#include "ridgeback/inference.hpp"
#include "solvers/direct/decomposition.hpp"

namespace ridgeback::stats {

using namespace engine;

/// What the residuals of one target say about the noise, in the engine's units.
///
/// With sⱼ = α/(eⱼ + α), the hat matrix H leaves I − H the eigenvalues sⱼ, and 1 for each
/// observation beyond the rank and the intercept.
struct NoiseEstimate {
  double squares = 0;        ///< Σ wr²
  double total_squares = 0;  ///< The same without any terms.
  double parameters = 0;     ///< tr H
  double df_model = 0;       ///< tr (2H − H²), less the intercept.
  double df_resid = 0;       ///< tr (I − H)²
  /// Satterthwaite's: those of the χ² with the mean and variance of `squares`.
  double df = 0;
  /// With a flat prior on the intercept and on log σ, the posterior is Student's t.
  double posterior_variance = 0;
  double posterior_df = 0;
  double df_left = 0;  ///< tr (I − H)

  [[nodiscard]] double variance() const { return squares / df_resid; }
};

/// A path at given penalties, and what its weights mean.
class Regression {
 public:
  /// Throws InvalidInput for counts that are not whole numbers.
  Regression(const Path& path, const Penalties& penalty, WeightKind weight_kind);

  /// The same path at the user's alphas: one, or one for each target.
  [[nodiscard]] Regression at(const VectorXd& user_alphas) const;
  /// The same rows, decomposed anew under another objective.
  [[nodiscard]] Regression under(const Objective& objective, double user_alpha) const;

  [[nodiscard]] bool has_residuals(Index target) const;
  /// Throws InvalidInput if there are no residual degrees of freedom.
  [[nodiscard]] NoiseEstimate noise(Index target) const;
  /// The column v with [1 X y]·v the target's residuals, for X and y centred.
  [[nodiscard]] OwnedPair residual_recipe(Index target) const;
  /// The user's weights of some of the system's rows.
  [[nodiscard]] VectorXd weights(Range rows) const;
  /// Calls visit(row, weight) for each row of the system that has a positive weight.
  void for_each_weight(const std::function<void(Index, double)>& visit) const;
  /// Turns the engine's deviation of the noise into the user's, for a row of weight 1.
  [[nodiscard]] double noise_unit(Index target) const;

  [[nodiscard]] VectorXd coefficients(Index target) const {
    return fit.model.coefficients.middle_cols(target, 1).to_eigen();
  }

  const Decomposition& decomposition;
  const System& system;
  Index given_rows;  ///< The dual form leaves those of weight 0 out of the system.
  bool counts;
  double observations;
  Fit fit;
  VectorXd alphas;       ///< In the engine's units, as are the projections.
  MatrixXd projections;  ///< rank × targets

 private:
  [[nodiscard]] MatrixXd engine_coefficients(Range targets) const;
  /// The observations beyond the rank and the intercept.
  [[nodiscard]] double spare_observations() const;
  /// Σ wr² of the fit, from a pass over the rows.
  [[nodiscard]] double measured_squares(Index target) const;

  const Path* path_;
  std::shared_ptr<const Path> owned_path_;  // Null if the caller keeps the path.
  WeightKind weight_kind_;
  mutable std::map<Index, double> measured_squares_;
  /// Least squares to 32 digits, where the residuals need them.
  std::optional<Refined> exact_;
};

}  // namespace ridgeback::stats
