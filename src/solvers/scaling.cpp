#include "solvers/scaling.hpp"

#include "ridgeback/error.hpp"
#include "system/standardise.hpp"

namespace ridgeback::engine {

Report report_of(const Rows& rows, const char* method) {
  return {.side = "columns", .method = method, .threads = rows.backend->workers()};
}

Scaling::Side::Side(Columns measured, double noise)
    : columns(std::move(measured)),
      centres(columns.shift + columns.offset),
      spreads(columns.spread.cwiseProduct(columns.unit)),
      inverse_spreads((columns.spread.array() > noise * columns.magnitude.array())
                          .select(spreads.cwiseInverse(), 0)) {}

Scaling::Scaling(Columns terms, Columns targets, const Objective& objective, Scalar input,
                 std::optional<Index> first_unscaled)
    : objective(objective),
      x(std::move(terms), rank_threshold(input)),
      y(std::move(targets), 0),
      penalty_scales(x.inverse_spreads),
      factors(objective.penalty_factors) {
  if (factors.size() == 0) factors.setOnes(penalty_scales.size());
  penalty_scales *= standardising_scales(x.columns, objective, input, first_unscaled).array();
  x.inverse_spreads = (penalty_scales > 0).select(x.inverse_spreads, 0);
}

VectorXd Scaling::to_user(const VectorXd& u, Index target) const {
  return u.cwiseProduct(x.inverse_spreads) * y.spreads[target];
}

VectorXd Scaling::from_user(const VectorXd& theta, Index target) const {
  return (x.inverse_spreads.array() > 0)
      .select(theta.cwiseProduct(x.spreads) * y.inverse_spreads[target], 0);
}

Fit Scaling::fit(const Rows& rows, const MatrixXd& theta, const char* method) const {
  Fit result{.rows = rows.positive_rows,
             .total_weight = rows.user_weight(),
             .rank = Fit::unknown_rank,
             .term_deviations = x.columns.deviation.cwiseProduct(x.columns.unit),
             .target_variances = y.spreads.cwiseAbs2(),
             .report = report_of(rows, method)};
  Model& model = result.model;
  model.degree = objective.degree;
  model.map = objective.map;
  model.coefficients = rows.backend->clone(theta, rows.scalar);
  model.intercepts.resize(theta.cols());
  for (Index k = 0; k < theta.cols(); ++k) model.intercepts[k] = intercept(theta.col(k), k);
  if (!model.intercepts.allFinite() || !model.coefficients.to_eigen().allFinite()) {
    throw InvalidInput("the coefficients overflow; bring X and y to more similar scales");
  }
  return result;
}

}  // namespace ridgeback::engine
