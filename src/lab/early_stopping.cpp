#include <cmath>

#include "lab/population.hpp"
#include "lab/present.hpp"
#include "linalg/products.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;
using namespace report;

void run_early_stopping(const Settings& settings, Result& result) {
  constexpr Index points = 12, last_step = 1 << (points - 1);
  const auto n = double(result.x.rows());
  // A step costs about as much as two fits on a square design.
  check_work(result, 1, result.repeats * (1 + 2 * last_step * result.x.cols() / result.x.rows()));
  const Population population(settings, result, 1);
  const auto problem =
      theory::from_design(result.x, result.theta, result.sigma, settings.execution);
  const Eigen::ArrayXd mu = problem.eigenvalues, signal = mu * problem.components.array().square();
  const double step = 1 / mu.maxCoeff();
  VectorXd steps(points), descent(points);
  for (Index k = 0; k < points; ++k) {
    steps[k] = std::exp2(double(k));
    const Eigen::ArrayXd lost = (1 - step * mu).max(0.0).pow(steps[k]);
    descent[k] =
        (lost.square() * signal + (1 - lost).square() * result.sigma * result.sigma / n).sum();
  }
  const VectorXd lambdas = (step * steps).cwiseInverse(),
                 ridge = theory::excess_risk(problem, lambdas);

  const MatrixXd gram = linalg::product(MatrixView(result.x).transposed(), result.x) / n;
  const Estimate simulated = over_repeats(settings, result, points, [&](Index repeat) {
    const VectorXd right =
        result.x.transpose() * draw_y(result.x, result.theta, result, repeat) / n;
    VectorXd theta = VectorXd::Zero(right.size()), slope(right.size());
    MatrixXd kept(right.size(), points);
    for (Index taken = 1, k = 0; taken <= last_step; ++taken) {
      slope.noalias() = gram * theta;
      theta += step * (right - slope);
      if (double(taken) == steps[k]) kept.col(k++) = theta;
    }
    return population.excess(kept, result.theta);
  });
  result.values = {{"steps", steps},
                   {"step_size", step},
                   {"lambda", lambdas},
                   {"descent_risk", descent},
                   {"ridge_risk", ridge}};
  record(result, "simulated", simulated);

  TextTable table{.header = {"steps t", "gradient descent", "simulated ± s.e.", "ridge at 1/(γt)"}};
  for (const Index k : spread(points, 7))
    table.rows.push_back({join(std::lround(steps[k])), number(descent[k]), with_error(simulated, k),
                          number(ridge[k])});
  Index best = 0;
  const double least = descent.minCoeff(&best);
  result.section = {
      .subtitle =
          "Gradient descent on the training error starts at 0, with the step γ = 1/μ for the "
          "largest eigenvalue μ.",
      .findings = {join("Stopped after ", counted(std::lround(steps[best]), "step"),
                        ", gradient descent has an excess risk of ", least,
                        ". Ridge's least at these penalties is ", ridge.minCoeff(),
                        ", and least squares has ",
                        theory::excess_risk(problem, VectorXd::Zero(1))[0], "."),
                   agreement("The simulated risk", simulated, descent)},
      .charts = {{.name = "early-stopping",
                  .title = "Stopping early is a penalty",
                  .caption = "After t steps, gradient descent is close to ridge at λ = 1/(γt). Run "
                             "on, both end at least squares.",
                  .x = {"steps t (log scale)", Axis::Kind::log},
                  .y = {"excess risk (log scale)", Axis::Kind::log},
                  .series = {{"gradient descent", Mark::line, palette::vermilion, steps, descent},
                             dots("simulated", palette::vermilion, steps, simulated),
                             {"ridge at λ = 1/(γt)", Mark::dashed, palette::blue, steps, ridge}}}},
      .table = table,
      .notes = {
          "Along a direction of variance μ, each step closes the share γμ of the gap to least "
          "squares. After t steps the fit keeps 1 − (1 − γμ)ᵗ of it.",
          "Ridge keeps μ/(μ + λ). With λ = 1/(γt) both are near γtμ for weak directions and near "
          "1 for strong ones, so they trade bias for variance alike."}};
}

}  // namespace

const Experiment early_stopping{"early-stopping",
                                "Early stopping",
                                "gradient descent that stops early, beside ridge",
                                {.n = 100, .d = 40, .sigma = 2, .repeats = 100},
                                {.penalties = false},
                                run_early_stopping};

}  // namespace ridgeback::lab
