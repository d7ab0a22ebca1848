// Ridge does not care how the features are rotated, so the rows are drawn in Σ's eigenbasis.

#include <algorithm>
#include <cmath>
#include <limits>

#include "lab/present.hpp"
#include "linalg/products.hpp"
#include "linalg/threads.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using namespace report;

constexpr double absent = std::numeric_limits<double>::quiet_NaN();

theory::Problem with_rows(theory::Problem population, Index n) {
  population.n = n;
  return population;
}

MatrixXd draw_rows(const theory::Problem& population, const Result& result, Index repeat) {
  MatrixXd x(population.n, population.rank());
  Random stream(result.seed, Purpose::rows, population.n << 32 | repeat);
  for (Index j = 0; j < x.cols(); ++j) {
    stream.fill(span_of(x.col(j)), Noise::gaussian, std::sqrt(population.eigenvalues[j]));
  }
  return x;
}

/// Draws rows and noise, and fits. Gives the excess risk at each penalty and then, where Σ̂ has an
/// inverse, (σ²/n) tr(ΣΣ̂⁻¹).
Estimate refit(const theory::Problem& population, const VectorXd& lambdas, const Settings& settings,
               const Result& result) {
  MatrixXd risks(result.repeats, lambdas.size() + 1);
  const auto one_repeat = [&](Index repeat, int /*worker*/) {
    const MatrixXd x = draw_rows(population, result, repeat);
    const VectorXd y = draw_y(x, population.components, result, repeat);
    const Path path({x, y}, {.fit_intercept = false}, {.threads = 1});
    const auto drawn = theory::from_path(path, population.components, result.sigma);
    const VectorXd unshrunk = path.projections().cwiseQuotient(drawn.eigenvalues.cwiseSqrt());
    const MatrixXd along = unshrunk.asDiagonal() * theory::shrinkage(drawn, lambdas).transpose();
    const MatrixXd thetas = linalg::product(drawn.directions, along);
    risks.row(repeat).head(lambdas.size()) =
        theory::random_design_excess(population.eigenvalues, thetas, population.components);
    risks(repeat, lambdas.size()) = drawn.rank() < x.cols()
                                        ? absent
                                        : theory::least_squares_risk(drawn, population.eigenvalues);
  };
  linalg::parallel_for(result.repeats, linalg::thread_count(settings.execution), one_repeat,
                       settings.execution.interrupted);
  return Moments(risks).estimate();
}

/// The numbers of rows to simulate: closer together near d, with the user's among them.
std::vector<Index> choose_rows(Index n, Index d) {
  std::vector<Index> rows{n};
  for (const double ratio : {0.1, 0.3, 0.5, 0.67, 0.8, 1.0, 1.2, 1.35, 1.6, 2.0, 2.5, 3.0}) {
    rows.push_back(std::max(1L, std::lround(ratio * d)));
  }
  std::ranges::sort(rows);
  rows.erase(std::ranges::unique(rows).begin(), rows.end());
  return rows;
}

/// The formulas and simulations as the number of rows grows.
struct Sweep {
  VectorXd rows, gaussian, fixed, unpenalised_limit, tuned_limit;
  Estimate unpenalised, tuned, traces;

  Sweep(const theory::Problem& population, const std::vector<Index>& sizes, double tuned_alpha)
      : rows(as_vector(sizes)), unpenalised(rows.size()), tuned(rows.size()), traces(rows.size()) {
    gaussian = fixed = unpenalised_limit = tuned_limit = VectorXd::Constant(rows.size(), absent);
    const Index d = population.rank();
    for (Index k = 0; k < rows.size(); ++k) {
      const theory::Problem problem = with_rows(population, sizes[k]);
      const VectorXd limits =
          theory::ridge_limit(problem, Eigen::Vector2d(0, tuned_alpha / rows[k])).excess_risk;
      unpenalised_limit[k] = limits[0];
      tuned_limit[k] = limits[1];
      if (sizes[k] <= d + 1) continue;
      gaussian[k] = theory::gaussian_least_squares_risk(sizes[k], d, population.sigma);
      fixed[k] = theory::variance(problem, stats::only(0))[0];
    }
  }
};

std::vector<Chart> draw(const Sweep& sweep, const Sweep& fine, Index d) {
  const VectorXd beyond = (sweep.rows.array() > d + 1).select(sweep.rows, absent);
  const Axis rows{"rows n", Axis::Kind::count};
  const auto finite = sweep.unpenalised_limit.array().isFinite();
  const double highest = finite.select(sweep.unpenalised_limit, 0).maxCoeff();
  const double first = sweep.gaussian.array().isFinite().select(sweep.gaussian, 0).maxCoeff();
  return {
      {.name = "double-descent",
       .title = "Double descent: least squares is worst at n = d",
       .caption = "With as many rows as features the fit must pass through every point, noise and "
                  "all, and its risk has no finite mean. A penalty removes the peak.",
       .x = rows,
       .y = {"excess risk", Axis::Kind::linear, 0, 1.6 * highest},
       .series = {{"λ → 0, limit formula", Mark::line, palette::vermilion, fine.rows,
                   fine.unpenalised_limit},
                  dots("least norm, simulated", palette::vermilion,
                       (sweep.rows.array() != d).select(sweep.rows, absent), sweep.unpenalised),
                  {"ridge, limit formula", Mark::dashed, palette::blue, fine.rows,
                   fine.tuned_limit},
                  dots("ridge, simulated", palette::blue, sweep.rows, sweep.tuned)},
       .verticals = {{"n = d", static_cast<double>(d)}}},
      {.name = "random-design",
       .title = "New rows cost more than new noise",
       .caption =
           "Fixed design tests on the rows that were fitted. Random design tests on new ones, "
           "which reach into directions that the sample barely covered.",
       .x = {rows.label, rows.kind, static_cast<double>(d)},
       .y = {"excess risk of least squares", Axis::Kind::linear, 0, 1.4 * first},
       .series = {
           {"random, σ²d/(n−d−1)", Mark::line, palette::vermilion, fine.rows, fine.gaussian},
           dots("simulated", palette::vermilion, beyond, sweep.unpenalised),
           {"fixed, σ²d/n", Mark::dashed, palette::blue, fine.rows, fine.fixed},
           {"mean of (σ²/n) tr ΣΣ̂⁻¹", Mark::rings, palette::ink, beyond, sweep.traces.mean}}}};
}

/// Σ = I, or the second moments of the user's design.
theory::Problem population_of(const Settings& settings, Result& result) {
  if (settings.theta.empty()) result.theta.normalize();
  if (!settings.design.empty()) {
    return theory::from_design(result.x, result.theta, result.sigma, settings.execution);
  }
  auto population = theory::from_spectrum(VectorXd::Ones(result.x.cols()), result.theta,
                                          result.x.rows(), result.sigma);
  result.x = draw_rows(population, result, 0);
  return population;
}

void run_random_design(const Settings& settings, Result& result) {
  check_work(result, 12 * result.repeats, 1,
             std::max(settings.points.value_or(25), std::ssize(settings.lambdas)));
  const theory::Problem population = population_of(settings, result);
  const Index n = population.n;
  const Index d = population.rank();
  if (n <= d + 1) {
    throw InvalidInput("n is ", n, " and d is ", d,
                       ", but σ²d/(n−d−1) needs n > d + 1\nhint: give ", d + 2,
                       " rows or more; the charts show every n from d/10 to 3d whatever you give");
  }
  const double gaussian = theory::gaussian_least_squares_risk(n, d, result.sigma);
  // λ = σ²d/(n‖θ*‖²) is the best penalty when θ* may point anywhere.
  const double alpha =
      result.sigma == 0 ? 0 : std::pow(result.sigma / population.components.norm(), 2) * d;
  const VectorXd lambdas = penalties(settings, population.eigenvalues.minCoeff() / 300,
                                     population.eigenvalues.maxCoeff() * 30, 25);

  const std::vector<Index> sizes = choose_rows(n, d);
  Sweep sweep(population, sizes, alpha);
  Estimate along(lambdas.size());
  for (Index k = 0; k < sweep.rows.size(); ++k) {
    const Index extra = sizes[k] == n ? lambdas.size() : 0;
    VectorXd fitted_at(2 + extra);
    fitted_at << 0, alpha / sizes[k], lambdas.head(extra);
    const Estimate simulated = refit(with_rows(population, sizes[k]), fitted_at, settings, result);
    sweep.unpenalised.take(k, simulated, 0);
    sweep.tuned.take(k, simulated, 1);
    for (Index l = 0; l < extra; ++l) along.take(l, simulated, 2 + l);
    sweep.traces.take(k, simulated, 2 + extra);
  }
  const theory::Limit limit = theory::ridge_limit(population, lambdas);
  const VectorXd fixed = theory::excess_risk(population, lambdas);
  result.values = {{"rows", sweep.rows},
                   {"gaussian", sweep.gaussian},
                   {"fixed_design", sweep.fixed},
                   {"least_squares_limit", sweep.unpenalised_limit},
                   {"ridge_alpha", alpha},
                   {"ridge_limit", sweep.tuned_limit},
                   {"lambda", lambdas},
                   {"kappa", limit.kappa},
                   {"bias", limit.bias},
                   {"variance", limit.variance},
                   {"excess_risk", limit.excess_risk}};
  record(result, "simulated_least_squares", sweep.unpenalised);
  record(result, "simulated_ridge", sweep.tuned);
  record(result, "simulated_trace", sweep.traces);
  record(result, "simulated", along);

  std::vector<Index> many = sizes_up_to(3 * d, 150);
  for (const Index size : sizes_up_to(sizes.back(), 50)) many.push_back(size);
  std::ranges::sort(many);
  std::vector<Chart> charts = draw(sweep, Sweep(population, many, alpha), d);
  charts.push_back(
      {.name = "ridge-limit",
       .title = join("Ridge's limit formula at n = ", n, ", d = ", d),
       .caption = "Sampling the rows acts as a larger penalty κ, and inflates both bias and "
                  "variance. The formula is exact only as n and d grow.",
       .x = penalty_axis(),
       .y = {"excess risk", Axis::Kind::linear, 0},
       .series = {{"bias + variance", Mark::line, palette::grey, lambdas, limit.excess_risk},
                  {"bias", Mark::dashed, palette::vermilion, lambdas, limit.bias},
                  {"variance", Mark::dashed, palette::blue, lambdas, limit.variance},
                  dots("simulated", palette::ink, lambdas, along),
                  {"fixed design, Σ̂ = Σ", Mark::thin, palette::green, lambdas, fixed}}});

  TextTable table{.title = "Excess risk of least squares, and of ridge at λ = σ²d/(n‖θ*‖²)",
                  .header = {"n", "σ²d/n", "σ²d/(n−d−1)", "simulated ± s.e.", "ridge limit",
                             "simulated ± s.e."}};
  for (Index k = 0; k < sweep.rows.size(); ++k) {
    table.rows.push_back({join(sizes[k]), number(sweep.fixed[k]), number(sweep.gaussian[k]),
                          with_error(sweep.unpenalised, k), number(sweep.tuned_limit[k]),
                          with_error(sweep.tuned, k)});
  }
  const Index own = std::ranges::find(sizes, n) - sizes.begin();
  Index peak = 0;
  sweep.unpenalised.mean.maxCoeff(&peak);
  const double furthest = (along.mean - limit.excess_risk).cwiseAbs().maxCoeff();
  result.section = {
      .subtitle = join("Each repeat draws new centred Gaussian rows, with ",
                       settings.design.empty() ? "Σ = I" : "your design's ΦᵀΦ/n as Σ", "."),
      .findings = {join("At n = ", n, " least squares' simulated excess risk is ",
                        with_error(sweep.unpenalised, own), ". σ²d/(n−d−1) gives ", gaussian,
                        ", which is ", n / (n - d - 1.0), " times fixed design's σ²d/n."),
                   join("Without a penalty the simulated risk peaks at n = ", sizes[peak], ", at ",
                        sweep.unpenalised.mean[peak], "; ridge has ", sweep.tuned.mean[peak],
                        " there."),
                   join("Along λ, ridge's limit formula is within ", number(furthest, 2),
                        " of the simulation, whose standard error reaches ",
                        number(along.error.maxCoeff(), 2), ".")},
      .charts = charts,
      .table = table,
      .notes =
          {"On a new row the excess risk is (θ − θ*)ᵀΣ(θ − θ*), with the population's Σ. Least "
           "squares has covariance σ²Σ̂⁻¹/n, so its mean excess risk is (σ²/n) E tr ΣΣ̂⁻¹.",
           "For centred Gaussian rows nΣ̂ is a Wishart matrix, and E Σ̂⁻¹ = nΣ⁻¹/(n−d−1). That "
           "gives σ²d/(n−d−1), finite only for n > d + 1.",
           "For large n and d, ridge acts on the population with the penalty κ that solves "
           "λ = κ(1 − df₁(κ)/n). Its excess risk is fixed design's at κ, divided by "
           "1 − df₂(κ)/n. As λ → 0 that divisor vanishes at n = d."},
      .lambda = alpha / n};
  note_rank(result, d);
}

}  // namespace

const Experiment random_design{"random-design",
                               "Random design and double descent",
                               "the risk on new rows, ridge's limit and double descent",
                               {.n = 60, .d = 30, .sigma = 0.5, .repeats = 200},
                               {},
                               run_random_design};

}  // namespace ridgeback::lab
