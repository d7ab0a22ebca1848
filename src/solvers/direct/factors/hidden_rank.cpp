#include "solvers/direct/factors/hidden_rank.hpp"

#include <cmath>
#include <random>

#include "solvers/direct/factors/precision.hpp"
#include "solvers/direct/factors/projection.hpp"

namespace ridgeback::engine {
namespace {

/// The terms' deviations, in the penalty's metric.
Eigen::ArrayXd spreads(const System& system) {
  return system.x.spread.cwiseProduct(system.term_metric);
}

/// The most that A can be along a direction that the rank drops, in the penalty's metric.
double largest_dropped(const System& system) {
  const Rows& rows = system.rows;
  const double entry =
      rank_threshold(rows.scalar) * system.x.magnitude.cwiseProduct(system.term_metric).maxCoeff();
  if (!system.wide()) return entry * std::sqrt(rows.total_weight);
  return entry * system.host_roots().maxCoeff() * std::sqrt(double(rows.terms));
}

/// zᵀ·right for each target.
Eigen::ArrayXd explained_by(const System& system, const MatrixXd& z, const MatrixView& right) {
  return z.cwiseProduct(system.backend().download(right)).colwise().sum().transpose();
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

}  // namespace

std::optional<Index> rank_under_penalty(const System& system, double largest, double alpha) {
  const Rows& rows = system.rows;
  if (!(alpha > 0 && largest > 0) || is_small(rows) || rows.is_kernel ||
      !system.covariate_terms.empty() || system.plan.gram == float32 ||
      endangers_validation(system, gram_noise(float64) * (1 + largest / alpha))) {
    return {};
  }
  if (has_full_rank(system)) return (system.metric.array() > 0).count();
  // Dropping directions moves a row's prediction by σ/α times its length, relative to a residual.
  const double row_length = spreads(system).matrix().norm();
  if (endangers_validation(system, largest_dropped(system) * row_length / alpha)) return {};
  return Fit::unknown_rank;
}

double least_hiding_alpha(const System& system, double largest) {
  constexpr double margin = 2;  // A fold's rows may ask for more than all do.
  const Eigen::ArrayXd all = spreads(system);
  std::vector<double> sizes;
  std::ranges::copy_if(all, std::back_inserter(sizes), [](double size) { return size > 0; });
  if (sizes.empty() || system.rows.is_kernel || !system.covariate_terms.empty()) return 0;
  const double rounding =
      std::max(gram_noise(float64) * largest, largest_dropped(system) * all.matrix().norm());
  const double alpha = margin * rounding / promise(system.rows.scalar).validation;
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  return alpha <= 0.1 * double(system.length()) * *middle * *middle ? alpha : 0;
}

bool rank_is_moot(const System& system, const Cholesky& factor, const MatrixView& right,
                  const MatrixView& solution) {
  const Rows& rows = system.rows;
  if (system.wide())
    return rank_is_moot_on_rows(system, VectorXd::Constant(rows.targets, factor.alpha()), solution);
  const MatrixXd z = system.backend().download(solution);
  return rank_is_moot_on_terms(
      system, VectorXd::Constant(rows.targets, factor.alpha()), z,
      (total_squares(system).array() - explained_by(system, z, right))
              .max(100 * gram_noise(system.plan.gram) * total_squares(system).array()) *
          weak_directions(system, factor));
}

bool rank_is_moot_on_terms(const System& system, const VectorXd& alphas, const MatrixXd& z,
                           const Eigen::ArrayXd& weak_squares) {
  // A direction that only rounding made is independent of y, so its expected squared projection is
  // the residual sum of squares divided by the number of rows.
  const Eigen::ArrayXd residuals = weak_squares / double(system.rows.positive_rows);
  const Eigen::ArrayXd norms = (system.x.spread.asDiagonal() * z).colwise().norm().transpose();
  return (spreads(system).maxCoeff() * largest_dropped(system) * residuals.sqrt() <=
          promise(system.rows.scalar).coefficients * alphas.array() * norms)
      .all();
}

bool rank_is_moot_on_rows(const System& system, const VectorXd& alphas,
                          const MatrixView& solution) {
  // Here z is the residual over α, and ‖θ‖² = zᵀy − α‖z‖².
  const MatrixXd z = system.backend().download(solution);
  const Eigen::ArrayXd squares = z.colwise().squaredNorm().transpose();
  const Eigen::ArrayXd sizes = spreads(system);
  const double widest = sizes.maxCoeff(), narrowest = (sizes > 0).select(sizes, widest).minCoeff();
  const double leak =
      largest_dropped(system) * widest / narrowest / promise(system.rows.scalar).coefficients;
  return (leak * leak * squares <=
          explained_by(system, z, right_sides(system)) - alphas.array() * squares)
      .all();
}

}  // namespace ridgeback::engine
