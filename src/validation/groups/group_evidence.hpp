#pragma once

// A penalty for each group of columns, chosen by the evidence. With A = ΦᵀΦ + diag(alpha), group g
// has df_g = Σ_{j∈g} (1 − alphaⱼ(A⁻¹)ⱼⱼ), and the evidence is stationary where
// alpha_g = σ²df_g/‖θ_g‖². Several targets share the penalties, and each has its own σ².

#include <functional>
#include <optional>
#include <vector>

#include "ridgeback/execution.hpp"

namespace ridgeback::engine {

/// What the iteration needs to know of the fit at some penalties.
struct GroupFit {
  Eigen::VectorXd degrees_of_freedom;  ///< One a group.
  Eigen::MatrixXd squared_norms;       ///< ‖θ_g‖²: groups × targets.
  /// RSS + Σ alpha_g‖θ_g‖², which is yᵀ(I + Σ Φ_gΦ_gᵀ/alpha_g)⁻¹y; one a target.
  Eigen::VectorXd misfits;
  double log_determinant = 0;  ///< Of I + Σ Φ_gΦ_gᵀ/alpha_g.
};

struct GroupProblem {
  /// Empty if the system cannot be factored at these penalties, which are finite and above 0.
  std::function<std::optional<GroupFit>(const Eigen::VectorXd& alphas)> fit_at;
  Eigen::VectorXd scales;          ///< The mean of diag ΦᵀΦ in each group; 0 for an empty one.
  Eigen::VectorXd target_squares;  ///< yᵀy, one a target.
  double rows = 0;                 ///< Of positive weight, less 1 if the data was centred.
};

struct GroupSearch {
  Eigen::VectorXd start;  ///< One alpha a group; or empty.
  /// It ends when the log evidence's slope in each log alpha is below this, for each target.
  double tolerance = 1e-4;
  int most_steps = 300;
  Execution execution;
  /// If given, the search maximises the evidence times h^shape·(1 − h) for each group, where
  /// h = reference/(reference + alpha). No group then shrinks to nothing.
  Eigen::VectorXd references, shapes;
};

struct GroupPenalties {
  Eigen::VectorXd alphas;  ///< Infinite for a group that has shrunk to nothing.
  Eigen::VectorXd degrees_of_freedom;
  Eigen::VectorXd noise;    ///< σ², one a target.
  double log_evidence = 0;  ///< Above that of the model without terms, summed over the targets.
  int steps = 0;
  bool converged = false;
};

/// Climbs to a local maximum of the evidence; no step lowers it.
[[nodiscard]] GroupPenalties tune_groups(const GroupProblem& problem,
                                         const GroupSearch& search = {});

/// The centred, weighted sums of products of a problem.
struct GroupedSummary {
  Eigen::MatrixXd gram;            ///< ΦᵀΦ; only its lower triangle is read.
  Eigen::MatrixXd cross;           ///< ΦᵀY: terms × targets.
  Eigen::VectorXd target_squares;  ///< yᵀy, one a target.
  double rows = 0;                 ///< As in GroupProblem.
  std::vector<Index> groups;       ///< Each term's, from 0.
};

/// The same on a summary, at 2d³/3 operations a step.
[[nodiscard]] GroupPenalties tune_groups(const GroupedSummary& summary,
                                         const GroupSearch& search = {});

/// The system in units of the prior: with S = diag(alpha)^(−½), LLᵀ = SΦᵀΦS + I.
struct GroupFactor {
  Eigen::VectorXd deviations;    ///< The diagonal of S.
  Eigen::MatrixXd inverse;       ///< L⁻¹, with zeros above the diagonal.
  Eigen::MatrixXd projections;   ///< L⁻¹SΦᵀY
  Eigen::MatrixXd coefficients;  ///< θ: terms × targets.
  double log_determinant = 0;    ///< Of LLᵀ.
};

/// Empty if the factorisation fails. An infinite alpha gives its group coefficients of 0.
[[nodiscard]] std::optional<GroupFactor> factor_groups(const GroupedSummary& summary,
                                                       const Eigen::VectorXd& alphas,
                                                       int threads = 1);

}  // namespace ridgeback::engine
