#pragma once

#include "solvers/direct/factors/spectrum.hpp"
#include "solvers/direct/solution.hpp"

namespace ridgeback::engine {

struct Rotation;

/// Least squares to 32 digits, and the projections c for which basis·c is that solution. Rounding
/// has left ε√κ of y in the others, which is too much beside a small residual.
struct ExactFit : Refined {
  Array projections;
};

/// What takes the terms, in the metric, to the user's units. Its square may overflow.
double metric_unit(const System& system);
/// The same for singular values, which have the weights' unit as well.
double singular_value_unit(const System& system);

/// The relative error of the span in which a spectrum seeks the coefficients at α. No residual
/// shows it, and neither refinement nor rotation mends it.
double span_error(const System& system, const Spectrum& spectrum, double alpha);

/// The system on the side and in the precision that suit a spectrum.
System system_for_path(const Rows& rows, const Objective& objective);

/// A system, its spectrum and the targets' projections on it: all that any penalty needs.
class Decomposition {
 public:
  Decomposition(const Rows& rows, const Objective& objective);
  explicit Decomposition(System&& system, std::optional<Factor> factor = {});
  Decomposition(System&& system, const Spectrum::Saved& spectrum);
  /// In the dual form, with projections that were found elsewhere.
  Decomposition(System&& system, const Spectrum::Saved& spectrum, Array projections);

  /// For the user's alphas from `least_alpha` up, and so with a coarse spectrum if that will do.
  /// Such a one validates and fits; it serves nothing else. It may be `Spectrum::any_alpha`.
  static Decomposition for_penalties(System&& system, double least_alpha);
  /// Whether fitting the directions under the internal α `floor` might pay for some target, given
  /// the noise that is left at its alpha, which is the user's.
  [[nodiscard]] bool may_hide_signal(double floor, const VectorXd& alphas) const;
  /// The same spectrum for the same rows with other targets.
  [[nodiscard]] Decomposition with_targets(const Rows& rows) const;

  /// For a coarse spectrum: the same problem with its rank decided, made when it is first needed.
  [[nodiscard]] const Decomposition& with_rank() const;
  /// The same problem with a careful spectrum, which is made when it is first needed.
  [[nodiscard]] const Decomposition& careful() const;
  /// Whether a fit has had to turn to that.
  [[nodiscard]] bool gave_way() const { return careful_ && careful_->spectrum.is_careful; }

  [[nodiscard]] const Backend& backend() const { return system.backend(); }
  /// The model with target k at the user's alpha alphas[k].
  [[nodiscard]] Fit fit(const VectorXd& alphas) const;
  /// Least squares' Σ wr² for each target, in the engine's units.
  [[nodiscard]] const VectorXd& residual_squares() const;
  /// The same from the projections alone, which may cancel.
  [[nodiscard]] const VectorXd& rounded_residual_squares() const { return residual_squares_; }
  /// Whether, in the primal form, the fit at α may be so close that y − ŷ would cancel.
  [[nodiscard]] bool is_close(double alpha) const;
  /// Null unless it is.
  [[nodiscard]] const ExactFit* exact_fit(double alpha = 0) const;

  /// In the user's units: eigenvalues as alphas, right singular vectors, and uᵀy.
  [[nodiscard]] VectorXd user_eigenvalues() const;
  [[nodiscard]] VectorXd singular_values() const;  ///< Their roots, which do not overflow.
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
  /// Made when it is first needed; see rotation.hpp.
  mutable std::shared_ptr<Rotation> rotation;
  bool is_rotated = false;

 private:
  Decomposition(System&& system, std::optional<Factor> factor, double least_alpha,
                bool careful = false);

  /// Keeps a float Gram matrix only if it will do, and sets `working`. Returns the scaled
  /// condition number, if that had to be estimated.
  double settle_precision();
  void project();
  /// For each target at its internal α, Σ s²c² and Σ s² with s = α/(e + α), over the first
  /// `count` directions and those beyond the rank.
  [[nodiscard]] Eigen::ArrayX2d left_over(const VectorXd& alphas, Index count) const;
  [[nodiscard]] bool rank_is_moot(const VectorXd& alphas, const MatrixView& z) const;
  [[nodiscard]] Estimate estimate(const VectorXd& alphas) const;
  /// `fit` without the degrees of freedom.
  [[nodiscard]] Fit solve(const VectorXd& user_alphas) const;

  VectorXd residual_squares_;
  double unexplained_share_ = 1;
  mutable std::optional<ExactFit> exact_;
  mutable std::shared_ptr<const Decomposition> with_rank_, careful_;
};

}  // namespace ridgeback::engine
