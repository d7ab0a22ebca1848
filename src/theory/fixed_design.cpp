#include <algorithm>
#include <cmath>
#include <limits>

#include "linalg/products.hpp"
#include "ridgeback/theory.hpp"
#include "theory/shares.hpp"

namespace ridgeback::theory {
namespace {

using stats::Shares;

constexpr double infinity = std::numeric_limits<double>::infinity();

template <class Formula>
Eigen::VectorXd along(const Problem& problem, const Eigen::VectorXd& lambdas,
                      const Formula& formula) {
  Eigen::VectorXd values(lambdas.size());
  for (Index l = 0; l < lambdas.size(); ++l) {
    values[l] = formula(Shares(problem.eigenvalues, lambdas[l]));
  }
  return values;
}

/// σ²/n: the variance that each fitted direction adds.
double noise_share(const Problem& problem) { return problem.sigma * problem.sigma / problem.n; }

/// Whether the risk rises at λ. Its derivative is 2 Σ μⱼ²(λθⱼ² − σ²/n)/(μⱼ+λ)³.
bool risk_rises(const Problem& problem, double lambda) {
  const Shares shares(problem.eigenvalues, lambda);
  const auto pull = lambda * problem.components.array().square() - noise_share(problem);
  return (shares.kept.square() * shares.lost * pull).sum() >= 0;
}

}  // namespace

Eigen::VectorXd bias(const Problem& problem, const Eigen::VectorXd& lambdas) {
  const Eigen::ArrayXd signal = problem.eigenvalues.array() * problem.components.array().square();
  return along(problem, lambdas, [&](const Shares& s) { return (s.lost.square() * signal).sum(); });
}

Eigen::VectorXd df1(const Problem& problem, const Eigen::VectorXd& lambdas) {
  return along(problem, lambdas, [](const Shares& s) { return s.kept.sum(); });
}

Eigen::VectorXd df2(const Problem& problem, const Eigen::VectorXd& lambdas) {
  return along(problem, lambdas, [](const Shares& s) { return s.kept.square().sum(); });
}

Eigen::VectorXd variance(const Problem& problem, const Eigen::VectorXd& lambdas) {
  return noise_share(problem) * df2(problem, lambdas);
}

Eigen::VectorXd excess_risk(const Problem& problem, const Eigen::VectorXd& lambdas) {
  return bias(problem, lambdas) + variance(problem, lambdas);
}

Eigen::MatrixXd shrinkage(const Problem& problem, const Eigen::VectorXd& lambdas) {
  Eigen::MatrixXd kept(lambdas.size(), problem.rank());
  for (Index l = 0; l < lambdas.size(); ++l) {
    kept.row(l) = Shares(problem.eigenvalues, lambdas[l]).kept;
  }
  return kept;
}

Eigen::VectorXd training_error(const Problem& problem, const Eigen::VectorXd& lambdas) {
  if (problem.rank() > problem.n) {
    throw InvalidInput("the spectrum has ", problem.rank(), " positive eigenvalues, but a design",
                       " of ", problem.n,
                       " rows has no more than that; give Σ̂'s spectrum, not Σ's");
  }
  // n − 2df₁ + df₂, without its cancellation.
  const auto left = [&](const Shares& s) {
    return static_cast<double>(problem.n - problem.rank()) + s.lost.square().sum();
  };
  return bias(problem, lambdas) + noise_share(problem) * along(problem, lambdas, left);
}

Eigen::VectorXd bayes_risk(const Problem& problem, const Eigen::VectorXd& lambdas) {
  return noise_share(problem) * df1(problem, lambdas);
}

Eigen::VectorXd optimism(const Problem& problem, const Eigen::VectorXd& lambdas) {
  return 2 * bayes_risk(problem, lambdas);
}

Eigen::VectorXd bound(const Problem& problem, const Eigen::VectorXd& lambdas) {
  const double rising = problem.theta_norm * problem.theta_norm / 2;
  const double falling = noise_share(problem) * problem.eigenvalues.sum() / 2;
  return lambdas.unaryExpr([&](double lambda) {
    stats::check_penalty(lambda);
    return (rising > 0 ? rising * lambda : 0) + (falling > 0 ? falling / std::abs(lambda) : 0);
  });
}

double lambda_star(const Problem& problem) {
  const double noise = std::sqrt(noise_share(problem) * problem.eigenvalues.sum());
  return noise > 0 ? noise / problem.theta_norm : 0;
}

// Direction j alone is best at σ²/(nθⱼ²), so the risk falls up to the least of these. Beyond it
// there may be several dips: each is bracketed on a grid and bisected, and the lowest wins.
double lambda_best(const Problem& problem) {
  if (problem.rank() == 0 || noise_share(problem) == 0) return 0;
  const Eigen::ArrayXd own_best = noise_share(problem) / problem.components.array().square();
  const double first = std::max(own_best.minCoeff() / 2, std::numeric_limits<double>::min());
  // By 1e17 times the largest eigenvalue, nothing is kept.
  const double last = std::min({2 * own_best.maxCoeff(), 1e17 * problem.eigenvalues.maxCoeff(),
                                std::numeric_limits<double>::max()});
  double best = infinity;
  double least = excess_risk(problem, stats::only(best))[0];
  constexpr double step = 1.25;
  bool rose = false;
  double reached = first;
  while (reached < last) {
    double low = reached;
    double high = reached *= step;
    const bool fell = !rose;
    rose = risk_rises(problem, high);
    if (!fell || !rose) continue;
    for (int halving = 0; halving < 50; ++halving) {
      const double middle = (low + high) / 2;
      (risk_rises(problem, middle) ? high : low) = middle;
    }
    if (const double risk = excess_risk(problem, stats::only(high))[0]; risk < least) {
      best = high;
      least = risk;
    }
  }
  return best;
}

Eigen::MatrixXd covariance(const Problem& problem, double lambda) {
  const Eigen::VectorXd deviations = std::sqrt(noise_share(problem)) *
                                     Shares(problem.eigenvalues, lambda).kept /
                                     problem.eigenvalues.array().sqrt();
  if (problem.directions.rows() == 0) return deviations.cwiseAbs2().asDiagonal();
  const Eigen::MatrixXd root = problem.directions * deviations.asDiagonal();
  return linalg::product(root, MatrixView(root).transposed());
}

}  // namespace ridgeback::theory
