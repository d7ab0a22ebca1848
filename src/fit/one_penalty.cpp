#include "fit/one_penalty.hpp"

#include <random>

#include "fit/decomposition.hpp"
#include "fit/kernel_side.hpp"
#include "fit/null_basis.hpp"
#include "fit/precision.hpp"
#include "fit/projection.hpp"

namespace ridgeback::engine {
namespace {

Array right_sides(const System& system) {
  return system.plan.few_targets ? system.right : project_targets(system, {}, float64);
}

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

/// About the most directions that the penalty alone can be holding. The map α(G + α)⁻¹ keeps their
/// length and shortens all others, which a few random vectors show.
double weak_directions(const System& system, const Cholesky& factor) {
  constexpr Index probes = 4;
  const VectorXd inverse = (system.metric.array() > 0).select(system.metric.cwiseInverse(), 0);
  std::minstd_rand bits;  // NOLINT(bugprone-random-generator-seed)
  const MatrixXd signs =
      MatrixXd::NullaryExpr(inverse.size(), probes, [&] { return bits() % 64 < 32 ? 1.0 : -1.0; });
  const Array images = factor.solve(system.backend().clone(MatrixXd(inverse.asDiagonal() * signs)));
  const double length =
      factor.alpha() * (inverse.asDiagonal() * system.backend().download(images)).norm();
  return std::min(std::pow(2 + 1.5 * length / std::sqrt(probes), 2), double(system.order()));
}

/// Whether the solution z would keep the promise even if the rank were to drop directions. Along
/// one, A is at most its rounding σ, and the coefficient is σ/α times the residual along it.
bool rank_is_moot(const System& system, const Cholesky& factor, const MatrixView& right,
                  const MatrixView& solution) {
  const Rows& rows = system.rows;
  const double alpha = factor.alpha();
  const Eigen::ArrayXXd z = system.backend().download(solution);
  const Eigen::ArrayXd explained =
      (z * system.backend().download(right).array()).colwise().sum().transpose();
  const Eigen::ArrayXd sizes = system.x.magnitude.cwiseProduct(system.term_metric);
  const double sigma = rank_threshold(rows.scalar) * sizes.maxCoeff();
  const double allowed = promise(rows.scalar).coefficients;
  const double widest = system.x.spread.cwiseProduct(system.term_metric).maxCoeff();
  if (system.wide()) {
    // Here z is the residual over α, and ‖θ‖² = zᵀy − α‖z‖².
    const Eigen::ArrayXd squares = z.square().colwise().sum().transpose();
    const double heaviest =
        rows.weighted ? system.backend().download(system.root_weights).maxCoeff() : 1;
    const double narrowest =
        (sizes > 0).select(system.x.spread.cwiseProduct(system.term_metric), widest).minCoeff();
    const double leak = sigma * heaviest * std::sqrt(double(rows.terms)) * widest / narrowest;
    return (leak * leak * squares <= allowed * allowed * (explained - alpha * squares)).all();
  }
  // Rounding does not know y, so its directions take their even share of the residual.
  const Eigen::ArrayXd total = total_squares(system);
  const Eigen::ArrayXd residuals =
      (total - explained).max(100 * gram_noise(system.plan.gram) * total) *
      weak_directions(system, factor) / double(rows.positive_rows);
  const Eigen::ArrayXd norms =
      (z.colwise() * system.x.spread.array()).matrix().colwise().norm().transpose();
  return (widest * sigma * (rows.total_weight * residuals).sqrt() <= allowed * alpha * norms).all();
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
  const auto has_full_rank = [&] { return Cholesky(system, 0).proves_full_rank(); };
  const bool proof_is_cheap =
      is_small(system.rows) || !system.plan.few_targets || system.length() >= 8 * system.order();
  if (proof_is_cheap && has_full_rank()) return fit_at_full_rank(system, factor);
  if (!is_small(system.rows) && system.covariate_terms.empty()) {
    const Array right = right_sides(system), z = factor.solve(right);
    if (rank_is_moot(system, factor, right, z)) {
      Fit fit = finish_from(system, factor, z, Fit::unknown_rank);
      if (fit.report.accuracy_warning.empty()) return fit;
    }
  }
  if (!proof_is_cheap && has_full_rank()) return fit_at_full_rank(system, factor);
  return {};
}

/// Ridge among the coefficients that are orthogonal to the dependencies, which is ridge at the
/// rank.
Fit fit_beside_dependencies(const System& system, const Cholesky& factor, const Factor& decision) {
  const Backend& backend = system.backend();
  const MatrixXd null = null_basis(system, decision.dependencies);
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
      return finish(system, {.z = solution(system, ridge), .method = "cholesky"},
                    Fit::unknown_rank);
    system.raise_precision();  // Makes the Gram matrix again.
  }
  return Decomposition(std::move(system)).fit(user_alphas);
}

}  // namespace

Fit fit_at_full_rank(const System& system, const Cholesky& factor) {
  return finish_from(system, factor, solution(system, factor), (system.metric.array() > 0).count());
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
    if (alpha > 0 && (hidden || (lost == 0 && ridge.can_be_refined())))
      return finish_from(system, ridge, solution(system, ridge), decision.rank);
    if (alpha > 0 && !system.wide() && !is_small(system.rows) && system.covariate_terms.empty() &&
        lost == decision.dependencies.cols() && 4 * lost < system.order() && ridge.can_be_refined())
      return fit_beside_dependencies(system, ridge, decision);
  }
  return Decomposition(std::move(system), std::move(decision)).fit(user_alphas);
}

}  // namespace ridgeback::engine
