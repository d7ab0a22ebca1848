#include "iterative.hpp"

#include <limits>
#include <utility>

#include "ridgeback/error.hpp"

namespace ridgeback::cli {

bool chooses_penalty(const Options& options) {
  const Tuning& tuning = options.tuning;
  return !options.penalty.values.empty() || !tuning.grid.values.empty() || tuning.per_target ||
         tuning.one_standard_error || tuning.criterion != Criterion::leave_one_out;
}

void IterativeArguments::declare(Command& command) {
  command.section("THE LASSO AND OTHER ITERATIONS, JUDGED ON FOLDS");
  command.flag("--lasso", lasso_,
               "Penalise absolute values, which sets some coefficients to 0. Here alpha is half of "
               "lambda.");
  command.option("--l1-ratio", "VALUES", l1_ratios_,
                 "The elastic net: the lasso's share of the penalty, 0 to 1. Several are a grid.");
  command.forbid_together("--lasso", "--l1-ratio");
  command.flag("--positive", positive_, "Allow no negative coefficient.");
  command.choice("--solver", solver_, {"direct", "cg", "sgd"},
                 "For ridge: factor, the default, or run conjugate gradients. sgd makes one pass "
                 "of averaged stochastic gradients, with no penalty.");
  command.option("--tolerance", "VALUE", tolerance_,
                 "The relative duality gap or residual to reach. Default: 1e-4.");
  command.option("--max-iterations", "N", max_iterations_, 1, std::numeric_limits<int>::max(),
                 "Default: 1,000 for the lasso, else 10,000.");
}

bool IterativeArguments::wanted(const Options& options) const {
  if (descends() && !solver_.empty()) {
    throw InvalidInput("--lasso, --l1-ratio and --positive have one solver\nhint: drop --solver");
  }
  if (makes_one_pass()) {
    if (chooses_penalty(options)) {
      throw InvalidInput("--solver sgd has no penalty to give or to choose\nhint: drop ",
                         penalty_flags);
    }
    if (tolerance_.empty() && max_iterations_ == 0) return true;
    throw InvalidInput("--solver sgd makes one pass\nhint: drop --tolerance and --max-iterations");
  }
  if (!iterates()) {
    if (tolerance_.empty() && max_iterations_ == 0) return false;
    throw InvalidInput("--tolerance and --max-iterations are for an iteration\nhint: drop them, ",
                       "or add --lasso or --solver cg");
  }
  const Criterion criterion = options.tuning.criterion;
  if (criterion == Criterion::gcv || criterion == Criterion::evidence) {
    throw InvalidInput("an iteration is tuned on folds\nhint: drop --select");
  }
  if (descends() && options.tuning.per_target) {
    throw InvalidInput("the lasso's targets share one penalty\nhint: drop --per-target, or fit ",
                       "each target on its own");
  }
  if (positive_ && !is_lasso() && options.penalty.values.empty()) {
    throw InvalidInput("--positive needs one penalty\nhint: give --lambda 0 for least squares, ",
                       "or add --lasso to have it chosen");
  }
  if (tolerance_.size() > 1) throw InvalidInput("--tolerance takes one value, not a list");
  return true;
}

Options IterativeArguments::added_to(Options options) const {
  options.positive = positive_;
  if (solver_ == "cg") options.solver = Solver::conjugate_gradients;
  if (!tolerance_.empty()) options.iteration.tolerance = tolerance_[0];
  if (max_iterations_ > 0) options.iteration.max_steps = max_iterations_;
  return options;
}

job::Outcome IterativeArguments::fit_only(const Data& data, Options options) const {
  options = added_to(std::move(options));
  if (insists_on_factoring()) options.solver = Solver::direct;
  Fit result =
      is_lasso() ? fit_lasso(data, job::lasso_options(options, l1_ratios())) : fit(data, options);
  return job::outcome_of_iteration(std::move(result), options, data.x.rows);
}

job::Outcome IterativeArguments::fit_and_assess(const Data& data, Options options, int seed) const {
  options = added_to(std::move(options));
  if (is_lasso()) return job::fit_elastic_net(data, options, l1_ratios(), seed);
  return positive_ ? job::fit_positive_ridge(data, options, seed)
                   : job::fit_by_gradients(data, options, seed);
}

}  // namespace ridgeback::cli
