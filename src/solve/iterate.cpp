#include "solve/iterate.hpp"

#include <cmath>

#include "fit/outlying_rows.hpp"
#include "fit/solution.hpp"
#include "fit/tuning.hpp"
#include "linalg/threads.hpp"
#include "solve/iterative_ridge.hpp"
#include "solve/net_fit.hpp"
#include "solve/net_folds.hpp"
#include "solve/route.hpp"
#include "solve/validation.hpp"

namespace ridgeback::engine {
namespace {

/// Three penalties a decade, from above the spectrum to well below its typical diagonal entry.
VectorXd spanning_lambdas(const Scaling& scaling) {
  std::vector<double> variances;
  for (const double scale : scaling.penalty_scales) {
    if (scale > 0) variances.push_back(1 / (scale * scale));
  }
  if (variances.empty()) return VectorXd::Ones(1);
  std::ranges::sort(variances);
  const double top = 10 * VectorXd::Map(variances.data(), std::ssize(variances)).sum();
  const double depth = 1e-3 * variances[variances.size() / 2] / top;
  if (!(depth > 0)) {
    throw InvalidInput("the columns' squares overflow or underflow; standardise or rescale X");
  }
  return falling_grid(top, depth, std::lround(-3 * std::log10(depth)) + 1).reverse();
}

Fit tune_by_gradients(const ScaledDesign& design, const Options& options, const Folds& folds,
                      bool to_promise) {
  const Rows& rows = design.rows;
  const Tuning& tuning = options.tuning;
  if (tuning.criterion == Criterion::gcv || tuning.criterion == Criterion::evidence) {
    throw InvalidInput("GCV and the evidence need a factorisation, which conjugate gradients on ",
                       rows.rows, " rows and ", rows.terms, " terms do not make; tune on folds");
  }
  Penalties grid = tuning.grid;
  if (grid.values.empty()) {
    const VectorXd spanning = spanning_lambdas(design.scaling);
    grid = Penalties::lambda({spanning.begin(), spanning.end()});
  }
  const VectorXd alphas = user_alphas(rows, grid);
  Iteration iteration = options.iteration;
  if (to_promise) iteration.tolerance = promise(rows.scalar).validation;

  if (tuning.score != Score::squared_error) {
    throw InvalidInput("on ", rows.rows, " rows and ", rows.terms,
                       " terms the penalty is tuned by conjugate gradients, which score by the "
                       "squared error alone; ask for that score");
  }
  folds.check(rows.rows);
  Shortfalls shortfalls("on the folds, conjugate gradients", "relative residual");
  std::vector errors(folds.splits.size(), MatrixXd(alphas.size(), rows.targets));
  VectorXd weights = VectorXd::Ones(std::ssize(errors));
  MatrixXd over_rows(alphas.size(), rows.targets);
  for (Index fold = 0; fold < std::ssize(errors); ++fold) {
    const ScaledDesign train(fold_rows(rows, folds, fold, &Split::train), options.objective);
    const ScaledDesign test(fold_rows(rows, folds, fold, &Split::test), train.scaling);
    if (tuning.weigh_folds) weights[fold] = test.rows.user_weight();
    for (Index k = 0; k < rows.targets; ++k) {
      const RowMatrix u =
          ridge_grid(train, k, alphas / train.rows.user_weight(), iteration, shortfalls);
      const HeldOutErrors held_out = held_out_errors(test, u, k);
      errors[fold].col(k) = held_out.means;
      over_rows.col(k) = held_out.standard_errors;
    }
  }
  Curve curve = curve_over_folds(errors, weights);
  if (errors.size() == 1) curve.standard_errors = over_rows;
  state_penalties(rows, grid, alphas.size(), curve.lambdas, curve.alphas);
  Fit fit = fit_at_best(std::move(curve), tuning, [&](const VectorXd& chosen) {
    return ridge_by_gradients(design, chosen / rows.user_weight(), options.iteration, to_promise);
  });
  if (tuning.grid.values.empty()) fit.selection->edges.assign(rows.targets, Edge::inside);
  shortfalls.tell(fit.report);
  return fit;
}

Fit tune_by_gradients(const Rows& rows, const Options& options, bool to_promise) {
  const Tuning& tuning = options.tuning;
  const ScaledDesign design(rows, options.objective);
  const Folds folds = tuning.folds.splits.empty() ? default_folds(rows, 0) : tuning.folds;
  Fit fit = tune_by_gradients(design, options, folds, to_promise);
  if (!tuning.grid.values.empty()) return fit;
  return undictated(rows, folds, std::move(fit), [&](const auto&, const Folds& others) {
    return tune_by_gradients(design, options, others, to_promise);
  });
}

std::optional<Fit> fit_at(const Rows& rows, const Options& options, const VectorXd& lambdas) {
  if (options.positive)
    return positive_ridge(rows, *net_problem(rows, options.objective, true), options, lambdas);
  const ScaledDesign design(rows, options.objective);
  const bool asked = options.solver == Solver::conjugate_gradients;
  if (asked || !can_factor(rows)) {
    return ridge_by_gradients(design, lambdas, options.iteration, !asked);
  }
  // They are only the quicker way to the direct answer, so falling short costs time and no more.
  Iteration trial = options.iteration;
  trial.max_steps = static_cast<int>(std::min(affordable_steps(rows), 1e6));
  Fit fit = ridge_by_gradients(design, lambdas, trial, true, true);
  return fit.report.accuracy_warning.empty() ? std::optional(std::move(fit)) : std::nullopt;
}

}  // namespace

Fit positive_ridge(const Rows& rows, const NetProblem& problem, const Options& options,
                   const VectorXd& lambdas) {
  const auto request_for = [&](Index target) {
    return PathRequest{.target = target,
                       .strengths = {{0, lambdas[target]}},
                       .positive = true,
                       .goal = {0, options.iteration.max_steps.value_or(default_steps),
                                options.execution.interrupted}};
  };
  return fit_net(rows, problem, request_for, true);
}

std::optional<Fit> fit_by_iteration(const Rows& rows, const Options& options) {
  const bool tuned = options.penalty.values.empty();
  const bool asked = options.solver == Solver::conjugate_gradients;
  if (options.positive && (tuned || options.solver != Solver::automatic)) {
    throw InvalidInput("positive coefficients are found by coordinate descent at a given penalty; ",
                       tuned ? "give one, or tune an elastic net" : "leave the solver automatic");
  }
  if (rows.is_kernel) {
    if (!options.positive && !asked) return {};
    throw InvalidInput("an exact kernel is solved by factoring; drop the solver and `positive`");
  }
  if (!options.positive && !asked) {
    if (options.objective.penalty_factors.size() > 0 && can_factor(rows)) return {};
    if (options.solver == Solver::direct || options.execution.device != Device::cpu) return {};
    if (tuned ? !tunes_by_gradients(rows) : can_factor(rows) && affordable_steps(rows) == 0)
      return {};
    const Criterion criterion = options.tuning.criterion;
    const bool needs_factors = criterion == Criterion::gcv || criterion == Criterion::evidence ||
                               options.tuning.score != Score::squared_error;
    if (tuned && can_factor(rows) && needs_factors) return {};
  }
  check_iteration(options.positive ? "a fit with positive coefficients" : "conjugate gradients",
                  options.iteration, options.execution);
  const linalg::BlasThreads single(1);
  if (tuned) return tune_by_gradients(rows, options, !asked);
  std::optional<Fit> fit =
      fit_at(rows, options, alphas_by_target(rows, options.penalty) / rows.user_weight());
  if (fit)
    state_penalties(rows, options.penalty, rows.targets, fit->model.lambdas, fit->model.alphas);
  return fit;
}

}  // namespace ridgeback::engine
