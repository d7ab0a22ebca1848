#include "ridgeback/diagnosis.hpp"
#include "solvers/gaps.hpp"
#include "solvers/iterate.hpp"
#include "system/input.hpp"
#include "validation/copies.hpp"
#include "validation/tuning.hpp"

namespace ridgeback {

namespace {

FitWithRisk tune_as_given(const Data& data, const Options& options) {
  const engine::Rows rows = engine::checked_rows(data, options.objective, options.execution);
  if (auto iterated = engine::fit_by_iteration(rows, options)) return {*std::move(iterated)};
  if (!engine::tunes_without_path(rows, options.objective, options.tuning)) {
    const Path path(rows, options.objective);
    return with_risk(path, path.tune(options.tuning));
  }
  FitWithRisk found;
  found.fit =
      engine::tune_without_folds(rows, options.objective, options.tuning, nullptr, &found.shares);
  if (found.fit.rank + Index{options.objective.fit_intercept} < found.fit.rows) return found;
  // Wide data of full rank have no row to spare for σ².
  const auto unknown = [&](Index penalties) {
    const Eigen::MatrixXd table = Eigen::MatrixXd::Constant(penalties, rows.targets, NAN);
    return RiskEstimate{0, table.row(0), table, table, table, table, table};
  };
  found.risk = unknown(1);
  found.risk_curve = unknown(found.fit.selection->curve.alphas.size());
  return found;
}

}  // namespace

FitWithRisk with_risk(const Path& path, Fit fit) {
  const Selection& selection = fit.selection.value();
  const Curve& curve = selection.curve;
  RiskEstimate risk = estimate_risk(path, fit.model), along = estimate_risk(path, curve.lambdas);
  if (curve.score == Score::squared_error && curve.criterion != Criterion::evidence) {
    risk.add_new_rows(selection.scores.transpose());
    along.add_new_rows(curve.scores);
  }
  VarianceShares shares =
      fit.term_deviations.size() + 1 >= path.rows() ? path.variance_shares() : VarianceShares();
  return {std::move(fit), std::move(risk), std::move(along), std::move(shares)};
}

FitWithRisk tune_with_risk(const Data& data, const Options& options) {
  constexpr Index most_targets = 64;
  if (data.y.cols > most_targets || !options.tuning.folds.splits.empty() || engine::has_gaps(data))
    return {fit(data, options)};
  FitWithRisk found = engine::with_copies_merged(
      data, options, [&](const Data& rows) { return tune_as_given(rows, options); });
  // A grid leaves copies as they are, and their agreement would pass for an absence of noise.
  if (found.shares.noise.size() > 0 && !options.tuning.grid.values.empty() &&
      find_copies(data, options.execution).count > 0)
    found.shares = {};
  return found;
}

}  // namespace ridgeback
