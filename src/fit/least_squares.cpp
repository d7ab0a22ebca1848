#include "ridgeback/least_squares.hpp"

#include "fit/decomposition.hpp"
#include "fit/input.hpp"
#include "fit/one_penalty.hpp"
#include "linalg/products.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback {
namespace {

using namespace engine;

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
  bool graded = true;
  return linalg::svd(lower.transpose() * metric(varying).asDiagonal(), graded, host->workers())
      .values;
}

std::optional<LeastSquaresFit> fit_without_spectrum(const System& system) {
  const Cholesky factor(system, 0);
  if (!factor.proves_full_rank() ||
      gram_noise(system.plan.gram) * factor.condition() > promise(system.rows.scalar).validation) {
    return {};
  }
  Fit fit = fit_at_full_rank(system, factor);
  fit.degrees_of_freedom.setConstant(system.rows.targets,
                                     double(fit.rank + Index{system.objective.fit_intercept}));
  return {{std::move(fit),
           [gram = system.gram, metric = system.metric, unit = singular_value_unit(system)] {
             return VectorXd(unit * singular_values_from(gram, metric));
           }}};
}

LeastSquaresFit solve(System system) {
  if (!system.is_kernel() && system.covariate_terms.empty()) {
    if (auto result = fit_without_spectrum(system)) return *std::move(result);
    if (system.plan.gram == float32) {
      system.raise_precision();
      return solve(std::move(system));
    }
  }
  const Decomposition decomposition(std::move(system));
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
