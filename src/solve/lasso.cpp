#include "ridgeback/lasso.hpp"

#include <algorithm>
#include <cmath>

#include "fit/input.hpp"
#include "fit/outlying_rows.hpp"
#include "fit/solution.hpp"
#include "fit/tuning.hpp"
#include "linalg/threads.hpp"
#include "solve/net_fit.hpp"
#include "solve/net_folds.hpp"
#include "solve/validation.hpp"

namespace ridgeback {
namespace {

using namespace engine;

Rows checked(const Data& data, const LassoOptions& options, bool may_have_several_ratios) {
  check_iteration("the lasso", options.iteration, options.execution);
  const std::size_t ratios = options.l1_ratios.size();
  if (ratios == 0 || (ratios > 1 && !may_have_several_ratios)) {
    throw InvalidInput("there are ", ratios, " values of l1_ratio; give one, or several only to ",
                       "cross-validation");
  }
  for (const double ratio : options.l1_ratios) {
    if (!(ratio >= 0 && ratio <= 1)) throw InvalidInput("l1_ratio is ", ratio, "; give 0 to 1");
  }
  Rows rows = checked_rows(data, options.objective, options.execution);
  const MatrixXd& start = options.start;
  if (start.size() > 0 && (start.rows() != rows.terms || start.cols() != rows.targets)) {
    throw InvalidInput("the starting coefficients are for ", start.rows(), " terms and ",
                       start.cols(), " targets, but the data has ", rows.terms, " and ",
                       rows.targets, "; start from zeros");
  }
  if (!start.allFinite()) throw InvalidInput("a starting coefficient is not finite; use zeros");
  return rows;
}

/// The user's penalties as scikit-learn's alphas, falling.
VectorXd given_alphas(const Rows& rows, const Penalties& penalties) {
  static_cast<void>(user_alphas(rows, penalties));  // Checks them.
  VectorXd alphas = VectorXd::Map(penalties.values.data(), std::ssize(penalties.values));
  std::ranges::sort(alphas, std::greater{});
  return penalties.unit == Penalties::Unit::lambda ? alphas / 2 : alphas;
}

/// The least alpha at which the lasso leaves every coefficient of every target 0.
double emptying_alpha(const Rows& rows, const NetProblem& problem, bool positive) {
  const Scaling& scaling = problem.scaling();
  double top = 0;
  for (Index k = 0; k < rows.targets; ++k) {
    const Eigen::ArrayXd ratios =
        (scaling.penalty_scales > 0)
            .select(problem.correlations(k).array() / scaling.penalty_scales, 0);
    top =
        std::max(top, scaling.y.spreads[k] * (positive ? ratios : ratios.abs().eval()).maxCoeff());
  }
  // The margin keeps rounding from letting a term in at the top.
  return top * (1 + 64 * epsilon(float64));
}

/// One grid of alphas for each ρ.
std::vector<VectorXd> grids(const Rows& rows, const NetProblem& problem,
                            const LassoOptions& options) {
  if (!options.penalties.values.empty()) {
    return {options.l1_ratios.size(), given_alphas(rows, options.penalties)};
  }
  if (options.grid_size < 1 || !(options.grid_depth > 0 && options.grid_depth <= 1)) {
    throw InvalidInput("the grid is to have ", options.grid_size, " penalties down to ",
                       options.grid_depth, " times the largest; give 1 or more, and a share above ",
                       "0 and at most 1");
  }
  const double top = emptying_alpha(rows, problem, options.positive);
  std::vector<VectorXd> all;
  for (const double ratio : options.l1_ratios) {
    if (ratio == 0) {
      throw InvalidInput("with l1_ratio=0 no penalty leaves every coefficient 0, so there is no ",
                         "automatic grid; give the penalties, or use ridge");
    }
    all.push_back(falling_grid(top / ratio, options.grid_depth, options.grid_size));
  }
  return all;
}

PathRequest request(const LassoOptions& options, Index target, double ratio,
                    const VectorXd& alphas) {
  constexpr int default_sweeps = 1000;
  PathRequest wanted{
      .target = target,
      .positive = options.positive,
      .goal = {options.iteration.tolerance, options.iteration.max_steps.value_or(default_sweeps),
               options.execution.interrupted}};
  for (const double alpha : alphas)
    wanted.strengths.push_back({alpha * ratio, alpha * (1 - ratio)});
  if (options.start.size() > 0) wanted.start = options.start.col(target);
  return wanted;
}

Fit fit_at(const Rows& rows, const NetProblem& problem, const LassoOptions& options, double ratio,
           double alpha) {
  Fit fit = fit_net(rows, problem, [&](Index target) {
    return request(options, target, ratio, VectorXd::Constant(1, alpha));
  });
  fit.model.alphas.setConstant(rows.targets, alpha);
  fit.model.lambdas = 2 * fit.model.alphas;
  fit.model.l1_ratio = ratio;
  return fit;
}

TunedLasso tune_on(const Rows& rows, const Folds& folds, const LassoOptions& options,
                   bool one_standard_error) {
  const auto problems = NetFolds::of(rows, options.objective, folds);
  const auto whole = problems->whole();
  TunedLasso tuned{.alphas = grids(rows, *whole, options)};
  const Index ratios = std::ssize(options.l1_ratios), count = std::ssize(folds.splits);
  const Index penalties = tuned.alphas[0].size();

  std::vector errors(ratios, std::vector(count, MatrixXd(penalties, rows.targets)));
  std::vector shortfalls(count + 1, Shortfalls("on the folds, coordinate descent", "duality gap"));
  problems->for_each([&](Index fold, const NetProblem& problem, const NetFolds::Judge& judge) {
    for (Index r = 0; r < ratios; ++r) {
      for (Index k = 0; k < rows.targets; ++k) {
        Convergence unused;
        const PathRequest wanted = request(options, k, options.l1_ratios[r], tuned.alphas[r]);
        errors[r][fold].col(k) =
            judge(k, solve_and_record(problem, wanted, unused, shortfalls[fold + 1]));
      }
    }
  });

  VectorXd weights = VectorXd::Ones(count);
  for (Index fold = 0; options.weigh_folds && fold < count; ++fold)
    weights[fold] = fold_rows(rows, folds, fold, &Split::test).user_weight();
  Index best = 0;
  Curve curve;
  for (Index r = 0; r < ratios; ++r) {
    MatrixXd& by_fold = tuned.fold_errors.emplace_back(penalties, count);
    for (Index fold = 0; fold < count; ++fold) by_fold.col(fold) = errors[r][fold].rowwise().mean();
    Curve candidate = curve_over_folds(errors[r], weights);
    if (r > 0 && candidate.joint_scores().minCoeff() >= curve.joint_scores().minCoeff()) continue;
    best = r;
    curve = std::move(candidate);
  }
  curve.alphas = tuned.alphas[best];
  curve.lambdas = 2 * curve.alphas;
  tuned.fit = fit_at_best(
      std::move(curve), {.one_standard_error = one_standard_error}, [&](const VectorXd& alphas) {
        return fit_at(rows, *whole, options, options.l1_ratios[best], alphas[0]);
      });
  // Above the automatic grid every model is the same.
  if (options.penalties.values.empty()) {
    std::ranges::replace(tuned.fit.selection->edges, Edge::highest, Edge::inside);
  }
  for (Index fold = 1; fold <= count; ++fold) shortfalls[0].add(shortfalls[fold]);
  shortfalls[0].tell(tuned.fit.report);
  return tuned;
}

}  // namespace

Fit fit_lasso(const Data& data, const LassoOptions& options) {
  const Rows rows = checked(data, options, false);
  const VectorXd alphas = given_alphas(rows, options.penalties);
  if (alphas.size() > 1) {
    throw InvalidInput("there are ", alphas.size(), " penalties for one fit; give one, or ask for ",
                       "a path or for cross-validation");
  }
  return fit_at(rows, *net_problem(rows, options.objective, alphas[0] == 0), options,
                options.l1_ratios[0], alphas[0]);
}

std::vector<LassoPath> lasso_paths(const Data& data, const LassoOptions& options) {
  const Rows rows = checked(data, options, false);
  const auto problem = net_problem(rows, options.objective, true);
  const VectorXd alphas = grids(rows, *problem, options)[0];
  std::vector<LassoPath> paths;
  for (Index k = 0; k < rows.targets; ++k) {
    LassoPath& path =
        paths.emplace_back(LassoPath{2 * alphas, alphas, MatrixXd(rows.terms, alphas.size()),
                                     VectorXd(alphas.size()), report_of(rows, problem->method())});
    Shortfalls shortfalls = descent_shortfalls();
    const std::vector<PathPoint> points =
        solve_and_record(*problem, request(options, k, options.l1_ratios[0], alphas),
                         path.report.convergence.emplace(), shortfalls);
    shortfalls.tell(path.report);
    for (Index l = 0; l < alphas.size(); ++l) {
      path.coefficients.col(l) = problem->scaling().to_user(points[l].dense(rows.terms), k);
      path.intercepts[l] = problem->scaling().intercept(path.coefficients.col(l), k);
    }
  }
  return paths;
}

TunedLasso tune_lasso(const Data& data, const Folds& folds, const LassoOptions& options,
                      bool one_standard_error) {
  const Rows rows = checked(data, options, true);
  const linalg::BlasThreads single(1);
  TunedLasso tuned = tune_on(rows, folds, options, one_standard_error), retuned;
  if (!options.penalties.values.empty()) return tuned;
  Fit fit = undictated(rows, folds, std::move(tuned.fit), [&](const auto&, const Folds& others) {
    retuned = tune_on(rows, others, options, one_standard_error);
    return std::move(retuned.fit);
  });
  if (!fit.selection->outliers.empty()) tuned = std::move(retuned);
  tuned.fit = std::move(fit);
  return tuned;
}

}  // namespace ridgeback
