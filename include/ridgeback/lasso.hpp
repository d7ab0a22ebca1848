#pragma once

#include "ridgeback/fit.hpp"
#include "ridgeback/folds.hpp"

namespace ridgeback {

/// The elastic net minimises, for each target,
///
///     (1/W) Σ wᵢ (yᵢ − b − φᵢᵀθ)²  +  λ Σ pⱼ (ρ|θⱼ| + (1 − ρ)θⱼ²/2),
///
/// where pⱼ are the objective's penalty factors. The lasso has ρ = 1. Here alpha is scikit-learn's
/// for these models: λ/2.
struct LassoOptions {
  Objective objective;
  /// ρ, from 0 to 1. Cross-validation may be given several to choose from.
  std::vector<double> l1_ratios{1};
  /// Allow no negative coefficient.
  bool positive = false;
  /// One value for a fit, and candidates for a path or for cross-validation, which put them in
  /// falling order. With none, these two take `grid_size` values, evenly in the logarithm, from the
  /// least that leaves every coefficient 0 down to `grid_depth` times that.
  Penalties penalties;
  Index grid_size = 100;
  double grid_depth = 1e-3;
  /// Coefficients to start from, terms × targets; empty for zeros.
  Eigen::MatrixXd start;
  Iteration iteration;
  Execution execution;
  /// As in Tuning: cross-validation weighs each fold's error by its test rows' weight.
  bool weigh_folds = true;
  Score score = Score::squared_error;  ///< What cross-validation judges by.
  /// Cross-validation chooses a penalty for each target, and a fit may be given one for each.
  bool per_target = false;
};

/// One target's solutions along falling penalties.
struct LassoPath {
  Eigen::VectorXd lambdas;
  Eigen::VectorXd alphas;
  Eigen::MatrixXd coefficients;  ///< terms × penalties
  Eigen::VectorXd intercepts;
  Report report;
};

/// A fit whose penalty was chosen on folds. Its selection is that of the chosen ρ.
struct TunedLasso {
  Fit fit;
  /// For each ρ: the penalties tried, and the held-out scores, penalties × folds,
  /// averaged over the targets.
  std::vector<Eigen::VectorXd> alphas;
  std::vector<Eigen::MatrixXd> fold_errors;
};

// All three run coordinate descent on the processor, and throw InvalidInput as `fit` does. Their
// report says whether the duality gap met the tolerance.

[[nodiscard]] Fit fit_lasso(const Data& data, const LassoOptions& options);

/// One path for each target, on one grid.
[[nodiscard]] std::vector<LassoPath> lasso_paths(const Data& data,
                                                 const LassoOptions& options = {});

/// Chooses the penalty with the least mean error over the folds, each centred and scaled on its
/// own, or the largest within one standard error of it.
[[nodiscard]] TunedLasso tune_lasso(const Data& data, const Folds& folds,
                                    const LassoOptions& options = {},
                                    bool one_standard_error = false);

}  // namespace ridgeback
