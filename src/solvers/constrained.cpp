#include "ridgeback/constrained.hpp"

#include <cmath>

#include "solvers/direct/rotation.hpp"
#include "solvers/route.hpp"
#include "system/input.hpp"

namespace ridgeback {
namespace {

void check_norm(double max_norm) {
  if (!(max_norm > 0)) throw InvalidInput("the largest norm is ", max_norm, "; give one above 0");
}

/// 1/‖θ_λ‖ is concave, rising and nearly straight. So Newton's method climbs from 0 to where it is
/// 1/max_norm, and has arrived when it stops climbing.
double lambda_at_norm(const Eigen::ArrayXd& eigenvalues, const Eigen::ArrayXd& projections,
                      double max_norm) {
  const Eigen::ArrayXd roots = eigenvalues.sqrt();
  double lambda = 0;
  while (true) {
    const Eigen::ArrayXd theta = projections * (roots / (eigenvalues + lambda));
    const double norm = theta.matrix().stableNorm();
    if (norm <= max_norm) return lambda;
    const double next =
        lambda + (norm / max_norm - 1) / ((theta / norm).square() / (eigenvalues + lambda)).sum();
    if (!std::isfinite(next)) {
      throw InvalidInput("the λ that brings the norm from ", norm, " to ", max_norm,
                         " overflows; allow a larger norm, or standardise the columns");
    }
    if (next <= lambda) return lambda;
    lambda = next;
  }
}

}  // namespace

Penalties equivalent_penalties(const Path& path, double max_norm) {
  check_norm(max_norm);
  // The norm has no refinement, so like a validation error it is only as good as the spectrum.
  const auto sharp = engine::sharpened(path.decomposition(), 0);
  const engine::Decomposition& used = sharp ? *sharp : path.decomposition();
  const Eigen::ArrayXd eigenvalues = used.user_eigenvalues() / path.total_weight();
  const Eigen::ArrayXXd projections = used.user_projections() / std::sqrt(path.total_weight());
  std::vector<double> lambdas(projections.cols());
  for (Index k = 0; path.rank() > 0 && k < projections.cols(); ++k) {
    lambdas[k] = lambda_at_norm(eigenvalues, projections.col(k), max_norm);
  }
  return Penalties::lambda(std::move(lambdas));
}

Fit fit_constrained(const Data& data, double max_norm, const Objective& objective,
                    const Execution& execution) {
  check_norm(max_norm);
  if (const auto rows = engine::checked_rows(data, objective, execution); !can_factor(rows)) {
    throw InvalidInput("a norm constraint needs a factorisation, and that of ", rows.rows,
                       " rows and ", rows.terms, " terms is too large; fit ridge with a penalty, ",
                       "which conjugate gradients solve at this size");
  }
  const Path path(data, objective, execution);
  return path.fit(equivalent_penalties(path, max_norm));
}

}  // namespace ridgeback
