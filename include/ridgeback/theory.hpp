#pragma once

#include "ridgeback/path.hpp"

/// The exact risk of θ_λ = (Σ̂ + λI)⁻¹Φᵀy/n when y = Φθ* + ε, the noise being independent and
/// centred, of variance σ². Σ̂ = ΦᵀΦ/n: there is no intercept and no scaling.
///
/// A penalty is any λ from 0 (least squares of least norm) to infinity, and costs O(rank).
/// Every function throws InvalidInput for a setting that has no meaning.
namespace ridgeback::theory {

/// All that the risk depends on.
struct Problem {
  Index n = 0;
  double sigma = 0;
  Eigen::VectorXd eigenvalues;  ///< μⱼ > 0: of Σ̂ in fixed design, of Σ in random design.
  Eigen::VectorXd components;   ///< vⱼᵀθ*, vⱼ being the eigenvector of μⱼ.
  double theta_norm = 0;        ///< ‖θ*‖, with any part that the design cannot see.
  Eigen::MatrixXd directions;   ///< The vⱼ as columns; empty if only a spectrum was given.

  [[nodiscard]] Index rank() const { return eigenvalues.size(); }
};

/// Factorises the design, which may have any shape and rank.
[[nodiscard]] Problem from_design(const MatrixView& design, const Eigen::VectorXd& theta,
                                  double sigma, const Execution& execution = {});
/// Reuses the factorisation of a path; θ* is in the units that its penalty sees.
[[nodiscard]] Problem from_path(const Path& path, const Eigen::VectorXd& theta, double sigma);
/// `components` are θ*'s along the eigenvectors. Eigenvalues of 0 are dropped.
[[nodiscard]] Problem from_spectrum(const Eigen::VectorXd& eigenvalues,
                                    const Eigen::VectorXd& components, Index n, double sigma);
/// For random design, from Σ = E φφᵀ.
[[nodiscard]] Problem from_covariance(const MatrixView& covariance, const Eigen::VectorXd& theta,
                                      Index n, double sigma, const Execution& execution = {});

// Fixed design. Each result has one entry a penalty.

/// λ²θ*ᵀ(Σ̂+λI)⁻²Σ̂θ*
[[nodiscard]] Eigen::VectorXd bias(const Problem& problem, const Eigen::VectorXd& lambdas);
/// σ²df₂/n
[[nodiscard]] Eigen::VectorXd variance(const Problem& problem, const Eigen::VectorXd& lambdas);
/// The expected excess risk: bias + variance.
[[nodiscard]] Eigen::VectorXd excess_risk(const Problem& problem, const Eigen::VectorXd& lambdas);
/// Σ μⱼ/(μⱼ+λ)
[[nodiscard]] Eigen::VectorXd df1(const Problem& problem, const Eigen::VectorXd& lambdas);
/// Σ μⱼ²/(μⱼ+λ)²
[[nodiscard]] Eigen::VectorXd df2(const Problem& problem, const Eigen::VectorXd& lambdas);
/// μⱼ/(μⱼ+λ), the share of each direction that ridge keeps: penalties × rank.
[[nodiscard]] Eigen::MatrixXd shrinkage(const Problem& problem, const Eigen::VectorXd& lambdas);
/// The expected training error: bias + σ²(n − 2df₁ + df₂)/n.
[[nodiscard]] Eigen::VectorXd training_error(const Problem& problem,
                                             const Eigen::VectorXd& lambdas);
/// 2σ²df₁/n: how far the training error falls below the error on fresh noise, on average.
[[nodiscard]] Eigen::VectorXd optimism(const Problem& problem, const Eigen::VectorXd& lambdas);
/// λ‖θ*‖²/2 + σ² tr Σ̂/(2nλ). Half of it bounds the excess risk too.
[[nodiscard]] Eigen::VectorXd bound(const Problem& problem, const Eigen::VectorXd& lambdas);
/// σ²df₁/n: the least mean excess risk of any estimator if θ* ~ N(0, σ²/(nλ)·I) and the noise is
/// Gaussian. Ridge attains it.
[[nodiscard]] Eigen::VectorXd bayes_risk(const Problem& problem, const Eigen::VectorXd& lambdas);

/// λ* = σ√(tr Σ̂)/(‖θ*‖√n), where the bound is least. 0 without noise, else infinite if θ* = 0.
[[nodiscard]] double lambda_star(const Problem& problem);
/// The λ of least excess risk: 0 without noise, infinite if no fit beats predicting 0.
[[nodiscard]] double lambda_best(const Problem& problem);
/// The covariance of θ_λ, (σ²/n)(Σ̂+λI)⁻²Σ̂; in the eigenbasis if there are no directions.
[[nodiscard]] Eigen::MatrixXd covariance(const Problem& problem, double lambda);

/// (θ−θ*)ᵀΣ̂(θ−θ*) for each column θ of `thetas`.
[[nodiscard]] Eigen::VectorXd fixed_design_excess(const MatrixView& design,
                                                  const MatrixView& thetas,
                                                  const Eigen::VectorXd& theta_star);

// Random design. A covariance Σ is d × d, or one column that holds its diagonal.

/// (θ−θ*)ᵀΣ(θ−θ*) for each column θ of `thetas`.
[[nodiscard]] Eigen::VectorXd random_design_excess(const MatrixView& covariance,
                                                   const MatrixView& thetas,
                                                   const Eigen::VectorXd& theta_star);
/// (σ²/n) tr(ΣΣ̂⁻¹): least squares' expected excess risk given the rows that were drawn, which
/// must have full column rank.
[[nodiscard]] double least_squares_risk(const Problem& drawn, const MatrixView& covariance);
/// σ²d/(n−d−1): its mean over centred Gaussian rows. Needs n > d + 1.
[[nodiscard]] double gaussian_least_squares_risk(Index n, Index d, double sigma);

/// Ridge's expected excess risk as n and d grow. Infinite at λ = 0 when n is the rank.
struct Limit {
  Eigen::VectorXd kappa;  ///< The penalty in effect: it solves λ = κ(1 − df₁(κ)/n).
  Eigen::VectorXd bias;
  Eigen::VectorXd variance;
  Eigen::VectorXd excess_risk;
};
[[nodiscard]] Limit ridge_limit(const Problem& population, const Eigen::VectorXd& lambdas);

}  // namespace ridgeback::theory
