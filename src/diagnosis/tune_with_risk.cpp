#include "ridgeback/diagnosis.hpp"
#include "solvers/iterate.hpp"
#include "system/input.hpp"
#include "validation/tuning.hpp"

namespace ridgeback {

FitWithRisk tune_with_risk(const Data& data, const Options& options) {
  constexpr Index most_targets = 64;
  if (data.y.cols > most_targets || !options.tuning.folds.splits.empty())
    return {fit(data, options)};
  const engine::Rows rows = engine::checked_rows(data, options.objective, options.execution);
  if (auto iterated = engine::fit_by_iteration(rows, options)) return {*std::move(iterated)};
  if (!engine::tunes_without_path(rows, options.objective, options.tuning)) {
    const Path path(rows, options.objective);
    FitWithRisk found{path.tune(options.tuning)};
    found.risk = estimate_risk(path, found.fit.model);
    found.risk_curve = estimate_risk(path, found.fit.selection->curve.lambdas);
    return found;
  }
  FitWithRisk found{engine::tune(rows, options.objective, options.tuning)};
  if (found.fit.rank + Index{options.objective.fit_intercept} < found.fit.rows) return found;
  // Wide data of full rank have no row to spare for σ².
  const auto unknown = [&](Index penalties) {
    const Eigen::MatrixXd table = Eigen::MatrixXd::Constant(penalties, rows.targets, NAN);
    return RiskEstimate{0, table.row(0), table, table, table, table};
  };
  found.risk = unknown(1);
  found.risk_curve = unknown(found.fit.selection->curve.alphas.size());
  return found;
}

}  // namespace ridgeback
