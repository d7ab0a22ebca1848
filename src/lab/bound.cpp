#include <algorithm>
#include <cmath>

#include "lab/present.hpp"
#include "ridgeback/error.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::VectorXd;
using namespace report;

/// Sizes evenly spaced in log d, from the first at which neither the design nor θ* is all 0.
std::vector<Index> choose_sizes(const Result& result) {
  const Index d = result.x.cols();
  Index first = 1;
  while (result.x.leftCols(first).isZero(1e-70) || result.theta.head(first).isZero(1e-70)) {
    if (++first > d) {
      throw InvalidInput("theta is all 0, so λ* is infinite and the bound is 0; give another θ*");
    }
  }
  std::vector<Index> sizes;
  for (const double size : stats::log_spaced(first, d, 16)) {
    if (sizes.empty() || std::lround(size) > sizes.back()) sizes.push_back(std::lround(size));
  }
  return sizes;
}

void run_bound(const Settings& settings, Result& result) {
  const Index n = result.x.rows();
  if (settings.design.empty()) result.x *= std::sqrt(n) / result.x.norm();
  if (settings.theta.empty()) result.theta.normalize();
  const double trace = result.x.squaredNorm() / n;
  const double norm = result.theta.norm();
  const std::vector<Index> sizes = choose_sizes(result);
  const Index count = std::ssize(sizes);
  check_work(result, 4, result.repeats);  // The sizes fall geometrically.

  VectorXd stars(count), bests(count), at_star(count), at_best(count), squares(count), bound(count);
  Index rank = 0;
  Estimate simulated_star(count), simulated_best(count);
  for (Index k = 0; k < count; ++k) {
    Eigen::MatrixXd design = result.x.leftCols(sizes[k]);
    design *= std::sqrt(n * trace) / design.norm();
    const VectorXd theta = norm * result.theta.head(sizes[k]).normalized();
    const auto problem = theory::from_design(design, theta, result.sigma, settings.execution);
    rank = problem.rank();
    stars[k] = theory::lambda_star(problem);
    bests[k] = theory::lambda_best(problem);
    const VectorXd lambdas = Eigen::Vector3d(stars[k], bests[k], 0);
    const VectorXd risks = theory::excess_risk(problem, lambdas);
    at_star[k] = risks[0];
    at_best[k] = risks[1];
    squares[k] = risks[2];
    bound[k] = theory::bound(problem, lambdas)[0];
    const Estimate simulated =
        simulate(design, theta, problem, lambdas.head(2), simulation_of(settings, result)).excess;
    simulated_star.take(k, simulated, 0);
    simulated_best.take(k, simulated, 1);
  }
  const VectorXd d = as_vector(sizes);
  result.values = {{"features", d},        {"lambda_star", stars}, {"lambda_best", bests},
                   {"risk_star", at_star}, {"risk_best", at_best}, {"least_squares", squares},
                   {"bound", bound},       {"trace", trace},       {"theta_norm", norm}};
  record(result, "simulated_star", simulated_star);
  record(result, "simulated_best", simulated_best);

  TextTable table{.title = "Excess risk",
                  .header = {"d", "σ²d/n", "bound", "at λ*", "simulated ± s.e.", "at best λ"}};
  for (const Index k : spread(count, 8)) {
    table.rows.push_back({join(sizes[k]), number(squares[k]), number(bound[k]), number(at_star[k]),
                          with_error(simulated_star, k), number(at_best[k])});
  }
  const auto passes = std::ranges::find_if(squares, [&](double risk) { return risk > bound[0]; });
  const Index last = count - 1;
  result.section = {
      .subtitle =
          join("The first columns are rescaled to hold tr Σ̂ = ", trace, " and ‖θ*‖ = ", norm, "."),
      .findings = {join("The bound is ", bound[0], " at every d. The risk at λ* reaches ",
                        at_star.maxCoeff(), " at most, and half the bound, ", bound[0] / 2,
                        ", is a bound too."),
                   passes == squares.end()
                       ? join("Least squares stays within the bound up to d = ", sizes[last], ".")
                       : join("Least squares is above the bound from d = ",
                              sizes[passes - squares.begin()], " on."),
                   join("At d = ", sizes[last], " the excess risk is ", squares[last],
                        " for least squares, ", at_star[last], " at λ* and ", at_best[last],
                        " at the best λ."),
                   agreement("The simulated risk at λ*", simulated_star, at_star)},
      .charts = {{.name = "bound",
                  .title = "Ridge's risk need not grow with d",
                  .caption =
                      "Least squares pays σ²/n for each direction that it fits. Ridge's "
                      "bound depends on the sizes of the features and of θ*, not their number.",
                  .x = {"features d (log scale)", Axis::Kind::log},
                  .y = {"excess risk (log scale)", Axis::Kind::log},
                  .series = {{"least squares, σ²d/n", Mark::line, palette::vermilion, d, squares},
                             {"bound at λ*", Mark::dashed, palette::ink, d, bound},
                             {"ridge at λ*", Mark::line, palette::blue, d, at_star},
                             dots("at λ*, simulated", palette::blue, d, simulated_star),
                             {"ridge at the best λ", Mark::dashed, palette::green, d, at_best},
                             dots("at the best λ, simulated", palette::green, d, simulated_best)},
                  .horizontals = {{"half the bound", bound[0] / 2}}}},
      .table = table,
      .notes = {"For any eigenvalue μ of Σ̂, λμ/(μ + λ)² is at most ½.",
                "So the bias, λ ∑ θ*²·λμ/(μ + λ)², is at most λ‖θ*‖²/2; and the variance, "
                "σ²/(nλ) ∑ μ·λμ/(μ + λ)², is at most σ² tr Σ̂/(2nλ).",
                "Their sum is least at λ* = σ√(tr Σ̂)/(‖θ*‖√n), where it is σ√(tr Σ̂)‖θ*‖/√n. It has "
                "no d in it, but it falls as 1/√n where least squares' risk falls as 1/n.",
                "The sharp constant is ¼, reached at μ = λ. It halves the bound and leaves λ*."}};
  note_rank(result, rank);
}

}  // namespace

const Experiment bound{"bound",
                       "A bound free of d",
                       "the risk at λ* and at the best λ against the bound, as d grows",
                       {.n = 200, .d = 200, .sigma = 0.5, .repeats = 200},
                       {.penalties = false},
                       run_bound};

}  // namespace ridgeback::lab
