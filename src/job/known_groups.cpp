#include "job/known_groups.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "validation/outlying_rows.hpp"

namespace ridgeback::job {
namespace {

using Eigen::VectorXd;

/// Target k's λ, moved from the selection's best along the curve, and at most to `wanted`.
double moved(const Selection& selection, Index k, bool per_target, double wanted) {
  const Curve& curve = selection.curve;
  const VectorXd scores = per_target ? curve.scores.col(k) : curve.joint_scores();
  const VectorXd errors = per_target ? curve.standard_errors.col(k) : curve.joint_standard_errors();
  Index best = 0;
  scores.minCoeff(&best);
  double lambda = selection.best_lambdas[k];
  const double sign = wanted < lambda ? -1 : 1;
  std::vector<Index> onwards(scores.size());
  std::iota(onwards.begin(), onwards.end(), 0);
  std::ranges::sort(onwards, {}, [&](Index l) { return sign * curve.lambdas[l]; });
  for (const Index l : onwards) {
    if (sign * curve.lambdas[l] <= sign * lambda) continue;
    if (lambda == wanted || scores[l] > scores[best] + errors[best]) break;
    lambda = sign * std::min(sign * curve.lambdas[l], sign * wanted);
  }
  return lambda;
}

}  // namespace

Outcome solve_for_known_groups(TableJob& job, Judging judging) {
  Options& options = job.options;
  Tuning& tuning = options.tuning;
  Outcome tuned = solve(job, judging);
  if (!job.group || !tuned.fit.selection) return tuned;
  const Selection& selection = tuned.fit.selection.value();
  const Folds folds = std::exchange(tuning.folds, {});
  // A correlation has a standard error only across folds.
  if (tuning.one_standard_error && tuning.score == Score::correlation)
    tuning.folds = Folds::shuffled(job.data.x.rows, std::ssize(folds.splits), job.method.seed);
  const VectorXd wanted = solve(job, Judging::predictions).fit.model.lambdas;
  std::vector<double> lambdas(tuning.per_target ? wanted.size() : 1);
  for (Index k = 0; k < std::ssize(lambdas); ++k)
    lambdas[k] = moved(selection, k, tuning.per_target, wanted[k]);

  options.penalty = Penalties::lambda(std::move(lambdas));
  tuning.folds = never_testing(folds, selection.outliers);
  Outcome outcome = solve(job, judging);
  options.penalty = {};
  tuning.folds = folds;
  outcome.options = std::move(tuned.options);
  Selection& kept = outcome.fit.selection.emplace(std::move(tuned.fit.selection).value());
  if (tuning.score == Score::squared_error && outcome.held_out_mse.allFinite()) {
    kept.scores = outcome.held_out_mse;
    kept.standard_errors = outcome.held_out_mse_errors;
  }
  outcome.risk_curve = std::move(tuned.risk_curve);
  return outcome;
}

}  // namespace ridgeback::job
