#include "outcome.hpp"

#include <fmt/format.h>

#include <limits>

#include "io/text.hpp"
#include "terminal.hpp"

namespace ridgeback::cli {
namespace {

void assess_by_leave_one_out(const Path& path, Outcome& outcome) {
  const Model& model = outcome.fit.model;
  outcome.held_out_mse.setConstant(model.targets(), std::numeric_limits<double>::quiet_NaN());
  outcome.held_out_mse_errors = outcome.held_out_mse;
  if (path.rows() < 2) return;
  const bool is_shared = (model.lambdas.array() == model.lambdas[0]).all();
  const double* lambdas = model.lambdas.data();
  const Curve curve =
      path.validate(Criterion::leave_one_out,
                    Penalties::lambda({lambdas, lambdas + (is_shared ? 1 : model.targets())}));
  for (Index target = 0; target < model.targets(); ++target) {
    const Index penalty = is_shared ? 0 : target;
    outcome.held_out_mse[target] = curve.scores(penalty, target);
    outcome.held_out_mse_errors[target] = curve.standard_errors(penalty, target);
  }
}

}  // namespace

Outcome fit_and_assess(const Path& path, const Options& options, Index rows_read) {
  const bool is_tuned = options.penalty.values.empty();
  Outcome outcome{.options = options,
                  .fit = is_tuned ? path.tune(options.tuning) : path.fit(options.penalty),
                  .rows_read = rows_read};
  if (is_tuned && options.tuning.criterion != Criterion::evidence) {
    outcome.held_out_by = options.tuning.criterion;
    outcome.held_out_mse = outcome.fit.selection->scores;
    outcome.held_out_mse_errors = outcome.fit.selection->standard_errors;
  } else {
    assess_by_leave_one_out(path, outcome);
  }
  outcome.risk = estimate_risk(path, outcome.fit.model);
  if (is_tuned) outcome.risk_curve = estimate_risk(path, outcome.fit.selection->curve.lambdas);
  return outcome;
}

void warn_about(const Outcome& outcome) {
  const Fit& fit = outcome.fit;
  if (!fit.report.accuracy_warning.empty()) tell("warning", fit.report.accuracy_warning);
  if (!fit.selection) return;
  const bool per_target = outcome.options.tuning.per_target;
  for (Index target = 0; target < (per_target ? fit.model.targets() : 1); ++target) {
    const Edge edge = fit.selection->edges[target];
    if (edge == Edge::inside) continue;
    tell("warning",
         fmt::format(
             "the best penalty{} is the {} of those tried, at the edge of the grid\n"
             "hint: add {} values{}",
             per_target ? " for " + io::quote(fit.model.target_names[target]) : "",
             edge == Edge::lowest ? "lowest" : "highest", edge == Edge::lowest ? "lower" : "higher",
             fit.model.l1_ratio ? " with --lambda" : ", or give none to search the whole range"));
  }
}

}  // namespace ridgeback::cli
