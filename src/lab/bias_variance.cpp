#include <algorithm>
#include <cmath>

#include "lab/present.hpp"
#include "theory/shares.hpp"

namespace ridgeback::lab {
namespace {

using Eigen::VectorXd;
using namespace report;

struct Numbers {
  theory::Problem problem;
  double star = 0;
  double best = 0;
  VectorXd lambdas, bias, variance, risk;
  Estimate simulated, gain;
  VectorXd reused_mean;  ///< Of the training error less σ²; this and the next only on request.
  Estimate reused;

  [[nodiscard]] double risk_at(double lambda) const {
    return theory::excess_risk(problem, stats::only(lambda))[0];
  }
};

/// From where ridge is still least squares to where little is kept, with λ* and the best λ inside.
VectorXd choose_penalties(const Settings& settings, const Numbers& run) {
  double low = run.problem.eigenvalues.minCoeff() / 100;
  double high = run.problem.eigenvalues.maxCoeff() * 10;
  for (const double marked : {run.star, run.best}) {
    if (marked == 0 || std::isinf(marked)) continue;
    low = std::min(low, marked / 30);
    high = std::max(high, marked * 10);
  }
  return penalties(settings, low, high, 50);
}

/// The chart on a linear scale, cut where the risk passes the ceiling.
Chart up_to(double ceiling, Chart chart, const Numbers& run) {
  chart.y = {"excess risk"};
  const auto above = std::ranges::find_if(run.risk, [&](double risk) { return risk > ceiling; });
  if (ceiling > 0 && above != run.risk.end()) {
    chart.y.high = ceiling;
    chart.x.high = 2 * run.lambdas[above - run.risk.begin()];
  }
  return chart;
}

std::vector<Chart> draw(const Numbers& run) {
  const double least = run.risk.minCoeff();
  Chart whole{.name = "bias-variance",
              .title = "A penalty trades variance for bias",
              .caption =
                  "Least squares is at the far left: no bias, all variance. The excess risk is "
                  "their sum, and the dots, from real fits to fresh draws of noise, land on it.",
              .x = penalty_axis(),
              .y = {"excess risk (log scale)", Axis::Kind::log, least / 100},
              .series = {{"bias + variance", Mark::line, palette::grey, run.lambdas, run.risk},
                         {"bias", Mark::dashed, palette::vermilion, run.lambdas, run.bias},
                         {"variance", Mark::dashed, palette::blue, run.lambdas, run.variance},
                         dots("simulated", palette::ink, run.lambdas, run.simulated)},
              .verticals = {{"best λ", run.best}, {"λ* (bound)", run.star}}};

  const VectorXd change = run.risk.array() - run.risk_at(0);
  const double depth = -change.minCoeff();
  Chart close = up_to(run.risk_at(0) + 1.5 * std::max(depth, 0.0), whole, run);
  close.name = "close-up";
  close.title = "Close up: the dip at the best λ";
  close.caption =
      "The first bit of penalty always pays, since variance falls in proportion to λ "
      "while bias grows only as λ². Each dot compares ridge with least squares on the same draws "
      "of "
      "noise and their negatives, so most of the chance cancels.";
  close.y = {"excess risk less that of least squares"};
  if (depth > 0) close.y.low = -1.4 * depth, close.y.high = 1.5 * depth;
  close.series = {{"formula", Mark::line, palette::grey, run.lambdas, change},
                  dots("simulated", palette::ink, run.lambdas, run.gain)};
  close.horizontals = {{"least squares", 0}};
  if (run.reused_mean.size() == 0) return {whole, close};

  Chart reused = up_to(2.5 * run.risk[0], whole, run);
  reused.name = "reused-noise";
  reused.title = "The classic mistake: scoring a fit on its own noise";
  reused.caption =
      "The training error less σ² goes below 0, which no excess risk can. The fit has "
      "absorbed part of that very noise, which flatters it by 2σ²df₁/n.";
  reused.series = {{"excess risk", Mark::line, palette::grey, run.lambdas, run.risk},
                   dots("simulated", palette::ink, run.lambdas, run.simulated),
                   {"less 2σ²df₁/n", Mark::dashed, palette::purple, run.lambdas, run.reused_mean},
                   dots("training error − σ²", palette::purple, run.lambdas, run.reused)};
  reused.horizontals = {{"", 0}};
  return {whole, close, reused};
}

TextTable tabulate(const Numbers& run) {
  TextTable table{.header = {"λ", "bias", "variance", "sum", "simulated ± s.e."}};
  const bool reused = run.reused_mean.size() > 0;
  if (reused) table.header.emplace_back("noise reused");
  for (const Index l : spread(run.lambdas.size(), 8)) {
    table.rows.push_back({number(run.lambdas[l]), number(run.bias[l]), number(run.variance[l]),
                          number(run.risk[l]), with_error(run.simulated, l)});
    if (reused) table.rows.back().push_back(with_error(run.reused, l));
  }
  return table;
}

std::vector<std::string> conclude(const Numbers& run) {
  const double least = run.risk_at(run.best);
  std::vector<std::string> findings;
  if (run.best == 0) {
    findings = {
        "Without noise there is no variance to trade: least squares is exact, and both λ* "
        "and the best λ are 0."};
  } else if (std::isinf(run.best)) {
    findings = {join("No fit beats predicting 0, whose excess risk is ", least,
                     ": the best λ is infinite, and λ* is ", run.star, ".")};
  } else {
    findings = {
        join("The best λ is ", run.best, ". Its excess risk, ", least, ", is ",
             percent(1 - least / run.risk_at(0)), " below least squares' ", run.risk_at(0), "."),
        join("λ* = ", run.star, " minimises the bound, not the risk: it is ", run.star / run.best,
             " times the best λ and has ", run.risk_at(run.star) / least,
             " times its excess risk.")};
    if (least > 0.95 * run.risk_at(0)) {
      findings.emplace_back(
          "The dip is shallow since least squares is already precise. More noise, fewer rows or "
          "more features deepen it, as at n = 40, d = 25 and σ = 1.");
    }
  }
  findings.push_back(agreement("The simulated risk", run.simulated, run.risk));
  if (run.reused_mean.size() > 0) {
    findings.push_back(join(
        "Reusing the training noise gives ", run.reused.mean[0], " at λ = ", run.lambdas[0],
        " in place of ", run.risk[0], ": too low by ", run.simulated.mean[0] - run.reused.mean[0],
        ", where 2σ²df₁/n is ", run.risk[0] - run.reused_mean[0], ". It is negative at ",
        (run.reused.mean.array() < 0).count(), " of ", counted(run.lambdas.size(), "point"), "."));
  }
  return findings;
}

void run_bias_variance(const Settings& settings, Result& result) {
  check_work(result, 1, result.repeats,
             std::max(settings.points.value_or(50), std::ssize(settings.lambdas)));
  Numbers run{theory::from_design(result.x, result.theta, result.sigma, settings.execution)};
  run.star = theory::lambda_star(run.problem);
  run.best = theory::lambda_best(run.problem);
  run.lambdas = choose_penalties(settings, run);
  run.bias = theory::bias(run.problem, run.lambdas);
  run.variance = theory::variance(run.problem, run.lambdas);
  run.risk = run.bias + run.variance;

  Simulation simulation = simulation_of(settings, result);
  simulation.training = settings.reuse_noise;
  simulation.gain = true;
  const Simulated simulated =
      simulate(result.x, result.theta, run.problem, run.lambdas, simulation);
  run.simulated = simulated.excess;
  run.gain = simulated.gain;
  result.values = {{"lambda", run.lambdas},
                   {"bias", run.bias},
                   {"variance", run.variance},
                   {"excess_risk", run.risk},
                   {"lambda_star", run.star},
                   {"lambda_best", run.best},
                   {"risk_star", run.risk_at(run.star)},
                   {"risk_best", run.risk_at(run.best)}};
  record(result, "simulated", run.simulated);
  record(result, "paired_difference", run.gain);
  if (settings.reuse_noise) {
    run.reused = simulated.training;
    run.reused.mean.array() -= result.sigma * result.sigma;
    run.reused_mean = run.risk - theory::optimism(run.problem, run.lambdas);
    record(result, "reused", run.reused);
    result.values["reused_expected"] = run.reused_mean;
  }
  result.section = {
      .subtitle = "The design stays fixed; each repeat draws new noise and fits every λ.",
      .findings = conclude(run),
      .charts = draw(run),
      .table = tabulate(run),
      .notes = {"On fresh noise the risk of θ is σ² + (θ − θ*)ᵀΣ̂(θ − θ*), where Σ̂ = ΦᵀΦ/n. No fit "
                "can remove σ²; the rest is the excess risk.",
                "Ridge is θ = (Σ̂ + λI)⁻¹Φᵀy/n. Put in y = Φθ* + ε, and its mistake has two "
                "parts: θ − θ* = −λ(Σ̂ + λI)⁻¹θ* + (Σ̂ + λI)⁻¹Φᵀε/n.",
                "The first is the same on every draw, and gives the bias λ²θ*ᵀ(Σ̂ + λI)⁻²Σ̂θ*. The "
                "second has mean 0, and gives the variance σ²df₂/n, where df₂ = ∑ μ²/(μ + λ)² over "
                "the eigenvalues μ of Σ̂. Their cross term averages to 0.",
                "Only the noise's mean and variance were used, so it need not be Gaussian."},
      .lambda = run.best};
}

}  // namespace

const Experiment bias_variance{"bias-variance",
                               "Bias and variance",
                               "how a penalty trades variance for bias",
                               {.n = 100, .d = 10, .sigma = 0.1, .repeats = 1000},
                               {.reuse_noise = true},
                               run_bias_variance};

}  // namespace ridgeback::lab
