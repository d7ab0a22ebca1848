#pragma once

#include "fit/solution.hpp"
#include "fit/spectrum.hpp"

namespace ridgeback::engine {

/// A system, its spectrum and the targets' projections on it: all that any penalty needs.
class Decomposition {
 public:
  Decomposition(const Rows& rows, const Objective& objective);
  explicit Decomposition(System&& system, std::optional<Factor> factor = {});
  Decomposition(System&& system, const Spectrum::Saved& spectrum);

  [[nodiscard]] const Backend& backend() const { return system.backend(); }
  /// The model with target k at the user's alpha alphas[k].
  [[nodiscard]] Fit fit(const VectorXd& alphas) const;
  /// Least squares' Σ wr² for each target, in the engine's units.
  [[nodiscard]] const VectorXd& residual_squares() const;
  /// The smallest share of a target's variance that least squares leaves.
  [[nodiscard]] double unexplained_share() const { return unexplained_share_; }
  /// Where the fit is so close that y − ŷ would cancel, least squares to 32 digits; else null.
  [[nodiscard]] const Refined* exact_fit() const;

  /// In the user's units: eigenvalues as alphas, right singular vectors, and uᵀy.
  [[nodiscard]] VectorXd user_eigenvalues() const;
  [[nodiscard]] MatrixXd directions() const;
  [[nodiscard]] MatrixXd user_projections() const;
  /// directions()·components, with the terms' scales undone.
  [[nodiscard]] MatrixXd coefficients_of(const MatrixXd& components) const;

  System system;
  /// The scalar type of products over all targets, and the basis in that type.
  Scalar working = float64;
  Spectrum spectrum;
  Array working_basis;
  /// c = uᵀy: one row for each of the spectrum's values. In double for few targets.
  Array projections;

 private:
  /// Keeps a float Gram matrix only if it will do, and sets `working`. Returns the scaled
  /// condition number, if that had to be estimated.
  double settle_precision();
  void project();
  [[nodiscard]] Estimate estimate(const VectorXd& alphas) const;

  VectorXd residual_squares_;
  double unexplained_share_ = 1;
  mutable std::optional<Refined> exact_;
};

}  // namespace ridgeback::engine
