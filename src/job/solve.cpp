#include "job/solve.hpp"

#include <utility>

#include "classes/refits.hpp"
#include "job/assess.hpp"
#include "ridgeback/constrained.hpp"
#include "ridgeback/held_out.hpp"
#include "solvers/absorbed/absorb.hpp"
#include "solvers/route.hpp"
#include "solvers/validation.hpp"
#include "system/input.hpp"
#include "system/planner.hpp"
#include "validation/outlying_rows.hpp"

namespace ridgeback::job {
namespace {

using Eigen::MatrixXd;

engine::Rows rows_of(const TableJob& job) {
  return engine::checked_rows(job.data, job.options.objective, job.options.execution);
}

/// Whether ridge is far quicker by conjugate gradients, as with thousands of levels.
bool prefers_gradients(const TableJob& job) {
  const Options& options = job.options;
  const Design& x = job.data.x;
  const bool is_sparse = x.sparse() || (x.source() && x.source()->shape().sparse_entries);
  if (!is_sparse || options.solver != Solver::automatic || job.method.max_norm ||
      options.tuning.criterion != Criterion::leave_one_out ||
      options.objective.penalty_factors.size() > 0 || options.execution.device != Device::cpu)
    return false;
  const double few_seconds = options.tuning.folds.splits.empty() ? 1e11 : 2e10;
  const engine::Rows rows = rows_of(job);
  return rows.sparse_entries && (bytes_to_factor(*job.table, job.terms(), job.table->threads()) >
                                     job.table->spare_bytes() ||
                                 engine::tunes_by_gradients(rows, few_seconds));
}

Folds shuffled_folds(const TableJob& job) {
  return job.folds_of_distinct([&](const std::vector<Index>& distinct) {
    const Index rows = std::ssize(distinct);
    return rows < 2 ? Folds() : Folds::shuffled(rows, std::min(rows, usual_folds), job.method.seed);
  });
}

/// The options with the objective in which the model's terms are plain columns.
Options on_terms(const TableJob& job, Options options) {
  if (job.method.kernel)
    options.objective = kernel_objective(job.data, *job.method.kernel, options);
  return options;
}

/// Chooses the route, and returns the options with which it runs.
Options plan_route(TableJob& job, Judging judging) {
  const Method& method = job.method;
  Options options = job.options;
  Folds& folds = options.tuning.folds;
  const bool is_judged = judging != Judging::none, asked = method.iterates(options);
  if (is_judged && (asked || method.kernel))
    job.require_room_for_rows(job.data.y.cols + 1, "a fit that is judged on folds");
  if (method.is_one_pass || method.groups) job.hold_targets();
  if (method.groups || (method.descends(options) && !job.table->is_in_memory()))
    job.require_room_to_factor();
  if (method.kernel) {
    if (job.has_memory_limit) {
      job.table->require_memory(
          bytes_for_kernel(method.kernel->components, job.data.x.rows, job.data.x.cols),
          "the kernel", "approximate it with fewer --components");
    }
  } else if (!asked && !method.max_norm && !job.path && engine::absorbs(rows_of(job), options)) {
    job.require_room_for_rows(job.data.y.cols + 1, "leave-one-out");
  } else if (!asked && !prefers_gradients(job)) {
    if (!is_judged) job.require_room_to_factor();
    if (is_judged && !job.path) job.make_path();
  } else if (!asked && is_judged) {
    options.solver = Solver::conjugate_gradients;
    options.iteration.tolerance = engine::promise(Scalar::float64).validation;
    if (folds.splits.empty() && job.data.x.rows >= 2)
      folds = engine::default_folds(rows_of(job), method.seed);
  }
  if (is_judged && asked && folds.splits.empty()) folds = shuffled_folds(job);
  if (method.max_norm && method.kernel) {
    const Path path(job.data, on_terms(job, options).objective, options.execution);
    options.penalty = equivalent_penalties(path, *method.max_norm);
  } else if (method.max_norm) {
    options.penalty = equivalent_penalties(job.path.value(), *method.max_norm);
  }
  return options;
}

bool takes_path(const TableJob& job, const Options& options) {
  return job.path && !job.method.kernel && !job.method.iterates(options);
}

void assess_route(TableJob& job, Outcome& outcome) {
  const Options& options = outcome.options;
  if (takes_path(job, options)) return assess_on_path(*job.path, outcome);
  if (job.data.x.rows < 2) return;
  // These two have no path of penalties to validate along.
  if (job.method.is_one_pass || job.method.groups) {
    return assess_predictions(job.data, held_out_predictions(job, outcome, options.tuning.folds),
                              outcome);
  }
  assess(outcome, [&](const Tuning& tuning) {
    if (!job.method.iterates(options) && outcome.fit.report.method != "absorbed") {
      const Path path(job.data, on_terms(job, options).objective, options.execution);
      return curve_on_path(path, tuning, outcome.fit);
    }
    Options on_grid = options;
    on_grid.penalty = {};
    on_grid.tuning = tuning;
    return job.method.fit(job.data, on_grid).selection.value().curve;
  });
}

}  // namespace

double bytes_for_kernel(Index landmarks, Index rows, Index features) {
  const auto order = double(landmarks > 0 ? std::min(landmarks, rows) : rows);
  return order * (40 * order + 24 * double(features));
}

Outcome solve(TableJob& job, Judging judging) {
  Outcome outcome{.options = plan_route(job, judging), .max_norm = job.method.max_norm};
  Options& options = outcome.options;
  const bool is_given = !options.penalty.values.empty(), by_path = takes_path(job, options);
  if (by_path) {
    outcome.fit = is_given ? job.path->fit(options.penalty) : job.path->tune(options.tuning);
  } else {
    // One penalty is tuned as a grid of one, which gives its held-out error along with the model.
    Options own = options;
    if (judging != Judging::none && own.penalty.values.size() == 1 && job.data.x.rows >= 2)
      own.tuning.grid = std::exchange(own.penalty, {});
    outcome.fit = job.method.fit(job.data, own);
  }
  outcome.warnings = job.method.warnings;
  outcome.groups = job.method.groups;
  leave_unassessed(outcome, judging != Judging::none && !job.method.iterates(options));
  if (judging == Judging::errors) assess_route(job, outcome);
  if (is_given) outcome.fit.selection.reset();
  return outcome;
}

MatrixXd held_out_predictions(TableJob& job, const Outcome& outcome, const Folds& folds) {
  job.hold_targets();
  Options options = on_terms(job, outcome.options);
  options.penalty = penalty_of(outcome.fit.model);
  const bool iterates = job.method.iterates(options);
  options.tuning.folds = iterates && folds.splits.empty() ? shuffled_folds(job) : folds;
  MatrixXd predictions;
  if (job.data.x.rows < 2) {
    predictions.setConstant(job.data.x.rows, job.data.y.cols, NAN);
  } else if (iterates && !job.method.kernel) {
    predictions = engine::held_out_by_refits(
        job.data, options.tuning.folds, options.execution,
        [&](const Data& rows) { return job.method.fit(rows, options).model; });
  } else if (!options.tuning.folds.splits.empty()) {
    predictions = held_out_on_folds(job.data, options);
  } else if (takes_path(job, options)) {
    predictions = job.path->held_out_per_target(options.penalty);
  } else if (!engine::fit_absorbed(rows_of(job), options, &predictions)) {
    predictions =
        Path(job.data, options.objective, options.execution).held_out_per_target(options.penalty);
  }
  for (const Outlier& outlier : outcome.never_held_out())
    predictions.row(outlier.row).setConstant(NAN);
  return job.copies.spread(std::move(predictions));
}

}  // namespace ridgeback::job
