#include "solvers/iterate.hpp"

#include <cmath>

#include "linalg/threads.hpp"
#include "solvers/absorbed/absorb.hpp"
#include "solvers/cg/iterative_ridge.hpp"
#include "solvers/descent/net_fit.hpp"
#include "solvers/descent/net_folds.hpp"
#include "solvers/direct/solution.hpp"
#include "solvers/route.hpp"
#include "solvers/validation.hpp"
#include "validation/outlying_rows.hpp"
#include "validation/tuning.hpp"

namespace ridgeback::engine {
namespace {

/// Three penalties a decade, from above the spectrum to well below its typical diagonal entry.
VectorXd spanning_lambdas(const Scaling& scaling) {
  std::vector<double> variances;
  for (const double scale : (scaling.penalty_scales * scaling.factors.sqrt()).eval()) {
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

/// Ridge's scores on the folds at the user's alphas, with a record of shortfalls for each fold.
using ScoreFolds =
    std::function<Curve(const Folds&, const VectorXd& alphas, std::vector<Shortfalls>&)>;

Fit tune_on_folds(const Rows& rows, const Scaling& scaling, const Tuning& tuning,
                  const Shortfalls& no_shortfalls, const ScoreFolds& score_folds,
                  const FitAt& fit_at) {
  if (tuning.criterion == Criterion::gcv || tuning.criterion == Criterion::evidence) {
    throw InvalidInput("GCV and the evidence need a factorisation, which an iteration on ",
                       rows.rows, " rows and ", rows.terms, " terms does not make; tune on folds");
  }
  const bool searches = tuning.grid.values.empty();
  Penalties grid = tuning.grid;
  if (searches) {
    const VectorXd spanning = spanning_lambdas(scaling);
    grid = Penalties::lambda({spanning.begin(), spanning.end()});
  }
  const VectorXd alphas = user_alphas(rows, grid);
  const auto tune_on = [&](const std::vector<Outlier>& /*untested*/, const Folds& folds) {
    folds.check(rows.rows);
    std::vector by_fold(folds.splits.size(), no_shortfalls);
    Curve curve = score_folds(folds, alphas, by_fold);
    Shortfalls shortfalls = no_shortfalls;
    for (const Shortfalls& own : by_fold) shortfalls.add(own);
    state_penalties(rows, grid, alphas.size(), curve.lambdas, curve.alphas);
    Fit fit = fit_at_best(std::move(curve), tuning, fit_at);
    if (searches) fit.selection->edges.assign(rows.targets, Edge::inside);
    shortfalls.tell(fit.report);
    return fit;
  };
  const Folds folds = tuning.folds.splits.empty() ? default_folds(rows, 0) : tuning.folds;
  return searches ? undictated(rows, folds, tune_on({}, folds), tune_on) : tune_on({}, folds);
}

Fit tune_by_gradients(const Rows& rows, const Options& options, bool to_promise) {
  const ScaledDesign design(rows, options.objective);
  Iteration iteration = options.iteration;
  if (to_promise) iteration.tolerance = promise(rows.scalar).validation;
  const auto score_folds = [&](const Folds& folds, const VectorXd& alphas, auto& shortfalls) {
    const auto score = [&](Index fold) {
      const ScaledDesign train(fold_rows(rows, folds, fold, &Split::train), options.objective);
      const ScaledDesign test(fold_rows(rows, folds, fold, &Split::test), train.scaling);
      const VectorXd lambdas = alphas / train.rows.user_weight();
      return held_out_scores(test, options.tuning.score, alphas.size(), [&](Index k) -> Solutions {
        return [u = ridge_grid(train, k, lambdas, iteration, shortfalls[fold])](Range some) {
          return RowMatrix(u.middleCols(some.first, some.size));
        };
      });
    };
    return validate_on_folds(rows, folds, options.tuning, side_by_side(*rows.backend, 1, score));
  };
  return tune_on_folds(rows, design.scaling, options.tuning,
                       {"on the folds, conjugate gradients", "relative residual"}, score_folds,
                       [&](const VectorXd& alphas) {
                         return ridge_by_gradients(design, alphas / rows.user_weight(),
                                                   options.iteration, to_promise);
                       });
}

PathRequest positive_request(const Options& options, Index target, const VectorXd& lambdas,
                             double tolerance) {
  PathRequest request{.target = target,
                      .positive = true,
                      .goal = {tolerance, options.iteration.max_steps.value_or(default_steps),
                               options.execution.interrupted}};
  for (const double lambda : lambdas) request.strengths.push_back({0, lambda});
  return request;
}

Fit tune_positive(const Rows& rows, const Options& options) {
  const auto whole = net_problem(rows, options.objective, true);
  const auto score_folds = [&](const Folds& folds, const VectorXd& alphas, auto& shortfalls) {
    const auto score = [&](Index fold, const NetProblem& problem, const NetFolds::Judge& judge) {
      const VectorXd lambdas = alphas / fold_rows(rows, folds, fold, &Split::train).user_weight();
      return judge(alphas.size(), [&](Index target) {
        Convergence unused;
        return solve_and_record(
            problem, positive_request(options, target, lambdas, options.iteration.tolerance),
            unused, shortfalls[fold]);
      });
    };
    const auto problems = NetFolds::of(rows, options.objective, folds, options.tuning.score);
    return validate_on_folds(rows, folds, options.tuning, problems->scores(score));
  };
  return tune_on_folds(rows, whole->scaling(), options.tuning,
                       {"on the folds, coordinate descent", "duality gap"}, score_folds,
                       [&](const VectorXd& alphas) {
                         return positive_ridge(rows, *whole, options, alphas / rows.user_weight());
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
    return positive_request(options, target, lambdas.segment(target, 1), 0);
  };
  return fit_net(rows, problem, request_for, true);
}

std::optional<Fit> fit_by_iteration(const Rows& rows, const Options& options) {
  const bool tuned = options.penalty.values.empty();
  const bool asked = options.solver == Solver::conjugate_gradients;
  if (options.positive && options.solver != Solver::automatic) {
    throw InvalidInput("positive coefficients are found by coordinate descent; leave the solver ",
                       "automatic");
  }
  if (rows.is_kernel) {
    if (!options.positive && !asked) return {};
    throw InvalidInput("an exact kernel is solved by factoring; drop the solver and `positive`");
  }
  if (std::optional<Fit> fit = tuned ? fit_absorbed(rows, options) : std::nullopt) return fit;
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
  if (!options.positive && (options.objective.penalty_factors.array() == 0).any()) {
    throw InvalidInput("conjugate gradients work in the penalty's metric, which a penalty factor ",
                       "of 0 does not have; give a small factor, or take the direct solver");
  }
  const linalg::BlasThreads single(1);
  if (tuned && options.positive) return tune_positive(rows, options);
  if (tuned) return tune_by_gradients(rows, options, !asked);
  std::optional<Fit> fit =
      fit_at(rows, options, alphas_by_target(rows, options.penalty) / rows.user_weight());
  if (fit)
    state_penalties(rows, options.penalty, rows.targets, fit->model.lambdas, fit->model.alphas);
  return fit;
}

}  // namespace ridgeback::engine
