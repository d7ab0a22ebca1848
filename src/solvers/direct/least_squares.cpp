#include "ridgeback/least_squares.hpp"

#include "linalg/products.hpp"
#include "ridgeback/error.hpp"
#include "solvers/direct/decomposition.hpp"
#include "solvers/direct/one_penalty.hpp"
#include "system/input.hpp"

namespace ridgeback {
namespace {

using namespace engine;

/// Each to nearly every digit, however the triangle's columns are scaled.
VectorXd singular_values_of(const MatrixXd& triangle) {
  const auto host = linalg::make_backend({}, std::pow(double(triangle.cols()), 3));
  bool graded = true;
  return linalg::svd(triangle, graded, host->workers()).values;
}

/// For a Gram matrix that is well conditioned after scaling.
VectorXd singular_values_from(const MatrixView& gram, const VectorXd& metric) {
  std::vector<Index> varying;
  for (Index j = 0; j < metric.size(); ++j) {
    if (metric[j] > 0) varying.push_back(j);
  }
  if (varying.empty()) return {};
  const auto host = linalg::make_backend({}, std::pow(double(varying.size()), 3));
  MatrixXd lower = gram.to_eigen()(varying, varying);
  const MatrixXd vectors = metric(varying).asDiagonal() * lower * metric(varying).asDiagonal();
  VectorXd values;
  if (host->eigensystem(vectors, values) && 1e5 * values[0] > values.maxCoeff())
    return values.reverse().cwiseSqrt();
  if (!host->cholesky(lower)) throw Error("a positive definite matrix lost its Cholesky factor");
  return singular_values_of(lower.transpose() * metric(varying).asDiagonal());
}

LeastSquaresFit at_full_rank(const System& system, Fit fit, std::function<VectorXd()> values) {
  fit.degrees_of_freedom.setConstant(system.rows.targets,
                                     double(fit.rank + Index{system.objective.fit_intercept}));
  return {std::move(fit), [values = std::move(values), unit = singular_value_unit(system)] {
            return VectorXd(unit * values());
          }};
}

std::optional<LeastSquaresFit> fit_without_spectrum(const System& system) {
  const Cholesky factor(system, 0);
  if (!factor.proves_full_rank() ||
      gram_noise(system.plan.gram) * factor.condition() > promise(system.rows.scalar).validation) {
    return {};
  }
  std::optional<Fit> fit = fit_at_full_rank(system, factor);
  if (!fit) return {};
  return at_full_rank(system, *std::move(fit), [gram = system.gram, metric = system.metric] {
    return singular_values_from(gram, metric);
  });
}

LeastSquaresFit solve(System system) {
  std::optional<Factor> decision;
  if (!system.is_kernel() && system.covariate_terms.empty()) {
    if (auto result = fit_without_spectrum(system)) return *std::move(result);
    if (system.plan.gram == float32) {
      system.raise_precision();
      return solve(std::move(system));
    }
    decision = decide_rank(system);
    if (const auto factor = full_triangle(system, *decision)) {
      const MatrixXd scaled =
          (factor->r * system.metric.asDiagonal()).eval()(Eigen::indexing::all, factor->pivots);
      if (std::optional<Fit> fit = fit_from_triangle(system, *factor))
        return at_full_rank(system, *std::move(fit),
                            [scaled] { return singular_values_of(scaled); });
    }
  }
  const Decomposition decomposition(std::move(system), std::move(decision));
  const VectorXd values = decomposition.singular_values();
  return {decomposition.fit(VectorXd::Zero(decomposition.system.rows.targets)),
          [values] { return VectorXd(values); }};
}

}  // namespace

LeastSquaresFit fit_least_squares(const Data& data, const Objective& objective,
                                  const Execution& execution) {
  const Rows rows = checked_rows(data, objective, execution);
  Plan direct = plan(rows, objective.fit_intercept, Purpose::one_penalty);
  if (rows.scalar == float64) direct.gram = float64;
  LeastSquaresFit result = solve(System(rows, objective, direct));
  result.fit.model.alphas = result.fit.model.lambdas = VectorXd::Zero(rows.targets);
  return result;
}

}  // namespace ridgeback
