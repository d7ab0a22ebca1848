#include "fit/one_penalty.hpp"

#include "fit/cholesky.hpp"
#include "fit/decomposition.hpp"
#include "fit/kernel_side.hpp"

namespace ridgeback::engine {
namespace {

Fit solve_by_cholesky(const System& system, const Cholesky& factor, double alpha, double condition,
                      Index rank) {
  const auto solve = [&](const MatrixView& right, Range) { return factor.solve(right); };
  return finish(system,
                {factor.solve(system.right), VectorXd::Constant(system.rows.targets, alpha),
                 gram_noise(system.plan.gram) * condition, condition, solve, "cholesky"},
                rank);
}

/// A kernel has no rows on which to decide its rank, so the spectrum serves where the penalty is
/// too small.
Fit fit_kernel_at(System system, const VectorXd& user_alphas) {
  const double alpha = system.internal_alphas(user_alphas)[0];
  if (outweighs_noise(system, alpha)) {
    const Cholesky ridge(system, alpha);
    if (std::isfinite(ridge.condition())) {
      return solve_by_cholesky(system, ridge, alpha, ridge.condition(), Fit::unknown_rank);
    }
  }
  return Decomposition(std::move(system)).fit(user_alphas);
}

}  // namespace

Fit fit_one_penalty(System system, const VectorXd& user_alphas) {
  if (system.is_kernel()) return fit_kernel_at(std::move(system), user_alphas);
  if (!system.covariates.span.empty()) return Decomposition(std::move(system)).fit(user_alphas);
  const Scalar input = system.rows.scalar;
  const double alpha = system.internal_alphas(user_alphas)[0];
  {
    const Cholesky plain(system, 0);
    if (plain.proves_full_rank()) {
      const Index rank = (system.metric.array() > 0).count();
      if (alpha == 0) return solve_by_cholesky(system, plain, 0, plain.condition(), rank);
      // A penalty cannot worsen the scaled condition by much, and may improve it.
      const Cholesky ridge(system, alpha);
      const bool good = gram_noise(float64) * plain.condition() <= promise(input).coefficients;
      return solve_by_cholesky(system, ridge, alpha, good ? plain.condition() : ridge.condition(),
                               rank);
    }
  }
  if (system.plan.gram == float32) {
    system.raise_precision();
    return fit_one_penalty(std::move(system), user_alphas);
  }
  Factor factor = decide_rank(system);
  if (alpha > 0) {
    // A large enough penalty hides the directions that the rank decision drops.
    const Cholesky ridge(system, alpha);
    if (ridge.condition() * rank_threshold(input) <= promise(input).coefficients) {
      return solve_by_cholesky(system, ridge, alpha, ridge.condition(), factor.rank);
    }
  }
  return Decomposition(std::move(system), std::move(factor)).fit(user_alphas);
}

}  // namespace ridgeback::engine
