#include "solvers/direct/one_penalty.hpp"

#include "solvers/direct/decomposition.hpp"
#include "solvers/direct/factors/hidden_rank.hpp"
#include "solvers/direct/factors/projection.hpp"
#include "system/kernel_form.hpp"

namespace ridgeback::engine {
namespace {

Fit finish_from(const System& system, const Cholesky& factor, Array z, Index rank) {
  const auto solve = [&](const MatrixView& right, Range) { return factor.solve(right); };
  return finish(
      system,
      {std::move(z), VectorXd::Constant(system.rows.targets, factor.alpha()),
       gram_noise(system.plan.gram) * factor.condition(), factor.condition(), solve, "cholesky"},
      rank);
}

/// Very many float targets stay in float, and meet the inverse in one product.
Array solution(const System& system, const Cholesky& factor) {
  const Index order = system.order();
  if (system.plan.few_targets || system.rows.targets < 2 * order ||
      many_target_scalar(system.rows, factor.condition()) == float64) {
    return factor.solve(right_sides(system));
  }
  const Array identity = system.backend().clone(MatrixXd::Identity(order, order).eval());
  return project_targets(system, factor.solve(identity), float32);
}

/// Float input needs few digits, so even slow refinement costs less than a large Gram matrix in
/// double. Embeddings come here, as normalising a layer leaves its outputs dependent.
bool is_worth_slow_steps(const System& system, const Cholesky& factor) {
  return system.rows.scalar == float32 && system.plan.gram == float32 &&
         system.order() >= 200 + 30 * system.rows.targets &&
         gram_noise(float32) * factor.condition() <= 0.3;
}

/// The fit, unless it needs a Gram matrix in double or a rank decision on the rows.
std::optional<Fit> fit_from_gram(const System& system, const Cholesky& factor) {
  if (factor.proves_full_rank()) return fit_at_full_rank(system, factor);
  if (factor.alpha() == 0 || !(factor.can_be_refined() || is_worth_slow_steps(system, factor)))
    return {};
  const bool proof_is_cheap =
      is_small(system.rows) || !system.plan.few_targets || system.length() >= 8 * system.order();
  if (proof_is_cheap && has_full_rank(system)) return fit_at_full_rank(system, factor);
  if (!is_small(system.rows) && system.covariate_terms.empty()) {
    const Array right = right_sides(system), z = factor.solve(right);
    if (rank_is_moot(system, factor, right, z)) {
      if (auto fit = if_sound(finish_from(system, factor, z, Fit::unknown_rank))) return fit;
    }
  }
  if (!proof_is_cheap && has_full_rank(system)) return fit_at_full_rank(system, factor);
  return {};
}

/// Ridge among the coefficients that are orthogonal to the dependencies, which is ridge at the
/// rank.
Fit fit_beside_dependencies(const System& system, const Cholesky& factor, const Factor& decision) {
  const Backend& backend = system.backend();
  const MatrixXd null = decision.dependencies.null_basis();
  const VectorXd inverse = (system.metric.array() > 0).select(system.metric.cwiseInverse(), 0);
  const Array of_solutions = backend.clone(MatrixXd(-(system.metric.asDiagonal() * null)));
  const Array of_rights = backend.clone(MatrixXd(inverse.asDiagonal() * null));
  const auto solve = [&](const MatrixView& given, Range) {
    const Array right = backend.clone(given);
    backend.multiply(of_rights, backend.product(of_solutions.transposed(), right), right, true);
    Array z = factor.solve(right);
    backend.multiply(of_solutions, backend.product(of_rights.transposed(), z), z, true);
    return z;
  };
  // What the factor's rounding leaves along the dependencies is taken out, to first order.
  const double noise = gram_noise(float64), error = noise * factor.condition();
  const double condition = std::min(factor.condition(), decision.condition);
  return finish(
      system,
      {solve(right_sides(system), {}), VectorXd::Constant(system.rows.targets, factor.alpha()),
       std::max(noise * condition, error * error), condition, solve, "cholesky"},
      decision.rank);
}

/// A kernel has no rows on which to decide its rank, so the spectrum serves where the penalty is
/// too small.
Fit fit_kernel_at(System system, const VectorXd& user_alphas) {
  const double alpha = system.internal_alphas(user_alphas)[0];
  if (outweighs_noise(system, alpha)) {
    const Cholesky ridge(system, alpha, true);
    if (ridge.exists())
      return finish(system,
                    {.z = solution(system, ridge),
                     .alphas = VectorXd::Constant(1, alpha),
                     .method = "cholesky"},
                    Fit::unknown_rank);
    system.raise_precision();  // Makes the Gram matrix again.
  }
  return Decomposition(std::move(system)).fit(user_alphas);
}

}  // namespace

std::optional<Fit> fit_at_full_rank(const System& system, const Cholesky& factor) {
  return if_sound(
      finish_from(system, factor, solution(system, factor), (system.metric.array() > 0).count()));
}

std::optional<Factor> full_triangle(const System& system, const Factor& decision) {
  const Index varying = (system.metric.array() > 0).count();
  if (decision.rank < varying || is_small(system.rows) || !system.covariate_terms.empty())
    return {};
  Factor factor = system.wide() ? metric_factor(system) : decision;
  if (varying == 0 || std::ssize(factor.pivots) < varying) return {};
  return factor;
}

std::optional<Fit> fit_from_triangle(const System& system, const Factor& factor) {
  using Eigen::indexing::all;
  const Backend& backend = system.backend();
  const Array lower = backend.clone(MatrixXd(factor.r(all, factor.pivots).transpose()));
  const auto solve = [&](const MatrixView& right, Range) {
    const Array pivoted = backend.clone(MatrixXd(backend.download(right)(factor.pivots, all)));
    backend.cholesky_solve(lower, pivoted);
    MatrixXd z = MatrixXd::Zero(right.rows, right.cols);
    z(factor.pivots, all) = backend.download(pivoted);
    return backend.clone(z);
  };
  return if_sound(
      finish(system,
             {solve(right_sides(system), {}), VectorXd::Zero(system.rows.targets),
              gram_noise(float64) * factor.condition, factor.condition, solve, "cholesky"},
             factor.rank));
}

Fit fit_overlapping_terms(System system, const VectorXd& user_alphas) {
  if (!is_small(system.rows) && system.plan.gram == float64 && !system.wide()) {
    const Cholesky ridge(system, system.internal_alphas(user_alphas)[0]);
    if (auto fit =
            ridge.can_be_refined()
                ? if_sound(finish_from(system, ridge, solution(system, ridge), Fit::unknown_rank))
                : std::nullopt)
      return *std::move(fit);
  }
  return fit_one_penalty(std::move(system), user_alphas);
}

Fit fit_one_penalty(System system, const VectorXd& user_alphas) {
  if (system.is_kernel()) return fit_kernel_at(std::move(system), user_alphas);
  if (!system.covariates.span.empty()) return Decomposition(std::move(system)).fit(user_alphas);
  const double alpha = system.internal_alphas(user_alphas)[0];
  if (system.plan.gram == float32) {
    if (std::optional<Fit> fit = fit_from_gram(system, {system, alpha})) return *std::move(fit);
    system.raise_precision();
  }
  Factor decision;
  {
    const Cholesky ridge(system, alpha);
    if (std::optional<Fit> fit = fit_from_gram(system, ridge)) return *std::move(fit);
    decision = decide_rank(system);
    // A large enough penalty hides the directions that the rank decision drops.
    const Scalar input = system.rows.scalar;
    const bool hidden = ridge.condition() * rank_threshold(input) <= promise(input).coefficients;
    const Index lost = (system.metric.array() > 0).count() - decision.rank;
    std::optional<Fit> fit;
    if (alpha > 0 && (hidden || (lost == 0 && ridge.can_be_refined()))) {
      fit = if_sound(finish_from(system, ridge, solution(system, ridge), decision.rank));
    } else if (alpha > 0 && !system.wide() && !is_small(system.rows) &&
               system.covariate_terms.empty() && lost == decision.dependencies.count() &&
               4 * lost < system.order() && ridge.can_be_refined()) {
      fit = if_sound(fit_beside_dependencies(system, ridge, decision));
    }
    if (fit) return *std::move(fit);
  }
  if (const auto triangle = alpha == 0 ? full_triangle(system, decision) : std::nullopt) {
    if (std::optional<Fit> fit = fit_from_triangle(system, *triangle)) return *std::move(fit);
  }
  return Decomposition(std::move(system), std::move(decision)).fit(user_alphas);
}

}  // namespace ridgeback::engine
