#include "ridgeback/bayesian.hpp"

#include <cmath>
#include <numbers>

#include "inference/intervals/uncertainty.hpp"
#include "inference/null_space.hpp"
#include "linalg/products.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace {

using namespace stats;

/// The ridge fit at a pair of precisions, in the basis of the spectrum and the user's units.
class Posterior {
 public:
  Posterior(const Path& path, const BayesianOptions& options)
      : options_(options),
        weight_(path.total_weight()),
        eigenvalues_(path.eigenvalues() * weight_),
        projections_(path.projections() * std::sqrt(weight_)),
        least_squares_(path.least_squares_errors()[0] * weight_) {}

  void set(double noise_precision, double coefficient_precision) {
    noise = noise_precision;
    prior = coefficient_precision;
    if (!(noise > 0 && prior > 0 && std::isfinite(noise) && std::isfinite(prior))) {
      throw InvalidInput("the precisions of the noise and the coefficients came to ", noise,
                         " and ", prior, "; give their priors and starts positive values");
    }
    const Eigen::ArrayXd inverse = 1 / (eigenvalues_ + prior / noise);
    coefficients = eigenvalues_.sqrt() * inverse * projections_;
    squares_ = least_squares_ + (prior / noise * inverse * projections_).square().sum();
    determined_ = (eigenvalues_ * inverse).sum();
  }

  /// MacKay's update, which leaves a stationary point of `score` where it is.
  void step() {
    const auto& [of_noise, of_coefficients] = std::tie(options_.noise, options_.coefficients);
    set((weight_ - determined_ + 2 * of_noise.shape) / (squares_ + 2 * of_noise.rate),
        (determined_ + 2 * of_coefficients.shape) /
            (coefficients.squaredNorm() + 2 * of_coefficients.rate));
  }

  [[nodiscard]] double score() const {
    const auto log_prior = [](const PrecisionPrior& gamma, double precision) {
      return gamma.shape * std::log(precision) - gamma.rate * precision;
    };
    return log_prior(options_.noise, noise) + log_prior(options_.coefficients, prior) +
           (weight_ * std::log(noise / (2 * std::numbers::pi)) - noise * squares_ -
            prior * coefficients.squaredNorm() - (eigenvalues_ * (noise / prior)).log1p().sum()) /
               2;
  }

  double noise = 0, prior = 0;
  VectorXd coefficients;

 private:
  const BayesianOptions& options_;
  double weight_;
  Eigen::ArrayXd eigenvalues_, projections_;
  double least_squares_;
  double squares_ = 0, determined_ = 0;
};

}  // namespace

BayesianFit fit_bayesian(const Path& path, const BayesianOptions& options) {
  const Decomposition& decomposition = path.decomposition();
  const System& system = decomposition.system;
  if (system.rows.targets != 1) {
    throw InvalidInput("y has ", system.rows.targets, " columns; Bayesian ridge takes one target");
  }
  for (const auto& [prior, name] :
       {std::pair(options.noise, "the noise's precision (alpha_1, alpha_2)"),
        std::pair(options.coefficients, "the coefficients' precision (lambda_1, lambda_2)")}) {
    if (prior.shape >= 0 && prior.rate >= 0 && std::isfinite(prior.shape + prior.rate)) continue;
    throw InvalidInput("the prior of ", name, " has the shape ", prior.shape, " and the rate ",
                       prior.rate, "; give finite numbers, 0 or more");
  }
  const double variance = std::pow(system.y.deviation[0] * system.y.unit[0], 2);
  const MatrixXd directions = path.rank() > 0 ? path.directions() : MatrixXd(system.rows.terms, 0);
  Posterior posterior(path, options);
  posterior.set(options.noise.start.value_or(1 / (variance + epsilon(float64))),
                options.coefficients.start.value_or(1));
  BayesianFit result{.scores = {posterior.score()}};
  VectorXd last;
  while (!result.converged && result.iterations < options.most_iterations) {
    const VectorXd coefficients = linalg::product(directions, posterior.coefficients);
    result.converged =
        ++result.iterations > 1 && (coefficients - last).lpNorm<1>() < options.tolerance;
    last = coefficients;
    posterior.step();
    result.scores.push_back(posterior.score());
  }
  result.noise_precision = posterior.noise;
  result.coefficient_precision = posterior.prior;
  const double alpha = posterior.prior / posterior.noise;
  result.fit = path.fit(Penalties::alpha({alpha}));

  Uncertainty& uncertainty = result.uncertainty = null_space(decomposition);
  set_penalty(decomposition, alpha, uncertainty);
  uncertainty.root.row(0).setZero();
  uncertainty.noise_deviation = uncertainty.posterior_deviation = 1 / std::sqrt(posterior.noise);
  uncertainty.noise_df = uncertainty.posterior_df = 1e18;  // Student's t is then the normal.
  return result;
}

}  // namespace ridgeback
