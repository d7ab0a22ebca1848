#include <cmath>

#include "lab/present.hpp"
#include "ridgeback/error.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::VectorXd;
using namespace report;

void run_lower_bound(const Settings& settings, Result& result) {
  if (result.sigma == 0) {
    throw InvalidInput(
        "sigma is 0, so the prior N(0, σ²/(nλ)) is the point 0 and there is nothing "
        "to learn; give a positive sigma");
  }
  check_work(result, 1, result.repeats);
  const VectorXd centre = VectorXd::Zero(result.x.cols());
  const auto problem = theory::from_design(result.x, centre, result.sigma, settings.execution);
  const VectorXd lambdas = penalties(settings, problem.eigenvalues.minCoeff() / 1000,
                                     problem.eigenvalues.maxCoeff() * 30, 25);
  if (lambdas[0] == 0) {
    throw InvalidInput(
        "lambda is 0, so the prior N(0, σ²/(nλ)) is infinitely wide and cannot be "
        "drawn from; give positive penalties");
  }
  const Index count = lambdas.size();
  check_work(result, 1, 2 * count * result.repeats);
  const VectorXd deviations = result.sigma / (problem.n * lambdas.array()).sqrt();

  Simulation simulation = simulation_of(settings, result);
  Estimate ridge(count), squares(count), overdone(count);
  for (Index l = 0; l < count; ++l) {
    simulation.prior_deviation = deviations[l];
    const VectorXd fitted_at = Eigen::Vector3d(lambdas[l], 0, 3 * lambdas[l]);
    const Estimate simulated = simulate(result.x, centre, problem, fitted_at, simulation).excess;
    ridge.take(l, simulated, 0);
    squares.take(l, simulated, 1);
    overdone.take(l, simulated, 2);
  }
  Random(result.seed, Purpose::prior, 0)
      .fill(span_of(result.theta), Noise::gaussian, deviations[0]);

  const VectorXd bayes = theory::bayes_risk(problem, lambdas);
  const double limit = result.sigma * result.sigma * problem.rank() / problem.n;
  result.values = {{"lambda", lambdas},
                   {"prior_deviation", deviations},
                   {"bayes_risk", bayes},
                   {"lower_bound", limit}};
  record(result, "simulated", ridge);
  record(result, "simulated_least_squares", squares);
  record(result, "simulated_threefold", overdone);

  TextTable table{.header = {"λ", "prior s.d.", "σ²df₁/n", "simulated ± s.e.", "of σ²d/n"}};
  for (const Index l : spread(count, 7)) {
    table.rows.insert(table.rows.begin(),
                      {number(lambdas[l]), number(deviations[l]), number(bayes[l]),
                       with_error(ridge, l), percent(bayes[l] / limit)});
  }
  const auto beaten = ridge.mean.array() <= squares.mean.cwiseMin(overdone.mean).array();
  result.section = {
      .subtitle = "Each repeat draws θ* from the prior N(0, σ²/(nλ)·I), then noise, and fits.",
      .findings =
          {join("As the prior widens, the Bayes risk rises from ",
                percent(bayes[count - 1] / limit), " to ", percent(bayes[0] / limit),
                " of σ²d/n = ", limit, ", the risk of least squares."),
           join("Ridge at the prior's λ did no worse than least squares and than three times "
                "that λ at ",
                beaten.count(), " of ", counted(count, "point"), "."),
           agreement("Its simulated risk", ridge, bayes)},
      .charts = {{.name = "lower-bound",
                  .title = "The less is known of θ*, the nearer the best risk is to σ²d/n",
                  .caption = "Read from right to left. No estimator can go below the line, and it "
                             "rises to least squares' risk: in the worst case nothing does better.",
                  .x = {"λ of the prior (log scale); wider to the left", Axis::Kind::penalty},
                  .y = {"mean excess risk", Axis::Kind::linear, 0, 1.25 * limit},
                  .series = {{"Bayes risk, σ²df₁/n", Mark::line, palette::blue, lambdas, bayes},
                             dots("ridge at λ, simulated", palette::blue, lambdas, ridge),
                             dots("least squares", palette::vermilion, lambdas, squares),
                             dots("ridge at 3λ", palette::grey, lambdas, overdone)},
                  .horizontals = {{"σ²d/n", limit}}}},
      .table = table,
      .notes =
          {"An estimator's worst case over θ* is at least its average over any prior. Take "
           "θ* ~ N(0, σ²/(nλ)·I), with Gaussian noise.",
           "The estimator with the least average is the posterior mean, and here that is ridge "
           "at λ. The posterior's covariance is (σ²/n)(Σ̂ + λI)⁻¹, so the least average excess "
           "risk is (σ²/n) tr Σ̂(Σ̂ + λI)⁻¹ = σ²df₁/n.",
           "This holds for every λ. Let λ fall to 0, and no worst case is below σ²d/n, which "
           "least squares attains."},
      .lambda = lambdas[count / 2]};
  if (result.noise != Noise::gaussian) {
    result.section.findings.emplace_back(
        "Ridge has this risk under any noise, but only under Gaussian noise is it a lower bound.");
  }
  note_rank(result, problem.rank());
}

}  // namespace

const Experiment lower_bound{"lower-bound",
                             "The lower bound",
                             "the Bayes risk rising to σ²d/n, with θ* drawn from the prior",
                             {.n = 100, .d = 10, .sigma = 0.1, .repeats = 1000},
                             {.theta = false},
                             run_lower_bound};

}  // namespace ridgeback::lab
