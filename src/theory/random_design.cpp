#include <cmath>

#include "ridgeback/theory.hpp"
#include "theory/checks.hpp"
#include "theory/shares.hpp"

namespace ridgeback::theory {
namespace {

/// 1 − df₂/n, without its cancellation when n is near the rank.
double slack(const Problem& population, const stats::Shares& shares) {
  const auto spare = static_cast<double>(population.n - population.rank());
  return (spare + (shares.lost * (1 + shares.kept)).sum()) / population.n;
}

/// κ − κ·df₁(κ)/n − λ is convex, has the slope 1 − df₂/n and is positive at λ + tr Σ/n. So Newton's
/// method falls from there to the largest root, and has arrived when it stops falling.
double effective_penalty(const Problem& population, double lambda) {
  stats::check_penalty(lambda);
  if (lambda == 0 && population.rank() <= population.n) return 0;
  double kappa = lambda + population.eigenvalues.sum() / population.n;
  while (true) {
    const stats::Shares shares(population.eigenvalues, kappa);
    const double next = (lambda + kappa * (shares.kept * shares.lost).sum() / population.n) /
                        slack(population, shares);
    if (!(next > 0 && next < kappa)) return kappa;
    kappa = next;
  }
}

}  // namespace

double least_squares_risk(const Problem& drawn, const MatrixView& covariance) {
  const Index d = drawn.directions.rows();
  if (d == 0) throw InvalidInput("tr(ΣΣ̂⁻¹) needs Σ̂'s eigenvectors; give a design, not a spectrum");
  if (drawn.rank() < d) {
    throw InvalidInput("the design has ", d, " columns but rank ", drawn.rank(),
                       ", so Σ̂ has no inverse; give more rows, or drop dependent columns");
  }
  if (covariance.rows != d) {
    throw InvalidInput("the covariance has ", covariance.rows, " rows, but there are ", d,
                       " features; give one row for each");
  }
  const Eigen::ArrayXd spread = stats::covariance_times(covariance, drawn.directions)
                                    .cwiseProduct(drawn.directions)
                                    .colwise()
                                    .sum();
  return drawn.sigma * drawn.sigma / drawn.n * (spread / drawn.eigenvalues.array()).sum();
}

double gaussian_least_squares_risk(Index n, Index d, double sigma) {
  stats::check_sigma(sigma);
  if (d < 1) throw InvalidInput("d is ", d, ", but it counts the features; give 1 or more");
  if (n <= d || n - d == 1) {
    throw InvalidInput("n is ", n, " and d is ", d, ", but σ²d/(n−d−1) needs n > d + 1: with fewer",
                       " rows Σ̂⁻¹ has no finite mean. Give more rows or fewer features");
  }
  return sigma * sigma * d / (n - d - 1);
}

Limit ridge_limit(const Problem& population, const Eigen::VectorXd& lambdas) {
  Limit limit;
  limit.kappa =
      lambdas.unaryExpr([&](double lambda) { return effective_penalty(population, lambda); });
  // Fixed design's bias and variance at κ, both inflated by 1/(1 − df₂/n).
  limit.bias = bias(population, limit.kappa);
  limit.variance = variance(population, limit.kappa);
  for (Index l = 0; l < lambdas.size(); ++l) {
    const double room = slack(population, stats::Shares(population.eigenvalues, limit.kappa[l]));
    if (limit.bias[l] > 0) limit.bias[l] /= room;
    if (limit.variance[l] > 0) limit.variance[l] /= room;
  }
  limit.excess_risk = limit.bias + limit.variance;
  return limit;
}

}  // namespace ridgeback::theory
