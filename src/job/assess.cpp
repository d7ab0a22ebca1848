#include "job/assess.hpp"

#include <tuple>
#include <utility>

#include "system/input.hpp"
#include "validation/outlying_rows.hpp"
#include "validation/scores.hpp"

namespace ridgeback::job {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

/// A score for each target and its standard error. As in a curve, lower is better.
using Scores = std::pair<VectorXd, VectorXd>;

void set_figures(Outcome& outcome, const std::function<Scores(Score)>& scores_by) {
  std::tie(outcome.held_out_mse, outcome.held_out_mse_errors) = scores_by(Score::squared_error);
  const Score score = outcome.options.tuning.score;
  if (score == Score::squared_error) return;
  std::tie(outcome.held_out_scores, outcome.held_out_score_errors) = scores_by(score);
  if (score != Score::absolute_error) outcome.held_out_scores *= -1;
}

/// Each target's at the point of the curve that is nearest to its penalty.
Scores scores_at(const Curve& curve, const VectorXd& alphas) {
  Scores found{VectorXd(alphas.size()), VectorXd(alphas.size())};
  for (Index k = 0, point = 0; k < alphas.size(); ++k) {
    (curve.alphas.array() - alphas[k]).abs().minCoeff(&point);
    found.first[k] = curve.scores(point, k);
    found.second[k] = curve.standard_errors(point, k);
  }
  return found;
}

}  // namespace

void leave_unassessed(Outcome& outcome, bool leaves_one_out) {
  Fit& fit = outcome.fit;
  const VectorXd unknown = VectorXd::Constant(fit.model.targets(), NAN);
  outcome.held_out_mse = outcome.held_out_mse_errors = unknown;
  Tuning& tuning = outcome.options.tuning;
  outcome.folds = std::ssize(tuning.folds.splits);
  if (outcome.folds == 0 && fit.selection) outcome.folds = fit.selection->curve.folds;
  if (outcome.folds > 0 || !leaves_one_out) tuning.criterion = Criterion::folds;
  if (tuning.criterion != Criterion::evidence) outcome.held_out_by = tuning.criterion;
  if (fit.degrees_of_freedom.size() == 0) fit.degrees_of_freedom = unknown;
  if (fit.model.l1_ratio == 1) {
    // The size of the lasso's support is an unbiased estimate of them.
    const Eigen::ArrayXXd theta = fit.model.coefficients.to_eigen();
    fit.degrees_of_freedom = (theta != 0).cast<double>().colwise().sum() +
                             double(outcome.options.objective.fit_intercept);
  }
}

void assess(Outcome& outcome, const std::function<Curve(const Tuning&)>& judge) {
  const Tuning& own = outcome.options.tuning;
  const std::optional<Selection>& selection = outcome.fit.selection;
  const VectorXd& alphas = outcome.fit.model.alphas;
  const Index distinct = (alphas.array() == alphas[0]).all() ? 1 : alphas.size();
  set_figures(outcome, [&](Score score) -> Scores {
    if (selection && own.score == score && own.criterion != Criterion::evidence)
      return {selection->scores, selection->standard_errors};
    const Curve curve =
        judge({.grid = Penalties::alpha({alphas.begin(), alphas.begin() + distinct}),
               .folds = never_testing(own.folds, engine::never_held_out(outcome.fit)),
               .score = score,
               .weigh_folds = own.weigh_folds});
    return scores_at(curve, alphas);
  });
}

Curve curve_on_path(const Path& path, const Tuning& tuning, const Fit& fit) {
  const std::vector<Outlier> outliers = engine::never_held_out(fit);
  const std::vector<double>& alphas = tuning.grid.values;
  if (tuning.folds.splits.empty() && !outliers.empty()) {
    return engine::leave_others_out(path.decomposition(), outliers,
                                    VectorXd::Map(alphas.data(), std::ssize(alphas)), tuning.score);
  }
  if (tuning.folds.splits.empty() && tuning.score == Score::squared_error)
    return path.validate(Criterion::leave_one_out, tuning.grid);
  return path.tune(tuning).selection.value().curve;
}

void assess_on_path(const Path& path, Outcome& outcome) {
  if (path.rows() >= 2)
    assess(outcome, [&](const Tuning& tuning) { return curve_on_path(path, tuning, outcome.fit); });
  outcome.risk = estimate_risk(path, outcome.fit.model);
  if (outcome.held_out_mse.allFinite()) outcome.risk.add_new_rows(outcome.held_out_mse.transpose());
  if (outcome.risk.spare_rows == 0 && outcome.fit.model.targets() <= 64)
    outcome.shares = path.variance_shares();
  if (!outcome.fit.selection) return;
  const Curve& curve = outcome.fit.selection->curve;
  outcome.risk_curve = estimate_risk(path, curve.lambdas);
  if (curve.score == Score::squared_error && curve.criterion != Criterion::evidence)
    outcome.risk_curve.add_new_rows(curve.scores);
}

void forecast(const Path* path, Outcome& outcome) {
  constexpr Index most_targets = 64, fewest_rows = 10;
  const Fit& fit = outcome.fit;
  if (fit.model.targets() > most_targets || fit.rows < fewest_rows ||
      !outcome.held_out_mse.allFinite() || !outcome.held_out_mse_errors.allFinite())
    return;
  std::vector<StatedError> errors;
  errors.reserve(fit.model.targets());
  for (Index k = 0; k < fit.model.targets(); ++k)
    errors.push_back({outcome.held_out_mse[k], outcome.held_out_mse_errors[k]});
  if (path != nullptr && outcome.has_risk()) {
    outcome.more_rows = forecast_errors(*path, fit.model.lambdas, errors);
  } else if (fit.degrees_of_freedom.allFinite()) {
    for (Index k = 0; k < fit.model.targets(); ++k)
      outcome.more_rows.push_back(forecast_errors(fit.rows, fit.degrees_of_freedom[k], errors[k]));
  }
}

void assess_predictions(const Data& data, const MatrixXd& predictions, Outcome& outcome) {
  const Options& options = outcome.options;
  const MatrixXd observed = data.y.to_eigen();
  MatrixXd errors = observed - predictions;
  VectorXd weights = VectorXd::Ones(errors.rows());
  if (!data.weights.empty()) weights = data.weights.to_eigen();
  // Each target counts by its share of its own variance.
  const Eigen::ArrayXd variances = outcome.fit.target_variances;
  const auto losses = [&](const MatrixXd& of) -> Eigen::ArrayXd {
    return weights.cwiseProduct(of.cwiseAbs2() * (variances > 0).select(1 / variances, 0).matrix());
  };
  outcome.wild_rows = engine::wild_rows(
      engine::outlying_rows(engine::checked_rows(data, options.objective, options.execution),
                            {data::Part::terms}),
      losses(errors), losses(observed.rowwise() - observed.colwise().mean()));
  weights = errors.col(0).array().isNaN().select(0, weights);
  for (const Outlier& wild : outcome.wild_rows) weights[wild.row] = 0;
  if (weights.sum() == 0) return;

  const engine::Rows tested =
      engine::checked_rows({data.y, data.y, weights}, {}, {.threads = options.execution.threads});
  const engine::Columns y = engine::measure(tested, data::Part::targets, true);
  for (Index k = 0; k < errors.cols(); ++k)
    errors.col(k) = (weights.array() > 0).select(errors.col(k) / y.unit[k], 0);
  set_figures(outcome, [&](Score score) -> Scores {
    const engine::Averages found = engine::Judged{tested, y}.scores_of_errors(score, errors);
    return {found.means.transpose(), found.standard_errors.transpose()};
  });
}

}  // namespace ridgeback::job
