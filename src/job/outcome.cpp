#include "job/outcome.hpp"

#include <limits>
#include <tuple>
#include <utility>

#include "fit/outlying_rows.hpp"
#include "report/text.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::job {
namespace {

/// A score at the model's penalties, on the options' folds or else by leave-one-out, and its
/// standard error. As in a curve, lower is better.
std::pair<Eigen::VectorXd, Eigen::VectorXd> held_out(const Path& path, const Outcome& outcome,
                                                     Score score) {
  const Model& model = outcome.fit.model;
  if (path.rows() < 2) {
    const auto unknown =
        Eigen::VectorXd::Constant(model.targets(), std::numeric_limits<double>::quiet_NaN());
    return {unknown, unknown};
  }
  const bool is_shared = (model.lambdas.array() == model.lambdas[0]).all();
  const double* lambdas = model.lambdas.data();
  const Index count = is_shared ? 1 : model.targets();
  const std::vector<Outlier> outliers = engine::never_held_out(outcome.fit);
  const Tuning tuning{.grid = Penalties::lambda({lambdas, lambdas + count}),
                      .folds = engine::never_testing(outcome.options.tuning.folds, outliers),
                      .score = score};
  const bool has_folds = !tuning.folds.splits.empty();
  Curve curve;
  if (!has_folds && !outliers.empty()) {
    curve =
        engine::leave_others_out(path.decomposition(), outliers, model.alphas.head(count), score);
  } else if (!has_folds && score == Score::squared_error) {
    curve = path.validate(Criterion::leave_one_out, tuning.grid);
  } else {
    curve = path.tune(tuning).selection->curve;
  }
  if (is_shared) return {curve.scores.transpose(), curve.standard_errors.transpose()};
  return {curve.scores.diagonal(), curve.standard_errors.diagonal()};
}

void assess(const Path& path, Outcome& outcome) {
  std::tie(outcome.held_out_mse, outcome.held_out_mse_errors) =
      held_out(path, outcome, Score::squared_error);
}

/// The options, with five shuffled folds if they have none.
Options with_folds(Options options, Index rows, std::uint64_t seed) {
  if (Folds& folds = options.tuning.folds; folds.splits.empty() && rows >= 2)
    folds = Folds::shuffled(rows, std::min<Index>(rows, 5), seed);
  return options;
}

/// What `solve` fits with the options, with its held-out errors in its selection. For those, given
/// penalties are tuned as a grid.
template <class Solve>
auto fit_and_judge(const Options& options, Index rows, const Solve& solve) {
  if (options.penalty.values.empty() || rows < 2) return solve(options);
  Options as_grid = options;
  as_grid.tuning.grid = std::exchange(as_grid.penalty, {});
  auto judged = solve(as_grid);
  if (options.penalty.values.size() == 1) return judged;
  // Each target has its own, and may not choose another's.
  auto given = solve(options);
  Selection& selection = given.selection.emplace(std::move(judged.selection.value()));
  selection.scores = selection.curve.scores.diagonal();
  selection.standard_errors = selection.curve.standard_errors.diagonal();
  return given;
}

}  // namespace

std::vector<Outlier> Outcome::never_held_out() const {
  return wild_rows.empty() ? engine::never_held_out(fit) : wild_rows;
}

std::string Outcome::dominant_error(Index target) const {
  // What an outlying cell spoils is counted as noise, which no better feature would lower.
  return ridgeback::dominant_error(risk.noise[target], risk.bias(target), risk.variance(target),
                                   risk.spare_rows,
                                   outliers.empty() ? "" : "check the outlying cells first");
}

Outcome fit_and_assess(const Path& path, const Options& options, Index rows_read) {
  const bool is_tuned = options.penalty.values.empty();
  Outcome outcome{.options = options,
                  .fit = is_tuned ? path.tune(options.tuning) : path.fit(options.penalty),
                  .rows_read = rows_read};
  const Score score = options.tuning.score;
  if (is_tuned && options.tuning.criterion != Criterion::evidence &&
      score == Score::squared_error) {
    outcome.held_out_by = options.tuning.criterion;
    outcome.held_out_mse = outcome.fit.selection->scores;
    outcome.held_out_mse_errors = outcome.fit.selection->standard_errors;
  } else {
    assess(path, outcome);
  }
  if (score != Score::squared_error) {
    const std::optional<Selection>& selection = outcome.fit.selection;
    std::tie(outcome.held_out_scores, outcome.held_out_score_errors) =
        selection ? std::pair(selection->scores, selection->standard_errors)
                  : held_out(path, outcome, score);
    if (score != Score::absolute_error) outcome.held_out_scores *= -1;
  }
  outcome.folds = std::ssize(options.tuning.folds.splits);
  if (outcome.folds > 0) outcome.held_out_by = outcome.options.tuning.criterion = Criterion::folds;
  outcome.risk = estimate_risk(path, outcome.fit.model);
  if (is_tuned) outcome.risk_curve = estimate_risk(path, outcome.fit.selection->curve.lambdas);
  return outcome;
}

Outcome fit_and_assess(const Data& data, KernelOptions kernel, const Options& options) {
  const KernelFit found = fit_and_judge(
      options, data.x.rows, [&](const Options& own) { return fit_kernel(data, kernel, own); });
  Outcome outcome{.options = options, .fit = Fit(found), .rows_read = data.x.rows};
  if (const auto& selection = found.selection;
      selection && selection->curve.criterion != Criterion::evidence) {
    outcome.held_out_by = outcome.options.tuning.criterion = selection->curve.criterion;
    outcome.held_out_mse = selection->scores;
    outcome.held_out_mse_errors = selection->standard_errors;
    outcome.folds = selection->curve.folds;
  } else {
    kernel.kernel = found.kernel;
    assess(Path(data, kernel_objective(data, kernel, options), options.execution), outcome);
  }
  if (!options.penalty.values.empty()) outcome.fit.selection.reset();
  if (found.degrees_of_freedom.size() == 0) {
    outcome.fit.degrees_of_freedom.setConstant(data.y.cols,
                                               std::numeric_limits<double>::quiet_NaN());
  }
  const Eigen::VectorXd& tried = found.gammas;
  if (!kernel.gammas.empty() &&
      (found.kernel.gamma == tried.minCoeff() || found.kernel.gamma == tried.maxCoeff())) {
    outcome.warnings.emplace_back(
        "the best gamma is at an end of those given\nhint: add more, or give none to search");
  }
  return outcome;
}

Outcome outcome_of_iteration(Fit fit, const Options& options, Index rows_read) {
  const Eigen::VectorXd none =
      Eigen::VectorXd::Constant(fit.model.targets(), std::numeric_limits<double>::quiet_NaN());
  Outcome outcome{.options = options,
                  .rows_read = rows_read,
                  .held_out_by = Criterion::folds,
                  .held_out_mse = fit.selection ? fit.selection->scores : none,
                  .held_out_mse_errors = fit.selection ? fit.selection->standard_errors : none,
                  .folds = fit.selection ? fit.selection->curve.folds : 0};
  outcome.options.tuning.criterion = Criterion::folds;
  if (!options.penalty.values.empty()) fit.selection.reset();
  fit.degrees_of_freedom = none;
  if (fit.model.l1_ratio == 1) {
    // The size of the lasso's support is an unbiased estimate of them.
    const Eigen::ArrayXXd theta = fit.model.coefficients.to_eigen();
    fit.degrees_of_freedom =
        (theta != 0).cast<double>().colwise().sum() + double(options.objective.fit_intercept);
  }
  outcome.fit = std::move(fit);
  return outcome;
}

Outcome fit_by_gradients(const Data& data, const Options& options, std::uint64_t seed) {
  Options tuned = with_folds(options, data.x.rows, seed);
  tuned.solver = Solver::conjugate_gradients;
  const auto solve = [&](const Options& own) { return fit(data, own); };
  return outcome_of_iteration(fit_and_judge(tuned, data.x.rows, solve), options, data.x.rows);
}

Outcome fit_positive_ridge(const Data& data, const Options& options, std::uint64_t seed) {
  Fit result = fit(data, options);
  if (data.x.rows >= 2) {
    Options as_net = with_folds(options, data.x.rows, seed);
    // Without absolute values, the elastic net's alpha is ridge's λ.
    as_net.penalty = Penalties::alpha({result.model.lambdas[0]});
    const Fit assessed = tune_lasso(data, as_net.tuning.folds, lasso_options(as_net, {0})).fit;
    result.selection = assessed.selection;
    if (result.report.accuracy_warning.empty()) result.report = assessed.report;
  }
  return outcome_of_iteration(std::move(result), options, data.x.rows);
}

Outcome fit_elastic_net(const Data& data, const Options& options,
                        const std::vector<double>& l1_ratios, std::uint64_t seed) {
  const LassoOptions settings = lasso_options(options, l1_ratios);
  const Index rows = data.x.rows;
  if (options.penalty.values.empty() && rows < 2)
    throw InvalidInput("choosing the penalty needs 2 rows or more\nhint: give one penalty");
  if (rows < 2) return outcome_of_iteration(fit_lasso(data, settings), options, rows);
  const Tuning tuning = with_folds(options, rows, seed).tuning;
  return outcome_of_iteration(
      tune_lasso(data, tuning.folds, settings, tuning.one_standard_error).fit, options, rows);
}

LassoOptions lasso_options(const Options& options, std::vector<double> l1_ratios) {
  return {.objective = options.objective,
          .l1_ratios = std::move(l1_ratios),
          .positive = options.positive,
          .penalties = options.penalty.values.empty() ? options.tuning.grid : options.penalty,
          .iteration = options.iteration,
          .execution = options.execution,
          .weigh_folds = options.tuning.weigh_folds};
}

std::vector<std::string> warnings_of(const Outcome& outcome) {
  const Fit& fit = outcome.fit;
  std::vector<std::string> all = outcome.warnings;
  if (!fit.report.accuracy_warning.empty()) all.push_back(fit.report.accuracy_warning);
  if (!fit.selection) return all;
  const bool per_target = outcome.options.tuning.per_target;
  for (Index target = 0; target < (per_target ? fit.model.targets() : 1); ++target) {
    const Edge edge = fit.selection->edges[target];
    if (edge == Edge::inside) continue;
    all.push_back(report::join(
        "the best penalty",
        per_target ? " for " + report::quote(fit.model.target_names[target]) : "", " is the ",
        edge == Edge::lowest ? "lowest" : "highest",
        " of those tried, at the edge of the grid\nhint: add ",
        edge == Edge::lowest ? "lower" : "higher", " values",
        fit.model.l1_ratio ? " with --lambda" : ", or give none to search the whole range"));
  }
  return all;
}

}  // namespace ridgeback::job
