#include <algorithm>
#include <array>
#include <atomic>
#include <cmath>

#include "lab/population.hpp"
#include "lab/present.hpp"
#include "ridgeback/constrained.hpp"
#include "ridgeback/lasso.hpp"
#include "ridgeback/sgd.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using namespace report;

struct Method {
  const char* key;
  const char* name;
  const char* setting;
  const char* setting_key;
  Color color;
};
enum : Index { ridge, constraint, lasso, sgd, method_count };
constexpr std::array<Method, method_count> methods{
    {{"ridge", "ridge", "λ", "ridge_lambda", palette::blue},
     {"constraint", "norm constraint", "D", "max_norm", palette::orange},
     {"lasso", "lasso", "λ", "lasso_lambda", palette::vermilion},
     {"sgd", "one-pass SGD", "γ", "sgd_step", palette::green}}};
constexpr std::array<const char*, 2> truth_names{"dense", "sparse"};
constexpr Index points = 16, fits = points * method_count;
constexpr Index textbook_step = points - 5;  // Where γ = 1/(4R²).

/// points × methods, each from its strongest setting to its weakest.
MatrixXd settings_to_try(const Population& population, const Result& result) {
  const double variance = result.x.squaredNorm() / double(result.x.size());
  const double lasso_top = variance + result.sigma * std::sqrt(variance / result.x.rows());
  MatrixXd grid(points, method_count);
  grid.col(ridge) = stats::log_spaced(1e-3 * variance, 10 * variance, points).reverse();
  grid.col(constraint) = VectorXd::LinSpaced(points, 0.1, 1.6);
  grid.col(lasso) = stats::log_spaced(2e-3 * lasso_top, lasso_top, points).reverse();
  for (Index k = 0; k < points; ++k) {
    grid(k, sgd) = std::exp2(double(k - textbook_step) / 2) / (4 * population.squared_radius());
  }
  return grid;
}

/// Every method at every setting: for each target, d × fits.
std::array<MatrixXd, 2> fit_all(const Data& data, const MatrixXd& grid,
                                std::atomic<Index>& unconverged) {
  const Objective objective{.fit_intercept = false};
  const Execution alone{.threads = 1};
  std::array<MatrixXd, 2> thetas{MatrixXd(data.x.cols, fits), MatrixXd(data.x.cols, fits)};
  const Path path(data, objective, alone);
  for (Index k = 0; k < points; ++k) {
    const auto keep = [&](Index method, const Fit& fit) {
      const MatrixXd both = fit.model.coefficients.to_eigen();
      for (const Index t : {0, 1}) thetas[t].col(method * points + k) = both.col(t);
    };
    keep(ridge, path.fit(Penalties::lambda({grid(k, ridge)})));
    keep(constraint, path.fit(equivalent_penalties(path, grid(k, constraint))));
    keep(sgd, fit_sgd(data, {objective, grid(k, sgd), false, 0, alone}));
  }
  const auto lambdas = grid.col(lasso);
  const std::vector<LassoPath> paths =
      lasso_paths(data, {.objective = objective,
                         .penalties = Penalties::lambda({lambdas.begin(), lambdas.end()}),
                         .iteration = {.tolerance = 1e-6},
                         .execution = alone});
  for (const Index t : {0, 1}) {
    thetas[t].middleCols(lasso * points, points) = paths[t].coefficients;
    unconverged += paths[t].report.convergence->converged ? 0 : 1;
  }
  return thetas;
}

/// Adds one θ*'s values, chart, finding and rows of the table. `measured` holds the risks of all
/// fits, then their norms.
void present(Result& result, const std::string& truth, const std::string& description,
             const Estimate& measured, const MatrixXd& grid) {
  Chart chart{.name = truth,
              .title = join("A ", truth, " θ*: ", description),
              .caption = "Each method from its strongest setting, at the left, to its weakest.",
              .x = {"mean norm of the fit", Axis::Kind::linear, 0},
              .y = {"excess risk (log scale)", Axis::Kind::log},
              .verticals = {{"‖θ*‖", 1}}};
  std::vector<std::pair<double, std::string>> ranking;
  for (Index m = 0; m < method_count; ++m) {
    const Method& method = methods[m];
    const Estimate risks = part_of(measured, m * points, points);
    const VectorXd norms = measured.mean.segment(fits + m * points, points);
    record(result, join(truth, "_", method.key), risks);
    result.values[join(truth, "_", method.key, "_norm")] = norms;
    chart.series.push_back({"", Mark::thin, method.color, norms, risks.mean});
    chart.series.push_back(dots(method.name, method.color, norms, risks));
    Index best = 0;
    ranking.emplace_back(risks.mean.minCoeff(&best), method.name);
    result.section.table.rows.push_back(
        {truth, method.name, join(method.setting, " = ", grid(best, m)), with_error(risks, best)});
  }
  std::ranges::sort(ranking);
  std::string finding = join("For the ", truth, " θ*, the least excess risks are");
  for (const auto& [risk, name] : ranking) append(finding, " ", risk, " (", name, "),");
  finding.back() = '.';
  result.section.findings.push_back(std::move(finding));
  result.section.charts.push_back(std::move(chart));
}

void run_regularizers(const Settings& settings, Result& result) {
  const Index n = result.x.rows(), d = result.x.cols(), support = std::max<Index>(1, d / 20);
  check_work(result, 3 * result.repeats, 20 * fits);
  const Population population(settings, result, 0);
  result.theta.normalize();
  std::array<VectorXd, 2> truths{result.theta, VectorXd::Zero(d)};
  truths[1].head(support) = result.theta.head(support).cwiseSign().normalized();
  const MatrixXd grid = settings_to_try(population, result);

  std::atomic<Index> unconverged = 0;
  const Estimate all = over_repeats(settings, result, 4 * fits, [&](Index repeat) {
    const MatrixXd x = population.draw(repeat);
    MatrixXd y(n, 2), values(2 * fits, 2);
    for (const Index t : {0, 1}) y.col(t) = draw_y(x, truths[t], result, repeat);
    const std::array<MatrixXd, 2> thetas = fit_all({x, y}, grid, unconverged);
    for (const Index t : {0, 1}) {
      values.col(t) << population.excess(thetas[t], truths[t]),
          thetas[t].colwise().norm().transpose();
    }
    return VectorXd(values.reshaped());
  });

  const double bound = population.sgd_bound(double(n), 1);
  result.values = {{"sparse_theta", truths[1]}, {"sgd_bound", bound}};
  for (Index m = 0; m < method_count; ++m) {
    result.values[methods[m].setting_key] = VectorXd(grid.col(m));
  }
  result.section = {
      .subtitle =
          "Each repeat draws n rows from the design. Both θ* have norm 1, and each method's "
          "best setting is picked in hindsight.",
      .table = {.header = {"θ*", "method", "best setting", "excess risk ± s.e."}},
      .notes = {
          "Under ‖θ‖ ≤ D the solution is least squares or else the ridge solution of norm D. "
          "So the two trace one path, and differ only in what is held fixed across draws.",
          "The lasso sets coefficients to 0. With s of them truly not 0, it pays for about "
          "s·log d dimensions of noise in place of d; with a dense θ* it has nothing to find.",
          "One pass of SGD has no penalty. It starts at 0 and learns a direction of variance "
          "μ once γμn passes 1, so it shrinks as ridge does at a λ near 1/(γn)."}};
  present(result, truth_names[0], "every feature matters", part_of(all, 0, 2 * fits), grid);
  present(result, truth_names[1], join("only ", support, " of ", counted(d, "feature")),
          part_of(all, 2 * fits, 2 * fits), grid);
  const Index at = sgd * points + textbook_step;
  result.section.findings.push_back(join("Untuned, at γ = 1/(4R²), SGD has ", all.mean[at], " and ",
                                         all.mean[2 * fits + at], "; its bound is ", bound, "."));
  if (unconverged > 0) {
    result.section.findings.push_back(
        join("The lasso did not reach a relative duality gap of 1e-6 on ", unconverged.load(),
             " of ", 2 * result.repeats, " paths."));
  }
}

}  // namespace

const Experiment regularizers{
    "regularizers",
    "Four ways to regularise",
    "ridge, the norm constraint, lasso and SGD on a dense and a sparse θ*",
    {.n = 300, .d = 60, .sigma = 1, .repeats = 50},
    {.theta = false, .penalties = false},
    run_regularizers};

}  // namespace ridgeback::lab
