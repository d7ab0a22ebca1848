#include "ridgeback/lasso.hpp"

#include <algorithm>
#include <cmath>

#include "linalg/threads.hpp"
#include "solvers/descent/covariances.hpp"
#include "solvers/descent/net_fit.hpp"
#include "solvers/descent/net_folds.hpp"
#include "solvers/direct/solution.hpp"
#include "solvers/validation.hpp"
#include "system/input.hpp"
#include "validation/outlying_rows.hpp"
#include "validation/tuning.hpp"

namespace ridgeback {
namespace {

using namespace engine;

void check_lasso(const LassoOptions& options, bool may_have_several_ratios) {
  check_iteration("the lasso", options.iteration, options.execution);
  const std::size_t ratios = options.l1_ratios.size();
  if (ratios == 0 || (ratios > 1 && !may_have_several_ratios)) {
    throw InvalidInput("there are ", ratios, " values of l1_ratio; give one, or several only to ",
                       "cross-validation");
  }
  for (const double ratio : options.l1_ratios) {
    if (!(ratio >= 0 && ratio <= 1)) throw InvalidInput("l1_ratio is ", ratio, "; give 0 to 1");
  }
}

Rows checked(const Data& data, const LassoOptions& options, bool may_have_several_ratios) {
  check_lasso(options, may_have_several_ratios);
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

/// The user's penalties as scikit-learn's alphas.
VectorXd given_alphas(const Rows& rows, const Penalties& penalties) {
  static_cast<void>(user_alphas(rows, penalties));  // Checks them.
  const VectorXd alphas = VectorXd::Map(penalties.values.data(), std::ssize(penalties.values));
  return penalties.unit == Penalties::Unit::lambda ? alphas / 2 : alphas;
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

/// The least alpha at which the lasso leaves every penalised coefficient of every target 0.
double emptying_alpha(const Rows& rows, const NetProblem& problem, const LassoOptions& options) {
  const Scaling& scaling = problem.scaling();
  const Eigen::ArrayXd scales = scaling.penalty_scales * scaling.factors;
  double top = 0;
  for (Index k = 0; k < rows.targets; ++k) {
    VectorXd unpenalised;
    if ((scaling.factors == 0).any()) {
      const VectorXd vast = VectorXd::Constant(1, 1e100 * scaling.y.spreads[k]);
      unpenalised = problem.solve(request(options, k, 1, vast))[0].dense(rows.terms);
    }
    const Eigen::ArrayXd ratios =
        (scales > 0).select(problem.correlations(k, unpenalised).array() / scales, 0);
    top = std::max(
        top, scaling.y.spreads[k] * (options.positive ? ratios : ratios.abs().eval()).maxCoeff());
  }
  // The margin keeps rounding from letting a term in at the top.
  return top * (1 + 64 * epsilon(float64));
}

/// One grid of alphas for each ρ.
std::vector<VectorXd> grids(const Rows& rows, const NetProblem& problem,
                            const LassoOptions& options) {
  if (!options.penalties.values.empty()) {
    VectorXd alphas = given_alphas(rows, options.penalties);
    std::ranges::sort(alphas, std::greater{});
    return {options.l1_ratios.size(), alphas};
  }
  if (options.grid_size < 1 || !(options.grid_depth > 0 && options.grid_depth <= 1)) {
    throw InvalidInput("the grid is to have ", options.grid_size, " penalties down to ",
                       options.grid_depth, " times the largest; give 1 or more, and a share above ",
                       "0 and at most 1");
  }
  const double top = emptying_alpha(rows, problem, options);
  // The indicators of many levels are small, and enter that much below the standardised terms.
  double depth = options.grid_depth;
  if (const Index levels = rows.terms - rows.first_unscaled.value_or(rows.terms); levels > 30)
    depth *= 4 / double(levels);
  std::vector<VectorXd> all;
  for (const double ratio : options.l1_ratios) {
    if (ratio == 0) {
      throw InvalidInput("with l1_ratio=0 no penalty leaves every coefficient 0, so there is no ",
                         "automatic grid; give the penalties, or use ridge");
    }
    all.push_back(falling_grid(top / ratio, depth, options.grid_size));
  }
  return all;
}

Fit fit_at(const Rows& rows, const NetProblem& problem, const LassoOptions& options, double ratio,
           const VectorXd& alphas) {
  Fit fit = fit_net(rows, problem, [&](Index target) {
    return request(options, target, ratio, alphas.segment(target, 1));
  });
  fit.model.alphas = alphas;
  fit.model.lambdas = 2 * fit.model.alphas;
  fit.model.l1_ratio = ratio;
  return fit;
}

/// The model at the best point of the best ρ's curve.
Fit fit_at_best_ratio(const Rows& rows, const NetProblem& problem, const LassoOptions& options,
                      const Tuning& tuning, std::vector<Curve> curves) {
  const auto best = std::ranges::min_element(
      curves, {}, [](const Curve& curve) { return curve.joint_scores().minCoeff(); });
  const double ratio = options.l1_ratios[best - curves.begin()];
  best->lambdas = 2 * best->alphas;
  Fit fit = fit_at_best(std::move(*best), tuning, [&](const VectorXd& alphas) {
    return fit_at(rows, problem, options, ratio, alphas);
  });
  // Above the automatic grid every model is the same.
  if (options.penalties.values.empty())
    std::ranges::replace(fit.selection->edges, Edge::highest, Edge::inside);
  return fit;
}

TunedLasso tune_on(const Rows& rows, const Folds& folds, const LassoOptions& options,
                   bool one_standard_error) {
  const auto problems = NetFolds::of(rows, options.objective, folds, options.score);
  const auto whole = problems->whole();
  TunedLasso tuned{.alphas = grids(rows, *whole, options)};
  const Index ratios = std::ssize(options.l1_ratios), count = std::ssize(folds.splits);
  const Index penalties = tuned.alphas[0].size();

  tuned.fold_errors.assign(ratios, MatrixXd(penalties, count));
  std::vector shortfalls(count + 1, Shortfalls("on the folds, coordinate descent", "duality gap"));
  // The ratios' paths are stacked, so that each fold's problem is made once.
  const auto score = [&](Index fold, const NetProblem& problem, const NetFolds::Judge& judge) {
    Averages scores = judge(ratios * penalties, [&](Index target) {
      std::vector<PathPoint> points;
      for (Index r = 0; r < ratios; ++r) {
        Convergence unused;
        const PathRequest wanted = request(options, target, options.l1_ratios[r], tuned.alphas[r]);
        std::ranges::move(solve_and_record(problem, wanted, unused, shortfalls[fold + 1]),
                          std::back_inserter(points));
      }
      return points;
    });
    for (Index r = 0; r < ratios; ++r)
      tuned.fold_errors[r].col(fold) =
          scores.means.middleRows(r * penalties, penalties).rowwise().mean();
    return scores;
  };
  const Tuning tuning{.per_target = options.per_target,
                      .one_standard_error = one_standard_error,
                      .score = options.score,
                      .weigh_folds = options.weigh_folds};
  const Curve stacked = validate_on_folds(rows, folds, tuning, problems->scores(score));
  std::vector<Curve> curves(ratios, stacked);
  for (Index r = 0; r < ratios; ++r) {
    curves[r].alphas = tuned.alphas[r];
    curves[r].scores = stacked.scores.middleRows(r * penalties, penalties);
    curves[r].standard_errors = stacked.standard_errors.middleRows(r * penalties, penalties);
  }
  tuned.fit = fit_at_best_ratio(rows, *whole, options, tuning, std::move(curves));
  for (Index fold = 1; fold <= count; ++fold) shortfalls[0].add(shortfalls[fold]);
  shortfalls[0].tell(tuned.fit.report);
  return tuned;
}

}  // namespace

Fit engine::tune_lasso_by_gcv(const Rows& rows, const Scatter& scatter, const LassoOptions& options,
                              bool one_standard_error) {
  check_lasso(options, true);
  const auto problem = scatter_problem(scatter, options.objective, scatter.first_unscaled);
  const auto n = double(rows.positive_rows), free = n - double(options.objective.fit_intercept);
  Shortfalls shortfalls = descent_shortfalls();
  std::vector<Curve> curves;
  for (Index r = 0; const VectorXd& alphas : grids(rows, *problem, options)) {
    const double ratio = options.l1_ratios[r++];
    MatrixXd scores(alphas.size(), rows.targets);
    for (Index k = 0; k < rows.targets; ++k) {
      Convergence unused;
      const std::vector<PathPoint> points =
          solve_and_record(*problem, request(options, k, ratio, alphas), unused, shortfalls);
      scores.col(k) = scatter_errors(scatter, problem->scaling(), k, points);
      for (Index l = 0; l < alphas.size(); ++l) {
        // These are the degrees of freedom if the terms are orthogonal, and too many otherwise.
        const Eigen::ArrayXd ridge = problem->scaling().ridge_diagonal(alphas[l] * (1 - ratio));
        const double used = (1 + ridge(points[l].support)).inverse().sum();
        // GCV is far too hopeful where the chosen terms nearly interpolate.
        scores(l, k) = 2 * used <= free ? scores(l, k) * std::pow(n / (free - used), 2) : INFINITY;
      }
    }
    curves.push_back({.criterion = Criterion::gcv, .alphas = alphas, .scores = scores});
    curves.back().standard_errors = scores * std::sqrt(2 / free);  // As for Gaussian noise.
  }
  const Tuning tuning{.criterion = Criterion::gcv,
                      .per_target = options.per_target,
                      .one_standard_error = one_standard_error};
  Fit fit = fit_at_best_ratio(rows, *problem, options, tuning, std::move(curves));
  shortfalls.tell(fit.report);
  return fit;
}

Fit fit_lasso(const Data& data, const LassoOptions& options) {
  const Rows rows = checked(data, options, false);
  VectorXd alphas = given_alphas(rows, options.penalties);
  if (alphas.size() > 1 && !(options.per_target && alphas.size() == rows.targets)) {
    throw InvalidInput("there are ", alphas.size(), " penalties for one fit; give one, or ask for ",
                       "a path or for cross-validation");
  }
  if (alphas.size() == 1) alphas = VectorXd::Constant(rows.targets, alphas[0]);
  return fit_at(rows, *net_problem(rows, options.objective, alphas.minCoeff() == 0), options,
                options.l1_ratios[0], alphas);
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
