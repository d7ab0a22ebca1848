#include "job/known_groups.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "fit/outlying_rows.hpp"

namespace ridgeback::job {
namespace {

using Eigen::VectorXd;

/// Target k's λ, moved from the selection's best down the curve, and at most to `wanted`.
double lowered(const Selection& selection, Index k, bool per_target, double wanted) {
  const Curve& curve = selection.curve;
  const VectorXd scores = per_target ? curve.scores.col(k) : curve.joint_scores();
  const VectorXd errors = per_target ? curve.standard_errors.col(k) : curve.joint_standard_errors();
  Index best = 0;
  scores.minCoeff(&best);
  std::vector<Index> falling(scores.size());
  std::iota(falling.begin(), falling.end(), 0);
  std::ranges::sort(falling, std::greater{}, [&](Index l) { return curve.lambdas[l]; });
  double lambda = selection.best_lambdas[k];
  for (const Index l : falling) {
    if (curve.lambdas[l] >= lambda) continue;
    if (lambda <= wanted || scores[l] > scores[best] + errors[best]) break;
    lambda = std::max(curve.lambdas[l], wanted);
  }
  return lambda;
}

}  // namespace

std::optional<Data> with_every_level(const TableJob& job) {
  const table::PlainTerms* plain = job.encoding->plain();
  const Objective& objective = job.options.objective;
  if (!job.group || job.options.penalty.values != std::vector{0.0} || plain == nullptr ||
      !plain->has_reference(*job.group) || objective.map || objective.penalty_factors.size() > 0)
    return {};
  auto terms = std::make_shared<table::PlainTerms>(job.table->schema(), table::Coding::every_level);
  return Data{Design(encoded_rows(job.table->cells(), std::move(terms))), job.data.y,
              job.data.weights};
}

void solve_for_known_groups(TableJob& job, const std::function<Outcome&()>& solve) {
  Options& options = job.options;
  Tuning& tuning = options.tuning;
  if (!job.group || !options.penalty.values.empty() || !tuning.grid.values.empty() ||
      tuning.one_standard_error) {
    Outcome& outcome = solve();
    const std::optional<Data> data = with_every_level(job);
    if (!data || !job.path) return;
    const Outcome judged = fit_and_assess(Path(*data, options.objective, options.execution),
                                          options, outcome.rows_read);
    outcome.held_out_mse = judged.held_out_mse;
    outcome.held_out_mse_errors = judged.held_out_mse_errors;
    outcome.held_out_scores = judged.held_out_scores;
    outcome.held_out_score_errors = judged.held_out_score_errors;
    return;
  }
  const Folds folds = std::exchange(tuning.folds, {});
  const VectorXd wanted = solve().fit.model.lambdas;
  tuning.folds = folds;
  Outcome tuned = solve();  // A copy, as the next call replaces it.
  const Selection& selection = tuned.fit.selection.value();
  VectorXd lambdas(tuning.per_target ? wanted.size() : 1);
  for (Index k = 0; k < lambdas.size(); ++k)
    lambdas[k] = lowered(selection, k, tuning.per_target, wanted[k]);
  if (lambdas == selection.best_lambdas.head(lambdas.size())) return;

  options.penalty = Penalties::lambda({lambdas.begin(), lambdas.end()});
  tuning.folds = engine::never_testing(folds, selection.outliers);
  Outcome& outcome = solve();
  options.penalty = {};
  tuning.folds = folds;
  outcome.options = std::move(tuned.options);
  outcome.fit.selection = std::move(tuned.fit.selection);
  outcome.risk_curve = std::move(tuned.risk_curve);
}

}  // namespace ridgeback::job
